"""Lays out a judgment's text for reading: without hard wraps, and in runs of one role."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from legal_keras.data.formats.headers_footers import mask_headers_footers
from legal_keras.data.hyphenation import word_breaks
from legal_keras.data.sentences import Sentence

_SPACE = re.compile(r"[\s\u200b]+")  # A masked header is a separator and zero-width spaces.
_MASKED = re.compile(r"[ \n]\u200b+")
_NEWLINE = re.compile(r"\r\n|[\r\n\f\v\x85\u2028\u2029]")
# The number of a paragraph or of an item, such as "12.", "4.1", "(iv)" or "b)".
_NUMBER = re.compile(
    r"""["“]?(?:\d{1,3}\.[\d.]{0,5}|\(?(?:\d{1,2}|[a-zA-Z]|[ivx]{2,5})\))(?: |$)"""
)
_BEFORE_AN_ITEM = (":", ";", ".", "-", "\u2013", "\u2014", "\u201d", "?", "; and", "; or")
_SET_IN_LINES = (None, "PREAMBLE", "NONE")  # A heading or a signature keeps its short lines.
_FULL_LINE = 0.75  # A line with this share of the usual width ends only because it is full.
_MAX_WRAPPED_LINE = 130  # A longer line was not wrapped, so its end is a paragraph's.


class Span(NamedTuple):
    """A range of the text, and what stands there."""

    start: int
    end: int
    value: Any


class Piece(NamedTuple):
    """A stretch of the text that is shown in one way.

    Attributes:
        start: Its offset.
        text: Its characters, as they are in the user's text.
        kind: "paragraph" or "line" for the space that ends one, "wrap" for the break in a word,
            "header" for a page's header or footer, and otherwise None.
    """

    start: int
    text: str
    kind: str | None


class Clause(NamedTuple):
    """A sentence, a part of one, or the text between two, with the space that follows it.

    Attributes:
        start: Its offset.
        sentence: The sentence that it belongs to, if there is one.
        parts: Its pieces, in groups that each have the `Span` of a mention, or None.
    """

    start: int
    sentence: Sentence | None
    parts: list[tuple[Span | None, list[Piece]]]


class ReflowedText:
    """A judgment's text, with its page headers, broken words and paragraphs found."""

    def __init__(self, text: str, sentences: Sequence[Sentence] = ()) -> None:
        self._text = text
        self._masked = mask_headers_footers(text)
        self._wraps = [Span(*x, "wrap") for x in word_breaks(self._masked)]
        self._sentences = [Span(x.start, x.end, x) for x in sentences]

    def passage(self, start: int, end: int) -> str:
        """Returns a part of the text on one line, with whole words and without page headers."""
        kept, position = [], start
        for index in range(bisect_right(self._wraps, (start,)), bisect_right(self._wraps, (end,))):
            kept.append(self._masked[position : self._wraps[index].start])
            position = self._wraps[index].end
        line = _SPACE.sub(" ", "".join(kept) + self._masked[position:end]).strip()
        # Judgments use soft hyphens as real ones.
        return (line or " ".join(self._text[start:end].split())).replace("\xad", "-")

    def runs(
        self, mentions: Sequence[Span] = (), cuts: Iterable[int] = ()
    ) -> list[tuple[str | None, list[Clause]]]:
        """Returns the whole text as runs of clauses with one label, which is None between roles.

        Args:
            mentions: The ranges to mark, which are in order and do not overlap. One that crosses
                the end of a sentence has a part in each clause.
            cuts: Further offsets at which a clause must start.
        """
        starts = sorted({0, *self._clause_starts(cuts)} - {len(self._text)})
        layers = [self._wraps, list(self._breaks()), list(self._headers())]
        edges = {edge for spans in (*layers, mentions) for x in spans for edge in x[:2]}
        pieces = []
        for start, end in pairwise(sorted({*starts, *edges, len(self._text)})):
            kind = next((x.value for spans in layers if (x := _covering(spans, start))), None)
            pieces.append(Piece(start, self._text[start:end], kind))

        clauses = []
        for index, own in groupby(pieces, lambda x: bisect_right(starts, x.start) - 1):
            parts = groupby(own, lambda x: _covering(mentions, x.start))
            sentence = self._sentence_at(self.next_word(starts[index]))
            clauses.append(Clause(starts[index], sentence, [(x, list(y)) for x, y in parts]))
        by_label = groupby(clauses, lambda x: x.sentence.label if x.sentence else None)
        return [(label, list(run)) for label, run in by_label]

    def next_word(self, offset: int) -> int:
        """Returns the offset after any space and page header that start at `offset`."""
        space = _SPACE.match(self._masked, offset)
        return space.end() if space else offset

    def _clause_starts(self, cuts: Iterable[int]) -> Iterator[int]:
        """Yields where the word after each cut or sentence's edge starts, with its indentation."""
        word = -1
        for edge in sorted({*cuts, *(edge for x in self._sentences for edge in x[:2])}):
            if edge > word:
                start = word = self.next_word(edge)
                while start and self._text[start - 1] in " \t":
                    start -= 1
                yield start if not start or self._text[start - 1] in "\r\n" else word

    def _sentence_at(self, offset: int) -> Sentence | None:
        span = _covering(self._sentences, offset)
        return span.value if span else None

    def _headers(self) -> Iterator[Span]:
        for masked in _MASKED.finditer(self._masked):
            original = self._text[masked.start() : masked.end()]
            if original != masked[0]:
                start = masked.end() - len(original.lstrip())
                yield Span(start, start + len(original.strip()), "header")

    def _breaks(self) -> Iterator[Span]:
        """Yields a character of each line break that its author meant, unlike a hard wrap."""
        gaps = [x for x in _SPACE.finditer(self._masked) if _NEWLINE.search(x[0])]
        edges = [0, *(edge for gap in gaps for edge in gap.span()), len(self._masked)]
        lines = [
            _SPACE.sub(" ", self._masked[start:end])
            for start, end in zip(edges[::2], edges[1::2], strict=True)
        ]
        widths = sorted(min(len(x), _MAX_WRAPPED_LINE) for x in lines)
        full = range(int(_FULL_LINE * widths[len(widths) * 9 // 10]), _MAX_WRAPPED_LINE + 1)
        for gap, (line, next_line) in zip(gaps, pairwise(lines), strict=True):
            kind = self._kind_of_break(gap, line, next_line, full)
            if kind and line and self._text[gap.start()].isspace():
                yield Span(gap.start(), gap.start() + 1, kind)

    def _kind_of_break(
        self, gap: re.Match[str], line: str, next_line: str, full: range
    ) -> str | None:
        """Tells what a line break ends, given the lengths that a `full` line has."""
        before, after = self._sentence_at(gap.start() - 1), self._sentence_at(gap.end())
        is_full = len(line) in full and " " in line  # A rule such as "======" has no space.
        has_blank_line = len(_NEWLINE.findall(gap[0])) > 1
        is_an_end = before is not after or line.endswith(_BEFORE_AN_ITEM) or line.isupper()
        if is_an_end and _NUMBER.match(next_line):
            return "paragraph"
        if (before.label if before else None) not in _SET_IN_LINES:
            return "paragraph" if before is not after and (has_blank_line or not is_full) else None
        goes_on = next_line[:1].islower() and (is_full or len(next_line) in full)
        if goes_on or _NUMBER.fullmatch(line):
            return None
        return "paragraph" if has_blank_line else None if is_full and before is after else "line"


def _covering(spans: Sequence[Span], offset: int) -> Span | None:
    """Returns the span that covers an offset, of spans that are in order and do not overlap."""
    index = bisect_right(spans, offset, key=lambda x: x.start) - 1
    return spans[index] if index >= 0 and offset < spans[index].end else None
