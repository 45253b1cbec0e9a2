"""Strict span scores: an entity is right only if its start, its end and its label all are."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from legal_keras.data.records import Document, labels_of, only_labels
from legal_keras.errors import InputError


@dataclass(frozen=True)
class Score:
    """Counts of entities, and the fractions that follow. A fraction of nothing is zero."""

    correct: int
    predicted: int
    support: int

    @property
    def precision(self) -> float:
        return self.correct / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return self.correct / max(self.support, 1)

    @property
    def f1(self) -> float:
        return 2 * self.correct / max(self.predicted + self.support, 1)

    def to_dict(self) -> dict[str, float]:
        return {"precision": self.precision, "recall": self.recall, "f1": self.f1, **vars(self)}


@dataclass(frozen=True)
class EntityReport:
    """The score over all entities (the micro average), and that of each label."""

    overall: Score
    labels: dict[str, Score]

    def to_dict(self) -> dict[str, Any]:
        labels = {label: score.to_dict() for label, score in self.labels.items()}
        return {"overall": self.overall.to_dict(), "labels": labels}

    def __str__(self) -> str:
        """A Markdown table, in per cent."""
        rows = [*self.labels.items(), ("Overall", self.overall)]
        width = max(len(label) for label, _ in rows)
        lines = [
            f"| {'Type':<{width}} | Precision | Recall |    F1 | Entities |",
            f"|{'-' * (width + 2)}|----------:|-------:|------:|---------:|",
        ]
        lines += [
            f"| {label:<{width}} | {100 * s.precision:9.1f} | {100 * s.recall:6.1f} "
            f"| {100 * s.f1:5.1f} | {s.support:8,} |"
            for label, s in rows
        ]
        return "\n".join(lines)


def score_entities(gold: Sequence[Document], predicted: Sequence[Document]) -> EntityReport:
    """Compares two labellings of the same texts, by character offsets."""
    if [document.text for document in gold] != [document.text for document in predicted]:
        raise InputError("the gold and the predicted documents must have the same texts, in order")
    true, found = _spans(gold), _spans(predicted)
    counts = [Counter(span[0] for span in spans) for spans in (true & found, found, true)]
    labels = sorted({span[0] for span in true | found})
    return EntityReport(
        overall=Score(*(count.total() for count in counts)),
        labels={label: Score(*(count[label] for count in counts)) for label in labels},
    )


def score_marked_labels(
    tagger: Any, train: Sequence[Document], dev: Sequence[Document]
) -> EntityReport:
    """Scores a tagger on `dev`, without the labels that neither `train` nor `dev` ever marks."""
    return score_entities(dev, only_labels(tagger.predict(dev), labels_of([*train, *dev])))


def _spans(documents: Sequence[Document]) -> set[tuple[str, int, int, int]]:
    return {
        (entity.label, index, entity.start, entity.end)
        for index, document in enumerate(documents)
        for entity in document.entities
    }
