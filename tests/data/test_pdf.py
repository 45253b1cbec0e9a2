"""Each PDF is drawn from invented text, which is what must be read from it."""

import textwrap
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, zip_longest
from pathlib import Path

import matplotlib
import pytest
from fpdf import FPDF

from legal_keras.data import read_documents
from legal_keras.errors import InputError

from ..documents import SCAN, column, draw_pdf, text, width_of, write_pdf

HEADING = ["IN THE HIGH COURT OF KARNATAKA", "Meera Shenoy ...Appellant", "VERSUS", "State of Goa"]
PROSE = (
    "1. The appellant was convicted under Section 138 of the Negotiable Instruments Act, 1881, and "
    "her appeal was dismissed by the Sessions Court. 2. Counsel relies on Harish Bhandari v. State "
    "of Punjab, (2009) 18 SCC 771, and on Section 20 of the Specific Relief Act, 1963. 3. The plea "
    "under Section 5 of the Official Secrets Act, 1923 was given up. 4. The statement under "
    "Section 313 of the Code of Criminal Procedure is silent. The appeal is dismissed."
)
LINES = textwrap.wrap(PROSE, 80)
BODY = [
    ["IN THE HIGH COURT OF KARNATAKA", "1.", "She was convicted under Section 138 of the"],
    ["Negotiable Instruments Act, 1881, and the Income-", "tax Act.", "1 (2011) 19 SCC 904"],
    ["3.", "The will was digitally signed by her at 10:30 that day.", "2 (2012) 19 SCC 11"],
]
READ = "\n".join(line for page in BODY for line in page).replace("-\ntax", "-tax")
STAMP = ["Digitally signed by", "RAVI MENON", "Date: 2024.01.12", "17:11:05 IST", "Reason:"]


def text_of(path):
    [document] = read_documents(path)
    return document.text


@pytest.fixture
def lines_of(tmp_path):
    return lambda *pages, **options: text_of(
        draw_pdf(tmp_path / "a.pdf", pages, **options)
    ).splitlines()


def evidence(page, count=6):
    """Lines of a body that differ from page to page."""
    return [f"Witness {'ABCDEFG'[page]}{'x' * n} said that it was so." for n in range(count)]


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


def test_a_paragraph_that_is_drawn_twice_for_boldness_is_read_once(lines_of):
    assert lines_of([*column(LINES * 2), *column(LINES * 2, x=70.3)]) == LINES * 2


def test_a_drop_cap_starts_its_word(lines_of):
    lines = ["hen the appeal was called,", "no one appeared for", "the State."]
    page = [text("W", 70, 108, 44), *column(lines, x=70 + width_of("W", 44))]
    assert lines_of(page) == ["W" + lines[0], *lines[1:]]


def test_a_filled_form_field_is_read_in_its_place_and_a_signature_field_is_not(tmp_path):
    def stream(words, x, y, extra=""):
        drawing = f"BT /F 11 Tf {x} {y} Td ({words}) Tj ET"
        return f"<<{extra}/Length {len(drawing)}>>stream\n{drawing}\nendstream"

    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Times-Roman>>>>>>"
    form = f"/Subtype/Form/BBox[0 0 200 20]{font}"
    fields = (
        "<</Subtype/Widget/FT/Tx/F 4/Rect[150 695 350 715]/AP<</N 5 0 R>>>>"
        "<</Subtype/Widget/FT/Sig/F 4/Rect[150 395 350 415]/AP<</N 6 0 R>>>>"
    )
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]{font}/Contents 4 0 R/Annots[{fields}]>>",
        stream("Complainant:", 70, 700),
        stream("Ramesh Gupta", 2, 5, form),
        stream("Signature valid", 2, 5, form),
    ]
    body = "".join(f"{n} 0 obj\n{x}\nendobj\n" for n, x in enumerate(objects, 1))
    (path := tmp_path / "a.pdf").write_text(f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF")
    assert text_of(path) == "Complainant: Ramesh Gupta"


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
    assert text_of(write_pdf(tmp_path / "a.pdf", pages)) == READ


def test_a_court_that_is_named_only_in_the_header_is_kept_once(lines_of):
    court = "IN THE HIGH COURT OF ORISSA"
    pages = [[text(court, y=40), *column(evidence(n))] for n in range(3)]
    assert lines_of(*pages) == [court, *evidence(0), *evidence(1), *evidence(2)]


def test_a_title_stays_below_the_header_that_repeats_it(lines_of):
    title = "Devika Rao vs Tunga Agro"
    pages = [[text(title, y=30, size=7), *column(evidence(n))] for n in range(3)]
    pages[0].append(text(title, y=55, size=15))
    assert lines_of(*pages) == [title, *evidence(0), *evidence(1), *evidence(2)]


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


def test_a_scan_and_a_password_are_named(tmp_path):
    with pytest.raises(InputError, match=r"a\.pdf: a scanned .* OCR"):
        text_of(write_pdf(tmp_path / "a.pdf", [[SCAN, *STAMP], [SCAN]]))
    with pytest.warns(UserWarning, match="the scanned page 4"):
        assert text_of(write_pdf(tmp_path / "a.pdf", [*BODY, [SCAN]])) == READ
    with pytest.raises(InputError, match=r"a\.pdf: an encrypted PDF"):
        text_of(write_pdf(tmp_path / "a.pdf", BODY, password="secret"))
    assert text_of(write_pdf(tmp_path / "a.pdf", BODY, password="")) == READ  # it opens for anyone


def test_a_font_that_does_not_name_its_characters_is_reported(tmp_path):
    pdf = FPDF()
    pdf.add_font("Sans", fname=Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"))
    pdf.set_font("Sans")
    pdf.add_page()
    pdf.text(20, 20, LINES[0])
    (path := tmp_path / "a.pdf").write_bytes(pdf.output())
    assert text_of(path) == LINES[0]
    path.write_bytes(path.read_bytes().replace(b"/ToUnicode", b"/NoUnicode"))
    with pytest.warns(UserWarning, match=r"a\.pdf: its fonts .* garbled; run OCR"):
        assert text_of(path) != LINES[0]


def test_eight_threads_read_what_one_does(tmp_path):
    pages = [[*evidence(n), *LINES, *evidence(n)] for n in range(7)]
    paths = [draw_pdf(tmp_path / f"{n}.pdf", [column(page)]) for n, page in enumerate(pages)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(text_of, paths * 40)) == ["\n".join(page) for page in pages] * 40
