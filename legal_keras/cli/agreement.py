"""Says how far a fine-tuned model still agrees with the one that it started from."""

from collections.abc import Sequence

from legal_keras.data.cases import Case, Prediction
from legal_keras.data.records import Document, only_labels
from legal_keras.evaluation import score_entities


def entity_agreement(
    before: Sequence[Document], after: Sequence[Document], old_labels: Sequence[str]
) -> str:
    """Compares the entities of the starting model's labels that each model found."""
    score = score_entities(before, only_labels(after, old_labels)).overall
    if not (score.support or score.predicted):
        return "neither finds an entity of the old labels there"
    return (
        f"F1 {100 * score.f1:.1f} on the old labels; {score.correct:,} of its {score.support:,} "
        f"entities are kept, and {score.predicted - score.correct:,} are added"
    )


def charge_agreement(
    cases: Sequence[Case],
    before: Sequence[Prediction],
    after: Sequence[Prediction],
    old_labels: Sequence[str],
) -> str:
    """Compares the two models' decisions, on the cases that have no new charge."""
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
