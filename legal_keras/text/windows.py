"""Tags texts of any length in overlapping windows, and joins the windows' answers."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from legal_keras.text.spans import Tagging, is_inside
from legal_keras.text.tokens import previous, true_indices

WINDOW = 512
OVERLAP = 128
_TOKENS_AT_ONCE = 32_768  # this bounds the model's memory, whatever the length of the text

Features = dict[str, tf.Tensor]


class Windows(NamedTuple):
    """Runs of tokens. Each shares its last `overlap` tokens with the next of the same text."""

    firsts: tf.Tensor  # int32[windows], an index into all the tokens
    lengths: tf.Tensor  # int32[windows]
    follows: tf.Tensor  # bool[windows], whether the window before belongs to the same text


def cut_windows(row_splits: tf.Tensor, size: int = WINDOW, overlap: int = OVERLAP) -> Windows:
    stride = size - overlap
    starts, ends = row_splits[:-1], row_splits[1:]
    limits = tf.where(ends > starts, tf.maximum(ends - overlap, starts + 1), starts)
    firsts = tf.ragged.range(starts, limits, stride)
    rows = firsts.value_rowids()
    lengths = tf.minimum(tf.gather(ends, rows) - firsts.values, size)
    return Windows(firsts.values, lengths, rows == previous(rows, -1))


def tag_in_windows(
    features: Features,
    row_splits: tf.Tensor,
    tag_batch: Callable[[Features], Tagging],
    size: int = WINDOW,
    overlap: int = OVERLAP,
) -> Tagging:
    """One tagging of all the tokens.

    Args:
        features: One row a token.
        row_splits: Where each text's tokens begin and end.
        tag_batch: Tags `(windows, time)` features, which are zero at padding and never empty.
        size: The most tokens in a window.
        overlap: The tokens that two windows share; at most half of `size`.
    """
    windows = cut_windows(row_splits, size, overlap)
    tagging, bases = _tag_all(features, windows, tag_batch)

    later = true_indices(windows.follows)
    shared = tf.range(overlap)
    left = tf.gather(tagging.tags, tf.gather(bases, later - 1)[:, None] + size - overlap + shared)
    right = tf.gather(tagging.tags, tf.gather(bases, later)[:, None] + shared)
    seams = _choose_seams(left, right, overlap)

    zeros = tf.zeros_like(bases)
    skipped = tf.tensor_scatter_nd_update(zeros, later[:, None], seams)
    dropped = tf.tensor_scatter_nd_update(zeros, later[:, None] - 1, overlap - seams)
    kept = tf.ragged.range(bases + skipped, bases + windows.lengths - dropped).values
    return Tagging(*(tf.gather(part, kept) for part in tagging))


def _choose_seams(left: tf.Tensor, right: tf.Tensor, overlap: int) -> tf.Tensor:
    """Where in each overlap the later window takes over.

    That is the token nearest the middle at which neither window is inside an entity, or both are
    inside one of the same type. No entity is cut there, so even one longer than a window is whole.
    """
    safe = (left == right) | ~(is_inside(left) | is_inside(right))
    cost = tf.abs(tf.range(overlap) - overlap // 2) + tf.where(safe, 0, overlap)
    return tf.argmin(cost, axis=1, output_type=tf.int32)


def _tag_all(
    features: Features, windows: Windows, tag_batch: Callable[[Features], Tagging]
) -> tuple[Tagging, tf.Tensor]:
    """Every window's tagging, laid end to end, and where each window's begins."""
    order = tf.argsort(windows.lengths, direction="DESCENDING", stable=True)  # for little padding
    firsts, lengths = tf.gather(windows.firsts, order), tf.gather(windows.lengths, order)

    def tag_next(done: tf.Tensor, parts: list[tf.TensorArray]) -> tuple[tf.Tensor, object]:
        longest = lengths[done]
        end = done + tf.maximum(_TOKENS_AT_ONCE // longest, 1)
        real = tf.range(longest) < lengths[done:end, None]
        tokens = tf.where(real, firsts[done:end, None] + tf.range(longest), 0)
        batch = {
            name: _zero_padding(tf.gather(ids, tokens), real) for name, ids in features.items()
        }
        places = tf.where(real)
        return end, [
            part.write(part.size(), tf.gather_nd(values, places))
            for part, values in zip(parts, tag_batch(batch), strict=True)
        ]

    parts = [
        tf.TensorArray(dtype, 1, dynamic_size=True, infer_shape=False, element_shape=[None]).write(
            0, tf.zeros([0], dtype)
        )
        for dtype in Tagging.dtypes()
    ]
    _, parts = tf.while_loop(
        lambda done, _: done < tf.size(lengths), tag_next, (0, parts), parallel_iterations=1
    )
    bases = tf.gather(tf.cumsum(lengths, exclusive=True), tf.math.invert_permutation(order))
    return Tagging(*(part.concat() for part in parts)), bases


def _zero_padding(ids: tf.Tensor, real: tf.Tensor) -> tf.Tensor:
    return tf.where(real if ids.shape.rank == 2 else real[..., None], ids, 0)
