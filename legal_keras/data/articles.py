"""Reads references to articles of the law, and spells each in one way, such as "133之一"."""

import re
import unicodedata
from contextlib import suppress

_DIGITS = "一二三四五六七八九"
_NUMERAL = f"[{_DIGITS}十百零〇两]{{1,7}}"
# A numeral that numbers an article, such as both of those in 第二百六十四、二百六十六条.
_ARTICLE_IN_WORDS = re.compile(
    rf"""
    (?<![之{_DIGITS}十百])
    {_NUMERAL}
    (?= (?:[、,;和及]\s*第?{_NUMERAL}){{0,20}} \s* (?:[条條之]|$) )
    """,
    re.VERBOSE,
)
# For example 264, 304B, 第133条之一 or 133-1, but not the 1 of 第264条第1款 or 264(1).
_ARTICLE = re.compile(
    rf"""
    (?<![\d.(之-]) (?P<number> [1-9]\d{{0,5}} (?:[A-Z]\b)? )
    (?! (?:[、,]\d\d?){{0,9}}[款项項] | [\d年] )      # not a paragraph, an item or a year
    (?: \s*[条條]?\s* (?:之\s*|[-_]) (?P<inserted> [1-9](?!\d) | [{_DIGITS}] ) )?
    """,
    re.VERBOSE,
)


def parse_articles(value: object) -> list[str]:
    """Returns the articles that a number or a text cites, without their paragraphs and items.

    >>> parse_articles("《刑法》第一百三十三条之一第一款、第264条；133-1")
    ['133之一', '264', '133之一']
    """
    text = " ".join(unicodedata.normalize("NFKC", str(value)).split())
    with suppress(ValueError, OverflowError):  # A spreadsheet may write 264 as 264.0 or 2.64E+02.
        if "_" not in text and (number := float(text)) == int(number):
            return [str(int(number))]
    text = _ARTICLE_IN_WORDS.sub(lambda numeral: str(parse_chinese_numeral(numeral[0])), text)
    articles = []
    for match in _ARTICLE.finditer(text):
        inserted = match["inserted"] or ""
        inserted = _DIGITS[int(inserted) - 1] if inserted.isdecimal() else inserted
        articles.append(f"{match['number']}之{inserted}" if inserted else match["number"])
    return articles


def parse_chinese_numeral(numeral: str) -> int:
    """Converts a Chinese numeral below 1,000 to an integer.

    >>> [parse_chinese_numeral(x) for x in ("十七", "三百零三", "两百六十四", "二六四")]
    [17, 303, 264, 264]
    """
    total = digits = 0
    for character in numeral.replace("两", "二"):
        if unit := {"十": 10, "百": 100}.get(character):
            total, digits = total + (digits or 1) * unit, 0
        else:
            digits = 10 * digits + _DIGITS.find(character) + 1
    return total + digits
