"""The attribute-attentive model for charge prediction."""

import keras
from keras import layers, ops

from legal_keras.layers.attention_pooling import AttentionPooling
from legal_keras.models.charge_blocks import (
    charge_logits,
    embed_tokens,
    id_input,
    lstm_layer,
    masked_max_pool,
    word_embedding,
)
from legal_keras.models.charge_layers import HintLoss


def attribute_attentive(
    vocabulary_size: int,
    num_charges: int,
    *,
    num_attributes: int = 10,
    word_dim: int = 100,
    units: int = 100,
    attribute_weight: float = 1.0,
    dropout: float = 0.2,
) -> keras.Model:
    """Builds a model that predicts a charge together with its attributes (Hu et al., 2018).

    These parts follow the authors' code: two LSTMs; an attention head and a two-way softmax for
    each attribute; a charge classifier on the max-pooled states, concatenated with the sum of the
    attended states; and the attributes' mean cross-entropy as an auxiliary loss. These were chosen
    here: the embedding is trained, the attention has no bias, the dropout is lighter, and the mean
    is over only the attributes that apply.

    The input "hints" gives the attribute labels. It contains `2k + 1` if attribute k holds and
    `2k + 2` if it does not. It is all zeros when predicting.

    Args:
        vocabulary_size: The number of token ids. Id 0 is padding, and id 1 is the unknown token.
        num_charges: The number of charges, and so of logits.
        num_attributes: The number of binary attributes.
        word_dim: The size of the word embedding, which is the layer named "word".
        units: The size of each LSTM, and of the attention.
        attribute_weight: The weight of the auxiliary loss.
        dropout: The dropout rate on the embeddings and before the output layer. Word dropout has
            the same rate, up to 0.1.

    Returns:
        A model that maps the inputs "tokens" and "hints", both int32 with one row for each case, to
        logits, `(batch, num_charges)`.
    """
    tokens, hints = id_input("tokens"), id_input("hints")
    x, mask = embed_tokens(tokens, word_embedding(vocabulary_size, word_dim), dropout)
    for _ in range(2):
        x = lstm_layer(units)(x)
    attended = AttentionPooling(units, heads=num_attributes)(x, mask=mask)
    attended = layers.Reshape((num_attributes, units))(attended)
    attributes = layers.EinsumDense("bku,kuv->bkv", (num_attributes, 2), "softmax", "kv")(attended)
    features = layers.Concatenate()([masked_max_pool(x, mask), ops.sum(attended, axis=1)])
    attributes = layers.Flatten(name="attributes")(attributes)
    attribute_ids = ops.cumsum(ops.ones_like(attributes, "int32"), axis=1)
    logits = charge_logits(features, num_charges, dropout)
    logits = HintLoss(attribute_weight)([logits, attributes, attribute_ids, hints])
    return keras.Model({"tokens": tokens, "hints": hints}, logits, name="attribute_attentive")
