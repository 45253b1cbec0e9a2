"""Strict span metrics, in which an entity is correct only if its start, end and label all match."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from legal_keras.data.records import Document, filter_entities, labels_of
from legal_keras.display import Displayable
from legal_keras.errors import InputError
from legal_keras.evaluation.markdown import table_cell


@dataclass(frozen=True)
class Score:
    """Counts of entities or sentences, and the precision, recall and F1 that follow from them.

    A ratio whose denominator is zero is reported as zero.

    Attributes:
        correct: The number of predicted entities that exactly match a gold entity.
        predicted: The number of predicted entities.
        support: The number of gold entities.
    """

    correct: int
    predicted: int
    support: int

    @property
    def precision(self) -> float:
        """The share of the predicted entities that are correct."""
        return self.correct / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        """The share of the gold entities that were found."""
        return self.correct / max(self.support, 1)

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        return 2 * self.correct / max(self.predicted + self.support, 1)

    def to_dict(self) -> dict[str, float]:
        """Returns the three ratios and the three counts as a dictionary."""
        return {"precision": self.precision, "recall": self.recall, "f1": self.f1, **vars(self)}


@dataclass(frozen=True)
class EntityReport(Displayable):
    """The scores of an entity tagger. `str(report)` formats them as a Markdown table.

    Attributes:
        overall: The score over all entities, which is the micro average.
        labels: The score for each label.
    """

    overall: Score
    labels: dict[str, Score]

    def to_dict(self) -> dict[str, Any]:
        """Returns the report as a dictionary that can be written as JSON."""
        labels = {label: score.to_dict() for label, score in self.labels.items()}
        return {"overall": self.overall.to_dict(), "labels": labels}

    def __str__(self) -> str:
        """Returns the scores as percentages in a Markdown table."""
        return score_table([*self.labels.items(), ("Overall", self.overall)], "Type", "Entities")


def score_table(scores: Iterable[tuple[str, Score]], label_heading: str, count_heading: str) -> str:
    """Returns a Markdown table with a row of percentages for each label and its score."""
    rows = [(table_cell(label), score) for label, score in scores]
    width = max([len(label_heading), *(len(label) for label, _ in rows)])
    lines = [
        f"| {label_heading:<{width}} | Precision | Recall |    F1 | {count_heading} |",
        f"|{'-' * (width + 2)}|----------:|-------:|------:|{'-' * (len(count_heading) + 1)}:|",
    ]
    lines += [
        f"| {label:<{width}} | {100 * s.precision:9.1f} | {100 * s.recall:6.1f} "
        f"| {100 * s.f1:5.1f} | {s.support:{len(count_heading)},} |"
        for label, s in rows
    ]
    return "\n".join(lines)


def score_entities(gold: Sequence[Document], predicted: Sequence[Document]) -> EntityReport:
    """Scores predicted entities against gold entities.

    An entity is correct only if its start offset, its end offset and its label all match.

    Args:
        gold: The documents with their true entities.
        predicted: The same texts in the same order, with the predicted entities.

    Returns:
        The overall score and the score for each label.

    Raises:
        InputError: If the two lists do not have the same texts.
    """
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
    """Scores a tagger on `dev`, ignoring labels that are annotated in neither `train` nor `dev`."""
    return score_entities(dev, filter_entities(tagger.predict(dev), labels_of([*train, *dev])))


def _spans(documents: Sequence[Document]) -> set[tuple[str, int, int, int]]:
    """Returns each entity as (label, document index, start, end)."""
    return {
        (entity.label, index, entity.start, entity.end)
        for index, document in enumerate(documents)
        for entity in document.entities
    }
