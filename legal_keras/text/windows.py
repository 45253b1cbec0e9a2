"""Tags texts of any length in overlapping windows, and joins the windows' answers."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import tensorflow as tf

from legal_keras.text.batching import fold_over_batches
from legal_keras.text.spans import Tagging, is_inside
from legal_keras.text.tokens import previous, true_indices

Features = dict[str, tf.Tensor]
TagBatch = Callable[[Any], Sequence[Tagging]]


class Layout(NamedTuple):
    """Sizes in tokens or, where tokens have costs, in those."""

    size: int = 512  # of a window
    overlap: int = 64  # at most half of `size`, and at least three times the highest cost
    at_once: int = 32_768  # this bounds the model's memory, whatever the length of the text


class Windows(NamedTuple):
    """Runs of tokens. Each shares its last few with the next of the same text."""

    firsts: tf.Tensor  # int32[windows], an index into all the tokens
    lengths: tf.Tensor  # int32[windows]
    costs: tf.Tensor  # int32[windows]
    follows: tf.Tensor  # bool[windows], whether the window before belongs to the same text


def cut_windows(row_splits: tf.Tensor, layout: Layout, costs: tf.Tensor | None = None) -> Windows:
    """`costs` is the room that each token takes, such as its count of subwords; at least 1."""
    costs = tf.ones([row_splits[-1]], tf.int32) if costs is None else costs
    places = tf.concat([[0], tf.cumsum(costs)], 0)
    starts, ends = tf.gather(places, row_splits[:-1]), tf.gather(places, row_splits[1:])
    limits = tf.where(ends > starts, tf.maximum(ends - layout.overlap, starts + 1), starts)
    opens = tf.ragged.range(starts, limits, layout.size - layout.overlap)
    rows = opens.value_rowids()
    closes = tf.minimum(tf.gather(ends, rows), opens.values + layout.size)
    firsts = tf.searchsorted(places, opens.values)
    stops = tf.searchsorted(places, closes, side="right") - 1
    room = tf.gather(places, stops) - tf.gather(places, firsts)
    return Windows(firsts, stops - firsts, room, rows == previous(rows, -1))


def tag_in_windows(
    features: Any,
    row_splits: tf.Tensor,
    tag_batch: TagBatch,
    count: int,
    layout: Layout,
    costs: tf.Tensor | None = None,
) -> list[Tagging]:
    """For each of `count` taggers, one tagging of all the tokens.

    Args:
        features: Any nest of tensors with one row a token.
        row_splits: Where each text's tokens begin and end.
        tag_batch: Tags `(windows, time)` features, which are zero at padding and never empty.
        count: How many taggings `tag_batch` gives.
        layout, costs: As for `cut_windows`.
    """
    windows = cut_windows(row_splits, layout, costs)
    taggings, bases = _tag_all(features, windows, tag_batch, count, layout.at_once)
    return [_joined(tagging, bases, windows, layout.overlap) for tagging in taggings]


def _joined(tagging: Tagging, bases: tf.Tensor, windows: Windows, overlap: int) -> Tagging:
    later = true_indices(windows.follows)
    shared = tf.gather(previous(windows.firsts + windows.lengths, 0) - windows.firsts, later)
    steps = tf.minimum(tf.range(overlap), shared[:, None] - 1)
    right = tf.gather(bases, later)[:, None] + steps
    left = (tf.gather(bases + windows.lengths, later - 1) - shared)[:, None] + steps
    left, right = (tf.gather(tagging.tags, places) for places in (left, right))
    seams = _choose_seams(left, right, shared, overlap)

    zeros = tf.zeros_like(bases)
    skipped = tf.tensor_scatter_nd_update(zeros, later[:, None], seams)
    dropped = tf.tensor_scatter_nd_update(zeros, later[:, None] - 1, shared - seams)
    kept = tf.ragged.range(bases + skipped, bases + windows.lengths - dropped).values
    return Tagging(*(tf.gather(part, kept) for part in tagging))


def _choose_seams(left: tf.Tensor, right: tf.Tensor, shared: tf.Tensor, overlap: int) -> tf.Tensor:
    """Where among the `shared` tokens of each overlap the later window takes over.

    That is the token nearest the middle at which neither window is inside an entity, or both are
    inside one of the same type. No entity is cut there, so even one longer than a window is whole.
    """
    steps, shared = tf.range(overlap), shared[:, None]
    safe = (steps < shared) & ((left == right) | ~(is_inside(left) | is_inside(right)))
    cost = tf.abs(steps - shared // 2) + tf.where(safe, 0, overlap)
    return tf.argmin(cost, axis=1, output_type=tf.int32)


def _tag_all(
    features: Any, windows: Windows, tag_batch: TagBatch, count: int, at_once: int
) -> tuple[list[Tagging], tf.Tensor]:
    """Each tagger's tagging of every window, laid end to end, and where each window's begins."""

    def tag_next(rows: tf.Tensor, parts: list[tf.TensorArray]) -> list[tf.TensorArray]:
        firsts, lengths = tf.gather(windows.firsts, rows), tf.gather(windows.lengths, rows)
        steps = tf.range(tf.reduce_max(lengths))
        real = steps < lengths[:, None]
        tokens = tf.where(real, firsts[:, None] + steps, 0)
        batch = tf.nest.map_structure(lambda x: _zero_padding(tf.gather(x, tokens), real), features)
        places = tf.where(real)
        return [
            part.write(part.size(), tf.gather_nd(values, places))
            for part, values in zip(parts, tf.nest.flatten(tag_batch(batch)), strict=True)
        ]

    parts = [
        tf.TensorArray(dtype, 1, dynamic_size=True, infer_shape=False, element_shape=[None]).write(
            0, tf.zeros([0], dtype)
        )
        for dtype in Tagging.dtypes() * count
    ]
    parts, order = fold_over_batches(tag_next, parts, windows.costs, max_size=at_once)
    lengths = tf.gather(windows.lengths, order)
    columns = [part.concat() for part in parts]
    bases = tf.gather(tf.cumsum(lengths, exclusive=True), tf.math.invert_permutation(order))
    return [Tagging(*columns[3 * n : 3 * n + 3]) for n in range(count)], bases


def _zero_padding(ids: tf.Tensor, real: tf.Tensor) -> tf.Tensor:
    return tf.where(real if ids.shape.rank == 2 else real[..., None], ids, 0)
