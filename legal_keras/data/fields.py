"""Finds the text, the id and the defendants of a JSON record."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from legal_keras.data.defendants import list_defendants
from legal_keras.data.files import lower_keys
from legal_keras.data.tables.columns import NAMES, normalize_heading
from legal_keras.errors import InputError

_TEXT_KEYS = ("text", "fact", "fact_cut", "question")
_NESTS = ("meta", "data")  # CAIL2018 and Label Studio keep some fields under these keys.
# What Label Studio exports in place of a text that it loads from elsewhere.
_ADDRESS = re.compile(r"\s*((https?|s3|gs|azure-blob)://|/data/|/tasks/|/storage-data/)[^\n]*\s*")


def record_text(
    record: dict[str, Any],
    place: str,
    text_key: str | None = None,
    *,
    advice: str = "; --text-column names another key",
) -> str:
    """Returns the text of a record with lower-case keys, or raises an `InputError` at `place`."""
    data = record.get("data")  # Label Studio keeps a task's text under this key.
    fields = record | lower_keys(data) if isinstance(data, dict) else record
    keys = (text_key.strip().lower(),) if text_key else _TEXT_KEYS
    key = next((key for key in keys if key in fields), None)
    if key is None or not isinstance(text := fields[key], str):
        names = " or ".join(f'"{key}"' for key in keys[:2])
        advice *= key is None and not text_key
        raise InputError(f"{place}: expected a string under {names}{advice}")
    if isinstance(data, dict) or "annotation_id" in record:
        refuse_address(text, place)
    return text


def refuse_address(text: str, place: str) -> None:
    """Raises an `InputError` if a Label Studio task holds only the address of its text."""
    is_one_name = len(text.split(maxsplit=1)) == 1 or text.rstrip().lower().endswith(".txt")
    if is_one_name and _ADDRESS.fullmatch(text):
        raise InputError(
            f'{place}: the task holds a URL and not its text, as with valueType="url" in Label '
            f"Studio; put the text of {text.strip()[:80]} in its place"
        )


def record_id(record: dict[str, Any]) -> Any:
    """Returns a record's id, from any key that a table's id column may have, or None."""
    values = (record[key] for key in _keys_for("id", tuple(record)))
    return next((value for value in values if value is not None), None)


def record_defendants(record: dict[str, Any]) -> Any:
    """Returns the value that lists a record's defendants, also from CAIL2018's `meta`, or None."""
    parts = [record, *(lower_keys(x) for x in map(record.get, _NESTS) if isinstance(x, dict))]
    values = [part[key] for part in parts for key in _keys_for("defendants", tuple(part))]
    if isinstance(record.get("name"), list):  # A lone string there may be the name of the case.
        values.append(record["name"])
    return next(filter(list_defendants, values), None)


def defendant_keys(keys: Iterable[str]) -> list[str]:
    """Returns those of a record's keys under which it may list its defendants."""
    keys = tuple(keys)
    return [*_keys_for("defendants", keys), *(key for key in keys if key.lower() in _NESTS)]


@lru_cache(maxsize=64)
def _keys_for(kind: str, keys: tuple[str, ...]) -> list[str]:
    """Returns those of `keys` that could head a table's column of this kind, the best first."""
    headings = {normalize_heading(key): key for key in sorted(keys, key=len, reverse=True)}
    return [headings[name] for name in NAMES[kind] if name in headings]
