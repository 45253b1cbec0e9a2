"""From batches that Python makes to a `tf.data.Dataset`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import tensorflow as tf

_STEPS_WANTED = 50  # in an epoch


@dataclass(frozen=True)
class Batches:
    """One pass over some training data.

    Args:
        generate: Yields `count` pairs of inputs and targets, as arrays. It may be called again.
        specs: The `tf.TensorSpec` of each array, nested as they are.
        count: The number of batches.
        transform: Turns a pair into what the model takes, in TensorFlow ops.
    """

    generate: Callable[[], Iterator[Any]]
    specs: Any
    count: int
    transform: Callable[[Any, Any], Any] | None = None

    def to_dataset(self) -> tf.data.Dataset:
        """Returns the batches as a dataset whose length is known."""
        dataset = tf.data.Dataset.from_generator(self.generate, output_signature=self.specs)
        dataset = dataset.apply(tf.data.experimental.assert_cardinality(self.count))
        if self.transform:
            dataset = dataset.map(tf.autograph.experimental.do_not_convert(self.transform))
        # There is nothing to tune, and the end of an epoch can wait a minute for the tuner.
        options = tf.data.Options()
        options.autotune.enabled = False
        return dataset.prefetch(2).with_options(options)


def check_batch_size(batch_size: int | None) -> None:
    """Raises a `ValueError` for a batch size below 1. None stands for the default."""
    if batch_size is not None and batch_size < 1:
        raise ValueError(f"Expected a batch_size of at least 1, got {batch_size}.")


def size_for_enough_steps(total: int, smallest: int, largest: int) -> int:
    """Returns a batch size. A small data set gets small batches, so an epoch has enough steps."""
    return min(max(total // _STEPS_WANTED, smallest), largest)
