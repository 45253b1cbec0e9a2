"""From labelled cases to batches of token ids and labels."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from legal_keras.data import law
from legal_keras.data.batching import batch_by_size, bucket_length, pad_rows
from legal_keras.data.cases import MAX_FACT_CHARACTERS, Case, charges_of
from legal_keras.errors import InputError
from legal_keras.tasks.charges.encoder import Encoder, Ids, Vocabulary
from legal_keras.training.datasets import Batches, check_batch_size, size_for_enough_steps

_BATCH_SIZES = (8, 64)
_TOKENS_PER_BATCH = 32_768  # when nothing is cropped
_LENGTH_NOISE = 0.15  # so that a case does not always share a batch with the same others

Row = tuple[dict[str, Ids], int]  # a model's inputs, and the index of one label


def multi_hot(cases: Sequence[Case], labels: Sequence[str]) -> NDArray[np.bool_]:
    """Returns which labels each case has, as `(cases, labels)`."""
    return np.array([[label in case.charges for label in labels] for case in cases])


def article_key(article: str) -> str:
    """Returns an article's key among the hints, where a label may be a number too."""
    return f"article {article}"


def with_format_2_hints(vocabulary: Vocabulary) -> Vocabulary:
    """Upgrades a vocabulary in format 1, where an article's key among the hints is an integer."""
    if "hints" not in vocabulary:
        return vocabulary
    hints = [
        [article_key(str(key)) if isinstance(key, int) else key, ids]
        for key, ids in vocabulary["hints"]
    ]
    return vocabulary | {"hints": hints}


def padded_lengths() -> list[int]:
    """Returns every length that a training batch can be padded to, from the shortest up."""
    lengths = [_padded_length(0)]
    while lengths[-1] < MAX_FACT_CHARACTERS:
        lengths.append(_padded_length(lengths[-1] + 1))
    return lengths


class EncodedCases:
    """Labelled cases as ids. A row of a batch has one label, as the paper's loss needs.

    Args:
        cases: Their charges must be among `labels`.
        encoder: Gives the ids.
        labels: The model's labels.
        inputs: The names of the model's inputs.
        hints: The targets of a model's auxiliary loss, such as a charge's attributes, as ids for
            each charge or `article_key`. They go in the input "hints". A case gets those of its
            articles, or else those of its charges.
    """

    def __init__(
        self,
        cases: Sequence[Case],
        encoder: Encoder,
        labels: Sequence[str],
        inputs: Sequence[str],
        hints: Mapping[str, list[int]],
    ) -> None:
        if unknown := sorted(set(charges_of(cases)) - set(labels)):
            raise InputError(f"the predictor lacks the labels {unknown}; add_labels adds them")
        self.has_all_labels = len(charges_of(cases)) == len(labels)
        ids = {label: index for index, label in enumerate(labels)}
        self._features = encoder.encode([case.fact for case in cases])
        self._inputs = inputs
        for case, features in zip(cases, self._features, strict=True) if hints else ():
            articles = law.exact_articles(map(str, case.articles), case.charges)
            keys = [key for key in map(article_key, articles) if key in hints] or case.charges
            features["hints"] = np.array([n for key in keys for n in hints.get(key, ())], np.int32)
        self._labels = [[ids[charge] for charge in case.charges] for case in cases]

    def in_order(self, batch_size: int | None = None) -> Batches:
        """Returns batches of whole cases, each with its first charge."""
        rows = [(x, labels[0]) for x, labels in zip(self._features, self._labels, strict=True)]
        limits = {"max_items": self._batch_size(batch_size)}
        limits |= {} if batch_size else {"max_size": _TOKENS_PER_BATCH}
        groups = list(batch_by_size(rows, _length, padded=True, **limits))
        return self._batches(lambda: iter(groups), len(groups))

    def shuffled(
        self, *, max_tokens: int, joined: float, batch_size: int | None = None, seed: int | None
    ) -> Batches:
        """Returns training batches, which are drawn anew on each pass.

        Each case is cropped, and gets one of its charges. For each case, `joined` more rows are
        made of two cases, with one of the charges of either.
        """
        if max_tokens < 2 or not 0 <= joined <= 1:
            raise ValueError(
                f"Expected max_tokens >= 2 and 0 <= joined <= 1, got {max_tokens} and {joined}."
            )
        rng, count = np.random.default_rng(seed), len(self._labels)
        pairs, size = int(joined * count), self._batch_size(batch_size)
        # Batch normalisation learns nothing from a lone row, so one left over joins the last batch.
        cuts = list(range(size, count + pairs - 1, size))

        def draw_row(*cases: int) -> Row:
            parts = [_cropped(self._features[i], max_tokens // len(cases), rng) for i in cases]
            features = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
            return features, rng.choice([label for i in cases for label in self._labels[i]])

        def draw_groups() -> Iterator[list[Row]]:
            rows = [draw_row(case) for case in range(count)]
            rows += map(draw_row, *rng.integers(count, size=(2, pairs)))
            lengths = np.array([*map(_length, rows)]) * rng.lognormal(0, _LENGTH_NOISE, len(rows))
            groups = np.split(np.argsort(lengths), cuts)
            return ([rows[i] for i in groups[g]] for g in rng.permutation(len(groups)))

        return self._batches(draw_groups, len(cuts) + 1)

    def _batch_size(self, given: int | None) -> int:
        check_batch_size(given)
        return given or size_for_enough_steps(len(self._labels), *_BATCH_SIZES)

    def _batches(self, groups: Callable[[], Iterator[list[Row]]], count: int) -> Batches:
        specs = dict.fromkeys(self._inputs, tf.TensorSpec((None, None), tf.int32))
        return Batches(
            lambda: map(self._stack, groups()), (specs, tf.TensorSpec((None,), tf.int32)), count
        )

    def _stack(self, rows: list[Row]) -> tuple[dict[str, Ids], Ids]:
        batch = {}
        for name in self._inputs:
            column = [features[name] for features, _ in rows]
            batch[name] = pad_rows(column, _padded_length(max(map(len, column))))
        return batch, np.array([label for _, label in rows], np.int32)


def _padded_length(length: int) -> int:
    return bucket_length(length, buckets_per_doubling=4, min_step=16)


def _length(row: Row) -> int:
    return len(row[0]["tokens"])


def _cropped(features: dict[str, Ids], size: int, rng: np.random.Generator) -> dict[str, Ids]:
    """Crops at random. Half of all crops are the opening, which usually states the charge."""
    tokens = features["tokens"]
    start = rng.integers(len(tokens) - size + 1) if len(tokens) > size and rng.integers(2) else 0
    return features | {"tokens": tokens[start : start + size]}
