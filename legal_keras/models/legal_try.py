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
from legal_keras.models.word_features import embedded, token_inputs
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
    """One of the four models of Zhao et al. (2023, figures 2 and 3).

    Args:
        backbone: Gives a dict of `(batch, tokens, d)`, one for each layer to read. Several layers
            go through `LayerFusion`.
        tag_names: BIO names.
        encoder: What stands between the backbone and the CRF.
        frozen: If true the model is the head alone, and takes the backbone's outputs.
        vocabulary_size: Adds the word, shape and whitespace features of `compact`, which the paper
            does not have.
        vectors_shape: As for `compact`.
        fusion_units: The size of the fused layers.
        units: The size of the LSTM each way. The IDCNN has twice as many filters.
        dropout: The rate before and after the encoder.
    """
    if encoder not in ("bilstm", "idcnn"):
        raise ValueError(f"Expected the encoder 'bilstm' or 'idcnn', got {encoder!r}.")
    tokens = token_inputs()
    given = {
        name: keras.Input(tensor.shape[1:], dtype=tensor.dtype, name=name)
        for name, tensor in (backbone.output if frozen else backbone.input).items()
    }
    by_name = given if frozen else backbone(given)
    states = [by_name[name] for name in sorted(by_name)]
    mask = ops.not_equal(tokens["gaps"], PADDING)

    x = LayerFusion(fusion_units, name="fusion")(states) if len(states) > 1 else states[0]
    if vocabulary_size:
        words = embedded(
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
    inputs = given | (tokens if vocabulary_size else {"gaps": tokens["gaps"]})
    return CRFModel(inputs, outputs, name=f"legal_try_{encoder}")
