"""Prepares what a model reads of each case: the facts, their episodes, and each defendant."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import tensorflow as tf

from legal_keras.data.defendants import MAX_DEFENDANTS
from legal_keras.errors import InputError
from legal_keras.saved_model.signature import broken_limit
from legal_keras.tasks.charges.inference.limits import (
    MAX_DEFENDANT_PLACES,
    checked,
    named_defendants,
    within_limits,
)
from legal_keras.text.chinese.crashes import has_grave_crash
from legal_keras.text.chinese.criminal_records import without_criminal_records
from legal_keras.text.chinese.dates import latest_months
from legal_keras.text.chinese.defendants import find_defendants
from legal_keras.text.chinese.episodes import split_episodes
from legal_keras.text.chinese.matching import select
from legal_keras.text.chinese.mentions import Mentions
from legal_keras.text.chinese.screening import Screened, screen
from legal_keras.text.chinese.verdicts import separate_verdicts
from legal_keras.text.folding import Folded, fold
from legal_keras.text.tokens import decode, encode, true_indices

# The sources of a defendant's answer, apart from the index of a text of their own.
AS_THE_CASE, NOT_MENTIONED = -1, -2
_MAX_MARKED_CHARACTERS = 20_000_000  # The facts are copied once for each defendant.


class Parts(NamedTuple):
    """Texts that each belong to a case, and the index of that case."""

    texts: Folded
    rows: tf.Tensor


class CaseBatch(NamedTuple):
    """A batch of cases, as a model reads them.

    Attributes:
        facts: The folded facts of each case.
        is_cut: Whether a verdict or a criminal record was removed from them.
        verdicts: The kind of verdict that each case's text held, or "".
        screened: Whether the facts may tell of a crime.
        months: When their last event took place, as `latest_months` gives it.
        has_grave_crash: Whether a road crash in them killed or seriously injured someone.
        episodes: The episodes of the cases that have several.
        marked: The clauses about each defendant, in the cases whose facts mention several. Those
            who were found count too, even where others are named.
        names: The defendants who are to get an answer, as `(cases, None)`.
        sources: For each of those, an index into `marked`, `AS_THE_CASE` or `NOT_MENTIONED`.
    """

    facts: Folded
    is_cut: tf.Tensor
    verdicts: tf.Tensor
    screened: Screened
    months: tf.Tensor
    has_grave_crash: tf.Tensor
    episodes: Parts
    marked: Parts
    names: tf.RaggedTensor
    sources: tf.Tensor


class Reading(NamedTuple):
    """How a model reads cases.

    Attributes:
        keep_spaces, keep_characters: As `fold` takes them.
        removes_verdicts: Whether it reads the facts alone, without verdicts or criminal records.
        marks_sole_defendants: Whether `marked` has a case's only defendant too.
    """

    keep_spaces: bool
    keep_characters: frozenset[str]
    removes_verdicts: bool
    marks_sole_defendants: bool = False


def read_cases(text: tf.Tensor, defendants: tf.Tensor, reading: Reading) -> CaseBatch:
    """Reads the two inputs of the charge signatures.

    Raises:
        InputError: If it runs eagerly, and the cases break a limit that only the graph can check.
    """
    try:
        batch: CaseBatch = _traced(reading)(text, defendants)
    except tf.errors.InvalidArgumentError as error:
        if limit := broken_limit(error.message):
            raise InputError(limit) from error
        raise
    return batch


def batch_function(function: Callable[[CaseBatch], Any], example: CaseBatch) -> Any:
    """Returns a graph of a function of any `CaseBatch`."""

    def of_any_size(values: tf.Tensor | tf.RaggedTensor) -> tf.TypeSpec:
        if isinstance(values, tf.RaggedTensor):
            return tf.RaggedTensorSpec([None, None], values.dtype, 1, values.row_splits.dtype)
        return tf.TensorSpec([None], values.dtype)

    signature = tf.nest.map_structure(of_any_size, example)
    return tf.function(function, autograph=False).get_concrete_function(signature)


@lru_cache(maxsize=8)
def _traced(reading: Reading) -> Any:
    """Returns a graph of `_read`. It is large and holds nothing of a model, so models share it."""
    return tf.function(
        lambda text, defendants: _read(text, defendants, reading),
        input_signature=[tf.TensorSpec([None], tf.string)] * 2,
        autograph=False,
    )


def _read(text: tf.Tensor, defendants: tf.Tensor, reading: Reading) -> CaseBatch:
    text = within_limits(text)
    named = named_defendants(defendants, text).with_row_splits_dtype(tf.int32)
    whole, folded_names = (
        fold(x, keep_spaces=reading.keep_spaces, keep_characters=reading.keep_characters)
        for x in (text, named.values)
    )
    cases, verdicts = tf.size(text), tf.fill(tf.shape(text), "")
    facts = with_records = whole
    if reading.removes_verdicts:
        with_records, verdicts = separate_verdicts(whole)
        facts = without_criminal_records(with_records)
    found, folded_found = _found_names(whole, text)  # An appeal may give titles only in a verdict.
    rows = tf.concat([named.value_rowids(), found.value_rowids()], 0)
    is_named = tf.range(tf.size(rows)) < tf.size(named.values)
    mentions = Mentions(facts, concatenated([folded_names, folded_found]), rows, is_named)

    def in_same_case(flags: tf.Tensor) -> tf.Tensor:
        return tf.gather(tf.math.unsorted_segment_sum(tf.cast(flags, tf.int32), rows, cases), rows)

    is_mentioned = mentions.counts > 0
    is_marked = is_mentioned & (in_same_case(is_mentioned) > int(not reading.marks_sole_defendants))
    marked = true_indices(is_marked)
    size = tf.reduce_sum(tf.cast(tf.gather(mentions.sizes, marked), tf.int64))
    limit = (
        f"the characters of a request's cases, each times its defendants, may add up to "
        f"{_MAX_MARKED_CHARACTERS:,} at most; send fewer cases, or a part of the facts"
    )
    marked = checked(marked, {limit: size <= _MAX_MARKED_CHARACTERS})

    # Facts may speak only of "the defendant", so a name that stands alone need not be in them.
    is_sole = is_mentioned | ((in_same_case(is_mentioned) == 0) & (in_same_case(is_named) == 1))
    places = tf.cumsum(tf.cast(is_marked, tf.int32), exclusive=True)
    sources = tf.where(is_marked, places, tf.where(is_sole, AS_THE_CASE, NOT_MENTIONED))
    asked = true_indices(is_named | (is_mentioned & (in_same_case(is_named) == 0)))
    asked = tf.gather(asked, tf.argsort(tf.gather(rows, asked), stable=True))
    names = tf.gather(tf.concat([named.values, found.values], 0), asked)
    return CaseBatch(
        facts,
        facts.codes.row_lengths() < whole.codes.row_lengths(),
        verdicts,
        screen(facts),
        latest_months(with_records),
        has_grave_crash(mentions.with_one_marker()),
        _several_episodes(facts),
        Parts(mentions.marked(marked), tf.gather(rows, marked)),
        tf.RaggedTensor.from_value_rowids(names, tf.gather(rows, asked), cases, validate=False),
        tf.gather(sources, tf.gather(mentions.originals, asked)),
    )


def concatenated(batches: list[Folded]) -> Folded:
    """Returns the texts of several batches as one batch."""
    codes = tf.RaggedTensor.from_row_lengths(
        tf.concat([batch.codes.values for batch in batches], 0),
        tf.concat([batch.codes.row_lengths() for batch in batches], 0),
        validate=False,
    )
    return Folded(codes, tf.concat([batch.origins for batch in batches], 0))


def _found_names(folded: Folded, text: tf.Tensor) -> tuple[tf.RaggedTensor, Folded]:
    """Returns the names in the texts, both as the text spells them and folded."""
    starts, ends = find_defendants(folded)
    most = tf.maximum(tf.reduce_max(starts.row_lengths()), 0)
    limits = {
        f"a case may have {MAX_DEFENDANTS} defendants at most": most <= MAX_DEFENDANTS,
        "with so many defendants in a case, a request must hold fewer cases": (
            most * tf.size(text) <= MAX_DEFENDANT_PLACES
        ),
    }
    spans = tf.ragged.range(checked(starts.values, limits), ends.values, row_splits_dtype=tf.int32)
    codes, origins = (tf.gather(x, spans.values) for x in (folded.codes.values, folded.origins))
    firsts, lasts = (tf.gather(folded.origins, x) for x in (starts.values, ends.values - 1))
    written = tf.ragged.range(firsts, lasts + 1)
    names = encode(tf.gather(decode(text)[1], written.values), written.row_splits)
    names = tf.strings.regex_replace(names, r"[\s\pZ\pC]", "")  # A line may wrap within a name.
    return starts.with_values(names), Folded(spans.with_values(codes), origins)


def _several_episodes(facts: Folded) -> Parts:
    """Returns the episodes that are not the whole of their case."""
    episodes, rows = split_episodes(facts)
    sizes = episodes.codes.row_lengths()
    is_part = sizes < tf.gather(facts.codes.row_lengths(), rows)
    kept = select(episodes, tf.gather(is_part, episodes.codes.value_rowids()))
    codes = tf.RaggedTensor.from_row_lengths(kept.codes.values, sizes[is_part], validate=False)
    return Parts(Folded(codes, kept.origins), rows[is_part])
