"""Joins the tokens of a word that is hyphenated at a line's end, as `data.hyphenation` decides."""

from collections.abc import Callable
from functools import cache

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from legal_keras.data.hyphenation import HYPHENS, PREFIXES, known_words, standalone_words
from legal_keras.text.feature_ids import BLANK_LINE, GLUED, INDENTED_LINE, NEW_LINE
from legal_keras.text.tokens import Tokens, true_indices

_HASH_BUCKETS = 2**62


def join_broken_words(tokens: Tokens) -> Tokens:
    """Makes "Proce", "-" and "dure" the one token "Procedure", whose offsets cover all three."""
    gaps = tokens.gaps
    starts_line = (gaps == NEW_LINE) | (gaps == INDENTED_LINE) | (gaps == BLANK_LINE)
    # These are the tokens that end a line, with no space before them. They are few.
    hyphens = true_indices((gaps[:-1] == GLUED) & starts_line[1:])
    hyphens = tf.boolean_mask(hyphens, _is_word_break(tokens.words, hyphens))

    count = tf.size(gaps)
    is_hyphen = tf.scatter_nd(hyphens[:, None], tf.ones_like(hyphens), [count]) > 0
    continues = is_hyphen | tf.concat([[False], is_hyphen], 0)[:-1]
    firsts = true_indices(~continues)
    lasts = tf.concat([firsts, [count]], 0)[1:] - 1
    words = tf.strings.unsorted_segment_join(
        tf.where(is_hyphen, "", tokens.words),
        tf.cumsum(tf.cast(~continues, tf.int32)) - 1,
        tf.size(firsts),
    )
    return tokens._replace(
        words=words,
        starts=tf.gather(tokens.starts, firsts),
        ends=tf.gather(tokens.ends, lasts),
        gaps=tf.gather(gaps, firsts),
        row_splits=tf.searchsorted(firsts, tokens.row_splits),
    )


def _is_word_break(words: tf.Tensor, indices: tf.Tensor) -> tf.Tensor:
    """Returns whether the token at each index is a hyphen between the two parts of one word."""
    first, hyphen, second = (tf.gather(words, indices + step) for step in (-1, 0, 1))
    matches = tf.strings.regex_full_match
    is_lower = matches(second, "[a-z]{2,}")
    is_upper = matches(first + second, "[A-Z]+") & matches(second, "..+")
    is_known = _is_in(known_words, tf.strings.lower(first + second))
    is_syllable = is_lower & ~_is_in(standalone_words, second)
    is_prefix = matches(first, f"(?i){'|'.join(PREFIXES)}")
    is_one_word = ((is_lower | is_upper) & is_known) | (is_syllable & ~is_prefix)
    return matches(hyphen, f"[{HYPHENS}]") & matches(first, "[A-Za-z]{2,40}") & is_one_word


def _is_in(word_set: Callable[[], frozenset[str]], words: tf.Tensor) -> tf.Tensor:
    """Searches a constant of sorted hashes, which unlike a lookup table needs no initialiser."""
    table = tf.constant(_sorted_hashes(word_set))
    hashes = tf.strings.to_hash_bucket_fast(words, _HASH_BUCKETS)
    return tf.gather(table, tf.searchsorted(table[:-1], hashes)) == hashes


@cache
def _sorted_hashes(word_set: Callable[[], frozenset[str]]) -> NDArray[np.int64]:
    with tf.init_scope():
        return np.sort(tf.strings.to_hash_bucket_fast(list(word_set()), _HASH_BUCKETS).numpy())
