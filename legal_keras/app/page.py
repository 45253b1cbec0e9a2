"""The page, and the routes that only its script calls. The browser alone keeps the results."""

import io
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Body, Query, Request, Response

from legal_keras.analyses import analyses
from legal_keras.app.bodies import FileOptions, Reader, Text, in_app_terms, json_reply, reader_of
from legal_keras.app.guard import MAX_DOCUMENTS
from legal_keras.app.worker import Worker
from legal_keras.catalog import resolve
from legal_keras.data.defendants import defendants_of
from legal_keras.data.records import Document
from legal_keras.errors import InputError
from legal_keras.views.sheets import BRIEF_SHEETS, CHARGE_SHEETS, Sheets, headers_of, rows_of
from legal_keras.views.workbooks import write_workbook
from legal_keras.views.writers import as_json

SAMPLES = Path(__file__).with_name("samples")

_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

Cell = bool | int | float | str | None


class Mode(NamedTuple):
    """What the page offers for one analysis.

    Attributes:
        title, description: The words on its button.
        noun: What one document is called.
        sheets: The sheets of its workbook. The first has one row for each document.
        columns: The heading of each column of that sheet that the page's table shows.
        unsearched: The sheets that the search box ignores.
    """

    title: str
    description: str
    noun: str
    sheets: Sheets
    columns: Mapping[str, str]
    unsearched: tuple[str, ...] = ()


MODES = {
    "brief": Mode(
        "Brief Indian judgments",
        "The outcome, issues, holding, summary, statutes and precedents. In English.",
        "judgment",
        BRIEF_SHEETS,
        {"title": "Case", "court": "Court", "date": "Decided", "outcome": "Outcome", "id": "File"},
    ),
    "charges": Mode(
        "Predict Chinese charges",
        "Each defendant's likely charges, from the facts of a criminal case. In Chinese.",
        "case",
        CHARGE_SHEETS,
        {
            "id": "Case",
            "charges": "Charges",
            "articles": "Articles",
            "defendants": "Defendants",
            "note": "Note",
        },
        unsearched=("Rankings",),  # which also lists the charges that the model rejected
    ),
}


def describe_modes() -> dict[str, dict[str, Any]]:
    """Returns what the page's template and its script need to know of each mode."""
    described = {}
    for name, mode in MODES.items():
        positions = next(iter(mode.sheets.values())).columns
        described[name] = {
            "title": mode.title,
            "description": mode.description,
            "noun": mode.noun,
            "columns": [
                {"key": key, "heading": heading, "index": positions.index(key)}
                for key, heading in mode.columns.items()
            ],
            "unsearched": mode.unsearched,
            "samples": sorted(file.name for file in (SAMPLES / name).iterdir()),
        }
    return described


def page_router(name: str, worker: Worker) -> APIRouter:
    """Returns one mode's routes: a file to its documents, one to its result, rows to a workbook."""
    router = APIRouter(prefix=f"/page/{name}", include_in_schema=False)
    analysis, sheets = analyses()[name], MODES[name].sheets

    @router.post("/documents")
    async def documents(request: Request, options: Annotated[FileOptions, Query()]) -> Response:
        read = await reader_of(request, analysis.task, options)
        found, warnings = await worker.run(lambda: _documents_and_errors(read))
        return json_reply(found | {"warnings": [*map(in_app_terms, warnings)]})

    @router.post("/result")
    async def result(text: Text) -> Response:
        def job() -> dict[str, Any]:
            made = worker.analyse(analysis, text.to_document(), {})
            resolve(analysis.formats["html"])([made], page := io.StringIO())
            rows = list(rows_of(sheets, made.answer))
            return {"json": as_json(made.answer), "html": page.getvalue(), "rows": rows}

        value, warnings = await worker.run(job)
        return json_reply(value | {"warnings": warnings})

    @router.post("/workbook")
    async def workbook(rows: Annotated[list[tuple[str, list[Cell]]], Body()]) -> Response:
        headers, file = headers_of(sheets), io.BytesIO()
        if any(sheet not in headers or len(row) != len(headers[sheet]) for sheet, row in rows):
            raise InputError("these rows do not fit the workbook; reload the page")
        await worker.run(lambda: write_workbook(headers, rows, file))
        return Response(file.getvalue(), media_type=_XLSX)

    return router


def _documents_and_errors(read: Reader) -> dict[str, Any]:
    found = list(islice(read(), MAX_DOCUMENTS + 1))
    if len(found) > MAX_DOCUMENTS:
        raise InputError(f"over the page's limit of {MAX_DOCUMENTS:,} rows; use the command line")
    if not found:
        raise InputError("the file holds no document")
    # An id goes as a string, since JavaScript would round a long number.
    documents = [
        {"text": x.text, "id": str(x.id), "defendants": defendants_of(x)}
        for x in found
        if isinstance(x, Document) and x.text.strip()
    ]
    errors = [
        in_app_terms(x) if isinstance(x, InputError) else f"{x.id}: it has no text"
        for x in found
        if isinstance(x, InputError) or not x.text.strip()
    ]
    return {"documents": documents, "errors": errors}
