"""On JAX a model cannot join a TensorFlow graph, so the graph calls out to it."""

from collections.abc import Mapping, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf


def is_needed() -> bool:
    return bool(keras.backend.backend() != "tensorflow")


def call_out(
    model: keras.Model, features: Mapping[str, tf.Tensor], dtypes: Sequence[tf.DType], rank: int = 2
) -> list[tf.Tensor]:
    """The model's outputs, each of the rank given, for inputs whose first axes are rows and time.

    Both axes are padded with zeros to a power of two, since JAX compiles once for each shape, and
    the outputs keep that padding.
    """

    def padded(ids: Any) -> Any:
        spare = [(0, (1 << (size - 1).bit_length()) - size) for size in ids.shape[:2]]
        return np.pad(ids, [*spare, (0, 0)][: ids.ndim])

    def run(*columns: Any) -> list[Any]:
        outputs = model.predict_on_batch(dict(zip(features, map(padded, columns), strict=True)))
        pairs = zip(keras.tree.flatten(outputs), dtypes, strict=True)
        return [output.astype(dtype.as_numpy_dtype) for output, dtype in pairs]

    outputs = tf.numpy_function(run, list(features.values()), list(dtypes))
    return [tf.ensure_shape(output, [None] * rank) for output in tf.nest.flatten(outputs)]
