"""Writes rows as CSV or as an Excel workbook, in which a user's text stays text."""

import csv
import io
import json
import shutil
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import zip_longest
from pathlib import Path
from typing import IO, Any

from legal_keras.views.recognition import GENERATOR
from legal_keras.views.spool import spooled_lines

Row = Sequence[object]

_FORMULA_PREFIXES = tuple("=+-@\t\r\n＝＋－＠")  # noqa: RUF001

# Excel's limits. It counts a cell's length in UTF-16 units, and keeps 15 digits of a number.
MAX_SHEET_ROWS = 1_048_576
_MAX_CELL_UNITS = 32_767
_MAX_EXACT_NUMBER = 10**15


def csv_lines(rows: Iterable[Row]) -> Iterator[str]:
    """Yields each row as CSV. A cell that would run as a formula is prefixed with an apostrophe."""
    for row in rows:
        line = io.StringIO()
        csv.writer(line).writerow(map(_escape_formula, row))
        yield line.getvalue()


def write_workbook(rows: Iterable[Row], file: IO[bytes]) -> None:
    """Writes the rows as an `.xlsx` file. The first row is the header.

    Nothing is cut at Excel's limits. Further rows go on another sheet, and the rest of a long text
    goes in the cells below it. Either causes a warning.
    """
    import xlsxwriter

    # The rows may take hours to come. XlsxWriter starts after them, since a kill leaves its files.
    with (
        spooled_lines(json.dumps(row) + "\n" for row in rows) as lines,
        tempfile.TemporaryDirectory() as scratch,
    ):
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        workbook = xlsxwriter.Workbook(path := Path(scratch, "workbook.xlsx"), options)
        # With a fixed date, runs give equal files.
        workbook.set_properties({"author": GENERATOR, "created": datetime(2000, 1, 1)})
        try:
            _fill_sheets(workbook, json.loads(next(lines)), map(json.loads, lines))
            workbook.close()
        except (OSError, xlsxwriter.exceptions.FileCreateError) as error:
            cause = error if isinstance(error, OSError) else error.args[0]
            raise OSError(cause.errno, cause.strerror, tempfile.gettempdir()) from error
        with path.open("rb") as content:
            shutil.copyfileobj(content, file)


def _escape_formula(cell: object) -> object:
    if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_PREFIXES):
        return f"'{cell}"
    return cell


def _fill_sheets(workbook: Any, header: Row, rows: Iterable[Row]) -> None:
    def add_sheet() -> Any:
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, header, workbook.add_format({"bold": True}))
        return sheet

    sheet, number = add_sheet(), 1
    for row in rows:
        for cells in zip_longest(*map(_fit_in_cells, row)):
            if number == MAX_SHEET_ROWS:
                sheet, number = add_sheet(), 1
                message = f"a sheet holds {MAX_SHEET_ROWS:,} rows; the rest go on in {sheet.name}"
                warnings.warn(message, stacklevel=2)
            for column, cell in enumerate(cells):
                write = sheet.write_string if isinstance(cell, str) else sheet.write
                write(number, column, cell)  # `write` would make text a formula or a link
            number += 1


def _fit_in_cells(value: object) -> Row:
    """Returns a value as the one or more cells that Excel needs to hold it whole."""
    if value is None or value == "":
        return [None]
    if isinstance(value, int | float) and abs(value) < _MAX_EXACT_NUMBER:
        return [value]
    text = str(value).encode(errors="backslashreplace").decode()
    if len(text.encode("utf-16-le")) <= 2 * _MAX_CELL_UNITS:
        return [text]
    message = f"the text that starts {text[:30]!r} is too long for a cell, and goes on below it"
    warnings.warn(message, stacklevel=2)
    step = _MAX_CELL_UNITS // 2  # a character may take two units
    return [text[start : start + step] for start in range(0, len(text), step)]
