"""Reduces each token to two ASCII symbols, for the whitespace before it and for its kind.

"Smt. Rani left." becomes `|P_o A a_.` once the rules in `sentences.py` have run on it.
"""

import string
import tomllib
from functools import cache
from importlib import resources

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from legal_keras.text import feature_ids
from legal_keras.text.tokens import Tokens, previous, true_indices

# The gaps. A line is short if it ends well before the margin, as a heading does. A blank line is
# like any other line break, since double spacing and page breaks leave them inside sentences.
GLUED, SPACE, FULL_LINE_BREAK, SHORT_LINE_BREAK, START = "_ \n\r|"
# The margin is the greatest width of the next few lines. A short line would fill less than this
# share of it, even with the next word.
_LINES_FOR_MARGIN, _SHORT_LINE_PERCENT = 3, 65

# For each list in sentence_words.toml, the kind of "word", "Word" and "WORD", or "-" to leave it.
# If a word is in several lists, the last one wins.
_LIST_KINDS = {
    "connectives": "fFF",
    "openers": "-T-",
    "sure_openers": "-SU",
    "titles": "-HH",
    "roman_numerals": "r-R",
    "other": "bBB",
    "numbering": "nNN",
    "number_signs": "n##",
    "judges": "-JJ",
    "leading": "pPP",
}
_CHARACTER_KINDS = {
    string.ascii_lowercase: "i",
    string.ascii_uppercase: "I",
    "vV": "v",  # versus, or the fifth item of a list
    ".": ".",
    "?!\u0964\u0965": "?",  # with the danda, which is the full stop of Hindi
    ",&/@": ",",
    ":": ":",
    ";": ";",
    "([{": "(",
    ")]}": ")",
    "\"'`\u2018\u2019\u201c\u201d\u201f": '"',
    "-\xad\u2010\u2011\u2012\u2013\u2014\u2015\u2212": "-",
    "*\u2020\u2021\xb9\xb2\xb3\u2070\u2074\u2075\u2076\u2077\u2078\u2079": "*",  # footnote marks
    "\u2026": "~",
    "\u2022\u25cf\u25aa\uf0b7": "@",  # bullets
}
# The kinds of the remaining tokens, as RE2 patterns. The last match wins, and no match gives "x".
_PATTERN_KINDS = {
    r"\p{Ll}.*": "a",
    r"[\p{Lu}\p{Lt}\p{Lo}].*": "A",  # with the scripts that have no capitals
    r"[B-DF-HJ-NP-TV-XZ][b-df-hj-np-tv-xz]+": "B",  # an abbreviation, as it has no vowel: "Mfrs"
    r"\p{Nd}+": "9",
    r"\p{Nd}{1,3}": "1",
    r"[.\x{2026}_]{2,}": "~",  # an ellipsis, or the dotted line of a signature
}
_HASH_BUCKETS = 2**62


def gap_symbols(tokens: Tokens) -> tf.Tensor:
    """Returns the code point of the symbol for the whitespace before each token."""
    gaps = tokens.gaps
    lengths = tf.strings.length(tokens.words, unit="UTF8_CHAR")
    is_hyphenated = tokens.ends - tokens.starts > lengths  # such a word has a line break in it
    firsts = true_indices((gaps >= feature_ids.NEW_LINE) | is_hyphenated)
    lasts = tf.concat([firsts, tf.shape(gaps)], 0)[1:] - 1

    # Each gap counts as one space, so that neither indents nor justification change a line's width.
    total = tf.cumsum(lengths + tf.cast(gaps != feature_ids.GLUED, tf.int32))
    first_words = tf.gather(lengths, firsts)
    widths = tf.gather(total, lasts) - tf.gather(total, firsts) + first_words
    starts_text = tf.gather(gaps, firsts) == feature_ids.TEXT_START
    margins = widths
    for _ in range(_LINES_FOR_MARGIN - 1):
        margins = tf.maximum(widths, tf.concat([tf.where(starts_text, 0, margins), [0]], 0)[1:])
    follows_short_line = previous(widths, 0) + first_words < _SHORT_LINE_PERCENT * margins // 100

    breaks = tf.where(follows_short_line, ord(SHORT_LINE_BREAK), ord(FULL_LINE_BREAK))
    breaks = tf.scatter_nd(firsts[:, None], breaks, tf.shape(gaps))
    symbols = tf.where(gaps == feature_ids.GLUED, ord(GLUED), ord(SPACE))
    symbols = tf.where(gaps >= feature_ids.NEW_LINE, breaks, symbols)
    return tf.where(gaps == feature_ids.TEXT_START, ord(START), symbols)


def kind_symbols(words: tf.Tensor) -> tf.Tensor:
    """Returns the code point of the symbol for each word's kind."""
    distinct, index = tf.unique(words)
    kinds = tf.fill(tf.shape(distinct), ord("x"))
    for pattern, kind in _PATTERN_KINDS.items():
        kinds = tf.where(tf.strings.regex_full_match(distinct, pattern), ord(kind), kinds)

    # A constant of sorted hashes, unlike a lookup table, needs no initialiser.
    listed_hashes, listed_kinds = map(tf.constant, _listed_words())
    hashes = tf.strings.to_hash_bucket_fast(distinct, _HASH_BUCKETS)
    places = tf.searchsorted(listed_hashes[:-1], hashes)
    is_listed = tf.gather(listed_hashes, places) == hashes
    return tf.gather(tf.where(is_listed, tf.gather(listed_kinds, places), kinds), index)


@cache
def _listed_words() -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Returns the sorted hashes of the listed words and characters, and the kind of each."""
    source = resources.files(__package__).joinpath("sentence_words.toml")
    lists = tomllib.loads(source.read_text(encoding="utf-8"))
    kinds = {x: kind for characters, kind in _CHARACTER_KINDS.items() for x in characters}
    for name, symbols in _LIST_KINDS.items():
        for word in lists[name].split():
            spellings = zip((word, word.title(), word.upper()), symbols, strict=True)
            kinds |= {spelling: kind for spelling, kind in spellings if kind != "-"}
    with tf.init_scope():
        hashes = tf.strings.to_hash_bucket_fast(list(kinds), _HASH_BUCKETS).numpy()
    order = np.argsort(hashes)
    return hashes[order], np.array([ord(kind) for kind in kinds.values()], np.int32)[order]
