"""Finds sentences and quotations by their punctuation, for rules that work without a model."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from legal_keras.data.sentences import Sentence

Span = tuple[int, int]

_PADDING = "\u200b"  # what a masked header is overwritten with
_MAX_QUOTATION_CHARACTERS = 8000
_REPEAT_SHARE = 0.7  # of the pairs of neighbouring words, in the longer of two sentences
# A full stop and the space after it, before a capital or the number of a paragraph.
_STOP = re.compile(r"""[.?]["'”\u2019)\]]{0,2}(?=[\s\u200b]+[A-Z\d("“\[.…])""")
_ABBREVIATION = re.compile(
    r"""
    (?: \b[a-z] | \b(?:nos?|rs|mrs?|ms|dr|smt|sri|shri|sh|vs|ors|anr|ltd|pvt|co|addl|asst|dy|govt
        |sec|ss|art|cl|crl?|cri|civ|misc|appl|ext?|exh|viz|pp|dt|dtd|ld|st|spl|rev|pet|pc|hon|p\.c)
    )$
    """,
    re.IGNORECASE | re.VERBOSE,
)
# An acronym's last stop ends a sentence too, as in "under Section 439 Cr.P.C. It is granted".
_AFTER_AN_ACRONYM = re.compile(
    r"(?<=\.[A-Z])\.\s+(?:It|We|This|These|Accordingly|Hence|Therefore|The\s+[a-z]+)\b"
)
# What may stand before a sentence's first word, such as "12.", "(iv)" or a page's number.
_NUMBERING = re.compile(
    r"(?:[\s\u200b]+|\(?(?:\d{1,3}(?:\.\d{1,2}){0,3}|[a-z]|[ivx]{2,4})[.)](?!\d)|\d{1,3}(?=\s+[A-Z]))*"
)
_QUOTATION_MARK = re.compile('["“”]')


def with_line_feeds(text: str) -> str:
    """Replaces each carriage return that ends a line alone, so that offsets are kept."""
    return re.sub(r"\r(?!\n)", "\n", text)


def plain(text: str) -> str:
    """Returns a text on one line, with single spaces."""
    return " ".join(text.replace(_PADDING, " ").split())


def trim(text: str, start: int, end: int) -> Span:
    """Returns a span without the spaces around it, and without a paragraph's number before it."""
    numbering = _NUMBERING.match(text, start, end)
    start = numbering.end() if numbering else start
    while end > start and (text[end - 1].isspace() or text[end - 1] == _PADDING):
        end -= 1
    return start, end


def split_at_stops(text: str, start: int, end: int) -> Iterator[Span]:
    """Yields the sentences of `text[start:end]`. Few abbreviations' stops end one."""
    for stop in _STOP.finditer(text, start, end):
        is_abbreviation = _ABBREVIATION.search(text, max(stop.start() - 5, start), stop.start())
        if not is_abbreviation or _AFTER_AN_ACRONYM.match(text, stop.start()):
            yield start, stop.end()
            start = stop.end()
    yield start, end


def blank_quotations(text: str) -> str:
    """Overwrites what stands between double quotation marks with spaces, so offsets are kept."""
    spans: list[Span] = []
    opened: list[int] = []
    for mark in _QUOTATION_MARK.finditer(text):
        at = mark.start()
        before, after = text[at - 1 : at], text[at + 1 : at + 2]
        looks_like_an_opening = (not before.strip() or before in ":-(") and after.strip()
        if mark[0] == "“" or (mark[0] == '"' and looks_like_an_opening):
            opened.append(at + 1)
        elif opened and at - (start := opened.pop()) < _MAX_QUOTATION_CHARACTERS:
            while spans and spans[-1][0] > start:
                spans.pop()
            spans.append((start, at))
    pieces, done = [], 0
    for start, end in spans:
        pieces += [text[done:start], " " * (end - start)]
        done = end
    return "".join(pieces) + text[done:]


def choose_within(
    text: str, ranked: Iterable[Sentence], max_words: int, max_sentences: int
) -> list[Sentence]:
    """Takes sentences by rank while they fit, without repeats, and returns them in order.

    The first is taken even if it is over `max_words`, unless it is twice as long.
    """
    chosen: list[Sentence] = []
    seen: list[set[tuple[str, str]]] = []
    for sentence in ranked:
        words = re.findall(r"\w+", text[sentence.start : sentence.end].lower())
        pairs = set(pairwise(words))
        is_repeat = any(len(pairs & x) > _REPEAT_SHARE * max(len(pairs), len(x)) for x in seen)
        if len(words) <= max_words * (1 if chosen else 2) and not is_repeat:
            chosen.append(sentence)
            seen.append(pairs)
            max_words -= len(words)
        if len(chosen) == max_sentences:
            break
    return sorted(chosen, key=lambda sentence: sentence.start)
