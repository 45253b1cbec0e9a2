import json

from hypothesis import given
from hypothesis import strategies as st

from .support import linked, mentions, names

HEADING = """IN THE {HIGH COURT OF KARNATAKA AT BENGALURU|COURT}
CRIMINAL PETITION NO. 412 OF 2021
(Arising out of Crl.A. No. 7 of 2019)
{DEVIKA RAO|PETITIONER} & ORS.   ...PETITIONERS
(By Sri. {Mohan Kulkarni|LAWYER}, Advocate)
VERSUS
{1. TUNGA AGRO PVT. LTD.|RESPONDENT}   ...RESPONDENT
CORAM: JUSTICE {ANAND V. HEGDE|JUDGE}
JUDGMENT
1. The petitioner was tried for an offence that is said to have been committed in the town.
"""


def test_court_bench_and_parties_are_the_cases_own():
    brief = linked(
        HEADING + "In the {Supreme Court|COURT}, {Iyer|JUDGE}, J. held that {Lalitha|PETITIONER} "
        "could not be heard to say so in the face of the record. The {Karnataka High Court|COURT} "
        "agreed.\n........J.\n(A.V. HEGDE)\n........J.\n(MEERA PAI)"
    )
    assert mentions(brief, brief["court"]) == [
        "HIGH COURT OF KARNATAKA AT BENGALURU",
        "Karnataka High Court",
    ]
    assert names(brief["case_numbers"]) == ["Criminal Petition No. 412 of 2021"]
    assert [mentions(brief, x) for x in brief["judges"]] == [
        ["ANAND V. HEGDE", "A.V. HEGDE"],
        ["MEERA PAI"],
    ]
    assert names(brief["petitioners"]) == ["DEVIKA RAO"]
    assert names(brief["respondents"]) == ["TUNGA AGRO PVT. LTD."]


def test_a_notice_above_the_heading_does_not_end_it():
    notice = "Note: this copy was made for the use of the parties and is not to be cited.\n"
    for court in ("IN THE HIGH COURT OF GOA", "HIGH COURT OF GOA", "In the High Court of Goa"):
        brief = linked(notice + court + HEADING[HEADING.index("\n") :])
        assert brief["court"]["name"].upper() == "HIGH COURT OF GOA"
        assert names(brief["case_numbers"] + brief["judges"]) == [
            "Criminal Petition No. 412 of 2021",
            "ANAND V. HEGDE",
        ]
    assert linked(notice + "FINDINGS OF THE {HIGH COURT|COURT}\n" + notice)["court"] is None


def test_a_later_name_joins_its_party_unless_that_is_ambiguous():
    later = "Smt. {D. Rao|OTHER_PERSON} paid {Tunga Agro Private Limited|ORG}. "
    brief = linked(HEADING + later)
    assert mentions(brief, brief["petitioners"][0]) == ["DEVIKA RAO", "D. Rao"]
    assert len(brief["respondents"][0]["mentions"]) == 2
    for rival in ("{Dinesh Rao|OTHER_PERSON}", "{Dinesh Rao|WITNESS}"):
        brief = linked(f"{HEADING}{later}So did {rival}.")
        assert mentions(brief, brief["petitioners"][0]) == ["DEVIKA RAO"]


def test_a_law_reports_title_gives_the_parties_and_is_no_precedent():
    brief = linked(
        "{Devika Rao and Others v State of Goa|PRECEDENT}\nSupreme Court of India\n4 May 1999\n"
        "The Judgment was delivered by: {M. Pai|JUDGE}, J.\n1. Leave is granted."
    )
    assert names(
        [brief["court"], *brief["judges"], *brief["petitioners"], *brief["respondents"]]
    ) == [*("Supreme Court of India", "M. Pai", "Devika Rao", "State of Goa")]
    assert not brief["precedents"]


def test_a_law_reports_court_is_neither_a_party_nor_the_court_below():
    brief = linked(
        "Devika Rao and another v {High Court of Judicature at Patna|COURT} and others\n"
        "Supreme Court of India\n\n4 May 1999\nC.A. 7 of 1999 (From {Patna High Court|COURT})"
        "\nThe Judgment was delivered by: {M. Pai|JUDGE}, J.\n1. Leave is granted."
    )
    assert names([brief["court"], *brief["petitioners"], *brief["respondents"]]) == [
        *("Supreme Court of India", "Devika Rao", "High Court of Judicature at Patna")
    ]


def test_other_forms_of_heading():
    brief = linked(
        "ITA No. 123/Del/2020\n(Against the order of Justice {R. Sharma|JUDGE})\n"
        "PETITIONER/ACCUSED:\nSmt. {Devika Rao|PETITIONER}\nRESPONDENTS/STATE:\n"
        "{HELP AGE TRUST|RESPONDENT}\nORDER\n1. MR. {RAO|OTHER_PERSON} CITES {IYER|JUDGE}, J. IN "
        "{A. MENON V. STATE OF UTTAR PRADESH|PRECEDENT}, {A. Menon v. State of U.P.|PRECEDENT} AND "
        "{In Re: Tunga Mills|PRECEDENT}."
    )
    assert names(brief["case_numbers"] + brief["judges"]) == ["Income Tax Appeal No. 123/Del/2020"]
    assert mentions(brief, brief["petitioners"][0]) == ["Devika Rao"]
    assert names(brief["respondents"]) == ["HELP AGE TRUST"]
    assert [len(x["mentions"]) for x in brief["precedents"]] == [2, 1]


def test_a_plain_paragraph_has_no_court_of_its_own():
    brief = linked(
        "{Devika Rao|PETITIONER} lost in the {Supreme Court|COURT} under Section 34 IPC."
    )
    assert brief["court"] is None
    assert names(brief["petitioners"]) == ["Devika Rao"]
    assert names(brief["statutes"][0]["provisions"]) == ["Section 34"]


def test_a_precedent_gathers_its_spellings_citations_and_later_mentions():
    brief = linked(
        HEADING + "See {Lalitha Menon v. State of Kerala, (2011) 19 SCC 904|PRECEDENT} : AIR 2011 "
        "SC 9001 and {Lalita Menon & Anr. Vs. The State of Kerala|PRECEDENT}. But "
        "{Anil Menon v. State of Kerala|PRECEDENT}[1] and {Anil Menon v. State of Kerala, (2015) "
        "20 SCC 1|PRECEDENT} differ. In Lalitha Menon (supra), and in Menon (supra).\n"
        "[1] (2001) 18 SCC 5"
    )
    assert [(x["name"], x["citations"], len(x["mentions"])) for x in brief["precedents"]] == [
        ("Lalitha Menon v. State of Kerala", ["(2011) 19 SCC 904", "AIR 2011 SC 9001"], 3),
        ("Anil Menon v. State of Kerala", ["(2001) 18 SCC 5"], 1),
        ("Anil Menon v. State of Kerala", ["(2015) 20 SCC 1"], 1),
    ]
    assert mentions(brief, brief["precedents"][0])[-1] == "Lalitha Menon (supra)"


WORDS = "Section Order Rule 7 of the Act Code IPC ( ) , v. VERSUS 1956 SCC supra Rao ₹ J. 'X'"
PIECES = st.sampled_from([*WORDS.split(), "\n", "\f", "  ", "\u200b", "Page 1 of 2", "BENCH:"])
LABELS = st.sampled_from(["", "", "COURT", "JUDGE", "PETITIONER", "PRECEDENT", "WITNESS"])


@given(st.lists(st.tuples(st.lists(PIECES, min_size=1).map(" ".join), LABELS), max_size=12))
def test_every_item_has_a_name_and_mentions_in_the_text(parts):
    brief = linked(" ".join(f"{{{words}|{label}}}" if label else words for words, label in parts))

    def check(value):
        if "mentions" in value:
            assert value["name"].strip() and value["mentions"]
            assert all(0 <= start < end <= len(brief["text"]) for start, end in value["mentions"])
        return value

    assert json.loads(json.dumps(brief), object_hook=check) == brief
