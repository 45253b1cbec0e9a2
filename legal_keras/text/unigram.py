"""SentencePiece's unigram tokeniser (Kudo, 2018), in core TensorFlow ops.

A trie finds every piece that ends at each character. The texts are cut wherever no piece crosses,
which leaves chunks of a few characters, and the Viterbi algorithm runs on all the chunks at once.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from legal_keras.text.feature_ids import FIRST_WORD, PADDING, UNKNOWN
from legal_keras.text.tokens import previous, true_indices

_CODE_POINTS = 0x110000
_CHARACTERS_AT_ONCE = 100_000
_SPACE_SYMBOL = "\u2581"  # how a piece spells a space
_UNKNOWN_PENALTY = 10.0  # an unknown character scores this much below the rarest piece
# A node of the trie that spells a piece has that piece's id. No piece has one of these two.
_ROOT, _NO_NODE = PADDING, UNKNOWN


class Split(NamedTuple):
    """Token ids, and their offsets in code points of their own text; each is `[texts, None]`."""

    ids: tf.RaggedTensor
    starts: tf.RaggedTensor
    ends: tf.RaggedTensor

    @classmethod
    def from_flat(
        cls, ids: tf.Tensor, starts: tf.Tensor, ends: tf.Tensor, texts: tf.RaggedTensor
    ) -> "Split":
        """Groups tokens by text, given their offsets among all the code points of `texts`."""
        text_splits = tf.cast(texts.row_splits, tf.int32)
        splits = tf.searchsorted(starts, text_splits, out_type=tf.int64)
        rows = tf.RaggedTensor.from_row_splits(ids, splits, validate=False)
        origins = tf.gather(text_splits, rows.value_rowids())
        return cls(rows, rows.with_values(starts - origins), rows.with_values(ends - origins))


class UnigramTokenizer(tf.Module):
    """Splits texts into the pieces with the highest total log probability.

    A run of characters that no piece covers is one `UNKNOWN` token. Of two splits with the same
    total, the one whose last piece is longer wins.

    Args:
        pieces: `[piece, log probability]` pairs. The first has the id `FIRST_WORD`.
    """

    def __init__(self, pieces: Sequence[Sequence[Any]]) -> None:
        super().__init__()
        spellings = [piece.replace(_SPACE_SYMBOL, " ") for piece, _ in pieces]
        self._num_ids, self._width = FIRST_WORD + len(pieces), max(map(len, spellings), default=1)

        # The trie reads a piece from its last character to its first.
        nodes = {piece: i for i, piece in enumerate(spellings, FIRST_WORD)} | {"": _ROOT}
        suffixes = {piece[start:] for piece in spellings for start in range(len(piece))}
        inner_nodes = sorted(suffixes - nodes.keys())
        nodes |= {suffix: i for i, suffix in enumerate(inner_nodes, self._num_ids)}
        edges = {-1: _NO_NODE}  # a table must not be empty
        edges |= {nodes[x[1:]] * _CODE_POINTS + ord(x[0]): nodes[x] for x in nodes if x}
        keys, children = (np.array(x, np.int64) for x in zip(*edges.items(), strict=True))
        initializer = tf.lookup.KeyValueTensorInitializer(keys, children)
        self._children = tf.lookup.StaticHashTable(initializer, _NO_NODE)

        # Scores are float32, as SentencePiece's are. Their sums in float64 are exact, so a tie is
        # broken in the same way wherever in a text it falls.
        scores = np.array([score for _, score in pieces], np.float32)
        self._scores = np.full(self._num_ids + len(inner_nodes), -np.inf)
        self._scores[FIRST_WORD : self._num_ids] = scores
        self._unknown_score = float(scores.min(initial=0)) - _UNKNOWN_PENALTY

    def __call__(self, texts: tf.RaggedTensor) -> Split:
        """Splits `int32[texts, None]` code points."""
        codes, text_starts = texts.values, tf.cast(texts.row_starts(), tf.int32)
        offsets = tf.range(tf.size(codes)) - tf.gather(text_starts, texts.value_rowids())
        # The texts are split in groups, so that a large batch needs little working memory.
        groups = text_starts // _CHARACTERS_AT_ONCE
        later_groups = tf.boolean_mask(text_starts, groups != previous(groups, 0))
        limits = tf.concat([[0], later_groups, [tf.size(codes)]], 0)

        def split_group(group: tf.Tensor, found: tf.TensorArray) -> Any:
            part = slice(limits[group], limits[group + 1])
            ids, starts = self._ids_and_starts(codes[part], offsets[part])
            return group + 1, found.write(group, tf.stack([ids, starts + part.start], axis=1))

        count = tf.size(limits) - 1
        _, found = tf.while_loop(
            lambda group, _: group < count, split_group, (0, _pairs(count)), parallel_iterations=1
        )
        ids, starts = tf.unstack(found.concat(), 2, axis=1)
        return Split.from_flat(ids, starts, tf.concat([starts, limits[-1:]], 0)[1:], texts)

    def _ids_and_starts(self, codes: tf.Tensor, offsets: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Splits concatenated texts. `offsets` has each character's place in its own text."""
        nodes = self._suffix_nodes(codes, offsets)
        bounds = _best_bounds(nodes, tf.constant(self._scores), self._unknown_score)
        starts, ends = bounds[:-1], bounds[1:]
        ids = tf.gather_nd(nodes, tf.stack([ends - 1, self._width - (ends - starts)], axis=1))
        ids = tf.where(ids < self._num_ids, ids, UNKNOWN)
        repeats_unknown = (ids == UNKNOWN) & previous(ids == UNKNOWN, False)
        kept = true_indices(~repeats_unknown | (tf.gather(offsets, starts) == 0))
        return tf.gather(ids, kept), tf.gather(starts, kept)

    def _suffix_nodes(self, codes: tf.Tensor, offsets: tf.Tensor) -> tf.Tensor:
        """Returns the nodes of the substrings that end at each character, the longest first."""
        codes = tf.cast(codes, tf.int64)
        node, columns = tf.zeros_like(codes) + _ROOT, []
        for back in range(self._width):
            child = self._children.lookup(node * _CODE_POINTS + tf.roll(codes, back, 0))
            node = tf.where(offsets >= back, child, _NO_NODE)  # a piece lies within one text
            columns.append(tf.cast(node, tf.int32))
        return tf.stack(columns[::-1], axis=1)


@tf.function(
    input_signature=[
        tf.TensorSpec([None, None], tf.int32),
        tf.TensorSpec([None], tf.float64),
        tf.TensorSpec([], tf.float64),
    ],
    autograph=False,
)
def _best_bounds(nodes: tf.Tensor, scores: tf.Tensor, unknown_score: tf.Tensor) -> tf.Tensor:
    """Returns the offsets between the pieces of the best split, with the first and the last.

    Args:
        nodes: `[characters, width]`, what `_suffix_nodes` gives.
        scores: The log probability of each node, which is minus infinity unless it is a piece.
        unknown_score: That of a character which is no piece.
    """
    count, width = tf.shape(nodes)[0], tf.shape(nodes)[1]
    is_piece = tf.cast(tf.gather(scores > -np.inf, nodes), tf.int32)
    longest = tf.maximum(tf.reduce_max(is_piece * tf.range(width, 0, -1), axis=1), 1)
    # The first i characters' longest pieces all start before offset i. If no others do, then no
    # piece crosses that offset.
    starts = tf.range(1, count + 1) - longest
    starting_at = tf.math.unsorted_segment_sum(tf.ones_like(starts), starts, count + 1)
    is_cut = tf.cumsum(starting_at, exclusive=True) == tf.range(count + 1)
    cuts = true_indices(is_cut)
    steps = tf.reduce_max(tf.concat([cuts[1:] - cuts[:-1], [1]], 0))  # the longest chunk
    floor = tf.where(tf.range(width) == width - 1, unknown_score, -np.inf)

    def extend(step: tf.Tensor, at: tf.Tensor, totals: tf.Tensor, links: tf.TensorArray) -> Any:
        """Finds the best last piece up to character `at` of each chunk that is not yet finished.

        `totals` has the best scores of the `width` prefixes that such a piece may follow.
        """
        candidates = totals + tf.maximum(tf.gather(scores, tf.gather(nodes, at)), floor)
        lengths, ends = width - tf.argmax(candidates, axis=1, output_type=tf.int32), at + 1
        totals = tf.concat([totals[:, 1:], tf.reduce_max(candidates, axis=1, keepdims=True)], 1)
        links = links.write(step, tf.stack([ends, ends - lengths], axis=1))
        unfinished = true_indices(~tf.gather(is_cut, ends))
        return step + 1, tf.gather(ends, unfinished), tf.gather(totals, unfinished), links

    initial = (0, cuts[:-1], tf.zeros([tf.size(cuts) - 1, width], tf.float64), _pairs(steps))
    *_, links = tf.while_loop(lambda step, *_: step < steps, extend, initial)
    ends, starts = tf.unstack(links.concat(), 2, axis=1)
    return _follow_links(is_cut, tf.scatter_nd(ends[:, None], starts, [count + 1]), steps)


def _pairs(size: tf.Tensor) -> tf.TensorArray:
    """Returns an array for what each step of a loop finds, which is any number of int32 pairs."""
    return tf.TensorArray(tf.int32, size, element_shape=[None, 2], infer_shape=False)


def _follow_links(is_origin: tf.Tensor, links: tf.Tensor, steps: tf.Tensor) -> tf.Tensor:
    """Returns the indices that the links reach from any origin, in fewer than `steps` steps.

    Each round makes the links twice as long, so a long chunk takes few rounds.
    """

    def double(reach: tf.Tensor, visited: tf.Tensor, links: tf.Tensor) -> Any:
        arrived = tf.math.unsorted_segment_max(visited, links, tf.size(links))
        return 2 * reach, tf.maximum(visited, arrived), tf.gather(links, links)

    initial = (1, tf.cast(is_origin, tf.int32), links)
    _, visited, _ = tf.while_loop(lambda reach, *_: reach < steps, double, initial)
    return true_indices(visited > 0)
