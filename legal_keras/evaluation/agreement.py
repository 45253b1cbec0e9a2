"""Measures how much a fine-tuned model still agrees with the model that it started from."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from legal_keras.data.records import filter_entities
from legal_keras.data.sentences import labels_by_overlap
from legal_keras.evaluation.entities import score_entities


class BeforeAndAfter(NamedTuple):
    """A model's predictions on some labelled examples, before and after fine-tuning.

    Attributes:
        examples: The labelled examples.
        before: The starting model's prediction for each example.
        after: The fine-tuned model's prediction for each example.
        old_labels: The labels of the starting model.
        trained_labels: The labels that occur in the training data.
    """

    examples: Sequence[Any]
    before: Sequence[Any]
    after: Sequence[Any]
    old_labels: Sequence[str]
    trained_labels: Sequence[str]


def entity_agreement(comparison: BeforeAndAfter) -> str:
    """Returns a summary of how well the two models agree on entities with the old labels.

    Labels that the training data annotates are reported separately, because a change in those may
    be a correction.
    """
    _, before, after, old_labels, marked = comparison
    groups = {
        "the old labels that were never marked": [x for x in old_labels if x not in marked],
        "the old labels that were marked": [x for x in old_labels if x in marked],
    }
    parts = []
    for name, labels in groups.items():
        score = score_entities(
            filter_entities(before, labels), filter_entities(after, labels)
        ).overall
        if score.support or score.predicted:
            kept = f"{score.correct:,} of its {score.support:,} entities kept"
            added = f"{score.predicted - score.correct:,} added"
            parts.append(f"F1 {100 * score.f1:.1f} on {name} ({kept}, {added})")
    return "; ".join(parts) or "neither finds an entity of the old labels there"


def charge_agreement(comparison: BeforeAndAfter) -> str:
    """Returns a summary of how often the two models decide alike, on cases with no new charge."""
    cases, before, after, old_labels, _ = comparison
    is_same = [
        {charge.name for charge in old.charges} == {charge.name for charge in new.charges}
        for case, old, new in zip(cases, before, after, strict=True)
        if set(case.charges) <= set(old_labels)
    ]
    if not is_same:
        return "unknown, since every case there has a new charge"
    return (
        f"{100 * sum(is_same) / len(is_same):.1f}%; the decision is the same in {sum(is_same):,} "
        f"of the {len(is_same):,} cases with old charges"
    )


def role_agreement(comparison: BeforeAndAfter) -> str:
    """Returns a summary of how often the two models agree, on sentences with no new label."""
    documents, before, after, old_labels, _ = comparison
    is_same = []
    for document, old, new in zip(documents, before, after, strict=True):
        spans = [(x.start, x.end) for x in old.sentences]
        marked, answers = (labels_by_overlap(spans, x.sentences) for x in (document, new))
        is_same += [
            sentence.label == answer
            for sentence, mark, answer in zip(old.sentences, marked, answers, strict=True)
            if mark is None or mark in old_labels
        ]
    if not is_same:
        return "unknown, since every sentence there has a new label"
    return (
        f"{100 * sum(is_same) / len(is_same):.1f}%; the role is the same in {sum(is_same):,} "
        f"of the {len(is_same):,} sentences with no new label"
    )
