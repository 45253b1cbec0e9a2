"""Turns labelled cases into the rows that a model learns from, read as prediction reads them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import tensorflow as tf

from legal_keras.data.batching import batch_by_size, run_in_halves
from legal_keras.data.cases import Case
from legal_keras.data.defendants import validate_names
from legal_keras.data.records import Document
from legal_keras.errors import InputError
from legal_keras.saved_model.signature import MAX_REQUEST_ROWS
from legal_keras.tasks.charges.inference.evidence import Scorer
from legal_keras.tasks.charges.inference.facts import AS_THE_CASE, NOT_MENTIONED, CaseBatch
from legal_keras.text.chinese.matching import select
from legal_keras.text.folding import Folded

_CHARACTERS_AT_ONCE = 100_000

Item = TypeVar("Item", Case, Document)
Result = TypeVar("Result")


def run_within_limits(
    run: Callable[[list[Item]], Result], batch: list[Item]
) -> Iterator[tuple[list[Item], Result]]:
    """Runs a batch, in parts if its cases together have too many defendants.

    The error for a case that is refused alone names that case.
    """

    def run_or_name(part: list[Item]) -> Result:
        try:
            return run(part)
        except InputError as error:
            raise InputError(
                f"{'a case' if part[0].id is None else part[0].id}: {error}"
            ) from error

    return run_in_halves(run_or_name, batch, lambda error: isinstance(error, InputError))


def read_batches(
    scorer: Scorer, cases: Sequence[Case], *, marks_sole_defendants: bool = False
) -> Iterator[tuple[list[Case], CaseBatch]]:
    """Yields batches of the cases, each with what a model reads of it."""

    def read(batch: list[Case]) -> CaseBatch:
        texts = _strings(case.fact for case in batch)
        names = _strings("\n".join(validate_names(case.defendants, "a case")) for case in batch)
        return scorer.read(texts, names, marks_sole_defendants)

    for batch in batch_by_size(
        cases, lambda case: len(case.fact), max_size=_CHARACTERS_AT_ONCE, max_items=MAX_REQUEST_ROWS
    ):
        yield from run_within_limits(read, batch)


def labelled_defendants(cases: Sequence[Case], batch: CaseBatch) -> Iterator[tuple[int, Case, str]]:
    """Yields each defendant who has labels and a marked text: its index, the case and the name."""
    for row, name, source in zip(
        *(x.numpy() for x in (batch.names.value_rowids(), batch.names.values, batch.sources)),
        strict=True,
    ):
        if source >= 0 and cases[row].charges_by_defendant.get(name.decode()):
            yield int(source), cases[row], name.decode()


def training_rows(
    scorer: Scorer, cases: Sequence[Case], *, marks_sole_defendants: bool = False
) -> tuple[list[Case], list[Case]]:
    """Returns the cases' facts alone, and a row for each labelled defendant among several.

    Such a row has the clauses about the defendant, with markers in place of the names.
    """
    if not (scorer.removes_verdicts or any(case.charges_by_defendant for case in cases)):
        return list(cases), []
    wholes, defendants = [], []
    for own, batch in read_batches(scorer, cases, marks_sole_defendants=marks_sole_defendants):
        facts, marked = (x.strings().numpy() for x in (batch.facts, batch.marked.texts))
        is_cut = batch.is_cut.numpy()
        wholes += [
            replace(case, fact=facts[row].decode()) if is_cut[row] else case
            for row, case in enumerate(own)
        ]
        defendants += [
            Case(marked[source].decode(), case.charges_by_defendant[name], id=case.id)
            for source, case, name in labelled_defendants(own, batch)
        ]
    return wholes, defendants


def text_as_read(scorer: Scorer, case: Case, defendant: str | None) -> Folded:
    """Returns what a model reads of one case, or of it for one of its defendants."""
    [(_, batch)] = read_batches(scorer, [case])
    sources = dict(
        zip(map(bytes.decode, batch.names.values.numpy()), batch.sources.numpy(), strict=True)
    )
    source = AS_THE_CASE if defendant is None else sources.get(defendant, NOT_MENTIONED)
    if source == NOT_MENTIONED:
        raise InputError(f"the facts do not mention the defendant {defendant!r}")
    if source == AS_THE_CASE:
        return batch.facts
    texts = batch.marked.texts
    own = select(texts, texts.codes.value_rowids() == source)
    return Folded(own.codes[source : source + 1], own.origins)


def _strings(texts: Iterable[str]) -> tf.Tensor:
    return tf.constant([text.encode(errors="replace") for text in texts])
