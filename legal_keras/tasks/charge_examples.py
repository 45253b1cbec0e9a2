"""Labelled cases to batches of ids and labels."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from legal_keras.data.cases import Case, charges_of
from legal_keras.errors import InputError
from legal_keras.tasks.generated import dataset_of
from legal_keras.text.encoder import Encoder
from legal_keras.text.vocabularies import in_batches

_BATCH_SIZES = (8, 64)
_STEPS_WANTED = 50  # small data sets get small batches, so that an epoch still teaches something
_TOKENS_PER_BATCH = 32_768  # when nothing is cropped
_LENGTH_NOISE = 0.15

Ids = NDArray[np.int32]
Row = tuple[dict[str, Ids], int]


def encoded(texts: Sequence[str], encoder: Encoder) -> list[dict[str, Ids]]:
    rows = []
    for batch in in_batches(texts):
        columns = {
            name: np.split(ids.values.numpy(), ids.row_splits.numpy()[1:-1])
            for name, ids in encoder(batch).items()
        }
        rows += [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ]
    return rows


def truth_of(cases: Sequence[Case], labels: Sequence[str]) -> NDArray[np.bool_]:
    return np.array([[label in case.charges for label in labels] for case in cases])


class Examples:
    """Encoded cases. A row of a batch has one label, as the paper's loss asks.

    `inputs` are the model's. `hints` has the ids of that input for some articles and charges; a
    case gets those of its articles, or else of its charges.
    """

    def __init__(
        self,
        cases: Sequence[Case],
        encoder: Encoder,
        labels: Sequence[str],
        inputs: Sequence[str],
        hints: Mapping[int | str, list[int]],
    ) -> None:
        if unknown := sorted(set(charges_of(cases)) - set(labels)):
            raise InputError(f"the predictor lacks the labels {unknown}; add_labels adds them")
        self.has_all_labels = len(charges_of(cases)) == len(labels)
        ids = {label: index for index, label in enumerate(labels)}
        self._features = encoded([case.fact for case in cases], encoder)
        self._inputs = inputs
        for case, features in zip(cases, self._features, strict=True) if hints else ():
            keys: Sequence[int | str] = [x for x in case.articles if x in hints] or case.charges
            features["hints"] = np.array([n for key in keys for n in hints.get(key, ())], np.int32)
        self._labels = [[ids[charge] for charge in case.charges] for case in cases]

    def in_order(self, batch_size: int | None = None) -> tf.data.Dataset:
        """Each whole case, with its first charge."""
        limit, batches, longest = self._batch_size(batch_size), list[list[Row]](), 0
        for features, labels in zip(self._features, self._labels, strict=True):
            longest = max(longest, len(features["tokens"]))
            is_full = not batches or len(batches[-1]) == limit
            if is_full or (not batch_size and longest * len(batches[-1]) > _TOKENS_PER_BATCH):
                batches.append([])
                longest = len(features["tokens"])
            batches[-1].append((features, labels[0]))
        return self._dataset(lambda: iter(batches), len(batches))

    def shuffled(
        self, *, max_tokens: int, joined: float, batch_size: int | None, seed: int | None
    ) -> tf.data.Dataset:
        """Each case, cropped, with one of its charges; and pairs of cases, with one of theirs."""
        if max_tokens < 2 or not 0 <= joined <= 1:
            raise ValueError(
                f"Expected max_tokens >= 2 and 0 <= joined <= 1, got {max_tokens} and {joined}."
            )
        rng, count = np.random.default_rng(seed), len(self._labels)
        pairs, size = int(joined * count), self._batch_size(batch_size)
        # Batch normalisation learns nothing from a lone row, so one left over joins the last batch.
        cuts = list(range(size, count + pairs - 1, size))

        def row(*cases: int) -> Row:
            parts = [_cropped(self._features[i], max_tokens // len(cases), rng) for i in cases]
            features = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
            return features, rng.choice([label for i in cases for label in self._labels[i]])

        def batches() -> Iterator[list[Row]]:
            rows = [*map(row, range(count)), *map(row, *rng.integers(count, size=(2, pairs)))]
            lengths = np.array([len(features["tokens"]) for features, _ in rows])
            order = np.argsort(lengths * rng.lognormal(0, _LENGTH_NOISE, len(rows)))
            groups = np.split(order, cuts)
            return ([rows[i] for i in groups[g]] for g in rng.permutation(len(groups)))

        return self._dataset(batches, len(cuts) + 1)

    def _batch_size(self, given: int | None) -> int:
        if given is not None and given < 1:
            raise ValueError(f"Expected a batch_size of at least 1, got {given}.")
        return given or int(np.clip(len(self._labels) // _STEPS_WANTED, *_BATCH_SIZES))

    def _dataset(self, batches: Callable[[], Iterator[list[Row]]], count: int) -> tf.data.Dataset:
        specs = dict.fromkeys(self._inputs, tf.TensorSpec((None, None), tf.int32))
        return dataset_of(
            lambda: (_stacked(rows, self._inputs) for rows in batches()),
            (specs, tf.TensorSpec((None,), tf.int32)),
            count,
        ).prefetch(2)


def _cropped(features: dict[str, Ids], size: int, rng: np.random.Generator) -> dict[str, Ids]:
    """Half of the time the opening, where the charge is usually stated; otherwise any stretch."""
    tokens = features["tokens"]
    start = rng.integers(len(tokens) - size + 1) if len(tokens) > size and rng.integers(2) else 0
    return features | {"tokens": tokens[start : start + size]}


def _stacked(rows: list[Row], inputs: Sequence[str]) -> tuple[dict[str, Ids], Ids]:
    batch = {}
    for name in inputs:
        longest = max(len(features[name]) for features, _ in rows)
        step = 1 << max(longest.bit_length() - 3, 4)  # few shapes, since JAX compiles for each
        batch[name] = np.zeros((len(rows), max(-(-longest // step), 1) * step), np.int32)
        for index, (features, _) in enumerate(rows):
            batch[name][index, : len(features[name])] = features[name]
    return batch, np.array([label for _, label in rows], np.int32)
