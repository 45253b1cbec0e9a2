"""Tags texts of any length in overlapping windows, and merges the windows' tags."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import tensorflow as tf

from legal_keras.text.batching import fold_over_batches
from legal_keras.text.spans import Tagging, is_inside
from legal_keras.text.tokens import previous, true_indices

Features = dict[str, tf.Tensor]
TagBatch = Callable[[Any], Sequence[Tagging]]


class WindowLayout(NamedTuple):
    """The sizes of windows and batches. They count tokens, or costs if tokens have costs."""

    size: int = 512  # the largest size of a window
    overlap: int = 64  # at most half of `size`, and at least three times the highest cost
    # This bounds the model's memory, whatever the text's length. It also keeps `compact`'s widest
    # tensor under 32 MiB, above which glibc asks the system for fresh pages each time.
    max_batch_cost: int = 24_576


class Windows(NamedTuple):
    """Ranges of tokens. Each window overlaps the next window of the same text."""

    firsts: tf.Tensor  # int32[windows], the index of the first token among all the batch's tokens
    lengths: tf.Tensor  # int32[windows], the number of tokens
    costs: tf.Tensor  # int32[windows], the total cost of the tokens
    continues_text: tf.Tensor  # bool[windows], whether the previous window is in the same text


def cut_windows(
    row_splits: tf.Tensor, layout: WindowLayout, costs: tf.Tensor | None = None
) -> Windows:
    """Splits each text's tokens into overlapping windows.

    Args:
        row_splits: Text i has the tokens `row_splits[i]:row_splits[i + 1]`.
        layout: The size and the overlap of the windows.
        costs: How much of a window each token takes, such as its number of subwords. Each cost must
            be at least 1, which is the default.
    """
    costs = tf.ones([row_splits[-1]], tf.int32) if costs is None else costs
    cumulative = tf.concat([[0], tf.cumsum(costs)], 0)
    starts, ends = tf.gather(cumulative, row_splits[:-1]), tf.gather(cumulative, row_splits[1:])
    limits = tf.where(ends > starts, tf.maximum(ends - layout.overlap, starts + 1), starts)
    window_starts = tf.ragged.range(starts, limits, layout.size - layout.overlap)
    rows = window_starts.value_rowids()
    window_ends = tf.minimum(tf.gather(ends, rows), window_starts.values + layout.size)
    firsts = tf.searchsorted(cumulative, window_starts.values)
    stops = tf.searchsorted(cumulative, window_ends, side="right") - 1
    window_costs = tf.gather(cumulative, stops) - tf.gather(cumulative, firsts)
    return Windows(firsts, stops - firsts, window_costs, rows == previous(rows, -1))


def tag_in_windows(
    features: Any,
    row_splits: tf.Tensor,
    tag_batch: TagBatch,
    count: int,
    layout: WindowLayout,
    costs: tf.Tensor | None = None,
) -> list[Tagging]:
    """Runs taggers on overlapping windows, and returns each tagger's tagging of all the tokens.

    Args:
        features: Any nest of tensors with one row for each token.
        row_splits: Text i has the tokens `row_splits[i]:row_splits[i + 1]`.
        tag_batch: Takes `(windows, time)` features, which are zero at padding and never empty, and
            returns a tagging for each tagger.
        count: The number of taggings that `tag_batch` returns.
        layout: The sizes of windows and batches.
        costs: How much of a window each token takes, as for `cut_windows`.
    """
    windows = cut_windows(row_splits, layout, costs)
    taggings, offsets = _tag_windows(features, windows, tag_batch, count, layout.max_batch_cost)
    return [_merge_windows(tagging, offsets, windows, layout.overlap) for tagging in taggings]


def _merge_windows(tagging: Tagging, offsets: tf.Tensor, windows: Windows, overlap: int) -> Tagging:
    """Cuts each overlap at a seam, so that every token keeps the tag from exactly one window.

    `offsets` gives the position in `tagging` at which each window starts.
    """
    later = true_indices(windows.continues_text)
    shared = tf.gather(previous(windows.firsts + windows.lengths, 0) - windows.firsts, later)
    steps = tf.minimum(tf.range(overlap), shared[:, None] - 1)
    right = tf.gather(offsets, later)[:, None] + steps
    left = (tf.gather(offsets + windows.lengths, later - 1) - shared)[:, None] + steps
    left, right = (tf.gather(tagging.tags, positions) for positions in (left, right))
    seams = _choose_seams(left, right, shared, overlap)

    zeros = tf.zeros_like(offsets)
    skipped = tf.tensor_scatter_nd_update(zeros, later[:, None], seams)
    dropped = tf.tensor_scatter_nd_update(zeros, later[:, None] - 1, shared - seams)
    kept = tf.ragged.range(offsets + skipped, offsets + windows.lengths - dropped).values
    return Tagging(*(tf.gather(part, kept) for part in tagging))


def _choose_seams(left: tf.Tensor, right: tf.Tensor, shared: tf.Tensor, overlap: int) -> tf.Tensor:
    """Returns the position in each overlap at which the later window takes over.

    `left` and `right` are the two windows' tags for the `shared` tokens. The seam is the token
    nearest the middle at which neither window is inside an entity, or both are inside one of the
    same type. No entity is cut there, so even one that is longer than a window stays whole.
    """
    steps, shared = tf.range(overlap), shared[:, None]
    safe = (steps < shared) & ((left == right) | ~(is_inside(left) | is_inside(right)))
    cost = tf.abs(steps - shared // 2) + tf.where(safe, 0, overlap)
    return tf.argmin(cost, axis=1, output_type=tf.int32)


def _tag_windows(
    features: Any, windows: Windows, tag_batch: TagBatch, count: int, max_batch_cost: int
) -> tuple[list[Tagging], tf.Tensor]:
    """Returns each tagger's tags for all the windows, concatenated, and each window's offset."""

    def tag_next(rows: tf.Tensor, parts: list[tf.TensorArray]) -> list[tf.TensorArray]:
        firsts, lengths = tf.gather(windows.firsts, rows), tf.gather(windows.lengths, rows)
        steps = tf.range(tf.reduce_max(lengths))
        mask = steps < lengths[:, None]
        tokens = tf.where(mask, firsts[:, None] + steps, 0)
        batch = tf.nest.map_structure(lambda x: _zero_padding(tf.gather(x, tokens), mask), features)
        positions = tf.where(mask)
        return [
            part.write(part.size(), tf.gather_nd(values, positions))
            for part, values in zip(parts, tf.nest.flatten(tag_batch(batch)), strict=True)
        ]

    parts = [
        tf.TensorArray(dtype, 1, dynamic_size=True, infer_shape=False, element_shape=[None]).write(
            0, tf.zeros([0], dtype)
        )
        for dtype in Tagging.dtypes() * count
    ]
    parts, order = fold_over_batches(tag_next, parts, windows.costs, max_size=max_batch_cost)
    lengths = tf.gather(windows.lengths, order)
    columns = [part.concat() for part in parts]
    offsets = tf.gather(tf.cumsum(lengths, exclusive=True), tf.math.invert_permutation(order))
    return [Tagging(*columns[3 * n : 3 * n + 3]) for n in range(count)], offsets


def _zero_padding(ids: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    return tf.where(mask if ids.shape.rank == 2 else mask[..., None], ids, tf.zeros((), ids.dtype))
