"""Turns a file's bytes into text. Every reader does that here, with one encoding for each file."""

import codecs
import io
import re
import warnings
from collections.abc import Iterator
from os import PathLike
from typing import IO, Any

import chardet

from legal_keras.errors import InputError

_SAMPLE_BYTES = 2**18  # This is a little more than chardet examines.
_HEAD_BYTES = 4096  # A web page declares its encoding within this much.
_CONTEXT_BYTES = 64
# These read "§" as a Thai or Cyrillic letter, and chardet prefers them for a short English text.
_UNLIKELY_ENCODINGS = ("cp874", "tis-620", "koi8-r", "koi8-u")
_NON_ASCII = re.compile(rb"[\x80-\xff]")
# Text that came from a PDF has a few of these, for which chardet would call it binary or not ASCII.
_STRAY_CONTROLS = bytes([0x02, 0x0B, 0x0C, *range(0x10, 0x1B), *range(0x1C, 0x20)])
_CONTROLS_TO_SPACES = bytes.maketrans(_STRAY_CONTROLS, b" " * len(_STRAY_CONTROLS))

# Stands for bytes that cannot be decoded. U+FFFD will not do, since a valid file may hold that.
_UNDECODED = "\udfff"
_MARK_UNDECODED = "legal_keras.mark"


def _mark(error: Any) -> tuple[str, int]:
    return _UNDECODED, error.end


codecs.register_error(_MARK_UNDECODED, _mark)

Name = str | PathLike[str]


def decode(data: bytes, path: Name, encoding: str | None = None) -> str:
    """Returns the text of a file's bytes, with its line endings unchanged.

    The encoding is detected unless it is given. A stray byte becomes U+FFFD, with a warning.

    Raises:
        InputError: If the bytes are not text, or are not in that encoding.
    """
    check_encoding(encoding)
    encoding = encoding or detect_encoding(io.BytesIO(data), path)
    text = data.decode(encoding, _MARK_UNDECODED).removeprefix("\ufeff")
    return _replace_undecoded(text, path, 1, encoding)


def decode_lines(
    stream: IO[bytes], path: Name, encoding: str, max_characters: int
) -> Iterator[tuple[int, str] | InputError]:
    """Yields each line of a stream with its number, or the error of a line that cannot be read."""
    reader = io.TextIOWrapper(stream, encoding, _MARK_UNDECODED)
    try:
        for number, line in enumerate(iter(lambda: reader.readline(max_characters + 1), ""), 1):
            try:
                if len(line := line.removesuffix("\n")) > max_characters:
                    while reader.readline(_SAMPLE_BYTES)[-1:] not in ("\n", ""):
                        pass
                    raise InputError(
                        f"{path}, line {number}: over the limit of {max_characters:,} characters "
                        "for one line; split it"
                    )
                yield number, _replace_undecoded(line, path, number, encoding)
            except InputError as error:
                yield error
    except UnicodeError as error:  # This is how UTF-16 reports that it has no byte-order mark.
        raise InputError(f"{path}: not {encoding} ({error}); try another --encoding") from error
    finally:
        if not stream.closed:
            reader.detach()


def check_encoding(encoding: str | None) -> None:
    """Raises an `InputError` if an encoding is given, and Python knows none of that name."""
    try:
        b"\0\0\0\0".decode(encoding or "utf-8", _MARK_UNDECODED)
    except (LookupError, ValueError) as error:
        raise InputError(
            f"no encoding is called {encoding!r}; some are utf-8, cp1252, gb18030 and big5"
        ) from error


def detect_encoding(stream: IO[bytes], path: Name) -> str:
    """Returns the encoding of a stream's text, and names it in a warning unless it is Unicode."""
    sample = _sample(stream).translate(_CONTROLS_TO_SPACES)
    found = chardet.detect(
        sample,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=_UNLIKELY_ENCODINGS,
    )["encoding"]
    if found is None:
        raise InputError(f"{path}: a binary file; if it is plain text, name its --encoding")
    if found in ("ascii", "Windows-1252") and sample.isascii():
        return "utf-8"
    if not found.lower().startswith("utf"):
        warnings.warn(f"{path}: read as {found}; if that is wrong, use --encoding", stacklevel=2)
    return found


def _sample(stream: IO[bytes]) -> bytes:
    """Returns some of a stream's bytes, from near the first that is not ASCII.

    ASCII is the same in most encodings, so a long run of it would only crowd out the evidence.
    """
    head = chunk = stream.read(_SAMPLE_BYTES)
    while chunk and chunk.isascii():
        chunk = stream.read(_SAMPLE_BYTES)
    first = _NON_ASCII.search(chunk)
    if not first or (chunk is head and first.start() < _HEAD_BYTES):
        return head
    start = max(first.start() - _CONTEXT_BYTES, 0) // 4 * 4  # UTF-16 and UTF-32 must stay aligned.
    return chunk[start:] + stream.read(start)


def _replace_undecoded(text: str, path: Name, first_line: int, encoding: str) -> str:
    """Replaces stray bytes, or raises if they outnumber the text's other non-ASCII characters."""
    if not (count := text.count(_UNDECODED)):
        return text
    line = first_line + text.count("\n", 0, text.index(_UNDECODED))
    if 2 * count > len(text) - len(text.encode("ascii", "ignore")):
        raise InputError(f"{path}, line {line}: not {encoding}; name the encoding with --encoding")
    warnings.warn(
        f"{path}, line {line}: read {count:,} stray byte{'s' * (count > 1)} as \ufffd; "
        f"if the file is not {encoding}, use --encoding",
        stacklevel=3,
    )
    return text.replace(_UNDECODED, "\ufffd")
