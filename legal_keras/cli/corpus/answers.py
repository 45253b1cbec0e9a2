"""Runs a model on a stream of documents, saves its answers, and goes on past a refused document."""

import math
import secrets
import time
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any

from legal_keras.cli.console import say
from legal_keras.cli.corpus.fingerprints import digest
from legal_keras.cli.corpus.progress_file import ProgressFile, to_json
from legal_keras.data.records import Document
from legal_keras.errors import InputError, ModelError, ServingError, first_line
from legal_keras.saved_model.signature import request_batches

Answer = Callable[[list[Document]], list[Any]]

# The mean size of a section of `stable_batches`, which is about four batches.
_SECTION_ROWS, _SECTION_CHARACTERS = 2048, 2_000_000
_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 32, 2000
_SECONDS_BEFORE_NOTICE = 3
_ANSWERS = "answers-"  # starts the key of a batch's answers: answers-RUN-BATCH-COUNT


def stable_batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Yields batches of documents, such that an edit to the corpus changes only those near it.

    A score's last digits depend on the documents that share its batch, so answers are saved and
    reused by the batch. If batches were only counted off from the start, one new document would
    shift them all. So a text's own hash decides whether it starts a section, and no batch spans
    two sections. This is content-defined chunking.
    """
    section = 0

    def section_of(document: Document) -> int:
        nonlocal section
        chance = max(1 / _SECTION_ROWS, len(document.text) / _SECTION_CHARACTERS)
        section += zlib.crc32(document.text.encode(errors="replace")) / 2**32 > 1 - chance
        return section

    for _, members in groupby(documents, section_of):
        yield from request_batches(members)


def answer_each(
    batch: list[Document], answer: Answer, report: Callable[[str], None]
) -> list[tuple[Document, Any]]:
    """Pairs documents with their answers. A batch that fails is halved, down to the cause."""
    try:
        answers = answer(batch)
    except Exception as error:  # A fault in the linker on one document must not end a long run.
        if not _may_be_caused_by_a_document(error):
            raise
        kind = "" if isinstance(error, InputError | ServingError) else f"{type(error).__name__}: "
        cause = kind + first_line(error)
    else:
        return list(zip(batch, answers, strict=True))
    if len(batch) == 1:
        report(f"{batch[0].id}: {cause.removeprefix(f'{batch[0].id}: ')}")
        return []
    middle = len(batch) // 2
    return answer_each(batch[:middle], answer, report) + answer_each(batch[middle:], answer, report)


def _may_be_caused_by_a_document(error: Exception) -> bool:
    if isinstance(error, ServingError):
        code = getattr(error.__cause__, "code", None)
        return code is not None and code().name == "INVALID_ARGUMENT"
    return not isinstance(error, ModelError | OSError | ImportError)


def holds_answers(progress_file: ProgressFile) -> bool:
    """Tells whether a progress file holds any finished answers."""
    return any(key.startswith(_ANSWERS) for key in progress_file.positions)


class SavedAnswers:
    """Answers a batch from a progress file if it is there, and otherwise runs it and saves it.

    Answers that were made with other settings stay in the file, unused. So a run with a mistyped
    `--model` loses nothing, if it is stopped.

    Args:
        progress_file: Where the answers are kept.
        answer: Returns the answers for a batch.
        settings: A hash of all that the answers depend on, besides the documents.
        sample_with: The `predict` of a served model, whose weights cannot be seen. It must still
            give the same answers for a few texts of the earlier run.
        first_batch: Supplies those texts, for the next run.
    """

    def __init__(
        self,
        progress_file: ProgressFile,
        answer: Answer,
        settings: str,
        *,
        sample_with: Callable[[list[str]], list[Any]] | None,
        first_batch: list[Document],
    ) -> None:
        self._file, self._answer = progress_file, answer
        self._notice_at: float = time.monotonic() + _SECONDS_BEFORE_NOTICE

        def sample(texts: list[str]) -> Any:
            try:
                return to_json(list(sample_with(texts))) if sample_with else None
            except (TypeError, ServingError) as error:
                if not _may_be_caused_by_a_document(error):
                    raise
                return None  # The run itself will say what is wrong.

        run = progress_file.get(settings)
        if run is None or not _is_close(run["answers"], sample(run["texts"])):
            texts = [document.text[:_SAMPLE_CHARACTERS] for document in first_batch[:_SAMPLE_ROWS]]
            run = {"name": secrets.token_hex(8), "texts": texts, "answers": sample(texts)}
            progress_file.put(settings, run)
        self._prefix = f"{_ANSWERS}{run['name']}-"
        self._unused = {key for key in progress_file.positions if key.startswith(self._prefix)}
        if self._unused:
            say(f"Resuming from {progress_file.path}, which holds {self._count_unused():,} results")
            self._notice_at = math.inf
        elif holds_answers(progress_file):
            say(
                f"Starting over, since the results in {progress_file.path} are from another model, "
                "command, option or version of legal-keras"
            )

    def __call__(self, batch: list[Document]) -> list[Any]:
        """Returns the answer for each document."""
        key = f"{self._prefix}{digest(batch)}-{len(batch)}"
        self._unused.discard(key)
        answers: list[Any] | None = self._file.get(key)
        if answers is None:
            answers = self._answer(batch)
            try:
                self._file.put(key, answers)
            except TypeError as error:
                warnings.warn(f"this run cannot be resumed, since {error}", stacklevel=2)
        return answers

    def announce_if_slow(self) -> None:
        """Says once what the progress file is for, when a run turns out to be long."""
        if time.monotonic() > self._notice_at:
            say(resume_advice(self._file))
            self._notice_at = math.inf

    def report_changes(self) -> None:
        """Says how many of the earlier run's answers were of no use. Call it at the end."""
        if self._unused:
            say(f"The input has changed, so {self._count_unused():,} saved results were not used")

    def _count_unused(self) -> int:
        return sum(int(key.rpartition("-")[2]) for key in self._unused)


def resume_advice(progress_file: ProgressFile) -> str:
    """Returns the sentence that tells a user what the progress file is for."""
    return (
        f"Finished work is kept in {progress_file.path} until the output is whole, and the same "
        "command goes on from there."
    )


def _is_close(one: Any, other: Any) -> bool:
    """Compares JSON, but for the rounding that comes of sharing a server's batch with others."""
    match one, other:
        case float(), float():
            return math.isclose(one, other, abs_tol=1e-5)
        case list(), list():
            return len(one) == len(other) and all(map(_is_close, one, other))
        case dict(), dict():
            return one.keys() == other.keys() and all(_is_close(one[x], other[x]) for x in one)
    return bool(one == other)
