"""Finds dates in their usual Indian spellings, such as "6.2.2026" or "6th day of February 2026"."""

import datetime
import re
from collections.abc import Iterator

from legal_keras.linking.normalized_text import Span

_MONTHS = (  # noqa: SIM905
    "january february march april may june july august september october november december"
).split()
_UNITS = "one two three four five six seven eight nine".split()  # noqa: SIM905
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()  # noqa: SIM905
_NUMBER_WORDS = {
    **{word: n for n, word in enumerate([*_UNITS, *_TEENS], 1)},
    **{f"{word}th": n for n, word in enumerate([*_UNITS, *_TEENS], 1)},
    "first": 1,
    "second": 2,
    "third": 3,
    "fifth": 5,
    "eighth": 8,
    "ninth": 9,
    "twelfth": 12,
    "twenty": 20,
    "twentieth": 20,
    "thirty": 30,
    "thirtieth": 30,
}
_MONTH = "(?:" + "|".join(f"{x[:3]}(?:{x[3:]})?" for x in _MONTHS) + r"|sept)(?![a-z])\.?"
_ORDINAL_SUFFIX = r"(?:\s?(?:st|nd|rd|th)(?![a-z]))?"
_YEAR = r"(?:18|19|20)\d\d"
_IN_WORDS = rf"(?:(?:twenty|thirty)[\s-]?)?(?:{'|'.join(_NUMBER_WORDS)})\b"
_DATE = re.compile(
    rf"""
    (?=\d)(?<![\d/])(?<!\d[.-])
    (?:
        # 06.02.2026 or 6/2/26
        (?P<day>\d\d?)[ ]?[./-][ ]?(?P<month>\d\d?)[ ]?[./-][ ]?(?P<year>{_YEAR}|\d\d)
        # 2026-02-06
        | (?P<iso_year>{_YEAR})-(?P<iso_month>\d\d)-(?P<iso_day>\d\d)
        # 6th day of February, 2026, or 06-Feb-2026
        | (?P<day_1>\d\d?){_ORDINAL_SUFFIX}[\s,./-]{{0,2}}(?:day\s)?(?:of\s)?
          (?P<month_1>{_MONTH})[\s,./-]{{0,3}}(?P<year_1>{_YEAR}|(?<=-)\d\d)
    )(?![\d/]|[.-]\d)
    | \b(?=[adefjmnost])(?:
        # February 6, 2026
        (?P<month_2>{_MONTH})[\s,]{{0,2}}(?:the\s)?(?P<day_2>\d\d?){_ORDINAL_SUFFIX}
        [\s,.]{{1,3}}(?P<year_2>{_YEAR})(?!\d)
        # Sixth day of February, Two Thousand and Twenty Six
        | (?=[a-z\s-]{{5,16}}\sday\sof)(?P<day_3>{_IN_WORDS})\sday\sof\s
          (?P<month_3>{_MONTH})[\s,]{{1,2}}(?P<year_3>{_YEAR}|two\sthousand(?:\sand)?\s{_IN_WORDS})
    )
    """,
    re.VERBOSE | re.IGNORECASE,
)


def find_dates(text: str, start: int, end: int) -> Iterator[tuple[Span, datetime.date]]:
    """Yields each date in `text[start:end]`. In figures the day comes first, as it does in India.

    A year of two figures takes its century from the latest year in full that is near it.
    """
    for found in _DATE.finditer(text, start, end):
        parts = {
            name.removeprefix("iso_").partition("_")[0]: value.lower()
            for name, value in found.groupdict().items()
            if value
        }
        if text[found.end() : found.end() + 1].isdecimal():
            continue  # `end` cuts its year short.
        day, month, year = (_to_number(parts[name]) for name in ("day", "month", "year"))
        if year < 100:
            years = re.findall(
                rf"\b{_YEAR}\b", text[max(found.start() - 2000, 0) : found.end() + 500]
            )
            if not years:
                continue
            latest = int(max(years))
            year += round((latest - year) / 100) * 100
        try:
            yield Span(*found.span()), datetime.date(year, month, day)
        except ValueError:
            continue


def _to_number(part: str) -> int:
    """Returns the value of "06", "feb.", "twenty sixth" or "two thousand and twenty six"."""
    if part.isdecimal():
        return int(part)
    for number, month in enumerate(_MONTHS, 1):
        if month.startswith(part.rstrip(".")):
            return number
    thousands, _, rest = part.rpartition("thousand")
    words = re.findall(r"(?:twenty|thirty)|[a-z]+", rest)
    return 2000 * bool(thousands) + sum(_NUMBER_WORDS.get(word, 0) for word in words)
