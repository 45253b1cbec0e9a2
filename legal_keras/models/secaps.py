"""SECaps."""

import keras
from keras import layers

from legal_keras.layers.attention_pooling import AttentionPooling
from legal_keras.layers.capsules import CapsuleRouting
from legal_keras.models.blocks import ids, logits_of, lstm_layer, normalized, word_layer, words_of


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
    """Sequence enhanced capsules (He et al., 2019): token ids to logits.

    From the paper: stacked seq-caps layers, each an LSTM and then routing; an attention residual
    unit over the words; and the focal loss, which `ChargePredictor` supplies. Only its abstract was
    consulted, so the rest is chosen here: two layers, the second with half the capsules and units;
    the form of the attention; batch normalisation, as in `sattcaps`; and one hidden dense layer.

    The arguments are as for `sattcaps`, and give the sizes of the first layer.
    """
    tokens = ids("tokens")
    words, mask = words_of(tokens, word_layer(vocabulary_size, word_dim), dropout)
    first = CapsuleRouting(num_capsules, capsule_dim, iterations)
    second = CapsuleRouting(max(num_capsules // 2, 1), capsule_dim, iterations)
    capsules = first(lstm_layer(units)(words), mask=mask)
    capsules = second(lstm_layer(max(units // 2, 1))(capsules))
    residual = AttentionPooling(word_dim)(words, mask=mask)
    features = layers.Concatenate()([normalized(capsules), normalized(residual)])
    features = layers.Dense(2 * units, activation="relu")(features)
    return keras.Model({"tokens": tokens}, logits_of(features, num_charges, dropout), name="secaps")
