"""Finds the text and the id of a JSON record."""

import re
from functools import lru_cache
from typing import Any

from legal_keras.data.files import lower_keys
from legal_keras.data.tables.columns import NAMES, normalize_heading
from legal_keras.errors import InputError

_TEXT_KEYS = ("text", "fact", "fact_cut", "question")
# What Label Studio exports in place of a text that it loads from elsewhere.
_ADDRESS = re.compile(r"\s*((https?|s3|gs|azure-blob)://|/data/|/tasks/|/storage-data/)[^\n]*\s*")


def record_text(record: dict[str, Any], place: str, text_key: str | None = None) -> str:
    """Returns the text of a record with lower-case keys, or raises an `InputError` at `place`."""
    data = record.get("data")  # Label Studio keeps a task's text under this key.
    fields = record | lower_keys(data) if isinstance(data, dict) else record
    keys = (text_key.strip().lower(),) if text_key else _TEXT_KEYS
    key = next((key for key in keys if key in fields), None)
    if key is None or not isinstance(text := fields[key], str):
        names = " or ".join(f'"{key}"' for key in keys[:2])
        advice = "; --text-column names another key" * (key is None and not text_key)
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
    return next((record[key] for key in _id_keys(tuple(record)) if record[key] is not None), None)


@lru_cache(maxsize=64)
def _id_keys(keys: tuple[str, ...]) -> list[str]:
    headings = {normalize_heading(key): key for key in sorted(keys, key=len, reverse=True)}
    return [headings[name] for name in NAMES["id"] if name in headings]
