"""Tells whether a text may describe a crime under Chinese law, and if not, why.

A rule recognises other languages. A linear classifier then reads the n-grams of the text's Chinese
characters, so digits, Latin letters, punctuation and spaces make no difference to it. It scores the
whole text, and each passage of a long one. `recipes/train_screen.py` trains its weights, which are
indexed by a hash of the n-gram and hold no text.
"""

from collections.abc import Mapping
from functools import cache
from importlib import resources
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from legal_keras.data.traditional import simplified_forms
from legal_keras.text.chinese.matching import select
from legal_keras.text.folding import Folded
from legal_keras.text.ngrams import NGRAM_ORDERS, ngram_keys
from legal_keras.text.tokens import encode
from legal_keras.text.unicode import SortedTable

# "whole" [buckets, 2] and "passage" [buckets] hold the n-grams' weights for the three `Logits`.
# "scale" and "bias" have one number for each of those.
Weights = Mapping[str, Any]
NUM_BUCKETS = 200_003  # a prime, so that every character of an n-gram counts in its hash
# A text of more Chinese characters than this passes if one passage does. As a whole it has had more
# room to tell of a crime, so it loses a margin from its logit.
LONG_TEXT, _LONG_TEXT_MARGIN = 96, 1.2
# A civil case often tells of blows or of a crash, so a passage in one loses a margin too.
_CIVIL_PASSAGE_MARGIN = 3.3
_BLOCK, _BLOCKS_PER_PASSAGE = 12, 3  # A passage starts at every block of this many characters.
_PLACEHOLDER = ord("某")  # It hides a name, as in 张某, and so tells only who published the text.

_NO_LETTER, _OTHER_LETTER, _KANA_OR_HANGUL, _HAN = range(4)
_SCRIPTS = {  # RE2 patterns; if several match, the last one wins
    r"\p{L}": _OTHER_LETTER,
    r"[\p{Hiragana}\p{Katakana}\p{Hangul}]": _KANA_OR_HANGUL,
    r"\p{Han}": _HAN,
}
# The most letters that a Chinese text may have for each Chinese character. The first allows for an
# English translation beside the text, and the second for a Japanese or Korean name in it.
_MAX_OTHER_LETTERS, _MAX_KANA_OR_HANGUL = 6.0, 0.3


class Screened(NamedTuple):
    """Which of a batch of texts may tell of a crime."""

    reasons: tf.Tensor  # string[texts], "" if it may, or else a `data.cases.Reason`
    probabilities: tf.Tensor  # float32[texts], that it does; above 0.5 where `reasons` is ""


class Logits(NamedTuple):
    """The classifier's outputs, each `float32[texts]`."""

    crime: tf.Tensor  # that the text as a whole tells of a crime
    civil: tf.Tensor  # that it is a civil or administrative matter, given that it tells of none
    passage: tf.Tensor  # the highest of its passages' logits for a crime


def screen(folded: Folded, weights: Weights | None = None) -> Screened:
    """Screens a batch of texts. `weights` default to the ones that ship.

    It errs on the side of passing a text, so its probabilities are not calibrated. They are 0 for a
    text that has no letters or is in another language.
    """
    scripts = _scripts(folded)
    _, other, kana_or_hangul, han = tf.unstack(
        tf.math.unsorted_segment_sum(
            tf.one_hot(scripts, _HAN + 1), folded.codes.value_rowids(), folded.codes.nrows()
        ),
        axis=1,
    )
    has_text = other + kana_or_hangul + han > 0
    is_chinese = (other < _MAX_OTHER_LETTERS * han) & (kana_or_hangul < _MAX_KANA_OR_HANGUL * han)

    logits = classify(_buckets(folded, scripts), weights or _shipped_weights())
    passage = logits.passage - _CIVIL_PASSAGE_MARGIN * tf.sigmoid(logits.civil)
    if_long = tf.maximum(logits.crime - _LONG_TEXT_MARGIN, passage)
    crime = tf.where(han > LONG_TEXT, if_long, logits.crime)
    probabilities = tf.where(is_chinese, tf.sigmoid(crime), 0.0)

    reasons = tf.where(logits.civil > 0, "civil_or_administrative", "no_offence")
    reasons = tf.where(is_chinese, reasons, tf.where(has_text, "not_chinese", "no_text"))
    return Screened(tf.where(probabilities > 0.5, "", reasons), probabilities)


def ngram_buckets(folded: Folded) -> tf.RaggedTensor:
    """Returns the hashes of the n-grams that start at each Chinese character; 0 past the text."""
    return _buckets(folded, _scripts(folded))


def classify(buckets: tf.RaggedTensor, weights: Weights) -> Logits:
    """Runs the classifier on what `ngram_buckets` gives."""
    whole = _whole_logits(buckets, weights["whole"]) * weights["scale"][:2] + weights["bias"][:2]
    passage = _best_passage(buckets, weights["passage"]) * weights["scale"][2] + weights["bias"][2]
    return Logits(whole[:, 0], whole[:, 1], passage)


def _whole_logits(buckets: tf.RaggedTensor, table: tf.Tensor) -> tf.Tensor:
    """Sums the weights of each text's distinct n-grams, and divides by the root of their number.

    A name that recurs in every sentence thus counts only once.
    """
    rows = tf.cast(buckets.value_rowids(), tf.int64)
    pairs = tf.unique(rows * NUM_BUCKETS + tf.cast(buckets.values, tf.int64)).y
    each = tf.cast(tf.gather(table, pairs % NUM_BUCKETS), tf.float32)
    return tf.math.unsorted_segment_sqrt_n(each, pairs // NUM_BUCKETS, buckets.nrows())


def _best_passage(buckets: tf.RaggedTensor, table: tf.Tensor) -> tf.Tensor:
    """Returns the highest sum of weights in a passage of each text, scaled as a whole text's is."""
    block_size, rows = _BLOCK * NGRAM_ORDERS, buckets.value_rowids()
    counts = buckets.row_lengths() // block_size + 1
    # Empty blocks follow each text's own, so that no passage reaches into the next text.
    splits = tf.pad(tf.cumsum(counts + _BLOCKS_PER_PASSAGE), [[1, 0]])
    offsets = tf.range(tf.size(rows)) - tf.gather(buckets.row_splits, rows)
    blocks = tf.gather(splits, rows) + offsets // block_size
    each = tf.cast(tf.gather(table, buckets.values), tf.float32)
    block_sums = tf.math.unsorted_segment_sum(each, blocks, splits[-1])

    starts = tf.ragged.range(splits[:-1], splits[:-1] + counts)
    passages = tf.gather(block_sums, starts.values[:, None] + tf.range(_BLOCKS_PER_PASSAGE))
    best = tf.math.segment_max(tf.reduce_sum(passages, axis=1), starts.value_rowids())
    return best / (block_size * _BLOCKS_PER_PASSAGE) ** 0.5


def _scripts(folded: Folded) -> tf.Tensor:
    """Returns the script of each character, such as `_HAN`."""
    alphabet, index = tf.unique(folded.codes.values)  # the patterns run once for each character
    characters = encode(alphabet, tf.range(tf.size(alphabet) + 1))
    table = tf.fill(tf.shape(alphabet), _NO_LETTER)
    for pattern, script in _SCRIPTS.items():
        table = tf.where(tf.strings.regex_full_match(characters, pattern), script, table)
    return tf.gather(table, index)


def _buckets(folded: Folded, scripts: tf.Tensor) -> tf.RaggedTensor:
    han = select(folded, (scripts == _HAN) & (folded.codes.values != _PLACEHOLDER))
    # Folding leaves the traditional characters that a model's own vocabulary has.
    codes = SortedTable.from_mapping(simplified_forms()).lookup(han.codes.values, han.codes.values)
    keys = ngram_keys(han._replace(codes=han.codes.with_values(codes)))
    return keys.with_values(tf.cast(keys.values % NUM_BUCKETS, tf.int32))


@cache
def _shipped_weights() -> Weights:
    with resources.files(__package__).joinpath("screening.npz").open("rb") as file:
        return dict(np.load(file, allow_pickle=False))
