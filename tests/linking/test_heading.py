"""What a brief reads from a heading. The judgments in `headings/` and their names are invented."""

import re
from pathlib import Path

import pytest

from legal_keras.data import Document, Entity, read_documents
from legal_keras.linking import link
from legal_keras.linking.heading.courts import listed_court

from ..documents import write_pdf
from .support import linked, mentions, names

FOLDER = Path(__file__).parent / "headings"
SUPREME_COURT, TAX_TRIBUNAL = "Supreme Court of India", "Income Tax Appellate Tribunal"
BAIL = "Criminal Miscellaneous Bail Application"
# Each layout's court, date, title, and its kind of case followed by its numbers.
LAYOUTS = {
    "allahabad_batch": (
        *("Allahabad High Court", "2025-06-09", "Harphool Bhadoria v. State of U.P."),
        [BAIL, "No. 99001 of 2025", "No. 99002 of 2025", "No. 99003 of 2025"],
    ),
    "bombay_with_police_officer": (
        *("Bombay High Court", None, "Sameer Dattu Kolhe v. State of Maharashtra"),
        ["Bail Application", "No. 9354 of 2025"],
    ),
    "company_tribunal": (
        *("National Company Law Appellate Tribunal", "2023-10-18"),
        "Rohan Malkani v. Orlin Finance Limited",
        ["Company Appeal (AT) (Insolvency)", "No. 9406 of 2023"],
    ),
    "consumer_commission": (
        *("DISTRICT CONSUMER DISPUTES REDRESSAL COMMISSION, MYSURU", "2024-10-21"),
        "Ishita Sen v. Manager, Orlin Insurance Co. Ltd.",
        ["Consumer Complaint", "No. 9121 of 2022"],
    ),
    "delhi": (
        *("Delhi High Court", "2025-03-07", "Orlin Power Solutions Pvt Ltd v. CBI"),
        [
            "",
            "Writ Petition (Criminal) No. 9112 of 2022",
            "Criminal Miscellaneous Application No. 98201 of 2022",
        ],
    ),
    "district_court": (
        "COURT OF MS. MEERA SAXENA DISTRICT JUDGE (COMMERCIAL COURT)-01, PATIALA HOUSE COURT, "
        "NEW DELHI",
        *("2026-02-07", "Nirvan Cold Storage Pvt. Ltd. v. Lalit Dixit"),
        ["Civil Suit (Commercial)", "No. 963 of 2023"],
    ),
    "judis": (
        *(SUPREME_COURT, "1971-12-04", "Teesta Jute Mills Ltd. v. State of West Bengal"),
        ["Civil Appeal", "Nos. 9096-9097 of 1968"],
    ),
    "kanoon_as_markdown": (
        *("Allahabad High Court", "2025-07-14", "Harphool v. State of U.P."),
        ["Criminal Revision", "No. 9162 of 2025"],
    ),
    "kanoon_on_one_line": (
        *("Allahabad High Court", "2025-06-09", "Tarun Bhadoria v. State of U.P."),
        [BAIL, "No. 99094 of 2025", "No. 99095 of 2025"],
    ),
    "kanoon_with_menus": (
        *("Punjab and Haryana High Court", "1990-10-03"),
        *("Nasreen Qazi v. Orlin Insurance Co. Ltd.", [""]),
    ),
    "madras": (
        *("Madras High Court", "2024-03-12", "K.Nirvan v. District Collector"),
        ["W.P.(MD)", "No. 9736 of 2023"],
    ),
    "report": (
        *(SUPREME_COURT, "2025-08-11", "Kavita Raman Thakkar v. Orlin Packaging Limited"),
        ["Criminal Appeal", "No. 7712 of 2025"],
    ),
    "report_with_connected_appeals": (
        *(SUPREME_COURT, "2025-04-03", "Nirvan Cold Storage Pvt. Ltd. v. Market Board"),
        ["Civil Appeal", *(f"No. {number} of 2019" for number in range(8841, 8845))],
    ),
    "report_with_appearances": (
        *(SUPREME_COURT, "2025-08-11", "Teesta Films Private Limited v. Nasreen Qazi"),
        ["Civil Appeal", "No. 9422 of 2025"],
    ),
    "supreme_court": (
        *(SUPREME_COURT, None, "Orlin Steel Ltd. v. Teesta Ports Ltd."),
        ["Civil Appeal", "No. 9700 of 2025"],
    ),
    "supreme_court_daily_order": (
        *(SUPREME_COURT, "2025-05-12", "Sameer Dattu Kolhe v. State of Maharashtra"),
        ["Special Leave Petition (Criminal)", "No. 9771 of 2025"],
    ),
    "supreme_court_unnumbered": (
        *(SUPREME_COURT, "2025-08-29"),
        "High Court of Judicature at Patna v. Orlin Cooling Solutions India Employees Union",
        ["Special Leave Petition (Civil)", "No. 9913 of 2023"],
    ),
    "tax_tribunal": (
        *(TAX_TRIBUNAL, None, "Orlin Dredging Ltd v. Income Tax Officer, Ward 4, Pune"),
        ["Income Tax Appeal", "No. 9249/Pun/24"],
    ),
    "tax_tribunal_pronounced": (
        *(TAX_TRIBUNAL, "2024-02-28", "Teesta Ports Ltd. v. ACIT, Circle 3(1)"),
        ["Income Tax Appeal", "Nos. 9014 & 9015/Chny/2023"],
    ),
    "tax_tribunal_table": (
        *(TAX_TRIBUNAL, None, "DCIT-4(1) v. Orlin & Co. Inc., Chile"),
        ["Income Tax Appeal", "No. 9711/Pun/2024", "No. 9712/Pun/2024"],
    ),
    "telangana": (
        *("Telangana High Court", "2024-07-26", "Gadde Tarun v. State of Telangana"),
        ["Writ Appeal", "No. 9812 of 2024"],
    ),
}
TOP = "IN THE HIGH COURT OF KERALA\nW.A. No. 12 of 2021\n"
SIDES = "Anil Rao ...Appellant\nVersus\nState of Kerala ...Respondent\n"
BODY = "JUDGMENT\n1. The appeal was heard on the papers that were filed by both of the parties.\n"


def brief_of(layout, tags=None, change=str):
    """The brief of a layout, with every occurrence of each key of `tags` tagged as its value."""
    text = change((FOLDER / f"{layout}.txt").read_text(encoding="utf-8"))
    entities = [
        Entity(*found.span(), label)
        for words, label in (tags or {}).items()
        for found in re.finditer(re.escape(words), text)
    ]
    return link(Document(text, sorted(entities, key=lambda entity: entity.start)))


def name(item):
    return item and item["name"]


@pytest.mark.parametrize("newline", ["\n", "\r\n", " \n\n  "])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_its_court_date_title_and_numbers(layout, newline):
    court, date, title, (kind, *numbers) = LAYOUTS[layout]
    brief = brief_of(layout, change=lambda text: text.replace("\n", newline))
    assert (name(brief["court"]), name(brief["date"]), brief["title"]) == (court, date, title)
    assert names(brief["case_numbers"]) == [f"{kind} {number}".strip() for number in numbers]


@pytest.mark.parametrize(
    ("layout", "citations"),
    [
        ("report", ["[2025] 9 S.C.R. 811", "2025 INSC 9931"]),
        ("supreme_court_unnumbered", ["2025 INSC 9402"]),
        ("judis", ["1972 AIR 9881", "1972 SCR (9) 522"]),
        ("kanoon_with_menus", ["AIR 1991 P&H 9912", "(1991) 9 ACC 361"]),
        ("delhi", []),
    ],
)
def test_own_citations(layout, citations):
    assert names(brief_of(layout)["citations"]) == citations


def test_a_citation_of_the_order_under_appeal_is_not_the_judgments_own():
    origin = "(Against the judgment in 2020:KER:771, (2020) 9 KLT 5)\n"
    assert linked(TOP + origin + SIDES + BODY)["citations"] == []


def test_a_citation_and_a_date_are_read_from_running_headers():
    header = "Anil Rao vs State Of Kerala on 6 February, 2026\n2026:KER:9164\n"
    pages = [TOP + SIDES + BODY * 5, BODY * 6, BODY * 7]
    brief = linked("\f".join(header + page for page in pages))
    assert mentions(brief, brief["citations"][0]) == ["2026:KER:9164"]
    assert mentions(brief, brief["date"]) == ["6 February, 2026"]


@pytest.mark.parametrize("edge", ["top", "bottom"])
def test_a_pdf_keeps_one_copy_of_a_citation_that_only_its_running_lines_have(edge, tmp_path):
    first = (TOP + SIDES + BODY).splitlines()
    pages = [first, *([f"{n}. The appeal was heard again on another day."] * 7 for n in (2, 3))]
    line = ["2026:KER:9164"]
    pages = [line + page if edge == "top" else page + line for page in pages]
    [document] = read_documents(write_pdf(tmp_path / "a.pdf", pages))
    assert document.text.startswith("2026:KER:9164\nIN THE")
    assert document.text.count("KER:") == 1
    assert names(link(document)["citations"]) == line


def test_a_sentence_in_the_first_line_is_no_title():
    assert linked("In Rao v. Kerala, Menon J. so held.\nWe agree.\n")["title"] is None


def test_items_point_at_the_words_that_they_rest_on():
    brief = brief_of("delhi")
    assert mentions(brief, brief["date"]) == ["7th March, 2025", "MARCH 07, 2025"]
    assert mentions(brief, brief["court"]) == ["HIGH COURT OF DELHI AT NEW DELHI"]
    assert mentions(brief, brief["case_numbers"][0]) == ["W.P.(CRL) 9112/2022"]
    report = brief_of("report", {"Supreme Court": "COURT"})
    assert mentions(report, report["court"]) == ["[2025] 9 S.C.R. 811", "Supreme Court"]


@pytest.mark.parametrize(
    "line",
    [
        "Date of decision: 06.02.2026",
        "Decided on : 6/2/26\nFiled in 2021",
        "Pronounced on: February 6, 2026",
        "Delivered on 06-Feb-2026",
        "Date of Order ::: 2026-02-06",
        "DATED THIS THE 6TH DAY OF FEBRUARY, 2026",
        "FRIDAY, THE 6 TH DAY OF FEBRUARY 2026 / 17TH MAGHA, 1947",
        "Dated this the Sixth day of February, Two Thousand and Twenty Six",
        "Dated : 6th Feb. 2026",
        "Reserved on: 12.01.2026\nPronounced on:\n06.02.2026",
        "Pronounced on: 06.02.2026\nUploaded on: 09.02.2026",
        "Date of hearing/decision: 6.2.2026",
        "05/Dated: 06.02.2026",
        "Order No. 06.02.2026",
    ],
)
def test_spellings_of_the_date(line):
    assert name(linked(f"{TOP}{line}\n{SIDES}{BODY}")["date"]) == "2026-02-06"


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("Reserved on: 12.01.2026\n", ""),
        ("Judgment reserved on\n12.01.2026\n", ""),
        ("Date of hearing: 12.01.2026\n", ""),
        ("(Against the order dated 12.01.2026 in W.P. No. 7 of 2020)\n", ""),
        ("(Arising out of W.P. No. 7 of 2020, decided on 12.01.2026)\n", ""),
        ("Date of decision: 31.02.2026\n", ""),
        ("Date of decision: 06.02.2016\n", ""),  # before the appeal was filed
        ("Dated: 12.01.2026\n", "(A. MENON, J.)\nDated: 13.01.2026\n"),
        ("", "2. List the appeal again on\n12.03.2026\n(A. MENON, J.)\n"),
        ("", "(A. MENON, J.)\nDigitally signed by A. Rao Date: 12.01.2026 16:05:32 IST\n"),
        ("", "(A. MENON, J.)\n::: Downloaded on - 12/01/2026 16:05:32 :::\n"),
        ("", "(A. MENON, J.)\nDownloaded on 12/01/2026\n"),
        ("", "(A. MENON, J.)\n[1] W.P. No. 7 of 2020, decided on 12.01.2026\n"),
    ],
)
def test_other_dates_are_never_the_decisions(above, below):
    assert linked(TOP + above + SIDES + BODY * 9 + below)["date"] is None


@pytest.mark.parametrize(
    ("written", "listed"),
    [
        ("HIGH COURT OF JUDICATURE FOR RAJASTHAN AT JODHPUR", "Rajasthan High Court"),
        ("HIGH COURT OF JUDICATURE AT BOMBY", "Bombay High Court"),
        ("High Court of Jammu & Kashmir and Ladakh", "Jammu and Kashmir and Ladakh High Court"),
        ("National Company Law Tribunal, Mumbai Bench", "National Company Law Tribunal"),
        ("Hon'ble Supreme Court", SUPREME_COURT),
        ("Supreme Court of Canada", None),
        ("High Court", None),
    ],
)
def test_a_court_has_one_name(written, listed):
    assert listed_court(written) == listed


@pytest.mark.parametrize(
    "lower",
    [
        "(On appeal from the\n{High Court of Kerala|COURT})\n",
        "Against the judgment of the\n{High Court of Kerala|COURT} in W.P. No. 7 of 2020\n",
    ],
)
def test_the_court_below_is_never_the_deciding_court(lower):
    brief = linked("Civil Appeal No. 12 of 2021\n" + lower + SIDES + BODY)
    assert brief["court"] is None
    assert names(brief["case_numbers"]) == ["Civil Appeal No. 12 of 2021"]


def test_a_title_above_the_courts_line_does_not_hide_it():
    brief = linked("Rao v. Kerala\n" + TOP + SIDES + BODY)
    assert (name(brief["court"]), brief["title"]) == (
        *("Kerala High Court", "Anil Rao v. State of Kerala"),
    )


def test_a_whole_judgment_on_one_line():
    brief = brief_of("supreme_court_unnumbered", change=lambda text: " ".join(text.split()))
    assert (name(brief["court"]), name(brief["date"])) == (SUPREME_COURT, "2025-08-29")


def test_a_later_judis_page():
    brief = linked(
        "http://JUDIS.NIC.IN SUPREME COURT OF INDIA Page 1 of 1\nCASE NO.:\n"
        "Appeal (civil) 901 of 2004\nPETITIONER:\nAnil Rao\nRESPONDENT:\nState of Goa\n"
        "DATE OF JUDGMENT: 05/03/2004\nBENCH:\nP.N. HARALE & T.K. SARANG\n" + BODY
    )
    assert names([brief["court"], brief["date"], *brief["case_numbers"], *brief["judges"]]) == [
        *(SUPREME_COURT, "2004-03-05", "Civil Appeal No. 901 of 2004", "P.N. HARALE", "T.K. SARANG")
    ]


def test_a_case_in_re_has_one_party():
    assert linked(TOP + "IN RE: FLOODS IN MUNNAR\n" + BODY)["title"] == "In Re: Floods in Munnar"


def test_a_pages_title_is_no_precedent():
    title = "Tarun Bhadoria vs State Of U.P."
    assert brief_of("kanoon_on_one_line", {title: "PRECEDENT"})["precedents"] == []
    title = "Harphool & Others vs State Of U.P. & Another"
    assert brief_of("kanoon_as_markdown", {title: "PRECEDENT"})["precedents"] == []


def test_a_mention_with_the_judgments_own_citation_is_no_precedent():
    cited = "See {Rao v. Kerala, 2026 INSC 9164|PRECEDENT} and {Sen v. Goa, 2024:KER:7|PRECEDENT}."
    brief = linked("2026 INSC 9164\n" + TOP + SIDES + BODY + cited)
    assert names(brief["precedents"]) == ["Sen v. Goa"]


def test_a_batch_has_the_parties_of_each_case():
    brief = brief_of("allahabad_batch")
    assert names(brief["petitioners"]) == [f"{x} Bhadoria" for x in ("Harphool", "Tarun", "Pappan")]
    assert names(brief["respondents"]) == ["State of U.P."]


def test_a_tribunals_table_gives_its_parties_and_its_list_of_copies_none():
    tags = {"A.K.BHASIN": "LAWYER", "S.T. Gurav": "LAWYER", "CIT(A)-XII, Pune": "RESPONDENT"}
    brief = brief_of("tax_tribunal_table", tags | {"Orlin & Co. Inc., Peru": "PETITIONER"})
    assert names(brief["petitioners"]) == ["DCIT-4(1)"]
    assert names(brief["respondents"]) == ["Orlin & Co. Inc., Chile", "Orlin & Co. Inc., Peru"]
    assert names(brief["judges"]) == ["K.R. SATHAYE", "A.K.BHASIN"]
    assert names(brief["lawyers"]) == ["S.T. Gurav"]


def test_a_designation_is_neither_a_judge_nor_part_of_a_name():
    brief = brief_of("report_with_chief_justice", {"CJI": "JUDGE", "M Daruwala": "JUDGE"})
    assert names(brief["judges"]) == ["Raghavendra K Sathaye", "J M Daruwala", "Mohit Vaswani"]
    brief = brief_of("tax_tribunal", {"K R Subramanyan JM": "JUDGE"})
    assert names(brief["judges"]) == ["K R Subramanyan", "Alok Bhasin"]
    brief = linked(TOP + SIDES + "CORAM:\n{Anil Hegde JM|JUDGE}\n{CJ|JUDGE}\n" + BODY)
    assert names(brief["judges"]) == ["Anil Hegde"]


def test_every_name_in_a_reports_appearances_is_a_lawyer():
    assert names(brief_of("report_with_appearances", {"Ishita Sen": "LAWYER"})["lawyers"]) == [
        *("Tapan Biswal", "Rohan Malkani", "Ishita Sen", "Bhuvan J Doshi", "Samskriti Shrivas"),
        *("Aniket Varma-ii", "Lzuhair Ahmad C. K."),
    ]
    lawyers = names(brief_of("judis")["lawyers"])
    assert lawyers == ["A. K. Biswal", "R. Malkani", "T. Sen", "D. Varma"]


def test_counsel_are_found_in_the_body():
    brief = brief_of("supreme_court", {"Naveen Sethi": "OTHER_PERSON"})
    assert names(brief["lawyers"]) == ["Cyrus Daruwala", "Naveen Sethi"]
    sentences = (
        "Mr. Om Tiwari, assisted by Ms. Ishita Sen, the learned Additional Solicitor General, "
        "says that Mr. Lalit Dixit signed. Learned counsel for the appellant, Mr. T. Biswal, "
        "denies it. Mr. Anil Rao, appearing in person, agrees."
    )
    lawyers = names(linked(TOP + SIDES + BODY + sentences)["lawyers"])
    assert lawyers == ["Om Tiwari", "Ishita Sen", "T. Biswal"]


def test_a_police_officer_is_no_lawyer():
    tags = dict.fromkeys(["Neha Bapat", "R.S. Gurav", "Dinkar Waghmode", "Om Tiwari"], "LAWYER")
    assert names(brief_of("bombay_with_police_officer", tags)["lawyers"]) == [*tags][:2]
    assert names(brief_of("delhi", tags)["lawyers"]) == ["Tapan Biswal", "Ishita Sen"]
    listed = "Mr. {A. Sen|LAWYER}, {P.S. Rao|LAWYER}, {S.I. Khan|LAWYER}, Advs.\n"
    lawyers = names(linked(TOP + SIDES + listed + BODY)["lawyers"])
    assert lawyers == ["A. Sen", "P.S. Rao", "S.I. Khan"]


@pytest.mark.parametrize("bench", ["[A. RAO AND B. SEN, JJ.]", "(A. Rao, J.)", "[A. RAO, CJI]"])
@pytest.mark.parametrize("held", ["Appeal allowed.", "Held: it is not for us to say so at all."])
def test_a_case_in_an_untitled_headnote_gives_no_parties(bench, held):
    brief = linked(
        f"[2019] 4 S.C.R. 911\nORLIN MILLS LTD.\nv.\nSTATE OF KERALA\nMARCH 12, 2019\n{bench}\n"
        f"Central Excise Act, 1944 - s. 11A - Limitation - {held}\n"
        "{Teesta Drugs Co. v. Collector of Excise 1995 Supp (3) SCC 962|PRECEDENT} - relied on.\n"
        "CIVIL APPELLATE JURISDICTION: Civil Appeal No. 9412 of 2016.\n"
        "{Nisha Menon|LAWYER}, Adv. for the Appellant.\n"
        "The Judgment of the Court was delivered by\n"
        "A. RAO, J. 1. The appeal was heard on the papers that were filed by both of the parties.\n"
    )
    assert names(brief["petitioners"] + brief["respondents"]) == [
        "ORLIN MILLS LTD.",
        "STATE OF KERALA",
    ]
    assert names(brief["case_numbers"]) == ["Civil Appeal No. 9412 of 2016"]
    assert names(brief["lawyers"]) == ["Nisha Menon"]
    assert len(brief["precedents"]) == 1


def test_a_reports_editors_are_not_its_judges():
    credits = (
        "Headnotes prepared by: Result of the case:\n{Tarun Dalal|JUDGE}, Editor Appeal allowed"
    )
    assert names(linked(TOP + SIDES + BODY + "{Anil Sen|JUDGE}\n" + credits)["judges"]) == [
        "Anil Sen"
    ]
