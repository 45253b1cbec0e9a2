"""Exports any Keras model, with tensors in and tensors out."""

from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from legal_keras.data.files import PathLike
from legal_keras.errors import ModelError, first_line
from legal_keras.ops import fused_lstm
from legal_keras.saved_model.export import check_backend, export_version
from legal_keras.saved_model.tensors import as_input, flatten, input_name, map_named


def export(model: keras.Model, folder: PathLike, *, example: Any) -> Path:
    """Writes a Keras model's next numbered version for TensorFlow Serving, and returns its path.

    The export is checked as a task's is, and `serving.Client.run` then gives what `model.predict`
    gives. In the signature, the arrays of a dict are named by their keys, and others `input_0`,
    `input_1`, `output_0` and so on. For an export that takes plain text, use a task's own `export`.

    Args:
        model: Any Keras model, on the TensorFlow backend.
        folder: The model's folder, whose name is the one that it is served under.
        example: One batch of inputs, as `model.predict` takes them. The export is checked on it,
            and it is stored in the export as the server's warm-up request, so it should hold
            nothing private.
    """
    if not isinstance(model, keras.Model):
        advice = "; call its own export(folder)" if hasattr(model, "export") else ""
        raise TypeError(f"Expected a Keras model, got {type(model).__name__}{advice}.")
    check_backend()
    if isinstance(example, tf.data.Dataset):
        raise TypeError("Expected one batch of inputs as the example, not a dataset.")
    given = flatten(example, "input")
    arrays = {input_name(name): np.asarray(values) for name, values in given.items()}
    sizes = {array.shape[:1] for array in arrays.values()}
    if len(sizes) != 1 or sizes & {(), (0,)}:
        shapes = {name: array.shape for name, array in arrays.items()}
        raise ModelError(f"expected the example to be a batch of one row or more, got {shapes}")

    def serve(inputs: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        by_given_name = {name: inputs[input_name(name)] for name in given}
        data = keras.utils.pack_x_y_sample_weight(map_named(example, "input", by_given_name))
        with fused_lstm.enabled():
            outputs = model.predict_step(data)
        return {name: tf.identity(x) for name, x in flatten(outputs, "output").items()}

    if not model.built:  # or it would be built for the axes of unknown size that are tried first
        try:
            model.predict(example, verbose=0)
        except (TypeError, ValueError, tf.errors.OpError) as error:
            raise _cannot_run(error) from error
    declared = _declared_inputs(model)
    for varying_axes in (True, False):
        specs = {
            name: _spec(name, array, declared.get(name), varying_axes)
            for name, array in arrays.items()
        }
        try:
            batch = {
                name: tf.constant(as_input(name, array, specs[name]), specs[name].dtype)
                for name, array in arrays.items()
            }
            function = tf.function(serve, input_signature=[specs]).get_concrete_function()
            function(batch)
            break
        except (TypeError, ValueError, tf.errors.OpError) as error:
            if not varying_axes:
                raise _cannot_run(error) from error
    parts = tf.train.TrackableView(model).descendants()
    tables = [x for x in parts if isinstance(x, tf.saved_model.experimental.TrackableResource)]
    return export_version(Path(folder), function, tables, [batch])


def _declared_inputs(model: keras.Model) -> dict[str, keras.KerasTensor]:
    """Returns the inputs of a functional or sequential model, by each name that they may go by."""
    if not getattr(model, "inputs", None):
        return {}
    structure = model.inputs if isinstance(model, keras.Sequential) else model.input
    named = {tensor.name: tensor for tensor in model.inputs} | flatten(structure, "input")
    return {input_name(name): tensor for name, tensor in named.items()}


def _spec(
    name: str, array: Any, declared: keras.KerasTensor | None, varying_axes: bool
) -> tf.TensorSpec:
    """Returns an input's spec. Where the model declares none, it is judged from the example.

    With `varying_axes`, every axis may then change its length but the last of real numbers.
    """
    if declared is not None:
        return tf.TensorSpec((None, *declared.shape[1:]), declared.dtype, name)
    is_real = array.dtype.kind == "f"
    dtype = tf.string if array.dtype.kind in "OSU" else tf.as_dtype(array.dtype)
    shape = [None, *array.shape[1:]]
    if varying_axes:
        shape = [size if is_real and n == array.ndim - 1 else None for n, size in enumerate(shape)]
    return tf.TensorSpec(shape, keras.config.floatx() if is_real else dtype, name)


def _cannot_run(error: BaseException) -> ModelError:
    return ModelError(f"not exported: the model cannot run on the example: {first_line(error)}")
