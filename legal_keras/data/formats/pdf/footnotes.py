"""Separates a page's footnotes from its body, and puts them where they break no sentence."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from legal_keras.data.formats.pdf.lines import Row

# The number that starts a footnote, as in "4 Ibid.", "4. Ibid." or "[4] Ibid.".
_NOTE_NUMBER = re.compile(r"\[?(\d{1,3})(?:[\].)] ?| )(?=\S)")
_MARK = re.compile(r"\[\d{1,3}\]")
# The end of a sentence, but not of an abbreviation such as "v." or "Ltd.".
_SENTENCE_END = re.compile(r"(?:\b[a-z]{3,}|[A-Za-z]{5}|[\d)\]])[.?:]\W{0,2}(?:\[\d+\])*$|。\W?$")


class PageText(NamedTuple):
    """The lines of a page's body, and those that stand outside it, such as its footnotes."""

    body: list[str]
    notes: list[str]


def split_footnotes(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """Returns the rows of a page's body, and those of its footnotes and of any footer below them.

    A footnote starts with the number of a mark above it, which is raised or is in a small size.
    """
    marks = {
        mark: index for index in range(len(rows))[::-1] for mark in rows[index].footnote_marks()
    }
    if not marks:
        return rows, []
    small = 0.95 * max(rows[index].size for index in marks.values())
    starts = {
        found[1]: index
        for index, row in enumerate(rows)
        if (found := _NOTE_NUMBER.match(row.text))
        and marks.get(found[1], index) < index
        and (row.size < small or row.text.startswith("["))
    }
    start = min(starts.values(), default=len(rows))
    if any(row.size > 1.05 * rows[start].size for row in rows[start:-1]):
        return rows, []  # The body goes on below, or in another column.
    # Small print just above the first note ends a note from the page before.
    while 0 < start < len(rows) and rows[start - 1].size < min(1.05 * rows[start].size, small):
        start -= 1
    return rows[:start], rows[start:]


def numbered_notes(body: list[Row], notes: list[Row]) -> dict[Row, str]:
    """Returns each row that starts a footnote, and its text with the number in brackets."""
    marks = {mark for row in body for mark in row.footnote_marks()} if notes else set()
    numbered = {}
    for row in notes:
        if (found := _NOTE_NUMBER.match(row.text)) and found[1] in marks:
            marks.remove(found[1])
            numbered[row] = f"[{found[1]}] {row.text[found.end() :]}"
    return numbered


def interleave(pages: list[PageText]) -> Iterator[str]:
    """Yields all lines. A page's notes wait for the end of a sentence that runs on to the next."""
    waiting: list[str] = []
    last_line = ""
    for body, notes in pages:
        for line in body:
            if waiting and (_SENTENCE_END.search(last_line[-40:]) or _reuses_number(line, waiting)):
                yield from waiting
                waiting = []
            yield (last_line := line)
        yield from waiting
        waiting = notes
    yield from waiting


def _reuses_number(line: str, notes: list[str]) -> bool:
    """Returns whether a line has the mark of an earlier note, as when each page counts from 1."""
    return any(note.startswith(mark) for mark in _MARK.findall(line) for note in notes)
