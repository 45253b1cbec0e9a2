"""Helpers that read text and JSON from a user's files, and that write files atomically."""

import errno
import gzip
import io
import json
import os
import re
import sys
import uuid
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any

from legal_keras.data.decoding import decode
from legal_keras.errors import InputError

PathLike = str | os.PathLike[str]

STDIN = "-"
MAX_FILE_BYTES = 2**30

GZIP_ERRORS = (EOFError, gzip.BadGzipFile, zlib.error)
GZIP_SIGNATURE = b"\x1f\x8b"
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # The start of .doc, .xls and any encrypted Office file.

# The first bytes of some formats that are not plain text, and how an error describes each.
_BINARY_SIGNATURES = {
    b"%PDF-": "a PDF",
    b"PK\x03\x04": "a Word file, or a zip file that is damaged or of the wrong kind",
    OLE_SIGNATURE: "an old or encrypted Office file",
    b"{\\rtf": "an RTF file",
}
_LINE_BREAK = re.compile(r"\r\n?|\n")
_ARRAY_PUNCTUATION = re.compile(r"[\s,]*")


def read_text(
    path: PathLike, *, encoding: str | None = None, max_bytes: int = MAX_FILE_BYTES
) -> str:
    """Returns the text of a file, with its line endings unchanged."""
    return plain_text(read_bytes(path, max_bytes), path, encoding)


def plain_text(data: bytes, path: PathLike, encoding: str | None) -> str:
    """Decodes a file that must be plain text, and names its format if it is something else."""
    for signature, kind in _BINARY_SIGNATURES.items():
        if data.startswith(signature):
            raise InputError(f"{path}: {kind}; expected plain text")
    return decode(data, path, encoding)


@contextmanager
def open_input(path: PathLike, upload: bytes | None = None) -> Iterator[tuple[IO[bytes], Any]]:
    """Opens a file, or standard input for `-`, and yields two binary streams.

    The first is the file as it is on disk. The second is its content, decompressed if the file is
    gzipped, and it supports `peek`. With `upload`, those bytes are read in place of `path`.
    """
    with _open_binary(path) if upload is None else io.BytesIO(upload) as file:
        content: Any = file if hasattr(file, "peek") else io.BufferedReader(file)
        try:
            is_gzipped = content.peek(2)[:2] == GZIP_SIGNATURE
            yield file, gzip.GzipFile(fileobj=content) if is_gzipped else content
        except GZIP_ERRORS as error:
            raise InputError(f"{path}: a damaged gzip file ({error})") from error


def _open_binary(path: PathLike) -> AbstractContextManager[IO[bytes]]:
    return nullcontext(sys.stdin.buffer) if path == STDIN else open(path, "rb")


def read_bytes(path: PathLike, max_bytes: int = MAX_FILE_BYTES) -> bytes:
    """Returns a file's decompressed content, or raises `InputError` if it exceeds `max_bytes`."""
    check_size(0 if path == STDIN else os.path.getsize(path), path, max_bytes)
    with open_input(path) as (_, content):
        return read_stream(content, path, max_bytes)


def read_stream(stream: IO[bytes], path: PathLike, max_bytes: int = MAX_FILE_BYTES) -> bytes:
    """Returns the rest of a stream, or raises `InputError` if it exceeds `max_bytes`."""
    data = stream.read(max_bytes + 1)
    check_size(len(data), path, max_bytes)
    return data


def check_size(size: int, place: PathLike, max_bytes: int) -> None:
    """Raises an `InputError` that names `place` if `size` exceeds `max_bytes`."""
    if size > max_bytes:
        raise InputError(f"{place}: over the limit of {max_bytes:,} bytes; split it")


@contextmanager
def open_zip(data: bytes, path: PathLike, max_bytes: int) -> Iterator[zipfile.ZipFile]:
    """Opens a zip file. It is an `InputError` if that is damaged, or over `max_bytes` unzipped."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(sum(part.file_size for part in archive.infolist()), path, max_bytes)
            yield archive
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError(f"{path}: a damaged or encrypted zip file ({error})") from error


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yields each line with its number, starting from 1.

    Unlike `str.splitlines`, this does not break a line at a form feed or at U+2028.
    """
    return enumerate(_LINE_BREAK.split(text), start=1)


def has_json_extension(path: PathLike) -> bool:
    """Returns whether a name ends in `.json`, `.jsonl` or `.ndjson`, with or without `.gz`."""
    return bool(re.search(r"(?i)\.(jsonl?|ndjson)(\.gz)?$", str(path)))


def is_json(text: str, path: PathLike) -> bool:
    """Returns whether a file looks like JSON, from its name or from how its text starts."""
    return has_json_extension(path) or bool(re.match(r'\s*(\[\s*(\{|\]\s*$)|\{\s*["\'}])', text))


def placed_objects(text: str, path: PathLike) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yields each object of JSON Lines or a JSON array, with its place and lower-case keys."""
    for line, record in as_objects(json_values(text, path), path):
        yield f"{path}, line {line}", record


def as_objects(
    values: Iterable[tuple[int, Any]], path: PathLike
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Checks that each numbered JSON value is an object, and yields it with lower-case keys."""
    for line, value in values:
        if not isinstance(value, dict):
            raise InputError(f"{path}, line {line}: expected a JSON object, got {value!r:.40}")
        yield line, lower_keys(value)


def lower_keys(record: dict[str, Any]) -> dict[str, Any]:
    """Returns a copy of a record with its keys stripped and in lower case."""
    return {key.strip().lower(): value for key, value in record.items()}


def json_values(text: str, path: PathLike) -> Iterator[tuple[int, Any]]:
    """Yields the numbered values of a JSON array, of one indented object, or of JSON Lines."""
    if re.match(r"\s*\[", text):
        # Validate the whole array first, and then walk through it to find each item's line.
        _parse_json(text, path, 1)
        decoder = json.JSONDecoder()
        line, counted, position = 1, 0, text.index("[") + 1
        while True:
            gap = _ARRAY_PUNCTUATION.match(text, position)
            position = gap.end() if gap else position
            if text[position] == "]":
                return
            line, counted = line + text.count("\n", counted, position), position
            value, position = decoder.raw_decode(text, position)
            yield line, value
    elif re.match(r"\s*\{ *[\r\n]", text):  # The file is one indented object.
        yield 1, _parse_json(text, path, 1)
    else:
        yield from json_lines(numbered_lines(text), path)


def json_lines(lines: Iterable[tuple[int, str]], path: PathLike) -> Iterator[tuple[int, Any]]:
    """Parses each numbered line that is not blank as JSON, and yields it with its number."""
    for line, content in lines:
        # Concatenated files have byte-order marks in the middle.
        if content.strip("\ufeff").strip():
            yield line, _parse_json(content.removeprefix("\ufeff"), path, line)


def _parse_json(text: str, path: PathLike, first_line: int) -> Any:
    """Parses JSON that starts at `first_line` of a file, and reports an error's position."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"{path}, line {first_line + error.lineno - 1}, column {error.colno}"
        raise InputError(f"{place}: broken JSON ({error.msg.removesuffix(' at')})") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path}, line {first_line}: broken JSON ({error})") from error


@contextmanager
def atomic_write(path: Path, temporary: Path | None = None) -> Iterator[Path]:
    """Writes a file atomically. If the file exists, it keeps its mode, group and owner.

    It yields a temporary path to write to, which is a new hidden one unless `temporary` is given.
    That file replaces `path` if the block succeeds, and is deleted if the block raises.
    """
    temporary = temporary or path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    old = path.stat() if path.exists() else None
    try:
        temporary.unlink(missing_ok=True)
        temporary.touch(0o600 if old else 0o666, exist_ok=False)
        yield temporary
        if old:
            # Only a group's members may choose it, and only root an owner. Windows has no chown.
            with suppress(OSError, AttributeError):
                os.chown(temporary, -1, old.st_gid)
                os.chown(temporary, old.st_uid, -1)
            # Another group must not inherit the rights of the old one.
            has_same_group = temporary.stat().st_gid == old.st_gid
            temporary.chmod(old.st_mode & (0o777 if has_same_group else 0o707))
        temporary.replace(path)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            error.filename = error.filename or str(path)  # A failed write does not name its file.
        raise
    finally:
        temporary.unlink(missing_ok=True)
