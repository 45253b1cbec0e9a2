"""The SECaps model for charge prediction."""

import keras
from keras import layers

from legal_keras.layers.attention_pooling import AttentionPooling
from legal_keras.layers.capsules import CapsuleRouting
from legal_keras.models.charge_blocks import (
    charge_logits,
    embed_tokens,
    flatten_and_normalize,
    id_input,
    lstm_layer,
    word_embedding,
)


def secaps(
    vocabulary_size: int,
    num_charges: int,
    *,
    word_dim: int = 100,
    units: int = 200,
    num_capsules: int = 10,
    capsule_dim: int = 16,
    iterations: int = 3,
    dropout: float = 0.2,
) -> keras.Model:
    """Builds the sequence enhanced capsule network (He et al., 2019).

    These parts follow the paper: stacked seq-caps layers, each an LSTM followed by routing; an
    attention residual unit over the words; and the focal loss, which `ChargePredictor` supplies.
    Only its abstract was consulted, so the rest was chosen here: two layers, the second with half
    the capsules and units; the form of the attention; batch normalisation, as in `sattcaps`; and
    one hidden dense layer.

    Args:
        vocabulary_size: The number of token ids. Id 0 is padding, and id 1 is the unknown token.
        num_charges: The number of charges, and so of logits.
        word_dim: The size of the word embedding, which is the layer named "word".
        units: The size of the first layer's LSTM.
        num_capsules: The number of output capsules of the first layer.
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
    first = CapsuleRouting(num_capsules, capsule_dim, iterations)
    second = CapsuleRouting(max(num_capsules // 2, 1), capsule_dim, iterations)
    capsules = first(lstm_layer(units)(words), mask=mask)
    capsules = second(lstm_layer(max(units // 2, 1))(capsules))
    residual = AttentionPooling(word_dim)(words, mask=mask)
    features = layers.Concatenate()(
        [flatten_and_normalize(capsules), flatten_and_normalize(residual)]
    )
    features = layers.Dense(2 * units, activation="relu")(features)
    return keras.Model(
        {"tokens": tokens}, charge_logits(features, num_charges, dropout), name="secaps"
    )
