"""Everyday sentences of judgments, which show a tagger what a new label is not.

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
    """Sentences that are unlikely to have `labels`, with at most about as much text as `documents`.

    A sentence is left out if it has a word that `documents` mostly have inside those labels.
    """
    inside, everywhere = Counter[str](), Counter[str]()
    for document in documents:
        everywhere.update(_words(document.text))
        for entity in document.entities:
            if entity.label in labels:
                inside.update(_words(document.text[entity.start : entity.end]))
    telling = {word for word, count in inside.items() if 2 * count > everywhere[word]}

    text = resources.files(__package__).joinpath("background.txt").read_text("utf-8")
    sentences = [line for line in text.splitlines() if not line.startswith("#")]
    random.Random(seed).shuffle(sentences)
    chosen, room = [], sum(len(document.text) for document in documents)
    for sentence in sentences:
        if room > 0 and telling.isdisjoint(_words(sentence)):
            chosen.append(Document(sentence))
            room -= len(sentence)
    return chosen


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())
