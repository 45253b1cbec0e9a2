"""Reads labelled cases from the variants of CAIL2018's JSON, Criminal-S, CSV and workbooks."""

import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace

from legal_keras.data import tables
from legal_keras.data.annotations import doccano
from legal_keras.data.case_files import criminal_s
from legal_keras.data.case_files.criminal_s import find_attributes_file, read_attributes
from legal_keras.data.case_files.rows import CaseRow, join_rows, json_rows, table_rows
from legal_keras.data.cases import Case, validate_case
from legal_keras.data.files import PathLike, is_json, placed_objects, plain_text, read_bytes
from legal_keras.data.spellings import canonical_spellings
from legal_keras.data.tables.workbook import is_workbook
from legal_keras.errors import InputError

__all__ = ["find_attributes_file", "read_attributes", "read_cases"]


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

    A case may be labelled by defendant: in JSON as `"defendants": [{"name", "charges"}]`, and in a
    table by a row for each defendant, with the same facts or with the facts in the first row only.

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
    found = join_rows(_rows(path, encoding, text_column))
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
    return [_respelled(case, canonical) for case in cases]


def _respelled(case: Case, spellings: dict[str, str]) -> Case:
    def respell(charges: list[str]) -> list[str]:
        return list(dict.fromkeys(spellings[charge] for charge in charges))

    by_defendant = {name: respell(charges) for name, charges in case.charges_by_defendant.items()}
    return replace(case, charges=respell(case.charges), charges_by_defendant=by_defendant)


def _rows(path: PathLike, encoding: str | None, text_column: str | None) -> Iterator[CaseRow]:
    """Detects a file's format, and returns its rows."""
    data = read_bytes(path)
    if is_workbook(data):
        return table_rows(tables.workbook_rows(data, path, labelled=True, text_column=text_column))
    if doccano.is_export(data):
        records = doccano.labelled_only(doccano.read_export(data, path, encoding), path)
        return json_rows(records, text_column)
    text = plain_text(data, path, encoding)
    if is_json(text, path):
        return json_rows(doccano.labelled_only(placed_objects(text, path), path), text_column)
    if criminal_s.ROW.match(text.lstrip("\r\n")):
        return criminal_s.criminal_s_rows(text, path, encoding)
    return table_rows(tables.csv_rows(text, path, labelled=True, text_column=text_column))


def _warn_of_joined_labels(found: set[str], known: Sequence[str], path: PathLike) -> None:
    """Warns about a label such as "theft, fraud" whose parts are all labels themselves."""
    all_labels = {*found, *known}
    for label in sorted(found - set(known)):
        if len(parts := re.split(r"\s*[,/+&]\s*", label)) > 1 and all_labels.issuperset(parts):
            warnings.warn(f"{path}: took {label!r} as one label; `;` parts several", stacklevel=3)
