"""A brief is put together from the models' answers. The judgment is invented."""

import pytest

import legal_keras as lk
from legal_keras.errors import InputError, ModelError

from ..cli.stand_in import RoleStandIn, StandIn
from .test_issues_and_holding import ORDER, QUESTION, REPORT

FACTS = "The landlord sued under Section 13 when the tenant paid no rent for a year."
JUDGMENT = f"Civil Appeal No. 9041 of 2031\n{FACTS}\n{QUESTION}\n{ORDER}"


def brief_of(document, *arguments, roles=None):
    return lk.brief(document, StandIn(), *arguments, roles=roles or RoleStandIn())


def texts(passages):
    return [passage["text"] for passage in passages]


def test_each_part_points_at_the_text():
    brief = brief_of(JUDGMENT)
    at = JUDGMENT.index(ORDER)
    assert brief["outcome"] == {"name": "allowed", "mentions": [[at, len(JUDGMENT)]]}
    assert brief["holding"] == [{"start": at, "end": len(JUDGMENT), "text": ORDER, "role": "RPC"}]
    assert texts(brief["issues"]) == [QUESTION]
    assert {FACTS, QUESTION, ORDER} <= set(texts(brief["summary"]))
    assert [JUDGMENT[x["start"] : x["end"]] for x in brief["sentences"]] == JUDGMENT.splitlines()


def test_the_summary_keeps_to_its_length():
    assert 0 < len(" ".join(texts(brief_of(JUDGMENT, 12)["summary"])).split()) <= 12


@pytest.mark.parametrize("words", [0, -1, 2.5, "300", None, True])
def test_a_bad_length_is_refused(words):
    with pytest.raises(InputError, match="summary_words must be a whole number above 0, got"):
        brief_of(JUDGMENT, words)


def test_a_page_header_is_hidden_from_the_models_and_stays_in_a_passage():
    order = "The appeal is\nPage 1 of 2\nallowed."
    text = JUDGMENT.replace(ORDER, order) + "\nPage 2 of 2"
    brief = brief_of(text, roles=(roles := RoleStandIn()))
    assert "Page" not in roles.texts[0]
    assert [text[slice(*span)] for span in brief["outcome"]["mentions"]] == [order]


def test_a_reports_headnotes_are_no_part_of_the_summary():
    brief = brief_of(REPORT, roles=(roles := RoleStandIn()))
    assert "Held" not in roles.texts[0] and "Held" not in "".join(texts(brief["summary"]))
    assert texts(brief["issues"])[0] == "Whether the notice was served;"


def test_a_document_keeps_its_entities_and_still_gets_roles():
    at = JUDGMENT.index("Section 13")
    document = lk.Document(JUDGMENT, [lk.Entity(at, at + 10, "PROVISION")])
    brief = lk.brief(document, "no such model", roles=RoleStandIn())
    assert brief["unpaired_provisions"][0]["name"] == "Section 13" and brief["issues"]


def test_a_model_of_another_task_is_refused():
    class Tagger:
        def predict(self, texts):
            return [lk.Document(text) for text in texts]

    with pytest.raises(ModelError, match="predicts roles, but this one gives a Document"):
        brief_of(JUDGMENT, roles=Tagger())


def test_another_language_is_refused_before_any_model_opens():
    with pytest.raises(InputError, match="reads only English"):
        lk.brief("जमानत स्वीकार की जाती है।", "no such model")
