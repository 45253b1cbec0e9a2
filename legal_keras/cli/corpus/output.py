"""What `--out` means: the format that its suffix names, and a file that appears only when whole."""

import gzip
import io
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, TextIO, cast

from legal_keras.cli.console import ENCODING, results
from legal_keras.cli.corpus.progress_file import is_progress_file
from legal_keras.data.files import atomic_write
from legal_keras.errors import InputError
from legal_keras.views.escaping import EscapingStream

# Any other suffix is a format's own name.
_FORMAT_OF_SUFFIX = {"txt": "text", "log": "text", "out": "text", "htm": "html", "ndjson": "jsonl"}
# The programs that open these need that very format, so `--format` cannot put another in them.
_STRICT_SUFFIXES = frozenset(
    {"csv", "tsv", "xlsx", "xls", "xlsm", "ods", "json", "jsonl", "html", "xml", "yaml", "yml"}
    | {"pdf", "doc", "docx", "odt", "rtf", "parquet", "arrow", "feather", "sqlite", "db", "pkl"}
    | {"zip", "tar", "tgz", "gz", "bz2", "xz", "zst", "7z"}
)
# What `--format` may put under another format's suffix. Spark, for one, names JSON Lines .json.
_ALSO_HOLDS = {"json": {"jsonl"}, "text": {"jsonl", "json", "csv", "html"}}
_FOLDERS_OF_STREAMS = ("/dev", "/dev/fd", "/proc/self/fd")


def choose_format(out: Path | None, given: str | None, formats: Sequence[str]) -> str:
    """Returns the format to write, or raises an `InputError` if the name `out` would belie it.

    Args:
        out: The value of `--out`.
        given: The value of `--format`.
        formats: The formats that the command has, with the default first.
    """
    suffix = Path(out.name.lower().removesuffix(".gz")).suffix[1:] if out else ""
    named = suffix if suffix in formats else _FORMAT_OF_SUFFIX.get(suffix, suffix)
    if not suffix:
        return given or formats[0]
    if named in formats and given in (None, named):
        return named
    names_no_format = named not in (*formats, *_STRICT_SUFFIXES)
    if given and (names_no_format or given in _ALSO_HOLDS.get(named, ())):
        return given
    if given:
        raise InputError(f"{out}: .{suffix} is not the suffix of --format {given}; change either")
    known = ", ".join(f".{name}" for name in formats).replace(".text", ".txt")
    raise InputError(f"{out}: this command does not write .{suffix}; use one of {known}")


def is_stream(out: Path) -> bool:
    """Tells whether a path is a device or a pipe, which is written to and must not be replaced."""
    if os.path.lexists(out) and os.path.dirname(os.path.abspath(out)) in _FOLDERS_OF_STREAMS:
        return True  # /dev/stdout may lead to a regular file
    return out.exists() and not out.is_file()


def progress_path(out: Path) -> Path:
    """Returns where a run keeps its finished work."""
    return Path(f"{os.path.realpath(out)}.progress")


def draft_path(out: Path) -> Path:
    """Returns where the output is written until it is whole. The next run replaces a killed one."""
    return Path(f"{progress_path(out)}.tmp")


def is_kept_by_a_run(file: str) -> bool:
    """Tells whether a file is the progress file or the draft of any run, going on or stopped."""
    name = file.removesuffix(".tmp")
    return name.endswith(".progress") and is_progress_file(name)


@contextmanager
def open_output(out: Path | None) -> Iterator[TextIO]:
    """Yields standard output, or `out`. For a regular file, first hold its progress file."""
    if out is None:
        with results() as stream:
            yield stream
        return
    with ExitStack() as stack:
        file: IO[bytes] | Any
        if is_stream(out):
            file = stack.enter_context(out.open("ab"))
        else:
            draft = stack.enter_context(atomic_write(out.resolve(), draft_path(out)))
            stack.enter_context(_synced(draft))
            file = stack.enter_context(draft.open("wb"))
        if out.name.lower().endswith(".gz"):  # With no name or time in it, runs give equal files.
            file = stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0))
        text = stack.enter_context(io.TextIOWrapper(file, newline="", **ENCODING))
        yield cast(TextIO, EscapingStream(text))


@contextmanager
def _synced(path: Path) -> Iterator[None]:
    """Waits until a file is on the disk, since the progress file is deleted next."""
    yield
    with path.open("rb") as file:
        os.fsync(file)
