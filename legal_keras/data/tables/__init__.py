"""Reads CSV files and workbooks that have a column of texts and, optionally, one of labels."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from legal_keras.data.files import PathLike
from legal_keras.data.tables import columns, delimited, workbook
from legal_keras.data.tables.delimited import NumberedCells
from legal_keras.errors import InputError

__all__: list[str] = []

_MAX_HEADER_ROW = 50  # The header must be among this many rows that are not empty.
_MAX_TITLE_CHARACTERS = 200
# What a spreadsheet writes to a CSV file for a formula that failed.
_ERROR_VALUE = re.compile(r"#(N/A|NAME\?|(DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC|ERROR)!)|Err:\d{3}")


@dataclass(frozen=True)
class Row:
    """One row of a table.

    Attributes:
        place: Where it is, for a message, such as "a.csv, line 3".
        default_id: Its id if it has none of its own, such as "a.csv:3".
        cells: Its "text", and any "label", "id", "articles" and "defendants".
    """

    place: str
    default_id: str
    cells: dict[str, str]


@dataclass(frozen=True)
class _Table:
    """Where a table's rows come from: a text file, or a sheet of a workbook."""

    place: str
    row_noun: str
    id_prefix: str

    def rows(
        self,
        rows: Iterable[NumberedCells | InputError],
        width: int,
        found: dict[str, int],
        defendants: Sequence[int] = (),
    ) -> Iterator[Row | InputError]:
        """Yields the cells of the `found` columns, or an error for a row of the wrong width."""
        last_needed = max(found["text"], found.get("label", 0))
        for row in rows:
            if isinstance(row, InputError):
                yield row
                continue
            number, cells = row
            place = f"{self.place}, {self.row_noun} {number}"
            if any(cell.strip() for cell in cells[width:]) or len(cells) <= last_needed:
                yield InputError(
                    f"{place}: expected {width} cells, got {len(cells)}; "
                    "a text that holds the separator or a line break needs quotes"
                )
                continue
            wanted = {kind: cells[n] for kind, n in found.items() if n < len(cells)}
            if defendants:
                names = (cells[n] for n in defendants if n < len(cells))
                wanted["defendants"] = "\n".join(x for x in names if not _ERROR_VALUE.fullmatch(x))
            if _ERROR_VALUE.fullmatch(wanted["text"]):
                wanted["text"] = ""
            yield Row(place, f"{self.id_prefix}:{number}", wanted)

    def rows_below(
        self, header: list[str], rows: Iterable[NumberedCells | InputError], found: dict[str, int]
    ) -> Iterator[Row | InputError]:
        """Does the same, without the copies of the header that joined files have."""

        def is_header(cells: list[str]) -> bool:
            return [x.strip('\ufeff "') for x in cells] == [x.strip(' "') for x in header]

        body = (row for row in rows if isinstance(row, InputError) or not is_header(row[1]))
        defendants = columns.find_defendant_columns(header, found.get("defendants"))
        return self.rows(body, len(header), found, defendants)

    def check_titles(
        self,
        above: list[NumberedCells],
        header: NumberedCells,
        below: Iterable[NumberedCells],
        text: int,
    ) -> None:
        """Reports data that would be skipped as titles, or taken for the header.

        In a table with no header, a text such as "body" looks like a heading. Data is known by a
        text that no title would have, or by other cells that are like those below.
        """

        def shapes(cells: list[str]) -> tuple[str, ...]:
            return tuple(delimited.shape(x.strip()) for n, x in enumerate(cells) if n != text)

        usual = {shapes(cells) for _, cells in islice(below, _MAX_HEADER_ROW)}

        def is_data(cells: list[str]) -> bool:
            if len(cells) != len(header[1]) or not (cell := cells[text].strip()):
                return False
            if any(shapes(cells)):
                return shapes(cells) in usual or len(cell) > _MAX_TITLE_CHARACTERS
            return len(cells) == 1 and (cell[-1] in ".。" or len(cell) > _MAX_TITLE_CHARACTERS)

        skipped, own = [number for number, cells in above if is_data(cells)], shapes(header[1])
        is_like_data = own in usual or any(own == shapes(cells) for _, cells in above)
        if is_like_data and "9" in "".join(own) and (skipped or own == ("9",)):
            raise InputError(
                f"{self.place}: expected a header, but {self.row_noun} {header[0]}, which has "
                f'{header[1][text]!r}, looks like data; add a first row that names a "text" column'
            )
        if skipped:
            warnings.warn(
                f"{self.place}, {self.row_noun} {skipped[0]}: left out what looks like data above "
                f"the header in {self.row_noun} {header[0]} ({len(skipped):,} in all); if it is, "
                "put a header in the first row",
                stacklevel=3,
            )


def has_table_extension(path: PathLike) -> bool:
    """Returns whether a name is that of a CSV file or a workbook, with or without `.gz`."""
    return bool(re.search(r"(?i)\.([ct]sv|xls[xmb]?|ods)(\.gz)?$", str(path)))


def csv_rows(
    text: str, path: PathLike, *, labelled: bool, text_column: str | None = None
) -> Iterator[Row | InputError]:
    """Returns each row of a CSV or TSV file, or the error of a row that cannot be read.

    Empty rows and any titles above the header are skipped. If `labelled` is true, the table needs a
    column of labels too.
    """
    lines, table = delimited.split_lines(text), _Table(str(path), "line", str(path))
    tops = [
        (separator, row)
        for separator in delimited.SEPARATORS
        for row in islice(delimited.quoted_rows(lines, separator), _MAX_HEADER_ROW)
    ]
    index = _header_index([row for _, row in tops], text_column, labelled)
    if index is None:
        if labelled and not text_column:
            for separator in delimited.SEPARATORS:
                if guess := _guess_two_columns(delimited.quoted_rows(lines, separator), table):
                    return guess
        raise _no_header(path, [row for _, row in tops], text_column, labelled)
    separator, header = tops[index]
    below = (row for row in delimited.quoted_rows(lines, separator) if row[0] > header[0])
    found = _find_columns(header[1], below, table, text_column, labelled)
    source = delimited.quoted_rows(lines, separator)
    above = list(takewhile(lambda row: row[0] < header[0], source))  # This takes the header too.
    table.check_titles(above, header, source, found["text"])
    rows = delimited.body_rows(lines, path, separator, header, found["text"])
    return table.rows_below(header[1], rows, found)


def workbook_rows(
    data: bytes, path: PathLike, *, labelled: bool, text_column: str | None = None
) -> Iterator[Row | InputError]:
    """Yields the rows of each sheet as `csv_rows` does. A sheet with no header gets a warning."""
    sheets = workbook.read_sheets(data, path)
    headers = {
        name: _header_index(rows[:_MAX_HEADER_ROW], text_column, labelled)
        for name, rows in sheets.items()
    }
    count = sum(index is not None for index in headers.values())
    for name, rows in sheets.items():
        id_prefix = f"{path}:{name}" if count > 1 else str(path)
        table = _Table(f"{path}, sheet {name!r}", "row", id_prefix)
        if (index := headers[name]) is not None:
            header, below = rows[index][1], rows[index + 1 :]
            try:
                found = _find_columns(header, below, table, text_column, labelled)
                table.check_titles(rows[:index], rows[index], below, found["text"])
            except InputError as error:
                yield error
            else:
                yield from table.rows_below(header, below, found)
        elif count:
            problem = _no_header(table.place, rows[:_MAX_HEADER_ROW], text_column, labelled)
            warnings.warn(f"{problem}; left out this sheet", stacklevel=2)
        elif labelled and not text_column and len(sheets) == 1:
            yield from (guess := _guess_two_columns(rows, table)) or ()
            count += guess is not None
    if not count:
        tops = [row for rows in sheets.values() for row in rows[:_MAX_HEADER_ROW]]
        raise _no_header(path, tops, text_column, labelled)


def _header_index(rows: Sequence[NumberedCells], text: str | None, labelled: bool) -> int | None:
    scores = [columns.header_score(cells, text, labelled) for _, cells in rows]
    return scores.index(max(scores)) if any(map(any, scores)) else None


def _find_columns(
    header: list[str],
    below: Iterable[NumberedCells],
    table: _Table,
    text: str | None,
    labelled: bool,
) -> dict[str, int]:
    found = columns.find_columns(header, table.place, labelled)
    if not labelled:
        found.pop("label", None)
    return found | {"text": columns.find_text_column(header, below, table.place, text)}


def _no_header(
    place: PathLike, tops: Sequence[NumberedCells], text_column: str | None, labelled: bool
) -> InputError:
    """Returns the error for a table with no header, which lists what may be its columns."""
    short = [[x.strip() for x in cells if x.strip()] for _, cells in tops]
    headings = max((x for x in short if all(len(cell) <= 40 for cell in x)), key=len, default=[])
    wanted = f'a "{text_column or "text"}"' + ' and a "label"' * labelled + " column"
    expected = f"a header with {wanted}"
    if labelled and not text_column:
        expected = (
            'CAIL2018\'s JSON ("fact", and "accusation" in "meta"), Criminal-S rows, '
            f"or a CSV whose header names {wanted}"
        )
    message = f"{place}: expected {expected}"
    if len(headings) > 1:
        message += f", but found {', '.join(map(repr, headings[:20]))}"
    return InputError(message + "; --text-column names another" * (not text_column))


def _guess_two_columns(
    source: Iterable[NumberedCells], table: _Table
) -> Iterator[Row | InputError] | None:
    """Reads a two-column table whose header is missing or has unknown names, if it is one.

    The longer column is taken as the text, provided that the other column has repeated values.
    """
    rows = list(source)
    if len(rows) < 3 or any(len(cells) != 2 for _, cells in rows):
        return None
    text, label = sorted((0, 1), key=lambda n: -sum(len(cells[n]) for _, cells in rows))
    first, *others = (cells[label] for _, cells in rows)
    if len(set(others)) == len(others):
        return None
    is_header = first not in others and bool(re.fullmatch(r"[\w ]{0,20}", rows[0][1][text]))
    warnings.warn(
        f'{table.place}: no header names a "text" and a "label"; took column {text + 1} '
        f"as the text, and the first row as {'a header' if is_header else 'a case'}",
        stacklevel=3,
    )
    return table.rows(rows[is_header:], 2, {"text": text, "label": label})
