"""Packs the character n-grams of folded texts into integer keys."""

import tensorflow as tf

from legal_keras.text.folding import Folded

NGRAM_ORDERS = 3
_BITS = 21  # of a code point, so that three fit in one int64


def ngram_keys(folded: Folded) -> tf.RaggedTensor:
    """Returns the keys of the n-grams that start at each character, with 0 past the text."""
    codes, splits = tf.cast(folded.codes.values, tf.int64), folded.codes.row_splits
    room = tf.gather(splits[1:], folded.codes.value_rowids()) - tf.range(tf.size(codes))
    key, columns = tf.zeros_like(codes), []
    for n in range(NGRAM_ORDERS):
        key = key * 2**_BITS + tf.pad(codes, [[0, n]])[n:]
        columns.append(tf.where(room > n, key, 0))
    keys = tf.reshape(tf.stack(columns, axis=1), [-1])
    return tf.RaggedTensor.from_row_splits(keys, splits * NGRAM_ORDERS, validate=False)


def ngram_key(ngram: str) -> int:
    """Packs the code points of an n-gram into one integer."""
    return sum(ord(character) << _BITS * n for n, character in enumerate(reversed(ngram)))


def ngram_of(key: int) -> str:
    """Unpacks what `ngram_key` gives."""
    codes = (key >> _BITS * n & 2**_BITS - 1 for n in reversed(range(NGRAM_ORDERS)))
    return "".join(chr(code) for code in codes if code)
