"""Builds an entity model to fit some data: its vocabulary, its word vectors and any backbone."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import keras

from legal_keras.backbones.backbone import Backbone, layer_name, with_outputs
from legal_keras.data.files import PathLike
from legal_keras.data.records import Document
from legal_keras.errors import ModelError
from legal_keras.models import CRFModel
from legal_keras.tasks.custom_models import call_model_function, with_named_inputs
from legal_keras.tasks.word_vocabulary import build_with_vocabulary
from legal_keras.text.feature_ids import TOKEN_INPUTS
from legal_keras.text.spans import tag_names
from legal_keras.text.word_vectors import Vectors

# How often a word must occur to get an embedding. With vectors or a backbone to fall back on, an
# embedding for a rare word would only memorise it.
_MIN_COUNT, _MIN_COUNT_WITH_FALLBACK = 2, 6


class BuiltModel(NamedTuple):
    """What a builder of the entity task returns."""

    model: CRFModel
    vocabulary: list[str]
    backbone: Backbone | None = None


def build_on_words(
    model_function: Callable[..., CRFModel],
    documents: Sequence[Document],
    labels: Sequence[str],
    *,
    vectors: Vectors | None = None,
    **options: Any,
) -> BuiltModel:
    """Builds `model_function(vocabulary_size, tag_names, **options)` on the documents' words."""

    def build(size: int, **vectors_shape: Any) -> keras.Model:
        arguments = {"vocabulary_size": size, "tag_names": tag_names(labels)}
        model = call_model_function(model_function, arguments, vectors_shape | options)
        return with_named_inputs(model, TOKEN_INPUTS)

    min_count = _MIN_COUNT_WITH_FALLBACK if vectors else _MIN_COUNT
    texts = (document.text for document in documents)
    return BuiltModel(*build_with_vocabulary(build, texts, vectors, min_count))


def build_on_backbone(
    model_function: Callable[..., CRFModel],
    documents: Sequence[Document],
    labels: Sequence[str],
    *,
    backbone: PathLike,
    fuse_all_layers: bool,
    layers: Iterable[int] | None = None,
    frozen: bool = False,
    word_features: bool = True,
    vectors: Vectors | None = None,
    **options: Any,
) -> BuiltModel:
    """Builds a model with the signature of `models.legal_try` on a pretrained backbone.

    `layers` count from 1. By default they are all of them if `fuse_all_layers`, or else the last.
    """
    if vectors and not word_features:
        raise ValueError("`vectors` are a word feature, so they need `word_features=True`.")
    opened, network = Backbone.open(os.fspath(backbone), frozen=frozen)
    available = range(1, len(network.output) + 1)
    default = available if fuse_all_layers else available[-1:]
    chosen = list(default if layers is None else layers)
    if not chosen or not set(chosen) <= set(available):
        raise ModelError(f"{backbone}: it has the layers 1 to {len(available)}, not {chosen}")
    network = with_outputs(network, map(layer_name, chosen))

    def build(size: int | None, **vectors_shape: Any) -> keras.Model:
        arguments = {"backbone": network, "tag_names": tag_names(labels)}
        settings = {"frozen": frozen, "vocabulary_size": size}
        return call_model_function(model_function, arguments, settings | vectors_shape | options)

    if not word_features:
        return BuiltModel(build(None), [], opened)
    texts = (document.text for document in documents)
    model, vocabulary = build_with_vocabulary(build, texts, vectors, _MIN_COUNT_WITH_FALLBACK)
    return BuiltModel(model, vocabulary, opened)
