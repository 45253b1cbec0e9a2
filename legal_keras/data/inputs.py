"""The documents to run a model on: text files, folders, JSON Lines, CSV or standard input."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from legal_keras.data.files import (
    STDIN,
    WESTERN,
    PathLike,
    has_json_name,
    json_objects,
    lower_keys,
    read_text,
)
from legal_keras.data.records import MAX_CHARACTERS, Document, check_length
from legal_keras.data.tables import table_rows
from legal_keras.errors import InputError

_SYSTEM_FILES = {"thumbs.db", "desktop.ini"}
_TEXT_KEYS = ("text", "fact", "fact_cut", "question")


def read_documents(
    *inputs: PathLike, legacy: Sequence[str] = WESTERN, max_characters: int = MAX_CHARACTERS
) -> Iterator[Document]:
    """Documents without entities, in the order of `inputs`, read as they are needed.

    An input is a text file, a folder (searched in depth, in the order of names, without hidden
    files), `-` for standard input, or a `.jsonl` or `.csv` file with one `text` or `fact` a row. A
    document's id is its file's path, or its JSON object's own `id`, or else `path:line`.

    Args:
        *inputs: Paths.
        legacy: The encodings to try where a file is not Unicode, such as `["gb18030"]`.
        max_characters: A longer document is an error.
    """
    files = input_files(inputs)
    return (document for file in files for document in _documents(file, legacy, max_characters))


def input_files(inputs: Iterable[PathLike]) -> list[str]:
    """The files that `inputs` stand for. A missing one is an error now, before any work."""
    files = []
    for given in inputs:
        path = Path(given)
        if given != STDIN and path.is_dir():
            found = [
                str(file)
                for file in sorted(path.rglob("*"))
                if file.is_file()
                and file.name.lower() not in _SYSTEM_FILES
                and not any(part.startswith(".") for part in file.relative_to(path).parts)
            ]
            if not found:
                raise InputError(f"{given}: the folder has no documents")
            files += found
        elif given == STDIN or path.exists():
            files.append(str(given))
        else:
            raise InputError(f"{given}: no such file or folder")
    return files


def record_text(record: dict[str, Any], place: str) -> str:
    data = record.get("data")  # where Label Studio keeps a task's text
    fields = record | lower_keys(data) if isinstance(data, dict) else record
    text = next((fields[key] for key in _TEXT_KEYS if key in fields), None)
    if not isinstance(text, str):
        raise InputError(f'{place}: expected a string under "text" or "fact"')
    return text


def _documents(file: str, legacy: Sequence[str], limit: int) -> Iterator[Document]:
    rows: Iterable[tuple[int, str, Any]]
    read = partial(read_text, file, legacy=legacy, expected=legacy[:1])
    if has_json_name(file):
        records = json_objects(read(), file)
        rows = ((n, record_text(r, f"{file}, line {n}"), r.get("id")) for n, r in records)
    elif re.search(r"(?i)\.[ct]sv(\.gz)?$", file):
        table = table_rows(read(), file, labelled=False)
        rows = ((line, text, None) for line, text, _ in table)
    else:
        rows = [(0, read(max_bytes=4 * MAX_CHARACTERS), file)]
    for line, text, name in rows:
        check_length(text, f"{file}, line {line}" if line else file, limit)
        yield Document(text, id=f"{file}:{line}" if name is None else name)
