"""The tasks' optimizer and schedule, in which parts of a model have their own learning rate."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import keras
import numpy as np

from legal_keras.keras_internals import variable_index

RateScales = Sequence[tuple[keras.Variable, Any]]


def adam_optimizer(
    learning_rate: Any,
    *,
    backbone: keras.Layer | None,
    backbone_learning_rate: Any,
    scales: RateScales = (),
    weight_decay: float | None = None,
) -> keras.optimizers.Optimizer:
    """Returns the optimizer of every task: Adam or AdamW, with clipped gradients.

    Args:
        learning_rate: A number or a schedule.
        backbone: A pretrained part of the model that has its own learning rate, or None.
        backbone_learning_rate: That learning rate.
        scales: As for `ScaledAdam`.
        weight_decay: Applies to all but biases, normalisation and a CRF's transitions.
    """

    def build(rate: Any, scales: RateScales) -> keras.optimizers.Optimizer:
        plain = keras.optimizers.AdamW if weight_decay else keras.optimizers.Adam
        kind: Any = partial(ScaledAdam, scales=scales) if scales else plain
        optimizer = kind(rate, weight_decay=weight_decay, beta_2=0.99, global_clipnorm=1.0)
        optimizer.exclude_from_weight_decay(var_names=["bias", "gamma", "beta", "transitions"])
        return optimizer

    optimizer = build(learning_rate, scales)
    if backbone is None:
        return optimizer
    return per_layer_optimizer(optimizer, backbone, build(backbone_learning_rate, ()))


def per_layer_optimizer(
    default: keras.optimizers.Optimizer, layer: keras.Layer, for_layer: keras.optimizers.Optimizer
) -> keras.optimizers.Optimizer:
    """Returns an optimizer that trains `layer` with `for_layer`, and the rest with `default`."""
    paths = "|".join(re.escape(weight.path) for weight in layer.trainable_weights)
    optimizers = keras.optimizers.OptimizerMap(default, {paths: for_layer})
    return keras.optimizers.MultiOptimizer(optimizers)


def cosine_schedule(peak: float, steps: int, *, final_fraction: float) -> Any:
    """Returns a learning rate that warms up to `peak`, and falls to `final_fraction` of it."""
    warmup_steps = steps // 30
    return keras.optimizers.schedules.CosineDecay(
        0.0 if warmup_steps else peak,
        steps - warmup_steps,
        final_fraction,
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
