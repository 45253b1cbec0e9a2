"""A `tf.data.Dataset` of the batches that Python makes."""

from collections.abc import Callable, Iterator
from typing import Any

import tensorflow as tf


def dataset_of(batches: Callable[[], Iterator[Any]], specs: Any, count: int) -> tf.data.Dataset:
    """`count` batches of the form `specs`.

    There is nothing to tune, and the end of an epoch can wait a minute for the tuner's thread.
    """
    options = tf.data.Options()
    options.autotune.enabled = False
    dataset = tf.data.Dataset.from_generator(batches, output_signature=specs)
    return dataset.apply(tf.data.experimental.assert_cardinality(count)).with_options(options)
