"""Forms, scans, passwords, fonts and threads."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib
import pytest
from fpdf import FPDF

from legal_keras.errors import InputError

from ...documents import SCAN, column, draw_pdf, write_pdf
from .support import BODY, LINES, READ, STAMP, evidence, text_of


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
