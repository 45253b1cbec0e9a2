"""Builds an entity model to fit some data, and widens one for more labels."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
from numpy.typing import ArrayLike

from legal_keras.data.files import PathLike
from legal_keras.errors import ModelError
from legal_keras.layers import CRF
from legal_keras.models import CRFModel, compact, legal_try
from legal_keras.tasks.backbone import Backbone, layer_name, with_outputs
from legal_keras.tasks.entity_fine_tuning import is_trained
from legal_keras.text.features import FIRST_WORD, frequent_words, normalize
from legal_keras.text.spans import tag_names

_MAX_LEARNED_WORDS = 50_000
_NEW_TAG_HANDICAP = 4.0
_VECTOR_RMS = 0.5  # about the size of the other features once they are trained

Vectors = Mapping[str, ArrayLike]


class Built(NamedTuple):
    model: CRFModel
    vocabulary: list[str]
    backbone: Backbone | None = None


def build_compact(
    texts: Sequence[str], labels: Sequence[str], vectors: Vectors | None = None, **options: Any
) -> Built:
    def build(size: int, **shape: Any) -> CRFModel:
        return compact(size, tag_names(labels), **shape, **options)

    return _with_words(build, texts, vectors, min_count=6 if vectors else 2)


def build_legal_try(
    texts: Sequence[str],
    labels: Sequence[str],
    *,
    backbone: PathLike,
    fused: bool,
    layers: Iterable[int] | None = None,
    frozen: bool = False,
    word_features: bool = True,
    vectors: Vectors | None = None,
    **options: Any,
) -> Built:
    """`layers` count from 1. By default they are all of them if `fused`, or else the last."""
    if vectors and not word_features:
        raise ValueError("`vectors` are a word feature, so they need `word_features=True`.")
    opened, network = Backbone.open(os.fspath(backbone), frozen=frozen)
    every = range(1, len(network.output) + 1)
    chosen = list((every if fused else every[-1:]) if layers is None else layers)
    if not chosen or not set(chosen) <= set(every):
        raise ModelError(f"{backbone}: it has the layers 1 to {len(every)}, not {chosen}")
    network = with_outputs(network, map(layer_name, chosen))

    def build(size: int | None, **shape: Any) -> CRFModel:
        names = tag_names(labels)
        return legal_try(network, names, frozen=frozen, vocabulary_size=size, **shape, **options)

    if not word_features:
        return Built(build(None), [], opened)
    return _with_words(build, texts, vectors, min_count=6)._replace(backbone=opened)


def _with_words(
    build: Callable[..., CRFModel], texts: Sequence[str], vectors: Vectors | None, min_count: int
) -> Built:
    """A model whose vocabulary is the frequent words of `texts`, and then the vectors'.

    With vectors or a backbone to fall back on, an embedding for a rare word would only memorise it.
    """
    learned = frequent_words(texts, limit=_MAX_LEARNED_WORDS, min_count=min_count)
    if not vectors:
        return Built(build(FIRST_WORD + len(learned)), learned)

    known: dict[str, ArrayLike] = {}
    for word, vector in zip(normalize(list(vectors)).numpy(), vectors.values(), strict=True):
        known.setdefault(word.decode(), vector)
    known.pop("", None)
    vocabulary = list(dict.fromkeys([*learned, *known]))
    given = np.array(list(known.values()), np.float32)
    table = np.zeros((FIRST_WORD + len(vocabulary), given.shape[1]), np.float32)
    ids = {word: index for index, word in enumerate(vocabulary, start=FIRST_WORD)}
    table[[ids[word] for word in known]] = given * _VECTOR_RMS / np.sqrt(np.mean(given**2))

    model = build(FIRST_WORD + len(learned), vectors_shape=table.shape)
    model.get_layer("vectors").set_weights([table])
    return Built(model, vocabulary)


def with_labels(model: CRFModel, labels: Sequence[str]) -> CRFModel:
    """The model with a CRF for `labels`, which start with its own. Other layers are shared.

    A new tag starts as a copy of `O`. In a trained model it has a lower bias, so that the answers
    stay the same.
    """
    old, names = model.crf, tag_names(labels)
    new = CRF(len(names), tag_names=names, name=old.name, dtype=old.dtype_policy)
    wider = keras.models.clone_model(model, clone_function=lambda x: new if x is old else x)
    is_old = np.arange(len(names)) < old.num_tags
    sources = np.where(is_old, np.arange(len(names)), 0)
    for source, target in zip(old.weights, new.weights, strict=True):
        values = source.numpy()[..., sources]
        target.assign(values[sources] if target is new.transitions else values)
    if is_trained(model):
        new.bias.assign(new.bias.numpy() - _NEW_TAG_HANDICAP * ~is_old)
    return CRFModel(wider.input, wider.output, name=model.name)
