"""CoNLL columns: a token and its tag on each line, and an empty line after each sentence."""

import re
from collections.abc import Iterator
from dataclasses import replace

from legal_keras.data.files import PathLike, numbered_lines
from legal_keras.data.records import Document, Entity
from legal_keras.data.spellings import plain
from legal_keras.errors import InputError

_TAG = re.compile(r"O|(?P<prefix>[BIESLU])[-_](?P<label>.+)", re.IGNORECASE)
_HEADINGS = {"tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags", "entity"}

Row = tuple[list[str], re.Match[str]]  # the columns before the tag, and the tag


def documents(text: str, path: PathLike) -> Iterator[tuple[int, Document]]:
    """Each sentence with its first line. Its text is its tokens, joined by spaces.

    The token is the first column, or the second after one that numbers the tokens. The tag is the
    last, in BIO, IOB1, BIOES or BILOU.
    """
    rows: list[Row] = []
    first_line = 0
    for line, content in numbered_lines(text + "\n"):
        columns = _columns(content)
        if not columns or columns[0] == "-DOCSTART-":
            if rows:
                yield first_line, _document(rows)
            rows = []
            continue
        tag = _TAG.fullmatch(columns[-1]) if len(columns) > 1 else None
        is_comment = content.startswith("#") and (not tag or (not rows and "=" in columns))
        if is_comment or (not first_line and columns[-1].lower() in _HEADINGS):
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


def _document(rows: list[Row]) -> Document:
    is_numbered = any(
        all(len(cells) > 1 and cells[0] == str(n) for n, (cells, _) in enumerate(rows, first))
        for first in (0, 1)
    )
    tokens = [cells[is_numbered] for cells, _ in rows]
    entities: list[Entity] = []
    start, open_label = 0, None
    for token, (_, tag) in zip(tokens, rows, strict=True):
        end = start + len(token)
        prefix, label = (tag["prefix"] or "O").upper(), tag["label"]
        if prefix in "IEL" and plain(label) == open_label:
            entities[-1] = replace(entities[-1], end=end)
        elif label:
            entities.append(Entity(start, end, label))
        start, open_label = end + 1, plain(label) if prefix in "BI" else None
    return Document(" ".join(tokens), entities)
