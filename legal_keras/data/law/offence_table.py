"""The offences in `charges.tsv`, and which of them a label names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache, lru_cache

from legal_keras.data.cases import normalize_charge_name
from legal_keras.data.law.bundled import read_lines
from legal_keras.data.law.statute import paragraphs_by_article

_OFFENCE_COLUMNS = 4  # The attributes follow them.
_NEGLIGENT = "过失犯前款罪"  # "Whoever commits the offence of the last paragraph by negligence"
_MIN_PARTIAL_NAME = 4  # A shorter part, such as 运输 ("transport"), is an everyday word.
_SPELLINGS = str.maketrans("()，,账", "（）、、帐")
_SECTION_HEADINGS = {"走私", "组织、强迫、引诱、容留、介绍卖淫", "制造、贩卖、传播淫秽物品"}

# Maps each charge to its yes-or-no attributes, with None for one that does not apply.
Attributes = dict[str, list[bool | None]]


@dataclass(frozen=True)
class Offence:
    """An offence of the Criminal Law.

    Attributes:
        name: Its name, spelt as in CAIL2018.
        articles: The articles that define it, such as "264" or "133之一".
        current_name: Its name today, if it has been renamed or merged with another.
        in_force_since: The day on which it came into force, if the amendment of 2015 or of 2020
            added it.
        definition: Its own paragraphs, without the clauses that set penalties. Some offences share
            a paragraph, as 放火 and 爆炸 do.
    """

    name: str
    articles: tuple[str, ...]
    current_name: str | None
    in_force_since: date | None
    definition: str


@cache
def offences() -> dict[str, Offence]:
    """Returns each offence by its name. Every call gives the same dictionary."""
    statute, found = paragraphs_by_article(), {}
    for name, places, current_name, since, *_ in _rows():
        own = dict(place.split(":") for place in places.split())
        definition = "".join(
            _standing_alone(statute[article], int(number))
            for article, numbers in own.items()
            for number in numbers.split(",")
        )
        in_force_since = date.fromisoformat(since) if since else None
        found[name] = Offence(name, tuple(own), current_name or None, in_force_since, definition)
    return found


def attributes_of_charges() -> Attributes:
    """Maps each charge to the ten attributes that Hu et al. (2018) define.

    The values are model-labelled, and are not the ones from that paper.
    """
    values = {"yes": True, "no": False}
    return {row[0]: [values.get(x) for x in row[_OFFENCE_COLUMNS:]] for row in _rows()}


@lru_cache(maxsize=4096)
def find_offence(label: str) -> Offence | None:
    """Returns the offence that a label names, or None if it names none or is ambiguous.

    The label may be an old or a current name, with or without 罪. It may also keep only some of a
    name's alternatives, as a court does. `current_name` is None if the label is already current.

    >>> find_offence("贩卖毒品罪").articles
    ('347',)
    """
    name, by_name = normalize_charge_name(label).translate(_SPELLINGS), _offences_by_any_name()
    if name in by_name or len(name) < _MIN_PARTIAL_NAME:
        return by_name.get(name)
    whole_names = [x for x in by_name if x not in _SECTION_HEADINGS]
    matches = [by_name[whole] for whole in whole_names if _selects_from(name, whole)]
    rivals = [by_name[whole] for whole in whole_names if name in whole]
    if not matches or len({offence.articles for offence in matches + rivals}) > 1:
        return None
    return min(matches, key=lambda offence: offence.current_name is not None)


def are_offences(labels: Sequence[str]) -> bool:
    """Returns whether most of a model's labels name offences of the Criminal Law."""
    return 2 * sum(find_offence(label) is not None for label in labels) > len(labels)


@cache
def _offences_by_any_name() -> dict[str, Offence]:
    current = {
        name: Offence(name, old.articles, None, old.in_force_since, old.definition)
        for old in offences().values()
        if (name := old.current_name)
    }
    return current | offences()


def _selects_from(part: str, whole: str) -> bool:
    """Tells whether `part` is `whole` without some alternatives, each of which borders on a 、."""
    if not set(part) <= set(whole):
        return False
    left_out = "(?:、.+|.+、)?"
    return bool(re.fullmatch(left_out.join(["", *map(re.escape, part), ""]), whole))


def _standing_alone(paragraphs: list[str], number: int) -> str:
    """Returns a paragraph, with the one before it where it only says "the same, by negligence"."""
    paragraph = paragraphs[number - 1]
    if paragraph.startswith(_NEGLIGENT):
        return f"过失{paragraphs[number - 2]}"
    return paragraph


def _rows() -> list[list[str]]:
    """Returns the rows of `charges.tsv`, without its header."""
    return [line.split("\t") for line in read_lines("charges.tsv")][1:]
