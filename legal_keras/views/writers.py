"""The output formats of the commands. Each writer streams results to a file or a terminal."""

import json
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple, TextIO

from rich.console import Console

from legal_keras.data.records import Document
from legal_keras.errors import InputError
from legal_keras.views import brief_page, charge_page, entity_page, role_page, sheets, tables
from legal_keras.views.escaping import printable, unescaped
from legal_keras.views.tables import Row, csv_lines
from legal_keras.views.terminal import brief_text, charges_text, entities_text, roles_text
from legal_keras.views.workbooks import write_workbook


class Result(NamedTuple):
    """A document, the answer for it, and the model that gave it, which may be a `Client`."""

    document: Document
    answer: Any
    model: Any


def write_json_lines(results: Iterable[Result], stream: TextIO) -> None:
    """Writes each answer as one line of JSON."""
    stream.writelines(f"{as_json(result.answer)}\n" for result in results)


def write_json(results: Iterable[Result], stream: TextIO) -> None:
    """Writes one JSON array, with a line for each answer."""
    stream.write("[")
    for number, result in enumerate(results):
        stream.write(f"{',' if number else ''}\n{as_json(result.answer)}")
    stream.write("\n]\n")


def write_entities_text(results: Iterable[Result], stream: TextIO) -> None:
    """Writes each text with its entities marked, in colour if the stream is a terminal."""
    stream = unescaped(stream)  # `entities_text` leaves no control characters but its colours
    colour = _shows_colour(stream)
    for _, document, _ in results:
        count = len(document.entities)
        title = f"{document.id}: {count:,} {'entity' if count == 1 else 'entities'}"
        _write_section(title, entities_text(document, colour=colour).rstrip("\n"), stream)


def write_entities_html(results: Iterable[Result], stream: TextIO) -> None:
    """Writes one page with every document."""
    stream.writelines(entity_page.html_chunks(result.answer for result in results))


def write_entities_csv(results: Iterable[Result], stream: TextIO) -> None:
    """Writes a row for each entity."""
    _write_csv(tables.entity_rows(result.answer for result in results), stream)


def write_entities_xlsx(results: Iterable[Result], stream: TextIO) -> None:
    """Writes a workbook with a row for each entity."""
    _write_workbook(sheets.ENTITY_SHEETS, results, stream)


def write_roles_text(results: Iterable[Result], stream: TextIO) -> None:
    """Writes each sentence after its role, in colour if the stream is a terminal."""
    stream = unescaped(stream)  # `roles_text` leaves no control characters but its colours
    colour = _shows_colour(stream)
    for _, document, _ in results:
        _write_section(document.id, roles_text(document, colour=colour), stream)


def write_roles_html(results: Iterable[Result], stream: TextIO) -> None:
    """Writes one page with every document."""
    stream.writelines(role_page.html_chunks(result.answer for result in results))


def write_roles_csv(results: Iterable[Result], stream: TextIO) -> None:
    """Writes a row for each sentence."""
    _write_csv(tables.role_rows(result.answer for result in results), stream)


def write_roles_xlsx(results: Iterable[Result], stream: TextIO) -> None:
    """Writes a workbook with a row for each sentence."""
    _write_workbook(sheets.ROLE_SHEETS, results, stream)


def write_charges_text(
    results: Iterable[Result], stream: TextIO, *, articles: bool = False
) -> None:
    """Writes each case's ranking and its defendants' charges, and optionally their articles."""
    for document, prediction, _ in results:
        _write_section(document.id, charges_text(prediction, articles=articles), stream)


def write_charges_html(results: Iterable[Result], stream: TextIO) -> None:
    """Writes one page with every case, whose facts are shaded if the model can explain."""
    cases = (
        (prediction, x.text, model.explain if getattr(model, "can_explain", False) else None)
        for x, prediction, model in results
    )
    stream.writelines(charge_page.html_chunks(cases))


def write_charges_csv(results: Iterable[Result], stream: TextIO) -> None:
    """Writes a row for each ranked charge."""
    _write_csv(tables.charge_rows(result.answer for result in results), stream)


def write_charges_xlsx(results: Iterable[Result], stream: TextIO) -> None:
    """Writes a workbook with sheets of the cases, their defendants and their rankings."""
    _write_workbook(sheets.CHARGE_SHEETS, results, stream)


def write_briefs_text(results: Iterable[Result], stream: TextIO) -> None:
    """Writes each brief as a list."""
    for document, brief, _ in results:
        _write_section(document.id, brief_text(brief), stream)


def write_briefs_html(results: Iterable[Result], stream: TextIO) -> None:
    """Writes one page with every brief beside its judgment."""
    stream.writelines(brief_page.html_chunks(result.answer for result in results))


def write_briefs_csv(results: Iterable[Result], stream: TextIO) -> None:
    """Writes a row for each item."""
    _write_csv(tables.brief_rows(result.answer for result in results), stream)


def write_briefs_xlsx(results: Iterable[Result], stream: TextIO) -> None:
    """Writes a workbook with sheets of the cases, their provisions and their precedents."""
    _write_workbook(sheets.BRIEF_SHEETS, results, stream)


def as_dict(answer: Any) -> dict[str, Any]:
    """Returns an answer, which is a dict or has a `to_dict`, as a JSON object."""
    return answer if isinstance(answer, dict) else dict(answer.to_dict())


def as_json(answer: Any) -> str:
    """Returns an answer as one line of JSON."""
    return json.dumps(as_dict(answer), ensure_ascii=False)


def _shows_colour(stream: TextIO) -> bool:
    console = Console(file=stream)
    return console.color_system is not None and not console.no_color


def _write_section(title: object, text: str, stream: TextIO) -> None:
    one_line = " ".join(printable(str(title)).splitlines())
    stream.write(f"==> {one_line} <==\n{text}\n\n")


def _write_csv(rows: Iterable[Row], stream: TextIO) -> None:
    """Writes rows as CSV. A file gets a byte-order mark, or Excel would misread UTF-8."""
    stream.write("" if unescaped(stream) is sys.stdout else "\ufeff")
    stream.writelines(csv_lines(rows))


def _write_workbook(layout: sheets.Sheets, results: Iterable[Result], stream: TextIO) -> None:
    if unescaped(stream).isatty():
        raise InputError("a workbook cannot be shown in a terminal; give --out FILE.xlsx")
    rows = sheets.joinable_rows(layout, (result.answer for result in results))
    write_workbook(sheets.headers_of(layout), rows, stream.buffer)
