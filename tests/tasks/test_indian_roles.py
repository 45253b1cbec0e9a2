"""The shipped preset, on an invented judgment."""

import textwrap

import pytest

import legal_keras as lk
from legal_keras import presets
from legal_keras.saving.model_card import CARD

from ..samples import JUDGMENT


@pytest.fixture(scope="module")
def tagger():
    return lk.load("indian_roles")


def role_at(document, words):
    offset = document.text.index(words)
    return next(x.label for x in document.sentences if x.start <= offset < x.end)


def test_it_is_small_and_has_a_card_that_covers_every_label(tagger):
    card = (presets.locate("indian_roles") / CARD).read_text(encoding="utf-8")
    assert presets.mebibytes("indian_roles") <= 8
    assert len(tagger.labels) == 13
    assert all(f"| {label} " in card for label in tagger.labels)


@pytest.mark.parametrize("layout", ["as it is", "CRLF", "narrow"])
def test_a_whole_judgment(tagger, layout):
    narrow = "\n\n".join(textwrap.fill(x, 50) for x in JUDGMENT.split("\n\n"))
    text = {"CRLF": JUDGMENT.replace("\n", "\r\n"), "narrow": narrow}.get(layout, JUDGMENT)
    [document] = tagger.predict([text])
    roles = {
        "KARNATAKA": "PREAMBLE",
        "Mandya": "FAC",
        "submits": "ARG_PETITIONER",
        "arises": "ISSUE",
        "Lalitha": "PRE_RELIED",
        "result,": "RPC",
    }
    assert {words: role_at(document, words) for words in roles} == roles
