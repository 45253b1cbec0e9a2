"""What the margins of a judgment say: stamps, page numbers and running headers.

The patterns serve both PDFs and text that was copied from one.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

# Examples: "16:05:32 IST" and "16:05:32 +05'30'".
_TIME = r"\d\d:\d\d(?::\d\d)?(?:\s?[AP]M)?(?:\s+(?:IST|[+-]\d\d['’:]?\d\d['’]?))?"  # noqa: RUF001
# Examples: "Date: 2024.03.01 16:05:32 IST" and "Signing Date:01-Mar-2024 16:05".
_DATE = rf"(?:Signing\s+)?(?:Date|time)\s?:\s*\d{{1,4}}[-./ ]\w{{1,3}}[-./ ]\d{{1,4}},?\s+{_TIME}"
# Examples: "Location: HIGH COURT OF KARNATAKA" and "Location: Kochi", if that ends its line.
_LOCATION = r"Location:(?:\s*(?i:high\s+court\s+of\s+\w+)|(?:[ ][A-Z]\w*,?){0,3}(?=[ ]*(?:\n|$)))"
# Up to twelve words, of which one may be in lower case, as in "Mr. Ravi menon Designation: PA".
_SIGNER = r"(?:\s*+[A-Z][A-Za-z.']*+:?){0,8}?(?:\s+[a-z]++)?(?:\s*+[A-Z][A-Za-z.']*+:?){0,3}?"
# The digital signatures and download notices that courts and publishers stamp on pages. A signature
# needs a field such as "Date:", which a sentence about a signature does not have.
STAMP = re.compile(
    rf"""
    # Digitally signed by A. Menon Date: 2024.03.01 16:05:32 IST Reason:
    (?:Digitally\s+[Ss]igned\s+[Bb]y\s?:?|Signed\s+[Bb]y\s?:){_SIGNER}
        (?:\s+DN:\s*\w+=[^"]{{1,400}}?)?
        \s*(?:{_DATE}|{_LOCATION}(?:\s+{_DATE})?)(?:\s+Reason:)?(?:\s+{_LOCATION})?
    # Digitally signed by :- A. MENON, and then: High Court of Judicature at Allahabad
    | Digitally[ ]signed[ ]by[ ]:-{_SIGNER}\s*High[ ]Court[ ]of[ ]Judicature[ ]at[ ]\w+
    # I attest to the accuracy and integrity of this document.
    | I[ ]attest[ ]to[ ]the[ ]accuracy[ ]and\s+\w+[ ]of[ ]this\s+[\w/]+\.?
    | Signature\s+Not\s+Verified
    # ::: Downloaded on - 01/03/2024 16:05:32 :::
    | :::[ ](?:Up|Down)loaded[ ]on[ ]-[ ][\d/-]+(?:[ ]{_TIME})?(?:[ ]:::(?:CIS)?(?![ ]Down))?
    | This[ ]is[ ]a[ ]digitally[ ]signed[ ]order\.
    | The[ ]authenticity[ ]of[ ]the[ ]order[ ]can[ ]be[ ]re-verified.{{1,250}}?{_TIME}
    # A publisher's address, perhaps with a page number
    | Indian[ ]Kanoon[ ]-[ ]https?://\S+(?:[ ]\d+)?
    | https?://www\.(?:judis\.nic\.in|mhc\.tn\.gov\.in/judis)/?
    """,
    re.VERBOSE | re.DOTALL,
)
# Example: "2024:KHC-D:1234-DB".
NEUTRAL_CITATION = re.compile(r"20\d\d:[A-Z]{2,6}(?:-[A-Z]{1,4})?:\d+(?:-[DF]B)?")
# A line that says which judgment this is: a neutral citation, or Indian Kanoon's title and date.
IDENTIFIER = re.compile(
    rf"{NEUTRAL_CITATION.pattern}|\b\d{{4}} INSC \d+|(?<= vs ).* on \d\d? [A-Z][a-z]+, \d{{4}}$"
)
# A line such as "IN THE HIGH COURT OF DELHI".
_COURT_TITLE = re.compile(
    r"(?i)(?:in|before) the .*\b(?:court|tribunal)\b|(?:supreme|high) court of\D+$"
)

_MAX_HEADER_CHARACTERS = 200
# Examples: "3", "- 3 -", "Page No. 3 of 12" and "第 3 页 共 12 页", but not "3 of 2019".
_PAGE_NUMBER = re.compile(
    r"""
    [-\u2013\u2014(\[:| ]*
    (?:page\s*(?:no\.?)?\s*|第\s*)?(\d{1,4})(?:\s*页)?
    (?:[\s,]*(?:of|/|共)\s*(?!19\d\d|20\d\d)\d{1,4}(?:\s*页)?)?
    [-\u2013\u2014)\]:| ]*
    """,
    re.VERBOSE | re.IGNORECASE,
)
# A number in a header that may be the page number, such as the 3 in "Crl.A. 12/2020 Page 3".
_POSSIBLE_PAGE_NUMBER = re.compile(
    r"""
    (?:^\W{0,3}|\bpage[ ](?:no\.?[ ]?)?)(\d{1,4})(?!\d|\W\d+\W\d)   # first, but not a date
    | (?<!\d)(?<![a-z]-)(?<!no\.)(?<!no\.[ ])(\d{1,4})\W{0,3}$      # last; not "PW-2" or "No. 2"
    | (?<!no\.)[ ](\d{1,3})[ ]                                      # between two words
    """,
    re.VERBOSE | re.IGNORECASE,
)
_BODY_TEXT = re.compile(
    r"""
    ^\(?\d+[.)]$                            # a paragraph number, such as "12."
    | \d\W?[ ](?:SCC|SCR)\b | \bAIR[ ]\d    # a citation, as in a footnote
    | \b(?:[Ss]ection|Article)[ ]\d         # a provision
    | (?i:\b(?:allowed|dismissed|disposed|granted|refused|rejected)\b)  # an order
    | (?i:\b(?:acquitted|convicted)\b)      # a verdict
    | ,[ ]?J\.\)?$ | ^(?:审判[员长]|书记员)   # the name of one who signs
    | (?:[ ][a-z]+){3}                      # three words in lower case
    | ^.{60,}\.$                            # a long line with a full stop
    | (?:\b(?!etc)[a-z]{2,}|[A-Za-z]{7}|[\u4e00-\u9fff])[.!?。]['"\u201d)]?$  # a sentence's end
    """,
    re.VERBOSE,
)


def page_number(line: str) -> int | None:
    """Returns the number of a line that could be a page number and holds nothing else."""
    found = _PAGE_NUMBER.fullmatch(line) if len(line) < 24 else None
    return int(found[1]) if found else None


def reads_like_body_text(line: str) -> bool:
    """Returns whether a line is a sentence, a citation or a provision, which may well repeat."""
    return len(line) > _MAX_HEADER_CHARACTERS or bool(_BODY_TEXT.search(line))


def is_the_heading(header: Sequence[str], page: Iterable[str]) -> bool:
    """Returns whether the lines that repeat at the top of page 1 are the judgment's own heading.

    An order sheet may repeat its heading on every page, and the first copy must be kept.
    """
    titles = [line for line in page if _COURT_TITLE.match(line)]
    is_long = sum(page_number(line) is None for line in header) > 3
    return is_long or (len(titles) == 1 and titles[0] in header)


def repetition_keys(line: str, page_index: int) -> Iterator[object]:
    """Yields keys that are equal for the copies of a header on different pages.

    The first key is the line itself. Each other key allows one number to increase with the page.
    """
    yield line
    for found in _POSSIBLE_PAGE_NUMBER.finditer(line):
        start, end = found.span(found.lastindex or 0)
        yield line[:start], int(line[start:end]) - page_index, line[end:]
