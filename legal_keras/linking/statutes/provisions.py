"""Finds lists of provisions, such as "Sections 302, 307 and 120-B", and splits them up."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from legal_keras.linking.normalized_text import NormalizedText, Span

_MAX_RANGE_TO_EXPAND = 10  # A longer range, such as "Sections 1 to 50", stays one item.

# "read with" or "r/w", which joins two provisions. It is embedded in verbose patterns.
READ_WITH = r"read\s(?:along\s?)?with|r/\s?w(?:ith)?\.?|r\.w\.|along\s?with"
# The spellings of the keyword for each kind of provision. "u/s" is short for "under section".
_KINDS = {
    "Section": r"u/\s?(?:ss?|secs?|sections?)\b\.?|u/s(?=\d)|sections?|secs?\b\.?|ss?\.|ss(?=\s)",
    "Article": r"articles?|arts?\b\.?",
    "Order": r"order|or\.|o\.|u/or?\b\.?",
    "Rule": r"rules?|rr?\.",
    "Regulation": r"regulations?|regn?s?\.",
    "Clause": r"clauses?|cl\.",
    "Paragraph": r"para(?:graph)?s?",
    "Entry": r"entry|entries",
}
_ANY_KIND = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items())
# The keyword before a provision's number, such as "Sections ", "u/s. " or "Rule No. ".
_KEYWORD = re.compile(
    rf"""
    \b(?=[usaorcpe])                # a quick test of the first letter, for speed
    (?:{_ANY_KIND})
    (?:\(s\))?(?:\s?nos?\.)?[\s-]{{0,2}}
    (?=[\dIVXL])                    # a number must follow
    """,
    re.VERBOSE | re.IGNORECASE,
)
_SECTION_SIGN = re.compile(r"§§?\s?(?=\d)")
# A joining word between a statute and a number with no keyword, as in "IPC and 6".
_JOINER_BEFORE_NUMBER = re.compile(rf"(?i)\.?\s?(?:,?\s?(?:and|&|{READ_WITH})|[,/])\s?(?=\d)")
_UNDER_BEFORE_NUMBER = re.compile(r"\bunder\s(?=\d)")
# These two match the text before a false keyword. The first is for "sub-section 2", and the
# second for the "s." in "M/s. 3M" or in "O.S. 12".
_SUBDIVISION_PREFIX = re.compile(r"(?i)\b(?:sub|cross)[\s-]{0,2}$")
_ABBREVIATION_PREFIX = re.compile(r"(?:(?i:(?<!\bu)/)|'|\b[A-Z]\.\s?)$")
# What follows the keyword "Order", such as "XXI-A, Rule ".
_ORDER_NUMBER = re.compile(
    r"(?i)(\d{1,2}|[IVXL]{1,7})(?:-?([A-B]))?\b(?:,?\s?(?:rules?|rr?\.?)[\s-]{0,2}(?=\d))?"
)
# The end of "Rule 11 of Order VII".
_OF_AN_ORDER = re.compile(r"(?i)\sof\sorder\s(\d{1,2}|[IVXL]{1,7})\b")
# A provision's number. Examples: "302", "120-B", "13(1)(d)" and "304 Part II".
_NUMBER = re.compile(
    r"""
    (?P<number>\d{1,3}(?:\.\d{1,2}(?=\s(?:of|and|[a-z])) | (?=\D|$)))
    (?P<letters>
        # "120-B" or "498A", but not the start of a statute's name, as in "302IPC"
        (?:\s?-\s?)?(?!IPC|CPC|BNS|BSA|OF\b|AND\b)
        [A-Z]{1,4}(?:-[A-Z]{1,2})?(?![A-Za-z]|\.[A-Z]\.)
        # "498-a"
        | -?[a-e](?![a-z/])
        # "498 A", but not the first of several initials, as in "25 A.P. Act"
        | \s[A-H](?![A-Za-z]|\.\s?[A-Z]\b|\s&\s[A-Z]\b|\s[A-Z]\b)
        # "498(A)"
        | \s?\([A-H]\)
    )?
    (?P<subdivisions>   # "(1)(d)(ii)", or "[1][d]" where those are not the marks of footnotes
        (?:
            (?:\s?\(|\[)\s?(?:\d{1,3}-?[A-Za-z]{0,3}|z{0,4}[a-zA-Z]{1,2}|[ivx]{1,5}[a-z]?)\s?[)\]]
        ){0,12}
    )
    (?P<part>,?[\s-]\(?(?i:part)[\s-]{0,2}(?:II|I|1|2)\b\)?)?   # "Part II"
    """,
    re.VERBOSE,
)
# What follows a number that is not a provision, as in "7 years" or "12.03.2019".
_NOT_A_PROVISION = re.compile(
    r"""
    \s?(?:
        (?:years?|months?|days?|others|persons|accused|lakhs?|per\s?cent|st|nd|rd|th)\b | %
        | (?:jan|febr)uary | march | april | may\s\d | june | july | august
        | (?:septem|octo|novem|decem)ber
        | of\s(?:19|20)\d\d(?!\s(?:act|rules|code))     # a case number
        | [./-]\d{1,2}[./-]\d{4}                        # a date
        | /\d{4}                                        # a case number
        | ,\d{3}/ | ,[05]00\b                           # a sum of money
    )
    """,
    re.VERBOSE | re.IGNORECASE,
)
# A plural noun, which shows that the number before it is a count, as in "3 witnesses".
_PLURAL_NOUN = re.compile(r"\s(?!thus|does|deals|provides|reads)[a-z]{3,}s\b")
# What separates two numbers in a list, such as ", ", " r/w " or " to ".
_SEPARATOR = re.compile(
    rf"""
    \s?(?:
        ,?\s?(?:and/or|and|&|or|{READ_WITH}|as\swell\sas)
        | (?P<range>to|(?<=\d)-(?=\d))
        | [,/]
    )\s?
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Another subdivision of the same provision, such as " and (3)" in "378(1) and (3) of the Code".
_MORE_SUBDIVISIONS = re.compile(
    r"""
    \s?(?:,|&|and|or|to|/)\s?
    ((?:\(\w{1,4}\)\s?){1,12}?)
    (?=\s?(?:[,&.]|and|or|of|read|[A-Z]))
    """,
    re.VERBOSE,
)
_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50}


class Provision(NamedTuple):
    """One cited provision.

    Attributes:
        name: Its normalized name, such as "Section 13(1)(d)".
        base: Its name without subdivisions or hyphens, such as "Section 13". This is the same for
            all the spellings and subdivisions of a provision.
        span: Where it is cited.
    """

    name: str
    base: str
    span: Span


class ProvisionList(NamedTuple):
    """Provisions that share one keyword, such as "Sections", and therefore one statute.

    Attributes:
        kind: The kind of provision, such as "Section" or "Article".
        provisions: The provisions in the list.
        span: The whole list, including its keyword.
        is_certain: Whether these are certainly provisions. If not, the list counts only when a
            statute follows it. For example, "R. 2" is often a respondent and not a rule.
    """

    kind: str
    provisions: list[Provision]
    span: Span
    is_certain: bool


class _Keyword(NamedTuple):
    """The start of a possible list. Its span is empty if the numbers have no keyword."""

    span: Span
    kind: str
    is_certain: bool


def find_provision_lists(
    judgment: NormalizedText, statute_ends: Sequence[int]
) -> Iterator[ProvisionList]:
    """Yields the judgment's lists of provisions, in order and without overlaps.

    Args:
        judgment: The judgment to search.
        statute_ends: The end offset of each mention of a statute. A list with no keyword may start
            there.
    """
    text, position = judgment.text, 0
    for keyword in sorted(_find_keywords(judgment, statute_ends)):
        if keyword.span.start >= position and (provision_list := _parse_list(text, keyword)):
            position = provision_list.span.end
            yield provision_list


def _find_keywords(judgment: NormalizedText, statute_ends: Sequence[int]) -> Iterator[_Keyword]:
    """Yields each place where a list of provisions may start, in no particular order."""
    for found in _KEYWORD.finditer(judgment.text):
        kind, before = str(found.lastgroup), judgment.text_before(found.start(), 8)
        is_spelled_out = len(found[kind]) > 3
        if not (
            _SUBDIVISION_PREFIX.search(before)
            or (_ABBREVIATION_PREFIX.search(before) and not is_spelled_out)
        ):
            is_tagged = judgment.label_at(found.end()) == "PROVISION"
            is_unambiguous = kind != "Order" and (is_spelled_out or found[kind][0] in "suU")
            is_certain = (is_tagged or is_unambiguous) and kind not in (
                "Clause",
                "Paragraph",
                "Entry",
            )
            yield _Keyword(Span(*found.span()), kind, is_certain)
    yield from (
        _Keyword(Span(*x.span()), "Section", True) for x in _SECTION_SIGN.finditer(judgment.text)
    )
    # A section may have no keyword, as in "under 302 IPC" or "IPC and 6 of the POCSO Act".
    after_statutes = (_JOINER_BEFORE_NUMBER.match(judgment.text, end) for end in statute_ends)
    for gap in filter(None, (*after_statutes, *_UNDER_BEFORE_NUMBER.finditer(judgment.text))):
        yield _Keyword(Span(gap.end(), gap.end()), "Section", False)


def _parse_list(text: str, keyword: _Keyword) -> ProvisionList | None:
    """Parses the list that follows a keyword. Returns None if no provision follows."""
    (start, position, _), kind, is_certain = keyword
    prefix = kind
    if kind == "Order":
        if not (order := _ORDER_NUMBER.match(text, position)):
            return None
        prefix, position = (
            f"Order {numeral_to_int(order[1])}{(order[2] or '').upper()}",
            order.end(),
        )
        if position == order.end(order.lastindex or 1):  # No rule follows the order.
            span = Span(start, position)
            return ProvisionList(kind, [Provision(prefix, prefix, span)], span, is_certain)
        prefix, is_certain = f"{prefix} Rule", True
    provisions, end = _parse_numbers(text, position, prefix)
    if kind == "Rule" and (order := _OF_AN_ORDER.match(text, end)):
        provisions, _ = _parse_numbers(text, position, f"Order {numeral_to_int(order[1])} Rule")
        kind, end = "Order", order.end()
    if not provisions:
        return None
    provisions[0] = provisions[0]._replace(span=Span(start, provisions[0].span.end))
    return ProvisionList(kind, provisions, Span(start, end), is_certain)


def _parse_numbers(text: str, position: int, kind: str) -> tuple[list[Provision], int]:
    """Returns the provisions whose numbers are listed from `position`, and the list's end."""
    found: list[Provision] = []
    end, is_range = position, False
    while number := _NUMBER.match(text, position):
        after = number.end("number")
        if _NOT_A_PROVISION.match(text, after) or (found and _PLURAL_NOUN.match(text, after)):
            break
        provision, end = _make_provision(number, kind), number.end()
        found += _expand_range(found.pop(), provision, kind) if is_range else [provision]
        while number["subdivisions"] and (more := _MORE_SUBDIVISIONS.match(text, end)):
            end = more.start(1) + len(more[1].rstrip())
            name = _replace_subdivisions(found[-1].name, "".join(more[1].split()))
            found.append(Provision(name, provision.base, Span(more.start(1), end)))
        if not (separator := _SEPARATOR.match(text, end)):
            break
        position, is_range = separator.end(), bool(separator["range"])
    return found, end


def _make_provision(number: re.Match[str], kind: str) -> Provision:
    """Builds a provision with a normalized name from a match of `_NUMBER`."""
    stem = f"{kind} {number['number']}" + re.sub(r"[\s()]", "", number["letters"] or "").upper()
    subdivisions = "".join(number["subdivisions"].split()).replace("[", "(").replace("]", ")")
    # "(l)(d)" is a common misprint of "(1)(d)".
    subdivisions = re.sub(r"^\(l\)(?=\()", "(1)", subdivisions)
    if number["part"]:
        subdivisions += " Part II" if re.search("II|2", number["part"]) else " Part I"
    return Provision(stem + subdivisions, stem.replace("-", ""), Span(*number.span()))


def _replace_subdivisions(name: str, subdivisions: str) -> str:
    """Replaces the last subdivisions of `name`, from one of the same type (number or letter).

    For example, "Section 13(1)(d)" with "(2)" gives "Section 13(2)", and "Section 13(1)(d)(i)" with
    "(e)(ii)" gives "Section 13(1)(e)(ii)".
    """
    starts = [x.start() for x in re.finditer(r"\(\w", name)]
    same_type = [x for x in starts if name[x + 1].isdigit() == subdivisions[1].isdigit()]
    if not same_type:
        return name + subdivisions
    # Replace at least as many as are added, or a long list would make ever longer names.
    latest = starts[max(len(starts) - subdivisions.count("("), 0)]
    return name[: max((x for x in same_type if x <= latest), default=same_type[0])] + subdivisions


def _expand_range(first: Provision, last: Provision, kind: str) -> list[Provision]:
    """Returns each provision from `first` to `last`, or a single item for a long range."""
    low, high = (x.name.removeprefix(f"{kind} ") for x in (first, last))
    if not (low.isdecimal() and high.isdecimal() and int(low) < int(high)):
        return [first, last]
    span = Span(first.span.start, last.span.end)
    if int(high) - int(low) > _MAX_RANGE_TO_EXPAND:
        return [Provision(name := f"{kind}s {low} to {high}", name, span)]
    inner = (f"{kind} {number}" for number in range(int(low) + 1, int(high)))
    return [first, *(Provision(name, name, span) for name in inner), last]


def numeral_to_int(numeral: str) -> int:
    """Converts an Arabic or a Roman numeral to an integer."""
    if numeral.isdecimal():
        return int(numeral)
    values = [_ROMAN.get(letter, 1) for letter in numeral.upper()]
    total = 0
    for value, next_value in zip(values, [*values[1:], 0], strict=True):
        total += -value if value < next_value else value
    return total
