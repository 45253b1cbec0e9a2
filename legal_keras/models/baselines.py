"""The baselines for charge prediction in Le et al. (2020, section 4.2).

Each model maps token ids to logits. The paper refers to Hu et al. (2018) for their sizes.
"""

from collections.abc import Sequence

import keras
from keras import layers, ops

from legal_keras.layers.capsules import CapsuleRouting
from legal_keras.layers.tfidf_linear import TfidfLinear
from legal_keras.models.charge_blocks import (
    charge_logits,
    embed_tokens,
    flatten_and_normalize,
    id_input,
    lstm_layer,
    masked_max_pool,
    word_embedding,
)
from legal_keras.ops.packing import Tensor


def tfidf_svm(linear: TfidfLinear, terms: str = "ngrams") -> keras.Model:
    """Builds a model that applies `linear` to the term ids in the input named `terms`.

    Ids beyond the vocabulary of `linear` are ignored.
    """
    term_ids = id_input(terms)
    logits = linear(ops.where(term_ids < linear.num_terms, term_ids, 0))
    return keras.Model({terms: term_ids}, logits, name="tfidf_svm")


def cnn(
    vocabulary_size: int,
    num_charges: int,
    *,
    word_dim: int = 100,
    units: int = 64,
    widths: Sequence[int] = (2, 3, 4, 5),
    dropout: float = 0.2,
) -> keras.Model:
    """Builds a text CNN: convolutions of several widths, max-pooled over time (Kim, 2014).

    Args:
        vocabulary_size: The number of token ids. Id 0 is padding, and id 1 is the unknown token.
        num_charges: The number of charges, and so of logits.
        word_dim: The size of the word embedding, which is the layer named "word".
        units: The number of filters of each width.
        widths: The widths of the filters.
        dropout: The dropout rate on the embeddings and before the output layer. Word dropout has
            the same rate, up to 0.1.

    Returns:
        A model that maps the input "tokens", int32 `(batch, time)`, to logits,
        `(batch, num_charges)`.
    """
    tokens = id_input("tokens")
    words, mask = embed_tokens(tokens, word_embedding(vocabulary_size, word_dim), dropout)
    features = masked_max_pool(_convolutions(words, units, widths), mask)
    return keras.Model(
        {"tokens": tokens}, charge_logits(features, num_charges, dropout), name="cnn"
    )


def lstm(
    vocabulary_size: int,
    num_charges: int,
    *,
    word_dim: int = 100,
    units: int = 200,
    dropout: float = 0.2,
) -> keras.Model:
    """Builds a model of two stacked LSTMs, max-pooling over time, and two dense layers.

    Args:
        vocabulary_size: The number of token ids. Id 0 is padding, and id 1 is the unknown token.
        num_charges: The number of charges, and so of logits.
        word_dim: The size of the word embedding, which is the layer named "word".
        units: The size of each LSTM. The hidden dense layer is twice as large.
        dropout: The dropout rate on the embeddings and before the output layer. Word dropout has
            the same rate, up to 0.1.

    Returns:
        A model that maps the input "tokens", int32 `(batch, time)`, to logits,
        `(batch, num_charges)`.
    """
    tokens = id_input("tokens")
    x, mask = embed_tokens(tokens, word_embedding(vocabulary_size, word_dim), dropout)
    for _ in range(2):
        x = lstm_layer(units)(x)  # no mask is needed, since the padding is on the right
    features = layers.Dense(2 * units, activation="relu")(masked_max_pool(x, mask))
    return keras.Model(
        {"tokens": tokens}, charge_logits(features, num_charges, dropout), name="lstm"
    )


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
    """Builds a capsule network on top of convolutions.

    Filters of widths 2 to 5 produce a low-level capsule at each token, and dynamic routing combines
    those into the output capsules.

    Args:
        vocabulary_size: The number of token ids. Id 0 is padding, and id 1 is the unknown token.
        num_charges: The number of charges, and so of logits.
        word_dim: The size of the word embedding, which is the layer named "word".
        units: The number of filters of each width.
        num_capsules: The number of output capsules.
        capsule_dim: The size of each output capsule.
        iterations: The number of routing iterations.
        dropout: The dropout rate on the embeddings and before the output layer. Word dropout has
            the same rate, up to 0.1.

    Returns:
        A model that maps the input "tokens", int32 `(batch, time)`, to logits,
        `(batch, num_charges)`.
    """
    tokens = id_input("tokens")
    words, mask = embed_tokens(tokens, word_embedding(vocabulary_size, word_dim), dropout)
    low_capsules = _convolutions(words, units, (2, 3, 4, 5))
    high_capsules = CapsuleRouting(num_capsules, capsule_dim, iterations, name="routing")(
        low_capsules, mask=mask
    )
    logits = charge_logits(flatten_and_normalize(high_capsules), num_charges, dropout)
    return keras.Model({"tokens": tokens}, logits, name="cnn_capsule")


def _convolutions(words: Tensor, units: int, widths: Sequence[int]) -> Tensor:
    """Applies `units` filters of each width, and concatenates their outputs."""
    filters = (layers.Conv1D(units, width, padding="same", activation="relu") for width in widths)
    return ops.concatenate([layer(words) for layer in filters], axis=-1)
