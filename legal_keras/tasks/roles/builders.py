"""Builds a role model to fit some data, and checks that it has the form that the task expects."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np

from legal_keras.data.sentences import RoleDocument
from legal_keras.errors import ModelError
from legal_keras.models import CRFModel
from legal_keras.tasks.crf_models import crf_of
from legal_keras.tasks.custom_models import (
    call_model_function,
    run_on_highest_ids,
    with_named_inputs,
)
from legal_keras.tasks.word_vocabulary import build_with_vocabulary
from legal_keras.text.feature_ids import (
    FIRST_WORD,
    NUM_OFFSETS,
    NUM_POSITION_FEATURES,
    NUM_SHAPES,
    SENTENCE_INPUTS,
)
from legal_keras.text.word_vectors import Vectors

# How often a word must occur to get an embedding. A rare word is peculiar to one judgment, and its
# embedding would only memorise that judgment's labels.
_MIN_COUNT, _MIN_COUNT_WITH_VECTORS = 3, 20
_EXAMPLE = "CRFModel(inputs, CRF(num_roles)(x))"


def build_on_words(
    model_function: Callable[..., CRFModel],
    documents: Sequence[RoleDocument],
    labels: Sequence[str],
    *,
    vectors: Vectors | None = None,
    **options: Any,
) -> tuple[CRFModel, list[str]]:
    """Returns `model_function(vocabulary_size, num_roles, **options)`, and its vocabulary."""

    def build(size: int, **vectors_shape: Any) -> keras.Model:
        arguments = {"vocabulary_size": size, "num_roles": len(labels)}
        model = call_model_function(model_function, arguments, vectors_shape | options)
        return with_named_inputs(model, SENTENCE_INPUTS)

    min_count = _MIN_COUNT_WITH_VECTORS if vectors else _MIN_COUNT
    return build_with_vocabulary(build, (x.text for x in documents), vectors, min_count)


def check_crf(model: keras.Model, labels: Sequence[str]) -> None:
    """Raises a `ModelError` unless the model ends in a CRF with a tag for each label."""
    if (found := crf_of(model, _EXAMPLE).num_tags) != len(labels):
        raise ModelError(f"expected a CRF of {len(labels)} tags, as in {_EXAMPLE}; got {found}")


def check_custom_model(model: CRFModel, vocabulary: Sequence[str]) -> None:
    """Refuses a model that lacks some ids, or does not give one tag for each real sentence."""
    is_token, is_sentence = np.array([[1, 1, 1, 1, 0]], "int32"), np.array([[True, True, False]])
    example = {
        "words": is_token * (FIRST_WORD + len(vocabulary) - 1),
        "shapes": is_token * (NUM_SHAPES - 1),
        "offsets": is_token * (NUM_OFFSETS - 1),
        "sentence_ids": np.array([[1, 1, 1, 2, 0]], "int32"),
        "positions": np.repeat(is_sentence[..., None], NUM_POSITION_FEATURES, -1).astype("float32"),
    }
    mask = run_on_highest_ids(model, {name: example[name] for name in model.input})["mask"]
    if not np.array_equal(mask, is_sentence):
        raise ModelError(
            "expected a CRF over the sentences, with a mask of their padding. Pool the tokens with "
            "SegmentPooling()([x, sentence_ids, mask]), and call CRF(...)(x, mask=mask), where "
            "mask = keras.ops.any(keras.ops.not_equal(positions, 0), axis=-1)"
        )
