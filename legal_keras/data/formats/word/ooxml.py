"""Extracts the text of a .docx file, which is a zip file of XML parts.

A part is parsed one paragraph at a time, so that a text over the limit is refused once it is there.
"""

import io
import posixpath
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from lxml import etree

from legal_keras.data.files import check_size
from legal_keras.data.formats.inline_styles import MIN_RAISE, RAISED, STRUCK, flag, resolve_flags
from legal_keras.data.formats.word.numbering import Numbering, Styles, attribute, child_value
from legal_keras.data.records import MAX_CHARACTERS
from legal_keras.errors import InputError

_NOTE_PREFIXES = {"footnote": "", "endnote": "e"}  # These keep the two kinds of number apart.
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Text that was deleted or moved under Track Changes, the fallback copy of a text box, a guide to
# pronunciation, and the properties of a paragraph or a run.
_SKIPPED_TAGS = {"del", "moveFrom", "Fallback", "rt", "pPr", "rPr"}
# What may hold text that is not read, and how a warning describes it.
_UNREAD_TAGS = {
    "altChunk": "an embedded file",
    "subDoc": "a linked document",
    "object": "an embedded object",
    "chart": "a chart",
    "relIds": "a SmartArt diagram",
}
_STYLE_TAGS = ("{*}rStyle", "{*}vertAlign", "{*}position", "{*}strike", "{*}dstrike")
_OFF = ("0", "false", "off")
_MAX_PARAGRAPHS = 1_000_000
_MIN_PAGE_HEIGHT = 7 * 914_400  # A picture of 7 inches, in Word's units, is likely a scanned page.
_PARSER_OPTIONS = {"resolve_entities": False, "remove_comments": True, "remove_pis": True}


def docx_text(data: bytes, file: str, max_bytes: int) -> str:
    """Returns the text of a .docx file, and warns of anything that it had to leave out."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(sum(part.file_size for part in archive.infolist()), file, max_bytes)
        reader = _Reader(archive, file)
        text = "\n".join(reader.lines())
    if not text.strip() and reader.has_picture:
        raise InputError(f"{file}: a Word file of pictures, with no text; run OCR on it first")
    if reader.unread:
        problem = f"{file}: no text was read from {' or '.join(sorted(reader.unread))}"
        if not text.strip():
            raise InputError(f"{problem}, and there is no other; save it anew from Word")
        warnings.warn(problem, stacklevel=2)
    return text


def _tag(element: Any) -> str:
    """Returns an element's name without its namespace, which differs in strict files."""
    return str(element.tag).rpartition("}")[2]


class _Reader:
    """Reads one document.

    Attributes:
        has_picture: Whether it has met a picture.
        unread: What it has met that may hold text, and could not read.
    """

    def __init__(self, archive: zipfile.ZipFile, file: str) -> None:
        self.has_picture = False
        self.unread: set[str] = set()
        self._archive, self._file = archive, file
        self._characters = self._paragraphs = 0
        self._main = next(
            name for kind, name in self._related("").values() if kind == "officeDocument"
        )
        self._parts = self._related(self._main)
        self._styles = Styles(self._root("styles"))
        self._numbering = Numbering(self._root("numbering"), self._styles)
        # For each kind of note, the ids in the order of their marks, with their numbers.
        self._notes: dict[str, dict[str | None, int]] = {kind: {} for kind in _NOTE_PREFIXES}
        self._first_section: Any = None

    def lines(self) -> list[str]:
        """Returns the first page's own header, the body, that page's footer, and the notes."""
        body = list(self._body())
        header, footer = (self._first_page_margin(kind) for kind in ("header", "footer"))
        lines = [*header, *body, *footer]
        for kind, prefix in _NOTE_PREFIXES.items():
            root = self._root(f"{kind}s")
            notes = {attribute(note, "id"): note for note in (() if root is None else root)}
            for key, number in list(self._notes[kind].items()):
                if key in notes and (text := " ".join(self._blocks(notes[key])).strip()):
                    lines.append(f"[{prefix}{number}] {text}")
        return lines

    def _related(self, part: str) -> dict[str, tuple[str, str]]:
        """Maps the id of each of a part's relationships to its kind and its target's name."""
        folder, name = posixpath.split(part)
        path = posixpath.join(folder, "_rels", f"{name}.rels")
        return {
            x.get("Id"): (
                x.get("Type").rpartition("/")[2],
                posixpath.normpath(posixpath.join("/", folder, x.get("Target"))).lstrip("/"),
            )
            for x in (self._parse(path) if path in self._archive.namelist() else ())
        }

    def _parse(self, part: str) -> Any:
        return etree.fromstring(self._archive.read(part), etree.XMLParser(**_PARSER_OPTIONS))

    def _root(self, kind: str) -> Any:
        """Returns the root of the document's part of one kind, or None."""
        return next((self._parse(x) for found, x in self._parts.values() if found == kind), None)

    def _body(self) -> Iterator[str]:
        """Yields the body's lines, and frees each paragraph once it is read."""
        tags = ("{*}p", "{*}sectPr", "{*}altChunk")
        joined: list[str] = []
        with self._archive.open(self._main) as part:
            events = etree.iterparse(part, tag=tags, huge_tree=True, **_PARSER_OPTIONS)
            for _, element in events:
                if (tag := _tag(element)) == "sectPr":
                    if self._first_section is None and _tag(element.getparent()) != "sectPrChange":
                        self._first_section = etree.fromstring(etree.tostring(element))
                elif tag == "altChunk":
                    self.unread.add(_UNREAD_TAGS[tag])
                elif next(element.iterancestors("{*}p"), None) is None:
                    yield from self._paragraph(element, joined)
                    element.clear()
        if _tag(events.root) != "document":
            raise ValueError("The main part is not a Word document.")
        if joined:
            yield "".join(joined)

    def _first_page_margin(self, kind: str) -> list[str]:
        """Returns the header or footer that only the first page has, such as a court's name."""
        section = self._first_section
        if section is None or not _is_on(section.find("{*}titlePg")):
            return []
        for reference in section.iterfind(f"{{*}}{kind}Reference"):
            if attribute(reference, "type") == "first":
                root = self._parse(self._parts[attribute(reference, "id") or ""][1])
                return [line for line in self._blocks(root) if any(map(str.isalpha, line))]
        return []

    def _blocks(self, root: Any) -> list[str]:
        """Returns the lines of a note, a header or a text box."""
        joined: list[str] = []
        outer = next(root.iterancestors("{*}p"), None)
        own = (x for x in root.iter("{*}p") if next(x.iterancestors("{*}p"), None) is outer)
        lines = [line for paragraph in own for line in self._paragraph(paragraph, joined)]
        return [*lines, "".join(joined)] if joined else lines

    def _paragraph(self, paragraph: Any, joined: list[str]) -> list[str]:
        """Returns a paragraph's line, followed by those of its text boxes.

        If the paragraph's end was deleted, its text waits in `joined` for the next paragraph.
        """
        self._paragraphs += 1
        if _is_in_deleted_part(paragraph):
            return []
        pieces: list[str] = []
        boxes: list[str] = []
        self._collect(paragraph, pieces, boxes)
        text, properties = resolve_flags("".join(pieces)), paragraph.find("{*}pPr")
        mark = None if properties is None else properties.find("{*}rPr")
        if mark is not None and any(_tag(x) in ("del", "moveFrom") for x in mark):
            joined += [text] * bool(text)
            self._count(len(text))
            return boxes
        label = "" if properties is None else self._numbering.next_label(properties)
        self._count(len(label) + len(text) + 1)
        line = f"{label} " * bool(label) + "".join(joined) + text
        joined.clear()
        return [line, *boxes]

    def _count(self, characters: int) -> None:
        self._characters += characters
        if self._characters > MAX_CHARACTERS + 1 or self._paragraphs > _MAX_PARAGRAPHS:
            raise InputError(
                f"{self._file}: over the limit of {MAX_CHARACTERS:,} characters or "
                f"{_MAX_PARAGRAPHS:,} paragraphs for one document; split it"
            )

    def _collect(self, element: Any, pieces: list[str], boxes: list[str]) -> None:
        """Adds the text inside an element to `pieces`, and that of its text boxes to `boxes`."""
        style = ""
        for child in element:
            tag = _tag(child)
            if tag == "t":
                pieces.append(flag(child.text or "", style))
            elif tag == "rPr":
                style = self._flag_for(child)
            elif tag == "sup":  # This is the exponent in an equation.
                exponent: list[str] = []
                self._collect(child, exponent, boxes)
                pieces.append(flag(resolve_flags("".join(exponent)), RAISED))
            elif tag in _CHARACTERS:
                pieces.append(_CHARACTERS[tag])
            elif tag == "sym":
                pieces.append(chr(int(attribute(child, "char") or "FFFD", 16)))
            elif tag in ("footnoteReference", "endnoteReference"):
                kind = tag.removesuffix("Reference")
                numbers = self._notes[kind]
                number = numbers.setdefault(attribute(child, "id"), len(numbers) + 1)
                pieces.append(f"[{_NOTE_PREFIXES[kind]}{number}]")
            elif tag == "txbxContent":
                boxes += self._blocks(child)
            elif tag == "ddList":  # A form's drop-down list shows the entry that was chosen.
                entries = [attribute(x) or "" for x in child.iterfind("{*}listEntry")]
                chosen = int(child_value(child, "result") or child_value(child, "default") or 0)
                pieces += entries[chosen : chosen + 1]
            elif tag in _UNREAD_TAGS:
                self.unread.add(_UNREAD_TAGS[tag])
            elif tag not in _SKIPPED_TAGS:
                self.has_picture |= tag in ("drawing", "pict")
                if tag in ("inline", "anchor") and _is_scanned_page(child):
                    self.unread.add("a picture that fills a page")
                self._collect(child, pieces, boxes)

    def _flag_for(self, properties: Any) -> str:
        """Returns `RAISED`, `STRUCK` or "" for the text of a run, given its `rPr`."""
        if next(properties.iterchildren(*_STYLE_TAGS), None) is None:
            return ""
        if self._styles.value(properties, "rPr", "vertAlign") == "superscript":
            return RAISED
        position = self._styles.value(properties, "rPr", "position") or ""
        height = re.fullmatch(r"(\d+(?:\.\d+)?)(pt)?", position)  # Strict files give points.
        if height and float(height[1]) * (2 if height[2] else 1) >= MIN_RAISE:
            return RAISED
        return STRUCK * any(map(_is_on, properties.iterchildren("{*}strike", "{*}dstrike")))


def _is_scanned_page(drawing: Any) -> bool:
    height = int(attribute(drawing.find("{*}extent"), "cy") or 0)
    return height >= _MIN_PAGE_HEIGHT and drawing.find(".//{*}blip") is not None


def _is_on(switch: Any) -> bool:
    return switch is not None and attribute(switch) not in _OFF


def _is_in_deleted_part(paragraph: Any) -> bool:
    """Returns whether a paragraph is in a deleted row of a table, or in any other skipped part."""
    for parent in paragraph.iterancestors():
        if (tag := _tag(parent)) in _SKIPPED_TAGS:
            return True
        if tag == "tr" and parent.find("{*}trPr/{*}del") is not None:
            return True
    return False
