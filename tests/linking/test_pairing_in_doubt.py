"""Statutes' names, and the provisions that are cited without one. The texts are invented."""

import pytest

from .support import linked, mentions, names
from .test_statutes import ARMS, CONSTITUTION, CRPC, IPC, NI, pairs

SEEDS, TAX = "Goa Seed Growers Act, 1990", "Income-tax Act, 1961"
THRICE = f"Section 20 of the {SEEDS} ('the Act'), Section 21 of the Act, Section 22 of the Act. "
BNS, BNSS = "Bharatiya Nyaya Sanhita, 2023", "Bharatiya Nagarik Suraksha Sanhita, 2023"


@pytest.mark.parametrize(
    ("before", "name"),
    [
        ("Is she liable?\nHeadnotes\n", NI),
        ("Is she liable? Headnotes ", NI),
        ("List of Acts\n", NI),
        ("It is so.\nRelevant Law\n", SEEDS),
        ("It arose under the\n", SEEDS.replace(" ", "\n", 1)),
        ("It is so.\n", "Maharashtra Agricultural Produce\nMarketing Committees Act, 1990"),
    ],
)
def test_a_heading_above_a_title_is_no_part_of_it(before, name):
    whole = name.replace("\n", " ")
    brief = linked(f"{before[:-9]}{{{before[-9:]}{name}|STATUTE}} - s.138. See the {whole}.")
    assert [(x["name"], names(x["provisions"])) for x in brief["statutes"]] == [
        (whole, ["Section 138"])
    ]


def test_an_amending_act_stands_once_under_the_year_of_its_title():
    brief = linked(
        "The Arbitration and Conciliation Act, 1996 was changed by the Arbitration\nand "
        "Conciliation (Amendment) Act (Act 3 of 2016). See Section 26 of the Amendment Act (Act 3 "
        "of 2016). The Amendment Act of 2015 spares it, as does the 2015 Amending Act. We read the "
        "Arbitration and Conciliation (Amendment) Act of 2015 and Section 9 of Act 3 of 2016 so."
    )
    principal, amending = brief["statutes"]
    assert principal["name"] == "Arbitration and Conciliation Act, 1996"
    assert amending["name"] == "Arbitration and Conciliation (Amendment) Act, 2015"
    assert len(mentions(brief, amending)) == 6
    assert names(amending["provisions"]) == ["Section 26", "Section 9"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        # An Act's number has the year of its assent.
        ("Section 125 of the Code of Criminal Procedure (2 of 1974)", {f"{CRPC}, 1973": "125"}),
        (
            "Section 2 of the Seed (Amendment) Act, 2015 and Section 3 of the Seed "
            "(Amendment) Act, 2016",
            {"Seed (Amendment) Act, 2015": "2", "Seed (Amendment) Act, 2016": "3"},
        ),
        # Square brackets are a sub-section, unless there is such a footnote.
        ("Section 25[1] and Section 27[1][a] of the Arms Act", {ARMS: "25(1) 27(1)(a)"}),
        ("Section 25[1] of the Arms Act applies.\n[1] As amended.", {ARMS: "25"}),
        ("Section 366 of Cr. P C and Section 91 Cr PC", {CRPC: "366 91"}),
        # The codes of 2023
        ("u/s 318(4)/336(3) r/w 3(5) of B.N.S., 2023", {BNS: "318(4) 336(3) 3(5)"}),
        ("Section 482 Cr.P.C. (now Section 528 B.N.S.S.)", {CRPC: "482", BNSS: "528"}),
        ("Section 483 of the Bhartiya Nagrik Suraksha Samhita", {BNSS: "483"}),
        ("Section 64 of Bharathiya Nyaya Sanhitha, 2023", {BNS: "64"}),
        (
            "Section 109 BNS and Section 35 BNSS. Bail under Section 483",
            {BNS: "109", BNSS: "35 483"},
        ),
        ("The CrPC gave way to the BNSS. Section 482 is invoked.", {None: "482"}),
        # The main statute has a provision only if no other is named beside it.
        (f"{THRICE}Section 30 is clear. The Act says so.", {SEEDS: "20 21 22 30"}),
        (f"{THRICE}The Arms Act differs. Section 30 is clear.", {SEEDS: "20 21 22", None: "30"}),
        (f"{THRICE}So does Section 30 of the Act of 1959.", {SEEDS: "20 21 22", None: "30"}),
        (f"{THRICE}So does Section 30 HAMA.", {SEEDS: "20 21 22", None: "30"}),
        (
            f"Section 2(1)(f) of the {SEEDS} ('the Act'), Section 2(1)(i) of the Act. Section 2(d) "
            "of the Contract Act. A void one is in Section 2(g). See Section 2(1)(q) of the Act.",
            {SEEDS: "2(1)(f) 2(1)(i) 2(1)(q)", "Indian Contract Act, 1872": "2(d)", None: "2(g)"},
        ),
        (
            "Section 3 of the Arms Act. The Indian Contract Act, 1872 differs. Section 3 says so.",
            {ARMS: "3", None: "3"},
        ),
        (
            f"The IPC is no guide. Section 148 of the {TAX} applies, as does Section 147.",
            {TAX: "148", None: "147"},
        ),
        (
            "Section 420 IPC. See Section 156 of the Code and Section 155 of the Code.",
            {IPC: "420", CRPC: "156 155"},
        ),
        ("The Goa Seed Rules, 1991 apply. Rule 4 is clear.", {"Goa Seed Rules, 1991": "Rule 4"}),
        (f"The Goa Seed Rules, 1991 apply. {'So it is. ' * 120}Rule 4 is clear.", {None: "Rule 4"}),
        ("The bill is due under Article 10.", {None: "Article 10"}),
        ("The Constitution names it. See Article 1.", {CONSTITUTION: "Article 1"}),
        ("See Article 131 in the Schedule to the Act.", {None: "Article 131"}),
    ],
)
def test_a_provision_is_paired_unless_its_statute_is_in_doubt(text, expected):
    assert pairs(text) == expected
