"""Parses the spans of labelled JSON, and converts their offsets to Unicode code points.

Tools that run in a browser count a text in their own units. doccano counts UTF-16 units, or
graphemes in its grapheme mode, and Label Studio counted UTF-16 units in its early versions. An
export does not say which, so the units are those in which the spans fit the words.
"""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any, NamedTuple

import regex

from legal_keras.data.files import PathLike, lower_keys
from legal_keras.data.records import Document, Entity, covers_its_text
from legal_keras.errors import InputError

CODE_POINTS, UTF_16, GRAPHEMES = "code points", "UTF-16 units", "graphemes"

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")  # Each of these is two UTF-16 units.
# Matches inside a word of a script that puts spaces between its words, or before a combining mark.
_INSIDE_A_WORD = regex.compile(
    r"""
    (?(DEFINE)(?P<letter>[[\p{L}\p{M}\d]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Hangul}]]))
    (?<=(?&letter))(?&letter) | \p{M}
    """,
    regex.VERBOSE | regex.VERSION1,
)
_MAX_CUT_SHARE = 0.2  # People cut a word now and then, but not in more of a file's spans than this.


class Labelled(NamedTuple):
    """A labelled document as a file has it.

    Attributes:
        place: Its file and line, for messages.
        document: Its text, and its entities with the file's own offsets.
        tool_units: What the tool that wrote it usually counts. It is None for this package's own
            format, whose offsets must be code points.
    """

    place: str
    document: Document
    tool_units: str | None = None


def parse_span(span: Any, place: str) -> Entity:
    """Converts a span, given as an object or as `[start, end, label]`, to an entity."""
    fields = {}
    if isinstance(span, dict):
        fields = lower_keys(span)
    elif isinstance(span, list) and len(span) == 3:
        fields = dict(zip(("start", "end", "label"), span, strict=True))
    start = _parse_offset(fields.get("start", fields.get("start_offset")))
    end = _parse_offset(fields.get("end", fields.get("end_offset")))
    label = fields.get("label", fields.get("labels"))
    if isinstance(label, list) and len(label) == 1:
        label = label[0]
    if start is None or end is None or not isinstance(label, str) or not label.strip():
        raise InputError(
            f"{place}: expected a span with a whole start and end and one label name, "
            f"got {span!r:.100}"
        )
    text = fields.get("text")
    return Entity(start, end, label.strip(), text if isinstance(text, str) else "")


def _parse_offset(value: Any) -> int | None:
    """Parses an offset, or returns None. Data frames and spreadsheets write 7 as 7.0 or "7"."""
    match = re.fullmatch(r"\s*(-?\d{1,18})(\.0*)?\s*", str(value))
    return int(match[1]) if match else None


def to_code_points(found: Sequence[Labelled], path: PathLike) -> list[Document]:
    """Returns the documents with their offsets in code points, and warns of any conversion."""
    readings = [_readings(x) for x in found]
    misfits = [{units: _count_misfits(x) for units, x in each.items()} for each in readings]
    totals = {x: sum(each[x] for each in misfits) for x in (CODE_POINTS, UTF_16, GRAPHEMES)}
    documents, converted, doubtful = [], Counter[str](), []
    for labelled, reading, misfit in zip(found, readings, misfits, strict=True):
        place, given, usual = labelled
        # Graphemes shift many offsets of a text, so they may fit one careless span by chance.
        is_quoted = all(entity.text for entity in given.entities)
        is_likely = is_quoted or totals[GRAPHEMES] < min(totals[CODE_POINTS], totals[UTF_16])
        units = min(
            (x for x in reading if x != GRAPHEMES or is_likely),
            key=lambda x: (misfit[x], totals[x], x != usual),
        )
        if reading[units] != given and not usual:
            if not misfit[units] and totals[units] < totals[CODE_POINTS] / 2:
                raise InputError(
                    f"{place}: the spans fit the text only if their offsets count {units}; "
                    "they must count Unicode code points"
                )
            units = CODE_POINTS
        if reading[units] != given:
            converted[units] += 1
        rivals = [x for x in reading if reading[x] != reading[units]]
        if usual and any((misfit[x], totals[x]) <= (misfit[units], totals[units]) for x in rivals):
            doubtful.append((place, units))
        documents.append(reading[units])
    for units, count in converted.items():
        warnings.warn(f"{path}: converted offsets from {units} in {count:,} texts", stacklevel=3)
    if doubtful:
        warnings.warn(
            f"{doubtful[0][0]}: took the offsets as {doubtful[0][1]}, but other units fit too and "
            f"give other spans; check this text ({len(doubtful):,} in all)",
            stacklevel=3,
        )
    _warn_of_cut_words(found, documents)
    return documents


def _readings(labelled: Labelled) -> dict[str, Document]:
    """Returns what a document would be if its offsets counted each kind of unit."""
    document, text = labelled.document, labelled.document.text
    readings = dict.fromkeys((CODE_POINTS, UTF_16, GRAPHEMES), document)
    if not document.entities or not (labelled.tool_units or _count_misfits(document)):
        return readings
    if _ASTRAL.search(text):
        positions = [n for n, x in enumerate(text) for _ in range(1 + (x > "\uffff"))]
        readings[UTF_16] = _moved(document, [*positions, len(text)])
    if "\r\n" in text or not text.isascii():
        lengths = (len(match[0]) for match in regex.finditer(r"\X", text))
        readings[GRAPHEMES] = _moved(document, list(accumulate(lengths, initial=0)))
    return readings


def _moved(document: Document, positions: Sequence[int]) -> Document:
    """Looks up each offset in `positions`. An offset that is out of range stays so."""

    def move(offset: int) -> int:
        if offset < len(positions):
            return offset if offset < 0 else positions[offset]
        return positions[-1] + offset - len(positions) + 1

    entities = [replace(x, start=move(x.start), end=move(x.end)) for x in document.entities]
    return replace(document, entities=entities)


def _count_misfits(document: Document) -> float:
    """Counts the spans that do not fit. One with whitespace at an end counts as half of one."""
    count = 0.0
    for entity in document.entities:
        covered = document.text[entity.start : entity.end]
        if not _fits(entity, document.text):
            count += 1
        elif covered != entity.text and covered != covered.strip():
            count += 0.5
    return count


def _fits(entity: Entity, text: str) -> bool:
    """Returns whether a span covers the text that it quotes or, failing that, whole words."""
    if not 0 <= entity.start <= entity.end <= len(text):
        return False
    if entity.text:
        return covers_its_text(entity, text)
    return not any(_INSIDE_A_WORD.match(text, edge) for edge in (entity.start, entity.end))


def _warn_of_cut_words(found: Sequence[Labelled], documents: Sequence[Document]) -> None:
    """Warns if many spans cut through words, which is the sign of offsets in yet other units."""
    cut = [
        (labelled.place, document.text[entity.start : entity.end])
        for labelled, document in zip(found, documents, strict=True)
        for entity in document.entities
        if not _fits(entity, document.text)
    ]
    total = sum(len(document.entities) for document in documents)
    if len(cut) > _MAX_CUT_SHARE * total:
        warnings.warn(
            f"{cut[0][0]}: the span {cut[0][1][:60]!r} cuts through a word, as do {len(cut):,} of "
            f"the {total:,}; offsets must count Unicode code points, with the end excluded",
            stacklevel=4,
        )
