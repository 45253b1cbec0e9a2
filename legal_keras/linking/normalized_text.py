"""Normalizes a judgment's text for the linking rules, and maps offsets back to the original."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from legal_keras.data.formats.headers_footers import mask_headers_footers
from legal_keras.data.hyphenation import word_breaks
from legal_keras.data.records import Document
from legal_keras.linking.items import Item

# Each ASCII character, and the typographic variants that it replaces.
_VARIANTS = {
    "'": "\u2018\u2019\u201b`",
    '"': "\u201c\u201d\u201e\u201f\u2016",
    "-": "\xad\u2010\u2011\u2012\u2013\u2014\u2212",
    " ": "\t\xa0\u2002\u2003\u2009\u202f\u200b\u2060\ufeff",
    "\n": "\r\v\f\x85\u2028\u2029",
}
# A row of a table that is drawn with bars, such as "|Devika Rao |..Appellant |".
_TABLE_ROW = re.compile(r"(?m)^ *+\|.*")
_CLOSING_PUNCTUATION = ".,'\")"
# A footnote marker after a word, such as ".[12]" or "12". An endnote's is written "[e12]".
_FOOTNOTE_MARKER = re.compile(
    r"""
    [.'")]{0,2} (?:
        [ ]?\[(e?\d{1,3})\]
        | (\d{1,3})(?!\d|\.\d)
        | \n(\d{1,3})\n         # Text that was copied from a PDF may give it a line of its own.
    )
    """,
    re.VERBOSE,
)
# A line that starts with a footnote's number, such as "[12] (2014) 2 SCC 1".
_FOOTNOTE = re.compile(r"\n(\[?)(e?\d{1,3})(?!\d)[\].]?(?=\s?([^\n]+))")
# A web page runs the footnotes into a paragraph, as in "He 1 (2005) 6 SCC 678 submitted that".
_RUN_IN_FOOTNOTE = re.compile(
    r" ()(\d{1,3}) (?=((?:[(\[](?:19|20)\d\d[)\]]|AIR|(?:19|20)\d\d (?:SCC|INSC|\())[^\n]{1,80}))"
)


class Span(NamedTuple):
    """A range of characters in the normalized text, with an optional entity label."""

    start: int
    end: int
    label: str = ""

    def overlaps(self, other: "Span") -> bool:
        """Returns whether the two spans share a character."""
        return self.start < other.end and other.start < self.end


@dataclass(eq=False)
class MentionGroup:
    """The mentions of one thing that have been collected so far. It becomes an `Item`.

    Attributes:
        name: The name to show.
        spans: Its mentions in the normalized text.
        margins: Its mentions in headers and footers, as offsets in the original text.
    """

    name: str
    spans: list[Span] = field(default_factory=list)
    margins: list[tuple[int, int]] = field(default_factory=list)


def _bracketed_marks(text: str) -> list[re.Match[str]]:
    """Returns the marks such as the "[4]" of "Section 302[4] IPC" that have a note further on.

    The readers of PDF, Word and HTML write marks so. One with no note may be a sub-section.
    """
    last_notes = {x[1]: x.start() for x in re.finditer(r"\n\[(e?\d{1,3})\] ", text)}
    marks = re.finditer(r"\[(?<=\S\[)(e?\d{1,3})\]", text)
    return [mark for mark in marks if mark.start() < last_notes.get(mark[1], 0)]


class NormalizedText:
    """A judgment with no headers, footers or broken words, and plain spaces, quotes and dashes.

    The rules work with offsets into `text`. `to_item` converts those back into offsets in the
    original document.

    Attributes:
        text: The normalized text.
        entities: The document's entities in order, as spans of `text`.
        margins: The original offset and the text of each header or footer that was removed.
    """

    def __init__(self, document: Document) -> None:
        text = mask_headers_footers(document.text)
        masked = (x.span() for x in re.finditer("\u200b+", text))
        self.margins = [(a - 1, document.text[a - 1 : b]) for a, b in masked if a]
        edits = [(start, end, "") for start, end in word_breaks(text)]
        marks = _bracketed_marks(text)
        edits += [(*mark.span(), "") for mark in marks]
        for plain, variants in _VARIANTS.items():
            for variant in variants:
                text = text.replace(variant, plain)
        text = _TABLE_ROW.sub(lambda row: row[0].replace("|", " "), text)
        edits += [(*x.span(), "\n" if "\n" in x[0] else " ") for x in re.finditer(r"\s\s+", text)]

        # Breaks in words and footnote marks go, and each run of whitespace becomes one character.
        # These two lists hold the offset just after each edit, in the new text and in the original.
        self._normalized_offsets, self._original_offsets = [0], [0]
        parts = []
        for start, end, replacement in sorted(edits):
            if start >= self._original_offsets[-1]:
                parts.append(text[self._original_offsets[-1] : start] + replacement)
                self._normalized_offsets.append(self._normalized_offsets[-1] + len(parts[-1]))
                self._original_offsets.append(end)
        self.text = "".join(parts) + text[self._original_offsets[-1] :]
        self._marks = {self._to_normalized(mark.start()): mark[1] for mark in reversed(marks)}

        spans = (
            Span(self._to_normalized(x.start), self._to_normalized(x.end), x.label)
            for x in document.entities
        )
        self.entities = sorted(x for x in map(self.strip, spans) if x.start < x.end)

    def entities_with_label(self, *labels: str) -> list[Span]:
        """Returns the entities that have any of `labels`, in order."""
        return [entity for entity in self.entities if entity.label in labels]

    def label_at(self, position: int) -> str:
        """Returns the label of the entity that covers `position`, or "" if none does."""
        index = bisect_right(self.entities, position, key=lambda entity: entity.start) - 1
        if index >= 0 and position < self.entities[index].end:
            return self.entities[index].label
        return ""

    def text_of(self, span: Span) -> str:
        """Returns the text of a span, with its line breaks replaced by spaces."""
        return self.text[span.start : span.end].replace("\n", " ")

    def text_before(self, position: int, length: int) -> str:
        """Returns up to `length` characters before `position`."""
        return self.text[max(position - length, 0) : position]

    def line_before(self, position: int) -> str:
        """Returns the part of the line before `position`, up to 80 characters."""
        return self.text_before(position, 80).rsplit("\n", 1)[-1]

    def line_after(self, position: int) -> Span:
        """Returns the rest of the line, or the next line if `position` is at a line break."""
        start = position + self.text.startswith("\n", position)
        end = self.text.find("\n", start)
        return Span(start, len(self.text) if end < 0 else end)

    def strip(self, span: Span, characters: str = " \n") -> Span:
        """Returns the span without any of `characters` at its ends, like `str.strip`."""
        text = self.text[span.start : span.end]
        start = span.end - len(text.lstrip(characters))
        return Span(start, start + len(text.strip(characters)), span.label)

    def footnote_at(self, position: int) -> Span | None:
        """Returns the span of the footnote whose marker is at `position`, if there is one."""
        marker = _FOOTNOTE_MARKER.match(self.text, position)
        key, end = (marker[marker.lastindex or 0], marker.end()) if marker else ("", position)
        for offset in range(position, position + 3):
            if offset in self._marks and not self.text[position:offset].strip(_CLOSING_PUNCTUATION):
                key, end = f"[{self._marks[offset]}", offset
                break
        notes = self._footnotes[key]
        index = bisect_left(notes, (end + 2,))
        return notes[index] if index < len(notes) else None

    def to_item(self, group: MentionGroup) -> Item:
        """Converts a group to an item with the original offsets, merging mentions that overlap."""
        spans = sorted(
            {(self._to_original(x.start), self._to_original(x.end - 1) + 1) for x in group.spans}
            | {*group.margins}
        )
        mentions: list[list[int]] = []
        for start, end in spans:
            if mentions and start < mentions[-1][1]:
                mentions[-1][1] = max(end, mentions[-1][1])
            else:
                mentions.append([start, end])
        return {"name": group.name, "mentions": mentions}

    def to_items(self, groups: Iterable[MentionGroup]) -> list[Item]:
        """Converts groups to items, in the order of their first mentions."""
        return sorted(map(self.to_item, groups), key=lambda item: item["mentions"][0])

    @cached_property
    def _footnotes(self) -> dict[str, list[Span]]:
        """Maps "12" to all lines that could be footnote 12, and "[12" to those in brackets."""
        notes = defaultdict(list)
        found = [*_FOOTNOTE.finditer(self.text), *_RUN_IN_FOOTNOTE.finditer(self.text)]
        for note in sorted(found, key=lambda x: x.start()):
            for key in {note[2], note[1] + note[2]}:
                notes[key].append(Span(*note.span(3)))
        return notes

    def _to_normalized(self, offset: int) -> int:
        index = bisect_right(self._original_offsets, offset) - 1
        normalized = self._normalized_offsets[index] + offset - self._original_offsets[index]
        # An offset inside an edit must not pass the end of its replacement.
        return min([normalized, *self._normalized_offsets[index + 1 : index + 2]])

    def _to_original(self, offset: int) -> int:
        index = bisect_right(self._normalized_offsets, offset) - 1
        return self._original_offsets[index] + offset - self._normalized_offsets[index]
