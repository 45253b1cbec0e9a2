"""Extracts the text of a saved web page."""

import email
import re
import warnings

from bs4 import BeautifulSoup
from bs4.element import NavigableString, PageElement, Tag

from legal_keras.errors import InputError

_CONTENT_SELECTORS = (".judgments", "main")  # The first is the one that Indian Kanoon uses.
_SKIPPED_TAGS = {"title", "script", "style", "noscript", "template", "nav", "button", "select"}
# These hold Indian Kanoon's links and its advertisement.
_SKIPPED_CLASSES = {"doc_citations", "covers", "ad_doc"}
_HIDDEN = re.compile(r"display\s*:\s*none")
_BLOCK_TAGS = re.compile(
    "p|div|h[1-6]|pre|blockquote|[oud]l|li|d[dt]|table|tr|caption|hr|center|section|article|header"
    "|footer|aside|address"
)
# Marks the boundary of a block element. Several in a row become one line break. A parsed page never
# contains this character.
_BLOCK_BREAK = "\0"


def html_from_mhtml(data: bytes, file: str) -> bytes:
    """Returns the HTML of a page that was saved as a single file (MHTML)."""
    for part in email.message_from_bytes(data).walk():
        content = part.get_payload(decode=True)
        if part.get_content_type() == "text/html" and isinstance(content, bytes):
            return content
    raise InputError(f"{file}: a web archive with no page in it")


def html_text(markup: str, file: str) -> str:
    """Returns the text that a browser would show, limited to the main content if that is marked."""
    # Beautiful Soup warns about markup that looks like XML or like a URL.
    with warnings.catch_warnings(action="ignore"):
        page = BeautifulSoup(markup, "lxml", huge_tree=True)
    root: Tag = page
    for selector in _CONTENT_SELECTORS:
        if len(found := page.select(selector)) == 1:
            root = found[0]
            break
    parts: list[str] = []
    # This uses a stack, because some pages are nested too deeply for recursion.
    stack: list[tuple[PageElement, bool]] = [(root, False)]
    while stack:
        node, is_preformatted = stack.pop()
        if type(node) is NavigableString:
            text = str(node) if is_preformatted else re.sub(r"[ \t\r\n\f]+", " ", node)
            follows_space = not parts or parts[-1][-1] in f" \n{_BLOCK_BREAK}"
            text = text.lstrip(" ") if follows_space and not is_preformatted else text
            if text:
                parts.append(text)
        elif isinstance(node, Tag) and node.name == "sup" and node.get_text().isdecimal():
            # Without brackets, a footnote marker would merge with a number such as "Section 302".
            parts.append(f"[{node.get_text()}]")
        elif isinstance(node, Tag) and _is_content(node):
            if separator := _separator_before(node.name):
                if separator != " " or parts[-1:] != [_BLOCK_BREAK]:
                    parts.append(separator)
                if separator == _BLOCK_BREAK:  # A block needs a break after its children too.
                    stack.append((NavigableString(separator), True))
            keeps_whitespace = is_preformatted or node.name == "pre"
            stack += ((child, keeps_whitespace) for child in reversed(node.contents))
    pieces = (piece.rstrip() for piece in "".join(parts).split(_BLOCK_BREAK))
    text = re.sub(r"\r\n?", "\n", "\n".join(filter(None, pieces)))
    if not text and page.select("script, iframe, frame, embed, object"):
        raise InputError(f"{file}: the page loads its text from elsewhere; print it to a PDF")
    return text


def _separator_before(name: str) -> str:
    """Returns the whitespace that a tag puts before its content, or "" for an inline tag."""
    if name == "br":
        return "\n"
    if name in ("td", "th"):
        return " "
    return _BLOCK_BREAK if _BLOCK_TAGS.fullmatch(name) else ""


def _is_content(tag: Tag) -> bool:
    """Returns whether a tag is visible, and is not a script, a control or an advertisement."""
    return not (
        tag.name in _SKIPPED_TAGS
        or tag.has_attr("hidden")
        or _HIDDEN.search(str(tag.get("style")))
        or _SKIPPED_CLASSES.intersection(tag.get_attribute_list("class"))
    )
