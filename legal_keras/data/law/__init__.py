"""China's Criminal Law: the text of its articles, and each charge's articles and attributes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from importlib.resources import files

__all__: list[str] = []

_PENALTY = r"，?[^，。；：]*(?:徒刑|拘役|罚金|死刑)[^，。；：]*"

Attributes = dict[str, list[bool | None]]  # for each charge; None where one does not apply


def articles_of_charges() -> dict[str, list[int]]:
    return {row[0]: [*map(int, re.findall(r"\d+", row[1]))] for row in _charges()}


def attributes_of_charges() -> Attributes:
    """The ten attributes of Hu et al. (2018). The values are model-labelled, and not theirs."""
    return {row[0]: [{"yes": True, "no": False}.get(x) for x in row[2:]] for row in _charges()}


def paragraphs_by_article() -> dict[int, list[str]]:
    """Each paragraph with its items, less its penalty. Article 133之一 counts as 133."""
    paragraphs: dict[int, list[str]] = defaultdict(list)
    article = 0
    for line in _lines("criminal_law.txt"):
        if opening := re.match(r"第([零一二三四五六七八九十百]+)条(?:之.)?\s", line):
            article, line = _number(opening[1]), line[opening.end() :]
        line = re.sub(_PENALTY, "", line)
        if line.startswith("（") and paragraphs[article]:
            paragraphs[article][-1] += re.sub(r"^（.+?）", "", line)
        else:
            paragraphs[article].append(line)
    return dict(paragraphs)


def unrelated_texts() -> list[str]:
    """Invented texts that are no criminal case."""
    return list(_lines("unrelated.txt"))


def _number(numeral: str) -> int:
    places = re.findall(r"([一二三四五六七八九]?)([百十]?)", numeral)
    return sum(
        ("一二三四五六七八九".index(digit or "一") + 1) * {"百": 100, "十": 10, "": 1}[unit]
        for digit, unit in places
        if digit or unit
    )


def _charges() -> list[list[str]]:
    return [line.split("\t") for line in _lines("charges.tsv")][1:]


def _lines(name: str) -> Iterator[str]:
    lines = files(__package__).joinpath(name).read_text("utf-8").splitlines()
    return (line for line in lines if not line.startswith("#"))
