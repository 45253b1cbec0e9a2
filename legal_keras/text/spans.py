"""Between spans and tags. Tag 0 is `O`; label i has the tags 2i + 1 (`B-`) and 2i + 2 (`I-`)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from legal_keras.text.tokens import Tokens, encode, previous, true_indices

# Outputs are padded to the row with most entities, so a lopsided batch could fill the memory.
MAX_REPLY_CELLS = 10_000_000


class Tagging(NamedTuple):
    """Each token's tag, and its factors of a span's probability (`LinearChain.span_factors`)."""

    tags: tf.Tensor
    links: tf.Tensor
    closes: tf.Tensor

    @staticmethod
    def dtypes() -> list[tf.DType]:
        return [tf.int32, tf.float32, tf.float32]


class Spans(NamedTuple):
    """Entities, in order: their first and last tokens, their labels' indices and their scores."""

    firsts: tf.Tensor
    lasts: tf.Tensor
    labels: tf.Tensor
    scores: tf.Tensor


def tag_names(labels: Sequence[str]) -> list[str]:
    return ["O", *(f"{prefix}-{label}" for label in labels for prefix in "BI")]


def continuations(num_tags: int) -> list[int]:
    """For each tag, the one that prolongs its span."""
    return [tag + tag % 2 for tag in range(num_tags)]


def is_inside(tags: tf.Tensor) -> tf.Tensor:
    return (tags > 0) & (tags % 2 == 0)


def spans_to_tags(
    starts: NDArray[np.int32], ends: NDArray[np.int32], spans: Sequence[tuple[int, int, int]]
) -> tuple[NDArray[np.int32], int]:
    """Tags for one text's tokens from ordered (start, end, label index) spans.

    A span takes every token that it touches and that no earlier span took. Also returns how many
    spans do not lie on token boundaries.
    """
    tags = np.zeros(len(starts), np.int32)
    misaligned = taken = 0
    for start, end, label in spans:
        first = max(taken, int(np.searchsorted(ends, start, side="right")))
        taken = int(np.searchsorted(starts, end))
        if first < taken:
            tags[first:taken] = 2 * label + 2
            tags[first] -= 1
        misaligned += not (first < taken and starts[first] == start and ends[taken - 1] == end)
    return tags, misaligned


def spans_of(tagging: Tagging) -> Spans:
    types = (tagging.tags + 1) // 2
    prolongs = is_inside(tagging.tags) & (types == previous(types, 0))
    firsts = true_indices((types > 0) & ~prolongs)
    lasts = true_indices((types > 0) & ~tf.concat([prolongs, [False]], 0)[1:])

    links = tf.gather(tagging.links, tf.ragged.range(firsts + 1, lasts + 1))
    scores = tf.reduce_prod(links, axis=1) * tf.gather(tagging.closes, lasts)
    return Spans(firsts, lasts, tf.gather(types, firsts) - 1, scores)


def to_entities(tokens: Tokens, spans: Spans, labels: Sequence[str]) -> dict[str, tf.Tensor]:
    """The outputs of the entity signature."""
    firsts, lasts = spans.firsts, spans.lasts
    starts, ends = tf.gather(tokens.starts, firsts), tf.gather(tokens.ends, lasts)
    rows = tf.searchsorted(tokens.row_splits[1:], firsts, side="right")
    origins = tf.gather(tokens.characters.row_splits, rows)
    places = tf.ragged.range(origins + starts, origins + ends)
    columns = {
        "starts": starts,
        "ends": ends,
        "labels": tf.gather(tf.constant(labels, tf.string), spans.labels),
        "texts": encode(tf.gather(tokens.characters.values, places.values), places.row_splits),
        "scores": spans.scores,
    }

    splits = tf.searchsorted(firsts, tokens.row_splits)
    count = splits[1:] - splits[:-1]
    cells = tf.size(count, tf.int64) * tf.cast(tf.reduce_max(tf.concat([count, [0]], 0)), tf.int64)
    problem = f"the padded reply would pass {MAX_REPLY_CELLS:,} cells; send long texts apart"
    with tf.control_dependencies([tf.Assert(cells <= MAX_REPLY_CELLS, [problem])]):
        splits = tf.identity(splits)
    return {"count": count} | {
        name: tf.RaggedTensor.from_row_splits(values, splits, validate=False).to_tensor()
        for name, values in columns.items()
    }
