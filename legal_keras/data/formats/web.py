"""Extracts the text of a saved web page."""

import email
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from lxml import etree

from legal_keras.data.formats.inline_styles import END, FLAGS, RAISED, STRUCK, flag, resolve_flags
from legal_keras.data.formats.numerals import spell_number
from legal_keras.data.records import MAX_CHARACTERS
from legal_keras.errors import InputError

_SKIPPED_TAGS = {"title", "script", "style", "noscript", "template", "nav", "button", "select"}
_SKIPPED_TAGS |= {"del"}
# These mark text to leave out. If one is left unclosed, it takes in the text that follows too.
_NAVIGATION_TAG = re.compile(r"(?i)<(/?)(a|nav|button|noscript|del)[\s>]", re.ASCII)
# These hold Indian Kanoon's links and its advertisement.
_SKIPPED_CLASSES = {"doc_citations", "covers", "ad_doc"}
_HIDDEN = re.compile(r"display\s*:\s*none")
_DISPLAYED_AS_BLOCK = re.compile(r"display\s*:\s*(block|flex|grid|list-item|table(?!-cell))")
_DISPLAYED_AS_CELL = re.compile(r"display\s*:\s*table-cell")
_RAISED = re.compile(r"vertical-align\s*:\s*super")
_LIST_TAGS = {"ol", "ul", "menu"}
_LIST_STYLE = re.compile(r"list-style(?:-type)?\s*:([^;]*)")
# A list's `type`, or a word of its `list-style`, and how `spell_number` names that style.
_NUMBER_STYLES = {
    **dict.fromkeys(("1", "decimal"), "decimal"),
    **dict.fromkeys(("a", "lower-alpha", "lower-latin"), "lowerAlpha"),
    **dict.fromkeys(("A", "upper-alpha", "upper-latin"), "upperAlpha"),
    **dict.fromkeys(("i", "lower-roman"), "lowerRoman"),
    **dict.fromkeys(("I", "upper-roman"), "upperRoman"),
    **dict.fromkeys(("none", "disc", "circle", "square"), "none"),
}
_LOADING_TAGS = {"script", "iframe", "frame", "embed", "object"}
_BLOCK_TAGS = frozenset(
    "p div h1 h2 h3 h4 h5 h6 pre blockquote ol ul dl li dd dt table tr caption hr center section "  # noqa: SIM905
    "article header footer aside address main figure figcaption details summary legend "
    "form fieldset".split()
)
_BLOCK_START = re.compile(
    rf"(?i)<(?:{'|'.join(sorted(_BLOCK_TAGS))})[\s/>]|<\w[^<>]*{_DISPLAYED_AS_BLOCK.pattern}"
)
_WHITESPACE = re.compile(r"[ \t\r\n\f]+")

_JUDGMENT_CLASS = "judgments"  # Indian Kanoon marks the judgment itself with this class.
_MAX_SITE_CHARACTERS = 2000  # More text than this around a marked judgment is not just the site's.

_CHUNK_CHARACTERS = 4096
_DEEP = 256  # From this depth on, the parser gets one tag at a time, and nesting is flattened.
_KEPT_LEVELS = 32  # The levels of a flattened run that stay open, for any end tags that do follow.


def html_from_mhtml(data: bytes, file: str) -> bytes:
    """Returns the HTML of a page that was saved as a single file (MHTML)."""
    for part in email.message_from_bytes(data).walk():
        content = part.get_payload(decode=True)
        if part.get_content_type() == "text/html" and isinstance(content, bytes):
            return content
    raise InputError(f"{file}: a web archive with no page in it")


def html_text(markup: str, file: str) -> str:
    """Returns a page's text, without deleted text or the site's navigation.

    No tree is built, so any depth of nesting is read, and reading stops once the text is too long.
    """
    page = _Page(_unclosed_navigation_tags(markup))
    parser = etree.HTMLParser(target=page, huge_tree=True)
    parser.feed("")  # A parser that was never fed cannot be closed.
    position = 0
    while position < len(markup):
        is_deep, limit = len(page.open_elements) > _DEEP, position + 2 * _CHUNK_CHARACTERS
        next_tag = markup.find("<", position + (1 if is_deep else _CHUNK_CHARACTERS), limit)
        end = limit if next_tag < 0 else next_tag
        parser.feed(markup[position:end])
        position = end
        if page.size > MAX_CHARACTERS:
            raise InputError(
                f"{file}: the page's text is over the limit of {MAX_CHARACTERS:,} characters "
                "for one document; split it"
            )
        if is_deep and next_tag >= 0:
            parser.feed(page.flatten(before_block=bool(_BLOCK_START.match(markup, position))))
    text: str = parser.close()
    if not text and page.can_load_text:
        raise InputError(f"{file}: the page loads its text from elsewhere; print it to a PDF")
    return text


def _unclosed_navigation_tags(markup: str) -> set[str]:
    """Returns the names in `_NAVIGATION_TAG` that have more start tags than end tags."""
    balance: Counter[str] = Counter()
    for tag in _NAVIGATION_TAG.finditer(markup):
        balance[tag[2].lower()] += -1 if tag[1] else 1
    return set(+balance)


class _Style(NamedTuple):
    """How the text inside an element is read. Its children inherit this."""

    is_hidden: bool = False
    is_preformatted: bool = False
    is_superscript: bool = False
    is_struck: bool = False
    is_link: bool = False
    is_heading: bool = False
    is_main: bool = False
    is_judgment: bool = False


class _Element(NamedTuple):
    """An element that has been opened and not yet closed.

    Attributes:
        tag: Its name.
        style: How its text is read.
        is_block: Whether a line ends before it and after it.
        plain_levels: How many elements in a row, from this one outwards, leave the style as it was.
        inline_levels: How many of those, in a row, are not blocks.
    """

    tag: str
    style: _Style
    is_block: bool = False
    plain_levels: int = 0
    inline_levels: int = 0


@dataclass
class _List:
    """An open list: the style of its numbers, the next item's number, and the step to another."""

    style: str
    number: int = 1
    step: int = 1


class _Block(NamedTuple):
    """The text between two boundaries of block elements, such as a paragraph."""

    text: str
    is_only_links: bool
    is_main: bool
    is_judgment: bool


class _Page:
    """Collects a page's text from the parser's events, as one of lxml's parser targets.

    Args:
        plain_tags: Names of elements to read as if they were `<span>`, or `<s>` for `<del>`.

    Attributes:
        open_elements: The open elements, from the outermost, after a stand-in for the document.
        size: The characters of text so far, without the whitespace between its parts.
        can_load_text: Whether the page has a script or a frame.
    """

    def __init__(self, plain_tags: set[str]) -> None:
        self.open_elements = [_Element("", _Style())]
        self.size = 0
        self.can_load_text = False
        self._plain_tags = plain_tags
        self._blocks: list[_Block] = []
        self._parts: list[str] = []  # The text of the block that is being read.
        self._is_only_links = True
        self._lists = [_List("none")]
        self._labels: list[str] = []  # The numbers of the items whose text has not begun.
        self._is_flattened = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        """Opens an element."""
        parent = self.open_elements[-1]
        css = attributes.get("style", "").lower() if attributes else ""
        name = ("s" if tag == "del" else "span") if tag in self._plain_tags else tag
        style = _style_of(name, attributes, css, parent.style)
        is_block = tag in _BLOCK_TAGS or style.is_judgment != parent.style.is_judgment
        is_block |= bool(css and _DISPLAYED_AS_BLOCK.search(css))
        is_cell = tag in ("td", "th") or (css and _DISPLAYED_AS_CELL.search(css))
        is_block &= not style.is_hidden
        self.can_load_text |= tag in _LOADING_TAGS
        if is_block:
            self._end_block(parent.style)
        elif tag == "br" and not style.is_hidden:
            self._parts.append("\n")
        elif is_cell and self._parts and not style.is_hidden:
            self._parts.append(" ")
        if tag in _LIST_TAGS:
            self._lists.append(_list_of(tag, attributes, css))
        elif tag == "li" and not style.is_hidden:
            self._count_item(attributes, css)
        plain = parent.plain_levels + 1 if style == parent.style else 0
        inline = parent.inline_levels + 1 if plain and not is_block else 0
        self.open_elements.append(_Element(tag, style, is_block, plain, inline))

    def end(self, tag: str) -> None:
        """Closes the innermost element. The parser also reports the end tags that are implied."""
        element = self.open_elements.pop()
        if element.is_block:
            self._end_block(element.style)
        elif element.tag == "sup" and self._parts and self._parts[-1][-1] == RAISED:
            self._parts.append(END)
        if element.tag in _LIST_TAGS:
            self._lists.pop()
        elif element.tag == "li" and element.is_block:
            self._labels.clear()

    def data(self, text: str) -> None:
        """Adds text."""
        style = self.open_elements[-1].style
        if style.is_hidden:
            return
        if not style.is_preformatted:
            text = _WHITESPACE.sub(" ", text)
            if (
                not self._parts
                or "".join(x[-2:] for x in self._parts[-2:]).rstrip(FLAGS)[-1:] in " \n"
            ):
                text = text.lstrip(" ")
        if text:
            if self._labels and text.strip():
                # A page whose style sheet hides the numbers may have typed them as well.
                self._parts += [x for x in self._labels if not text.startswith(x)]
                self.size += sum(map(len, self._labels))
                self._labels.clear()
            self._parts.append(
                flag(text, RAISED if style.is_superscript else STRUCK * style.is_struck)
            )
            self.size += len(text.strip())
            if self._is_only_links and (style.is_heading or not style.is_link):
                self._is_only_links = not re.search(r"\w", text)

    def flatten(self, *, before_block: bool) -> str:
        """Returns the end tags for a long run of open elements that do nothing to the text.

        The parser searches all the open elements for each end tag that matches none of them, so
        their number must stay small. A block ends only where another breaks the line anyway.
        """
        innermost = self.open_elements[-1]
        levels = innermost.plain_levels if before_block else innermost.inline_levels
        if levels < 2 * _KEPT_LEVELS:
            return ""
        self._is_flattened = True
        return "".join(f"</{x.tag}>" for x in reversed(self.open_elements[_KEPT_LEVELS - levels :]))

    def close(self) -> str:
        """Returns the page's text, without the parts that are plainly the site's own."""
        self._end_block(self.open_elements[-1].style)
        blocks = self._blocks
        if marked := [n for n, block in enumerate(blocks) if block.is_judgment]:
            # After flattening, the judgment may be closed by an end tag that was meant for an
            # element inside it.
            start, end = marked[0], len(blocks) if self._is_flattened else marked[-1] + 1
            inside = sum(len(x.text) for x in blocks[start:end])
            outside = sum(len(x.text) for x in blocks[:start] + blocks[end:] if not x.is_only_links)
            if outside <= min(inside, _MAX_SITE_CHARACTERS):
                blocks = blocks[start:end]
        elif any(block.is_main for block in blocks):
            # A heading or the footnotes may be outside `<main>`, so only menus are left out.
            blocks = [block for block in blocks if block.is_main or not block.is_only_links]
        return re.sub(r"\r\n?", "\n", "\n".join(block.text for block in blocks))

    def _count_item(self, attributes: Mapping[str, str], css: str) -> None:
        """Counts an item of the innermost list, and keeps its number for its first text."""
        items = self._lists[-1]
        number = _integer(attributes.get("value", ""), items.number)
        items.number = number + items.step
        if label := spell_number(number, _number_style(attributes, css, items.style)):
            self._labels.append(f"{label}. ")

    def _end_block(self, style: _Style) -> None:
        if text := resolve_flags("".join(self._parts)).rstrip():
            self._blocks.append(_Block(text, self._is_only_links, style.is_main, style.is_judgment))
        self._parts, self._is_only_links = [], True


def _list_of(tag: str, attributes: Mapping[str, str], css: str) -> _List:
    """Returns a list that starts. A reversed one has numbers only if it says where they start."""
    is_reversed = "reversed" in attributes
    if tag != "ol" or (is_reversed and "start" not in attributes):
        return _List("none")
    start = _integer(attributes.get("start", ""), 1)
    return _List(_number_style(attributes, css, "decimal"), start, -1 if is_reversed else 1)


def _number_style(attributes: Mapping[str, str], css: str, default: str) -> str:
    names = [*" ".join(_LIST_STYLE.findall(css)).replace("!", " ").split(), attributes.get("type")]
    return next((_NUMBER_STYLES[x] for x in names if x in _NUMBER_STYLES), default)


def _integer(text: str, default: int) -> int:
    return int(match[0]) if (match := re.match(r"[-+]?\d{1,9}", text.strip())) else default


def _style_of(tag: str, attributes: Mapping[str, str], css: str, outer: _Style) -> _Style:
    """Returns the style inside an element, given its inline CSS and the style around it."""
    is_hidden, is_link, is_judgment = tag in _SKIPPED_TAGS, False, False
    is_raised, is_struck = tag == "sup", tag in ("s", "strike") or "line-through" in css
    if attributes:
        classes = attributes.get("class", "").split()
        is_hidden |= "hidden" in attributes or not _SKIPPED_CLASSES.isdisjoint(classes)
        is_hidden |= bool(_HIDDEN.search(css))
        is_raised |= bool(_RAISED.search(css))
        is_link, is_judgment = tag == "a" and "href" in attributes, _JUDGMENT_CLASS in classes
    if is_hidden:
        return outer._replace(is_hidden=True)
    if not (is_link or is_judgment or is_raised or is_struck or tag in ("pre", "main", "h1")):
        return outer
    # Marked content is read even in a hidden element, which a script would have revealed.
    starts_content = (tag == "main" and not outer.is_main) or (
        is_judgment and not outer.is_judgment
    )
    return _Style(
        is_hidden=outer.is_hidden and not starts_content,
        is_preformatted=outer.is_preformatted or tag == "pre",
        is_superscript=outer.is_superscript or is_raised,
        is_struck=outer.is_struck or is_struck,
        is_link=outer.is_link or is_link,
        is_heading=outer.is_heading or tag == "h1",
        is_main=outer.is_main or tag == "main",
        is_judgment=outer.is_judgment or is_judgment,
    )
