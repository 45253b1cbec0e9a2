"""Reads the cells of an Excel or OpenDocument workbook as text."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from legal_keras.data.files import MAX_FILE_BYTES, OLE_SIGNATURE, PathLike, open_zip
from legal_keras.data.tables.delimited import NumberedCells
from legal_keras.errors import InputError, first_line

MAX_SHEET_CELLS = 20_000_000
_EXCEL_CELL_CHARACTERS = 32_767  # Excel cuts a longer text to this length.
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>')
# From the start of a cell: an error, or a formula whose value is missing and is not an empty text.
_CELL_WITHOUT_VALUE = re.compile(
    rb"""
    [^>]*\st="e"
    | (?![^>]*\st="str")[^>]*>
      <f\b[^<>]*(/>|>[^<]*</f>)
      (<v\s*/>|<v></v>)?</c>
    """,
    re.VERBOSE,
)


def is_workbook(data: bytes) -> bool:
    """Returns whether a file's content is `.xlsx`, `.xlsm`, `.xlsb`, `.xls` or `.ods`."""
    if data.startswith(OLE_SIGNATURE):
        has = {name for name in ("Workbook", "WordDocument") if name.encode("utf-16-le") in data}
        return has == {"Workbook"}
    if not data.startswith(b"PK"):
        return False
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = archive.namelist()
            if "mimetype" in names:
                return b"opendocument.spreadsheet" in archive.open("mimetype").read(100)
    except Exception:  # A damaged zip file can fail in many ways. Its reader will report that.
        return False
    return "xl/workbook.xml" in names or "xl/workbook.bin" in names


def read_sheets(data: bytes, path: PathLike) -> dict[str, list[NumberedCells]]:
    """Returns the rows that are not empty, for each visible sheet that has some."""
    import python_calamine as calamine

    if data.startswith(b"PK"):
        _check_cells(data, path)
    sheets = {}
    try:
        with calamine.CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            for about in workbook.sheets_metadata:
                if about.typ != calamine.SheetTypeEnum.WorkSheet:
                    continue
                rows = list(_rows(workbook.get_sheet_by_name(about.name)))
                if rows and about.visible != calamine.SheetVisibleEnum.Visible:
                    warnings.warn(f"{path}: left out the hidden sheet {about.name!r}", stacklevel=2)
                elif rows:
                    sheets[about.name] = rows
    except calamine.PasswordError as error:
        raise InputError(f"{path}: an encrypted workbook; save a copy with no password") from error
    except calamine.CalamineError as error:
        raise InputError(f"{path}: a damaged workbook ({first_line(error)})") from error
    for name, rows in sheets.items():
        if full := [n for n, cells in rows if _EXCEL_CELL_CHARACTERS in map(len, cells)]:
            warnings.warn(
                f"{path}, sheet {name!r}, row {full[0]}: Excel has probably cut this text, which "
                f"fills a cell's {_EXCEL_CELL_CHARACTERS:,} characters ({len(full):,} rows in all)",
                stacklevel=2,
            )
    return sheets


def _check_cells(data: bytes, path: PathLike) -> None:
    """Refuses a sheet with a far-off cell, and warns of cells that have no value.

    calamine allocates every cell up to the last, and reads one with no value as an empty one.
    """
    without_value = []
    with open_zip(data, path, MAX_FILE_BYTES) as archive:
        for name in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                continue
            columns, height, xml = {b"A"}, 0, archive.read(name)
            for cell in _FILLED_CELL.finditer(xml):
                if _CELL_WITHOUT_VALUE.match(xml, cell.start()):
                    without_value.append(cell[1] + cell[2])
                columns.add(cell[1])
                height = max(height, int(cell[2]))
            last = max(columns, key=lambda x: (len(x), x))
            width = sum((letter - ord("@")) * 26**n for n, letter in enumerate(reversed(last)))
            if width * height > MAX_SHEET_CELLS:
                raise InputError(
                    f"{path}: a sheet reaches {last.decode()}{height}, which is over the limit of "
                    f"{MAX_SHEET_CELLS:,} cells; clear any stray cell, or split the sheet"
                )
    if without_value:
        warnings.warn(
            f"{path}: read cell {without_value[0].decode()} as empty, since it holds an error or a "
            f"formula that was never calculated ({len(without_value):,} in all)",
            stacklevel=3,
        )


def _rows(sheet: Any) -> Iterator[NumberedCells]:
    """Yields a sheet's rows that are not empty. A cell merged over several rows is in each."""
    grid = sheet.to_python(skip_empty_area=False)
    is_filled = [any(str(cell).strip() for cell in row) for row in grid]
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in grid[top + 1 : bottom + 1]:
            if column < len(row):
                row[column] = grid[top][column]
    for index, row in enumerate(grid):
        if is_filled[index]:
            yield index + 1, [_cell_text(cell) for cell in row]


def _cell_text(value: Any) -> str:
    """Returns a cell as a CSV file would hold it. A workbook stores every number as a float."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return str(value)
