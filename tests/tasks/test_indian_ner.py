"""The shipped preset, on invented texts."""

import pytest

import legal_keras as lk
from legal_keras import presets
from legal_keras.saving.model_card import CARD

from ..samples import AWKWARD, JUDGMENT, SENTENCE, assert_same_answers, found, spans

IN_SENTENCE = [("PROVISION", "Section 302"), ("STATUTE", "Indian Penal Code")]


def test_it_is_small_and_has_a_card_that_covers_every_label(preset):
    folder = presets.locate("indian_ner")
    assert sum(file.stat().st_size for file in folder.iterdir()) <= 12 * 2**20
    card = (folder / CARD).read_text(encoding="utf-8")
    assert len(preset.labels) == 14
    assert all(f"| {label} " in card for label in preset.labels)


@pytest.mark.every_backend
def test_a_whole_judgment(preset):
    assert set(found(preset.predict([JUDGMENT])[0])) >= {
        ("COURT", "HIGH COURT OF KARNATAKA AT BENGALURU"),
        ("PETITIONER", "DEVIKA RAO"),
        ("RESPONDENT", "TUNGA AGRO TRADERS PVT. LTD."),
        ("LAWYER", "Mohan Kulkarni"),
        ("JUDGE", "ANAND V. HEGDE"),
        ("STATUTE", "Negotiable\nInstruments Act, 1881"),
        ("DATE", "14 March 2021"),
    }


def test_those_who_sign_are_judges(preset):
    text = (
        "No costs.\n\n..........J.\n[MEERA S. TALWAR]\n\n..........J.\n[K.P. NAMBIAR]\nNEW DELHI;"
    )
    judges = [name for label, name in found(preset.predict([text])[0]) if label == "JUDGE"]
    assert judges == ["MEERA S. TALWAR", "K.P. NAMBIAR"]


@pytest.mark.parametrize("provision", ["Order 7 Rule 10", "s 15"])
def test_a_plain_paragraph_keeps_its_provision_whole(provision, preset):
    text = f"The plaint was returned under {provision} of the Code of Civil Procedure."
    want = [("PROVISION", provision), ("STATUTE", "Code of Civil Procedure")]
    assert found(preset.predict([text])[0]) == want


@pytest.mark.parametrize("prefix", ["", "\ud83d "])
def test_offsets_index_the_text_as_given(prefix, preset):
    [document] = preset.predict([prefix + AWKWARD])
    assert document.text == prefix + AWKWARD
    assert [pair for pair in found(document) if pair in IN_SENTENCE] == IN_SENTENCE * 2


def test_line_ends_do_not_matter(preset):
    unix, windows = preset.predict([JUDGMENT, JUDGMENT.replace("\n", "\r\n")])
    assert [(label, text.replace("\r", "")) for label, text in found(windows)] == found(unix)


@pytest.mark.every_backend
def test_an_answer_does_not_depend_on_its_batch(preset):
    texts = ["", SENTENCE, "a", " \n", JUDGMENT * 3, lk.Document(SENTENCE, id="x")]
    together = preset.predict(texts)
    assert_same_answers(together, [preset.predict([text])[0] for text in texts])
    assert [spans(together[row]) for row in (0, 2, 3)] == [[], [], []]
    assert together[-1].id == "x"
    assert preset.predict([]) == []


def test_every_entity_of_a_long_document_is_found_once(preset):
    text = "".join(f"{SENTENCE} It was {'very ' * (n % 5)}late.\n\n" for n in range(2000))
    assert found(preset.predict([text])[0]) == IN_SENTENCE * 2000
