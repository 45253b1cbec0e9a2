"""Writes PDFs for the tests."""

import pypdfium2
from fpdf import FPDF
from PIL import Image

SCAN = object()


def write_pdf(path, pages, password=None):
    """Each page is its lines, among which `SCAN` is a picture."""
    pdf = FPDF()
    pdf.set_font("Helvetica", size=10)
    if password is not None:
        pdf.set_encryption(owner_password="owner", user_password=password)
    for lines in pages:
        pdf.add_page()
        for line in lines:
            if line is SCAN:
                pdf.image(Image.new("L", (50, 50)))
            else:
                pdf.cell(text=line or " ", h=6, new_x="LMARGIN", new_y="NEXT")
    pdf.output(path)
    return path


def text(words, x=70, y=80, size=11, angle=0, grey=0):
    """A piece of text for `draw_pdf`, which starts `x` and `y` points from the top left."""
    return words, x, y, size, angle, grey


def column(lines, x=70, y=80, size=11):
    """Lines of text below each other."""
    return [text(line, x, y + 1.3 * size * n, size) for n, line in enumerate(lines)]


def width_of(words, size=11):
    pdf = FPDF(unit="pt")
    pdf.set_font("Times", size=size)
    return pdf.get_string_width(words)


def draw_pdf(path, pages, turn=0, display=0):
    """Draws each page's pieces of text in the order given.

    The drawing is turned anticlockwise by `turn` degrees, and a viewer turns the page clockwise by
    `display`. The page is square, so that all of it stays in view.
    """
    pdf = FPDF(unit="pt", format=(842, 842))
    for pieces in pages:
        pdf.add_page()
        with pdf.rotation(turn, 421, 421):
            for words, x, y, size, angle, grey in pieces:
                with pdf.rotation(angle, x, y):
                    pdf.set_font("Times", size=size)
                    pdf.set_text_color(grey)
                    pdf.text(x, y, words)
    with pypdfium2.PdfDocument(bytes(pdf.output())) as document:
        for page in document:
            page.set_rotation(display)
        document.save(path)
    return path
