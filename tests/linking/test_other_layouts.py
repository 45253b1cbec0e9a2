"""Layouts of web pages, district courts and tribunals. All the judgments are invented."""

import pytest

from legal_keras.data.formats.headers_footers import mask_headers_footers

from .support import linked, names
from .test_precedents import HEADING

CASE = "{Meera Pai v. State of Goa, (2031) 4 SCC 970|PRECEDENT}"
BODY = "\nJUDGMENT\n1. The cheque was returned by the bank for want of funds in the account.\n"


def precedents(text):
    return [(x["name"], *x["citations"]) for x in linked(HEADING + text)["precedents"]]


def shown(text):
    masked = mask_headers_footers(text)
    assert len(masked) == len(text)
    return " ".join(masked.replace("\u200b", "").split())


def test_footnotes_that_are_run_into_a_paragraph_go_to_their_cases():
    assert precedents(
        "He relied on {Meera Pai v. Tunga Mills and Others 1|PRECEDENT}, and on "
        "{Anil Kamath v. Devika Joshi2|PRECEDENT}. He 1 {(2031) 6 SCC 978|PRECEDENT} "
        "2 {(2032) 2 SCC 920|PRECEDENT} submitted that the award was right."
    ) == [
        ("Meera Pai v. Tunga Mills and Others", "(2031) 6 SCC 978"),
        ("Anil Kamath v. Devika Joshi", "(2032) 2 SCC 920"),
    ]


def test_a_courts_name_in_brackets_does_not_part_parallel_citations():
    assert precedents(
        "It was so held in {Meera Pai v. Tunga Mills (2031) 394 ITR 980 (SC) : "
        "AIR 2031 SC 943|PRECEDENT} and in 2032 SCC OnLine P and H 991 (DB) (Ker.) "
        "[{Anil Kamath v. Devika Joshi|PRECEDENT}]."
    ) == [
        ("Meera Pai v. Tunga Mills", "(2031) 394 ITR 980", "AIR 2031 SC 943"),
        ("Anil Kamath v. Devika Joshi", "2032 SCC OnLine P and H 991"),
    ]


@pytest.mark.parametrize(
    "number", [" in Bail Application No. 9442/2030", ", W.P. (C) 9517/2030", " - W.P.9512/2030"]
)
def test_a_cases_number_is_no_part_of_a_precedents_name(number):
    text = f"He cited {{Meera Pai v. Tunga Mills and Others{number}|PRECEDENT}} on bail."
    assert precedents(text) == [("Meera Pai v. Tunga Mills and Others",)]


@pytest.mark.parametrize(("title", "count"), [("ANNEXURE 1", 1), ("He cited these orders:", 7)])
def test_an_annexure_of_connected_cases_has_no_precedents(title, count):
    owners = ["ANIL RAO", "BINA SEN", "CYRUS DAS", "DEV PAL", "ELA JOSHI", "FARAH ALI"]
    rows = [f"{n}. {{GDA VS. {x}|PRECEDENT}}\n[DIARY NO. 99{n}/2031]" for n, x in enumerate(owners)]
    assert len(precedents("\n".join([f"We follow {CASE}.", title, *rows]))) == count


@pytest.mark.parametrize(
    ("sentence", "treatment"),
    [
        (f"The case is squarely covered by the decision in {CASE}.", "followed"),
        (f"We find that the issue is covered against the Revenue by {CASE}.", "followed"),
        (f"The ratio in {CASE} squarely applies to this case.", "applied"),
        (f"The case is not covered by the decision in {CASE}.", None),
        (f"Counsel says that the case is covered by the decision in {CASE}.", None),
        (f"He made two submissions. The case is covered by the decision in {CASE}.", None),
        (f"The case is covered by {CASE}, according to the appellant.", None),
        (f"The case is covered by {CASE}, but only in part.", None),
        (f"The question is whether the case is covered by {CASE}.", None),
    ],
)
def test_a_case_that_covers_the_issue_is_followed(sentence, treatment):
    [precedent] = linked(f"{HEADING}The facts are plain. {sentence}")["precedents"]
    assert (precedent["treatment"] or {}).get("name") == treatment


def test_a_headnotes_catchword_is_no_part_of_a_statutes_name():
    brief = linked("No title passes to the Union \u2013 Goa Seed Growers Act, 2031 \u2013 s.5.")
    assert names(brief["statutes"]) == ["Goa Seed Growers Act, 2031"]


@pytest.mark.parametrize(
    "first_side",
    [
        "CNR No. GAPJ02-001234-2029\n\nTulsi Naik\nS/o Om Naik ....Complainant",
        "Appellant /s 1 Tulsi Naik, Aged about 68 years, w/o\nlate Om Naik",
        "COMPLIANANT :- Sri. Tulsi Naik,\nR/o No.492, 5th Cross,\nHebbal 2nd Stage,\nMysore",
        "|Tulsi      |      |\n|Naik    |..Appellant(s) |",
    ],
)
def test_the_first_party_is_not_a_number_an_address_or_a_tables_bars(first_side):
    heading = f"IN THE COURT OF THE CIVIL JUDGE, PANAJI\nC.C. No. 4417/2029\n{first_side}"
    brief = linked(f"{heading}\nVersus\nHarish Kamath ....Accused{BODY}")
    assert brief["title"] == "Tulsi Naik v. Harish Kamath"


@pytest.mark.parametrize(
    "counsel", ["BY PUBLIC PROSECUTOR SRI.ANIL RAO", "BY SRI.ANIL RAO, GOVERNMENT PLEADER"]
)
def test_the_line_of_a_partys_counsel_is_not_part_of_its_name(counsel):
    heading = "IN THE HIGH COURT OF KERALA\nCRL.A. No. 17 OF 2029\nTULSI NAIK\nVERSUS\n"
    brief = linked(f"{heading}STATE OF KERALA\n{counsel}{BODY}")
    assert names(brief["respondents"]) == ["STATE OF KERALA"]


def test_a_case_in_a_web_pages_menu_gives_no_party():
    brief = linked(
        "Tunga Mills vs Assessee\nUser Queries\nSupreme Court of India\n"
        "Tulsi Naik vs Harish Kamath on 29 April, 2031\nAuthor: A Rao\n"
        "IN THE SUPREME COURT OF INDIA\nCIVIL APPEAL NO. 9880 OF 2030\n"
        f"TULSI NAIK ...APPELLANT\nVERSUS\nHARISH KAMATH ...RESPONDENT{BODY}"
    )
    assert names(brief["petitioners"] + brief["respondents"]) == ["TULSI NAIK", "HARISH KAMATH"]


def test_a_member_whose_designation_comes_first_is_no_lawyer():
    brief = linked(
        "Tulsi Naik\nVersus\nHarish Kamath\nCORAM: HON'BLE MEMBER (JUDICIAL), MR. RAMESH KOTHARI\n"
        f"HON'BLE MEMBER (TECHNICAL), MR. {{C. L. MAHAJAN|LAWYER}}{BODY}"
    )
    assert (names(brief["judges"]), brief["lawyers"]) == (["RAMESH KOTHARI", "C. L. MAHAJAN"], [])


@pytest.mark.parametrize(
    "header", ["Suit No. 63/2031 (A. Rao)\nPage No.{} of 9 Panaji Court", "{} wp-4471-30.odt"]
)
def test_a_header_that_is_run_into_sentences_is_masked(header):
    pages = [("He paid the", "rent."), ("She sold the", "land."), ("It is not the", "law.")]
    text = " ".join(f"{a} {header.format(n)} {b}" for n, (a, b) in enumerate(pages, 2))
    assert shown(text) == "He paid the rent. She sold the land. It is not the law."


def test_references_to_pages_and_to_a_file_stay():
    text = " ".join(f"It is at Page {n} of 90 of the record." for n in (3, 4, 5))
    text += " He sent will-2-31.doc, and then notes.docx and notes.docx again."
    assert shown(text) == text
