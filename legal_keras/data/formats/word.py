"""Extracts the text of a Word (.docx) or RTF file."""

import io
import zipfile
from collections.abc import Iterator
from typing import Any

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import qn
from striprtf.striprtf import rtf_to_text

from legal_keras.data.files import check_size
from legal_keras.errors import InputError

# Each kind of note, with its relationship type and the prefix that distinguishes its numbers.
_NOTES = {
    "footnote": (RELATIONSHIP_TYPE.FOOTNOTES, ""),
    "endnote": (RELATIONSHIP_TYPE.ENDNOTES, "e"),
}
# Text that was deleted or moved under Track Changes, and the fallback copy of a text box.
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_HIDDEN_TAGS = (qn("w:del"), qn("w:moveFrom"), _FALLBACK)


def word_text(data: bytes, file: str, max_bytes: int) -> str:
    """Returns the document's text with one line for each paragraph.

    Tables and text boxes are included. Footnotes and endnotes come last, each as `[1] ...`.
    """
    if not data.startswith((b"PK", b"{")):
        is_encrypted = "EncryptedPackage".encode("utf-16-le") in data
        kind = "an encrypted Word file" if is_encrypted else "a .doc or another Office 97-2003 file"
        raise InputError(f"{file}: {kind}; save it as .docx{', with no password' * is_encrypted}")
    try:
        if data.startswith(b"{"):
            return str(rtf_to_text(data.decode("cp1252", "replace"), errors="replace"))
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(sum(part.file_size for part in archive.infolist()), file, max_bytes)
        document = docx.Document(io.BytesIO(data))
        text = "\n".join([*_paragraphs(document.element.body), *_notes(document)])
    except InputError:
        raise
    except Exception as error:  # A damaged file can fail anywhere in zlib, zipfile, lxml or docx.
        cause = (
            "a damaged RTF file"
            if data.startswith(b"{")
            else "a zip file that is not a .docx, or is damaged"
        )
        raise InputError(f"{file}: {cause}; save it anew from Word") from error
    if not text.strip() and document.element.xpath("//w:drawing"):
        raise InputError(f"{file}: a Word file of pictures, with no text; run OCR on it first")
    return text


def _notes(document: Any) -> Iterator[str]:
    """Yields each footnote and endnote, with its number in brackets."""
    for relation in document.part.rels.values():
        for kind, prefix in _NOTES.values():
            if relation.reltype != kind:
                continue
            for note in parse_xml(relation.target_part.blob):
                if text := " ".join(_paragraphs(note)).strip():
                    yield f"[{prefix}{note.get(qn('w:id'))}] {text}"


def _paragraphs(root: Any) -> Iterator[str]:
    """Yields the text of each visible paragraph. A nested one, as in a text box, is separate."""
    for paragraph in filter(_is_visible, root.iter(qn("w:p"))):
        runs = filter(_is_visible, paragraph.iter(qn("w:r")))
        yield "".join(
            _run_text(run) for run in runs if next(run.iterancestors(qn("w:p"))) is paragraph
        )


def _run_text(run: Any) -> str:
    """Returns the text of a run, followed by its note markers, such as `[1]`."""
    marks = (
        f"[{prefix}{mark.get(qn('w:id'))}]"
        for name, (_, prefix) in _NOTES.items()
        for mark in run.iterchildren(qn(f"w:{name}Reference"))
    )
    return str(run.text) + "".join(marks)


def _is_visible(element: Any) -> bool:
    return next(element.iterancestors(*_HIDDEN_TAGS), None) is None
