"""Computes each token's features: its word id, affixes, shape and preceding whitespace."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import tensorflow as tf

from legal_keras.text.broken_words import join_broken_words
from legal_keras.text.feature_ids import AFFIX_BUCKETS, AFFIXES, FIRST_WORD, LONGEST_SHAPE, UNKNOWN
from legal_keras.text.tokens import Tokens, tokenize

_CASE_PATTERNS = (  # RE2 patterns; if several match, the last one wins
    r"[\p{L}\p{M}]+",  # mixed: "McKay"
    r"\p{Ll}[\p{Ll}\p{M}]*",  # lower: "court"
    r"\p{Lu}[\p{Ll}\p{M}]*",  # title: "Court"
    r"\p{Lu}[\p{Lu}\p{M}]*",  # upper: "COURT"
    r"\p{Nd}+",  # digits: "302"
)

_REPLACEMENTS = {
    r"[\x{2018}-\x{201B}\x{201F}`]": "'",  # curly single quotes and the backtick
    r"[\x{201C}-\x{201E}]": '"',  # curly double quotes
    # Dashes, the minus sign, and the soft hyphen, which PDFs of judgments use as a hyphen.
    r"[\x{AD}\x{2010}-\x{2015}\x{2212}]": "-",
    r"\x{2026}": "..",  # the ellipsis
    r"\p{Cc}": "\ufffd",  # control characters
    # Three or more symbols are cut to two, so that "-----" and "--------" are the same word.
    r"^([^\p{L}\p{N}]{2})[^\p{L}\p{N}]+$": r"\1",
}


def normalize(words: tf.Tensor) -> tf.Tensor:
    """Returns the forms under which words are looked up: lower case, plain quotes and dashes."""
    for pattern, plain in _REPLACEMENTS.items():
        words = tf.strings.regex_replace(words, pattern, plain)
    return tf.strings.lower(words, encoding="utf-8")


def split_words(texts: Iterable[str]) -> Iterator[list[str]]:
    """Yields each text's normalised words, as a vocabulary or word vectors should spell them."""
    for text in texts:
        yield [word.decode() for word in _normalized_words(text.encode(errors="replace")).numpy()]


@tf.function(input_signature=[tf.TensorSpec([], tf.string)], autograph=False)
def _normalized_words(text: tf.Tensor) -> tf.Tensor:
    distinct, index = tf.unique(join_broken_words(tokenize(text[None])).words)
    return tf.gather(normalize(distinct), index)


def frequent_words(texts: Iterable[str], *, limit: int, min_count: int = 2) -> list[str]:
    """Returns up to `limit` words that occur at least `min_count` times, most frequent first."""
    counts = Counter(word for words in split_words(texts) for word in words)
    return [word for word, count in counts.most_common(limit) if count >= min_count]


def word_table(vocabulary: Sequence[str]) -> tf.lookup.StaticHashTable:
    """Returns a table that numbers the words from `FIRST_WORD`. Other words map to `UNKNOWN`."""
    keys = tf.constant(["", *vocabulary])  # no token is empty, but a table must not be
    ids = tf.range(UNKNOWN, FIRST_WORD + len(vocabulary))
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, ids), UNKNOWN)


class Featurizer(tf.Module):
    """Turns tokens into a dict of integer features, with one row for each token.

    The keys are those of `feature_ids.TOKEN_INPUTS`.

    Args:
        vocabulary: The normalised words. The first has the id `FIRST_WORD`.
    """

    def __init__(self, vocabulary: Sequence[str]) -> None:
        super().__init__()
        self._ids = word_table(vocabulary)

    def __call__(self, tokens: Tokens) -> dict[str, tf.Tensor]:
        distinct, index = tf.unique(tokens.words)  # string work runs once for each distinct word
        words = normalize(distinct)
        features = {
            "words": self._ids.lookup(words),
            "affixes": _affixes(words),
            "shapes": _shapes(distinct),
        }
        per_token = {name: tf.gather(ids, index) for name, ids in features.items()}
        return per_token | {"gaps": tokens.gaps}


def _affixes(words: tf.Tensor) -> tf.Tensor:
    """Returns the hashed ids of each word's affixes. Each kind of affix has its own range."""
    padded = "    " + words  # so that a short word has a suffix too
    columns = []
    for column, (position, length) in enumerate(AFFIXES):
        source = padded if position < 0 else words
        affix = tf.strings.substr(source, position, length, unit="UTF8_CHAR")
        bucket = tf.strings.to_hash_bucket_fast(affix, AFFIX_BUCKETS)
        columns.append(tf.cast(bucket, tf.int32) + column * AFFIX_BUCKETS)
    return tf.stack(columns, axis=-1)


def _shapes(words: tf.Tensor) -> tf.Tensor:
    """Returns an id for each word that combines its letter case and its length."""
    case = tf.zeros(tf.shape(words), tf.int32)
    for number, pattern in enumerate(_CASE_PATTERNS, start=1):
        case = tf.where(tf.strings.regex_full_match(words, pattern), number, case)
    length = tf.strings.length(words, unit="UTF8_CHAR")
    return case * LONGEST_SHAPE + tf.minimum(length, LONGEST_SHAPE)
