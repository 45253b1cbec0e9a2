"""Every place where this package relies on something that Keras does not document.

Each function says why no public way exists. Check them all before allowing a new version of Keras.
The one other intrusion is the import hook in `registration.py`, since Keras has no plugin system.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:  # importing Keras would import modules that need this one whole
    import keras


def replace_optimizer(model: keras.Model, optimizer: keras.optimizers.Optimizer) -> None:
    """Makes `model` train and save with `optimizer`, even in the middle of `fit`.

    The public `compile` would discard the metrics that a running `fit` holds. Without it, the
    optimizer that a `.keras` file records can be changed only in `_compile_config`.
    """
    optimizer.build(model.trainable_variables)
    model.optimizer = optimizer
    model._compile_config.config["optimizer"] = optimizer
    model.make_train_function(force=True)


def attach_before_optimizer(model: keras.Model, state: keras.Layer) -> None:
    """Has Keras save `state` with the model's weights, and load it before the optimizer.

    No callback is told that weights are about to be loaded. Keras visits a model's attributes in
    alphabetical order, so the name of `state` must sort before "optimizer". It is set in `vars`,
    since a built model refuses a new layer.
    """
    vars(model)[state.name] = state


def variable_index(optimizer: keras.optimizers.Optimizer, variable: Any) -> int:
    """Returns the position of a variable among those that the optimizer was built on.

    On TensorFlow, `update_step` is given the backend's variable in place of the Keras one, and
    only this method tells which is which.
    """
    return int(optimizer._get_variable_index(variable))


def mark_higher_as_better(metric: keras.metrics.Metric) -> None:
    """Lets `EarlyStopping` and `ModelCheckpoint` monitor the metric without `mode="max"`."""
    metric._direction = "up"


def add_loss_name(name: str, loss: Callable[..., Any]) -> None:
    """Makes `compile(loss=name)` work, as it did with tensorflow-addons.

    Keras 3 looks such a string up in its table of built-in losses alone, whatever is registered.
    """
    import keras

    table = getattr(inspect.getmodule(keras.losses.get), "ALL_OBJECTS_DICT", {})
    table.setdefault(name, loss)


def monitor_state(callback: keras.callbacks.Callback) -> dict[str, float]:
    """Returns what a callback that monitors a score remembers, as attributes to set on resuming.

    Keras' backup leaves this out, and a callback has no method that saves it.
    """
    names = ("best", "best_epoch", "wait", "cooldown_counter", "stopped_epoch")
    values = {name: getattr(callback, name, None) for name in names}
    return {name: np.asarray(value).item() for name, value in values.items() if np.isscalar(value)}
