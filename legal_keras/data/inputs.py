"""Reads the documents to run a model on from files, folders, JSON Lines, CSV or standard input."""

import io
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from bs4.dammit import EncodingDetector

from legal_keras.data import files
from legal_keras.data.files import STDIN, PathLike, lower_keys
from legal_keras.data.formats import document_text
from legal_keras.data.records import MAX_CHARACTERS, Document, check_length
from legal_keras.data.tables import table_rows
from legal_keras.errors import InputError

# Hidden files, Word's lock files, and files that Windows and macOS add to folders.
_SYSTEM_FILES = re.compile(r"(?i)\..*|~\$.*|thumbs\.db|desktop\.ini|__MACOSX")
_TEXT_KEYS = ("text", "fact", "fact_cut", "question")
_MAX_LINE_BYTES = 2**28

ErrorCallback = Callable[[InputError], object]
ProgressCallback = Callable[[int], object]


def read_documents(
    *inputs: PathLike,
    encoding: str | None = None,
    text_column: str | None = None,
    max_characters: int = MAX_CHARACTERS,
    on_error: ErrorCallback | None = None,
    on_progress: ProgressCallback = lambda _: None,
) -> Iterator[Document]:
    """Reads unlabelled documents lazily, in the order of `inputs`.

    Args:
        *inputs: The paths to read. Each is a document (text, PDF, Word or a saved web page), a
            folder, `-` for standard input, or a `.jsonl` or `.csv` file with a `text` or a `fact`
            in each row. A folder is searched recursively in name order, skipping hidden files.
        encoding: The encoding of the text files, such as "gb18030". By default it is detected.
        text_column: The column of a table, or the key in JSON, that holds the text.
        max_characters: The maximum length of a document. A longer one is an error.
        on_error: If given, it is called with the error of each bad row, file or folder instead of
            that being raised, and reading continues with the next.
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

        def report_progress(position: int) -> None:
            on_progress(bytes_read + position)

        for file in names:
            for found in _read_file(file, encoding, text_column, max_characters, report_progress):
                if isinstance(found, InputError):
                    _report(found, on_error)
                else:
                    yield found
            on_progress(bytes_read := bytes_read + size_of(file))

    return read(input_files(inputs, on_error))


def input_files(inputs: Iterable[PathLike], on_error: ErrorCallback | None = None) -> list[str]:
    """Expands folders into their files. A missing input raises now, before any work starts.

    What a folder holds that cannot be read, such as a locked subfolder or a broken link, is passed
    to `on_error`, or raised if there is none.
    """
    names = []
    for given in inputs:
        if given != STDIN and os.path.isdir(given):
            if not (found := list(_files_in(Path(given)))):
                raise InputError(f"{given}: the folder has no documents")
            for file in found:
                if isinstance(file, InputError):
                    _report(file, on_error)
                else:
                    names.append(str(file))
        elif given == STDIN or not _is_missing(given):
            names.append(str(given))
        else:
            raise InputError(f"{given}: no such file or folder")
    return names


def _is_missing(path: PathLike) -> bool:
    """Returns whether a path is known not to exist. One in a locked folder fails when read."""
    try:
        return not Path(path).exists()
    except OSError:
        return False


def _report(error: InputError, on_error: ErrorCallback | None) -> None:
    if on_error is None:
        raise error
    on_error(error)


def size_of(file: str) -> int:
    """Returns a file's size in bytes, or 0 for anything else, such as standard input."""
    return os.path.getsize(file) if os.path.isfile(file) else 0


def record_text(record: dict[str, Any], place: str, text_key: str | None = None) -> str:
    """Returns the text of a JSON record, or raises an `InputError` that names `place`."""
    data = record.get("data")  # Label Studio keeps a task's text under this key.
    fields = record | lower_keys(data) if isinstance(data, dict) else record
    keys = (text_key.strip().lower(),) if text_key else _TEXT_KEYS
    text = next((fields[key] for key in keys if key in fields), None)
    if not isinstance(text, str):
        names = " or ".join(f'"{key}"' for key in keys[:2])
        raise InputError(f"{place}: expected a string under {names}")
    return text


def _files_in(folder: Path) -> Iterator[Path | InputError]:
    """Yields a folder's documents recursively in name order, or the error that each one gives."""
    try:
        children = sorted(x for x in folder.iterdir() if not _SYSTEM_FILES.fullmatch(x.name))
    except OSError as error:
        yield InputError(f"{folder}: {error.strerror}")
        return
    # A browser keeps a saved page's pictures and scripts in a folder beside it.
    assets = {f"{x.stem}_files" for x in children if x.suffix.lower() in (".htm", ".html")}
    for child in children:
        try:
            mode = child.stat().st_mode
        except OSError as error:
            cause = "a broken link" if os.path.islink(child) else error.strerror
            yield InputError(f"{child}: {cause}")
            continue
        if stat.S_ISREG(mode):
            yield child
        elif not stat.S_ISDIR(mode):
            yield InputError(f"{child}: a pipe, a socket or a device, not a file")
        elif child.is_symlink():
            yield InputError(f"{child}: a link to a folder; name it as an input to read it")
        elif child.name not in assets:
            yield from _files_in(child)


def _read_file(
    file: str, encoding: str | None, text_key: str | None, limit: int, on_progress: ProgressCallback
) -> Iterator[Document | InputError]:
    """Yields the documents of one file: one for each row of JSON or CSV, and otherwise just one."""
    decode = partial(files.decode, path=file, encoding=encoding)
    try:
        rows: Iterable[tuple[int, Any] | InputError]
        if files.has_json_extension(file):
            rows = _read_json_records(file, decode, on_progress)
        elif re.search(r"(?i)\.[ct]sv(\.gz)?$", file):
            text = decode(files.read_bytes(file))
            table = table_rows(text, file, labelled=False, text_column=text_key)
            rows = (x if isinstance(x, InputError) else (x[0], {"text": x[1]}) for x in table)
            text_key = None
        else:
            rows, text_key = [(0, {"text": document_text(file, decode), "id": file})], None
        for row in rows:
            try:
                if isinstance(row, InputError):
                    raise row
                [(line, record)] = files.as_objects([row], file)
                place = f"{file}, line {line}" if line else file
                check_length(len(text := record_text(record, place, text_key)), place, limit)
                name = record.get("id")
                yield Document(text, id=f"{file}:{line}" if name is None else name)
            except InputError as error:
                yield error
    except InputError as error:
        yield error
    except OSError as error:
        yield InputError(f"{file}: {error.strerror}")


def _read_json_records(
    file: str, decode: Callable[[bytes], str], on_progress: ProgressCallback
) -> Iterator[tuple[int, Any] | InputError]:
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

        for number, line in enumerate(iter(lambda: reader.readline(_MAX_LINE_BYTES), ""), 1):
            files.check_size(len(line), f"{file}, line {number}", _MAX_LINE_BYTES - 1)
            on_progress(raw.tell() if raw.seekable() else 0)
            try:
                line = line.removesuffix("\n")
                line = line if wide_encoding else decode(line.encode("latin-1"))
                yield from files.json_lines([(number, line)], file)
            except InputError as error:
                yield error
