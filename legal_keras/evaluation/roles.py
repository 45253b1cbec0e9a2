"""Scores for rhetorical roles, which are counted over the reference sentences."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from legal_keras.data.sentences import RoleDocument, labels_by_overlap, validate_role_documents
from legal_keras.display import Displayable
from legal_keras.errors import InputError
from legal_keras.evaluation.entities import Score, score_table


@dataclass(frozen=True)
class RoleReport(Displayable):
    """The scores of a role tagger. `str(report)` formats them as a Markdown table.

    Every score is between 0 and 1, and is 0 if there is no reference sentence.

    Attributes:
        labels: The score of each label that a reference sentence has or is given.
    """

    labels: dict[str, Score]

    @property
    def support(self) -> int:
        """The number of reference sentences."""
        return sum(score.support for score in self.labels.values())

    @property
    def accuracy(self) -> float:
        """The share of the reference sentences that are given the right label."""
        return sum(score.correct for score in self.labels.values()) / max(self.support, 1)

    @property
    def weighted_f1(self) -> float:
        """The mean of the labels' F1, each weighted by its number of reference sentences."""
        return sum(x.f1 * x.support for x in self.labels.values()) / max(self.support, 1)

    @property
    def macro_f1(self) -> float:
        """The mean of the labels' F1."""
        return sum(score.f1 for score in self.labels.values()) / max(len(self.labels), 1)

    def to_dict(self) -> dict[str, Any]:
        """Returns the report as a dictionary that can be written as JSON."""
        return {
            "weighted_f1": self.weighted_f1,
            "macro_f1": self.macro_f1,
            "accuracy": self.accuracy,
            "support": self.support,
            "labels": {label: score.to_dict() for label, score in self.labels.items()},
        }

    def __str__(self) -> str:
        """Returns the scores as percentages: a Markdown table, and a line with the averages."""
        return (
            f"{score_table(self.labels.items(), 'Role', 'Sentences')}\n\n"
            f"Weighted F1 {100 * self.weighted_f1:.1f}, macro F1 {100 * self.macro_f1:.1f} and "
            f"accuracy {100 * self.accuracy:.1f}, on {self.support:,} sentences"
        )


def score_roles(gold: Sequence[RoleDocument], predicted: Sequence[RoleDocument]) -> RoleReport:
    """Scores predicted roles against reference sentences, whose boundaries may differ.

    Each reference sentence takes the label of the predicted sentence that overlaps it most. One
    that nothing overlaps counts as wrong.

    Args:
        gold: The documents with their reference sentences.
        predicted: The same texts in the same order, with the predicted sentences.

    Returns:
        The averages and the score for each label.

    Raises:
        InputError: If the two lists do not have the same texts, or a document is invalid.
    """
    gold, predicted = validate_role_documents(gold), validate_role_documents(predicted)
    if [document.text for document in gold] != [document.text for document in predicted]:
        raise InputError("the gold and the predicted documents must have the same texts, in order")
    correct, found, true = Counter[str](), Counter[str](), Counter[str]()
    for reference, answer in zip(gold, predicted, strict=True):
        spans = [(sentence.start, sentence.end) for sentence in reference.sentences]
        given = labels_by_overlap(spans, answer.sentences)
        for sentence, label in zip(reference.sentences, given, strict=True):
            true[sentence.label] += 1
            if label is not None:
                found[label] += 1
                correct[label] += label == sentence.label
    return RoleReport({x: Score(correct[x], found[x], true[x]) for x in sorted(true | found)})
