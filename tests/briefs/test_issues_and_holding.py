"""The issues and the holding, from sentences whose roles are given. The judgments are invented."""

import re

import pytest

from legal_keras.briefs.decision import read_decision
from legal_keras.briefs.decision.law_report import blank_editorial_matter, read_law_report
from legal_keras.data.sentences import Sentence

QUESTION = "Whether the notice to quit was served on the tenant?"
REASON = "A notice that was never served cannot end the lease of the tenant."
ORDER = "The appeal is allowed."
REPORT = f"""[2031] 9 S.C.R. 941
Ira Wagle v. Tarun Sathe
(Civil Appeal No. 9041 of 2031)
Issue for Consideration
The landlord sued the tenant. Whether the notice was served; Can a
lease end without one.
Headnotes†
Lease \u2013 Notice \u2013 Service:
Held: A notice must reach the tenant \u2013 Posting it is not enough. [Para 4]
Lease \u2013 Whether a lease ends without a notice:
Held: No \u2013 The Act requires one. [Paras 5, 6]
Case Law Cited
Rao v. Pai [2030] 1 SCR 9 \u2013 relied on.
Judgment / Order of the Supreme Court
1. The tenant appeals. {ORDER}
Result of the case: Appeal allowed.
†Headnotes prepared by: Asha Kamat"""


def decide(*lines):
    """Returns the issues and the holding of lines that are written as "ROLE The sentence"."""
    text, sentences = "", []
    for line in ("PREAMBLE Civil Appeal No. 9041 of 2031.", *lines):
        label, words = line.split(" ", 1)
        sentences.append(Sentence(len(text), len(text) + len(words), label))
        text += words + "\n"
    _, issues, holding = read_decision(text, sentences)
    return [text[x.start : x.end] for x in issues], [
        (x.label, text[x.start : x.end]) for x in holding
    ]


@pytest.mark.parametrize(
    "line",
    [
        f"ISSUE {QUESTION}",
        "ISSUE The controversy relates to the service of a notice to quit.",
        "FAC The short question for our consideration is whether the lease has ended.",
        "ANALYSIS We are called upon to decide whether the lease has ended.",
    ],
)
def test_an_issue_is_found_by_its_role_or_its_wording(line):
    assert decide(line)[0] == [line.split(" ", 1)[1]]


@pytest.mark.parametrize(
    "lines",
    [
        ["FAC The trial court framed the following issues:", f"ISSUE {QUESTION}"],
        ["ISSUE In that case the question was whether a notice had been served."],
        ["PRE_RELIED The question for consideration is whether a notice had been served."],
        ['ANALYSIS It said: "So it is.', 'ISSUE The question before us is whether it was served."'],
        ["ANALYSIS Counsel submits that the only question is whether it was served."],
        ["ISSUE Whether Reporters of local papers may be allowed to see the judgment?"],
        ["ISSUE What order?", "ISSUE and whether it was served on the tenant at all?"],
        ["ISSUE The learned APTEL framed the following issue: whether it was served at all?"],
        ["ISSUE The core issues for the consideration of this Court are: -"],
        ["ISSUE Before turning to the issue at hand, it is necessary to read the lease."],
        ["ISSUE The following questions arise for our consideration:"],
    ],
)
def test_another_courts_issue_a_form_and_a_fragment_are_left_out(lines):
    assert decide(*lines)[0] == []


def test_a_list_of_questions_is_read_once():
    second = "(ii) Can the landlord recover rent for the years since?"
    lines = ["FAC The following questions arise for our consideration:", f"FAC (i) {QUESTION}"]
    issues, _ = decide(*lines, f"FAC {second}", "FAC It rained.", f"ANALYSIS {QUESTION}")
    assert issues == [f"(i) {QUESTION}", second]
    assert decide(f"ISSUE {QUESTION}", f"ISSUE 7. {QUESTION}")[0] == [QUESTION]


def test_the_holding_is_the_reasons_and_the_ruling_without_formulas():
    conclusion = "We therefore hold that the lease of the shop has not come to an end."
    relief = "The decree for eviction is set aside."
    _, holding = decide(
        'ANALYSIS It said: "So it is.',
        'RATIO We hold that any notice will do for the purposes of this Act."',
        f"RATIO {REASON}",
        f"ANALYSIS {conclusion}",
        "RATIO We do so for these reasons:",
        f"NONE {ORDER}",
        f"RPC {relief}",
        "RPC The parties are directed to bear their own costs.",
        "RPC Pending applications, if any, are dismissed and stand disposed of.",
        "RPC ..........J. (Ira Wagle) New Delhi, 4 May 2031",
        "NONE SATHE, J. I regret that I cannot agree with my brother Wagle.",
        "RATIO A notice that is posted to the right address has been served in law.",
        "RPC I would dismiss the appeal.",
    )
    assert holding == [("RATIO", REASON), ("RATIO", conclusion), ("RPC", ORDER), ("RPC", relief)]


def test_signatures_are_cut_from_the_order():
    assert decide(f"NONE {ORDER} ..……..J. (Ira Wagle) New Delhi")[1] == [("RPC", ORDER)]


def test_a_long_holding_keeps_its_last_reasons_and_its_order():
    reasons = [" ".join(f"W{n}x{word}" for word in range(70)) + "." for n in range(20)]
    _, holding = decide(*(f"RATIO {x}" for x in reasons), f"RPC {ORDER}")
    assert [words for _, words in holding] == [*reasons[-3:], ORDER]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_report_prints_the_issues_and_the_reasons(line_end):
    text = REPORT.replace("\n", line_end)
    start = text.index(ORDER)
    _, issues, holding = read_decision(text, [Sentence(start, start + len(ORDER), "RPC")])
    assert [re.sub(r"\s+", " ", text[x.start : x.end]) for x in issues + holding] == [
        "Whether the notice was served;",
        "Can a lease end without one.",
        "A notice must reach the tenant \u2013 Posting it is not enough.",
        "Whether a lease ends without a notice: Held: No \u2013 The Act requires one.",
        ORDER,
    ]


def test_a_long_headnote_gives_its_opening_and_its_conclusion():
    clauses = [f"Clause {n} tells of the lease and the rent" for n in range(100)]
    text = re.sub(r"(?s)Held.*(?=\nCase Law)", "Held: " + " \u2013 ".join(clauses), REPORT)
    first, last = (text[x.start : x.end] for x in read_decision(text).holding)
    assert first.startswith(clauses[0]) and last.endswith(clauses[-1])
    assert len(f"{first} {last}".replace("\u2013", "").split()) <= 400


def test_the_editors_words_are_blanked_in_place():
    blanked = blank_editorial_matter(REPORT, read_law_report(REPORT))
    assert len(blanked) == len(REPORT) and blanked.index(ORDER) == REPORT.index(ORDER)
    heading = REPORT[: REPORT.index("Issue for")]
    assert blanked.split() == f"{heading} 1. The tenant appeals. {ORDER}".split()
    assert blank_editorial_matter(heading, read_law_report(heading)) == heading
