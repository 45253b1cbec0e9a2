"""Builds an entity model to fit some data: its vocabulary, its word vectors and any backbone."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import keras

from legal_keras.backbones.backbone import Backbone, count_layers, layer_name, with_outputs
from legal_keras.data.files import PathLike
from legal_keras.data.records import Document
from legal_keras.errors import ModelError
from legal_keras.models import CRFModel
from legal_keras.tasks.custom_models import call_model_function, with_named_inputs
from legal_keras.tasks.entities.lora import with_adapters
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
    lora_rank: int | None = None,
    lora_layers: int | None = None,
    word_features: bool = True,
    vectors: Vectors | None = None,
    **options: Any,
) -> BuiltModel:
    """Builds a model with the signature of `models.legal_try` on a pretrained backbone.

    `layers` count from 1. By default they are all of them if `fuse_all_layers`, or else the last.
    With `lora_rank`, the top `lora_layers` get adapters, counted down from the highest of `layers`.
    """
    if vectors and not word_features:
        raise ValueError("`vectors` are a word feature, so they need `word_features=True`.")
    if lora_rank is None and lora_layers is not None:
        raise ValueError("`lora_layers` are those that get adapters, so it needs a `lora_rank`.")
    if lora_rank is not None and (frozen or lora_rank < 1):
        raise ModelError("adapters need a rank of at least 1, and a backbone that is not frozen")
    frozen = frozen or lora_rank is not None  # adapters are trained on a copy of the top layers
    opened, network = Backbone.open(os.fspath(backbone), frozen=frozen)
    available = range(1, count_layers(network) + 1)
    default = available if fuse_all_layers else available[-1:]
    chosen = list(default if layers is None else layers)
    if not chosen or not set(chosen) <= set(available):
        raise ModelError(f"{backbone}: it has the layers 1 to {len(available)}, not {chosen}")
    num_frozen = max(chosen) // 2 if lora_layers is None else max(chosen) - lora_layers
    if not 0 <= num_frozen < max(chosen):
        raise ModelError(f"from 1 to {max(chosen)} layers can have adapters, not {lora_layers}")
    network = with_outputs(network, map(layer_name, chosen))

    def build(size: int | None, **vectors_shape: Any) -> keras.Model:
        arguments = {"backbone": network, "tag_names": tag_names(labels)}
        settings = {"frozen": frozen, "vocabulary_size": size}
        return call_model_function(model_function, arguments, settings | vectors_shape | options)

    if word_features:
        texts = (document.text for document in documents)
        model, vocabulary = build_with_vocabulary(build, texts, vectors, _MIN_COUNT_WITH_FALLBACK)
    else:
        model, vocabulary = build(None), []
    if lora_rank is not None:
        model = with_adapters(model, opened, rank=lora_rank, num_frozen=num_frozen)
    return BuiltModel(model, vocabulary, opened)
