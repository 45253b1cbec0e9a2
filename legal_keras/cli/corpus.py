"""Reads a command's inputs, with a progress bar, and goes on past a bad file."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import typer

from legal_keras.cli.console import results, say
from legal_keras.data.inputs import input_files, read_documents, size_of
from legal_keras.data.records import Document
from legal_keras.errors import InputError


@contextmanager
def corpus(
    inputs: list[str], out: Path | None, **options: Any
) -> Iterator[tuple[Iterator[Document], TextIO]]:
    """Yields the documents, and the stream for their results.

    Among several files, a bad one is reported, and the command exits with 2 after the rest are
    written. `options` are those of `read_documents`.
    """
    from rich import progress
    from rich.console import Console

    files, failures = input_files(inputs), []
    if out and out.resolve() in {Path(file).resolve() for file in files}:
        raise InputError(f"{out}: this is an input too, and would be overwritten")

    def report(error: InputError) -> None:
        failures.append(error)
        say(f"error: {error}")

    bar = progress.Progress(
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=Console(file=sys.stderr),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty() or (out is None and sys.stdout.isatty()),
    )
    task = bar.add_task("", total=sum(map(size_of, files)) or None)
    documents = read_documents(
        *files,
        on_error=report if len(files) > 1 else None,
        on_progress=lambda done: bar.update(task, completed=done),
        **options,
    )
    with bar:
        first = list(islice(documents, 1))
        if first or not failures:  # or an earlier result would be replaced by nothing
            with results(out) as stream:
                yield chain(first, documents), stream
        else:
            raise typer.Exit(2)
    if failures:
        raise typer.Exit(2)
