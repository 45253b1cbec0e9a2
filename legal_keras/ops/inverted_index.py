"""Scores a `TfidfLinear` layer through an inverted index, at a cost that follows the text's length.

The layer's own formula touches every weight for every row. This touches only those of the terms
that occur, which takes dynamic shapes, so it is used only inside `enabled()`. TensorFlow is
imported on use, so that the layer does not need it on another backend.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple
from weakref import WeakKeyDictionary

import keras
import numpy as np

from legal_keras.ops.packing import Tensor


class _Index(NamedTuple):
    """Where each term has a weight: term t's places are `places[starts[t]:starts[t + 1]]`."""

    fingerprint: Tensor  # of the `terms` that it was made from
    starts: Tensor
    places: Tensor  # in the flattened kernel


_IS_ENABLED = ContextVar("inverted_index", default=False)
_INDEXES: WeakKeyDictionary[keras.Layer, _Index] = WeakKeyDictionary()  # shared among graphs


@contextmanager
def enabled() -> Iterator[None]:
    """Lets `TfidfLinear` use an index, in a TensorFlow graph for inference that is without XLA."""
    token = _IS_ENABLED.set(True)
    try:
        yield
    finally:
        _IS_ENABLED.reset(token)


def is_enabled() -> bool:
    """Returns whether the caller is inside `enabled()`."""
    return _IS_ENABLED.get()


def weighted_sums(layer: keras.Layer, ids: Tensor, without_index: Callable[[], Tensor]) -> Tensor:
    """Returns the layer's scores before its bias, `(batch, units)`, for ids that are 0 at padding.

    The index is that of the layer's `terms` when the graph is traced. If they are assigned later,
    the graph runs `without_index` instead, so it is slower but still right.
    """
    import tensorflow as tf

    with tf.init_scope():
        index = _index_of(layer)
    is_current = tf.reduce_all(_fingerprint(layer) == index.fingerprint)
    return tf.cond(is_current, lambda: _sums_by_index(layer, ids, index), without_index)


def _sums_by_index(layer: keras.Layer, ids: Tensor, index: _Index) -> Tensor:
    import tensorflow as tf

    # Gathering from a variable itself would make TensorFlow copy it at each later read.
    idf, kernel = tf.convert_to_tensor(layer.idf), tf.convert_to_tensor(layer.kernel)
    batch, occurrences = tf.shape(ids)[0], tf.where(ids > 0)
    keys = occurrences[:, 0] * layer.num_terms + tf.cast(tf.gather_nd(ids, occurrences), tf.int64)

    # These have an element for each distinct term of each row.
    keys, _, counts = tf.unique_with_counts(keys)
    rows, terms = tf.cast(keys // layer.num_terms, tf.int32), keys % layer.num_terms
    weights = (1 + tf.math.log(tf.cast(counts, idf.dtype))) * tf.gather(idf, terms)
    norms = tf.sqrt(tf.math.unsorted_segment_sum(weights**2, rows, batch))
    features = tf.math.divide_no_nan(weights, tf.gather(norms, rows))

    # These have an element for each weight of each of those terms.
    starts, limits = tf.gather(index.starts, terms), tf.gather(index.starts, terms + 1)
    postings = tf.ragged.range(starts, limits, row_splits_dtype=tf.int32)
    places, ends = tf.gather(index.places, postings.values), postings.row_splits[1:]
    owners = tf.cumsum(tf.scatter_nd(ends[:, None], tf.ones_like(ends), [tf.size(places) + 1]))[:-1]
    products = tf.gather(tf.reshape(kernel, [-1]), places) * tf.gather(features, owners)
    cells = tf.gather(rows * layer.units, owners) + places // layer.terms_per_unit
    sums = tf.math.unsorted_segment_sum(products, cells, batch * layer.units)
    return tf.reshape(sums, [batch, layer.units])


def _index_of(layer: keras.Layer) -> _Index:
    """Returns the index of the layer's present `terms`."""
    import tensorflow as tf

    fingerprint, known = _fingerprint(layer), _INDEXES.get(layer)
    if known is None or not np.array_equal(known.fingerprint, fingerprint):
        terms = layer.terms.numpy().ravel()
        starts = np.cumsum(np.bincount(terms + 1, minlength=layer.num_terms + 1))
        places = np.argsort(terms, kind="stable")
        _INDEXES[layer] = _Index(fingerprint, *(tf.constant(x, tf.int32) for x in (starts, places)))
    return _INDEXES[layer]


def _fingerprint(layer: keras.Layer) -> Tensor:
    import tensorflow as tf

    return tf.fingerprint(tf.reshape(layer.terms, [1, -1]))
