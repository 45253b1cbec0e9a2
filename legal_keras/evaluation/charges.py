"""Metrics for charge prediction: those of Le et al. (2020), and set F1 for several charges."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from legal_keras.data.cases import Case, Charge, Defendant, Prediction
from legal_keras.display import Displayable
from legal_keras.errors import InputError
from legal_keras.evaluation.classification import LabelScores
from legal_keras.evaluation.entities import Score
from legal_keras.evaluation.markdown import table_cell

# Frequency bands, which group charges by their number of training cases.
BANDS = {"10 or fewer": range(11), "11 to 100": range(11, 101), "over 100": range(101, 2**62)}
_CALIBRATION_BINS = 15
_MAX_CONFUSIONS = 10


@dataclass(frozen=True)
class ChargeReport(Displayable):
    """The scores of a charge predictor. `str(report)` formats them as Markdown tables.

    Each score is a fraction from 0 to 1, or None if there is no case to compute it on. All but the
    set F1 scores use the top-ranked charge, on the cases that have exactly one true charge. As in
    scikit-learn, a macro average covers the charges that are true or predicted in those cases.

    Attributes:
        single_cases: The number of cases that have one charge.
        multiple_cases: The number of cases that have several charges.
        accuracy: The share of cases whose top-ranked charge is correct.
        macro_precision: The mean of the charges' precisions.
        macro_recall: The mean of the charges' recalls.
        macro_f1: The mean of the charges' F1 scores.
        calibration_error: The expected calibration error (ECE), over 15 bins of equal width.
        bands: The macro F1 of the charges in each frequency band, by number of training cases.
        single_set_f1: The mean F1 between a case's true charges and the charges that the model
            decided on, over the cases that have one charge.
        multiple_set_f1: The same mean, over the cases that have several charges.
        confusions: The most common mistakes, each as (true charge, predicted charge, count).
        defendants: The number of labelled defendants in the cases that have several.
        defendant_accuracy: The share of them whose top-ranked charge is one of their own.
        defendant_set_f1: The mean F1 between their true charges and the model's decision.
        differing_defendants: The number of those in cases whose defendants' charges differ.
        differing_accuracy: `defendant_accuracy` on them alone.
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
    defendants: int = 0
    defendant_accuracy: float | None = None
    defendant_set_f1: float | None = None
    differing_defendants: int = 0
    differing_accuracy: float | None = None

    def to_dict(self) -> dict[str, Any]:
        """Returns the report as a dictionary that can be written as JSON."""
        return asdict(self)

    def __str__(self) -> str:
        """Returns the scores as percentages, and the confusions, in Markdown tables."""
        rows = {
            f"Accuracy, {self.single_cases:,} cases with one charge": self.accuracy,
            "Macro precision": self.macro_precision,
            "Macro recall": self.macro_recall,
            "Macro F1": self.macro_f1,
            **{f"Macro F1, {band} training cases": f1 for band, f1 in self.bands.items()},
            "Calibration error": self.calibration_error,
            "Set F1, cases with one charge": self.single_set_f1,
            f"Set F1, {self.multiple_cases:,} cases with several": self.multiple_set_f1,
            f"Accuracy, {self.defendants:,} defendants": self.defendant_accuracy,
            f"Accuracy, {self.differing_defendants:,} in mixed cases": self.differing_accuracy,
            "Set F1, defendants": self.defendant_set_f1,
        }
        lines = [f"| {'Score':<40} |     % |", f"|{'-' * 42}|------:|"]
        lines += [f"| {k:<40} | {100 * v:5.1f} |" for k, v in rows.items() if v is not None]
        if self.confusions:
            lines += ["", "| Cases | True | Predicted |", "|------:|---|---|"]
            for true, found, count in self.confusions:
                lines.append(f"| {count:5} | {table_cell(true)} | {table_cell(found)} |")
        return "\n".join(lines)


def score_charges(
    gold: Sequence[Case],
    predicted: Sequence[Prediction],
    training_counts: Mapping[str, int] | None = None,
) -> ChargeReport:
    """Scores predictions against the true charges of the cases.

    Args:
        gold: The cases, with their true charges.
        predicted: The prediction for each case, in the same order.
        training_counts: The number of training cases for each charge. Without it, the report has no
            frequency bands.

    Returns:
        The scores.

    Raises:
        InputError: If the numbers of cases and of predictions differ.
    """
    if len(gold) != len(predicted):
        raise InputError(
            f"expected a prediction for each of {len(gold)} cases, got {len(predicted)}"
        )
    pairs = list(zip(gold, predicted, strict=True))
    single = [(case, prediction) for case, prediction in pairs if len(case.charges) == 1]
    multiple = [(case, prediction) for case, prediction in pairs if len(case.charges) > 1]
    true = [case.charges[0] for case, _ in single]
    found = [prediction.ranking[0].name if prediction.ranking else "" for _, prediction in single]
    confidence = [
        prediction.ranking[0].score if prediction.ranking else 0.0 for _, prediction in single
    ]
    is_correct = [one == other for one, other in zip(true, found, strict=True)]

    labels, counts = sorted({*true, *found} - {""}), training_counts or {}
    ids = {label: index for index, label in enumerate([*labels, ""])}
    scores = LabelScores([ids[x] for x in true], [ids[x] for x in found], len(labels))
    bands = {
        name: _none_if_nan(scores.macro_f1(x)) for name, x in band_members(labels, counts).items()
    }
    outcomes = Counter(zip(true, found, strict=True))
    mistakes = [(*pair, n) for pair, n in outcomes.most_common() if pair[1] not in ("", pair[0])]
    people = [person for pair in pairs for person in _score_defendants(*pair)]
    differing = [person for person in people if person.differs]
    return ChargeReport(
        single_cases=len(single),
        multiple_cases=len(multiple),
        accuracy=_none_if_nan(scores.accuracy),
        macro_precision=_none_if_nan(scores.macro_precision()),
        macro_recall=_none_if_nan(scores.macro_recall()),
        macro_f1=_none_if_nan(scores.macro_f1()),
        calibration_error=_calibration_error(confidence, is_correct) if single else None,
        bands=bands if counts else {},
        single_set_f1=_mean([_set_f1(case.charges, x.charges) for case, x in single]),
        multiple_set_f1=_mean([_set_f1(case.charges, x.charges) for case, x in multiple]),
        confusions=mistakes[:_MAX_CONFUSIONS],
        defendants=len(people),
        defendant_accuracy=_mean([person.is_right for person in people]),
        defendant_set_f1=_mean([person.set_f1 for person in people]),
        differing_defendants=len(differing),
        differing_accuracy=_mean([person.is_right for person in differing]),
    )


def band_members(labels: Sequence[str], counts: Mapping[str, int]) -> dict[str, list[bool]]:
    """Maps each frequency band to a mask of the labels in it, given their training counts."""
    return {name: [counts.get(x, 0) in band for x in labels] for name, band in BANDS.items()}


def _none_if_nan(score: float) -> float | None:
    return None if np.isnan(score) else score


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None


class _DefendantScore(NamedTuple):
    is_right: bool
    set_f1: float
    differs: bool  # whether the charges of the case's defendants differ


def _score_defendants(case: Case, prediction: Prediction) -> list[_DefendantScore]:
    """Scores each labelled defendant of a case that has several. One with no answer is wrong."""
    if len(case.charges_by_defendant) < 2:
        return []
    differs = len({frozenset(x) for x in case.charges_by_defendant.values()}) > 1
    answers, scores = {x.name: x for x in prediction.defendants}, []
    for name, true in case.charges_by_defendant.items():
        answer = answers.get(name, Defendant(name, [], []))
        is_right = any(charge.name in true for charge in answer.ranking[:1])
        scores.append(_DefendantScore(is_right, _set_f1(true, answer.charges), differs))
    return scores


def _set_f1(true: Sequence[str], charges: Sequence[Charge]) -> float:
    """Returns the F1 between some true charges and those that the model decided on."""
    decided = {charge.name for charge in charges}
    return Score(len(decided.intersection(true)), len(decided), len(true)).f1


def _calibration_error(confidence: Sequence[float], is_correct: Sequence[bool]) -> float:
    """Returns the gap between confidence and accuracy in each bin, averaged by the bins' sizes."""
    bins = np.minimum(np.multiply(confidence, _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    return float(
        np.abs(np.bincount(bins, np.subtract(confidence, is_correct))).sum() / len(is_correct)
    )
