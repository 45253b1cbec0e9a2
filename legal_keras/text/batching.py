"""Batches rows of any length inside a TensorFlow graph, with little padding."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf


def fold_over_batches(
    step: Callable[[tf.Tensor, Any], Any],
    state: Any,
    sizes: tf.Tensor,
    *,
    max_size: int,
    max_rows: int | None = None,
    same_size: bool = False,
) -> tuple[Any, tf.Tensor]:
    """Calls `state = step(rows, state)` on batches of similarly sized rows, the largest first.

    This is the in-graph counterpart of `data.batching.batch_by_size` with `padded=True`. The
    batches run one after another, so `max_size` bounds the memory that the model uses.

    Args:
        step: Takes the indices of a batch's rows and the state, and returns the next state.
        state: The initial state, which is any nest of tensors that `tf.while_loop` accepts.
        sizes: The size of each row, `int32[rows]`, at least 1.
        max_size: The limit on a batch's number of rows times its largest size. A row that is larger
            than this gets a batch of its own.
        max_rows: The limit on a batch's number of rows.
        same_size: Whether a batch may hold only rows of exactly the same size.

    Returns:
        The last state, and the indices of all the rows in the order in which they were run.
    """
    order = tf.argsort(sizes, direction="DESCENDING", stable=True)

    def run_batch(done: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        count = tf.clip_by_value(max_size // sizes[order[done]], 1, max_rows or max_size)
        if same_size:
            is_same = tf.gather(sizes, order[done : done + count]) == sizes[order[done]]
            count = tf.reduce_sum(tf.cast(is_same, tf.int32))
        return done + count, step(order[done : done + count], state)

    _, state = tf.while_loop(
        lambda done, _: done < tf.size(sizes), run_batch, (0, state), parallel_iterations=1
    )
    return state, order
