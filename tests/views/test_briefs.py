"""The views of a brief, on an invented judgment."""

import csv
import io
import json

import pytest
from lxml import html

from legal_keras.views import brief_text, briefs_csv, briefs_html
from legal_keras.views.recognition import holds_results

from .. import browser

TEXT = """IN THE HIGH COURT OF GOA
2024:GOA:17
Asha Naik v. State, decided on 04.03.2024
1. She was tried under Section 302 IPC for a death at the market.
2. Is a confes-
sion to a neighbour enough to
Page 1 of 2
\fconvict her? We follow Rao v. Goa Mills Ltd. Unit Two, (2011) 19 SCC 9.
3. =The appeal is allowed.
"""
RELEASED_COLUMNS = ["id", "part", "name", "statute", "citations", "mentions", "first_mention"]


def span(first, last=None):
    start = TEXT.index(first)
    return [start, TEXT.index(last or first, start) + len(last or first)]


def item(name, words=None, **more):
    return {"name": name, "mentions": [span(words or name)], **more}


def passage(role, first, last):
    start, end = span(first, last)
    return {"start": start, "end": end, "text": TEXT[start:end], "role": role}


FACTS, ISSUE = passage("FAC", "1. She", "market."), passage("ISSUE", "2. Is", "her?")
RULING = passage("RPC", "3. =", "allowed.")
SENTENCES = [
    *(passage("PREAMBLE", "IN THE", "03.2024"), FACTS, ISSUE),
    *(passage("PRE_RELIED", "We follow", "Ltd."), passage("ANALYSIS", "Unit", "SCC 9."), RULING),
]
CASE = item("Rao v. Goa Mills Ltd. Unit Two", citations=["(2011) 19 SCC 9"])
FIRST_RELEASE = {
    "id": "a.pdf",
    "text": TEXT,
    "court": item("High Court of Goa", "HIGH COURT OF GOA"),
    **{key: [] for key in ("case_numbers", "judges", "respondents", "lawyers", "witnesses")},
    "petitioners": [item("Asha Naik")],
    "statutes": [item("Indian Penal Code, 1860", "IPC", provisions=[item("Section 302")])],
    "unpaired_provisions": [],
    "precedents": [CASE],
}
MURDER = item(
    "Section 302",
    heading="Punishment for murder",
    counterparts=[{"statute": "Bharatiya Nyaya Sanhita, 2023", "name": "Section 103"}],
)
BRIEF = FIRST_RELEASE | {
    "title": "Asha Naik v. State",
    "citations": [item("2024:GOA:17")],
    "date": item("2024-03-04", "04.03.2024"),
    "outcome": item("allowed", "appeal is allowed"),
    "issues": [ISSUE],
    "holding": [RULING],
    "summary": [FACTS],
    "sentences": [{"start": x["start"], "end": x["end"], "label": x["role"]} for x in SENTENCES],
    "statutes": [item("Indian Penal Code, 1860", "IPC", provisions=[MURDER])],
    "precedents": [CASE | {"key": "2011 19 SCC 9", "treatment": item("relied on", "We follow")}],
}
EMPTY = {key: [] if isinstance(value, list) else None for key, value in BRIEF.items()} | {
    "text": ""
}
CLEAN_ISSUE = "2. Is a confession to a neighbour enough to convict her?"


def words(element):
    return " ".join(element.text_content().split())


def target(page, link):
    return words(page.get_element_by_id(link.get("href")[1:]))


def test_the_page_tells_the_case_in_order_and_each_part_leads_to_its_words():
    page = html.fromstring(briefs_html([BRIEF]))
    [brief] = page.find_class("brief")
    shown = words(brief)
    places = [
        shown.index(x)
        for x in (
            *("High Court of Goa", "Asha Naik v. State", "2024:GOA:17", "Allowed", "4 March 2024"),
            *(CLEAN_ISSUE, "Ruling 3. =The appeal", "Facts 1. She", "Petitioners Asha Naik"),
            *("Section 302: Punishment for murder", "Section 103 of the Bharatiya", "may differ"),
            *("Unit Two relied on", "(2011) 19 SCC 9"),
        )
    ]
    assert places == sorted(places)
    assert page.findtext(".//title") == "Brief of Asha Naik v. State"
    links = brief.xpath(".//a[@class='outcome' or @class='place' or @class='treatment']")
    assert [target(page, x)[:9] for x in links] == [
        *("3. =The a", "2. Is a c", "3. =The a", "1. She wa", "We follow")
    ]


def test_a_mention_that_crosses_two_sentences_is_marked_in_both():
    page = html.fromstring(briefs_html([BRIEF]))
    parts = page.xpath("//div[@data-role]//a[@title=$name]", name=CASE["name"])
    assert [words(x) for x in parts] == ["Rao v. Goa Mills Ltd.", "Unit Two"]
    assert {target(page, x) for x in parts} == {CASE["name"]}


def test_without_roles_the_outcome_quotes_the_order_and_leads_to_it():
    page = html.fromstring(briefs_html([FIRST_RELEASE | {"outcome": BRIEF["outcome"]}]))
    assert target(page, page.find_class("outcome")[0]) == "appeal is allowed"
    assert words(page.find_class("order")[0]) == "“appeal is allowed”"


def test_many_briefs_share_a_page_with_those_of_the_first_release_and_empty_ones():
    numbers = [item(f"Appeal No. {n} of 2024", "State") for n in range(5)]
    briefs = [BRIEF, BRIEF | {"case_numbers": numbers}, FIRST_RELEASE, EMPTY]
    page = html.fromstring(briefs_html(briefs))
    assert [words(x) for x in page.xpath("//nav//a")] == [
        *(BRIEF["title"], BRIEF["title"], "a.pdf", "Judgment 4")
    ]
    ids = page.xpath("//@id")
    assert len(ids) == len(set(ids))
    for article, brief in zip(page.xpath("//article"), briefs, strict=True):
        own = {f"#{x}" for x in article.xpath(".//@id")}
        assert set(article.xpath(".//@href")) <= own
        assert words(article.find_class("text")[0]) == " ".join(brief["text"].split())
    _, batch, released, empty = map(words, page.find_class("brief"))
    assert "and 4 more" in batch and "Appeal No. 4 of 2024" in batch
    assert "Section 302" in released and "may differ" not in released
    assert "Nothing was found" in empty and "None" not in empty + released


def test_markup_in_any_value_stays_text():
    def with_markup(value):
        if isinstance(value, dict):
            return {key: x if key == "date" else with_markup(x) for key, x in value.items()}
        if isinstance(value, list):
            return [with_markup(x) for x in value]
        return f'{value}"><img>' if isinstance(value, str) else value

    page = html.fromstring(briefs_html([with_markup(BRIEF)] * 2))
    assert not page.xpath("//img") and 'murder"><img>' in words(page)


def test_a_link_opens_its_passage_though_the_filter_hides_that_role(tmp_path):
    script = """(() => {
        const shown = () => [...document.querySelectorAll(".run")]
            .filter(x => x.checkVisibility()).map(x => x.dataset.role);
        document.querySelector("label[title=RPC]").click();
        const filtered = shown();
        document.querySelector(".issue a").click();
        return [filtered, shown(), document.querySelector(":target").innerText.trim()];
    })()"""
    assert browser.evaluate(briefs_html([BRIEF]), script, tmp_path) == [
        ["Ruling"],
        ["Issue", "Ruling"],
        "2. Is a confession to a neighbour enough to Page 1 of 2 \fconvict her?",
    ]


def test_a_terminal_gets_every_part():
    assert brief_text(BRIEF).splitlines() == [
        *("Title", "  Asha Naik v. State", "Court", "  High Court of Goa"),
        *("Citations", "  2024:GOA:17", "Date", "  2024-03-04"),
        *("Outcome", '  Allowed: "appeal is allowed"', "Issues", f"  - {CLEAN_ISSUE}"),
        *("Holding", "  - Ruling: 3. =The appeal is allowed."),
        *("Summary", f"  - Facts: {FACTS['text']}", "Petitioners", "  Asha Naik"),
        *("Statutes", "  Indian Penal Code, 1860: Section 302"),
        "    Section 302: Punishment for murder"
        " (compare Section 103 of the Bharatiya Nyaya Sanhita, 2023)",
        "  (Corresponding sections of the old and the new codes may differ.)",
        *("Precedents", "  Rao v. Goa Mills Ltd. Unit Two: (2011) 19 SCC 9 [relied on]"),
    ]
    assert brief_text(FIRST_RELEASE).endswith("Unit Two: (2011) 19 SCC 9")
    assert brief_text(EMPTY) == "Nothing was found."


def test_a_table_keeps_the_released_columns_and_rows_and_gains_the_rest():
    formula = BRIEF | {"holding": [passage("RPC", "=The", "allowed.")]}
    new, old = (
        list(csv.DictReader(io.StringIO(briefs_csv([x])))) for x in (formula, FIRST_RELEASE)
    )
    assert list(new[0])[:7] == RELEASED_COLUMNS
    rows = {x["part"]: x for x in new}
    assert len(old) == 5
    assert all(x[column] == rows[x["part"]][column] for x in old for column in RELEASED_COLUMNS)
    assert [rows[x]["name"] for x in ("title", "citations", "date", "outcome", "holding")] == [
        *("Asha Naik v. State", "2024:GOA:17", "2024-03-04", "allowed", "'=The appeal is allowed.")
    ]
    assert [rows["issues"][x] for x in ("name", "role", "first_mention")] == [
        *(CLEAN_ISSUE, "ISSUE", str(ISSUE["start"]))
    ]
    assert rows["provisions"]["heading"] == "Punishment for murder"
    assert rows["provisions"]["counterparts"] == "Section 103 of the Bharatiya Nyaya Sanhita, 2023"
    assert [rows["precedents"][x] for x in ("key", "treatment")] == ["2011 19 SCC 9", "relied on"]


@pytest.mark.parametrize(
    "content",
    [
        *(json.dumps(x) for x in (BRIEF, FIRST_RELEASE, EMPTY)),
        *(briefs_csv([BRIEF]), ",".join(RELEASED_COLUMNS), briefs_html([BRIEF])),
    ],
    ids=["json", "released json", "empty json", "csv", "released csv", "html"],
)
def test_briefs_old_and_new_are_known_as_earlier_results(content, tmp_path):
    (tmp_path / "r").write_text(content, encoding="utf-8")
    assert holds_results(str(tmp_path / "r"))
