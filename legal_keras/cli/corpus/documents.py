"""Reads a command's inputs, with a progress bar, and goes on past a bad row, file or folder."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from legal_keras.cli.console import say
from legal_keras.cli.corpus.fingerprints import code_fingerprint, digest, file_stamp
from legal_keras.cli.corpus.output import is_kept_by_a_run
from legal_keras.cli.corpus.progress_file import ProgressFile
from legal_keras.data.inputs import input_files, read_documents, size_of
from legal_keras.data.records import Document
from legal_keras.errors import InputError
from legal_keras.views.recognition import holds_results

_STANDARD_OUTPUT = 1  # its file descriptor


class Failures:
    """Reports the errors that do not end a run, and counts them."""

    def __init__(self) -> None:
        self.count = 0

    def report(self, error: object) -> None:
        """Prints one line about an input that gets no result."""
        self.count += 1
        say(f"error: {error}")


def list_files(inputs: list[str], out: Path | None, failures: Failures) -> list[str]:
    """Returns the files to read, without the output, earlier results, and any run's own files."""
    files = []
    for given in inputs:
        try:
            files += input_files([given], on_error=failures.report)
        except InputError as error:
            if not os.path.isdir(given):  # A mistyped name is best heard of before any work.
                raise
            failures.report(error)
    if out and out.is_dir():
        raise InputError(f"{out}: this is a folder, and --out needs a file")
    output = out or _STANDARD_OUTPUT  # which a shell may have sent to a file
    outputs = {file for file in files if _is_same_file(file, output)}
    others = [file for file in files if file not in outputs and not is_kept_by_a_run(file)]
    if outputs and (not others or outputs.intersection(inputs)):
        raise InputError(f"{min(outputs)}: this is an input too, and would be overwritten")
    if out and (unknown := [x for x in outputs if size_of(x) and not holds_results(x)]):
        problem = "this is in an input folder, and is not the output of an earlier run"
        raise InputError(f"{min(unknown)}: {problem}; move it, or give another --out")
    if files and not others:
        raise InputError(f"{inputs[0]}: there are no documents")
    for file in outputs:
        say(f"{file} is the output, so it is not read as an input")
    named = set(inputs)
    earlier = {x for x in others if x not in named and os.path.isfile(x) and holds_results(x)}
    if len(earlier) == len(others):  # A folder of nothing but results is meant to be read.
        return others
    for file in sorted(earlier):
        say(f"{file} is the output of an earlier run, so it is not read; name it to have it read")
    return [file for file in others if file not in earlier]


def _is_same_file(file: str, output: Path | int) -> bool:
    try:
        return os.path.isfile(file) and os.path.samefile(file, output)
    except OSError:  # The output does not exist yet.
        return False


@contextmanager
def open_documents(
    files: list[str],
    failures: Failures,
    progress_file: ProgressFile | None,
    *,
    show_bar: bool,
    **options: Any,
) -> Iterator[Iterator[Document]]:
    """Yields the documents of the files. `options` are those of `read_documents`."""
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=Console(file=sys.stderr),
        transient=True,
        redirect_stdout=False,
        disable=not show_bar,
    )
    task = bar.add_task("", total=sum(map(size_of, files)) or None)
    bytes_done = 0

    def show_progress(bytes_of_file: int) -> None:
        bar.update(task, completed=bytes_done + bytes_of_file)

    def read(file: str) -> Iterator[Document]:
        try:
            yield from read_documents(
                file, on_error=failures.report, on_progress=show_progress, **options
            )
        except InputError as error:  # The file has gone since it was listed.
            failures.report(error)

    def read_all() -> Iterator[Document]:
        nonlocal bytes_done
        for file in files:
            if progress_file and (stamp := file_stamp(file)):
                key = digest(code_fingerprint(), options, file, stamp)
                yield from _read_once(read, file, progress_file, key, failures)
            else:
                yield from read(file)
            bytes_done += size_of(file)
            show_progress(0)

    with bar:
        yield read_all()


def _read_once(
    read: Callable[[str], Iterator[Document]],
    file: str,
    progress_file: ProgressFile,
    key: str,
    failures: Failures,
) -> Iterator[Document]:
    """Yields a file's documents, and saves a lone one, since a PDF is slow to read again."""
    rest: Iterator[Document] = iter(())
    if saved := progress_file.get(key):
        first, messages = saved
    else:
        rest, failures_before = read(file), failures.count
        with warnings.catch_warnings(record=True) as caught:
            first = list(islice(rest, 2))
        messages = [str(warning.message) for warning in caught]
        if len(first) == 1 and failures.count == failures_before:
            progress_file.put(key, [first, messages])
    for message in messages:
        warnings.warn(message, stacklevel=2)
    yield from first
    yield from rest
