"""Ordinary sentences and headings from judgments, used as negative examples for a new label.

A few dozen annotated sentences contain few hard negatives. A tagger that learns sums of money from
those sentences alone also tags "Ex.P-14" and "P.W.3" as sums.
"""

import random
import re
from collections import Counter
from collections.abc import Collection, Sequence
from importlib import resources

from legal_keras.data.records import Document

_WORD = re.compile(r"[^\W\d]+|[%$₹]")


def negative_examples(
    labels: Collection[str], documents: Sequence[Document], *, seed: int
) -> list[Document]:
    """Returns unlabelled passages that are unlikely to contain an entity with one of `labels`.

    Args:
        labels: The new labels. If there are none, no passages are returned.
        documents: The training documents. A line is dropped if it has a word that occurs in them
            mostly inside entities with those labels. The passages have at most about as much text
            as these documents.
        seed: The random seed for choosing the passages.
    """
    if not labels:
        return []
    inside_counts, total_counts = Counter[str](), Counter[str]()
    for document in documents:
        total_counts.update(_words(document.text))
        for entity in document.entities:
            if entity.label in labels:
                inside_counts.update(_words(document.text[entity.start : entity.end]))
    cue_words = {word for word, count in inside_counts.items() if 2 * count > total_counts[word]}

    passages = _read("sentences.txt").splitlines() + _read("headings.txt").split("---\n")
    random.Random(seed).shuffle(passages)
    chosen, remaining_characters = [], sum(len(document.text) for document in documents)
    for passage in passages:
        text = "\n".join(x for x in passage.splitlines() if cue_words.isdisjoint(_words(x)))
        if remaining_characters > 0 and text.strip():
            chosen.append(Document(text))
            remaining_characters -= len(text)
    return chosen


def _read(name: str) -> str:
    """Returns a bundled file's text without its first line, which is a comment."""
    return resources.files(__package__).joinpath(name).read_text("utf-8").partition("\n")[2]


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())
