"""Extracts the text of a Word (.docx) or RTF file."""

import re
import warnings

from legal_keras.data.files import OLE_SIGNATURE
from legal_keras.data.formats.word.ooxml import docx_text
from legal_keras.data.formats.word.rtf import rtf_text
from legal_keras.errors import InputError

__all__: list[str] = []

# Word stores a character of Symbol or Wingdings as a private-use code. Before a tab it is a bullet.
_SYMBOL = re.compile(r"[\uf020-\uf0ff](?!\t)")


def word_text(data: bytes, file: str, max_bytes: int) -> str:
    """Returns the document's text with one line for each paragraph, and its changes accepted.

    Tables and text boxes are included. Footnotes and endnotes come last, each as `[1] ...`.
    """
    if data.startswith(OLE_SIGNATURE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise InputError(f"{file}: an encrypted Office file; save a copy with no password")
        raise InputError(f"{file}: a .doc or another Office 97-2003 file; save it as .docx")
    is_rtf = data.startswith(b"{")
    try:
        text = rtf_text(data, file) if is_rtf else docx_text(data, file, max_bytes)
    except InputError:
        raise
    except Exception as error:  # A damaged file can fail anywhere in zlib, zipfile or lxml.
        if is_rtf:
            raise InputError(f"{file}: a damaged RTF file; save it anew from Word") from error
        raise InputError(
            f"{file}: a zip file that is not a .docx or a workbook, or is damaged"
        ) from error
    if symbol := _SYMBOL.search(text):
        context = text[max(symbol.start() - 20, 0) : symbol.end() + 20]
        warnings.warn(
            f"{file}: a character of a symbol font was read as the code U+{ord(symbol[0]):X}, in "
            f"{context!r}; type any such character again in an ordinary font",
            stacklevel=2,
        )
    return text
