"""Everyday sentences and headings of judgments, which show a tagger what a new label is not.

A few dozen marked sentences have few look-alikes. A tagger that learns sums of money from them
alone also takes "Ex.P-14" and "P.W.3" for sums.
"""

import random
import re
from collections import Counter
from collections.abc import Collection, Sequence
from importlib import resources

from legal_keras.data.records import Document

_WORD = re.compile(r"[^\W\d]+|[%$₹]")


def background_for(
    labels: Collection[str], documents: Sequence[Document], *, seed: int
) -> list[Document]:
    """Passages that are unlikely to have `labels`, with at most about as much text as `documents`.

    A line is left out if it has a word that `documents` mostly have inside those labels.
    With no labels, there is nothing to show.
    """
    if not labels:
        return []
    inside, everywhere = Counter[str](), Counter[str]()
    for document in documents:
        everywhere.update(_words(document.text))
        for entity in document.entities:
            if entity.label in labels:
                inside.update(_words(document.text[entity.start : entity.end]))
    telling = {word for word, count in inside.items() if 2 * count > everywhere[word]}

    passages = _read("sentences.txt").splitlines() + _read("headings.txt").split("---\n")
    random.Random(seed).shuffle(passages)
    chosen, room = [], sum(len(document.text) for document in documents)
    for passage in passages:
        text = "\n".join(x for x in passage.splitlines() if telling.isdisjoint(_words(x)))
        if room > 0 and text.strip():
            chosen.append(Document(text))
            room -= len(text)
    return chosen


def _read(name: str) -> str:
    """A file's text after its first line, which is a comment."""
    return resources.files(__package__).joinpath(name).read_text("utf-8").partition("\n")[2]


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())
