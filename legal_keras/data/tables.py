"""Reads CSV and TSV files that have a column of texts and, optionally, a column of labels."""

import csv
import io
import re
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any

from legal_keras.data.files import PathLike
from legal_keras.errors import InputError

# The accepted names of the text column and of the label column, in order of preference.
_TEXT_COLUMNS = (
    *("fact", "facts", "text", "事实", "案件事实", "犯罪事实", "案情", "文本", "正文", "内容"),
    *("content", "description", "document", "sentence", "body"),
)
_LABEL_COLUMNS = (
    *("label", "labels", "charge", "charges", "accusation", "罪名", "标签", "类别"),
    *("crime", "offence", "offense", "category", "class", "target"),
)
_SEPARATORS = "\t,;|"
_MAX_HEADER_LINE = 20  # The header must be within this many lines of the top.

Rows = Iterator[tuple[int, list[str]]]


def table_rows(
    text: str, path: PathLike, *, labelled: bool, text_column: str | None = None
) -> Iterator[tuple[int, str, str] | InputError]:
    """Returns the line number, the text and the label of each row.

    Empty rows and any titles above the header are skipped. If `labelled` is false, no label column
    is needed and each label is "".
    """
    limit = csv.field_size_limit(2**31 - 1)  # The limit is global, so it is restored below.
    try:
        rows, width, columns = _rows_below_header(
            text, path, labelled, text_column
        ) or _guess_two_columns(text, path)
        found: list[tuple[int, str, str] | InputError] = []
        for line, cells in rows:
            if any(cell.strip() for cell in cells[width:]) or len(cells) <= max(columns):
                found.append(
                    InputError(
                        f"{path}, line {line}: expected {width} cells, got {len(cells)}; "
                        "a text that holds the separator needs quotes"
                    )
                )
                continue
            found.append((line, cells[columns[0]], cells[columns[-1]] if labelled else ""))
        return iter(found)
    finally:
        csv.field_size_limit(limit)


def _read_rows(text: str, path: PathLike, separator: str) -> Rows:
    """Returns the numbered rows. A TSV file with invalid quoting is read again without quoting."""
    try:
        return iter(list(_parse_csv(text, path, separator, csv.QUOTE_MINIMAL)))
    except InputError:
        if separator != "\t":
            raise
    # In plain TSV, a quotation mark is an ordinary character.
    return _parse_csv(text, path, separator, csv.QUOTE_NONE)


def _parse_csv(text: str, path: PathLike, separator: str, quoting: Any) -> Rows:
    source = io.StringIO(text, newline="")
    reader = csv.reader(
        source, delimiter=separator, skipinitialspace=True, strict=True, quoting=quoting
    )
    line = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: broken quotes ({error})") from error


def _rows_below_header(
    text: str, path: PathLike, labelled: bool, text_column: str | None
) -> tuple[Rows, int, list[int]] | None:
    """Finds the header, and returns the rows below it, their width and the wanted columns.

    If there is no header, it returns None for labelled data and raises `InputError` otherwise.
    """
    texts = (text_column.lower(),) if text_column else _TEXT_COLUMNS
    wanted = (texts, _LABEL_COLUMNS) if labelled else (texts,)
    headers = []
    for number, content in enumerate(
        islice(io.StringIO(text, newline=""), _MAX_HEADER_LINE), start=1
    ):
        splits = (next(csv.reader([content], delimiter=s)) for s in _SEPARATORS)
        separator, cells = max(zip(_SEPARATORS, splits, strict=True), key=lambda x: len(x[1]))
        names = [cell.strip(' "').lower() for cell in cells]
        columns = [next((names.index(n) for n in known if n in names), -1) for known in wanted]
        if min(columns) >= 0:
            headers.append((number, separator, cells, columns))
    if headers:
        # A title line can look like a header too, but the real header has more cells.
        number, separator, cells, columns = max(headers, key=lambda x: sum(map(bool, x[2])))
        rest = "".join(islice(io.StringIO(text, newline=""), number, None))
        rows = _read_rows("\n" * number + rest, path, separator)
        header = [cell.strip(' "') for cell in cells]  # Concatenated files repeat the header.
        rows = (row for row in rows if [x.strip('\ufeff "') for x in row[1]] != header)
        return rows, len(cells), columns
    if not labelled:
        raise InputError(f'{path}: expected a header with a "text" or "fact" column')
    return None


def _guess_two_columns(text: str, path: PathLike) -> tuple[Rows, int, list[int]]:
    """Reads a two-column table whose header is missing or has unknown names.

    The longer column is taken as the text, provided that the other column has repeated values.
    """
    for separator in _SEPARATORS:
        try:
            rows = list(_read_rows(text, path, separator))
        except InputError:
            continue
        if len(rows) < 3 or any(len(cells) != 2 for _, cells in rows):
            continue
        text_column, label_column = sorted(
            (0, 1), key=lambda i: -sum(len(cells[i]) for _, cells in rows)
        )
        first, *others = (cells[label_column] for _, cells in rows)
        if len(set(others)) < len(others):
            is_header = first not in others and re.fullmatch(
                r"[\w ]{0,20}", rows[0][1][text_column]
            )
            warnings.warn(
                f'{path}: no header names a "text" and a "label"; took column {text_column + 1} '
                f"as the text, and the first row as {'a header' if is_header else 'a case'}",
                stacklevel=2,
            )
            return iter(rows[bool(is_header) :]), 2, [text_column, label_column]
    raise InputError(
        f'{path}: expected CAIL2018\'s JSON ("fact", and "accusation" in "meta"), Criminal-S rows, '
        'or a CSV whose header names a "text" and a "label" column'
    )
