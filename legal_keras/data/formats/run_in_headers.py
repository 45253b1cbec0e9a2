"""Finds the page headers that a web page has run into a judgment's paragraphs.

An example is "the consent of the Suit No. 63/2023 Page 3 of 16 New Delhi petitioner".
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

Span = tuple[int, int]
Word = re.Match[str]

_PAGE_OF_PAGES = re.compile(r"Page\s+(?:[Nn]o\.?\s*)?(?P<page>\d{1,4})\s+of\s+(?P<pages>\d{1,4})\b")
# What shows that a sentence refers to a page, as in "at Page 3 of 16".
_REFERENCE = re.compile(r"(?i)\b(?:at|on|see|vide|internal)\s+\Z")
_EXTENSION = re.compile(r"\.(?:odt|docx?|sxw)\b")
# A file that is named after a case's number and year, as in "2/9 wp-4471-30.odt".
_FILE_NAME = re.compile(
    rf"""
    (?<!\S)(?:\d{{1,3}}(?:/\d{{1,3}})?[ ]+)?
    (?P<name>[\w.()-]{{0,40}}\d[.-]\d{{2,4}}{_EXTENSION.pattern})
    """,
    re.VERBOSE,
)
_WORD = re.compile(r"\S+")
_MAX_HEADER_CHARACTERS = 200  # on each side of the page's number
_MIN_PAGES = 3
_MIN_SHARE_OF_PAGES = 0.7  # A word of the header stands in the same place on this many pages.


def run_in_headers(text: str) -> Iterator[Span]:
    """Yields the headers that have a page's number or a file's name."""
    yield from _around_page_numbers(text)
    yield from _file_names(text)


def _file_names(text: str) -> Iterator[Span]:
    """Yields the name of the typist's file if it repeats, with the page's number before it."""
    names = [*_FILE_NAME.finditer(text)] if _EXTENSION.search(text) else []
    copies = Counter(x["name"] for x in names)
    yield from (x.span() for x in names if copies[x["name"]] > 1)


def _around_page_numbers(text: str) -> Iterator[Span]:
    """Yields each "Page 3 of 16" inside the text's lines, with the words that repeat around it."""
    by_total = defaultdict(list)
    for number in _PAGE_OF_PAGES.finditer(text):
        if not _REFERENCE.search(text, max(number.start() - 12, 0), number.start()):
            by_total[number["pages"]].append(number)
    for numbers in by_total.values():
        run_in = {x["page"] for x in numbers if re.match(r"[ ]+\S", text[x.end() : x.end() + 3])}
        if len(run_in) < max(_MIN_PAGES, len(numbers) / 2):
            continue
        reach = _MAX_HEADER_CHARACTERS
        before = [[*_WORD.finditer(text, max(x.start() - reach, 0), x.start())] for x in numbers]
        after = [[*_WORD.finditer(text, x.end(), x.end() + reach)] for x in numbers]
        sides = zip(_repeated([x[::-1] for x in before]), numbers, _repeated(after), strict=True)
        for left, number, right in sides:
            yield [number, *left][-1].start(), [number, *right][-1].end()


def _repeated(pages: list[list[Word]]) -> list[list[Word]]:
    """Returns the leading words that most pages share, on each page that has them all."""
    shared: list[str] = []
    agreeing = pages
    while counts := Counter(x[len(shared)][0] for x in agreeing if len(x) > len(shared)):
        [(word, count)] = counts.most_common(1)
        if count < _MIN_SHARE_OF_PAGES * len(pages):
            break
        agreeing = [x for x in agreeing if len(x) > len(shared) and x[len(shared)][0] == word]
        shared.append(word)
    while shared and shared[-1].isalpha() and shared[-1].islower():
        shared.pop()  # A word such as "the" may be the sentence's, and repeat by chance.
    size = len(shared)
    return [x[:size] if [word[0] for word in x[:size]] == shared else [] for x in pages]
