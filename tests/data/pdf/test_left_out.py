"""Headers, footers, stamps and watermarks go, and body text that resembles them stays."""

from itertools import chain

import pytest

from ...documents import column, text, write_pdf
from .support import BODY, HEADING, LINES, READ, STAMP, evidence, text_of

WATERMARKS = {
    "glyph by glyph": [
        text(x, 100 + 40 * n, 300 - 40 * n, 40, 45, 210) for n, x in enumerate("COPY")
    ],
    "dark and diagonal": [text("WEB COPY", 100, 300, 60, 30)],
    "small and tiled": [text("Not for sale", 90 * n, 150, 9, 45, 200) for n in range(1, 5)],
    "small, level and tiled": [
        text("lawsite.example", x, y, 11, 0, 210) for x in (80, 300, 600) for y in (150, 500)
    ],
    "below the text": [text("WEB COPY", 150, 500, 60, 0, 200)],
    "level": [text("DRAFT", 150, 137, 60, 0, 200)],
    "upright glyphs": [
        text(x, 90 + 50 * n, 200 - 30 * n, 40, 0, 210) for n, x in enumerate("COPY")
    ],
}


@pytest.mark.parametrize("name", WATERMARKS)
def test_a_watermark_goes(name, lines_of):
    page = column(HEADING + LINES)
    assert lines_of([*page[:5], *WATERMARKS[name], *page[5:]]) == HEADING + LINES


@pytest.mark.parametrize(("count", "grey"), [(1, 150), (3, 150), (3, 0)])
def test_a_title_that_covers_no_text_is_no_watermark(count, grey, lines_of):
    pages = [
        [text("ORDER", y=300, size=30, grey=grey), *column(evidence(n), y=340)]
        for n in range(count)
    ]
    assert lines_of(*pages) == [x for n in range(count) for x in ["ORDER", *evidence(n)]]


def test_a_large_title_and_a_note_in_the_margin_stay(lines_of):
    page = column(LINES, y=120)
    page = [text("JUDGMENT", size=30), *page[:2], text("See page 9", 40, 200, angle=90), *page[2:]]
    assert lines_of(page) == ["JUDGMENT", *LINES, "See page 9"]


@pytest.mark.parametrize(
    "stamp",
    [
        column(["Signature Not Verified", *STAMP], x=10, y=100, size=4),
        column(STAMP, x=500, y=700),
        [text("::: Downloaded on - 03/02/2024 10:11:12 :::", 30, 400, angle=90)],
    ],
)
def test_a_stamp_goes(stamp, lines_of):
    page = column(LINES)
    assert lines_of([*page[:2], *stamp, *page[2:]]) == LINES


@pytest.mark.parametrize(
    "quoted",
    [
        [
            "The cheque was digitally drawn. It was Digitally signed by Ramesh Kumar, Director,",
            "Mysuru, for Rs. 4,50,000 under Section 138 NI Act, dated 02.07.2018, 10:30 AM.",
        ],
        ["Digitally signed by Ramesh Kumar", "Date: 02.07.2018 10:30 AM is what it says."],
        ["The endorsement reads:", *STAMP],
        ["The bank's memo says:", "Signature Not Verified"],
    ],
)
@pytest.mark.parametrize("after", [0, 4])
def test_the_body_may_speak_of_a_signature(quoted, after, lines_of):
    lines = [*evidence(0), *quoted, *evidence(1, after)]
    assert lines_of(column(lines)) == lines


@pytest.mark.parametrize(
    "line",
    ["Acquitted of all charges.", "APPEAL DISMISSED.", "Bail granted", "Accused No. {}", "202{}"],
)
@pytest.mark.parametrize("count", [2, 5])
@pytest.mark.parametrize("y", [50, 720])
def test_a_line_of_the_body_that_starts_or_ends_every_page_stays(line, count, y, lines_of):
    pages = [[line.format(n + 1), *evidence(n), line.format(n + 1)] for n in range(count)]
    assert lines_of(*(column(page, y=y) for page in pages)) == [*chain(*pages)]


@pytest.mark.parametrize(
    ("line", "x"),
    [
        *((line, 70) for line in ("No costs", "Fine: {} lakhs", "1{}.03.2021", "Witness {}")),
        *((line, 400) for line in ("Appeal dismissed", "(R. K. MENON, J.)", "Evidence of PW-{}")),
    ],
)
@pytest.mark.parametrize("count", [2, 4])
def test_a_short_paragraph_at_the_edge_of_every_page_stays(line, x, count, lines_of):
    def page(n):
        own = line.format(n + 1)
        top = [text(own, x, 50), *column(evidence(n), y=79)]
        return [*top, *column(evidence(n), y=690), text(own, x, 790)]

    pages = [page(n) for n in range(count)]
    assert lines_of(*pages) == [piece[0] for page in pages for piece in page]


@pytest.mark.parametrize(
    "line", ["Accused {} is acquitted of all charges.", "{} Supra note 4, (2011) 19 SCC 904"]
)
def test_small_print_that_differs_in_a_number_stays(line, lines_of):
    pages = [[*column(evidence(n)), text(line.format(n + 1), y=800, size=9)] for n in range(4)]
    assert lines_of(*pages) == [piece[0] for page in pages for piece in page]


@pytest.mark.parametrize(
    ("last", "first"),
    [("(page 45)", "It is so."), ("1/2", "of the land."), ("Appeal No.", "2 of 2019")],
)
def test_a_number_in_the_body_is_no_page_number(last, first, lines_of):
    pages = [[*evidence(0, 9), last], [first, *evidence(1)]]
    assert lines_of(*map(column, pages)) == [*chain(*pages)]


def test_the_headings_case_number_stays_where_later_headers_repeat_it(lines_of):
    number = "W.P. No. 7 of 2021"
    pages = [[text(number, y=40, size=8), *column(evidence(n))] for n in range(3)]
    pages[0] = column([number, *evidence(0)])
    assert lines_of(*pages) == [number, *evidence(0), *evidence(1), *evidence(2)]


def test_a_sentence_stays_even_where_a_footer_would_stand(lines_of):
    last = "Acquitted of all charges."
    pages = [[*column(evidence(n)), text(last, y=800)] for n in range(4)]
    assert lines_of(*pages) == [x for n in range(4) for x in [*evidence(n), last]]


def test_running_lines_that_differ_on_odd_and_even_pages_go(lines_of):
    def page(n):
        number, volume = str(847 + n), "[2024] 2 S.C.R."
        left, right = (number, volume) if n % 2 else (volume, number)
        title = "Law Reports" if n % 2 else "Rao and others v. State of Goa"
        header = [text(left, y=40), text(right, 500, 40), text(title, 250, 60)]
        footer = text("This copy is for the use of the parties alone.", y=820, size=8)
        return [footer, *column(evidence(n), y=100), *header]

    assert lines_of(*map(page, range(7))) == [x for n in range(7) for x in evidence(n)]


def test_the_head_of_a_long_table_stays(lines_of):
    pages = [column(evidence(n)) for n in range(7)]
    for n in (3, 4):
        pages[n] = [text("Name and Amount"), *column(evidence(n), y=105)]
    assert lines_of(*pages).count("Name and Amount") == 2


@pytest.mark.parametrize(
    ("header", "footer"),
    [
        ([], []),
        (["Crl.R.P. No. 412 of 2021"], ["{}"]),
        (["Devika Rao v. Tunga Agro"], []),
        (["-{}-", "NC: 2024:KHC:7501"], [*STAMP, "Signature Not Verified"]),
        (STAMP, ["Devika Rao vs Tunga Agro Traders      Page {} of 3"]),
        ([], ["::: Uploaded on - 01/02/2024 ::: Downloaded on - 03/02/2024 10:11:12 :::"]),
    ],
)
def test_headers_that_are_set_like_the_body_go_by_their_wording(header, footer, tmp_path):
    pages = [[x.format(n) for x in header + page + footer] for n, page in enumerate(BODY, 1)]
    citation = "".join(f"{x}\n" for x in header if "KHC" in x)  # It is kept once.
    assert text_of(write_pdf(tmp_path / "a.pdf", pages)) == citation + READ


def test_a_court_that_is_named_only_in_the_header_is_kept_once(lines_of):
    court = "IN THE HIGH COURT OF ORISSA"
    pages = [[text(court, y=40), *column(evidence(n))] for n in range(3)]
    assert lines_of(*pages) == [court, *evidence(0), *evidence(1), *evidence(2)]


def test_a_title_stays_below_the_header_that_repeats_it(lines_of):
    title = "Devika Rao vs Tunga Agro"
    pages = [[text(title, y=30, size=7), *column(evidence(n))] for n in range(3)]
    pages[0].append(text(title, y=55, size=15))
    assert lines_of(*pages) == [title, *evidence(0), *evidence(1), *evidence(2)]
