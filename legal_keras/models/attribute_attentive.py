"""The attribute-attentive model."""

import keras
from keras import layers, ops

from legal_keras.layers.attention_pooling import AttentionPooling
from legal_keras.models.blocks import ids, logits_of, lstm_layer, max_pooled, word_layer, words_of
from legal_keras.models.parts import HintLoss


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
    """Predicts a charge together with its attributes (Hu et al., 2018): token ids to logits.

    As in the authors' code: two LSTMs; an attention and a two-way softmax for each attribute; the
    charge from the max-pooled states beside the sum of the attended ones; and the attributes' mean
    cross-entropy as a second loss. Chosen here: the embedding is trained, the attention has no
    bias, the dropout is lighter, and the mean is over the attributes that apply.

    The input "hints" has `2k + 1` where attribute k holds, `2k + 2` where it does not, and zeros
    when predicting. Other arguments are as for `sattcaps`.
    """
    tokens, hints = ids("tokens"), ids("hints")
    x, mask = words_of(tokens, word_layer(vocabulary_size, word_dim), dropout)
    for _ in range(2):
        x = lstm_layer(units)(x)
    attended = AttentionPooling(units, heads=num_attributes)(x, mask=mask)
    attended = layers.Reshape((num_attributes, units))(attended)
    attributes = layers.EinsumDense("bku,kuv->bkv", (num_attributes, 2), "softmax", "kv")(attended)
    features = layers.Concatenate()([max_pooled(x, mask), ops.sum(attended, axis=1)])
    attributes = layers.Flatten(name="attributes")(attributes)
    numbers = ops.cumsum(ops.ones_like(attributes, "int32"), axis=1)
    logits = logits_of(features, num_charges, dropout)
    logits = HintLoss(attribute_weight)([logits, attributes, numbers, hints])
    return keras.Model({"tokens": tokens, "hints": hints}, logits, name="attribute_attentive")
