"""What a court did with the cases that it cites. All the cases are invented."""

import pytest

from .support import linked, mentions
from .test_precedents import HEADING

CASE = "{Meera Pai v. State of Goa, (2031) 4 SCC 970|PRECEDENT}"
TITLE = "{Anil Rao|PETITIONER}\nv.\n{State of Kerala|RESPONDENT}\n"


def treatments(text):
    """Each precedent's treatment, with the words that say it."""
    brief = linked(text)
    found = [x["treatment"] for x in brief["precedents"]]
    return [x and (x["name"], *mentions(brief, x)) for x in found]


def test_a_reports_list_names_its_cases_and_labels_each_group():
    assert treatments(
        f"{TITLE}Case Law Cited\n{CASE}; Tunga Mills v. Its Workmen,\nWrit Petition No. 12 of 2031 "
        "\u2013 Relied\non.\nKamath v. Nayak [2030] 1 SCR 901 \u2013 set at rest.\n"
        "Devika Rao v. Joshi (2029) 2 SCC 902 \u2013 held inapplicable.\nList of Acts\nJudgment\n"
        "1. We follow Devika Rao (supra) on costs."
    ) == [
        ("relied on", "Relied\non"),
        ("relied on", "Relied\non"),
        None,
        ("held inapplicable", "held inapplicable"),
    ]


@pytest.mark.parametrize("line_break", ["\n", "\r\n", " "])
@pytest.mark.parametrize("after", ["", "List of Acts"])
def test_a_list_is_read_however_its_lines_break(line_break, after):
    lines = [TITLE.strip(), "Case Law Cited", f"{CASE} \u2013 followed.", after]
    assert treatments(line_break.join(lines)) == [("followed", "followed")]


def test_a_headnotes_label_stops_at_running_text():
    assert treatments(
        f"{TITLE}HEADNOTE:\nThe High Court thought that it was bound by {CASE}, and so it "
        "refused the claim, which was wrong.\nKamath v. Nayak, [2030] 1 S.C.R. 901 and Devika Rao "
        "v. Joshi, 902 I.T.R. 35, not followed.\nJUDGMENT:\nThe appeal is allowed."
    ) == [None, ("not followed", "not followed"), ("not followed", "not followed")]


@pytest.mark.parametrize(
    ("sentence", "name", "words"),
    [
        ("We respectfully follow the decision of this Court in %s.", "followed", "follow"),
        ("Respectfully following %s, we allow the appeal.", "followed", "following"),
        ("It was settled in %s, which we follow.", "followed", "follow"),
        ("For this we rely upon the judgment in %s.", "relied on", "rely upon"),
        ("I am fortified in my view by %s.", "relied on", "am fortified in my view by"),
        (
            "The decision in %s, cited by counsel, is clearly distinguishable.",
            "distinguished",
            "distinguishable",
        ),
        ("Reliance placed on %s is misplaced.", "held inapplicable", "misplaced"),
        ("Accordingly, %s stands overruled.", "overruled", "overruled"),
        (
            "We are unable to agree with the view taken in %s.",
            "not followed",
            "are unable to agree with",
        ),
        ("We may usefully refer to %s.", "referred to", "refer to"),
        (
            "In %s, this Court held that delay bars a suit. We follow that decision.",
            "followed",
            "follow",
        ),
        (
            "In %s, delay barred a suit. It was further held that costs follow. "
            "We follow that ruling.",
            "followed",
            "follow",
        ),
        (
            "In the case of %s, it was held that delay bars a suit.\n3. I respectfully agree with "
            "the said view, and dismiss the suit.",
            "agreed with",
            "agree with",
        ),
    ],
)
def test_the_courts_plain_words_give_a_treatment(sentence, name, words):
    assert treatments(f"{HEADING}2. {sentence % CASE}") == [(name, words)]


@pytest.mark.parametrize(
    "sentence",
    [
        "Counsel relied on %s.",
        "Reliance is placed on %s.",
        "The High Court followed %s.",
        "Relying on %s, the High Court dismissed the suit.",
        "Following %s, he submits that the suit is barred.",
        "He submits that the decision in %s is distinguishable.",
        "He submits that the suit is in time. The decision in %s is distinguishable.",
        "The High Court held that the suit is in time. The decision in %s is distinguishable.",
        "He submits that this Court held so before. The decision in %s is distinguishable.",
        "In %s, delay barred a suit. The Tribunal thought otherwise. We agree with that view.",
        "In %s, it was held that delay bars a suit. Mulla differs. We do not agree with that view.",
        "In %s, delay barred a suit under the CPC. A later Bench differed. We follow that ruling.",
        "In %s, delay barred a suit.\n3. The umpire ignored it. We cannot agree with that view.",
        "In %s, delay barred a suit, but the arbitrator differed. We cannot agree with that view.",
        "The High Court gave the following reasons. The decision in %s has no application.",
        "The tenant's case is simple. The decision in %s is distinguishable.",
        "The grounds of appeal are these. The decision in %s is per incuriam.",
        "In %s, this Court rejected the view that delay bars a suit. We disagree with that view.",
        "The High Court declined to apply %s. We agree with that decision.",
        "In %s, delay barred a suit. We follow that decision only in part.",
        "In %s, delay barred a suit. He asks that we follow that decision.",
        'In %s, this Court said: "Delay bars a suit. We follow that ruling."',
        "He asks that we follow %s.",
        "If we follow %s, the suit is barred.",
        "We disagree with the High Court that %s has no bearing.",
        "We disagree with the High Court on %s.",
        "We need not rely on %s.",
        "We agree with the dissent in %s.",
        "The decision in %s is not distinguishable.",
        "The decision in %s was overruled in 2033.",
        "The decision in %s stands overruled by a larger Bench.",
        "Whether %s is per incuriam is left open.",
        'The Full Bench said: "The rule is harsh. We overrule the decision in %s."',
        "The rule is old (%s, relied on).",
        "We follow %s. We overrule Meera Pai (supra).",
    ],
)
def test_other_words_give_none(sentence):
    assert treatments(f"{HEADING}2. {sentence % CASE}") == [None]


@pytest.mark.parametrize(
    "holding", ["this Court held", "the Supreme Court has observed", "it was held"]
)
def test_what_one_case_held_does_not_hide_the_treatment_of_the_next(holding):
    assert treatments(
        f"{HEADING}2. In {CASE}, {holding} that delay bars a suit. "
        "The decision in {Kamath v. Nayak|PRECEDENT} is distinguishable."
    ) == [None, ("distinguished", "distinguishable")]


def test_that_decision_is_the_case_that_was_named_last():
    assert treatments(
        f"{HEADING}2. In {CASE}, delay barred a suit. In {{Kamath v. Nayak|PRECEDENT}}, it did "
        "not. We follow that decision."
    ) == [None, ("followed", "follow")]


def test_one_sentence_treats_a_list_of_short_names():
    assert treatments(
        f"{HEADING}2. He cites {CASE}, and {{Kamath v. Nayak|PRECEDENT}} and "
        "{Rao v. Joshi|PRECEDENT}.\n3. In our view, Meera Pai (supra) and Kamath (supra) "
        "have no application."
    ) == [("held inapplicable", "have no application")] * 2 + [None]
