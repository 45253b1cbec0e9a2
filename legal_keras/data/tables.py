"""CSV and TSV files with a column of texts, and perhaps one of labels."""

import csv
import io
import re
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any

from legal_keras.data.files import PathLike
from legal_keras.errors import InputError

# Headings, the likelier first.
_TEXTS = (
    *("fact", "facts", "text", "事实", "案件事实", "犯罪事实", "案情", "文本", "正文", "内容"),
    *("content", "description", "document", "sentence", "body"),
)
_LABELS = (
    *("label", "labels", "charge", "charges", "accusation", "罪名", "标签", "类别"),
    *("crime", "offence", "offense", "category", "class", "target"),
)
_SEPARATORS = "\t,;|"
_TITLE_ROWS = 20

Rows = Iterator[tuple[int, list[str]]]


def table_rows(text: str, path: PathLike, *, labelled: bool) -> Iterator[tuple[int, str, str]]:
    """Each row's line, text and label. Titles above the header and empty rows are passed over."""
    limit = csv.field_size_limit(2**31 - 1)  # the limit is global, so it is put back
    try:
        rows, width, columns = _below_header(text, path, labelled) or _two_columns(text, path)
        found = []
        for line, cells in rows:
            if any(cell.strip() for cell in cells[width:]) or len(cells) <= max(columns):
                raise InputError(
                    f"{path}, line {line}: expected {width} cells, got {len(cells)}; "
                    "a text that holds the separator needs quotes"
                )
            found.append((line, cells[columns[0]], cells[columns[-1]] if labelled else ""))
        return iter(found)
    finally:
        csv.field_size_limit(limit)


def _rows(text: str, path: PathLike, separator: str) -> Rows:
    try:
        return iter(list(_parsed(text, path, separator, csv.QUOTE_MINIMAL)))
    except InputError:
        if separator != "\t":
            raise
    return _parsed(text, path, separator, csv.QUOTE_NONE)  # in plain TSV, a quote is only text


def _parsed(text: str, path: PathLike, separator: str, quoting: Any) -> Rows:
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


def _below_header(text: str, path: PathLike, labelled: bool) -> tuple[Rows, int, list[int]] | None:
    wanted = (_TEXTS, _LABELS) if labelled else (_TEXTS,)
    headers = []
    for number, content in enumerate(islice(io.StringIO(text, newline=""), _TITLE_ROWS), start=1):
        splits = (next(csv.reader([content], delimiter=s)) for s in _SEPARATORS)
        separator, cells = max(zip(_SEPARATORS, splits, strict=True), key=lambda x: len(x[1]))
        names = [cell.strip(' "').lower() for cell in cells]
        columns = [next((names.index(n) for n in known if n in names), -1) for known in wanted]
        if min(columns) >= 0:
            headers.append((number, separator, cells, columns))
    if headers:  # a title may be a heading too, but it has fewer cells
        number, separator, cells, columns = max(headers, key=lambda x: sum(map(bool, x[2])))
        rest = "".join(islice(io.StringIO(text, newline=""), number, None))
        rows = _rows("\n" * number + rest, path, separator)
        header = [cell.strip(' "') for cell in cells]  # files that were joined repeat it
        rows = (row for row in rows if [x.strip('\ufeff "') for x in row[1]] != header)
        return rows, len(cells), columns
    if not labelled:
        raise InputError(f'{path}: expected a header with a "text" or "fact" column')
    return None


def _two_columns(text: str, path: PathLike) -> tuple[Rows, int, list[int]]:
    """With other headings or none, the longer column is the text, if the other's values repeat."""
    for separator in _SEPARATORS:
        try:
            rows = list(_rows(text, path, separator))
        except InputError:
            continue
        if len(rows) < 3 or any(len(cells) != 2 for _, cells in rows):
            continue
        texts, labels = sorted((0, 1), key=lambda i: -sum(len(cells[i]) for _, cells in rows))
        first, *others = (cells[labels] for _, cells in rows)
        if len(set(others)) < len(others):
            is_header = first not in others and re.fullmatch(r"[\w ]{0,20}", rows[0][1][texts])
            warnings.warn(
                f'{path}: no header names a "text" and a "label"; took column {texts + 1} as the '
                f"text, and the first row as {'a header' if is_header else 'a case'}",
                stacklevel=2,
            )
            return iter(rows[bool(is_header) :]), 2, [texts, labels]
    raise InputError(
        f'{path}: expected CAIL2018\'s JSON ("fact", and "accusation" in "meta"), Criminal-S rows, '
        'or a CSV whose header names a "text" and a "label" column'
    )
