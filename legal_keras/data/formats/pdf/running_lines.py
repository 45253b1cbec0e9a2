"""Finds running headers, running footers and page numbers, by their place and their repetition."""

import math
import re
from collections import defaultdict
from collections.abc import Container, Iterator
from itertools import pairwise, takewhile
from statistics import median_high

from legal_keras.data.formats.margin_patterns import (
    IDENTIFIER,
    NEUTRAL_CITATION,
    is_the_heading,
    page_number,
    reads_like_body_text,
    repetition_keys,
)
from legal_keras.data.formats.pdf.lines import Row

_MAX_ROWS = 6  # The most rows that a header or a footer can have.
_MARGIN = 0.2  # The share of a page's height, at each end, in which they can stand.
_NARROW_MARGIN = 0.1  # The same, for a line in the body's size that only two pages have.
_WIDE_SPACING = 1.3  # A gap of this many line spacings sets a header apart from the body.
_BLANK_LINE_SPACING = 2.6  # A gap of fewer line spacings may be a blank line in the body.
_SHORT_DOCUMENT_PAGES = 5
# What headers often hold, and a short paragraph seldom does.
_HEADER_SIGNS = re.compile(
    r"""
    \bpage\b | \|               # Page 3 | Order
    | \d(?:[ ]of[ ]|/)\d        # No. 7 of 2021
    | \svs?\.?\s                # Rao v. State
    | \[\d{4}\] | \d:[A-Z]      # [2024] 2 S.C.R., or 2024:KER:1
    | www\. | ://               # a web address
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Wording that marks a repeated line as a header even if it is set like the body.
_HEADER_WORDING = re.compile(
    rf"""
    \bpage[ ](?:no\.?[ ]?)?\d+(?:[ ]of[ ]\d+)?\W*$                  # Rao v. State Page 3 of 9
    | ^(?:[\w.()]+[ ]){{1,3}}(?:nos?\.[ ]?)?\d+(?:[ ]of[ ]|/)\d{{4}}$  # W.P. No. 7 of 2021
    | ^(?:NC:[ ]?)?{NEUTRAL_CITATION.pattern}$
    """,
    re.VERBOSE | re.IGNORECASE,
)
_CASE_TITLE = re.compile(r"(?i)\s(?:vs?\.?|versus)(?:\s|$)")  # Example: "Rao v. State"


def running_lines(
    pages: list[list[Row]], heights: list[float], body_size: float, footnotes: Container[Row]
) -> set[Row]:
    """Returns the rows that are plainly running headers, running footers or page numbers.

    Args:
        pages: Each page's rows, from the top down.
        heights: Each page's height.
        body_size: The font size of the body.
        footnotes: The rows that start footnotes. A footer lies below all of them.
    """
    spacings = [b.baseline - a.baseline for rows in pages for a, b in pairwise(rows)]
    # The lower quartile is the spacing within a paragraph, even if most paragraphs are short.
    spacing = sorted(spacings)[len(spacings) // 4] if spacings else 0
    tops = [{row: row.baseline for row in rows[: _MAX_ROWS + 1]} for rows in pages]
    bottoms = [
        {row: height - row.baseline for row in rows[::-1][: _MAX_ROWS + 1]}
        for rows, height in zip(pages, heights, strict=True)
    ]
    headers = _Edge(tops, heights, body_size, spacing).running_rows()
    footers = _Edge(bottoms, heights, body_size, spacing).running_rows()
    footers = [list(takewhile(lambda row: row not in footnotes, rows)) for rows in footers]
    if pages and is_the_heading([x.text for x in headers[0]], (x.text for x in pages[0])):
        headers[0] = [row for row in headers[0] if page_number(row.text) is not None]
    return {row for rows in headers + footers for row in rows}


def identifying_lines(first_page: list[Row], running: Container[Row]) -> list[Row]:
    """Returns the first page's running lines that alone give the judgment's citation or date."""
    kept = "\n".join(row.text for row in first_page if row not in running)
    found = ((row, IDENTIFIER.search(row.text)) for row in first_page if row in running)
    return [row for row, identifier in found if identifier and identifier[0] not in kept]


class _Edge:
    """The tops of all pages, or their bottoms.

    Args:
        depths: For each page, its outermost rows from the edge inwards, each with its distance from
            the edge.
        heights: Each page's height.
        body_size, spacing: The font size and the line spacing of the body.
    """

    def __init__(
        self, depths: list[dict[Row, float]], heights: list[float], body_size: float, spacing: float
    ) -> None:
        self._depths, self._heights = depths, heights
        self._body_size, self._spacing = body_size, spacing
        self._keys = {
            row: list(_keys(row, index, is_small=self._is_small(row)))
            for index, rows in enumerate(depths)
            for row in rows
        }
        self._pages_with: dict[object, dict[int, float]] = defaultdict(dict)
        for index, rows in enumerate(depths):
            for row, depth in rows.items():
                for key in self._keys[row]:
                    self._pages_with[key].setdefault(index, depth)

    def running_rows(self) -> list[list[Row]]:
        """Returns each page's header or footer."""
        candidates = [self._candidates(index) for index in range(len(self._depths))]
        # The head of a long table repeats too, but it stands where other pages have their body.
        body_starts = [
            next((depth for row, depth in rows.items() if row not in block), math.inf)
            for rows, block in zip(self._depths, candidates, strict=True)
        ]
        body_start = median_high(body_starts[1:] or [math.inf])
        return [self._confirm(index, block, body_start) for index, block in enumerate(candidates)]

    def _candidates(self, index: int) -> list[Row]:
        """Returns the rows from the edge up to the first that could not be a header."""

        def is_candidate(row: Row) -> bool:
            return self._is_worded_as_header(index, row) or self._repeats_in_margin(index, row)

        return list(takewhile(is_candidate, list(self._depths[index])[:_MAX_ROWS]))

    def _confirm(self, index: int, block: list[Row], body_start: float) -> list[Row]:
        """Returns the part of a block that is set apart, and the next rows worded as headers."""
        depths = list(self._depths[index].values())
        count = 0
        for position, row in enumerate(block):
            depth = depths[position]
            gap = depths[position + 1] - depth if position + 1 < len(depths) else math.inf
            is_apart = gap > _WIDE_SPACING * self._spacing or self._is_small(row)
            if (is_apart and depth < body_start - row.size / 2) or (
                count == position and self._is_worded_as_header(index, row)
            ):
                count = position + 1
        return block[:count]

    def _is_worded_as_header(self, index: int, row: Row) -> bool:
        """Returns whether a row's wording shows that it is a header, wherever it stands."""
        number, depth = page_number(row.text), self._depths[index][row]
        says_page = "page" in row.text.lower()
        # The first page's heading may give the case's number as the later headers do.
        place = depth if index == 0 and not says_page and number is None else None
        repeats = any(self._has_near_copy(index, key, place) for key in self._keys[row])
        if number is None:
            is_worded_so = bool(_HEADER_WORDING.search(row.text)) or self._is_title(index, row)
            return repeats and is_worded_so and not reads_like_body_text(row.text)
        if repeats:
            return says_page or number == index + 1
        is_bare = row.text.isdecimal() or row.text.startswith(("(", "["))
        is_in_margin = depth <= _MARGIN * self._heights[index]
        return not is_bare and (says_page + is_in_margin + (number == index + 1)) >= 2

    def _is_title(self, index: int, row: Row) -> bool:
        """Returns whether a row is a case's title that has this place on every page."""
        return (
            len(self._pages_with[row.text]) == len(self._depths)
            and self._has_near_copy(index, row.text, self._depths[index][row])
            and bool(_CASE_TITLE.search(row.text))
        )

    def _repeats_in_margin(self, index: int, row: Row) -> bool:
        """Returns whether a row is in the margin, with copies in the same place on near pages."""
        depth = self._depths[index][row]
        share = depth / self._heights[index]
        if share > _MARGIN:
            return False
        number, is_small = page_number(row.text), self._is_small(row)
        if number == index + 1:
            return True
        is_sentence = reads_like_body_text(row.text) and not _CASE_TITLE.search(row.text)
        if is_sentence:  # Only a notice in small print on nearly every page is a footer.
            enough = max(3, math.ceil(0.8 * len(self._depths))) if is_small else math.inf
        elif number is not None or is_small:
            enough = 2
        elif self._could_be_a_paragraph(index, row) and not _HEADER_SIGNS.search(row.text):
            enough = _SHORT_DOCUMENT_PAGES + 1
        else:
            is_short = len(self._depths) <= _SHORT_DOCUMENT_PAGES
            is_label_at_edge = share < _NARROW_MARGIN and not reads_like_body_text(row.text)
            enough = 2 if is_short and is_label_at_edge else 3
        return any(
            len(self._pages_with[key]) >= enough and self._has_near_copy(index, key, depth)
            for key in self._keys[row]
        )

    def _could_be_a_paragraph(self, index: int, row: Row) -> bool:
        """Returns whether a row starts where the body does, with at most a blank line between."""
        depths = self._depths[index]
        inner = [other for other in depths if depths[other] > depths[row]]
        return (
            len(row.fragments) == 1
            and any(abs(x.fragments[0].left - row.fragments[0].left) < row.size for x in inner)
            and depths[inner[0]] - depths[row] < _BLANK_LINE_SPACING * self._spacing
        )

    def _has_near_copy(self, index: int, key: object, depth: float | None = None) -> bool:
        """Returns whether a page within two of this one has a key, at `depth` if that is given."""
        pages = self._pages_with[key]
        return any(
            near in pages and (depth is None or abs(pages[near] - depth) < self._body_size / 2)
            for near in (index - 2, index - 1, index + 1, index + 2)
        )

    def _is_small(self, row: Row) -> bool:
        return row.size < 0.87 * self._body_size


def _keys(row: Row, page_index: int, *, is_small: bool) -> Iterator[object]:
    """Yields a row's keys, so that left and right pages, which mirror each other, share some."""
    has_number_apart = any(page_number(x.text) is not None for x in row.fragments)
    is_likely_header = has_number_apart or _HEADER_SIGNS.search(row.text)
    if not (is_likely_header or (is_small and not reads_like_body_text(row.text))):
        yield row.text  # A number that rises with the page is then as likely in "Witness 2".
        return
    yield from repetition_keys(row.text, page_index)
    if len(row.fragments) > 1:
        yield from repetition_keys(" ".join(x.text for x in row.fragments[::-1]), page_index)
