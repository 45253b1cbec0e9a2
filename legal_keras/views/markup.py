"""Colours and formatting helpers that the terminal, HTML and CSV views share."""

import colorsys
import re
import zlib
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby
from typing import Any, NamedTuple

from legal_keras.data.records import Document, Entity
from legal_keras.linking.items import Brief, Counterpart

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


class Role(NamedTuple):
    """How a rhetorical role is shown. Its colour is dark enough for text on white."""

    name: str
    colour: str


# In the order in which a judgment usually takes them.
_ROLES = {
    "PREAMBLE": Role("Heading", "#6b7280"),
    "FAC": Role("Facts", "#1d63b8"),
    "RLC": Role("Lower court", "#0e7490"),
    "ISSUE": Role("Issue", "#c2410c"),
    "ARG_PETITIONER": Role("Petitioner's argument", "#946200"),
    "ARG_RESPONDENT": Role("Respondent's argument", "#4d7c0f"),
    "ANALYSIS": Role("Analysis", "#56607a"),
    "STA": Role("Statute", "#7c3aed"),
    "PRE_RELIED": Role("Precedent relied on", "#0f766e"),
    "PRE_NOT_RELIED": Role("Precedent not relied on", "#8a5a44"),
    "RATIO": Role("Reasons", "#b0258a"),
    "RPC": Role("Ruling", "#b91c1c"),
    "NONE": Role("Other", "#78716c"),
}


class Part(NamedTuple):
    """A section of a brief, with its key, its title, and the label that colours its mentions."""

    key: str
    title: str
    label: str | None = None


_PARTS = [
    Part("title", "Title"),
    Part("court", "Court", "COURT"),
    Part("case_numbers", "Case numbers", "CASE_NUMBER"),
    Part("citations", "Citations", "CASE_NUMBER"),
    Part("date", "Date", "DATE"),
    Part("outcome", "Outcome"),
    Part("issues", "Issues"),
    Part("holding", "Holding"),
    Part("summary", "Summary"),
    Part("judges", "Bench", "JUDGE"),
    Part("petitioners", "Petitioners", "PETITIONER"),
    Part("respondents", "Respondents", "RESPONDENT"),
    Part("statutes", "Statutes", "STATUTE"),
    Part("unpaired_provisions", "Provisions whose statute cannot be told", "PROVISION"),
    Part("precedents", "Precedents", "PRECEDENT"),
    Part("lawyers", "Lawyers", "LAWYER"),
    Part("witnesses", "Witnesses", "WITNESS"),
]
PASSAGE_KEYS = ("issues", "holding", "summary")
_OUTCOMES = {"disposed": "Disposed of", "other": "Other order"}


def brief_parts(brief: Brief) -> Iterator[tuple[Part, list[Any]]]:
    """Yields each part of a brief that is not empty, with its values, in display order."""
    for part in _PARTS:
        if found := brief.get(part.key):
            yield part, found if isinstance(found, list) else [found]


def by_number(provision: Any) -> str:
    """Returns a key that sorts "Section 34" before "Section 120-B"."""
    return re.sub(r"\d+", lambda x: x[0].zfill(9), provision["name"])


def colour(label: str) -> str:
    """Returns a label's colour as "#rrggbb". An unknown label gets a stable one from its hash."""
    if label in _COLOURS:
        return _COLOURS[label]
    return _hashed_colour(label, lightness=0.82)


def role(label: str) -> Role:
    """Returns a role's plain name and colour. An unknown label is its own name."""
    return _ROLES.get(label) or Role(label, _hashed_colour(label, lightness=0.27))


def role_order(label: str) -> tuple[int, str]:
    """Returns a key that sorts the known roles as a judgment takes them, and then any others."""
    return list(_ROLES).index(label) if label in _ROLES else len(_ROLES), label


def _hashed_colour(label: str, lightness: float) -> str:
    hue = zlib.crc32(label.encode(errors="replace")) / 2**32
    return "#" + bytes(round(255 * c) for c in colorsys.hls_to_rgb(hue, lightness, 0.8)).hex()


def format_date(iso_date: str) -> str:
    """Returns a date such as "2024-03-04" as "4 March 2024"."""
    day = date.fromisoformat(iso_date)
    return f"{day.day} {day:%B %Y}"


def format_outcome(name: str) -> str:
    """Returns an outcome's display name, such as "Disposed of" for "disposed"."""
    return _OUTCOMES.get(name) or name.capitalize()


def format_counterparts(counterparts: Sequence[Counterpart]) -> str:
    """Returns text such as "Section 103 of the Bharatiya Nyaya Sanhita, 2023"."""
    by_statute = groupby(counterparts, lambda x: x["statute"])
    return "; ".join(f"{', '.join(x['name'] for x in own)} of the {y}" for y, own in by_statute)


def counterparts_note(brief: Brief) -> str:
    """Returns the warning that goes with a brief's counterparts, or "" if it has none."""
    if any(y.get("counterparts") for x in brief["statutes"] for y in x["provisions"]):
        return "Corresponding sections of the old and the new codes may differ."
    return ""


def format_articles(articles: Sequence[str]) -> str:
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
