"""The heterogeneous models of Legal_try: a backbone, a BiLSTM or an IDCNN, and a CRF."""

from collections.abc import Sequence
from typing import Literal

import keras
from keras import layers, ops

from legal_keras.layers.bidirectional import bilstm
from legal_keras.layers.crf import CRF
from legal_keras.layers.idcnn import IDCNN
from legal_keras.layers.layer_fusion import LayerFusion
from legal_keras.models.crf_model import CRFModel
from legal_keras.models.word_features import embed_token_features, token_inputs
from legal_keras.text.feature_ids import PADDING


def legal_try(
    backbone: keras.Model,
    tag_names: Sequence[str],
    *,
    encoder: Literal["bilstm", "idcnn"] = "bilstm",
    frozen: bool = False,
    vocabulary_size: int | None = None,
    vectors_shape: tuple[int, int] | None = None,
    fusion_units: int = 512,
    units: int = 128,
    dropout: float = 0.1,
) -> CRFModel:
    """Builds one of the four taggers of Zhao et al. (2023, figures 2 and 3).

    Args:
        backbone: A model that returns a dict of hidden states, one `(batch, tokens, d)` tensor for
            each layer to use. If there are several, `LayerFusion` combines them.
        tag_names: The BIO name of each tag.
        encoder: The encoder between the backbone and the CRF, "bilstm" or "idcnn".
        frozen: If true, the model does not contain the backbone, and takes the backbone's outputs
            as its inputs.
        vocabulary_size: If given, adds the word, shape and whitespace features of `compact`, with
            this many learned word embeddings. The paper does not have these features.
        vectors_shape: If given with `vocabulary_size`, adds a frozen embedding of this shape, named
            "vectors", as in `compact`.
        fusion_units: The output size of `LayerFusion`.
        units: The size of the LSTM in each direction. The IDCNN has twice as many filters.
        dropout: The dropout rate before and after the encoder.

    Returns:
        A `CRFModel`. It takes the backbone's inputs (or its outputs, if `frozen`) and "gaps", which
        gives the mask. With `vocabulary_size`, it also takes "words", "affixes" and "shapes".
    """
    if encoder not in ("bilstm", "idcnn"):
        raise ValueError(f"Expected the encoder 'bilstm' or 'idcnn', got {encoder!r}.")
    tokens = token_inputs()
    backbone_inputs = {
        name: keras.Input(tensor.shape[1:], dtype=tensor.dtype, name=name)
        for name, tensor in (backbone.output if frozen else backbone.input).items()
    }
    layer_outputs = backbone_inputs if frozen else backbone(backbone_inputs)
    states = [layer_outputs[name] for name in sorted(layer_outputs)]
    mask = ops.not_equal(tokens["gaps"], PADDING)

    x = LayerFusion(fusion_units, name="fusion")(states) if len(states) > 1 else states[0]
    if vocabulary_size:
        words = embed_token_features(
            tokens, vocabulary_size, word_dim=32, word_dropout=0.1, vectors_shape=vectors_shape
        )
        x = layers.Concatenate()([x, *words])
    x = layers.Dropout(dropout)(x)
    if encoder == "bilstm":
        x = bilstm(units)(x, mask=mask)
    else:
        x = IDCNN(2 * units, dilations=(1, 2, 4), iterations=2)(x, mask=mask)
        x = layers.LayerNormalization()(x)
    x = layers.Dropout(dropout)(x)
    outputs = CRF(len(tag_names), tag_names=tag_names, name="crf")(x, mask=mask)
    inputs = backbone_inputs | (tokens if vocabulary_size else {"gaps": tokens["gaps"]})
    return CRFModel(inputs, outputs, name=f"legal_try_{encoder}")
