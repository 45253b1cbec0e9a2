"""The text layer of a PDF."""

import re
import warnings

import pypdfium2
from pypdfium2 import raw

from legal_keras.data.formats.headers_footers import PAGE_BREAK, without_furniture
from legal_keras.data.records import check_length
from legal_keras.errors import InputError

_FEWEST_LETTERS = 20  # a scan may carry a stamp or a page number as text
_OCR = "run OCR on it first, such as ocrmypdf"


def pdf_text(data: bytes, file: str) -> str:
    """The pages in order, without their running lines, numbers and signature stamps."""
    pages, pictured, characters = [], [], 0
    try:
        with pypdfium2.PdfDocument(data) as pdf:
            for page in pdf:
                text = page.get_textpage().get_text_bounded()
                # PDFium joins a line that ends in a hyphen to the next, with a mark of its own.
                pages.append(re.sub(r"\r\n?|\f", "\n", text).replace("\x02", "-"))
                pictured.append(any(True for _ in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])))
                page.close()
                check_length(characters := characters + len(text), file)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise InputError(f"{file}: an encrypted PDF; save a copy with no password") from error
        raise InputError(f"{file}: a PDF that is damaged or cut short") from error

    pages = without_furniture(PAGE_BREAK.join(pages)).split(PAGE_BREAK)
    are_bare = [sum(map(str.isalpha, page)) < _FEWEST_LETTERS for page in pages]
    scans = [str(n + 1) for n, is_bare in enumerate(are_bare) if is_bare and pictured[n]]
    if all(are_bare) and (scans or not characters):
        raise InputError(f"{file}: a scanned or blank PDF, with no text; {_OCR}")
    if scans:
        problem = f"no text was read from the scanned page{'s' * (len(scans) > 1)}"
        warnings.warn(f"{file}: {problem} {', '.join(scans)}; {_OCR}", stacklevel=2)
    return "\n".join(filter(None, map(str.strip, pages)))
