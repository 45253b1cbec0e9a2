"""Reads the documents to run a model on from files, folders, JSON Lines, CSV or standard input."""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from bs4.dammit import EncodingDetector

from legal_keras.data import files
from legal_keras.data.files import STDIN, WESTERN_ENCODINGS, PathLike, lower_keys
from legal_keras.data.formats import document_text
from legal_keras.data.records import MAX_CHARACTERS, Document, check_length
from legal_keras.data.tables import table_rows
from legal_keras.errors import InputError

# Hidden files, Word's lock files, and files that Windows and macOS add to folders.
_SYSTEM_FILES = re.compile(r"(?i)\..*|~\$.*|thumbs\.db|desktop\.ini|__MACOSX")
_TEXT_KEYS = ("text", "fact", "fact_cut", "question")
_MAX_LINE_BYTES = 2**28

ProgressCallback = Callable[[int], object]


def read_documents(
    *inputs: PathLike,
    legacy: Sequence[str] = WESTERN_ENCODINGS,
    max_characters: int = MAX_CHARACTERS,
    on_error: Callable[[InputError], object] | None = None,
    on_progress: ProgressCallback = lambda _: None,
) -> Iterator[Document]:
    """Reads unlabelled documents lazily, in the order of `inputs`.

    Args:
        *inputs: The paths to read. Each is a document (text, PDF, Word or a saved web page), a
            folder, `-` for standard input, or a `.jsonl` or `.csv` file with a `text` or a `fact`
            in each row. A folder is searched recursively in name order, skipping hidden files.
        legacy: The encodings to try if a file is not Unicode, such as `["gb18030"]`.
        max_characters: The maximum length of a document. A longer one is an error.
        on_error: If given, it is called with a file's error instead of that being raised, and
            reading continues with the next file.
        on_progress: It is called with the total number of bytes that have been read so far.

    Returns:
        An iterator of documents with no entities. A document's id is its file's path. For a row,
            the id is the JSON object's own `id`, or else `path:line`.

    Raises:
        InputError: Immediately if an input is missing or is an empty folder, and during iteration
            if a file cannot be used and there is no `on_error`.
    """

    def read(names: list[str]) -> Iterator[Document]:
        bytes_read = 0
        for file in names:
            try:
                yield from _read_file(
                    file, legacy, max_characters, lambda n: on_progress(bytes_read + n)
                )
            except (InputError, OSError) as error:
                if on_error is None:
                    raise
                cause = f"{file}: {error.strerror}" if isinstance(error, OSError) else error
                on_error(InputError(cause))
            on_progress(bytes_read := bytes_read + size_of(file))

    return read(input_files(inputs))


def input_files(inputs: Iterable[PathLike]) -> list[str]:
    """Expands folders into their files. A missing input raises now, before any work starts."""
    names = []
    for given in inputs:
        path = Path(given)
        if given != STDIN and path.is_dir():
            if not (found := [*map(str, _files_in(path))]):
                raise InputError(f"{given}: the folder has no documents")
            names += found
        elif given == STDIN or path.exists():
            names.append(str(given))
        else:
            raise InputError(f"{given}: no such file or folder")
    return names


def size_of(file: str) -> int:
    """Returns a file's size in bytes, or 0 for anything else, such as standard input."""
    return os.path.getsize(file) if os.path.isfile(file) else 0


def record_text(record: dict[str, Any], place: str) -> str:
    """Returns the text of a JSON record, or raises an `InputError` that names `place`."""
    data = record.get("data")  # Label Studio keeps a task's text under this key.
    fields = record | lower_keys(data) if isinstance(data, dict) else record
    text = next((fields[key] for key in _TEXT_KEYS if key in fields), None)
    if not isinstance(text, str):
        raise InputError(f'{place}: expected a string under "text" or "fact"')
    return text


def _files_in(folder: Path) -> Iterator[Path]:
    """Yields a folder's documents recursively, in name order."""
    children = sorted(x for x in folder.iterdir() if not _SYSTEM_FILES.fullmatch(x.name))
    # A browser keeps a saved page's pictures and scripts in a folder beside it.
    assets = {f"{x.stem}_files" for x in children if x.suffix.lower() in (".htm", ".html")}
    for child in children:
        if child.is_file():
            yield child
        elif child.is_dir() and not child.is_symlink() and child.name not in assets:
            yield from _files_in(child)


def _read_file(
    file: str, legacy: Sequence[str], limit: int, on_progress: ProgressCallback
) -> Iterator[Document]:
    """Yields the documents of one file: one for each row of JSON or CSV, and otherwise just one."""
    rows: Iterable[tuple[int, str, Any]]
    decode = partial(files.decode, path=file, legacy=legacy, expected=legacy[:1])
    if files.has_json_extension(file):
        records = _read_json_records(file, decode, on_progress)
        rows = ((n, record_text(r, f"{file}, line {n}"), r.get("id")) for n, r in records)
    elif re.search(r"(?i)\.[ct]sv(\.gz)?$", file):
        table = table_rows(decode(files.read_bytes(file)), file, labelled=False)
        rows = ((line, text, None) for line, text, _ in table)
    else:
        rows = [(0, document_text(file, decode), file)]
    for line, text, name in rows:
        check_length(len(text), f"{file}, line {line}" if line else file, limit)
        yield Document(text, id=f"{file}:{line}" if name is None else name)


def _read_json_records(
    file: str, decode: Callable[[bytes], str], on_progress: ProgressCallback
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yields numbered records. JSON Lines are streamed, but other JSON is read all at once."""
    with files.open_input(file) as (raw, content):
        first_bytes, wide_encoding = EncodingDetector.strip_byte_order_mark(content.peek(4096))
        if re.match(rb"[\s\0]*(\[|\{[ \0]*[\r\n])", first_bytes):
            data = content.read(files.MAX_FILE_BYTES + 1)
            files.check_size(len(data), file, files.MAX_FILE_BYTES)
            yield from files.json_objects(decode(data), file)
            return
        # UTF-16 and UTF-32 must be decoded before they are split into lines. Anything else is read
        # as Latin-1, which preserves its bytes, and is then decoded one line at a time.
        wide_encoding = None if wide_encoding == "utf-8" else wide_encoding
        reader = io.TextIOWrapper(content, wide_encoding or "latin-1", "replace")

        def lines() -> Iterator[tuple[int, str]]:
            for number, line in enumerate(iter(lambda: reader.readline(_MAX_LINE_BYTES), ""), 1):
                files.check_size(len(line), f"{file}, line {number}", _MAX_LINE_BYTES - 1)
                on_progress(raw.tell() if raw.seekable() else 0)
                line = line.removesuffix("\n")
                yield number, line if wide_encoding else decode(line.encode("latin-1"))

        yield from files.as_objects(files.json_lines(lines(), file), file)
