"""The documents to tag: text files, folders of them, JSON Lines or standard input."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from legal_keras.data.files import STDIN, PathLike, json_objects, lower_keys, read_text
from legal_keras.data.records import MAX_CHARACTERS, Document, check_length
from legal_keras.errors import InputError

_JSON_NAME = re.compile(r"\.(jsonl?|ndjson)(\.gz)?$", re.IGNORECASE)
_SYSTEM_FILES = {"thumbs.db", "desktop.ini"}


def read_documents(*inputs: PathLike) -> Iterator[Document]:
    """Documents without entities, in the order of `inputs`, read as they are needed.

    An input is a text file, a folder (searched in depth, in the order of names, without hidden
    files), `-` for standard input, or a `.jsonl` file with one `text` or `fact` a line. A
    document's id is its file's path, or its line's own `id`, or else `path:line`.
    """
    return _documents(input_files(inputs))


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


def _documents(files: list[str]) -> Iterator[Document]:
    for file in files:
        if _JSON_NAME.search(file):
            yield from _records(file)
        else:
            text = read_text(file, max_bytes=4 * MAX_CHARACTERS)
            check_length(text, file)
            yield Document(text, id=file)


def _records(file: str) -> Iterator[Document]:
    for line, record in json_objects(read_text(file), file):
        data = record.get("data")  # where Label Studio keeps a task's text
        fields = record | lower_keys(data) if isinstance(data, dict) else record
        text = fields.get("text", fields.get("fact"))
        if not isinstance(text, str):
            raise InputError(f'{file}, line {line}: expected a string under "text" or "fact"')
        check_length(text, f"{file}, line {line}")
        name = record.get("id")
        yield Document(text, id=f"{file}:{line}" if name is None else name)
