"""Optimizers that give parts of a model their own learning rate."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np

from legal_keras.keras_internals import variable_index

RateScales = Sequence[tuple[keras.Variable, Any]]


def per_layer_optimizer(
    default: keras.optimizers.Optimizer, layer: keras.Layer, for_layer: keras.optimizers.Optimizer
) -> keras.optimizers.Optimizer:
    """Returns an optimizer that trains `layer` with `for_layer`, and the rest with `default`."""
    paths = "|".join(re.escape(weight.path) for weight in layer.trainable_weights)
    optimizers = keras.optimizers.OptimizerMap(default, {paths: for_layer})
    return keras.optimizers.MultiOptimizer(optimizers)


def cosine_schedule(peak: float, steps: int, *, final_share: float) -> Any:
    """Returns a learning rate that warms up to `peak`, and falls to `final_share` of it."""
    warmup_steps = steps // 30
    return keras.optimizers.schedules.CosineDecay(
        0.0 if warmup_steps else peak,
        steps - warmup_steps,
        final_share,
        warmup_target=peak,
        warmup_steps=warmup_steps,
    )


@keras.saving.register_keras_serializable(package="legal_keras")
class ScaledAdam(keras.optimizers.Adam):
    """Adam in which parts of some variables have a multiple of the learning rate.

    Args:
        scales: Pairs of a variable and its multiples, which broadcast to its shape. They are not
            saved, so a reloaded optimizer is plain Adam.
    """

    def __init__(self, *args: Any, scales: RateScales = (), **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        by_id = {id(variable): np.float32(scale) for variable, scale in scales}
        self._scale_of: Callable[[keras.Variable], Any] = lambda v: by_id.get(id(v), 1.0)

    def build(self, variables: Sequence[keras.Variable]) -> None:
        super().build(variables)
        self._scales = [self._scale_of(variable) for variable in variables]

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        scale = self._scales[variable_index(self, variable)]
        super().update_step(gradient, variable, keras.ops.multiply(learning_rate, scale))
