"""Reads Criminal-S, the data of Hu et al. (2018), and its file of the charges' attributes."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from legal_keras.data.case_files.rows import CaseRow
from legal_keras.data.cases import Case, normalize_charge_name
from legal_keras.data.files import PathLike, numbered_lines, read_text
from legal_keras.errors import InputError

# Three tab-separated fields: the fact's words, the charge's id, and ten attributes from 0 to 2.
ROW = re.compile(r"([^\t]*)\t *(\d+) *\t *[012](\s+[012]){9}\s*")


def criminal_s_rows(text: str, path: PathLike, encoding: str | None) -> Iterator[CaseRow]:
    """Reads each row of a Criminal-S file."""
    names = _criminal_s_names(Path(path), encoding)
    for line, content in numbered_lines(text):
        if not content.strip():
            continue
        row = ROW.fullmatch(content)
        if not row:
            raise InputError(
                f"{path}, line {line}: expected words, a charge's id and ten attributes, with tabs "
                "between the three"
            )
        if names and row[2] not in names:
            raise InputError(f"{path}, line {line}: the attributes file has no charge {row[2]}")
        yield CaseRow(f"{path}, line {line}", Case(row[1], [names.get(row[2], row[2])]))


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
