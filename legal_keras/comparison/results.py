"""Stores a comparison's finished runs in a folder, and scores them with bootstrap resampling."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from legal_keras.data.cases import Case, charges_of
from legal_keras.data.files import atomic_write
from legal_keras.errors import InputError
from legal_keras.evaluation.charges import BANDS, band_members
from legal_keras.evaluation.classification import LabelScores

MEASURES = ["Accuracy", "Precision", "Recall", "F1", *(f"F1, {band}" for band in BANDS)]
BOOTSTRAP_SAMPLES = 1000

Array = NDArray[Any]


class Budget(NamedTuple):
    """The training settings that all the runs of a comparison share.

    Attributes:
        epochs: The number of epochs for each network.
        units: The width of each network, or None for each architecture's default.
        max_tokens: The length to which training texts are cropped.
        segmented: Whether the texts are split into words.
        has_vectors: Whether pretrained word vectors are used.
    """

    epochs: int
    units: int | None
    max_tokens: int
    segmented: bool
    has_vectors: bool


class Results:
    """The finished runs of a comparison, which are kept in a folder so that it can be resumed.

    As in the paper, only the test cases that have exactly one charge are scored. A folder whose
    runs used another budget or other data is rejected with an `InputError`.

    Attributes:
        folder: The folder that holds the runs.
        budget: The settings that they share.
        test: The test cases that have one charge.
        sizes: The number of cases in each split.
        labels: The sorted charges of the training and test cases.
        true: The index in `labels` of each test case's charge.
        bands: A mask of the labels in each frequency band, with the shape `(bands, labels)`.
    """

    def __init__(
        self,
        folder: Path,
        budget: Budget,
        train: Sequence[Case],
        dev: Sequence[Case],
        test: Sequence[Case],
    ) -> None:
        self.folder, self.budget = folder, budget
        self.test = [case for case in test if len(case.charges) == 1]
        if not self.test:
            raise InputError("no test case has just one charge")
        self.sizes = {"train": len(train), "dev": len(dev), "test": len(self.test)}
        self.labels = charges_of([*train, *self.test])
        self.true = np.array([self.labels.index(case.charges[0]) for case in self.test])
        counts = Counter(charge for case in train for charge in case.charges)
        self.bands = np.array(list(band_members(self.labels, counts).values()))

        content = [(case.fact, case.charges) for case in (*train, *dev, *test)]
        settings = budget._asdict() | {"data": hashlib.sha256(ascii(content).encode()).hexdigest()}
        (folder / "runs").mkdir(parents=True, exist_ok=True)
        if not (path := folder / "settings.json").exists():
            _write_json(path, settings)
        elif (earlier := json.loads(path.read_bytes())) != settings:
            changed = ", ".join(key for key in settings if earlier.get(key) != settings[key])
            raise InputError(f"{folder}: its runs differ in {changed}; give another --out")

    def has(self, row: str, seed: int) -> bool:
        """Returns whether this row has already been run with this seed."""
        return self._path(row, seed).exists()

    def add(
        self,
        row: str,
        seed: int,
        first_charges: Sequence[str | None],
        history: Any,
        at_last_epoch: Sequence[str | None] = (),
    ) -> None:
        """Saves a run's training history, and its top-ranked charge for each test case.

        `first_charges` are those of the epoch that dev chose. Some runs have the last epoch's too.
        """
        answers = {
            key: [self.labels.index(x) if x else len(self.labels) for x in charges]
            for key, charges in (("first_charges", first_charges), ("at_last_epoch", at_last_epoch))
            if charges
        }
        _write_json(self._path(row, seed), {"history": history, **answers})

    def runs(self, row: str) -> dict[int, dict[str, Any]]:
        """Returns what `add` saved for each seed of a row, from the lowest seed up."""
        paths = (self.folder / "runs").glob(f"{row}.*.json")
        seeds = sorted(int(path.stem.rpartition(".")[2]) for path in paths)
        return {seed: json.loads(self._path(row, seed).read_bytes()) for seed in seeds}

    def scores(self, row: str, *, at_last_epoch: bool = False) -> dict[int, Array]:
        """Returns each seed's scores in per cent, as `(1 + BOOTSTRAP_SAMPLES, measures)`.

        Index 0 of the first axis is the real test set, and the rest are bootstrap samples of it.
        Every row uses the same samples, so that the differences between rows are paired.
        """
        true = self.true
        samples = np.random.default_rng(0).integers(len(true), size=(BOOTSTRAP_SAMPLES, len(true)))
        key = "at_last_epoch" if at_last_epoch else "first_charges"
        answers = {seed: np.array(run[key]) for seed, run in self.runs(row).items() if key in run}
        return {
            seed: 100
            * np.array([self._measures(true[x], found[x]) for x in (slice(None), *samples)])
            for seed, found in answers.items()
        }

    def _measures(self, true: Array, predicted: Array) -> list[float]:
        """Returns the value of each of `MEASURES` for one set of predictions."""
        scores = LabelScores(true, predicted, len(self.labels))
        macro = [scores.macro_precision(), scores.macro_recall(), scores.macro_f1()]
        return [scores.accuracy, *macro, *map(scores.macro_f1, self.bands)]

    def _path(self, row: str, seed: int) -> Path:
        return self.folder / "runs" / f"{row}.{seed}.json"


def _write_json(path: Path, value: Any) -> None:
    with atomic_write(path) as temporary:
        temporary.write_text(json.dumps(value, separators=(",", ":")) + "\n")
