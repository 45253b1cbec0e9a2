"""Inputs and embeddings for the token features that `text.features` computes."""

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
    """Returns a Keras input for each token feature, by name."""
    return {
        name: keras.Input(shape, dtype="int32", name=name) for name, shape in TOKEN_INPUTS.items()
    }


def embed_token_features(
    inputs: dict[str, Any],
    vocabulary_size: int,
    *,
    word_dim: int,
    word_dropout: float,
    vectors_shape: tuple[int, int] | None,
) -> list[Any]:
    """Returns a list of embeddings: each token's word, affixes, shape and preceding whitespace.

    With `vectors_shape`, the list ends with a frozen embedding for pretrained word vectors. The
    arguments are described in `compact`.
    """
    words = WordDropout(word_dropout, unknown_id=UNKNOWN)(inputs["words"])
    learned_ids = ops.where(words < vocabulary_size, words, UNKNOWN)
    affixes = layers.Embedding(NUM_AFFIX_IDS, 16, name="affix")(inputs["affixes"])
    features = [
        layers.Embedding(vocabulary_size, word_dim, name="word")(learned_ids),
        *ops.unstack(affixes, len(AFFIXES), axis=2),
        layers.Embedding(NUM_SHAPES, 24, "random_normal", name="shape")(inputs["shapes"]) * 10,
        layers.Embedding(NUM_GAPS, 16, "random_normal", name="gap")(inputs["gaps"]) * 10,
    ]
    if vectors_shape:
        features.append(layers.Embedding(*vectors_shape, trainable=False, name="vectors")(words))
    return features
