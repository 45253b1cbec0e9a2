"""Checks on a Keras model that a user has built for a task, with messages that say what to mend."""

import inspect
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from legal_keras.errors import ModelError, first_line, root_cause


def call_model_function(
    function: Callable[..., keras.Model], arguments: Mapping[str, Any], options: Mapping[str, Any]
) -> keras.Model:
    """Calls a model's function with `arguments` by position and `options` by keyword."""
    name = getattr(function, "__name__", "build")
    try:
        inspect.signature(function).bind(*arguments.values(), **options)
    except TypeError as error:
        expected = ", ".join([*arguments, *(f"{option}=..." for option in options)])
        raise TypeError(f"The model is built as {name}({expected}), but: {error}.") from None
    model = function(*arguments.values(), **options)
    if not isinstance(model, keras.Model):
        raise ModelError(f"expected {name} to return a Keras model, got {type(model).__name__}")
    return model


def with_named_inputs(
    model: keras.Model, available: Mapping[str, tuple[int | None, ...]]
) -> keras.Model:
    """Returns the model, or one with the same layers, that takes a dict of the inputs it names.

    Args:
        model: A functional or sequential model.
        available: The shape of each input that the task can give, without the batch axis.
    """
    first = next(iter(available))
    example = f'keras.Input({available[first]}, dtype="int32", name="{first}")'
    if not getattr(model, "inputs", None):
        raise ModelError(f"expected a functional model, which starts from an input like {example}")
    is_sequential = isinstance(model, keras.Sequential)
    takes_dict = not is_sequential and isinstance(model.input, dict)
    inputs = model.input if takes_dict else {tensor.name: tensor for tensor in model.inputs}
    for name, tensor in inputs.items():
        if name not in available:
            raise ModelError(
                f"the model has an input named {name!r}, but can be given only "
                f"{', '.join(map(repr, available))}; name it as in {example}"
            )
        if tuple(tensor.shape) != (None, *available[name]):
            raise ModelError(
                f"expected the input {name!r} to have the shape {(None, *available[name])}, since "
                f"batches and texts vary in length; got {tuple(tensor.shape)}"
            )
    if takes_dict:
        return model
    if is_sequential:
        return keras.Model(inputs, model.outputs[0], name=model.name)
    return type(model)(inputs, model.output, name=model.name)


def run_on_highest_ids(model: keras.Model, ids: Mapping[str, Any]) -> Any:
    """Returns the outputs for a short text that holds the highest ids, or raises a `ModelError`."""
    advice = (
        "the model cannot read a short text with the highest ids; give each Embedding a row for "
        'every id, and each convolution padding="same"'
    )
    try:
        outputs = keras.tree.map_structure(keras.ops.convert_to_numpy, model(dict(ids)))
    except (ValueError, IndexError, tf.errors.OpError) as error:
        raise ModelError(f"{advice}. Keras says: {first_line(root_cause(error))}") from error
    if any(np.isnan(output).any() for output in keras.tree.flatten(outputs)):
        raise ModelError(f"{advice}. It gives NaN")
    return outputs


def warn_unless_reloadable(model: keras.Model) -> None:
    """Warns now, and not after training, if a saved folder of this model could not be opened."""
    try:
        keras.saving.deserialize_keras_object(keras.saving.serialize_keras_object(model))
    except (TypeError, ValueError, NotImplementedError) as error:
        warnings.warn(
            "this model could be exported, but not opened again after `save`. Decorate each layer "
            "of your own with keras.saving.register_keras_serializable, and use keras.ops in place "
            f"of a Lambda layer. Keras says: {first_line(root_cause(error))}",
            stacklevel=3,
        )
