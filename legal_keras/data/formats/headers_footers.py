"""Detects and removes running headers and footers, page numbers and digital signature stamps."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, takewhile

PAGE_BREAK = "\f"

Span = tuple[int, int]
Line = re.Match[str]

_MAX_HEADER_LINES = 6  # The most lines that a header or a footer can have.
# A header must repeat on this share of the pages. It is low because odd and even pages may differ.
_MIN_SHARE_OF_PAGES = 0.3
_MIN_PAGE_CHARACTERS = 300
_MAX_HEADER_LINE_CHARACTERS = 200

# Examples: "16:05:32 IST" and "16:05:32 +05'30'".
_TIME = r"\d\d:\d\d(?::\d\d)?(?:\s?[AP]M)?(?:\s+(?:IST|[+-]\d\d['’:]?\d\d['’]?))?"  # noqa: RUF001
# Example: "Location: HIGH COURT OF KARNATAKA".
_LOCATION = r"Location:\s*+(?:(?i:high\s+court\s+of\s+\w+)|[^\n]{0,40}(?=\n|$))"
# The signer's name and the date. It stops at lower-case words, which indicate a real sentence.
_SIGNER = r"(?:(?!\s(?:on|at|in|the|[a-z]{2,}\s+[a-z]{2,})\s).){1,240}?"
# The digital signatures and download notices that courts and publishers stamp on pages.
_STAMP = re.compile(
    rf"""
    # Digitally signed by A. Menon Date: 2024.03.01 16:05:32 IST Reason:
    (?:Digitally\s+[Ss]igned\s+[Bb]y|Signed\s+[Bb]y\s?:){_SIGNER}
        (?:{_TIME}|{_LOCATION}(?:\s+Date:.{{1,20}}?{_TIME})?)(?:\s+Reason:)?(?:\s+{_LOCATION})?
    # Digitally signed by :- A. MENON, and then: High Court of Judicature at Allahabad
    | Digitally[ ]signed[ ]by[ ]:-[^\n]{{0,60}}\n[^\n]{{0,40}}\n?
        High[ ]Court[ ]of[ ]Judicature[ ]at[ ]\w+
    # I attest to the accuracy and integrity of this document.
    | I[ ]attest[ ]to[ ]the[ ]accuracy[ ]and\s+\w+[ ]of[ ]this\s+[\w/]+\.?
    | Signature\s+Not\s+Verified
    # ::: Downloaded on - 01/03/2024 16:05:32 :::
    | :::[ ](?:Up|Down)loaded[ ]on\s.{{1,20}}?{_TIME}(?:[ ]:::(?:CIS)?(?![ ]Down))?
    | This[ ]is[ ]a[ ]digitally[ ]signed[ ]order\.
    | The[ ]authenticity[ ]of[ ]the[ ]order[ ]can[ ]be[ ]re-verified.{{1,250}}?{_TIME}
    # A publisher's address, perhaps with a page number
    | Indian[ ]Kanoon[ ]-[ ]https?://\S+(?:[ ]\d+)?
    | https?://www\.(?:judis\.nic\.in|mhc\.tn\.gov\.in/judis)/?
    """,
    re.VERBOSE | re.DOTALL,
)
# A court's page header ends in a neutral citation, such as "2024:KHC-D:1234-DB". Indian Kanoon
# merges that header into the surrounding paragraph.
_NEUTRAL_CITATION = re.compile(r"20\d\d:[A-Z]{2,6}(?:-[A-Z]{1,4})?:\d+(?:-[DF]B)?")
# The part of such a header before the citation, such as "WP No. 123 of 2024 " or "NC: ".
_BEFORE_CITATION = re.compile(r"(?:\b[A-Z][\w.()]{1,12} N[Oo]\.? ?\d+ (?i:of) \d{4}\s+|NC: )$")
# A line that is not blank, without the whitespace around it.
_LINE = re.compile(r"[^\s](?:[^\r\n\f]*[^\s])?")
# Examples: "3", "- 3 -" and "Page No. 3 of 12".
_PAGE_NUMBER = re.compile(
    r"(?i)[-(\[: ]*(?:page\s*(?:no\.?)?\s*)?(\d{1,4})(?:\s*(?:of|/)\s*\d{1,3})?[-)\]: ]*"
)
# A line that belongs to the body even if it repeats.
_BODY_LINE = re.compile(
    r"""
    \(?\d+[.)]$                             # a paragraph number, such as "12."
    | .*\d\W?[ ](?:SCC|SCR)\b | .*\bAIR[ ]\d    # a citation, as in a footnote
    | .*\b(?:[Ss]ection|Article)[ ]\d       # a provision
    """,
    re.VERBOSE,
)
# A number in a header that may be the page number, such as the 3 in "Crl.A. 12/2020 Page 3".
_POSSIBLE_PAGE_NUMBER = re.compile(
    r"""
    (?:^\W{0,3}|\bpage[ ](?:no\.?[ ]?)?)(\d{1,4})(?!\d)     # at the start, or after "page"
    | (?<!\d)(\d{1,4})\W{0,3}$                              # at the end
    | [ ](\d{1,3})[ ]                                       # between two words
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Three lower-case words in a row, which indicate a sentence.
_SENTENCE = re.compile(r"(?: [a-z]+){3}")
# A line such as "IN THE HIGH COURT OF DELHI".
_COURT_TITLE = re.compile(
    r"(?i)(?:in|before) the .*\b(?:court|tribunal)\b|(?:supreme|high) court of\D+$"
)


def remove_headers_footers(text: str) -> str:
    """Returns the text without headers, footers, page numbers and stamps. Page breaks are kept."""
    return _replace_headers_footers(
        text, lambda removed: PAGE_BREAK * removed.count(PAGE_BREAK) or _separator_for(removed)
    )


def mask_headers_footers(text: str) -> str:
    """Overwrites headers, footers, page numbers and stamps, so that offsets do not change.

    Each one becomes a space or a line break, padded to its length with zero-width spaces.
    """
    return _replace_headers_footers(
        text, lambda removed: _separator_for(removed).ljust(len(removed), "\u200b")
    )


def _separator_for(removed: str) -> str:
    """Returns the whitespace that replaces removed text: a line break if it had one, or a space."""
    return "\n" if re.search("[\r\n\f]", removed) else " "


def _replace_headers_footers(text: str, replacement: Callable[[str], str]) -> str:
    """Finds the stamps, and then the repeated lines in what is left, and replaces them all."""
    stamps = [*(stamp.span() for stamp in _STAMP.finditer(text)), *_repeated_citations(text)]
    unstamped = _replace_spans(text, stamps, lambda removed: re.sub(r"\S", " ", removed))
    return _replace_spans(text, [*stamps, *_repeated_lines(unstamped)], replacement)


def _replace_spans(text: str, spans: Sequence[Span], replacement: Callable[[str], str]) -> str:
    """Replaces spans, after extending them over nearby whitespace and merging those that touch."""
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
    pieces = []
    for (start, end), (next_start, _) in pairwise([*merged, [len(text), 0]]):
        if end > start:
            pieces.append(replacement(text[start:end]))
        pieces.append(text[end:next_start])
    return "".join(pieces)


def _repeated_citations(text: str) -> Iterator[Span]:
    """Yields the judgment's own neutral citation, if it is in the first lines and then repeats."""
    citations = list(_NEUTRAL_CITATION.finditer(text))
    if not citations or citations[0].start() >= _MIN_PAGE_CHARACTERS:
        return
    own = [x for x in citations if x[0] == citations[0][0]]
    if len(own) == 1:
        return
    for citation in own:
        start = citation.start()
        # The first citation may follow the heading's real case number, which must be kept.
        reach = len("NC: ") if citation is own[0] else 60
        before = _BEFORE_CITATION.search(text, max(start - reach, 0), start)
        yield (before or citation).start(), citation.end()


def _repeated_lines(text: str) -> Iterator[Span]:
    """Yields the page numbers, and the lines that repeat at the top or the bottom of the pages."""
    pages, page_numbers = _split_pages(text)
    yield from (line.span() for line in page_numbers)
    # The top lines and the bottom lines of each page, both ordered from the edge inwards.
    edges = [
        (page_index, edge)
        for page_index, page in enumerate(pages)
        for edge in (page[:_MAX_HEADER_LINES], page[: -_MAX_HEADER_LINES - 1 : -1])
    ]
    pages_by_key = defaultdict(set)
    for page_index, edge in edges:
        for line in edge:
            for key in _line_keys(line[0], page_index):
                pages_by_key[key].add(page_index)
    min_pages = max(2, _MIN_SHARE_OF_PAGES * len(pages))
    for edge_index, (page_index, edge) in enumerate(edges):
        repeated = [
            x
            for x in edge
            if any(len(pages_by_key[key]) >= min_pages for key in _line_keys(x[0], page_index))
        ]
        block = [] if edge_index == 0 and _is_the_heading(repeated, pages[0]) else repeated
        # Remove the repeated lines that touch the edge, and page numbers wherever they are.
        yield from (x.span() for x in takewhile(block.__contains__, edge))
        yield from (x.span() for x in repeated if _match_page_number(x))
        if edge and (found := _match_page_number(edge[0])) and int(found[1]) == page_index + 1:
            yield edge[0].span()


def _is_the_heading(repeated: list[Line], page: list[Line]) -> bool:
    """Returns whether the repeated lines on the first page are the judgment's own heading.

    An order sheet may repeat its heading on every page, and the first copy must be kept.
    """
    titles = [line for line in page if _COURT_TITLE.match(line[0])]
    is_long = sum(not _match_page_number(line) for line in repeated) > 3
    return is_long or (len(titles) == 1 and titles[0] in repeated)


def _split_pages(text: str) -> tuple[list[list[Line]], list[Line]]:
    """Returns the lines of each page, and separately the lines that are page numbers.

    If the text has no page breaks, the page numbers are used as the breaks.
    """
    lines = list(_LINE.finditer(text))
    numbered = {x: int(found[1]) for x in lines if (found := _match_page_number(x))}
    page_numbers = {line for line in numbered if "page" in line[0].lower()}
    if PAGE_BREAK in text:
        breaks = [found.start() for found in re.finditer(PAGE_BREAK, text)]
    else:
        for line, later in pairwise(numbered):
            if (
                numbered[later] == numbered[line] + 1
                and later.start() - line.end() > _MIN_PAGE_CHARACTERS
            ):
                page_numbers |= {line, later}
        breaks = sorted(line.start() for line in page_numbers)
    pages: list[list[Line]] = [[]]
    for line in lines:
        while len(pages) <= len(breaks) and breaks[len(pages) - 1] < line.end():
            pages.append([])
        if line not in page_numbers:
            pages[-1].append(line)
    return pages, list(page_numbers)


def _match_page_number(line: Line) -> Line | None:
    return _PAGE_NUMBER.fullmatch(line[0]) if len(line[0]) < 24 else None


def _line_keys(line: str, page: int) -> Iterator[object]:
    """Yields keys that are equal for the copies of a header on different pages.

    One key is the line itself. Each other key allows one number to increase with the page.
    """
    line = " ".join(line.split())
    if len(line) <= _MAX_HEADER_LINE_CHARACTERS and not _BODY_LINE.match(line):
        yield line
        if _SENTENCE.search(line):
            return
        for found in _POSSIBLE_PAGE_NUMBER.finditer(line):
            start, end = found.span(found.lastindex or 0)
            yield line[:start], int(line[start:end]) - page, line[end:]
