"""Finds what was laid over a page after it was written: watermarks and stamps."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from operator import attrgetter

from legal_keras.data.formats.margin_patterns import STAMP, reads_like_body_text
from legal_keras.data.formats.pdf.extraction import SAME_DIRECTION_DEGREES, Page, Run
from legal_keras.data.formats.pdf.lines import Fragment

_MAX_WATERMARK_CHARACTERS = 200  # More dark text than this on one page is content.
_WATERMARK = re.compile(r"(?i)(?:\w+ )?(?:copy|draft|confidential|sample|specimen)|www\.\S+")
_MAX_LINES_BEYOND_STAMP = 3  # A header or a footer may lie between a stamp and the page's edge.


def watermarks(pages: list[Page], body_size: float) -> set[Run]:
    """Returns the runs that are plainly watermarks.

    Diagonal text is one if it is pale, large, or in the same place on most pages. Level text may be
    a title, so on some page it must also lie across the body, unless its wording gives it away.
    """
    large = 1.5 * body_size
    unusual = [[x for x in page.runs if x.angle or x.is_pale or x.size > large] for page in pages]
    pages_by_place, crossing_styles = defaultdict(set), set()
    for index, (page, runs) in enumerate(zip(pages, unusual, strict=True)):
        crossing_styles |= {_style(run, large) for run in _across_the_body(runs, page)}
        for run in runs:
            pages_by_place[_place(run)].add(index)

    found = set()
    for runs in unusual:
        diagonal_characters = sum(len(x.text) for x in runs if _is_diagonal(x))
        is_short = diagonal_characters <= _MAX_WATERMARK_CHARACTERS
        for run in runs:
            is_large = run.size > large
            repeats = len(pages_by_place[_place(run)]) > max(1, len(pages) / 2)
            if _is_diagonal(run):
                is_watermark = run.is_pale or repeats or (is_large and is_short)
            elif run.angle:
                is_watermark = run.is_pale and is_large
            elif _style(run, large) in crossing_styles:
                is_watermark = run.is_pale or repeats
            else:
                is_watermark = run.is_pale and is_large and bool(_WATERMARK.fullmatch(run.text))
            if is_watermark:
                found.add(run)
    return found


def _place(run: Run) -> tuple[object, ...]:
    return run.text, run.angle, round(run.left / 5), round(run.baseline / 5)


def _style(run: Run, large: float) -> tuple[object, ...]:
    """Returns a key that the parts of one watermark share, be they its tiles or its letters."""
    is_letter = len(run.text) == 1 and run.size > large
    return None if is_letter else run.text, round(run.size), run.is_pale


def _is_diagonal(run: Run) -> bool:
    return SAME_DIRECTION_DEGREES <= run.angle % 90 <= 90 - SAME_DIRECTION_DEGREES


def _across_the_body(unusual: list[Run], page: Page) -> Iterator[Run]:
    """Yields the level runs among a page's unusual ones that cover some of its other text."""
    excluded = set(unusual)
    body = [run for run in page.runs if run not in excluded] if unusual else []
    if not body:
        return
    body.sort(key=attrgetter("baseline"))
    baselines = [run.baseline for run in body]
    for run in unusual:
        # Capitals are about 0.7 ems high.
        first = bisect_left(baselines, run.baseline - 0.7 * run.size)
        stop = bisect_left(baselines, run.baseline + 0.5 * min(run.size, body[0].size))
        overlaps = (min(run.right, x.right) - max(run.left, x.left) for x in body[first:stop])
        if not run.angle and any(overlap > run.size / 2 for overlap in overlaps):
            yield run


def stamps(fragments: list[Fragment], body_size: float) -> Iterator[Fragment]:
    """Yields the fragments of a page's stamps, given all its fragments in drawing order.

    A stamp has a known wording that fills its lines. It also stands apart from the body, which may
    quote such a wording.
    """
    texts = [fragment.text for fragment in fragments]
    text = "\n".join(texts)
    offsets = [0, *accumulate(len(line) + 1 for line in texts)]
    spans: list[list[int]] = []
    for found in STAMP.finditer(text):
        if spans and found.start() - spans[-1][1] <= 1:
            spans[-1][1] = found.end()
        else:
            spans.append([*found.span()])
    for start, end in spans:
        first, stop = bisect_left(offsets, start), bisect_left(offsets, end + 1)
        if offsets[first] != start or offsets[stop] != end + 1:
            continue
        stamp, others = fragments[first:stop], fragments[:first] + fragments[stop:]
        is_small = max(fragment.main.size for fragment in stamp) < 0.85 * body_size
        is_introduced = first > 0 and texts[first - 1].endswith((":", ":-"))
        if (
            stamp[0].main.angle
            or (is_small and any(map(str.isdigit, text[start:end])) and not is_introduced)
            or _is_in_side_margin(stamp, others)
            or (_is_at_edge(stamp, others) and not is_introduced)
        ):
            yield from stamp


def _is_in_side_margin(stamp: list[Fragment], others: list[Fragment]) -> bool:
    left, right = min(x.left for x in stamp), max(x.right for x in stamp)
    return all(left < x.left - x.main.size for x in others) or all(
        right > x.right and left > x.right - x.main.size for x in others
    )


def _is_at_edge(stamp: list[Fragment], others: list[Fragment]) -> bool:
    """Returns whether nothing but a few short lines lies between a stamp and the top or bottom."""
    baselines = [fragment.main.baseline for fragment in stamp]
    top, bottom = min(baselines), max(baselines)
    above = [x for x in others if x.main.baseline < top - 1]
    below = [x for x in others if x.main.baseline > bottom + 1]
    return any(
        len(beyond) <= _MAX_LINES_BEYOND_STAMP
        and not any(reads_like_body_text(x.text) for x in beyond)
        for beyond in (above, below)
    )
