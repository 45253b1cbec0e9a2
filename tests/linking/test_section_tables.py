"""Provisions' headings, and their counterparts between the old and the new criminal codes."""

from importlib.resources import files

import pytest

from legal_keras.linking.statutes.section_tables import counterparts, section_heading

from .support import linked

IPC, BNS = "Indian Penal Code, 1860", "Bharatiya Nyaya Sanhita, 2023"
BNSS, BSA = "Bharatiya Nagarik Suraksha Sanhita, 2023", "Bharatiya Sakshya Adhiniyam, 2023"
CRPC = "Code of Criminal Procedure, 1973"
INHERENT_POWERS = "Saving of inherent powers of High Court"


def provision(text):
    """The heading and the counterparts of the first provision in a text."""
    first = next(x for statute in linked(text)["statutes"] for x in statute["provisions"])
    others = [(x["statute"], x["name"].removeprefix("Section ")) for x in first["counterparts"]]
    return first["heading"], others


@pytest.mark.parametrize(
    ("text", "heading", "others"),
    [
        ("Section 302 IPC", "Punishment for murder", [(BNS, "103(1)")]),
        ("Section 103 BNS", "Punishment for murder", [(IPC, "302")]),
        ("Section 103(2) BNS", "Punishment for murder", []),  # Murder by a mob is a new offence.
        ("Section 318(4) BNS", "Cheating", [(IPC, "420")]),
        ("Section 318 BNS", "Cheating", [(IPC, x) for x in ("415", "417", "418", "420")]),
        ("Section 351(2) BNS", "Criminal intimidation", [(IPC, "506")]),
        ("Section 120-B IPC", "Punishment of criminal conspiracy", [(BNS, "61(2)")]),
        ("Section 498(a) IPC", None, []),
        ("Section 482 CrPC", INHERENT_POWERS, [(BNSS, "528")]),
        ("Section 528 BNSS", INHERENT_POWERS, [(CRPC, "482")]),
        (
            "Section 65B(4) of the Evidence Act",
            "Admissibility of electronic records",
            [(BSA, "63")],
        ),
        ("Article 21", "Protection of life and personal liberty", []),
        ("Section 11 CPC", "Res judicata", []),
        ("Order 7 Rule 11 CPC", None, []),
        ("Section 25 of the Arms Act, 1959", None, []),
        ("Section 149 of the Motor Vehicles Act, 1988", None, []),  # It was renumbered.
    ],
)
def test_a_provision_has_its_heading_and_its_counterparts(text, heading, others):
    assert provision(text) == (heading, others)


@pytest.mark.parametrize(
    "text",
    [
        "Section 482 of the Code of Criminal Procedure, 1898",
        "On 4 May 1961 he paid Rs. 2000 under Section 482 Cr.P.C.",
        "Appeal No. 9 of 1976 is under Section 482 Cr.P.C.",
        "On 4 May 2021 he cited Section 482 Cr.P.C., as it stood in 1898.",
        "On 4 May 2021 he cited Section 482 Cr.P.C. and the old Code.",
        "Section 12 of the Consumer Protection Act, 1986",
        "On 4 May 2024 he cited Section 12 of the Consumer Protection Act.",
        "On 4 May 2024 he cited Section 12 of the Consumer Protection Act, and then the Consumer "
        "Protection Act, 2019.",
        "On 4 May 1985 he cited Section 110 of the Motor Vehicles Act.",
        "IN THE HIGH COURT OF KERALA\nDated: 4 May 1961\nJUDGMENT\n1. The lease, which ends in "
        "2060, was the subject of a petition that he filed under Section 482 Cr.P.C.",
        "Section 302 of the Ranbir Penal Code",
    ],
)
def test_an_act_that_may_be_of_another_year_has_no_headings(text):
    assert provision(text) == (None, [])


def test_a_recent_judgment_means_the_code_in_force():
    assert provision("On 4 May 2021 he cited Section 482 Cr.P.C.")[0] == INHERENT_POWERS


def test_every_counterpart_has_a_heading_and_leads_back():
    table = (files("legal_keras.linking.statutes") / "counterparts.tsv").read_text("utf-8")
    rows = [line.split("\t") for line in table.splitlines() if not line.startswith("#")]
    assert len(rows) > 1000
    for old_code, old, new_code, new in rows:
        assert section_heading(old_code, f"Section {old}"), old
        assert section_heading(new_code, f"Section {new}"), new
        back = counterparts(new_code, f"Section {new}")
        assert {"statute": old_code, "name": f"Section {old}"} in back
