"""Reads CoNLL files, which have a token and its tag on each line and a gap after each sentence."""

import re
from collections.abc import Iterator
from dataclasses import replace

from legal_keras.data.files import PathLike, numbered_lines
from legal_keras.data.records import Document, Entity
from legal_keras.data.spellings import normalize_label
from legal_keras.errors import InputError

_TAG = re.compile(r"O|(?P<prefix>[BIESLU])[-_](?P<label>.+)", re.IGNORECASE)
_TAG_COLUMN_NAMES = {"tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags", "entity"}

Row = tuple[list[str], re.Match[str]]  # The columns before the tag, and the parsed tag.


def read_sentences(text: str, path: PathLike) -> Iterator[tuple[int, Document]]:
    """Yields each sentence's first line number, and the sentence as a document.

    The document's text is the tokens joined by spaces. The token is in the first column, or in the
    second if the first numbers the tokens. The tag is in the last column, and may use the BIO,
    IOB1, BIOES or BILOU scheme.
    """
    rows: list[Row] = []
    first_line = 0
    for line, content in numbered_lines(text + "\n"):
        columns = _columns(content)
        if not columns or columns[0] == "-DOCSTART-":
            if rows:
                yield first_line, _to_document(rows)
            rows = []
            continue
        tag = _TAG.fullmatch(columns[-1]) if len(columns) > 1 else None
        is_comment = content.startswith("#") and (not tag or (not rows and "=" in columns))
        if is_comment or (not first_line and columns[-1].lower() in _TAG_COLUMN_NAMES):
            continue
        if not tag:
            raise InputError(
                f"{path}, line {line}: expected JSON, or a CoNLL token and its tag "
                f"(O, B-X, I-X), got {content[:60]!r}"
            )
        first_line = first_line if rows else line
        rows.append((columns[:-1], tag))


def _columns(content: str) -> list[str]:
    columns = content.split("\t" if "\t" in content.strip() else None)
    return [column.strip() for column in columns if column.strip()]


def _to_document(rows: list[Row]) -> Document:
    """Joins a sentence's tokens, and converts its tags to entities."""
    is_numbered = any(
        all(len(cells) > 1 and cells[0] == str(n) for n, (cells, _) in enumerate(rows, first))
        for first in (0, 1)
    )
    token_column = 1 if is_numbered else 0
    tokens = [cells[token_column] for cells, _ in rows]
    entities: list[Entity] = []
    start, open_label = 0, None
    for token, (_, tag) in zip(tokens, rows, strict=True):
        end = start + len(token)
        prefix, label = (tag["prefix"] or "O").upper(), tag["label"]
        if prefix in "IEL" and normalize_label(label) == open_label:
            entities[-1] = replace(entities[-1], end=end)
        elif label:
            entities.append(Entity(start, end, label))
        start, open_label = end + 1, normalize_label(label) if prefix in "BI" else None
    return Document(" ".join(tokens), entities)
