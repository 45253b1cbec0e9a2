"""Colours and formatting helpers that the terminal, HTML and CSV views share."""

import colorsys
import zlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from legal_keras.data.records import Document, Entity
from legal_keras.linking.items import Brief

# These are pale, so that dark text is readable on them. The colours of the parties, the judge and
# the lawyer follow figure 4 of the Legal_try paper.
_COLOURS = {
    "PETITIONER": "#ffe873",
    "RESPONDENT": "#a8e6a1",
    "JUDGE": "#ffc2e2",
    "LAWYER": "#ffa8a0",
    "COURT": "#9fd0ff",
    "STATUTE": "#cdb8ff",
    "PROVISION": "#ffc98a",
    "PRECEDENT": "#8fe5dd",
    "CASE_NUMBER": "#e2cfae",
    "DATE": "#d9dde3",
    "ORG": "#bfc9f5",
    "GPE": "#d8ee8f",
    "WITNESS": "#eeb3f5",
    "OTHER_PERSON": "#ffe0cc",
}


class Part(NamedTuple):
    """A section of a brief, with its key, its title, and the label that sets its colour."""

    key: str
    title: str
    label: str


_PARTS = [
    Part("court", "Court", "COURT"),
    Part("case_numbers", "Case numbers", "CASE_NUMBER"),
    Part("judges", "Bench", "JUDGE"),
    Part("petitioners", "Petitioners", "PETITIONER"),
    Part("respondents", "Respondents", "RESPONDENT"),
    Part("statutes", "Statutes", "STATUTE"),
    Part("unpaired_provisions", "Provisions whose statute cannot be told", "PROVISION"),
    Part("precedents", "Precedents", "PRECEDENT"),
    Part("lawyers", "Lawyers", "LAWYER"),
    Part("witnesses", "Witnesses", "WITNESS"),
]


def brief_parts(brief: Brief) -> Iterator[tuple[Part, list[Any]]]:
    """Yields each part of a brief that is not empty, with its items, in display order."""
    for part in _PARTS:
        if found := brief.get(part.key):
            yield part, found if isinstance(found, list) else [found]


def colour(label: str) -> str:
    """Returns a label's colour as "#rrggbb". An unknown label gets a stable one from its hash."""
    if label in _COLOURS:
        return _COLOURS[label]
    hue = zlib.crc32(label.encode(errors="replace")) / 2**32
    return "#" + bytes(round(255 * c) for c in colorsys.hls_to_rgb(hue, 0.82, 0.8)).hex()


def format_articles(articles: Sequence[int]) -> str:
    """Returns text such as "Article 264" or "Articles 232, 234", or "" if there are none."""
    return f"Article{'s' * (len(articles) > 1)} {', '.join(map(str, articles))}" if articles else ""


def split_at_entities(document: Document) -> Iterator[tuple[str, Entity | None]]:
    """Yields the whole text in pieces, each with its entity, or with None between entities."""
    position = 0
    for entity in sorted(document.entities, key=lambda entity: entity.start):
        yield document.text[position : entity.start], None
        yield document.text[entity.start : entity.end], entity
        position = entity.end
    yield document.text[position:], None
