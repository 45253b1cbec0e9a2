"""Turns a file's bytes into text. Every reader does that here, with one encoding for each file."""

import codecs
import io
import warnings
from collections.abc import Iterator
from os import PathLike
from typing import IO, Any

import chardet

from legal_keras.errors import InputError

_SAMPLE_BYTES, _MAX_SAMPLED_LINE_BYTES = 1000, 2**20
# These read "§" as a Thai or Cyrillic letter, and chardet prefers them for a short English text.
_UNLIKELY_ENCODINGS = ("cp874", "tis-620", "koi8-r", "koi8-u")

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
    encoding = encoding or detect_encoding(data, path)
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
                    while reader.readline(io.DEFAULT_BUFFER_SIZE)[-1:] not in ("\n", ""):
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


def detect_encoding(data: bytes, path: Name) -> str:
    """Returns the encoding of some bytes, and names it in a warning unless it is Unicode."""
    found = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data) + 1,  # A long text's first curly quote may come late.
        exclude_encodings=_UNLIKELY_ENCODINGS,
    )["encoding"]
    # chardet does not call a text ASCII if it has a form feed or another control character.
    if found in ("ascii", "Windows-1252", None) and data.isascii() and b"\0" not in data:
        return "utf-8"
    if found is None:
        raise InputError(f"{path}: a binary file; if it is plain text, name its --encoding")
    if not found.lower().startswith("utf"):
        warnings.warn(f"{path}: read as {found}; if that is wrong, use --encoding", stacklevel=2)
    return found


def sample_lines(stream: IO[bytes]) -> bytes:
    """Returns a stream's first lines that are not plain ASCII, from which to tell its encoding.

    The sample is small, so that a damaged line further on spoils only itself.
    """
    sample = b""
    while len(sample) < _SAMPLE_BYTES and (line := stream.readline(_MAX_SAMPLED_LINE_BYTES)):
        if b"\0" in line or not line.isascii():  # UTF-16 has zero bytes.
            sample += line
    return sample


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
