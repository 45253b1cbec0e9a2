"""A page's furniture: running headers and footers, page numbers and signature stamps."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, takewhile

PAGE_BREAK = "\f"

Span = tuple[int, int]
Line = re.Match[str]

_EDGE_LINES = 6  # the most that a header or a footer has
_SHARE_OF_PAGES = 0.3  # odd and even pages may differ
_SHORTEST_PAGE, _LONGEST_LINE = 300, 200  # characters

_TIME = r"\d\d:\d\d(?::\d\d)?(?:\s?[AP]M)?(?:\s+(?:IST|[+-]\d\d['’:]?\d\d['’]?))?"  # noqa: RUF001
_LOCATION = r"Location:\s*+(?:(?i:high\s+court\s+of\s+\w+)|[^\n]{0,40}(?=\n|$))"
_SIGNER = r"(?:(?!\s(?:on|at|in|the|[a-z]{2,}\s+[a-z]{2,})\s).){1,240}?"  # those make a sentence
_STAMP = re.compile(
    rf"(?s)(?:Digitally\s+[Ss]igned\s+[Bb]y|Signed\s+[Bb]y\s?:){_SIGNER}"
    rf"(?:{_TIME}|{_LOCATION}(?:\s+Date:.{{1,20}}?{_TIME})?)(?:\s+Reason:)?(?:\s+{_LOCATION})?"
    r"|Digitally signed by :-[^\n]{0,60}\n[^\n]{0,40}\n?High Court of Judicature at \w+"
    r"|I attest to the accuracy and\s+\w+ of this\s+[\w/]+\.?"
    r"|Signature\s+Not\s+Verified"
    rf"|::: (?:Up|Down)loaded on\s.{{1,20}}?{_TIME}(?: :::(?:CIS)?(?! Down))?"
    r"|This is a digitally signed order\."
    rf"|The authenticity of the order can be re-verified.{{1,250}}?{_TIME}"
    r"|Indian Kanoon - https?://\S+(?: \d+)?"
    r"|https?://www\.(?:judis\.nic\.in|mhc\.tn\.gov\.in/judis)/?"
)
# Indian Kanoon runs a court's header, which ends in the neutral citation, into the paragraph.
_NEUTRAL_CITATION = re.compile(r"20\d\d:[A-Z]{2,6}(?:-[A-Z]{1,4})?:\d+(?:-[DF]B)?")
_BEFORE_CITATION = re.compile(r"(?:\b[A-Z][\w.()]{1,12} N[Oo]\.? ?\d+ (?i:of) \d{4}\s+|NC: )$")
_LINE = re.compile(r"[^\s](?:[^\r\n\f]*[^\s])?")
_PAGE_NUMBER = re.compile(
    r"(?i)[-(\[: ]*(?:page\s*(?:no\.?)?\s*)?(\d{1,4})(?:\s*(?:of|/)\s*\d{1,3})?[-)\]: ]*"
)
_CONTENT = re.compile(r"\(?\d+[.)]$|.*\d\W? (?:SCC|SCR)\b|.*\bAIR \d|.*\b(?:[Ss]ection|Article) \d")
_COUNTER = re.compile(
    r"(?i)(?:^\W{0,3}|\bpage (?:no\.? ?)?)(\d{1,4})(?!\d)|(?<!\d)(\d{1,4})\W{0,3}$| (\d{1,3}) "
)
_SENTENCE = re.compile(r"(?: [a-z]+){3}")
_TITLE = re.compile(r"(?i)(?:in|before) the .*\b(?:court|tribunal)\b|(?:supreme|high) court of\D+$")


def without_furniture(text: str) -> str:
    """The text with its furniture cut out. Its page breaks stay."""
    return _replaced(text, lambda cut: PAGE_BREAK * cut.count(PAGE_BREAK) or _gap(cut))


def with_furniture_hidden(text: str) -> str:
    """The text at the same offsets, with its furniture turned into zero-width spaces."""
    return _replaced(text, lambda cut: _gap(cut).ljust(len(cut), "\u200b"))


def _gap(cut: str) -> str:
    return "\n" if re.search("[\r\n\f]", cut) else " "


def _replaced(text: str, replacement: Callable[[str], str]) -> str:
    stamps = [*(stamp.span() for stamp in _STAMP.finditer(text)), *_running_citations(text)]
    unstamped = _rewritten(text, stamps, lambda cut: re.sub(r"\S", " ", cut))
    return _rewritten(text, [*stamps, *_running_lines(unstamped)], replacement)


def _rewritten(text: str, spans: Sequence[Span], replacement: Callable[[str], str]) -> str:
    """Spans grow over the whitespace around them, and those that then touch are one."""
    merged: list[list[int]] = [[0, 0]]
    for start, end in sorted(spans):
        while start > merged[-1][1] and text[start - 1].isspace():
            start -= 1
        if start > merged[-1][1]:
            merged.append([start, end])
        end = max(end, merged[-1][1])
        while text[end : end + 1].isspace():
            end += 1
        merged[-1][1] = end
    return "".join(
        (replacement(text[start:end]) if end > start else "") + text[end:following]
        for (start, end), (following, _) in pairwise([*merged, [len(text), 0]])
    )


def _running_citations(text: str) -> Iterator[Span]:
    """A judgment's own neutral citation is in its first lines, and then on every page."""
    citations = list(_NEUTRAL_CITATION.finditer(text))
    own = [
        x for x in citations if x[0] == citations[0][0] and citations[0].start() < _SHORTEST_PAGE
    ]
    for citation in own if len(own) > 1 else ():
        start = citation.start()
        reach = len("NC: ") if citation is own[0] else 60  # the first may follow the real number
        before = _BEFORE_CITATION.search(text, max(start - reach, 0), start)
        yield (before or citation).start(), citation.end()


def _running_lines(text: str) -> Iterator[Span]:
    pages, numbers = _pages(text)
    yield from (line.span() for line in numbers)
    edges = [
        (number, edge)
        for number, page in enumerate(pages)
        for edge in (page[:_EDGE_LINES], page[: -_EDGE_LINES - 1 : -1])
    ]
    seen = defaultdict(set)
    for number, edge in edges:
        for form in (form for line in edge for form in _forms(line[0], number)):
            seen[form].add(number)
    fewest = max(2, _SHARE_OF_PAGES * len(pages))
    for place, (number, edge) in enumerate(edges):
        running = [x for x in edge if any(len(seen[f]) >= fewest for f in _forms(x[0], number))]
        block = [] if place == 0 and _is_the_heading(running, pages[0]) else running
        yield from (x.span() for x in takewhile(block.__contains__, edge))
        yield from (x.span() for x in running if _is_page_number(x))
        if edge and (found := _is_page_number(edge[0])) and int(found[1]) == number + 1:
            yield edge[0].span()


def _is_the_heading(running: list[Line], page: list[Line]) -> bool:
    """Each page of an order sheet may repeat its heading, of which the first must stay."""
    titles = [line for line in page if _TITLE.match(line[0])]
    is_long = sum(not _is_page_number(line) for line in running) > 3
    return is_long or (len(titles) == 1 and titles[0] in running)


def _pages(text: str) -> tuple[list[list[Line]], list[Line]]:
    """Each page's lines; and the page numbers, which stand for the breaks where there are none."""
    lines = list(_LINE.finditer(text))
    numbered = {x: int(found[1]) for x in lines if (found := _is_page_number(x))}
    numbers = {line for line in numbered if "page" in line[0].lower()}
    if PAGE_BREAK in text:
        breaks = [found.start() for found in re.finditer(PAGE_BREAK, text)]
    else:
        for line, later in pairwise(numbered):
            if (
                numbered[later] == numbered[line] + 1
                and later.start() - line.end() > _SHORTEST_PAGE
            ):
                numbers |= {line, later}
        breaks = sorted(line.start() for line in numbers)
    pages: list[list[Line]] = [[]]
    for line in lines:
        while len(pages) <= len(breaks) and breaks[len(pages) - 1] < line.end():
            pages.append([])
        if line not in numbers:
            pages[-1].append(line)
    return pages, list(numbers)


def _is_page_number(line: Line) -> Line | None:
    return _PAGE_NUMBER.fullmatch(line[0]) if len(line[0]) < 24 else None


def _forms(line: str, page: int) -> Iterator[object]:
    """What a running line has in common with itself on another page. One number may count up."""
    line = " ".join(line.split())
    if len(line) <= _LONGEST_LINE and not _CONTENT.match(line):
        yield line
        for found in () if _SENTENCE.search(line) else _COUNTER.finditer(line):
            start, end = found.span(found.lastindex or 0)
            yield line[:start], int(line[start:end]) - page, line[end:]
