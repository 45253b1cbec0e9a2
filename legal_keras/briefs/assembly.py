"""Puts a brief together from the answers of the models."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from legal_keras.briefs.decision import read_decision
from legal_keras.briefs.summary import summarize
from legal_keras.data.records import Document
from legal_keras.data.sentences import Sentence
from legal_keras.linking import Brief, link
from legal_keras.linking.items import Passage


def assemble(
    document: Document, masked: str, sentences: Sequence[Sentence], summary_words: int
) -> Brief:
    """Builds a brief, and runs neither the entity model nor the role model.

    Args:
        document: The judgment, with its entities.
        masked: Its text, with the page headers masked in place.
        sentences: Its sentences in order, labelled with their roles.
        summary_words: The most words that the summary may have.
    """

    def passages(chosen: Iterable[Sentence]) -> list[Passage]:
        return [
            {
                "start": x.start,
                "end": x.end,
                "text": document.text[x.start : x.end],
                "role": x.label,
            }
            for x in chosen
        ]

    decision = read_decision(masked, sentences)
    brief = link(document)
    brief["outcome"] = decision.outcome
    brief["issues"] = passages(decision.issues)
    brief["holding"] = passages(decision.holding)
    # The words are counted in the text that the passages show, which may hold a page header.
    summary = summarize(document.text, sentences, summary_words, decision=decision)
    roles = {x.start: x.label for x in (*decision.holding, *decision.issues)}
    brief["summary"] = passages(replace(x, label=roles.get(x.start, x.label)) for x in summary)
    brief["sentences"] = [{"start": x.start, "end": x.end, "label": x.label} for x in sentences]
    return brief
