"""Invented judgments whose sentences have roles, and a way to compare a role model's answers."""

import json
import random
from dataclasses import replace

import pytest

from legal_keras.data import RoleDocument, Sentence

PHRASES = {
    "FAC": ["The tenant took the shop in 1998.", "He paid Rs. 500 as rent."],
    "ISSUE": ["Whether notice was served?", "Whether arrears are due?"],
    "RPC": ["We allow this appeal.", "We award no costs."],
}


def toy_judgments(count, seed=0):
    """Returns judgments with one to three sentences of each role."""
    rng, documents = random.Random(seed), []
    for number in range(count):
        text, sentences = "", []
        for label, phrases in PHRASES.items():
            for phrase in rng.choices(phrases, k=rng.randint(1, 3)):
                sentences.append(Sentence(len(text), len(text) + len(phrase), label))
                text += phrase + rng.choice([" ", "\n", "\r\n\r\n"])
        documents.append(RoleDocument(text, sentences, number))
    return documents


def write_judgments(path, documents):
    path.write_text("".join(json.dumps(x.to_dict()) + "\n" for x in documents))
    return path


def roughly(documents):
    """Returns documents that equal any with the same sentences, and scores within rounding."""

    def loose(sentence):
        return replace(sentence, score=pytest.approx(sentence.score, abs=1e-4))

    return [replace(x, sentences=[*map(loose, x.sentences)]) for x in documents]
