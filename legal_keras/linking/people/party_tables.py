"""Reads the parties from a tax tribunal's table, which has a row for each appeal."""

import re
from collections.abc import Iterator

from legal_keras.linking.heading.case_numbers import CASE_NUMBER
from legal_keras.linking.heading.layout import Heading
from legal_keras.linking.normalized_text import NormalizedText, Span
from legal_keras.linking.people.party_names import SIDES, trim_to_name

_TABLE_HEAD = re.compile(r"(?im)\bappellants?\s(?:vs?\.?\s)?respondents?$")
_FIRST_COLUMN = re.compile(r"[A-Z]|-do-")
# The text runs the columns together. One side is a tax officer, such as "DCIT", and the other
# starts with an honorific.
_SECOND_COLUMN = re.compile(
    r"""
    \b(?:The\s)?(?:(?:[ADJP]\.?|Pr\.\s?)?[CD]\.?I\.?T | I\.?T\.?O | Income.Tax\sOfficer)\b
    | \b(?:M/s|Shri|Smt|Mrs?|Ms)\b
    """,
    re.VERBOSE,
)


def parties_in_table(judgment: NormalizedText, heading: Heading) -> Iterator[Span]:
    """Yields the appellant and the respondent of each row."""
    text = heading.text
    if not (head := _TABLE_HEAD.search(text, 0, heading.end)):
        return
    numbers = list(CASE_NUMBER.finditer(text, head.end(), heading.end))
    for number, end in zip(numbers, [*(x.start() for x in numbers), heading.end][1:], strict=True):
        first = _FIRST_COLUMN.search(text, number.end(), end)
        second = first and _SECOND_COLUMN.search(text, first.start() + 4, end)
        if first and second:
            cells = (first.start(), second.start()), (second.start(), end)
            for (start, stop), side in zip(cells, SIDES, strict=True):
                line_end = min(heading.line_at(start).end, stop)
                if name := trim_to_name(judgment, Span(start, line_end, side)):
                    yield name
