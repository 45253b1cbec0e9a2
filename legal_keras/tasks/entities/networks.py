"""What a tagger expects of its Keras model."""

from collections.abc import Sequence

import keras
import numpy as np

from legal_keras.errors import ModelError
from legal_keras.models import CRFModel
from legal_keras.tasks.crf_models import crf_of
from legal_keras.tasks.custom_models import run_on_highest_ids
from legal_keras.text.feature_ids import FIRST_WORD, NUM_AFFIX_IDS, NUM_GAPS, NUM_SHAPES
from legal_keras.text.spans import tag_names

_EXAMPLE = "CRFModel(inputs, CRF(len(tag_names), tag_names=tag_names)(x))"


def check_crf(model: keras.Model, labels: Sequence[str]) -> None:
    """Raises a `ModelError` unless the model ends in a CRF with the BIO tags of `labels`."""
    if (found := crf_of(model, _EXAMPLE).tag_names) != tag_names(labels):
        raise ModelError(
            f"expected a CRF with the tag_names {tag_names(labels)}, as in {_EXAMPLE}; got {found}"
        )


def check_custom_model(model: CRFModel, vocabulary: Sequence[str]) -> None:
    """Refuses a model that lacks some ids, takes padding for tokens, or changes their number."""
    id_counts = {
        "words": FIRST_WORD + len(vocabulary),
        "affixes": NUM_AFFIX_IDS,
        "shapes": NUM_SHAPES,
        "gaps": NUM_GAPS,
    }
    is_token = np.array([[True, True, True, False, False]])
    ids = {}
    for name, tensor in model.input.items():
        ids[name] = np.zeros((*is_token.shape, *tensor.shape[2:]), "int32")
        ids[name][is_token] = id_counts.get(name, 2) - 1
    mask = run_on_highest_ids(model, ids)["mask"]
    if mask.shape != is_token.shape:
        raise ModelError(
            f"expected one tag for each token, but the model gives {mask.shape[1]} for 5; "
            'use padding="same" and a stride of 1'
        )
    if (mask != is_token).any():
        raise ModelError(
            "the CRF is given no mask of the padding, so a text's entities would depend on its "
            "batch. Use Embedding(..., mask_zero=True) with layers that pass a mask on, which "
            "Conv1D does not; or call it as CRF(...)(x, mask=keras.ops.not_equal(words, 0))"
        )
