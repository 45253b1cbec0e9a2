"""Builds an entity model to fit some data, and widens one for more labels."""

from collections.abc import Mapping, Sequence
from typing import Any

import keras
import numpy as np
from numpy.typing import ArrayLike

from legal_keras.layers import CRF
from legal_keras.models import CRFModel, compact
from legal_keras.text.features import FIRST_WORD, frequent_words, normalize
from legal_keras.text.spans import tag_names

_MAX_LEARNED_WORDS = 50_000
_VECTOR_RMS = 0.5  # about the size of the other features once they are trained


def build_compact(
    texts: Sequence[str],
    labels: Sequence[str],
    vectors: Mapping[str, ArrayLike] | None = None,
    **options: Any,
) -> tuple[CRFModel, list[str]]:
    """A `compact` model, and its vocabulary: the frequent words of `texts`, then the vectors'."""
    # With vectors to fall back on, an embedding for a rare word would only memorise it.
    learned = frequent_words(texts, limit=_MAX_LEARNED_WORDS, min_count=6 if vectors else 2)
    if not vectors:
        return compact(FIRST_WORD + len(learned), tag_names(labels), **options), learned

    known: dict[str, ArrayLike] = {}
    for word, vector in zip(normalize(list(vectors)).numpy(), vectors.values(), strict=True):
        known.setdefault(word.decode(), vector)
    known.pop("", None)
    vocabulary = list(dict.fromkeys([*learned, *known]))
    given = np.array(list(known.values()), np.float32)
    table = np.zeros((FIRST_WORD + len(vocabulary), given.shape[1]), np.float32)
    ids = {word: index for index, word in enumerate(vocabulary, start=FIRST_WORD)}
    table[[ids[word] for word in known]] = given * _VECTOR_RMS / np.sqrt(np.mean(given**2))

    options["vectors_shape"] = table.shape
    model = compact(FIRST_WORD + len(learned), tag_names(labels), **options)
    model.get_layer("vectors").set_weights([table])
    return model, vocabulary


def with_labels(model: CRFModel, labels: Sequence[str]) -> CRFModel:
    """The model with a CRF for `labels`, which start with its own. Other layers are shared."""
    old, names = model.crf, tag_names(labels)
    new = CRF(len(names), tag_names=names, name=old.name, dtype=old.dtype_policy)
    wider = keras.models.clone_model(model, clone_function=lambda x: new if x is old else x)
    for source, target in zip(old.weights, new.weights, strict=True):
        values = np.zeros(target.shape, np.float32)
        values[tuple(slice(size) for size in source.shape)] = source.numpy()
        target.assign(values)
    return CRFModel(wider.input, wider.output, name=model.name)
