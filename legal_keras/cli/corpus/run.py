"""One run of a model over a corpus, from its inputs to its output."""

import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import typer

from legal_keras import presets
from legal_keras.catalog import Reference, TaskSpec, resolve
from legal_keras.cli.console import load_model, say, start_tensorflow
from legal_keras.cli.corpus.allocator import share_one_arena
from legal_keras.cli.corpus.answers import (
    SavedAnswers,
    answer_each,
    holds_answers,
    resume_advice,
    stable_batches,
)
from legal_keras.cli.corpus.documents import Failures, list_files, open_documents
from legal_keras.cli.corpus.fingerprints import (
    code_fingerprint,
    digest,
    file_stamp,
    folder_fingerprint,
)
from legal_keras.cli.corpus.output import draft_path, is_stream, open_output, progress_path
from legal_keras.cli.corpus.progress_file import ProgressFile
from legal_keras.data.defendants import with_defendants
from legal_keras.data.records import Document
from legal_keras.errors import InputError
from legal_keras.views.writers import Result


@dataclass(frozen=True)
class Job:
    """What to do with each document.

    Attributes:
        task: The task of the model.
        model: The name of a preset, a saved folder or a served model.
        server: The address of the server to ask, or None to load the model.
        answer: Is called as `answer(model, documents, **options)` on each batch.
        options: The arguments that the task's own flags stand for.
    """

    task: TaskSpec
    model: str
    server: str | None
    answer: Reference
    options: Mapping[str, Any]


def run(
    job: Job,
    inputs: list[str],
    out: Path | None,
    write: Callable[[Iterable[Result], TextIO], None],
    *,
    defendants: list[str] | None = None,
    **read_options: Any,
) -> None:
    """Writes every document's result. A bad one is reported, and the status at the end is 2."""
    share_one_arena()
    failures = Failures()
    files = list_files(inputs, out, failures)
    with ExitStack() as stack:
        progress_file = None
        if out and not is_stream(out):
            progress_file = stack.enter_context(_keep_progress(out))
        show_bar = sys.stderr.isatty() and not (out is None and sys.stdout.isatty())
        documents = stack.enter_context(
            open_documents(files, failures, progress_file, show_bar=show_bar, **read_options)
        )
        if defendants:
            documents = _name_the_only_case(documents, defendants)
        results = _results(job, documents, failures, progress_file, stack)
        first = list(islice(results, 1))
        if failures.count and not first:  # An earlier output must not be replaced by nothing.
            raise typer.Exit(2)
        with open_output(out) as stream:
            write(chain(first, results), stream)
    if failures.count:
        raise typer.Exit(2)


def _name_the_only_case(documents: Iterator[Document], names: list[str]) -> Iterator[Document]:
    """Gives the names of `--defendant` to the one document, in place of any of its own."""
    if len(first := list(islice(documents, 2))) > 1:
        raise InputError(
            "--defendant is for one case, but the input has several; put each case's names in a "
            'table or in JSON Lines, under "defendants"'
        )
    return (with_defendants(document, names) for document in first)


@contextmanager
def _keep_progress(out: Path) -> Iterator[ProgressFile]:
    """Holds the progress file of `out`. It is deleted unless the block fails with work in it."""
    out.parent.mkdir(parents=True, exist_ok=True)
    with closing(ProgressFile(progress_path(out))) as progress_file, _exit_on_sigterm():
        draft_path(out).unlink(missing_ok=True)
        try:
            yield progress_file
        except BaseException as error:
            if not holds_answers(progress_file):
                progress_file.path.unlink(missing_ok=True)
            elif isinstance(error, KeyboardInterrupt | SystemExit):
                say(f"Interrupted. {resume_advice(progress_file)}")
            else:
                error.add_note(resume_advice(progress_file))
            raise
        progress_file.path.unlink(missing_ok=True)


@contextmanager
def _exit_on_sigterm() -> Iterator[None]:
    """Makes SIGTERM unwind the stack, as Ctrl-C does."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
            stack.callback(signal.signal, signal.SIGTERM, previous)
        yield


def _results(
    job: Job,
    documents: Iterable[Document],
    failures: Failures,
    progress_file: ProgressFile | None,
    stack: ExitStack,
) -> Iterator[Result]:
    """Yields each document's result. The model opens late, so a bad file is reported at once."""
    batches = stable_batches(documents)
    if not (first_batch := next(batches, None)):
        return
    model, model_identity = _open_model(job, stack, pin=progress_file is not None)

    def answer(batch: list[Document]) -> list[Any]:
        return list(resolve(job.answer)(model, batch, **job.options))

    saved = progress_file and SavedAnswers(
        progress_file,
        answer,
        _settings_fingerprint(job, model_identity),
        sample_with=model.predict if job.server else None,
        first_batch=first_batch,
    )
    for batch in chain([first_batch], batches):
        if saved:
            saved.announce_if_slow()
        for document, found in answer_each(batch, saved or answer, failures.report):
            yield Result(document, found, model)
    if saved:
        saved.report_changes()


def _open_model(job: Job, stack: ExitStack, *, pin: bool) -> tuple[Any, object]:
    """Returns the model, and what tells it from another. `pin` keeps to one served version."""
    if job.server is None:
        folder = presets.locate(job.model)
        job.task.expect(presets.task_of(folder), job.model)
        fingerprint = folder_fingerprint(folder)
        return load_model(folder), fingerprint
    start_tensorflow()
    from legal_keras.serving.pinned_client import PinnedClient

    name = presets.served_name(job.model)
    client = stack.enter_context(PinnedClient(job.server, name, task=job.task.name))
    return client, (name, pin and client.pin())


def _settings_fingerprint(job: Job, model_identity: object) -> str:
    """Returns a hash of all that an answer depends on, besides its batch of documents."""
    function = resolve(job.answer)
    files = [file_stamp(value) for value in job.options.values() if isinstance(value, Path)]
    return digest(
        code_fingerprint(),
        job.task.name,
        (function.__module__, function.__qualname__),
        model_identity,
        job.options,
        files,
    )
