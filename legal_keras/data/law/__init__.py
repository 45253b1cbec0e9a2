"""Bundled data on China's Criminal Law: its text, and each charge's articles and attributes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from importlib.resources import files

__all__: list[str] = []

# A penalty clause: imprisonment (徒刑), detention (拘役), a fine (罚金) or death (死刑).
_PENALTY = r"，?[^，。；：]*(?:徒刑|拘役|罚金|死刑)[^，。；：]*"

# Maps each charge to its yes-or-no attributes, with None for one that does not apply.
Attributes = dict[str, list[bool | None]]


def articles_of_charges() -> dict[str, list[int]]:
    """Maps each charge to the numbers of the articles that define it."""
    return {row[0]: [*map(int, re.findall(r"\d+", row[1]))] for row in _charge_rows()}


def attributes_of_charges() -> Attributes:
    """Maps each charge to the ten attributes that Hu et al. (2018) define.

    The values are model-labelled, and are not the ones from that paper.
    """
    return {row[0]: [{"yes": True, "no": False}.get(x) for x in row[2:]] for row in _charge_rows()}


def paragraphs_by_article() -> dict[int, list[str]]:
    """Maps each article's number to its paragraphs, without the clauses that set penalties.

    A paragraph includes its numbered items. An inserted article, such as 133之一, counts as part of
    article 133.
    """
    paragraphs: dict[int, list[str]] = defaultdict(list)
    article = 0
    for line in _lines("criminal_law.txt"):
        if article_heading := re.match(r"第([零一二三四五六七八九十百]+)条(?:之.)?\s", line):
            article, line = (
                _parse_chinese_numeral(article_heading[1]),
                line[article_heading.end() :],
            )
        line = re.sub(_PENALTY, "", line)
        if line.startswith("（") and paragraphs[article]:
            paragraphs[article][-1] += re.sub(r"^（.+?）", "", line)
        else:
            paragraphs[article].append(line)
    return dict(paragraphs)


def unrelated_texts() -> list[str]:
    """Returns invented texts that do not describe a criminal case."""
    return list(_lines("unrelated.txt"))


def _parse_chinese_numeral(numeral: str) -> int:
    """Converts a Chinese numeral below 1,000, such as 二百六十四, to an integer."""
    total = 0
    for digit, unit in re.findall(r"([一二三四五六七八九]?)([百十]?)", numeral):
        if digit or unit:
            value = "一二三四五六七八九".index(digit or "一") + 1
            total += value * {"百": 100, "十": 10, "": 1}[unit]
    return total


def _charge_rows() -> list[list[str]]:
    """Returns the rows of `charges.tsv`, without its header."""
    return [line.split("\t") for line in _lines("charges.tsv")][1:]


def _lines(name: str) -> Iterator[str]:
    """Returns the lines of a bundled file, without its comments."""
    lines = files(__package__).joinpath(name).read_text("utf-8").splitlines()
    return (line for line in lines if not line.startswith("#"))
