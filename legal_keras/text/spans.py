"""Converts between entity spans and BIO tags.

Tag 0 is `O`. Label i has the tags 2i + 1 (`B-`) and 2i + 2 (`I-`).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from legal_keras.text.tokens import Tokens, encode, previous, true_indices

# Outputs are padded to the text with the most entities, so a batch with one long text and many
# short ones could fill the memory.
MAX_REPLY_CELLS = 10_000_000


class Tagging(NamedTuple):
    """Each token's tag, and the factors of span probabilities from `LinearChain.span_factors`."""

    tags: tf.Tensor
    link_probs: tf.Tensor
    end_probs: tf.Tensor

    @staticmethod
    def dtypes() -> list[tf.DType]:
        """Returns the dtype of each field."""
        return [tf.int32, tf.float32, tf.float32]


class Spans(NamedTuple):
    """Entities in text order: their first and last token indices, label indices and scores."""

    firsts: tf.Tensor
    lasts: tf.Tensor
    labels: tf.Tensor
    scores: tf.Tensor


def tag_names(labels: Sequence[str]) -> list[str]:
    """Returns the BIO tag names for `labels`, in the order of the tag ids."""
    return ["O", *(f"{prefix}-{label}" for label in labels for prefix in "BI")]


def continuations(num_tags: int) -> list[int]:
    """Returns, for each tag, the tag that continues its span: `I-X` for `B-X` and `I-X`."""
    return [tag + tag % 2 for tag in range(num_tags)]


def is_inside(tags: tf.Tensor) -> tf.Tensor:
    """Returns whether each tag is an `I-` tag."""
    return (tags > 0) & (tags % 2 == 0)


def spans_to_tags(
    starts: NDArray[np.int32], ends: NDArray[np.int32], spans: Sequence[tuple[int, int, int]]
) -> tuple[NDArray[np.int32], int]:
    """Converts one text's entity spans to a tag for each token.

    A span gets every token that it overlaps, unless an earlier span already has that token.

    Args:
        starts: The character offset at which each token starts.
        ends: The character offset at which each token ends.
        spans: The (start, end, label index) of each entity, in text order.

    Returns:
        The tags, and the number of spans that do not start and end on token boundaries.
    """
    tags = np.zeros(len(starts), np.int32)
    misaligned = stop = 0
    for start, end, label in spans:
        first = max(stop, int(np.searchsorted(ends, start, side="right")))
        stop = int(np.searchsorted(starts, end))
        if first < stop:
            tags[first:stop] = 2 * label + 2
            tags[first] -= 1
        misaligned += not (first < stop and starts[first] == start and ends[stop - 1] == end)
    return tags, misaligned


def tags_to_spans(tagging: Tagging) -> Spans:
    """Returns the entities in a tagging. Each one's score is the probability of its span."""
    types = (tagging.tags + 1) // 2
    continues = is_inside(tagging.tags) & (types == previous(types, 0))
    firsts = true_indices((types > 0) & ~continues)
    lasts = true_indices((types > 0) & ~tf.concat([continues, [False]], 0)[1:])

    link_probs = tf.gather(tagging.link_probs, tf.ragged.range(firsts + 1, lasts + 1))
    scores = tf.reduce_prod(link_probs, axis=1) * tf.gather(tagging.end_probs, lasts)
    return Spans(firsts, lasts, tf.gather(types, firsts) - 1, scores)


def to_entities(tokens: Tokens, spans: Spans, labels: Sequence[str]) -> dict[str, tf.Tensor]:
    """Returns the outputs of an exported entity model, with one padded row for each text.

    They are "starts", "ends", "labels", "texts" and "scores", and each text's entity "count".
    """
    firsts, lasts = spans.firsts, spans.lasts
    starts, ends = tf.gather(tokens.starts, firsts), tf.gather(tokens.ends, lasts)
    rows = tf.searchsorted(tokens.row_splits[1:], firsts, side="right")
    text_starts = tf.gather(tokens.characters.row_splits, rows)
    positions = tf.ragged.range(text_starts + starts, text_starts + ends)
    columns = {
        "starts": starts,
        "ends": ends,
        "labels": tf.gather(tf.constant(labels, tf.string), spans.labels),
        "texts": encode(
            tf.gather(tokens.characters.values, positions.values), positions.row_splits
        ),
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
