"""Turned pages, columns, tables, footnotes and broken words."""

import textwrap
from itertools import chain, zip_longest

import pytest

from ...documents import column, text, width_of
from .support import HEADING, LINES, PROSE


def word_by_word(pieces):
    for words, x, y, size, *_ in pieces:
        for word in words.split():
            yield text(word, x, y, size)
            x += width_of(f"{word} ", size)


@pytest.mark.parametrize("turn", [0, 2, 7, 90, 180, 268])
@pytest.mark.parametrize("display", [0, 90, 180, 270])
@pytest.mark.parametrize("split", [list, word_by_word])
def test_a_turned_or_skewed_page(turn, display, split, lines_of):
    page = list(split(column(HEADING + LINES)))
    assert lines_of(page, turn=turn, display=display) == HEADING + LINES


def test_lines_that_are_drawn_from_the_bottom_up(lines_of):
    page = [*column(HEADING[:2]), text("VERSUS", 300, 109), *column(LINES, y=123)]
    assert lines_of(page[::-1]) == HEADING[:3] + LINES


@pytest.mark.parametrize(("count", "width"), [(2, 32), (2, 40), (2, 55), (3, 30), (3, 38)])
@pytest.mark.parametrize("order", ["by row", "by column", "from the right"])
@pytest.mark.parametrize(("gutter", "shift"), [(10, 0), (60, 0), (20, 7)])
def test_columns_are_read_one_after_another(count, width, order, gutter, shift, lines_of):
    lines = textwrap.wrap(PROSE, width)
    step, pitch = -(-len(lines) // count), max(map(width_of, lines)) + gutter
    columns = [
        column(lines[n * step : (n + 1) * step], 60 + n * pitch, 160 + n % 2 * shift)
        for n in range(count)
    ]
    drawn = {"by row": zip_longest(*columns), "by column": columns, "from the right": columns[::-1]}
    end = "The registry shall send the record back to the trial court within a month from today."
    page = [*column(HEADING), *filter(None, chain(*drawn[order])), text(end, 60, 400)]
    assert lines_of(page) == [*HEADING, *lines, end]


@pytest.mark.parametrize(
    "rows",
    [
        [
            (f"{name} son of Late Ram Prasad Yadav", "... Appellant")
            for name in ("Om", "Raj", "Dev")
        ],
        [
            ("Accused No. 1 Ram Singh Rathore", "is sentenced to seven years"),
            ("Accused No. 2 Shyam Lal Verma", "is sentenced to three years"),
            ("Accused No. 3 Mohan Das Nair", "is acquitted of all charges"),
            ("Accused No. 4 Sita Devi Kaul", "is released on probation"),
        ],
    ],
)
def test_the_rows_of_a_table_stay_whole(rows, lines_of):
    left, right = column([row[0] for row in rows]), column([row[1] for row in rows], x=300)
    assert lines_of([*chain(*zip(left, right, strict=True))]) == [" ".join(row) for row in rows]


def test_wide_spaces_that_line_up_in_justified_text_are_no_gutter(lines_of):
    lines = [
        "that the appellant was not heard",
        "and the complaint was not read",
        "nor the statement put to her",
    ]
    places = [70, 100, 130, 190, 240, 290]
    page = [
        text(word, x, 80 + 14 * n)
        for n, line in enumerate(lines)
        for word, x in zip(line.split(), places, strict=True)
    ]
    assert lines_of(page) == lines


def test_columns_whose_baselines_drift_keep_their_lines_apart(lines_of):
    lines = textwrap.wrap(PROSE, 28)
    parts = [lines[:5], lines[5:10], lines[10:15], lines[15:]]
    columns = [column(part, 40 + 190 * n, 80 + 4 * n) for n, part in enumerate(parts)]
    assert lines_of([*chain(*columns)]) == lines


def test_the_cells_of_a_tight_table_stay_whole(lines_of):
    cells = [textwrap.wrap(PROSE[start : start + 100].strip(), 30) for start in range(0, 400, 100)]
    right = 70 + max(map(width_of, cells[0] + cells[2])) + 6
    places = [(70, 80), (right, 80), (70, 150), (right, 150)]
    page = [x for cell, place in zip(cells, places, strict=True) for x in column(cell, *place)]
    assert lines_of(page) == [*chain(*cells)]


def test_a_paragraph_that_is_drawn_twice_for_boldness_is_read_once(lines_of):
    assert lines_of([*column(LINES * 2), *column(LINES * 2, x=70.3)]) == LINES * 2


def test_a_drop_cap_starts_its_word(lines_of):
    lines = ["hen the appeal was called,", "no one appeared for", "the State."]
    page = [text("W", 70, 108, 44), *column(lines, x=70 + width_of("W", 44))]
    assert lines_of(page) == ["W" + lines[0], *lines[1:]]


@pytest.mark.parametrize("drawn", ["in place", "last"])
def test_a_footnote_keeps_its_mark_and_breaks_no_sentence(drawn, lines_of):
    def page(n, first_line):
        end = 70 + width_of("See Section 302")
        start, rest = text("See Section 302", y=95), text("of the Penal", end + 7, 95)
        mark = text("1", end, 91, size=7)
        line = [start, mark, rest] if drawn == "in place" else [start, rest]
        note = [text("1", y=797, size=6), text("Ibid.", 74, 800, size=9)]
        rest_of_page = [text(first_line), *line, text(f"Code, as witness {'AB'[n]} and", y=110)]
        return [*note, *rest_of_page, *[mark] * (drawn == "last"), text(str(n + 1), 400, 820)]

    assert lines_of(page(0, "It is murder."), page(1, "others have said.")) == [
        *("It is murder.", "See Section 302[1] of the Penal", "Code, as witness A and"),
        *("others have said.", "[1] Ibid."),
        *("See Section 302[1] of the Penal", "Code, as witness B and", "[1] Ibid."),
    ]


def test_an_ordinal_is_no_footnote_mark(lines_of):
    end = 70 + width_of("On the 4")
    page = [text("On the 4"), text("th", end, 76, size=7), text("day", end + 9)]
    assert lines_of(page) == ["On the 4th day"]


def test_a_broken_word_is_joined_unless_its_spelling_is_in_doubt(lines_of):
    lines = [
        "Criminal Proce-",
        "dure and Section 120-",
        "B, said the non-",
        "resident Zor-",
        "amabi",
    ]
    expected = ["Criminal Procedure and Section 120-B, said the non-resident Zor-", "amabi"]
    assert lines_of(column(lines)) == expected
