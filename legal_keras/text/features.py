"""What a model is told of each token: its word, affixes and shape, and the gap before it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import tensorflow as tf

from legal_keras.text.feature_ids import AFFIX_BUCKETS, AFFIXES, FIRST_WORD, LONGEST_SHAPE, UNKNOWN
from legal_keras.text.tokens import Tokens, tokenize

_CASES = (  # RE2 patterns; a later one wins
    r"[\p{L}\p{M}]+",
    r"\p{Ll}[\p{Ll}\p{M}]*",
    r"\p{Lu}[\p{Ll}\p{M}]*",
    r"\p{Lu}[\p{Lu}\p{M}]*",
    r"\p{Nd}+",
)

_SPELLINGS = {
    r"[\x{2018}-\x{201B}\x{201F}`]": "'",
    r"[\x{201C}-\x{201E}]": '"',
    r"[\x{AD}\x{2010}-\x{2015}\x{2212}]": "-",  # PDFs of judgments give soft hyphens for hard ones
    r"\x{2026}": "..",
    r"\p{Cc}": "\ufffd",
    r"^([^\p{L}\p{N}]{2})[^\p{L}\p{N}]+$": r"\1",  # ruled lines of any length are one word
}


def normalize(words: tf.Tensor) -> tf.Tensor:
    """The form under which a token is looked up: lower case, with plain quotes and dashes."""
    for pattern, plain in _SPELLINGS.items():
        words = tf.strings.regex_replace(words, pattern, plain)
    return tf.strings.lower(words, encoding="utf-8")


def split_words(texts: Iterable[str]) -> Iterator[list[str]]:
    """Each text as the normalised words that a vocabulary, or word vectors, should hold."""
    for text in texts:
        yield [word.decode() for word in _words_of(text.encode(errors="replace")).numpy()]


@tf.function(input_signature=[tf.TensorSpec([], tf.string)], autograph=False)
def _words_of(text: tf.Tensor) -> tf.Tensor:
    distinct, index = tf.unique(tokenize(text[None]).words)
    return tf.gather(normalize(distinct), index)


def frequent_words(texts: Iterable[str], *, limit: int, min_count: int = 2) -> list[str]:
    """The words that occur at least `min_count` times, commonest first, `limit` at most."""
    counts = Counter(word for words in split_words(texts) for word in words)
    return [word for word, count in counts.most_common(limit) if count >= min_count]


def word_table(vocabulary: Sequence[str]) -> tf.lookup.StaticHashTable:
    """Gives the first word the id `FIRST_WORD`, and so on, and any other word `UNKNOWN`."""
    keys = tf.constant(["", *vocabulary])  # no token is empty, but a table must not be
    ids = tf.range(UNKNOWN, FIRST_WORD + len(vocabulary))
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, ids), UNKNOWN)


class Featurizer(tf.Module):
    """Turns tokens into integer features, one row a token.

    Args:
        vocabulary: Normalised words. The first has the id `FIRST_WORD`.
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
        return {name: tf.gather(ids, index) for name, ids in features.items()} | {
            "gaps": tokens.gaps
        }


def _affixes(words: tf.Tensor) -> tf.Tensor:
    padded = "    " + words  # so that a short word has a suffix too
    columns = []
    for column, (position, length) in enumerate(AFFIXES):
        source = padded if position < 0 else words
        affix = tf.strings.substr(source, position, length, unit="UTF8_CHAR")
        bucket = tf.strings.to_hash_bucket_fast(affix, AFFIX_BUCKETS)
        columns.append(tf.cast(bucket, tf.int32) + column * AFFIX_BUCKETS)
    return tf.stack(columns, axis=-1)


def _shapes(words: tf.Tensor) -> tf.Tensor:
    case = tf.zeros(tf.shape(words), tf.int32)
    for number, pattern in enumerate(_CASES, start=1):
        case = tf.where(tf.strings.regex_full_match(words, pattern), number, case)
    length = tf.strings.length(words, unit="UTF8_CHAR")
    return case * LONGEST_SHAPE + tf.minimum(length, LONGEST_SHAPE)
