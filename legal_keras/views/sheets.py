"""The sheets of each command's workbook. They all start with the document's id, and join on it."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from legal_keras.data.cases import Charge, Prediction
from legal_keras.linking.items import Brief, Item, Passage
from legal_keras.views import charge_wording, markup, tables
from legal_keras.views.reflow import ReflowedText
from legal_keras.views.tables import Row


class Sheet(NamedTuple):
    """A sheet's column names, and the function that gives its rows for one document's answer."""

    columns: Row
    rows: Callable[[Any], Iterable[Row]]


Sheets = Mapping[str, Sheet]


def headers_of(sheets: Sheets) -> dict[str, Row]:
    """Returns the column names of each sheet."""
    return {name: sheet.columns for name, sheet in sheets.items()}


def rows_of(sheets: Sheets, answer: Any) -> Iterator[tuple[str, Row]]:
    """Yields the rows for one answer, each after the name of its sheet."""
    return ((name, row) for name, sheet in sheets.items() for row in sheet.rows(answer))


def joinable_rows(sheets: Sheets, answers: Iterable[Any]) -> Iterator[tuple[str, Row]]:
    """Yields the rows for all the answers. With sheets to join, a repeated id is numbered."""
    copies: Counter[str] = Counter()
    for answer in answers:
        rows = list(rows_of(sheets, answer))
        _, first_row = rows[0]
        given = unique = str(first_row[0])
        while len(sheets) > 1 and copies[unique]:
            copies[given] += 1
            unique = f"{given} ({copies[given]})"
        copies[unique] = 1
        if unique != given:
            warnings.warn(
                f"{given}: this id is repeated, so it is written as {unique}", stacklevel=2
            )
            rows = [(name, (unique, *row[1:])) for name, row in rows]
        yield from rows


def _as_in_csv(table: Callable[[Sequence[Any]], Iterator[Row]]) -> Sheet:
    return Sheet(next(table([])), lambda answer: islice(table([answer]), 1, None))


def _names(items: Iterable[Item | None]) -> str:
    return "; ".join(item["name"] for item in items if item)


def _judgment_rows(brief: Brief) -> Iterator[Row]:
    text = ReflowedText(brief["text"])

    def joined(passages: list[Passage]) -> str:
        return " ".join(text.passage(x["start"], x["end"]) for x in passages)

    yield (
        brief["id"],
        brief["title"],
        _names(brief["citations"]),
        _names([brief["court"]]),
        _names([brief["date"]]),
        _names(brief["judges"]),
        _names([brief["outcome"]]),
        joined(brief["summary"]),
        joined(brief["issues"]),
        joined(brief["holding"]),
        _names(brief["case_numbers"]),
        _names(brief["petitioners"]),
        _names(brief["respondents"]),
    )


def _provision_rows(brief: Brief) -> Iterator[Row]:
    """Yields a row for each provision, and for each statute that is cited without any."""
    for statute in brief["statutes"]:
        if not statute["provisions"]:
            yield brief["id"], statute["name"], None, None, None, len(statute["mentions"])
        for x in sorted(statute["provisions"], key=markup.by_number):
            others = markup.format_counterparts(x["counterparts"])
            yield brief["id"], statute["name"], x["name"], x["heading"], others, len(x["mentions"])
    for item in brief["unpaired_provisions"]:
        yield brief["id"], None, item["name"], None, None, len(item["mentions"])


def _precedent_rows(brief: Brief) -> Iterator[Row]:
    for x in brief["precedents"]:
        citations, treatment = "; ".join(x["citations"]), _names([x["treatment"]])
        yield brief["id"], x["name"], citations, treatment, len(x["mentions"]), x["key"]


def _decision(charges: list[Charge]) -> tuple[str, str]:
    """Returns the cells with the charges' names and with their articles."""
    articles = dict.fromkeys(article for charge in charges for article in charge.articles)
    return "; ".join(charge.name for charge in charges), "; ".join(map(str, articles))


def _case_rows(prediction: Prediction) -> Iterator[Row]:
    yield (
        prediction.id,
        *_decision(prediction.charges),
        "; ".join(x.name for x in charge_wording.accused(prediction)),
        charge_wording.reason_of(prediction),
        prediction.verdict,
        " ".join(charge_wording.notices(prediction)),
    )


def _defendant_rows(prediction: Prediction) -> Iterator[Row]:
    for x in charge_wording.accused(prediction):
        note = None if x.charges else charge_wording.why_undecided(x)
        yield prediction.id, x.name, *_decision(x.charges), note


BRIEF_SHEETS = {
    "Cases": Sheet(
        (
            *("id", "title", "citation", "court", "date", "bench", "outcome", "summary"),
            *("issues", "holding", "case_numbers", "petitioners", "respondents"),
        ),
        _judgment_rows,
    ),
    "Provisions": Sheet(
        ("id", "statute", "provision", "heading", "counterparts", "mentions"), _provision_rows
    ),
    "Precedents": Sheet(
        ("id", "precedent", "citations", "treatment", "mentions", "key"), _precedent_rows
    ),
}
CHARGE_SHEETS = {
    "Cases": Sheet(
        ("id", "charges", "articles", "defendants", "reason", "verdict", "note"), _case_rows
    ),
    "Defendants": Sheet(("id", "defendant", "charges", "articles", "note"), _defendant_rows),
    "Rankings": _as_in_csv(tables.charge_rows),
}
ENTITY_SHEETS = {"Entities": _as_in_csv(tables.entity_rows)}
ROLE_SHEETS = {"Sentences": _as_in_csv(tables.role_rows)}
