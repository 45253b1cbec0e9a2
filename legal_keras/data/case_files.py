"""Reads labelled cases from the variants of CAIL2018's JSON, Criminal-S, CSV and workbooks."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from legal_keras.data import tables
from legal_keras.data.annotations import doccano
from legal_keras.data.cases import HAN, Case, normalize_charge_name, validate_case
from legal_keras.data.fields import record_id, record_text
from legal_keras.data.files import (
    PathLike,
    is_json,
    lower_keys,
    numbered_lines,
    placed_objects,
    plain_text,
    read_bytes,
    read_text,
)
from legal_keras.data.spellings import canonical_spellings
from legal_keras.data.tables.workbook import is_workbook
from legal_keras.errors import InputError

_CHARGE_KEYS = ("accusation", "charges", "charge", "crime", "accu", "labels", "label", "answer")
_ARTICLE_KEYS = ("relevant_articles", "articles", "laws", "law")
_DEFENDANT_KEYS = ("criminals", "defendants", "name")
# Three tab-separated fields: the fact's words, the charge's id, and ten attributes from 0 to 2.
_CRIMINAL_S_ROW = re.compile(r"([^\t]*)\t *(\d+) *\t *[012](\s+[012]){9}\s*")

# An article's number, but not that of a paragraph or an item, as in 第264条第1款 or 264(1).
_ARTICLE_NUMBER = re.compile(r"(?<![\d.(（之-])(?!0)\d{1,6}(?![\d款项年])")

PlacedCases = Iterator[tuple[str, Case]]  # Each case comes after its place, for messages.


def read_cases(
    path: PathLike,
    *,
    labels: Sequence[str] = (),
    encoding: str | None = None,
    text_column: str | None = None,
) -> list[Case]:
    """Reads cases and their charges from a file.

    The format is detected from the content. It can be CAIL2018's JSON, Criminal-S rows, a CSV or
    TSV table, a workbook or doccano's zip file. To give several charges in one string or cell,
    separate them with `;` or `|` or, in Chinese, with a comma.

    Args:
        path: The file, which may be gzipped.
        labels: Known charges, such as a model's. A charge in the file that differs from one of them
            only in letter case or character width is changed to that spelling.
        encoding: The file's encoding, such as "gb18030". By default it is detected, and a warning
            names it unless it is Unicode.
        text_column: The column of a table, or the key in JSON, that holds the facts. By default it
            is found by its name, such as `text`, `fact` or 案情.

    Returns:
        The cases, in the order of the file.

    Raises:
        InputError: If the file is invalid or ambiguous. The message gives the file and the line.
    """
    found = list(_placed_cases(path, encoding, text_column))
    cases = [validate_case(case, place) for place, case in found]
    if not cases:
        raise InputError(f"{path}: no cases")
    if blank := [place for place, case in found if not case.fact.strip()]:
        first = blank[0].removeprefix(f"{path}, ")
        warnings.warn(f"{path}: {len(blank)} cases have no text, from {first}", stacklevel=2)
    canonical = canonical_spellings(
        (charge for case in cases for charge in case.charges), path, labels
    )
    _warn_of_joined_labels(set(canonical.values()), labels, path)
    return [replace(c, charges=list(dict.fromkeys(canonical[x] for x in c.charges))) for c in cases]


def _placed_cases(path: PathLike, encoding: str | None, text_column: str | None) -> PlacedCases:
    """Detects a file's format, and returns its cases."""
    data = read_bytes(path)
    if is_workbook(data):
        return _table_cases(
            tables.workbook_rows(data, path, labelled=True, text_column=text_column)
        )
    if doccano.is_export(data):
        records = doccano.labelled_only(doccano.read_export(data, path, encoding), path)
        return _json_cases(records, text_column)
    text = plain_text(data, path, encoding)
    if is_json(text, path):
        return _json_cases(doccano.labelled_only(placed_objects(text, path), path), text_column)
    if _CRIMINAL_S_ROW.match(text.lstrip("\r\n")):
        return _criminal_s_cases(text, path, encoding)
    return _table_cases(tables.csv_rows(text, path, labelled=True, text_column=text_column))


def _table_cases(rows: Iterable[tables.Row | InputError]) -> PlacedCases:
    """Yields the case of each row, and warns of any articles that it cannot read."""
    unread = []
    for row in rows:
        if isinstance(row, InputError):
            raise row
        cells = row.cells
        articles = _article_numbers(cited := cells.get("articles", "").strip(" []"))
        if cited and not articles:
            unread.append(f"{row.place}: found no article's number in {cited[:40]!r}")
        names = (x.strip(" []'\"") for x in re.split(r"[;|,；，、]", cells.get("defendants", "")))
        charges, name = _split_charges(cells["label"]), cells.get("id", "").strip() or None
        yield row.place, Case(cells["text"], charges, articles, list(filter(None, names)), name)
    if unread:
        warnings.warn(f"{unread[0]}, so it has none ({len(unread):,} rows in all)", stacklevel=3)


def _article_numbers(cell: str) -> list[int]:
    with suppress(ValueError, OverflowError):  # A spreadsheet may write 264 as 264.0 or 2.64E+02.
        if (number := float(cell)) == int(number):
            return [int(number)]
    return [int(number) for number in _ARTICLE_NUMBER.findall(cell)]


def _warn_of_joined_labels(found: set[str], known: Sequence[str], path: PathLike) -> None:
    """Warns about a label such as "theft, fraud" whose parts are all labels themselves."""
    all_labels = {*found, *known}
    for label in sorted(found - set(known)):
        if len(parts := re.split(r"\s*[,/+&]\s*", label)) > 1 and all_labels.issuperset(parts):
            warnings.warn(f"{path}: took {label!r} as one label; `;` parts several", stacklevel=3)


def _json_cases(records: Iterable[tuple[str, dict[str, Any]]], text_key: str | None) -> PlacedCases:
    for place, record in records:
        meta = record.get("meta")
        fields = record | lower_keys(meta) if isinstance(meta, dict) else record
        fact = record_text(fields, place, text_key)
        articles = (
            re.search(r"\d{1,6}", str(x)) for x in _first_field_as_list(fields, _ARTICLE_KEYS)
        )
        defendants = [
            name for name in _first_field_as_list(fields, _DEFENDANT_KEYS) if isinstance(name, str)
        ]
        numbers = [int(article[0]) for article in articles if article]
        yield (
            place,
            Case(fact, _json_charges(fields, place), numbers, defendants, record_id(record)),
        )


def _json_charges(fields: dict[str, Any], place: str) -> list[str]:
    values = [
        v.get("name") if isinstance(v, dict) else v
        for v in _first_field_as_list(fields, _CHARGE_KEYS)
    ]
    if not values or not all(isinstance(value, str | int) for value in values):
        raise InputError(
            f'{place}: expected the names of charges under "accusation" (in "meta" or not), '
            '"crime" or "label"'
        )
    if isinstance(fields.get("accu"), int) and values == [fields["accu"]]:
        raise InputError(
            f'{place}: expected the name of a charge, but "accu" is {values[0]}, a number in a '
            'list that the file lacks; put the name there, or call it "label" to train on numbers'
        )
    charges = []
    for value in map(str, values):
        # Instruction-tuning data wraps the answer, as in "[罪名]盗窃<eoa>".
        answer = re.search(r"\[罪名\](.*?)<eoa>", value)
        charges += _split_charges(answer[1] if answer else value)
    return charges


def _first_field_as_list(fields: dict[str, Any], keys: tuple[str, ...]) -> list[Any]:
    """Returns the value of the first of `keys` that is present, as a list."""
    value: Any = next((fields[key] for key in keys if fields.get(key) is not None), [])
    return value if isinstance(value, list) else [value]


def _split_charges(cell: str) -> list[str]:
    """Splits a string or a cell into normalized charge names."""
    if re.fullmatch(r"""\s*\[\s*(['"]).*\1\s*\]\s*""", cell):  # A data frame writes "['a', 'b']".
        parts = [match[2] for match in re.finditer(r"""(['"])(.*?)\1""", cell)]
    elif re.fullmatch(r"\s*\[[\d,\s]*\]\s*", cell):
        parts = re.findall(r"\d+", cell)
    else:
        # A Chinese charge never contains a comma, but it may contain 、, which therefore
        # separates two charges only after 罪 ("crime").
        parts = re.split(rf"[;|；]|(?<=[{HAN}])[,，]|(?<=罪)[、\s]", cell)
    return [name for name in map(normalize_charge_name, parts) if name]


def _criminal_s_cases(text: str, path: PathLike, encoding: str | None) -> PlacedCases:
    """Yields the place and the case of each row of a Criminal-S file."""
    names = _criminal_s_names(Path(path), encoding)
    for line, content in numbered_lines(text):
        if not content.strip():
            continue
        row = _CRIMINAL_S_ROW.fullmatch(content)
        if not row:
            raise InputError(
                f"{path}, line {line}: expected words, a charge's id and ten attributes, with tabs "
                "between the three"
            )
        if names and row[2] not in names:
            raise InputError(f"{path}, line {line}: the attributes file has no charge {row[2]}")
        yield f"{path}, line {line}", Case(row[1], [names.get(row[2], row[2])])


def read_attributes(path: PathLike, *, encoding: str | None = None) -> dict[str, list[bool | None]]:
    """Reads the ten yes-or-no attributes of each charge from Criminal-S's `attributes` file.

    Args:
        path: The file. Each row has a charge in column 3 and its attributes in columns 5 to 14.
        encoding: The file's encoding, such as "gb18030". By default it is detected.

    Returns:
        A dictionary from each charge to its attributes, with None for one that does not apply.

    Raises:
        InputError: If a row does not have that form.
    """
    found = {}
    for line, row in _attribute_rows(path, encoding):
        if len(row) < 14 or not all(cell.strip().isdecimal() for cell in row[4:14]):
            raise InputError(
                f"{path}, line {line}: expected a charge in column 3, and numbers in 5 to 14"
            )
        found[normalize_charge_name(row[2])] = [
            {0: True, 1: False}.get(int(cell)) for cell in row[4:14]
        ]
    return found


def find_attributes_file(path: PathLike) -> Path | None:
    """Returns Criminal-S's `attributes` file from the folder of `path` or its parent, or None."""
    files = (folder / "attributes" for folder in Path(path).resolve().parents[:2])
    return next(filter(Path.is_file, files), None)


def _attribute_rows(path: PathLike, encoding: str | None) -> Iterator[tuple[int, list[str]]]:
    for line, content in numbered_lines(read_text(path, encoding=encoding)):
        if len(row := content.split("\t" if "\t" in content else None)) > 2:
            yield line, row


def _criminal_s_names(path: Path, encoding: str | None) -> dict[str, str]:
    """Maps charge ids to names. Without an attributes file, it warns and returns an empty map."""
    if file := find_attributes_file(path):
        rows = _attribute_rows(file, encoding)
        return {row[0].strip(): normalize_charge_name(row[2]) for _, row in rows}
    warnings.warn(f"{path}: no attributes file is beside it, so charges are ids", stacklevel=2)
    return {}
