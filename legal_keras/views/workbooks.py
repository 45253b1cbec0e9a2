"""Writes rows as an Excel workbook, in which a user's text stays text and nothing is lost."""

import json
import shutil
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from pathlib import Path
from typing import IO, Any

from legal_keras.views.recognition import GENERATOR
from legal_keras.views.spool import spooled_lines
from legal_keras.views.tables import Row

# Excel's limits. It counts a cell's length in UTF-16 units, and keeps 15 digits of a number.
MAX_SHEET_ROWS = 1_048_576
_MAX_CELL_UNITS = 32_767
_MAX_EXACT_NUMBER = 10**15
_FIRST_DAY = date(1900, 3, 1)  # Before this, Excel and LibreOffice count the days differently.

_LONG_TEXTS, _LONG_TEXT_COLUMNS = "Long texts", ("id", "sheet", "cell", "part", "text")
_PART_CHARACTERS = 16_000  # A character may take two units.
_SHOWN_CHARACTERS = 1000

_DEFAULT_WIDTH = 13
_WIDTHS = {
    **dict.fromkeys(("id", "citation", "court", "bench", "case_numbers", "provision"), 24),
    **dict.fromkeys(("charge", "charges", "defendants", "label", "role", "treatment"), 24),
    **dict.fromkeys(("title", "petitioners", "respondents", "citations", "key"), 34),
    **dict.fromkeys(("statute", "heading", "counterparts", "precedent", "note"), 50),
    **dict.fromkeys(("summary", "issues", "holding", "text"), 80),
}
_HEADER_STYLE = {"bold": True, "font_color": "#ffffff", "bg_color": "#22304a"}
_CELL_STYLE = {"valign": "top", "align": "left", "border": 1, "border_color": "#d8d4ca"}
_SUMMARY_HEIGHT = 75  # in points, which is five lines; a whole summary would fill the window


def write_workbook(
    headers: Mapping[str, Row], rows: Iterable[tuple[str, Row]], file: IO[bytes]
) -> None:
    """Writes an `.xlsx` file.

    Nothing is lost at Excel's limits. Further rows go on another sheet. A text that is too long for
    a cell is marked there, and stands whole in the sheet "Long texts". Either causes a warning.

    Args:
        headers: The column names of each sheet, by its name. A column named "date" has ISO dates.
        rows: Each row, after the name of its sheet. Its first cell is a document's id.
        file: Where to write.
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
            tables: dict[str, _Table] = {}
            for name, header in headers.items():
                tables[name] = _Table(workbook, name, header, tables)
            for name, row in map(json.loads, lines):
                tables[name].append(row)
            for table in tables.values():
                table.add_filter()
            workbook.close()
        except (OSError, xlsxwriter.exceptions.FileCreateError) as error:
            cause = error if isinstance(error, OSError) else error.args[0]
            raise OSError(cause.errno, cause.strerror, tempfile.gettempdir()) from error
        with path.open("rb") as content:
            shutil.copyfileobj(content, file)


class _Table:
    """The rows under one header, on as many sheets as they need."""

    def __init__(self, workbook: Any, name: str, header: Row, tables: dict[str, "_Table"]) -> None:
        self._workbook, self._name, self._header, self._tables = workbook, name, header, tables
        self._has_tall_rows = "summary" in header
        self._style = workbook.add_format(_CELL_STYLE | {"text_wrap": self._has_tall_rows})
        self._date_style = workbook.add_format(_CELL_STYLE | {"num_format": "yyyy-mm-dd"})
        self._sheet_count = 0
        self._add_sheet()

    def append(self, row: Row) -> None:
        if self._next_row == MAX_SHEET_ROWS:
            self.add_filter()
            self._add_sheet()
            message = f"a sheet holds {MAX_SHEET_ROWS:,} rows; the rest go on in {self._sheet.name}"
            warnings.warn(message, stacklevel=2)
        if self._has_tall_rows:
            self._sheet.set_row(self._next_row, _SUMMARY_HEIGHT)
        for column, value in enumerate(row):
            place = self._next_row, column
            if value is None or value == "":
                continue
            if isinstance(value, int | float) and abs(value) < _MAX_EXACT_NUMBER:
                self._sheet.write(*place, value, self._style)
            elif self._header[column] == "date" and date.fromisoformat(str(value)) >= _FIRST_DAY:
                self._sheet.write_datetime(*place, date.fromisoformat(str(value)), self._date_style)
            else:
                text = str(value).encode(errors="backslashreplace").decode()
                if len(text.encode("utf-16-le")) > 2 * _MAX_CELL_UNITS:
                    text = self._move_long_text(text, row[0], place)
                self._sheet.write_string(*place, text, self._style)  # never a formula or a link
        self._next_row += 1

    def add_filter(self) -> None:
        self._sheet.autofilter(0, 0, self._next_row - 1, len(self._header) - 1)

    def _add_sheet(self) -> None:
        self._sheet_count += 1
        number = f" {self._sheet_count}" if self._sheet_count > 1 else ""
        self._sheet, self._next_row = self._workbook.add_worksheet(self._name + number), 1
        self._sheet.freeze_panes(1, 1)
        for column, name in enumerate(self._header):
            self._sheet.set_column(column, column, _WIDTHS.get(str(name), _DEFAULT_WIDTH))
        self._sheet.write_row(0, 0, self._header, self._workbook.add_format(_HEADER_STYLE))

    def _move_long_text(self, text: str, document_id: object, place: tuple[int, int]) -> str:
        """Writes a text in parts to the sheet of long texts, and returns what its cell shows."""
        from xlsxwriter.utility import xl_rowcol_to_cell

        if _LONG_TEXTS not in self._tables:
            self._tables[_LONG_TEXTS] = _Table(self._workbook, _LONG_TEXTS, _LONG_TEXT_COLUMNS, {})
        cell = xl_rowcol_to_cell(*place)
        if len(str(document_id)) > _PART_CHARACTERS:  # The id is itself a long text.
            document_id = None
        for number, start in enumerate(range(0, len(text), _PART_CHARACTERS), 1):
            part = text[start : start + _PART_CHARACTERS]
            self._tables[_LONG_TEXTS].append((document_id, self._sheet.name, cell, number, part))
        notice = f"too long for a cell; the whole text is in the sheet {_LONG_TEXTS}"
        warnings.warn(f"{self._sheet.name}, {cell}: {notice}", stacklevel=3)
        return f"[Cut: {notice}] {text[:_SHOWN_CHARACTERS]}…"
