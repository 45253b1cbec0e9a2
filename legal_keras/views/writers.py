"""The output formats of the commands. Each writer streams results to a file or a terminal."""

import json
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple, TextIO

from rich.console import Console

from legal_keras.data.records import Document
from legal_keras.views import brief_page, brief_table
from legal_keras.views.charge_page import charges_html
from legal_keras.views.entity_page import entities_html
from legal_keras.views.terminal import brief_text, charges_text, entities_text, printable


class Result(NamedTuple):
    """A document, the answer for it, and the model that gave it, which may be a `Client`."""

    document: Document
    answer: Any
    model: Any


def write_json_lines(results: Iterable[Result], stream: TextIO) -> None:
    """Writes each answer, which is a dict or has a `to_dict`, as one line of JSON."""
    for _, answer, _ in results:
        values = answer if isinstance(answer, dict) else answer.to_dict()
        stream.write(json.dumps(values, ensure_ascii=False) + "\n")


def write_entities_text(results: Iterable[Result], stream: TextIO) -> None:
    """Writes each text with its entities marked, in colour if the stream is a terminal."""
    console = Console(file=stream)
    colour = console.color_system is not None and not console.no_color
    for _, document, _ in results:
        count = len(document.entities)
        title = f"{document.id}: {count:,} {'entity' if count == 1 else 'entities'}"
        _write_section(title, entities_text(document, colour=colour).rstrip("\n"), stream)


def write_entities_html(results: Iterable[Result], stream: TextIO) -> None:
    """Writes one page with every document."""
    stream.write(entities_html(result.answer for result in results))


def write_charges_text(results: Iterable[Result], stream: TextIO) -> None:
    """Writes each case's ranking."""
    for document, prediction, _ in results:
        _write_section(document.id, charges_text(prediction), stream)


def write_charges_html(results: Iterable[Result], stream: TextIO) -> None:
    """Writes one page with every case, whose facts are shaded if the model can explain."""
    cases = list(results)
    facts = (
        model.explain(document.text) if getattr(model, "can_explain", False) else document.text
        for document, _, model in cases
    )
    stream.write(charges_html((case.answer for case in cases), facts))


def write_briefs_text(results: Iterable[Result], stream: TextIO) -> None:
    """Writes each brief as a list."""
    for document, brief, _ in results:
        _write_section(document.id, brief_text(brief), stream)


def write_briefs_html(results: Iterable[Result], stream: TextIO) -> None:
    """Writes one page with every brief beside its judgment."""
    stream.writelines(brief_page.html_chunks(result.answer for result in results))


def write_briefs_csv(results: Iterable[Result], stream: TextIO) -> None:
    """Writes a row for each item. A file gets a byte-order mark, or Excel would misread UTF-8."""
    stream.write("" if stream is sys.stdout else "\ufeff")
    stream.writelines(brief_table.csv_lines(result.answer for result in results))


def _write_section(title: object, text: str, stream: TextIO) -> None:
    stream.write(f"==> {printable(str(title))} <==\n{text}\n\n")
