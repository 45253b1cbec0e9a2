"""Looks up a provision's heading, and its counterparts in the old or the new criminal codes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from legal_keras.linking.items import Counterpart

# A provision's number and its subdivisions, as in "Section 120-B(1)" or "Article 19(1)(a)".
_NUMBER = re.compile(r"(Section|Article) (\d+[A-Z-]*)((?:\(\w+\))*)(?: Part I+)?")


def section_heading(statute: str, provision: str) -> str | None:
    """Returns the heading of a provision's section or article, or None if it is not known.

    Args:
        statute: The statute's full name with its year, such as "Indian Penal Code, 1860".
        provision: The provision's name, such as "Section 304 Part II".
    """
    section, _ = _split(statute, provision)
    return _headings().get((statute, section))


def counterparts(statute: str, provision: str) -> list[Counterpart]:
    """Returns the sections of the other criminal code that correspond to a provision.

    A new section often holds several old ones, so its sub-section narrows the answer.

    Example:
        >>> counterparts("Bharatiya Nyaya Sanhita, 2023", "Section 318(4)")
        [{'statute': 'Indian Penal Code, 1860', 'name': 'Section 420'}]
    """
    section, cited = _split(statute, provision)
    rows = _counterparts().get((statute, section), [])
    if cited:
        fitting = [x for x in rows if x[0] and (cited.startswith(x[0]) or x[0].startswith(cited))]
        rows = fitting or [x for x in rows if not x[0]]
    others = dict.fromkeys((code, number) for _, code, number in rows)
    return [{"statute": code, "name": f"Section {number}"} for code, number in others]


def _split(statute: str, provision: str) -> tuple[str, str]:
    """Returns a provision's number and subdivisions, if it is a unit of that statute's body."""
    found = _NUMBER.fullmatch(provision)
    if not found or (found[1] == "Article") != statute.startswith("Constitution"):
        return "", ""
    number, subdivisions = found[2].replace("-", ""), found[3]
    # "Section 498(a)" may be a misprint of 498A, which is another offence than 498.
    letter = re.match(r"\(([a-z])\)", subdivisions)
    if letter and (statute, number + letter[1].upper()) in _headings():
        return "", ""
    return number, subdivisions


def _rows(name: str) -> Iterator[list[str]]:
    lines = files(__package__).joinpath(name).read_text("utf-8").splitlines()
    return (line.split("\t") for line in lines if not line.startswith("#"))


@cache
def _headings() -> dict[tuple[str, str], str]:
    return {(statute, section): heading for statute, section, heading in _rows("headings.tsv")}


@cache
def _counterparts() -> dict[tuple[str, str], list[tuple[str, str, str]]]:
    """Maps a code and a section to rows of a sub-section, the other code and its section."""
    table = defaultdict(list)
    for old_code, old_section, new_code, new_part in _rows("counterparts.tsv"):
        new_section = new_part.partition("(")[0]
        table[old_code, old_section].append(("", new_code, new_part))
        table[new_code, new_section].append(
            (new_part.removeprefix(new_section), old_code, old_section)
        )
    return dict(table)
