"""Reads the documents to run a model on from files, folders, JSON, tables or standard input."""

import io
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from legal_keras.data import decoding, files, tables
from legal_keras.data.defendants import defendant_names, with_defendants
from legal_keras.data.fields import record_defendants, record_id, record_text
from legal_keras.data.files import STDIN, PathLike
from legal_keras.data.formats import MAX_DOCUMENT_BYTES, document_text
from legal_keras.data.records import MAX_CHARACTERS, Document, check_length
from legal_keras.data.tables.workbook import is_workbook
from legal_keras.errors import InputError

# Hidden files, Word's lock files, and files that Windows and macOS add to folders.
_SYSTEM_FILES = re.compile(r"(?i)\..*|~\$.*|thumbs\.db|desktop\.ini|__MACOSX")
_MAX_LINE_CHARACTERS = 2**28
# The start of a JSON array, or of one indented object, in any encoding.
_NOT_JSON_LINES = re.compile(rb"[\s\0\x80-\xff]*(\[|\{[ \0]*[\r\n])")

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
            folder, `-` for standard input, or a `.jsonl` file, a `.csv` file or a workbook with a
            text in each row. A folder is searched recursively in name order, skipping hidden files.
        encoding: The encoding of the text files, such as "gb18030". By default it is detected,
            and a warning names it unless it is Unicode.
        text_column: The column of a table, or the key in JSON, that holds the text. By default it
            is found by its name, such as `text` or `fact`.
        max_characters: The maximum length of a document. A longer one is an error.
        on_error: If given, it is called with the error of each bad row, file or folder instead of
            that being raised, and reading continues with the next.
        on_progress: It is called with the total number of bytes that have been read so far.

    Returns:
        An iterator of documents with no entities. A document's id is its file's path. For a row,
            it is the row's own, under a name such as `id` or 案号, or else `path:line`. A row
            that names its defendants is a `CaseDocument`, which carries them to a charge model.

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

    decoding.check_encoding(encoding)
    return read(input_files(inputs, on_error))


def read_upload(
    data: bytes,
    name: str,
    *,
    max_bytes: int,
    max_characters: int,
    encoding: str | None = None,
    text_column: str | None = None,
) -> Iterator[Document | InputError]:
    """Reads bytes as `read_documents` would a file of that name, and touches no file.

    It yields each document, and the error of each bad row. `max_bytes` applies after any gzip.
    """
    decoding.check_encoding(encoding)
    with files.open_input(name, data) as (_, content):
        data = files.read_stream(content, name, max_bytes)
    if data.startswith(files.GZIP_SIGNATURE):
        raise InputError(f"{name}: it is compressed twice; unpack it first")
    return _read_file(name, encoding, text_column, max_characters, lambda _: None, data)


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
    file: str,
    encoding: str | None,
    text_key: str | None,
    limit: int,
    on_progress: ProgressCallback,
    upload: bytes | None = None,
) -> Iterator[Document | InputError]:
    """Yields a file's documents and errors: one for each row, if it has rows, and otherwise one."""
    try:
        if files.has_json_extension(file):
            for value in _json_values(file, encoding, on_progress, upload):
                if isinstance(value, InputError):
                    yield value
                else:
                    yield _json_document(value, file, text_key, limit)
            return
        is_table = tables.has_table_extension(file)
        max_bytes = files.MAX_FILE_BYTES if is_table else MAX_DOCUMENT_BYTES
        data = files.read_bytes(file, max_bytes) if upload is None else upload
        if is_workbook(data):
            rows = tables.workbook_rows(data, file, labelled=False, text_column=text_key)
        elif is_table:
            text = files.plain_text(data, file, encoding)
            rows = tables.csv_rows(text, file, labelled=False, text_column=text_key)
        else:
            yield _document(document_text(data, file, encoding), file, file, limit)
            return
        del data
        for row in rows:
            if isinstance(row, InputError):
                yield row
            elif not row.cells["text"].strip():  # This is a missing value, as null is in JSON.
                yield InputError(f"{row.place}: the text's cell is empty or holds an error")
            else:
                name = row.cells.get("id", "").strip() or row.default_id
                yield _document(
                    row.cells["text"], name, row.place, limit, row.cells.get("defendants")
                )
    except InputError as error:
        yield error
    except OSError as error:
        yield InputError(f"{file}: {error.strerror}")


def _document(
    text: str, name: str | int, place: str, limit: int, defendants: Any = None
) -> Document | InputError:
    try:
        check_length(len(text), place, limit)
    except InputError as error:
        return error
    return with_defendants(Document(text, id=name), defendant_names(defendants))


def _json_document(
    value: tuple[int, Any], file: str, text_key: str | None, limit: int
) -> Document | InputError:
    place = f"{file}, line {value[0]}"
    try:
        [(line, record)] = files.as_objects([value], file)
        text, name = record_text(record, place, text_key), record_id(record)
    except InputError as error:
        return error
    name = f"{file}:{line}" if name is None else name
    return _document(text, name, place, limit, record_defendants(record))


def _json_values(
    file: str, encoding: str | None, on_progress: ProgressCallback, upload: bytes | None
) -> Iterator[tuple[int, Any] | InputError]:
    """Yields numbered values. JSON Lines are streamed, but other JSON is read all at once."""
    with files.open_input(file, upload) as (raw, content):
        if not raw.seekable():  # A pipe cannot be read once for its encoding and once for its rows.
            content = io.BufferedReader(io.BytesIO(files.read_stream(content, file)))
        if _NOT_JSON_LINES.match(content.peek(4096)):
            text = files.plain_text(files.read_stream(content, file), file, encoding)
            yield from files.json_values(text, file)
            return
        if not encoding:
            encoding = "utf-8"  # A damaged gzip file is reported below, after its sound rows.
            with suppress(*files.GZIP_ERRORS):
                encoding = decoding.detect_encoding(decoding.sample_lines(content), file)
            content.seek(0)
        for line in decoding.decode_lines(content, file, encoding, _MAX_LINE_CHARACTERS):
            on_progress(raw.tell() if raw.seekable() else 0)
            try:
                yield from (
                    [line] if isinstance(line, InputError) else files.json_lines([line], file)
                )
            except InputError as error:
                yield error
