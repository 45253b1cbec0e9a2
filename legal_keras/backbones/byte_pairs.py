"""RoBERTa's byte-level BPE in core TensorFlow ops, as TensorFlow Serving has no kernel for it."""

from collections.abc import Mapping, Sequence

import tensorflow as tf

from legal_keras.text.tokens import previous

_NO_MERGE = 2**31 - 1


class BytePairs(tf.Module):
    """Splits words into subwords with byte-pair encoding (BPE).

    Args:
        vocabulary: The id of each subword, whose bytes are written in GPT-2's printable symbols.
        merges: The pairs of subwords that merge, in order of priority.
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
        """Returns each word's subword ids, and the byte offset of each subword in its word."""
        count, starts = tf.size(words), tf.ragged.range(tf.strings.length(words))
        data = tf.reshape(tf.io.decode_raw(tf.strings.reduce_join(words), tf.uint8), [-1])
        ids = tf.gather(tf.constant(self._byte_ids), tf.cast(data, tf.int32))
        merged_ids = tf.constant(self._merged_ids)

        def merge(_: tf.Tensor, ids: tf.Tensor, rows: tf.Tensor, starts: tf.Tensor) -> object:
            """Merges every occurrence of each word's highest-priority pair."""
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
    """Keeps the 1st, 3rd, ... of consecutive true flags, so that "aaa" merges to "aa" and "a"."""
    positions, runs = tf.range(tf.size(flags)), tf.cumsum(tf.cast(~flags, tf.int32))
    before_run = tf.math.unsorted_segment_min(positions, runs, tf.size(flags) + 1)
    return flags & ((positions - tf.gather(before_run, runs)) % 2 == 1)


def _byte_symbols() -> list[str]:
    """Returns GPT-2's symbol for each byte.

    A visible Latin-1 character stands for itself. The other bytes are numbered from U+0100.
    """
    unprintable = [byte for byte in range(256) if not chr(byte).isprintable() or chr(byte) == " "]
    return [
        chr(256 + unprintable.index(byte) if byte in unprintable else byte) for byte in range(256)
    ]
