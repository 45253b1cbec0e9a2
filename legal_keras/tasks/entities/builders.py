"""Builds an entity model to fit some data: its vocabulary, its word vectors and any backbone."""

import logging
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
from legal_keras.text.feature_ids import FIRST_WORD, TOKEN_INPUTS
from legal_keras.text.features import frequent_words, normalize
from legal_keras.text.spans import tag_names
from legal_keras.text.word_vectors import Vectors, embedding_table, scaled_to_rms, with_words

logger = logging.getLogger(__name__)

_MAX_LEARNED_WORDS = 50_000
# How often a word must occur to get an embedding. With vectors or a backbone to fall back on, an
# embedding for a rare word would only memorise it.
_MIN_COUNT, _MIN_COUNT_WITH_FALLBACK = 2, 6
_VECTOR_RMS = 0.5  # about the size of the other features once they are trained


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
    return _with_vocabulary(build, documents, vectors, min_count)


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
    built = _with_vocabulary(build, documents, vectors, _MIN_COUNT_WITH_FALLBACK)
    return built._replace(backbone=opened)


def _with_vocabulary(
    build: Callable[..., CRFModel],
    documents: Sequence[Document],
    vectors: Vectors | None,
    min_count: int,
) -> BuiltModel:
    """Builds a model whose vocabulary is the documents' frequent words, and then the vectors'."""
    logger.info("Learning the vocabulary")
    texts = [document.text for document in documents]
    learned = frequent_words(texts, limit=_MAX_LEARNED_WORDS, min_count=min_count)
    if not vectors:
        return BuiltModel(build(FIRST_WORD + len(learned)), learned)

    known = with_words(vectors, (word.decode() for word in normalize(list(vectors)).numpy()))
    vocabulary = list(dict.fromkeys([*learned, *known]))
    table = scaled_to_rms(embedding_table(known, vocabulary), _VECTOR_RMS)

    model = build(FIRST_WORD + len(learned), vectors_shape=table.shape)
    if not any(layer.name == "vectors" for layer in model.layers):
        raise ModelError(
            'expected a layer Embedding(*vectors_shape, name="vectors") for the vectors'
        )
    model.get_layer("vectors").set_weights([table])
    return BuiltModel(model, vocabulary)
