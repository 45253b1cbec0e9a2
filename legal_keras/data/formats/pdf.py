"""Extracts the text layer of a PDF."""

import re
import warnings

import pypdfium2
from pypdfium2 import raw

from legal_keras.data.formats.headers_footers import PAGE_BREAK, remove_headers_footers
from legal_keras.data.records import check_length
from legal_keras.errors import InputError

_MIN_LETTERS_PER_PAGE = 20  # A scanned page may still have a stamp or a page number as text.
_OCR_ADVICE = "run OCR on it first, such as ocrmypdf"


def pdf_text(data: bytes, file: str) -> str:
    """Returns the text of a PDF's pages, without headers, footers, page numbers and stamps.

    It warns if some pages are scans with no text, and raises `InputError` if the PDF has no text at
    all, is encrypted or is damaged.
    """
    pages, has_image, characters = [], [], 0
    try:
        with pypdfium2.PdfDocument(data) as pdf:
            for page in pdf:
                text = page.get_textpage().get_text_bounded()
                # PDFium joins a hyphenated line to the next, and writes the hyphen as U+0002.
                pages.append(re.sub(r"\r\n?|\f", "\n", text).replace("\x02", "-"))
                has_image.append(any(True for _ in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])))
                page.close()
                check_length(characters := characters + len(text), file)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise InputError(f"{file}: an encrypted PDF; save a copy with no password") from error
        raise InputError(f"{file}: a PDF that is damaged or cut short") from error

    pages = remove_headers_footers(PAGE_BREAK.join(pages)).split(PAGE_BREAK)
    are_empty = [sum(map(str.isalpha, page)) < _MIN_LETTERS_PER_PAGE for page in pages]
    scans = [str(n + 1) for n, is_empty in enumerate(are_empty) if is_empty and has_image[n]]
    if all(are_empty) and (scans or not characters):
        raise InputError(f"{file}: a scanned or blank PDF, with no text; {_OCR_ADVICE}")
    if scans:
        problem = f"no text was read from the scanned page{'s' * (len(scans) > 1)}"
        warnings.warn(f"{file}: {problem} {', '.join(scans)}; {_OCR_ADVICE}", stacklevel=2)
    return "\n".join(filter(None, map(str.strip, pages)))
