"""From labelled documents to batches of features and tags."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from legal_keras.backbones.feature_cache import FeatureCache
from legal_keras.data.batching import bucket_by_length, bucket_length, pad_rows
from legal_keras.data.records import Document, labels_of
from legal_keras.errors import InputError
from legal_keras.saved_model.signature import encode_texts, request_batches
from legal_keras.tasks.entities.graph import Pipeline, window_plan
from legal_keras.text.broken_words import join_broken_words
from legal_keras.text.feature_ids import PADDING
from legal_keras.text.spans import spans_to_tags
from legal_keras.text.tokens import tokenize
from legal_keras.text.windows import Features, cut_windows
from legal_keras.training.datasets import Batches, check_batch_size, size_for_enough_steps

ANY_OLD_TAG = -1  # in fine-tuning, all that is known of the token is that it has no new label

_SHORTEST_BUCKET = 24
_SUBWORD_STEP = 16
_ROWS_WITH_A_TRAINED_BACKBONE = 4  # as in Legal_try
_TOKENS_PER_BATCH = (128, 2048)
_SUBWORDS_PER_BATCH_WITH_ADAPTERS = (128, 1024)
_TAGS = "tags"

Window = dict[str, NDArray[np.int32]]  # the features and the tags of a run of tokens


class EncodedDocuments:
    """Labelled documents, cut into the windows that a model is trained on.

    Args:
        documents: Their labels must be among `labels`.
        pipeline: Gives the features.
        labels: The model's labels.
        cache: For a frozen backbone. It is filled now with the outputs for every window.
        background: More documents, in which every token has the tag `ANY_OLD_TAG`.
    """

    def __init__(
        self,
        documents: Sequence[Document],
        pipeline: Pipeline,
        labels: Sequence[str],
        cache: FeatureCache | None = None,
        background: Sequence[Document] = (),
    ) -> None:
        if unknown := sorted(set(labels_of(documents)) - set(labels)):
            raise InputError(f"the tagger lacks the labels {unknown}; add_labels adds them")
        self._pipeline, self._cache = pipeline, cache
        self._label_ids = {label: index for index, label in enumerate(labels)}
        self._windows: list[Window] = []
        self._misaligned_spans = 0
        for batch in request_batches(documents):
            self._add(batch)
        if not self._windows:
            raise InputError("the documents have no text")
        for batch in request_batches(background):
            self._add(batch, ANY_OLD_TAG)
        if cache:
            packed = replace(self.batches(shuffle=False), transform=self._with_subwords)
            cache.fill(features for features, _ in packed.to_dataset())

    def warn_of_misaligned_spans(self) -> None:
        """Warns if any span does not lie on the boundaries of tokens."""
        if self._misaligned_spans:
            warnings.warn(
                f"{self._misaligned_spans} spans start or end inside a run of letters or digits; "
                "they are learned as whole tokens",
                stacklevel=3,
            )

    def batches(
        self, *, shuffle: bool, batch_size: int | None = None, seed: int | None = None
    ) -> Batches:
        """Returns batches of windows of a similar length. Each pass is shuffled anew, if at all."""
        check_batch_size(batch_size)
        if self._pipeline.trains_backbone and batch_size is None:
            batch_size = _ROWS_WITH_A_TRAINED_BACKBONE
        padded_length, sizes, exact_length = _length, _TOKENS_PER_BATCH, None
        if self._pipeline.has_adapters:
            padded_length, sizes = _length_in_subwords, _SUBWORDS_PER_BATCH_WITH_ADAPTERS
            if keras.backend.backend() != "jax":  # which would compile for each length
                exact_length = _count_subwords
        max_tokens = size_for_enough_steps(sum(map(padded_length, self._windows)), *sizes)
        limit: dict[str, Any] = (
            {"max_items": batch_size} if batch_size else {"max_size": max_tokens}
        )
        group = partial(
            bucket_by_length, self._windows, padded_length, exact_length_of=exact_length, **limit
        )
        rng = np.random.default_rng(seed) if shuffle else None

        def generate() -> Iterator[tuple[Window, NDArray[np.int32]]]:
            for windows in group(rng=rng):
                length = padded_length(windows[0])
                rows = batch_size or max_tokens // length  # so that each length has one shape
                if exact_length:
                    length = max(map(exact_length, windows))
                batch = {
                    name: pad_rows([window[name] for window in windows], length, rows)
                    for name in windows[0]
                }
                tags = batch.pop(_TAGS)
                yield batch, tags

        specs = {
            name: tf.TensorSpec((None, None, *values.shape[1:]), tf.int32)
            for name, values in self._windows[0].items()
        }
        tags_spec = specs.pop(_TAGS)
        return Batches(generate, (specs, tags_spec), len(group()), self._to_model_inputs)

    def _with_subwords(self, features: Features, tags: tf.Tensor) -> tuple[Features, tf.Tensor]:
        if backbone := self._pipeline.backbone:
            features |= backbone.subwords.pack(features["pieces"], features["gaps"] != PADDING)
            length = tf.shape(features["subwords"])[1]
            if self._pipeline.has_adapters:  # the rows are already as long as their subwords
                spare = tf.shape(features["gaps"])[1] - length
            else:
                spare = -length % _SUBWORD_STEP
            features["subwords"] = tf.pad(features["subwords"], [[0, 0], [0, spare]])
        return features, tags

    def _to_model_inputs(self, features: Features, tags: tf.Tensor) -> tuple[Features, tf.Tensor]:
        features, tags = self._with_subwords(features, tags)
        backbone_outputs = self._cache(features) if self._cache else {}
        return self._pipeline.select_inputs(features | backbone_outputs), tags

    def _add(self, documents: list[Document], tag_for_all: int | None = None) -> None:
        tokens = join_broken_words(tokenize(tf.constant(encode_texts(documents))))
        starts, ends, splits = (t.numpy() for t in (tokens.starts, tokens.ends, tokens.row_splits))
        tags = np.zeros_like(starts)
        for document, first, last in zip(documents, splits, splits[1:], strict=False):
            spans = [(e.start, e.end, self._label_ids[e.label]) for e in document.entities]
            tags[first:last], misaligned = spans_to_tags(
                starts[first:last], ends[first:last], spans
            )
            self._misaligned_spans += misaligned
        if tag_for_all is not None:
            tags[:] = tag_for_all

        subwords, layout, costs = window_plan(tokens, self._pipeline.backbone)
        features = self._pipeline.featurizer(tokens) | subwords
        columns = {name: ids.numpy() for name, ids in features.items()} | {_TAGS: tags}
        windows = cut_windows(tokens.row_splits, layout, costs)
        for first, length in zip(windows.firsts.numpy(), windows.lengths.numpy(), strict=True):
            window = {name: ids[first : first + length].copy() for name, ids in columns.items()}
            opening = window[_TAGS][0]
            if opening and opening % 2 == 0:  # a sequence cannot open with I-
                window[_TAGS][0] -= 1
            self._windows.append(window)


def _length(window: Window) -> int:
    """Returns the length to which a window is padded."""
    length = max(len(window[_TAGS]), _SHORTEST_BUCKET)
    return bucket_length(length, buckets_per_doubling=2, min_step=8)


def _length_in_subwords(window: Window) -> int:
    """Returns a length that fits a window's subwords closely, since they take most of the time."""
    return bucket_length(_count_subwords(window), buckets_per_doubling=4, min_step=8)


def _count_subwords(window: Window) -> int:
    """Returns the number of a window's subwords, with its start and end marks."""
    return int(np.maximum(np.count_nonzero(window["pieces"], axis=1), 1).sum()) + 2
