"""Reads CoNLL files, which have a token and its tag on each line and a gap after each sentence."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from legal_keras.data.files import PathLike, numbered_lines
from legal_keras.data.records import Document, Entity
from legal_keras.data.spellings import normalize_label
from legal_keras.errors import InputError

_TAG = re.compile(r"O|(?P<prefix>[BIMESLU])[-_](?P<label>.+)", re.IGNORECASE)
_SECOND_TAG = re.compile(r"[BI]-[A-Z_]{2,}")  # This is a column, and hardly a word of a token.
_TAG_COLUMN_NAMES = {"tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags", "entity"}

_MIN_ROWS_FOR_OWN_WIDTH = 3  # A sentence this long may have other columns than its file has.


class _Row(NamedTuple):
    """A line with a tag. `cells` are the columns before the tag."""

    line: int
    cells: list[str]
    tag: re.Match[str]
    has_tabs: bool
    is_indented: bool


def read_sentences(text: str, path: PathLike) -> Iterator[tuple[int, Document]]:
    """Yields each sentence's first line number, and the sentence as a document.

    The document's text is the tokens joined by spaces. The token is in the first column, or in the
    second if the first numbers the tokens. The tag is in the last column, and may use the BIO,
    IOB1, BIOES, BMES or BILOU scheme. A line with more columns than the others has a token with
    spaces.
    """
    sentences = list(_sentences(text, path))
    widths = Counter(len(row.cells) for rows in sentences for row in rows)
    usual_width = min(widths, key=lambda width: (-widths[width], width), default=0)
    for rows in sentences:
        own = {len(row.cells) for row in rows}
        has_own_width = len(own) == 1 and len(rows) >= _MIN_ROWS_FOR_OWN_WIDTH
        width = own.pop() if has_own_width else usual_width
        extra = (cell for row in rows if not row.has_tabs for cell in row.cells[usual_width:width])
        if any(cell.istitle() and len(cell) > 1 for cell in extra):  # Words, not parts of speech.
            width = usual_width
        # A token that is only whitespace leaves its line a column short.
        rows = [row for row in rows if not (row.is_indented and len(row.cells) == width - 1)]
        if rows:
            yield rows[0].line, _to_document(_tokens(rows, width, path), [x.tag for x in rows])


def _sentences(text: str, path: PathLike) -> Iterator[list[_Row]]:
    rows: list[_Row] = []
    is_at_top = True
    for line, content in numbered_lines(text + "\n"):
        has_tabs, is_indented = "\t" in content.strip(), content[:1].isspace()
        columns = [x.strip() for x in content.split("\t" if has_tabs else None) if x.strip()]
        if not columns or columns[0] == "-DOCSTART-":
            if rows:
                yield rows
            rows = []
            continue
        tag = _TAG.fullmatch(columns[-1]) if len(columns) > 1 or is_indented else None
        is_comment = content.startswith("#") and (not tag or (not rows and "=" in columns))
        if is_comment or (is_at_top and columns[-1].lower() in _TAG_COLUMN_NAMES):
            continue
        if not tag:
            raise InputError(
                f"{path}, line {line}: expected JSON, or a CoNLL token and its tag "
                f"(O, B-X, I-X), got {content[:60]!r}"
            )
        is_at_top = False
        rows.append(_Row(line, columns[:-1], tag, has_tabs, is_indented))


def _tokens(rows: list[_Row], width: int, path: PathLike) -> list[str]:
    """Returns a sentence's tokens, given how many columns come before the tag."""
    is_numbered = width > 1 and any(
        all(len(row.cells) > 1 and row.cells[0] == str(n) for n, row in enumerate(rows, first))
        for first in (0, 1)
    )
    tokens = []
    for line, cells, _, has_tabs, _ in rows:
        extra = 0 if has_tabs else len(cells) - width
        words = cells[is_numbered : is_numbered + 1 + extra]
        if extra < 0 or not words or any(_SECOND_TAG.fullmatch(word) for word in words[1:]):
            raise InputError(
                f"{path}, line {line}: expected {width + 1} columns as on most lines, got "
                f"{len(cells) + 1}; if a token has spaces, put tabs between the columns"
            )
        tokens.append(" ".join(words))
    return tokens


def _to_document(tokens: list[str], tags: list[re.Match[str]]) -> Document:
    """Joins a sentence's tokens, and converts its tags to entities."""
    entities: list[Entity] = []
    start, open_label = 0, None
    for token, tag in zip(tokens, tags, strict=True):
        end = start + len(token)
        prefix, label = (tag["prefix"] or "O").upper(), tag["label"]
        if prefix in "IMEL" and normalize_label(label) == open_label:
            entities[-1] = replace(entities[-1], end=end)
        elif label:
            entities.append(Entity(start, end, label))
        start, open_label = end + 1, normalize_label(label) if prefix in "BIM" else None
    return Document(" ".join(tokens), entities)
