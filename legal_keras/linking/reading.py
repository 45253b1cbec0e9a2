"""A judgment as the rules read it: no furniture, single spaces, and plain quotes and dashes."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from legal_keras.data.formats.headers_footers import with_furniture_hidden
from legal_keras.data.records import Document
from legal_keras.linking.items import Item

_PLAIN = {
    "'": "\u2018\u2019\u201b`",
    '"': "\u201c\u201d\u201e\u201f\u2016",
    "-": "\xad\u2010\u2011\u2012\u2013\u2014\u2212",
    " ": "\t\xa0\u2002\u2003\u2009\u202f\u200b\u2060\ufeff",
    "\n": "\r\v\f\x85\u2028\u2029",
}
_MARK = re.compile(r"[.'\")]{0,2} ?\[(e?\d{1,3})\]|[.'\")]{0,2}(\d{1,3})(?!\d|\.\d)")
_FOOTNOTE = re.compile(r"\n\[?(e?\d{1,3})(?!\d)[\].]?\s?([^\n]+)")


class Span(NamedTuple):
    start: int
    end: int
    label: str = ""

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


@dataclass(eq=False)
class Group:
    """An item while it is being gathered."""

    name: str
    spans: list[Span] = field(default_factory=list)


class Reading:
    """Rules work at the offsets of `text`, and `item` turns them back into the document's."""

    def __init__(self, document: Document) -> None:
        text = with_furniture_hidden(document.text)
        for plain, others in _PLAIN.items():
            for other in others:
                text = text.replace(other, plain)
        # After each run of whitespace, the offset here and the offset in the document.
        self._here, self._there, parts = [0], [0], []
        for run in re.finditer(r"\s\s+", text):
            parts += [text[self._there[-1] : run.start()], "\n" if "\n" in run[0] else " "]
            self._here.append(self._here[-1] + len(parts[-2]) + 1)
            self._there.append(run.end())
        self.text = "".join(parts) + text[self._there[-1] :]
        spans = (
            Span(self._inward(x.start), self._inward(x.end), x.label) for x in document.entities
        )
        self.entities = sorted(x for x in map(self.trimmed, spans) if x.start < x.end)

    def labelled(self, *labels: str) -> list[Span]:
        return [entity for entity in self.entities if entity.label in labels]

    def label_at(self, position: int) -> str:
        index = bisect_right(self.entities, position, key=lambda entity: entity.start) - 1
        return (
            self.entities[index].label if index >= 0 and position < self.entities[index].end else ""
        )

    def words(self, span: Span) -> str:
        return self.text[span.start : span.end].replace("\n", " ")

    def before(self, position: int, length: int) -> str:
        return self.text[max(position - length, 0) : position]

    def line_before(self, position: int) -> str:
        return self.before(position, 80).rsplit("\n", 1)[-1]

    def line_after(self, position: int) -> Span:
        """The rest of the line or, at its end, the next."""
        start = position + self.text.startswith("\n", position)
        end = self.text.find("\n", start)
        return Span(start, len(self.text) if end < 0 else end)

    def trimmed(self, span: Span, characters: str = " \n") -> Span:
        text = self.text[span.start : span.end]
        start = span.end - len(text.lstrip(characters))
        return Span(start, start + len(text.strip(characters)), span.label)

    def footnote(self, position: int) -> Span | None:
        """The text of the note whose mark stands at `position`."""
        if mark := _MARK.match(self.text, position):
            notes = self._footnotes[mark[1] or mark[2]]
            if (index := bisect_left(notes, (mark.end(),))) < len(notes):
                return notes[index]
        return None

    def item(self, group: Group) -> Item:
        spans = sorted(
            {(self._outward(x.start), self._outward(x.end - 1) + 1) for x in group.spans}
        )
        mentions: list[list[int]] = []
        for start, end in spans:
            if mentions and start < mentions[-1][1]:
                mentions[-1][1] = max(end, mentions[-1][1])
            else:
                mentions.append([start, end])
        return {"name": group.name, "mentions": mentions}

    def items(self, groups: Iterable[Group]) -> list[Item]:
        return sorted(map(self.item, groups), key=lambda item: item["mentions"][0])

    @cached_property
    def _footnotes(self) -> dict[str, list[Span]]:
        notes = defaultdict(list)
        for note in _FOOTNOTE.finditer(self.text):
            notes[note[1]].append(Span(*note.span(2)))
        return notes

    def _inward(self, offset: int) -> int:
        index = bisect_right(self._there, offset) - 1
        here = self._here[index] + offset - self._there[index]
        return min([here, *self._here[index + 1 : index + 2]])

    def _outward(self, offset: int) -> int:
        index = bisect_right(self._here, offset) - 1
        return self._there[index] + offset - self._here[index]
