"""Masks the headers, footers, page numbers and stamps in text that was copied from a PDF.

Such text has no geometry, so this goes by the wording and by what repeats from page to page.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise, takewhile

from legal_keras.data.formats.margin_patterns import (
    NEUTRAL_CITATION,
    STAMP,
    is_the_heading,
    page_number,
    reads_like_body_text,
    repetition_keys,
)
from legal_keras.data.formats.run_in_headers import run_in_headers

PAGE_BREAK = "\f"

Span = tuple[int, int]
Line = re.Match[str]

_MAX_HEADER_LINES = 6  # The most lines that a header or a footer can have.
# A header must repeat on this share of the pages. It is low because odd and even pages may differ.
_MIN_SHARE_OF_PAGES = 0.3
_MIN_PAGE_CHARACTERS = 300

# A court's page header ends in a neutral citation, and Indian Kanoon merges that header into the
# surrounding paragraph. This is the part before it, such as "WP No. 123 of 2024 " or "NC: ".
_BEFORE_CITATION = re.compile(r"(?:\b[A-Z][\w.()]{1,12} N[Oo]\.? ?\d+ (?i:of) \d{4}\s+|NC: )$")
# The footer of a first page of the Supreme Court Reports, where a star marks the judge who wrote.
_AUTHOR_NOTE = re.compile(r"(?m)^\*\s?Author(?=[ \r]*$)")
_PAGE_OF_PAGES = re.compile(r"Page \d{1,4} of \d{1,4}$")
# A line that is not blank, without the whitespace around it.
_LINE = re.compile(r"[^\s](?:[^\r\n\f]*[^\s])?")


def mask_headers_footers(text: str) -> str:
    """Overwrites headers, footers, page numbers and stamps, so that offsets do not change.

    Each one becomes a space or a line break, padded to its length with zero-width spaces.
    """
    stamps = [*(stamp.span() for stamp in STAMP.finditer(text)), *_repeated_citations(text)]
    stamps += [note.span() for note in _AUTHOR_NOTE.finditer(text)]
    stamps += run_in_headers(text)
    unstamped = _replace_spans(text, stamps, lambda removed: re.sub(r"\S", " ", removed))
    return _replace_spans(text, [*stamps, *_repeated_lines(unstamped)], _padded_separator)


def _padded_separator(removed: str) -> str:
    separator = "\n" if re.search("[\r\n\f]", removed) else " "
    return separator.ljust(len(removed), "\u200b")


def _replace_spans(text: str, spans: Sequence[Span], replacement: Callable[[str], str]) -> str:
    """Replaces spans, after extending them over nearby whitespace and merging those that touch."""
    merged: list[list[int]] = [[0, 0]]
    for start, end in sorted(spans):
        while start > merged[-1][1] and text[start - 1].isspace():
            start -= 1
        if start > merged[-1][1]:
            merged.append([start, end])
        end = max(end, merged[-1][1])
        while text[end : end + 1].isspace():
            end += 1
        merged[-1][1] = end
    pieces = []
    for (start, end), (next_start, _) in pairwise([*merged, [len(text), 0]]):
        if end > start:
            pieces.append(replacement(text[start:end]))
        pieces.append(text[end:next_start])
    return "".join(pieces)


def _repeated_citations(text: str) -> Iterator[Span]:
    """Yields the judgment's own neutral citation, if it is in the first lines and then repeats."""
    citations = list(NEUTRAL_CITATION.finditer(text))
    if not citations or citations[0].start() >= _MIN_PAGE_CHARACTERS:
        return
    own = [x for x in citations if x[0] == citations[0][0]]
    if len(own) == 1:
        return
    for citation in own:
        start = citation.start()
        # The first citation may follow the heading's real case number, which must be kept.
        reach = len("NC: ") if citation is own[0] else 60
        before = _BEFORE_CITATION.search(text, max(start - reach, 0), start)
        yield (before or citation).start(), citation.end()


def _repeated_lines(text: str) -> Iterator[Span]:
    """Yields the page numbers, and the lines that repeat at the top or the bottom of the pages."""
    pages, page_numbers = _split_pages(text)
    yield from (line.span() for line in page_numbers)
    # The top lines and the bottom lines of each page, both ordered from the edge inwards.
    edges = [
        (page_index, edge)
        for page_index, page in enumerate(pages)
        for edge in (page[:_MAX_HEADER_LINES], page[: -_MAX_HEADER_LINES - 1 : -1])
    ]
    pages_by_key = defaultdict(set)
    for page_index, edge in edges:
        for line in edge:
            for key in _line_keys(line[0], page_index):
                pages_by_key[key].add(page_index)
    min_pages = max(2, _MIN_SHARE_OF_PAGES * len(pages))
    for edge_index, (page_index, edge) in enumerate(edges):
        repeated = [
            x
            for x in edge
            if any(len(pages_by_key[key]) >= min_pages for key in _line_keys(x[0], page_index))
        ]
        is_heading = edge_index == 0 and is_the_heading(
            [x[0] for x in repeated], (x[0] for x in pages[0])
        )
        block = [] if is_heading else repeated
        # Remove the repeated lines that touch the edge, and page numbers wherever they are.
        yield from (x.span() for x in takewhile(block.__contains__, edge))
        yield from (x.span() for x in repeated if page_number(x[0]) is not None)
        if edge and page_number(edge[0][0]) == page_index + 1:
            yield edge[0].span()


def _split_pages(text: str) -> tuple[list[list[Line]], list[Line]]:
    """Returns the lines of each page, and separately the lines that are page numbers.

    If the text has no page breaks, the page numbers are used as the breaks.
    """
    lines = list(_LINE.finditer(text))
    numbered = {x: number for x in lines if (number := page_number(x[0])) is not None}
    page_numbers = {line for line in numbered if "page" in line[0].lower()}
    page_numbers |= _headers_with_page_numbers(lines)
    if PAGE_BREAK in text:
        breaks = [found.start() for found in re.finditer(PAGE_BREAK, text)]
    else:
        for line, later in pairwise(numbered):
            if (
                numbered[later] == numbered[line] + 1
                and later.start() - line.end() > _MIN_PAGE_CHARACTERS
            ):
                page_numbers |= {line, later}
        breaks = sorted(line.start() for line in page_numbers)
    pages: list[list[Line]] = [[]]
    for line in lines:
        while len(pages) <= len(breaks) and breaks[len(pages) - 1] < line.end():
            pages.append([])
        if line not in page_numbers:
            pages[-1].append(line)
    return pages, list(page_numbers)


def _headers_with_page_numbers(lines: Iterable[Line]) -> set[Line]:
    """Returns the lines such as "Appeal No. 12 of 2020  Page 3 of 9" whose other words repeat."""
    by_words = defaultdict(list)
    for line in lines:
        if found := _PAGE_OF_PAGES.search(line[0]):
            by_words[" ".join(line[0][: found.start()].split())].append(line)
    return {
        line
        for words, copies in by_words.items()
        if len(copies) > 1 and not reads_like_body_text(words)
        for line in copies
    }


def _line_keys(line: str, page_index: int) -> Iterable[object]:
    line = " ".join(line.split())
    return () if reads_like_body_text(line) else repetition_keys(line, page_index)
