"""Calling a Keras model from a task's TensorFlow graph, on any backend."""

from collections.abc import Mapping, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from legal_keras.data.batching import bucket_length
from legal_keras.ops import fused_lstm, inverted_index


def call_in_graph(
    model: keras.Model,
    inputs: Mapping[str, tf.Tensor],
    output_specs: Sequence[tf.TensorSpec],
    leading_shape: tf.Tensor,
    *,
    keep_length: bool = False,
) -> list[tf.Tensor]:
    """Returns the model's outputs as a flat list, in inference mode.

    On TensorFlow the model becomes part of the graph. On another backend it cannot, so the graph
    runs it on the host through a Python op, and cannot be exported.

    Args:
        model: Takes a dict.
        inputs: Tensors of the shape `(rows, time, ...)`, which are zero at padding.
        output_specs: The shape and the type of each output.
        leading_shape: The sizes of the outputs' first axes: `[rows]`, or `[rows, time]`.
        keep_length: Whether the model must be given no further padding on the time axis.
    """
    if keras.backend.backend() != "tensorflow":
        return _run_on_host(model, inputs, output_specs, leading_shape, keep_length)
    with fused_lstm.enabled(), inverted_index.enabled():
        outputs = keras.tree.flatten(model(dict(inputs), training=False))
    return [tf.cast(x, spec.dtype) for x, spec in zip(outputs, output_specs, strict=True)]


def _run_on_host(
    model: keras.Model,
    inputs: Mapping[str, tf.Tensor],
    output_specs: Sequence[tf.TensorSpec],
    leading_shape: tf.Tensor,
    keep_length: bool,
) -> list[tf.Tensor]:
    def padded(values: Any) -> Any:
        """Pads the rows and the time to powers of two, since JAX compiles once for each shape."""
        sizes = values.shape[: 1 if keep_length else 2]
        spare = [(0, bucket_length(n, buckets_per_doubling=1) - n) for n in sizes]
        return np.pad(values, spare + [(0, 0)] * (values.ndim - len(spare)))

    def run(shape: Any, *columns: Any) -> list[Any]:
        outputs = model.predict_on_batch(dict(zip(inputs, map(padded, columns), strict=True)))
        unpadded = tuple(slice(size) for size in shape)
        pairs = zip(keras.tree.flatten(outputs), output_specs, strict=True)
        return [output[unpadded].astype(spec.dtype.as_numpy_dtype) for output, spec in pairs]

    dtypes = [spec.dtype for spec in output_specs]
    outputs = tf.nest.flatten(tf.numpy_function(run, [leading_shape, *inputs.values()], dtypes))
    return [tf.ensure_shape(x, spec.shape) for x, spec in zip(outputs, output_specs, strict=True)]
