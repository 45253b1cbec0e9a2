"""RoBERTa's byte-level BPE in core ops, since TensorFlow Serving links no kernel for it."""

from collections.abc import Mapping, Sequence

import tensorflow as tf

from legal_keras.text.tokens import previous

_NO_MERGE = 2**31 - 1


class BytePairs(tf.Module):
    """Splits words into the pieces of a vocabulary.

    Args:
        vocabulary: The id of each piece, spelled as GPT-2 spells bytes.
        merges: The pairs that join, best first.
    """

    def __init__(self, vocabulary: Mapping[str, int], merges: Sequence[Sequence[str]]) -> None:
        super().__init__()
        self._base = max(vocabulary.values()) + 1
        self._byte_ids = [vocabulary[symbol] for symbol in _byte_symbols()]
        self._merged_ids = [vocabulary[left + right] for left, right in merges]
        ranks = {vocabulary[a] * self._base + vocabulary[b]: n for n, (a, b) in enumerate(merges)}
        table = tf.lookup.KeyValueTensorInitializer(
            tf.constant([*ranks], tf.int64), tf.constant([*ranks.values()])
        )
        self._ranks = tf.lookup.StaticHashTable(table, _NO_MERGE)

    def __call__(self, words: tf.Tensor) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        """The ids of each word's pieces, and the byte of the word at which each starts."""
        count, starts = tf.size(words), tf.ragged.range(tf.strings.length(words))
        data = tf.reshape(tf.io.decode_raw(tf.strings.reduce_join(words), tf.uint8), [-1])
        ids = tf.gather(tf.constant(self._byte_ids), tf.cast(data, tf.int32))
        merged_ids = tf.constant(self._merged_ids)

        def merge(_: tf.Tensor, ids: tf.Tensor, rows: tf.Tensor, starts: tf.Tensor) -> object:
            """Joins each occurrence of each word's best pair."""
            pairs = tf.cast(previous(ids, 0), tf.int64) * self._base + tf.cast(ids, tf.int64)
            ranks = tf.where(starts > 0, self._ranks.lookup(pairs), _NO_MERGE)
            best = tf.gather(tf.math.unsorted_segment_min(ranks, rows, count), rows)
            joins = _every_other((ranks == best) & (ranks < _NO_MERGE))
            merged = tf.where(joins, tf.gather(merged_ids, tf.where(joins, ranks, 0)), -1)
            into_left = tf.concat([merged, [-1]], 0)[1:]
            columns = tf.where(into_left >= 0, into_left, ids), rows, starts
            return tf.reduce_any(joins), *(tf.boolean_mask(column, ~joins) for column in columns)

        state = (True, ids, tf.cast(starts.value_rowids(), tf.int32), starts.values)
        _, ids, rows, starts = tf.while_loop(lambda changed, *_: changed, merge, state)
        ids = tf.RaggedTensor.from_value_rowids(ids, rows, count, validate=False)
        return ids, ids.with_values(starts)


def _every_other(flags: tf.Tensor) -> tf.Tensor:
    """The first, third and so on of each run, so that "aaa" joins as "aa" and "a"."""
    places, runs = tf.range(tf.size(flags)), tf.cumsum(tf.cast(~flags, tf.int32))
    before_run = tf.math.unsorted_segment_min(places, runs, tf.size(flags) + 1)
    return flags & ((places - tf.gather(before_run, runs)) % 2 == 1)


def _byte_symbols() -> list[str]:
    """A visible Latin-1 character stands for itself, and the others count on from U+0100."""
    hidden = [byte for byte in range(256) if not chr(byte).isprintable() or chr(byte) == " "]
    return [chr(256 + hidden.index(byte) if byte in hidden else byte) for byte in range(256)]
