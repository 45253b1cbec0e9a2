"""Puts a page's rows into the order in which a person reads them.

Rows go from the top down. Where text stands side by side, the file's drawing order is kept, since a
word processor draws each column or cell whole. Columns of prose are separated even if it does not.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from legal_keras.data.formats.pdf.extraction import WIDE_GAP
from legal_keras.data.formats.pdf.lines import Fragment, Row

_MIN_COLUMN_LINES = 3
_MIN_COLUMN_WIDTH = 8  # In ems, as are the two below.
_MAX_INDENT = 4
_MAX_PARAGRAPH_GAP = 3.5
_MAX_GUTTERS = 20  # How many of the commonest left edges are tried as the start of a column.
_WORD = re.compile(r"[^\s\u4e00-\u9fff]+")
# The end of a line that stops in the middle of a sentence.
_OPEN_END = re.compile(
    r"(?:[,\uff0c\u3001-]|\b(?:an?|and|as|at|by|for|from|in|is|of|on|or|that|the|to|under|v\.|was))$"
)


def in_reading_order(rows: list[Row]) -> list[Row]:
    """Returns the lines of a page, each of which is a row or the part of one in a column."""
    for edge in _column_edges(rows):
        for start, stop in _blocks_with_gutter(rows, edge):
            left, right = _split(rows[start:stop], edge)
            # A third column, whose baselines may differ, could hide that the second is prose.
            second = [Row(row.fragments[:1]) for row in right if _starts_at(row, edge)]
            are_columns = _is_prose(left) and (_is_prose(right) or _is_prose(second))
            if are_columns and not _is_drawn_in_order(left, right):
                parts = (rows[:start], left, right, rows[stop:])
                return [line for part in parts for line in in_reading_order(part)]
    return list(_by_position_or_drawing_order(rows))


def _column_edges(rows: list[Row]) -> list[float]:
    """Returns the positions at which several lines start with room for a column before them."""
    fragments = [fragment for row in rows for fragment in row.fragments]
    margin = min((fragment.left for fragment in fragments), default=0)
    counts = Counter(
        round(x.left) for x in fragments if x.left - margin > _MIN_COLUMN_WIDTH * x.main.size
    )
    # A line starts a little to either side of its edge, depending on its first letter.
    return sorted(
        edge - 2
        for edge, count in counts.most_common(_MAX_GUTTERS)
        if counts[edge - 1] + count + counts[edge + 1] >= _MIN_COLUMN_LINES
    )


def _blocks_with_gutter(rows: list[Row], edge: float) -> Iterator[tuple[int, int]]:
    """Yields the ranges of rows that have an empty strip just before `edge`."""

    def is_clear(index: int) -> bool:
        gutter_start = edge + 3 - WIDE_GAP * rows[index].size
        return not any(x.left < edge and x.right > gutter_start for x in rows[index].fragments)

    def is_beside_next(index: int) -> bool:
        return rows[index + 1].baseline - rows[index].baseline < rows[index].size

    for clear, group in groupby(range(len(rows)), is_clear):
        indices = list(group)
        aligned = [index for index in indices if _starts_at(rows[index], edge)] if clear else []
        flush = [rows[index] for index in aligned if _starts_at(rows[index], edge, max_indent=0.5)]
        spaces = sum(_is_space(row, edge) for row in flush)
        if len(aligned) < _MIN_COLUMN_LINES or spaces >= len(flush) / 2:
            continue
        start, stop = aligned[0], aligned[-1] + 1
        start -= start > indices[0] and is_beside_next(start - 1)
        stop += stop <= indices[-1] and is_beside_next(stop - 1)
        # The left column may be the longer one.
        while (
            stop <= indices[-1]
            and rows[stop].fragments[-1].left < edge
            and rows[stop].baseline - rows[stop - 1].baseline < _MAX_PARAGRAPH_GAP * rows[stop].size
        ):
            stop += 1
        yield start, stop


def _starts_at(row: Row, edge: float, max_indent: float = _MAX_INDENT) -> bool:
    return any(0 <= x.left - edge < max_indent * row.size for x in row.fragments)


def _is_space(row: Row, edge: float) -> bool:
    """Returns whether the gap at `edge` is between two single words, as in a justified line."""
    return any(
        before.left < edge <= after.left and _WORD.fullmatch(before.text + after.text)
        for before, after in pairwise(row.fragments)
    )


def _split(rows: list[Row], edge: float) -> tuple[list[Row], list[Row]]:
    left = ([x for x in row.fragments if x.left < edge] for row in rows)
    right = ([x for x in row.fragments if x.left >= edge] for row in rows)
    return [Row(x) for x in left if x], [Row(x) for x in right if x]


def _is_prose(lines: list[Row]) -> bool:
    """Returns whether lines are wrapped text, and not the cells of a table or a list of parties.

    Wrapped text fills most of its lines, and its sentences run on from one line to the next.
    """
    if len(lines) < _MIN_COLUMN_LINES:
        return False
    margin = min(line.fragments[0].left for line in lines)
    widths = [(line.fragments[-1].right - margin) / line.size for line in lines]
    run_on = sum(_runs_on(line.text, after.text) for line, after in pairwise(lines))
    is_filled = median(widths) > max(_MIN_COLUMN_WIDTH, 0.75 * max(widths))
    return is_filled and run_on >= (len(lines) - 1) / 4


def _runs_on(line: str, after: str) -> bool:
    has_no_capital = after[:1].isalpha() and not after[0].isupper()
    return (has_no_capital and not line.endswith((".", "。"))) or bool(_OPEN_END.search(line))


def _is_drawn_in_order(left: list[Row], right: list[Row]) -> bool:
    """Returns whether the file starts on the left, and draws several lines of a side at a time."""
    lines = sorted(
        (line.fragments[0].order, side) for side, part in enumerate((left, right)) for line in part
    )
    switches = sum(side != next_side for (_, side), (_, next_side) in pairwise(lines))
    return lines[0][1] == 0 and switches <= min(len(left), len(right))


def _by_position_or_drawing_order(rows: list[Row]) -> Iterator[Row]:
    """Yields the rows from the top down, except that cells and columns keep their drawing order."""
    placed = [(index, fragment) for index, row in enumerate(rows) for fragment in row.fragments]
    drawn = sorted(placed, key=lambda pair: pair[1].order)
    rank = {fragment: position for position, (_, fragment) in enumerate(drawn)}
    drawn_rows = [index for index, _ in drawn]

    # If the file draws other rows between two neighbours, all of those rows form one block.
    block_ends = list(range(len(rows)))
    for (_, first), (_, second) in pairwise(placed):
        if _are_side_by_side(first, second):
            start, end = sorted((rank[first], rank[second]))
            if end - start > 1:
                between = drawn_rows[start : end + 1]
                block_ends[min(between)] = max(block_ends[min(between)], *between)

    start = 0
    while start < len(rows):
        end = index = start
        while index <= end:
            end, index = max(end, block_ends[index]), index + 1
        if end == start:
            yield rows[start]
        else:
            block = (pair for pair in drawn if start <= pair[0] <= end)
            for _, line in groupby(block, key=lambda pair: pair[0]):
                yield Row(sorted((fragment for _, fragment in line), key=lambda x: x.left))
        start = end + 1


def _are_side_by_side(first: Fragment, second: Fragment) -> bool:
    size = max(first.main.size, second.main.size)
    is_level = abs(first.main.baseline - second.main.baseline) < size
    return is_level and (first.right < second.left or second.right < first.left)
