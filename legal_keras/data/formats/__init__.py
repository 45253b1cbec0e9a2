"""Extracts the text of a PDF, Word file or web page, detecting the format from the content."""

import re

from legal_keras.data.decoding import decode
from legal_keras.data.files import OLE_SIGNATURE, check_size
from legal_keras.data.records import MAX_CHARACTERS
from legal_keras.errors import InputError

__all__: list[str] = []

MAX_DOCUMENT_BYTES = 2**28

# The start of a web page, such as "<!DOCTYPE html>".
_HTML_START = re.compile(
    r"""
    \s*(<\?xml.*?>\s*)?     # an XML declaration
    (<!--.*?-->\s*)*+       # comments
    <(!doctype[ ]html|html|head|body|meta)\b
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
# The headers of a web page that was saved as a single file (MHTML).
_MHTML_START = re.compile(rb"(?is)(From|MIME-Version):.*?Content-Type: multipart/related")


def document_text(data: bytes, file: str, encoding: str | None = None) -> str:
    """Returns the text of one document. Plain text is returned unchanged.

    Each format's reader is imported only when a file needs it.

    Args:
        data: The file's content.
        file: Its path, or `-` for standard input.
        encoding: The encoding of plain text or of a web page. By default it is detected.
    """
    if not data and re.search(r"(?i)\.(pdf|docx?)$", file):
        raise InputError(f"{file}: the file has no bytes; its download may have failed")
    first_bytes = data[:2048]
    if re.search(rb"(^|[\r\n])\W*%PDF-\d", first_bytes[:1024]):
        from legal_keras.data.formats.pdf import pdf_text

        return pdf_text(data, file)
    if first_bytes.startswith((b"PK\x03\x04", OLE_SIGNATURE, b"{\\rtf")):  # .docx, .doc, RTF
        from legal_keras.data.formats.word import word_text

        return word_text(data, file, MAX_DOCUMENT_BYTES)
    if first_bytes.startswith((b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*")):  # PNG, JPEG, TIFF
        raise InputError(f"{file}: a picture or a scan, with no text; run OCR on it first")

    from legal_keras.data.formats import web

    if _MHTML_START.match(first_bytes):
        return web.html_text(decode(web.html_from_mhtml(data, file), file, encoding), file)
    has_html_name = re.search(r"(?i)\.x?html?(\.gz)?$", file)
    if not has_html_name:  # Most of a page's bytes may be images.
        check_size(len(data), file, 4 * MAX_CHARACTERS)
    text = decode(data, file, encoding)
    is_html = has_html_name or _HTML_START.match(text[:4096])
    return web.html_text(text, file) if is_html else text
