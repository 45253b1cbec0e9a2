"""Scores for charge prediction, as in Le et al. (2020), and for cases with several charges."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

import numpy as np

from legal_keras.data.cases import Case, Prediction
from legal_keras.errors import InputError
from legal_keras.evaluation.classification import LabelScores
from legal_keras.evaluation.entities import Score

BANDS = {"10 or fewer": range(11), "11 to 100": range(11, 101), "over 100": range(101, 2**62)}
_BINS = 15
_PAIRS = 10


@dataclass(frozen=True)
class ChargeReport:
    """Fractions, or None where there is no case to score.

    All but the set F1s judge the first charge of the ranking, on the cases that have one charge.
    Macro averages run over the charges that are true or predicted there, as scikit-learn's do.

    Attributes:
        calibration_error: The gap between probability and accuracy, over 15 equal bins (ECE).
        bands: The macro F1 of the charges that have so many training cases.
        single_set_f1, multiple_set_f1: The mean F1 between a case's charges and the decision.
        confusions: The commonest (true, predicted, count) mistakes.
    """

    single_cases: int
    multiple_cases: int
    accuracy: float | None
    macro_precision: float | None
    macro_recall: float | None
    macro_f1: float | None
    calibration_error: float | None
    bands: dict[str, float | None]
    single_set_f1: float | None
    multiple_set_f1: float | None
    confusions: list[tuple[str, str, int]]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        """Markdown tables, in per cent."""
        rows = {
            f"Accuracy, {self.single_cases:,} cases with one charge": self.accuracy,
            "Macro precision": self.macro_precision,
            "Macro recall": self.macro_recall,
            "Macro F1": self.macro_f1,
            **{f"Macro F1, {band} training cases": f1 for band, f1 in self.bands.items()},
            "Calibration error": self.calibration_error,
            "Set F1, cases with one charge": self.single_set_f1,
            f"Set F1, {self.multiple_cases:,} cases with several": self.multiple_set_f1,
        }
        lines = [f"| {'Score':<40} |     % |", f"|{'-' * 42}|------:|"]
        lines += [f"| {k:<40} | {100 * v:5.1f} |" for k, v in rows.items() if v is not None]
        if self.confusions:
            lines += ["", "| Cases | True | Predicted |", "|------:|---|---|"]
            lines += [f"| {count:5} | {true} | {found} |" for true, found, count in self.confusions]
        return "\n".join(lines)


def score_charges(
    gold: Sequence[Case],
    predicted: Sequence[Prediction],
    training_counts: Mapping[str, int] | None = None,
) -> ChargeReport:
    """Compares predictions with the cases' charges. The bands need each charge's training count."""
    if len(gold) != len(predicted):
        raise InputError(
            f"expected a prediction for each of {len(gold)} cases, got {len(predicted)}"
        )
    pairs = list(zip(gold, predicted, strict=True))
    single = [(case, answer) for case, answer in pairs if len(case.charges) == 1]
    multiple = [(case, answer) for case, answer in pairs if len(case.charges) > 1]
    true = [case.charges[0] for case, _ in single]
    found = [answer.ranking[0].name if answer.ranking else "" for _, answer in single]
    confidence = [answer.ranking[0].score if answer.ranking else 0.0 for _, answer in single]
    right = [one == other for one, other in zip(true, found, strict=True)]

    labels, counts = sorted({*true, *found} - {""}), training_counts or {}
    ids = {label: index for index, label in enumerate([*labels, ""])}
    scores = LabelScores([ids[x] for x in true], [ids[x] for x in found], len(labels))
    bands = {name: _defined(scores.macro_f1(x)) for name, x in band_members(labels, counts).items()}
    outcomes = Counter(zip(true, found, strict=True))
    mistakes = [(*pair, n) for pair, n in outcomes.most_common() if pair[1] not in ("", pair[0])]
    return ChargeReport(
        single_cases=len(single),
        multiple_cases=len(multiple),
        accuracy=_defined(scores.accuracy),
        macro_precision=_defined(scores.macro_precision()),
        macro_recall=_defined(scores.macro_recall()),
        macro_f1=_defined(scores.macro_f1()),
        calibration_error=_calibration_error(confidence, right) if single else None,
        bands=bands if counts else {},
        single_set_f1=_mean([_set_f1(*pair) for pair in single]),
        multiple_set_f1=_mean([_set_f1(*pair) for pair in multiple]),
        confusions=mistakes[:_PAIRS],
    )


def band_members(labels: Sequence[str], counts: Mapping[str, int]) -> dict[str, list[bool]]:
    """Returns which labels are in each band, given the number of each one's training cases."""
    return {name: [counts.get(x, 0) in band for x in labels] for name, band in BANDS.items()}


def _defined(score: float) -> float | None:
    return None if np.isnan(score) else score


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None


def _set_f1(case: Case, prediction: Prediction) -> float:
    decided = {charge.name for charge in prediction.charges}
    return Score(len(decided.intersection(case.charges)), len(decided), len(case.charges)).f1


def _calibration_error(confidence: Sequence[float], right: Sequence[bool]) -> float:
    bins = np.minimum(np.multiply(confidence, _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, np.subtract(confidence, right))).sum() / len(right))
