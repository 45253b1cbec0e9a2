"""The hierarchical sentence tagger, which labels each sentence of a document with its role."""

from typing import Literal

import keras
from keras import layers, ops

from legal_keras.layers.bidirectional import bilstm
from legal_keras.layers.crf import CRF
from legal_keras.layers.idcnn import IDCNN
from legal_keras.layers.segment_pooling import SegmentPooling
from legal_keras.layers.word_dropout import WordDropout
from legal_keras.models.crf_model import CRFModel
from legal_keras.text.feature_ids import (
    NUM_OFFSETS,
    NUM_SHAPES,
    PADDING,
    SENTENCE_INPUTS,
    UNKNOWN,
)


def hierarchical(
    vocabulary_size: int,
    num_roles: int,
    *,
    encoder: Literal["bilstm", "idcnn"] = "bilstm",
    vectors_shape: tuple[int, int] | None = None,
    word_dim: int = 32,
    filters: int = 128,
    units: int = 96,
    dropout: float = 0.4,
    word_dropout: float = 0.15,
) -> CRFModel:
    """Builds a hierarchical sequential labelling network (Jin and Szolovits, 2018).

    A convolution over the words is pooled into a vector for each sentence. A BiLSTM or an IDCNN
    reads those vectors, with each sentence's position, and a CRF labels them.

    Args:
        vocabulary_size: The number of word ids with a learned embedding. Higher ids use the
            embedding of the unknown word.
        num_roles: The number of labels.
        encoder: What reads the sentences: "bilstm" or "idcnn".
        vectors_shape: If given, adds a frozen embedding of this shape, named "vectors", which the
            caller fills with pretrained vectors. It may cover more word ids than the learned one.
        word_dim: The size of the learned word embedding.
        filters: The number of channels of the convolution over the words.
        units: The size of the LSTM in each direction, or the IDCNN's channels.
        dropout: The dropout rate on the sentence vectors and on the encoder's output.
        word_dropout: The fraction of words that are replaced by the unknown word in training.

    Returns:
        A `CRFModel` with the inputs "words", "shapes", "offsets", "sentence_ids" and "positions".
    """
    if encoder not in ("bilstm", "idcnn"):
        raise ValueError(f"Expected the encoder 'bilstm' or 'idcnn', got {encoder!r}.")
    inputs = {
        name: keras.Input(shape, dtype="float32" if name == "positions" else "int32", name=name)
        for name, shape in SENTENCE_INPUTS.items()
    }
    is_token = ops.not_equal(inputs["words"], PADDING)
    is_sentence = ops.any(ops.not_equal(inputs["positions"], 0), axis=-1)

    words = WordDropout(word_dropout, unknown_id=UNKNOWN)(inputs["words"])
    learned_ids = ops.where(words < vocabulary_size, words, UNKNOWN)
    features = [
        layers.Embedding(vocabulary_size, word_dim, name="word")(learned_ids) * 5,
        layers.Embedding(NUM_SHAPES, 8, "random_normal", name="shape")(inputs["shapes"]) * 10,
        layers.Embedding(NUM_OFFSETS, 8, "random_normal", name="offset")(inputs["offsets"]) * 10,
    ]
    if vectors_shape:
        features.append(layers.Embedding(*vectors_shape, trainable=False, name="vectors")(words))
    x = ops.where(is_token[..., None], layers.Concatenate()(features), 0.0)
    x = layers.Conv1D(filters, 3, padding="same", activation="relu")(x)

    x = layers.Dropout(dropout)(SegmentPooling()([x, inputs["sentence_ids"], is_sentence]))
    x = layers.Dense(filters, activation="relu")(ops.concatenate([x, inputs["positions"]], -1))
    x = layers.Dropout(dropout / 2)(x)
    context = bilstm(units) if encoder == "bilstm" else IDCNN(units, dilations=(1, 2, 4))
    x = layers.Dropout(dropout)(ops.concatenate([context(x, mask=is_sentence), x], -1))
    return CRFModel(inputs, CRF(num_roles, name="crf")(x, mask=is_sentence), name="hierarchical")
