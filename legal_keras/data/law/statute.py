"""The text of Part Two of the Criminal Law, by article."""

import re
from functools import cache

from legal_keras.data.articles import parse_chinese_numeral
from legal_keras.data.law.bundled import read_lines

_HEADING = re.compile(r"第([零一二三四五六七八九十百]+)条(之.)?\s")  # 第一百三十三条之一
_ITEM_NUMBER = re.compile(r"\n（.+?）")  # （二）, at the start of a line
_PENALTY = re.compile(
    r"""
    ，?[^，。；：]*  # A whole clause, such as ，处三年以下有期徒刑, which holds:
    (?: 徒刑 | 拘役 | 罚金 | 死刑 | 没收财产  # a punishment,
      | (?:规定|定罪|从重|刑事)处罚           # or an order to punish, as in 依照前款的规定处罚,
      | 另有规定的，依照规定                  # or a saving for other articles.
    )[^，。；：]*
    """,
    re.VERBOSE,
)


def article_text(article: str) -> str | None:
    """Returns an article, with a line for each paragraph and item, or None if Part Two lacks it.

    >>> article_text("291之二").splitlines()[0]
    '从建筑物或者其他高空抛掷物品，情节严重的，处一年以下有期徒刑、拘役或者管制，并处或者单处罚金。'
    """
    return "\n".join(_articles().get(article, ())) or None


def paragraphs_by_article() -> dict[str, list[str]]:
    """Maps each article to its paragraphs, without the clauses that set penalties.

    A paragraph is one line, which includes its numbered items.
    """
    return {
        article: [_PENALTY.sub("", _ITEM_NUMBER.sub("", x)) for x in paragraphs]
        for article, paragraphs in _articles().items()
    }


@cache
def _articles() -> dict[str, list[str]]:
    """Maps each article, such as "133之一", to its paragraphs. An item has its own line."""
    articles: dict[str, list[str]] = {}
    paragraphs: list[str] = []
    for line in read_lines("criminal_law.txt"):
        if heading := _HEADING.match(line):
            paragraphs = [line[heading.end() :]]
            articles[f"{parse_chinese_numeral(heading[1])}{heading[2] or ''}"] = paragraphs
        elif line.startswith("（"):
            paragraphs[-1] += f"\n{line}"
        else:
            paragraphs.append(line)
    return articles
