"""Joins a page's runs into fragments, which have no wide gap, and fragments into rows."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter

from legal_keras.data.formats.pdf.extraction import WIDE_GAP, Run

_WORD_GAP = 0.15  # In ems. Even a narrow space is wider than this.
_SPACE = 0.45  # The two cells of a tight table are further apart than this.
_MAX_DROP_CAPS = 20  # on one page
_MARK_NUMBERS = re.compile(r"\d{1,3}(?:, ?\d{1,3})*,?")  # Examples: "4" and "4, 5".


class Fragment:
    """Runs that follow each other on one line with no wide gap: a line of a column, or of a cell.

    Attributes:
        runs: The runs, from left to right.
        main: The run with the most characters, whose baseline and size stand for all.
        left, right, order: As for a run.
    """

    __slots__ = ("left", "main", "order", "right", "runs")

    def __init__(self, run: Run) -> None:
        self.runs, self.main = [run], run
        self.left, self.right, self.order = run.left, run.right, run.order

    @property
    def text(self) -> str:
        return join_runs(self.runs)

    def is_continued_by(self, run: Run, max_gap: float = WIDE_GAP) -> bool:
        """Returns whether a run starts on this line, just where the fragment ends."""
        gap = (run.left - self.right) / max(run.size, self.main.size)
        return -1 < gap < max_gap and run.angle == self.main.angle and _level(self.main, run)

    def extend(self, runs: Iterable[Run]) -> None:
        """Adds runs at the right end."""
        for run in runs:
            self.runs.append(run)
            self.right, self.order = max(self.right, run.right), min(self.order, run.order)
            if _weight(run) > _weight(self.main):
                self.main = run


@dataclass(eq=False)
class Row:
    """The fragments that share a baseline, from left to right."""

    fragments: list[Fragment]

    def __post_init__(self) -> None:
        main = max((fragment.main for fragment in self.fragments), key=_weight)
        self.baseline, self.size = main.baseline, main.size
        self.runs = [run for fragment in self.fragments for run in fragment.runs]
        self.text = join_runs(self.runs)

    def footnote_marks(self) -> list[str]:
        """Returns the numbers that are raised above the line, apart from one that starts it."""
        marks = (run for run in self.runs[1:] if _is_mark(run, self.baseline, self.size))
        return [number for run in marks for number in re.findall(r"\d+", run.text)]


def lower_drop_caps(runs: list[Run], body_size: float) -> None:
    """Moves each large initial that stands beside several lines to the start of the first."""
    initials = [x for x in runs if len(x.text) == 1 and x.text.isupper() and x.size > 2 * body_size]
    for initial in initials[:_MAX_DROP_CAPS]:
        beside = [
            run
            for run in runs
            if run.size < initial.size / 2
            and abs(run.left - initial.right) < run.size
            and -run.size < initial.baseline - run.baseline < 0.7 * initial.size
        ]
        if len(beside) > 1:
            first = min(beside, key=attrgetter("baseline"))
            initial.baseline, initial.size, initial.order = first.baseline, first.size, first.order
            initial.right, initial.space_after = first.left, False


def to_fragments(runs: Iterable[Run]) -> list[Fragment]:
    """Joins the runs that the page draws one after another. The result is in drawing order."""
    fragments: list[Fragment] = []
    for run in runs:
        if fragments and fragments[-1].is_continued_by(run):
            fragments[-1].extend([run])
        else:
            fragments.append(Fragment(run))
    return fragments


def to_rows(fragments: Iterable[Fragment]) -> list[Row]:
    """Groups fragments of one direction into rows, from the top of the page to the bottom."""
    groups: list[list[Fragment]] = []
    main = None
    for fragment in sorted(fragments, key=attrgetter("main.baseline")):
        if main is None or not _level(main, fragment.main):
            groups.append([])
            main = fragment.main
        groups[-1].append(fragment)
        if fragment.main.size > 1.1 * main.size:  # The row started with a superscript.
            main = fragment.main
    return [Row(_join_neighbours(group)) for group in groups]


def join_runs(runs: list[Run]) -> str:
    """Returns the text of one line. A raised number is written as `[1]`, directly after its word.

    Without brackets, the mark of a footnote would merge with a number such as "Section 302".
    """
    if len(runs) == 1:
        return runs[0].text
    main, parts = max(runs, key=_weight), []
    for before, run, after in zip([None, *runs], runs, [*runs[1:], None], strict=False):
        is_numerator = after is not None and after.text.startswith(("/", "\u2044"))
        if _is_mark(run, main.baseline, main.size) and not is_numerator:
            parts.append(re.sub(r"(\d+),? ?", r"[\1]", run.text))
            parts.append(" " * (before is None))
            continue
        if before and parts[-1] != " " and _has_space(before, run):
            parts.append(" ")
        parts.append(run.text)
    return "".join(parts)


def _join_neighbours(fragments: list[Fragment]) -> list[Fragment]:
    """Sorts a row, and joins what touches, since a page may draw bold words or marks last."""
    fragments = sorted(fragments, key=attrgetter("left"))
    copies = {second for first, second in pairwise(fragments) if _is_copy(first, second)}
    joined: list[Fragment] = []
    for fragment in (x for x in fragments if x not in copies):
        if joined and joined[-1].is_continued_by(fragment.runs[0], _SPACE):
            joined[-1].extend(fragment.runs)
        elif joined and fragment.right < joined[-1].right:  # It fills a gap between two runs.
            joined[-1].extend(fragment.runs)
            joined[-1].runs.sort(key=attrgetter("left"))
        else:
            joined.append(fragment)
    return joined


def _is_copy(first: Fragment, second: Fragment) -> bool:
    """Returns whether text is drawn again almost in place, which is a way to make it look bold."""
    return second.left - first.left < 0.1 * first.main.size and first.text == second.text


def _has_space(before: Run, run: Run) -> bool:
    gap = (run.left - before.right) / max(run.size, before.size)
    is_raised = before.baseline - run.baseline > 0.15 * before.size  # as is the "th" of "4th"
    return not -1 < gap < _WORD_GAP or (before.space_after and not is_raised)


def _is_mark(run: Run, baseline: float, size: float) -> bool:
    is_raised = baseline - run.baseline > 0.15 * size and run.size < 1.05 * size
    return is_raised and bool(_MARK_NUMBERS.fullmatch(run.text))


def _level(first: Run, second: Run) -> bool:
    """Returns whether two runs are on one line. A smaller one may be a superscript."""
    small, large = (first.size, second.size)[:: 1 if first.size < second.size else -1]
    return abs(first.baseline - second.baseline) < (0.8 if small < 0.9 * large else 0.5) * small


def _weight(run: Run) -> float:
    """Ranks the runs of a line, so that a word outweighs a number, which may be a mark."""
    return (0.1 if run.text.isdecimal() else len(run.text)) * run.size
