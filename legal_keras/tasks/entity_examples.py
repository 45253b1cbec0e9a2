"""Labelled documents to batches of features and tags."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from legal_keras.data.records import Document, labels_of
from legal_keras.data.signature import batches
from legal_keras.errors import InputError
from legal_keras.tasks.entity_graph import Pipeline, costs_of
from legal_keras.tasks.feature_cache import FeatureCache
from legal_keras.tasks.generated import dataset_of
from legal_keras.text.features import PADDING
from legal_keras.text.spans import spans_to_tags
from legal_keras.text.tokens import tokenize
from legal_keras.text.windows import Features, Layout, cut_windows

# Batches come in these lengths alone, since JAX and XLA compile once for each shape.
_LENGTHS = (24, 40, 56, 80, 128, 192, 256, 384, Layout().size)
_SUBWORD_STEP = 16
_ROWS_TO_FINE_TUNE = 4  # as in Legal_try
_TOKENS_PER_BATCH = (128, 2048)
_STEPS_WANTED = 50  # small data sets get small batches, so that an epoch still teaches something
_TAGS = "tags"
ANY_OLD_TAG = -1  # in fine-tuning, all that is known of the token is that it has no new label

Columns = dict[str, NDArray[np.int32]]


class Examples:
    """The windows of some documents, grouped by length. It fills `cache` with what they need.

    Every token of the `background` documents has the tag `ANY_OLD_TAG`.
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
        self.misaligned = 0
        self._pipeline, self._cache = pipeline, cache
        self._label_ids = {label: index for index, label in enumerate(labels)}
        self._by_length: dict[int, list[Columns]] = defaultdict(list)
        for batch in batches(documents):
            self._add(batch)
        if not self._by_length:
            raise InputError("the documents have no text")
        for batch in batches(background):
            self._add(batch, ANY_OLD_TAG)
        if cache:
            cache.fill(features for features, _ in self._batches(shuffle=False))

    def warn_of_misaligned_spans(self) -> None:
        if self.misaligned:
            warnings.warn(
                f"{self.misaligned} spans start or end inside a run of letters or digits; "
                "they are learned as whole tokens",
                stacklevel=3,
            )

    def dataset(
        self, *, shuffle: bool, batch_size: int | None = None, seed: int | None = None
    ) -> tf.data.Dataset:
        def inputs(features: Features, tags: tf.Tensor) -> tuple[Features, tf.Tensor]:
            states = self._cache(features) if self._cache else {}
            return self._pipeline.inputs(features | states), tags

        if self._pipeline.backbone and not self._cache and batch_size is None:
            batch_size = _ROWS_TO_FINE_TUNE
        dataset = self._batches(shuffle=shuffle, batch_size=batch_size, seed=seed)
        return dataset.map(tf.autograph.experimental.do_not_convert(inputs)).prefetch(2)

    def _batches(
        self, *, shuffle: bool, batch_size: int | None = None, seed: int | None = None
    ) -> tf.data.Dataset:
        if batch_size is not None and batch_size < 1:
            raise ValueError(f"Expected a batch_size of at least 1, got {batch_size}.")
        tokens = sum(length * len(windows) for length, windows in self._by_length.items())
        budget = int(np.clip(tokens // _STEPS_WANTED, *_TOKENS_PER_BATCH))
        plan = [
            (length, start, rows)
            for length, windows in sorted(self._by_length.items())
            for rows in [batch_size or max(budget // length, 1)]
            for start in range(0, len(windows), rows)
        ]
        rng = np.random.default_rng(seed)

        def shuffled(items: list[Any]) -> list[Any]:
            return [items[i] for i in rng.permutation(len(items))] if shuffle else items

        def generate() -> Iterator[tuple[Columns, NDArray[np.int32]]]:
            groups = {length: shuffled(windows) for length, windows in self._by_length.items()}
            for length, start, rows in shuffled(plan):
                batch = _stack(groups[length][start : start + rows], rows, length)
                tags = batch.pop(_TAGS)
                yield batch, tags

        window = next(iter(self._by_length.values()))[0]
        specs = {k: tf.TensorSpec((None, None, *v.shape[1:]), tf.int32) for k, v in window.items()}
        tags_spec = specs.pop(_TAGS)
        dataset = dataset_of(generate, (specs, tags_spec), len(plan))
        return dataset.map(tf.autograph.experimental.do_not_convert(self._with_subwords))

    def _with_subwords(self, features: Features, tags: tf.Tensor) -> tuple[Features, tf.Tensor]:
        if backbone := self._pipeline.backbone:
            features |= backbone.subwords.pack(features["pieces"], features["gaps"] != PADDING)
            spare = -tf.shape(features["subwords"])[1] % _SUBWORD_STEP
            features["subwords"] = tf.pad(features["subwords"], [[0, 0], [0, spare]])
        return features, tags

    def _add(self, documents: list[Document], tag: int | None = None) -> None:
        tokens = tokenize(tf.constant([d.text.encode(errors="replace") for d in documents]))
        starts, ends, splits = (t.numpy() for t in (tokens.starts, tokens.ends, tokens.row_splits))
        tags = np.zeros_like(starts)
        for document, first, last in zip(documents, splits, splits[1:], strict=False):
            spans = [(e.start, e.end, self._label_ids[e.label]) for e in document.entities]
            tags[first:last], misaligned = spans_to_tags(
                starts[first:last], ends[first:last], spans
            )
            self.misaligned += misaligned
        if tag is not None:
            tags[:] = tag

        features, layout, costs = self._pipeline.featurizer(tokens), Layout(), None
        if backbone := self._pipeline.backbone:
            features["pieces"] = backbone.subwords(tokens)
            layout, costs = backbone.layout, costs_of(features["pieces"])
        columns = {name: ids.numpy() for name, ids in features.items()} | {_TAGS: tags}
        windows = cut_windows(tokens.row_splits, layout, costs)
        for first, length in zip(windows.firsts.numpy(), windows.lengths.numpy(), strict=True):
            window = {name: ids[first : first + length].copy() for name, ids in columns.items()}
            opening = window[_TAGS][0]
            if opening and opening % 2 == 0:  # a sequence cannot open with I-
                window[_TAGS][0] -= 1
            self._by_length[min(size for size in _LENGTHS if size >= length)].append(window)


def _stack(windows: list[Columns], rows: int, length: int) -> Columns:
    batch = {k: np.zeros((rows, length, *v.shape[1:]), np.int32) for k, v in windows[0].items()}
    for row, window in enumerate(windows):
        for name, ids in window.items():
            batch[name][row, : len(ids)] = ids
    return batch
