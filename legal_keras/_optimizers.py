"""Reading Adam's state, and giving a compiled model another optimizer."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray

Optimizer = Any
Scales = Sequence[tuple[keras.Variable, Any]]


def unwrapped(optimizer: Optimizer) -> Optimizer:
    """The optimizer inside the `LossScaleOptimizer` that mixed precision puts around it."""
    is_scaled = isinstance(optimizer, keras.optimizers.LossScaleOptimizer)
    return optimizer.inner_optimizer if is_scaled else optimizer


def with_another_for(layer: keras.Layer, its_own: Optimizer, rest: Optimizer) -> Optimizer:
    paths = "|".join(re.escape(weight.path) for weight in layer.trainable_weights)
    return keras.optimizers.MultiOptimizer(keras.optimizers.OptimizerMap(rest, {paths: its_own}))


@keras.saving.register_keras_serializable(package="legal_keras")
class ScaledAdam(keras.optimizers.Adam):
    """Adam in which parts of some variables have a multiple of the learning rate.

    Args:
        scales: Pairs of a variable and its multiples, which broadcast to its shape. They are not
            saved, so a reloaded optimizer is plain Adam.
    """

    def __init__(self, *args: Any, scales: Scales = (), **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        by_id = {id(variable): np.float32(scale) for variable, scale in scales}
        self._scale_of: Callable[[keras.Variable], Any] = lambda v: by_id.get(id(v), 1.0)

    def build(self, variables: Sequence[keras.Variable]) -> None:
        super().build(variables)
        self._scales = [self._scale_of(variable) for variable in variables]

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        scale = self._scales[self._get_variable_index(variable)]
        super().update_step(gradient, variable, keras.ops.multiply(learning_rate, scale))


def install(model: keras.Model, optimizer: Optimizer) -> None:
    """Makes `model` train and save with `optimizer`, even in the middle of `fit`.

    `compile` would discard the metrics and the train function that a running `fit` holds.
    """
    optimizer.build(model.trainable_variables)
    model.optimizer = optimizer
    model._compile_config.config["optimizer"] = optimizer  # what a `.keras` file records
    model.make_train_function(force=True)


def adam_norms(adam: Optimizer) -> tuple[float, float]:
    """The length of Adam's step, and the root mean square length of its gradients.

    Both are read from its moments, so they are known after a resumed run too. They are zero if
    Adam has not run.
    """

    def moments(suffix: str) -> Iterator[NDArray[np.float64]]:
        return (np.asarray(v.numpy(), float) for v in adam.variables if v.name.endswith(suffix))

    steps = int(keras.ops.convert_to_numpy(adam.iterations))
    if not steps:
        return 0.0, 0.0
    squared_step = squared_gradient = 0.0
    velocities = moments("_velocity_hat" if adam.amsgrad else "_velocity")
    for momentum, velocity in zip(moments("_momentum"), velocities, strict=True):
        squared_step += np.sum((momentum / (np.sqrt(velocity) + adam.epsilon)) ** 2)
        squared_gradient += np.sum(velocity)
    first_correction, second_correction = 1 - adam.beta_1**steps, 1 - adam.beta_2**steps
    rate = float(keras.ops.convert_to_numpy(adam.learning_rate))
    return (
        rate * math.sqrt(squared_step * second_correction) / first_correction,
        math.sqrt(squared_gradient / second_correction),
    )
