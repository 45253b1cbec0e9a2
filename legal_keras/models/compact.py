"""The `compact` tagger: small enough to train on a laptop, and needs no download."""

from collections.abc import Sequence

from keras import layers, ops

from legal_keras.layers.bidirectional import bilstm
from legal_keras.layers.crf import CRF
from legal_keras.models.crf_model import CRFModel
from legal_keras.models.word_features import embedded, token_inputs
from legal_keras.text.feature_ids import PADDING


def compact(
    vocabulary_size: int,
    tag_names: Sequence[str],
    *,
    vectors_shape: tuple[int, int] | None = None,
    word_dim: int = 32,
    width: int = 160,
    dilations: Sequence[int] = (1, 2, 4),
    units: int = 128,
    dropout: float = 0.25,
    word_dropout: float = 0.08,
) -> CRFModel:
    """Embeddings of word and layout features, residual dilated convolutions, a BiLSTM and a CRF.

    Args:
        vocabulary_size: Word ids below this have a learned embedding; others count as unknown.
        tag_names: BIO names.
        vectors_shape: Adds a frozen embedding of this shape, named "vectors", for the caller to
            fill. It may cover more word ids than the learned one.
        word_dim: The size of the learned word embedding.
        width: The channels of the convolutions.
        dilations: One residual convolution for each.
        units: The size of the LSTM, each way.
        dropout: The rate on the embeddings, the convolutions and the LSTM's output.
        word_dropout: The share of words that are hidden in training.
    """
    inputs = token_inputs()
    mask = ops.not_equal(inputs["words"], PADDING)
    features = embedded(
        inputs,
        vocabulary_size,
        word_dim=word_dim,
        word_dropout=word_dropout,
        vectors_shape=vectors_shape,
    )
    x = layers.Dense(width)(layers.Dropout(dropout)(layers.Concatenate()(features)))

    for rate in dilations:
        y = ops.where(mask[..., None], layers.LayerNormalization()(x), 0.0)
        y = layers.Conv1D(width, 3, padding="same", dilation_rate=rate, activation="relu")(y)
        x = x + layers.Dropout(dropout)(y)

    x = layers.LayerNormalization()(x)
    x = layers.Dropout(dropout)(bilstm(units)(x, mask=mask))
    outputs = CRF(len(tag_names), tag_names=tag_names, name="crf")(x, mask=mask)
    return CRFModel(inputs, outputs, name="compact")
