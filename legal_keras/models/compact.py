"""The `compact` tagger, which is small enough to train on a laptop and needs no download."""

from collections.abc import Sequence

from keras import layers, ops

from legal_keras.layers.bidirectional import bilstm
from legal_keras.layers.crf import CRF
from legal_keras.models.crf_model import CRFModel
from legal_keras.models.word_features import embed_token_features, token_inputs
from legal_keras.ops.packing import Tensor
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
    """Builds a tagger of feature embeddings, residual dilated convolutions, a BiLSTM and a CRF.

    Args:
        vocabulary_size: The number of word ids with a learned embedding. Higher ids use the
            embedding of the unknown word.
        tag_names: The BIO name of each tag.
        vectors_shape: If given, adds a frozen embedding of this shape, named "vectors", which the
            caller fills with pretrained vectors. It may cover more word ids than the learned one.
        word_dim: The size of the learned word embedding.
        width: The number of channels of the convolutions.
        dilations: The dilation rate of each residual convolution.
        units: The size of the LSTM in each direction. With 0 there is none, which leaves an IDCNN;
            give it more `dilations`, so that it sees far enough.
        dropout: The dropout rate on the embeddings, the convolutions and the CRF's input.
        word_dropout: The fraction of words that are replaced by the unknown word in training.

    Returns:
        A `CRFModel` with the inputs "words", "affixes", "shapes" and "gaps".
    """
    inputs = token_inputs()
    mask = ops.not_equal(inputs["words"], PADDING)
    features = embed_token_features(
        inputs,
        vocabulary_size,
        word_dim=word_dim,
        word_dropout=word_dropout,
        vectors_shape=vectors_shape,
    )
    x = layers.Dense(width)(layers.Dropout(dropout)(layers.Concatenate()(features)))

    for rate in dilations:
        y = _rms_normalized(x, mask)
        y = layers.Conv1D(width, 3, padding="same", dilation_rate=rate, activation="relu")(y)
        x = x + layers.Dropout(dropout)(y)

    x = _rms_normalized(x, mask)
    if units:
        x = bilstm(units)(x, mask=mask)
    x = layers.Dropout(dropout)(x)
    outputs = CRF(len(tag_names), tag_names=tag_names, name="crf")(x, mask=mask)
    return CRFModel(inputs, outputs, name="compact")


def _rms_normalized(x: Tensor, mask: Tensor) -> Tensor:
    """Scales each token's vector to a root mean square of 1, and the padding to zero.

    It has no gain or offset, since the next layer's weights can supply those. On a CPU, Keras'
    `LayerNormalization` would take longer than the convolution that follows it.
    """
    scale = ops.rsqrt(ops.mean(ops.square(x), axis=-1, keepdims=True) + 1e-6)
    return x * ops.where(mask[..., None], scale, 0.0)
