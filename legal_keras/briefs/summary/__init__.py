"""The extractive summary: the sentences of a judgment that tell its case best."""

from collections.abc import Sequence

from legal_keras.briefs.decision import Decision, read_decision
from legal_keras.briefs.summary.candidates import Candidates
from legal_keras.briefs.summary.selection import Selection
from legal_keras.data.sentences import Sentence

__all__ = ["summarize"]


def summarize(
    text: str, sentences: Sequence[Sentence], max_words: int, *, decision: Decision | None = None
) -> list[Sentence]:
    """Chooses the sentences of a judgment's summary.

    The ruling, the issue and the facts get a sentence each, in that order if not all fit. The best
    of the other sentences fill the rest of the words.

    Args:
        text: The judgment.
        sentences: Its sentences in order, labelled with the roles of `indian_roles`.
        max_words: The most words that the summary may have, as `str.split` counts them.
        decision: What `read_decision` gives for this judgment, if that is known already.

    Returns:
        Some of `sentences`, in the judgment's order.
    """
    if not sentences:
        return []
    candidates = Candidates(text, sentences, decision or read_decision(text, sentences))
    selection = Selection(candidates.lengths, candidates.pairs, candidates.wording, max_words)
    _cover(selection, candidates.essentials(), candidates.lengths)
    selection.fill(candidates.scores)
    return [candidates.sentences[index] for index in sorted(selection.chosen)]


def _cover(selection: Selection, parts: list[list[int]], lengths: Sequence[int]) -> None:
    """Takes each part's best sentence that leaves room for the shortest of each later part."""
    reserved: list[tuple[list[int], int]] = []
    spare = selection.words_left
    for part in parts:
        shortest = min((lengths[index] for index in part), default=0)
        if shortest <= spare:
            reserved.append((part, shortest))
            spare -= shortest
    for number, (part, _) in enumerate(reserved, start=1):
        later = sum(shortest for _, shortest in reserved[number:])
        selection.take_first(part, selection.words_left - later)
