"""The plain baselines of Le et al. (2020, section 4.2). Each takes token ids and gives logits.

Their arguments are as for `sattcaps`. The paper leaves their sizes to Hu et al. (2018).
"""

from collections.abc import Sequence

import keras
from keras import layers, ops

from legal_keras.layers.capsules import CapsuleRouting
from legal_keras.layers.tfidf_linear import TfidfLinear
from legal_keras.models.blocks import (
    ids,
    logits_of,
    lstm_layer,
    max_pooled,
    normalized,
    word_layer,
    words_of,
)
from legal_keras.ops.packing import Tensor


def tfidf_svm(linear: TfidfLinear, terms: str = "ngrams") -> keras.Model:
    """A linear model of the input `terms`. Ids that `linear` does not know are left out."""
    given = ids(terms)
    logits = linear(ops.where(given < linear.num_terms, given, 0))
    return keras.Model({terms: given}, logits, name="tfidf_svm")


def cnn(
    vocabulary_size: int,
    num_charges: int,
    *,
    word_dim: int = 100,
    units: int = 64,
    widths: Sequence[int] = (2, 3, 4, 5),
    dropout: float = 0.2,
) -> keras.Model:
    """`units` filters of each width, max-pooled (Kim, 2014)."""
    tokens = ids("tokens")
    words, mask = words_of(tokens, word_layer(vocabulary_size, word_dim), dropout)
    features = max_pooled(_convolved(words, units, widths), mask)
    return keras.Model({"tokens": tokens}, logits_of(features, num_charges, dropout), name="cnn")


def lstm(
    vocabulary_size: int,
    num_charges: int,
    *,
    word_dim: int = 100,
    units: int = 200,
    dropout: float = 0.2,
) -> keras.Model:
    """Two LSTMs, max-pooled, and two dense layers."""
    tokens = ids("tokens")
    x, mask = words_of(tokens, word_layer(vocabulary_size, word_dim), dropout)
    for _ in range(2):
        x = lstm_layer(units)(x)  # the padding comes last, so it reaches no real step
    features = layers.Dense(2 * units, activation="relu")(max_pooled(x, mask))
    return keras.Model({"tokens": tokens}, logits_of(features, num_charges, dropout), name="lstm")


def cnn_capsule(
    vocabulary_size: int,
    num_charges: int,
    *,
    word_dim: int = 100,
    units: int = 64,
    num_capsules: int = 8,
    capsule_dim: int = 16,
    iterations: int = 3,
    dropout: float = 0.2,
) -> keras.Model:
    """Filters of widths 2 to 5 make a low-level capsule at each token, and those are routed."""
    tokens = ids("tokens")
    words, mask = words_of(tokens, word_layer(vocabulary_size, word_dim), dropout)
    low = _convolved(words, units, (2, 3, 4, 5))
    high = CapsuleRouting(num_capsules, capsule_dim, iterations, name="routing")(low, mask=mask)
    logits = logits_of(normalized(high), num_charges, dropout)
    return keras.Model({"tokens": tokens}, logits, name="cnn_capsule")


def _convolved(words: Tensor, units: int, widths: Sequence[int]) -> Tensor:
    filters = (layers.Conv1D(units, width, padding="same", activation="relu") for width in widths)
    return ops.concatenate([layer(words) for layer in filters], axis=-1)
