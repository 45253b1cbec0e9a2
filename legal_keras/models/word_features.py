"""Embeddings of what `text.features` tells of each token."""

from typing import Any

import keras
from keras import layers, ops

from legal_keras.layers.word_dropout import WordDropout
from legal_keras.text.feature_ids import (
    AFFIXES,
    NUM_AFFIX_IDS,
    NUM_GAPS,
    NUM_SHAPES,
    TOKEN_INPUTS,
    UNKNOWN,
)


def token_inputs() -> dict[str, Any]:
    return {
        name: keras.Input(shape, dtype="int32", name=name) for name, shape in TOKEN_INPUTS.items()
    }


def embedded(
    inputs: dict[str, Any],
    vocabulary_size: int,
    *,
    word_dim: int,
    word_dropout: float,
    vectors_shape: tuple[int, int] | None,
) -> list[Any]:
    """The word, its affixes, its shape, the gap before it, and any frozen vector."""
    words = WordDropout(word_dropout, unknown_id=UNKNOWN)(inputs["words"])
    learned = ops.where(words < vocabulary_size, words, UNKNOWN)
    affixes = layers.Embedding(NUM_AFFIX_IDS, 16, name="affix")(inputs["affixes"])
    features = [
        layers.Embedding(vocabulary_size, word_dim, name="word")(learned),
        *ops.unstack(affixes, len(AFFIXES), axis=2),
        layers.Embedding(NUM_SHAPES, 24, "random_normal", name="shape")(inputs["shapes"]) * 10,
        layers.Embedding(NUM_GAPS, 16, "random_normal", name="gap")(inputs["gaps"]) * 10,
    ]
    if vectors_shape:
        features.append(layers.Embedding(*vectors_shape, trainable=False, name="vectors")(words))
    return features
