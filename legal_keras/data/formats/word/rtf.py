"""Extracts the text of an RTF file.

striprtf drops notes and text boxes, and keeps deleted text. So the file is first rearranged to have
the text that is wanted, and nothing else, in its body.
"""

import re
import warnings
from dataclasses import dataclass

from striprtf.striprtf import rtf_to_text

from legal_keras.data.formats.inline_styles import MIN_RAISE, RAISED, STRUCK, flag, resolve_flags
from legal_keras.data.records import MAX_CHARACTERS
from legal_keras.errors import InputError

# A control word with its number, an escaped character, a brace, or a run of text.
_TOKEN = re.compile(
    r"\\(?P<word>[a-z]{1,32})(?P<number>-?\d{1,10})? ?|\\'[0-9a-f]{2}|\\.|[{}]|(?P<text>[^\\{}]+)",
    re.DOTALL | re.IGNORECASE,
)
_MAX_OTHER_CHARACTERS = 1_000_000  # These are in tables of fonts and styles, and in page headers.
# Pictures, the code of fields, the fallback copy of a shape, and a file's own properties.
_DROPPED_GROUPS = {"pict", "objdata", "fldinst", "shprslt", "sp", "themedata", "datastore"}
_MOVED_GROUPS = {"footnote", "shptxt", "dptxbxtext", "headerf"}
# The code page of any bytes that are written as they are, and not escaped.
_CODE_PAGE = re.compile(rb"\\ansicpg(125[0-8]|874|932|936|949|950|65001)\b")
_UNREAD = re.compile(rb"(?<!\\)\\(?:object|mmath)(?![a-z])")
_TEXT_WORDS = {"u", "par", "line", "tab", "cell", "row", "bullet", "emdash", "endash"}
_TEXT_WORDS |= {"lquote", "rquote", "ldblquote", "rdblquote"}
# The control words that raise or strike out text, with their flags, and the ones that undo them.
_STYLE_FLAGS = {"super": RAISED, "up": RAISED, "strike": STRUCK, "striked": STRUCK}
_STYLE_RESETS = {"nosupersub": {"super"}, "sub": {"super"}, "dn": {"up"}, "plain": {*_STYLE_FLAGS}}


@dataclass
class _Group:
    """An open group: where its tokens go, or None to drop them, and whether its text is deleted."""

    output: list[str] | None
    is_deleted: bool = False
    start: int = 0  # The index of its opening brace in the output of the group around it.
    styles: frozenset[str] = frozenset()  # The words of `_STYLE_FLAGS` that are in force.

    def apply_style(self, word: str, number: str | None) -> None:
        """Turns styles on or off, as a control word and its number ask."""
        self.styles -= _STYLE_RESETS.get(word, {word})
        if word in _STYLE_FLAGS and (
            not number or int(number) >= (MIN_RAISE if word == "up" else 1)
        ):
            self.styles |= {word}


def rtf_text(data: bytes, file: str) -> str:
    """Returns the text of an RTF file, followed by its text boxes and its notes."""
    code_page = _CODE_PAGE.search(data, 0, 200)
    encoding = f"cp{int(code_page[1])}" if code_page else "cp1252"
    markup, has_picture = _rearrange(data.decode(encoding, "replace"), file)
    text = resolve_flags(rtf_to_text(markup, errors="replace"))
    # RTF writes a character beyond U+FFFF as two surrogates.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if not text.strip() and has_picture:
        raise InputError(f"{file}: an RTF file of pictures, with no text; run OCR on it first")
    if _UNREAD.search(data):
        problem = "no text was read from an embedded object or an equation"
        warnings.warn(f"{file}: {problem}", stacklevel=2)
    return text


def _rearrange(markup: str, file: str) -> tuple[str, bool]:
    """Returns RTF whose body has all the text to read, and whether the file has a picture."""
    body: list[str] = []
    moved: dict[str, list[list[str]]] = {word: [] for word in _MOVED_GROUPS}
    groups, position, characters, has_picture = [_Group(body)], 0, 0, False
    has_title_page = False
    while token := _TOKEN.search(markup, position):
        position, group, word, piece = token.end(), groups[-1], token["word"], token[0]
        has_picture |= word == "pict"
        has_title_page |= word == "titlepg"
        if word in _STYLE_FLAGS or word in _STYLE_RESETS:
            group.apply_style(word, token["number"])
        if word == "bin":
            position += max(int(token["number"] or 0), 0)
        elif piece == "{":
            groups.append(
                _Group(group.output, group.is_deleted, len(group.output or ()), group.styles)
            )
            _write(group, piece)
        elif piece == "}":
            if len(groups) == 2:
                break
            _write(groups.pop(), piece)
        elif group.output is None:
            continue
        elif word in _DROPPED_GROUPS or word in _MOVED_GROUPS:
            del group.output[group.start :]
            if word in _DROPPED_GROUPS or group.is_deleted:
                group.output = None
                continue
            mark = f"[{len(moved[word]) + 1}]" * (word == "footnote")
            group.output.append("{" + mark + "}")
            group.output, group.start, group.styles = ["{", mark and f"{mark} "], 2, frozenset()
            moved[word].append(group.output)
        elif word in ("deleted", "plain"):
            group.is_deleted = word == "deleted" and token["number"] != "0"
        elif word in ("pntext", "nestcell", "cell"):
            # striprtf would drop an old-style list number, and write a cell's end as "|".
            _write(group, "" if word == "pntext" or group.is_deleted else "\\par ")
        elif word != "row" and not (group.is_deleted and (not word or word in _TEXT_WORDS)):
            if token["text"] and group.styles:
                _write(group, flag(piece, min(_STYLE_FLAGS[x] for x in group.styles)))
            else:
                _write(group, piece if not word or piece.endswith(" ") else f"{piece} ")
            characters += len(piece.strip("\r\n")) if token["text"] else word in (None, "par")
            if characters > MAX_CHARACTERS + _MAX_OTHER_CHARACTERS:
                raise InputError(
                    f"{file}: over the limit of {MAX_CHARACTERS:,} characters for one document; "
                    "split it"
                )
    else:
        raise InputError(f"{file}: an RTF file that is cut short")
    last = (x for word in ("shptxt", "dptxbxtext", "footnote") for x in moved[word])
    header = moved["headerf"][0] if has_title_page and moved["headerf"] else []
    start = next((n for n, x in enumerate(body) if x == "\\titlepg "), 0)
    body[start:start] = header
    return "".join([*body, *("\\par " + "".join(x) for x in last), "}"]), has_picture


def _write(group: _Group, piece: str) -> None:
    if group.output is not None:
        group.output.append(piece)
