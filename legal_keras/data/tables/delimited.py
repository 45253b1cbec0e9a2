"""Splits CSV and TSV into rows, and tells a stray quotation mark from one that quotes a cell.

Many programs write a text as it is, without quoting it. If one such text opens with a quotation
mark and a later one ends with another, a CSV parser takes all the rows between as one cell.
"""

import csv
import re
import warnings
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from legal_keras.data.files import PathLike
from legal_keras.errors import InputError

SEPARATORS = "\t,;|"

_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_GROUPED_NUMBER = re.compile(r"^\d,(?:\d\d,)*\d{3}(?!\d)")  # as in "5,000" and "6,50,000"

NumberedCells = tuple[int, list[str]]


class _Record(NamedTuple):
    """A row as a CSV parser sees it: its lines by index, and its cells unless quotes are broken."""

    start: int
    end: int
    cells: list[str] | None


def split_lines(text: str) -> list[str]:
    """Returns the lines of a text, with their line endings."""
    return _LINE.findall(text)


def quoted_rows(lines: Sequence[str], separator: str) -> Iterator[NumberedCells]:
    """Yields the rows that are not empty, lazily and by the rules of CSV alone."""
    for start, _, cells in _records(lines, separator):
        yield start + 1, _split_plainly(lines[start], separator) if cells is None else cells


def body_rows(
    lines: Sequence[str], path: PathLike, separator: str, header: NumberedCells, text_column: int
) -> list[NumberedCells | InputError]:
    """Returns the rows below a header. Stray quotation marks stay in the text, with a warning."""
    width, records = len(header[1]), list(_records(lines, separator, header[0] - 1))[1:]
    is_stray = _find_stray_quotes(records, lines, separator, width, text_column)
    if width == 1:
        _warn_of_joined_lines(records, lines, path)
    # A program that writes one tab-separated row without quoting writes them all that way.
    is_plain_tsv = (
        separator == "\t"
        and any(is_stray)
        and all(stray or x.end - x.start == 1 for x, stray in zip(records, is_stray, strict=True))
    )
    rows: list[NumberedCells | InputError] = []
    stray_lines = []
    for (start, end, cells), stray in zip(records, is_stray, strict=True):
        if cells is not None and not stray and not is_plain_tsv:
            rows.append((start + 1, cells))
            continue
        plain = _plain_rows(lines, start, end, separator)
        if cells is None and separator != "\t":
            is_cut_short = start == records[-1].start and lines[start].count('"') % 2
            if is_cut_short or len(plain[0][1]) != width:
                rows.append(InputError(f"{path}, line {start + 1}: broken quotes"))
                continue
        rows += plain
        stray_lines += [start + 1] * stray
    if stray_lines:
        warnings.warn(
            f"{path}, line {stray_lines[0]}: took a stray quotation mark as a part of the text"
            + f", and so in {len(stray_lines) - 1:,} more rows" * (len(stray_lines) > 1),
            stacklevel=3,
        )
    return rows


def _records(lines: Sequence[str], separator: str, start: int = 0) -> Iterator[_Record]:
    """Yields each row that is not empty. One with broken quotes ends where its first line does."""
    broken_until = 0  # No row runs on over lines that have failed once, which keeps this linear.
    while start < len(lines):
        stop = start + 1 if start < broken_until else len(lines)
        cells, count = _parse(map(lines.__getitem__, range(start, stop)), separator)
        if cells is None and '\\"' in lines[start + count - 1]:
            # Some programs write a quotation mark as \". Any other backslash stays in the text.
            source = (re.sub(r'\\(?!")', r"\\\\", lines[n]) for n in range(start, stop))
            broken_until = max(broken_until, start + count - 1)
            cells, count = _parse(source, separator, escape="\\")
        end = start + (1 if cells is None else count)
        if cells is None:
            broken_until = max(broken_until, start + count - 1)
        if cells is None or any(cell.strip() for cell in cells):
            yield _Record(start, end, cells)
        start = end


def _parse(
    lines: Iterator[str], separator: str, escape: str | None = None
) -> tuple[list[str] | None, int]:
    """Returns the first row's cells, or None if its quotes are broken, and the lines it took."""
    reader = csv.reader(
        lines, delimiter=separator, escapechar=escape, skipinitialspace=True, strict=True
    )
    limit = csv.field_size_limit(2**31 - 1)  # The limit is global, so it is restored below.
    try:
        return next(reader), reader.line_num
    except csv.Error:
        return None, reader.line_num
    finally:
        csv.field_size_limit(limit)


def _warn_of_joined_lines(records: list[_Record], lines: Sequence[str], path: PathLike) -> None:
    """Warns of a quoted cell of several lines in a lone column that shows no other quoting.

    No other column can tell whether those lines are one text, or rows with stray quotation marks.
    """
    joined = [x for x in records if x.end - x.start > 1]
    single = [lines[x.start] for x in records if x.end - x.start == 1 and x.cells]
    has_escapes = any('"' in cell for x in joined for cell in x.cells or ())
    if joined and single and not has_escapes and not any(x.startswith('"') for x in single):
        warnings.warn(
            f"{path}, lines {joined[0].start + 1} to {joined[0].end}: read as one text, since "
            "quotation marks enclose them"
            + f", and so in {len(joined) - 1:,} more places" * (len(joined) > 1)
            + "; if they are separate rows, add a column of ids",
            stacklevel=4,
        )


def _split_plainly(line: str, separator: str) -> list[str]:
    return [cell.lstrip(" ") for cell in line.rstrip("\r\n").split(separator)]


def _plain_rows(lines: Sequence[str], start: int, end: int, separator: str) -> list[NumberedCells]:
    """Returns a row for each line that is not empty, with quotation marks as ordinary text."""
    rows = ((n + 1, _split_plainly(lines[n], separator)) for n in range(start, end))
    return [row for row in rows if any(cell.strip() for cell in row[1])]


def _find_stray_quotes(
    records: list[_Record], lines: Sequence[str], separator: str, width: int, text_column: int
) -> list[bool]:
    """Returns, for each record, whether its lines are whole rows that only look quoted.

    That is so if every line has the header's cells, and those beside the text resemble the other
    rows'. The lines of a quoted text often hold a comma, so CSV needs more evidence than TSV does.
    """
    others = [column for column in range(width) if column != text_column]
    whole = [x.cells if x.cells and len(x.cells) >= width else None for x in records]
    values = {column: {cells[column] for cells in whole if cells} for column in others}
    shapes = {column: set(map(shape, values[column])) for column in others}
    # A text of several lines, one of which cannot be a row, shows that the writer does quote.
    has_quoted_lines = any(
        line.strip() and line.count(separator) < width - 1
        for start, end, _ in records
        if end - start > 1
        for line in lines[start:end]
    )
    # So does a text of one line that is wrapped in quotes.
    has_quoted_texts = any(
        cells and end - start == 1 and f'"{cells[text_column]}"' in lines[start]
        for (start, end, _), cells in zip(records, whole, strict=True)
    )

    def resembles(column: int, cells: list[str], next_cell: str, is_too_wide: bool) -> bool:
        if not any(cells) or not {shape(cell) for cell in cells} <= shapes[column]:
            return False
        if separator == "\t" and not (is_too_wide or has_quoted_lines or has_quoted_texts):
            return True
        numbers = [*cells, next_cell] if next_cell else cells
        if _counts_upwards(numbers, in_ones=is_too_wide or has_quoted_texts):
            return True
        is_identifier = all("9" in shape(cell) and not cell.isdecimal() for cell in cells)
        is_repeated = len(values[column]) < len(records) or not cells[0].isdecimal()
        is_known = is_repeated and values[column].issuperset(cells)
        return is_known or (is_identifier and not has_quoted_texts)

    def is_stray(record: _Record, following: list[str] | None) -> bool:
        start, end, cells = record
        if cells is None:
            return True
        if not others or (end - start == 1 and len(cells) >= width):
            return False
        rows = [row for _, row in _plain_rows(lines, start, end, separator)]
        is_too_wide = any(len(row) > width for row in rows)
        if any(len(row) < width for row in rows) or (is_too_wide and len(rows) == 1):
            return False
        if len(cells) != width and not is_too_wide:
            return True
        if _has_commas_of_prose(lines[start:end], separator):
            ids = [row[0] for row in (*rows, following or [""])]
            return _counts_upwards(ids, in_ones=True)
        # A text that holds the separator shifts the cells after it, so those count from the end.
        columns = {n: [row[n if n < text_column else n - width] for row in rows] for n in others}
        return not _repeats_an_id(columns, values, len(records)) and any(
            resembles(n, x, following[n] if following else "", is_too_wide)
            for n, x in columns.items()
        )

    return [is_stray(x, after) for x, after in zip(records, [*whole[1:], None], strict=False)]


def _has_commas_of_prose(lines: Sequence[str], separator: str) -> bool:
    """Returns whether a later line's first separator is in a number or has a space after it."""
    first, *others = (line.partition(separator) for line in lines)
    return not first[2].startswith(" ") and any(
        after.startswith(" ")
        or (separator == "," and _GROUPED_NUMBER.search(f"{before[-1:]},{after}"))
        for before, _, after in others
    )


def _counts_upwards(cells: list[str], *, in_ones: bool) -> bool:
    """Returns whether some cells are rising whole numbers, as the numbers of rows are."""
    if not all(cell.isdecimal() and len(cell) < 19 for cell in cells):
        return False
    steps = (int(after) - int(before) for before, after in pairwise(cells))
    return all(step == 1 if in_ones else step > 0 for step in steps)


def _repeats_an_id(columns: dict[int, list[str]], values: dict[int, set[str]], rows: int) -> bool:
    """Returns whether a later line starts with the number of another row, as a paragraph may."""
    return (
        0 in columns
        and len(values[0]) == rows
        and any(cell.isdecimal() and cell in values[0] for cell in columns[0][1:])
    )


def shape(cell: str) -> str:
    """Returns a cell with "9" for each number and "a" for each run of words.

    >>> shape("Crl Appeal 412/2021")
    'a 9/9'
    """
    return re.sub(r"[^\W\d]+( [^\W\d]+)*", "a", re.sub(r"\d+", "9", cell[:100]))
