"""Invented documents for the tests."""

import random
import re
from pathlib import Path

import pytest

from legal_keras import Document, Entity

ROOT = Path(__file__).parents[1]
JUDGMENT_FILE = ROOT / "examples" / "judgment.txt"
JUDGMENT = JUDGMENT_FILE.read_text(encoding="utf-8")
SENTENCE = "He was convicted under Section 302 of the Indian Penal Code."
AWKWARD = f"\ufeff₹500 जुर्माना 👩‍⚖️ co\xadaccused\r\n\r\n{SENTENCE}\r\n𝔸\x00 {SENTENCE}"  # noqa: RUF001


def marked(markup):
    """A document from text such as "paid [Rs 5|AMOUNT]"."""
    text, entities = "", []
    for plain, inside, label in re.findall(r"([^\[]*)(?:\[([^|]*)\|([^\]]*)\])?", markup):
        text += plain
        if label:
            entities.append(Entity(len(text), len(text) + len(inside), label, inside))
            text += inside
    return Document(text, entities)


def toy_documents(count, seed=0):
    rng = random.Random(seed)
    forms = [
        "The [{city} High Court|COURT] awarded [Rs {n}|AMOUNT] as costs.",
        "A fine of [Rs {n}|AMOUNT] was paid on day {n}.",
        "The appeal lies to the [{city} High Court|COURT].",
    ]
    cities = ["Delhi", "Bombay", "Madras", "Patna"]
    return [
        marked(rng.choice(forms).format(city=rng.choice(cities), n=rng.randint(10, 999)))
        for _ in range(count)
    ]


def spans(document):
    return [(entity.start, entity.end, entity.label) for entity in document.entities]


def found(document):
    return [(entity.label, entity.text) for entity in document.entities]


def assert_same_answers(got, want):
    assert [(d.text, d.id, spans(d)) for d in got] == [(d.text, d.id, spans(d)) for d in want]
    scores = [[e.score for d in documents for e in d.entities] for documents in (got, want)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-4)
