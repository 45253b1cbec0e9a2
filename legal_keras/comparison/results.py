"""What a comparison has found so far, kept in its folder, and the scores with their spread."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from legal_keras.data.cases import Case, charges_of
from legal_keras.data.files import replacing
from legal_keras.errors import InputError
from legal_keras.evaluation.charges import BANDS, band_members
from legal_keras.evaluation.classification import LabelScores

MEASURES = ["Accuracy", "Precision", "Recall", "F1", *(f"F1, {band}" for band in BANDS)]
DRAWS = 1000

Array = NDArray[Any]


class Budget(NamedTuple):
    epochs: int
    units: int | None
    max_tokens: int
    segmented: bool
    has_vectors: bool


class Results:
    """Only the test cases that have one charge are scored, as in the paper."""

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
            _write(path, settings)
        elif (earlier := json.loads(path.read_bytes())) != settings:
            changed = ", ".join(key for key in settings if earlier.get(key) != settings[key])
            raise InputError(f"{folder}: its runs differ in {changed}; give another --out")

    def has(self, row: str, seed: int) -> bool:
        return self._path(row, seed).exists()

    def add(self, row: str, seed: int, first_charges: Sequence[str | None], history: Any) -> None:
        numbers = [self.labels.index(x) if x else len(self.labels) for x in first_charges]
        _write(self._path(row, seed), {"history": history, "first_charges": numbers})

    def scores(self, row: str) -> Array:
        """Per cent, `(seeds, 1 + DRAWS, measures)`: on the test cases, and on resamplings of them.

        Every row gets the same resamplings, so that differences are paired.
        """
        true = self.true
        draws = np.random.default_rng(0).integers(len(true), size=(DRAWS, len(true)))
        paths = sorted((self.folder / "runs").glob(f"{row}.*.json"))
        runs = (np.array(json.loads(path.read_bytes())["first_charges"]) for path in paths)
        scores = [
            [self._measures(true[x], found[x]) for x in (slice(None), *draws)] for found in runs
        ]
        return np.multiply(100, scores).reshape(len(paths), 1 + DRAWS, len(MEASURES))

    def _measures(self, true: Array, found: Array) -> list[float]:
        scores = LabelScores(true, found, len(self.labels))
        macro = [scores.macro_precision(), scores.macro_recall(), scores.macro_f1()]
        return [scores.accuracy, *macro, *map(scores.macro_f1, self.bands)]

    def _path(self, row: str, seed: int) -> Path:
        return self.folder / "runs" / f"{row}.{seed}.json"


def _write(path: Path, value: Any) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(value, separators=(",", ":")) + "\n")
