"""Finds the petitioners and respondents that a judgment's heading names."""

import re

from legal_keras.linking.heading import Heading
from legal_keras.linking.normalized_text import NormalizedText, Span

SIDES = ("PETITIONER", "RESPONDENT")
# What follows a lawyer's name, such as ", Sr. Adv." or " for the appellant".
FOLLOWED_BY_COUNSEL = re.compile(r"(?i)[\s.…,]*+(?:for\b|(?:\w+\.? ){0,2}(?:adv|a\.g\b|counsel))")

_ROLE = (
    r"\b(?:petitioner|appellant|applicant|plaintiff|complainant|respondent|defendant|accused"
    r"|opposite[ ]part)"
)
# The start of whatever follows a party's name, such as " & Ors." or "S/o Ram Lal".
_NAME_SUFFIX = re.compile(
    rf"""
    ,?\s?(?:&|\band\b)\s?(?:\w+[ ])?(?:ors|anr|others?|another|etc)\b   # "and 3 others"
    | \.\. | … | [ ]-[ ] | {_ROLE}                                      # "...Appellant"
    | \b[sdw]/o\b | \b(?:son|daughter|wife)[ ]of\b                      # a relative
    | \baged\b | \bage\s?[:\d]                                          # an age
    | \b(?:through|thr|rep|represented)\b                               # a representative
    | \bon[ ]\d{{1,2}}[ ]\w+,[ ]\d{{4}}                                 # "on 5 May, 2020"
    | \betc\b
    | \((?:d|dead|died|deceased|since[ ]deceased)\) | \bby[ ]l\.?rs     # "(Dead) by LRs"
    | [ ][)\]]                                                          # a bracket in the margin
    | \b\d{{3}}[ ]?\d{{3}}\b                                            # a postal code
    """,
    re.VERBOSE | re.IGNORECASE,
)
# What comes before a party's name, such as "2. Smt. ".
_NAME_PREFIX = re.compile(
    r"""
    (?:\W*\d{1,3}[.) ]\s?(?=\D))?\W*                            # its number in the list
    (?:(?i:(?:shri|sri|ms)\.\s?|(?:m/s|smt|mrs?)\b\.?\s?))?     # an honorific
    """,
    re.VERBOSE,
)
# Initials after a name that the tagger left out, such as " K.P." in "Anil K.P.,".
_TRAILING_INITIALS = re.compile(r" [A-Z](?:\.? ?[A-Z]){0,2}(?<!\w\w)\.?(?=,|\n)")
# A name that runs on into an address. The group ends at the second comma.
_NAME_AND_ADDRESS = re.compile(r"([^,]*,[^,]*),[^\n]*\n")
# "Coram" introduces the list of judges, so no party comes after it.
_CORAM = re.compile(r"(?im)^coram\b")
# How many lines from "versus" a name may be, since lines such as "...Appellant" come between.
_MAX_LINES_FROM_VERSUS = 4


def find_parties(judgment: NormalizedText, heading: Heading) -> list[Span]:
    """Returns the names of the parties in the heading, each labelled with its side.

    These are the tagged parties. If a side has none, the nearest line with a name on that side of
    "versus" is used.
    """
    if not heading.versus_spans:
        return []
    text, versus = judgment.text, heading.versus_spans[0]
    coram = _CORAM.search(text, heading.versus_spans[-1].end, heading.end)
    found = [
        x
        for x in heading.entities
        if x.label in SIDES
        and x.start < (coram.start() if coram else heading.end)
        and not FOLLOWED_BY_COUNSEL.match(text, x.end)
        and not judgment.line_before(x.start).startswith(("Bench", "Author"))
    ]
    if heading.title:
        found = [x for x in found if x.start > heading.title.end and len(heading.versus_spans) > 1]
    elif len(heading.versus_spans) == 1:
        found = [x._replace(label=SIDES[x.start > versus.start]) for x in found]

    # The lines on each side of "versus", nearest first, for a side that has no tagged party.
    above = [Span(text.rfind("\n", 0, versus.start) + 1, versus.start)]
    below = [judgment.line_after(versus.end)]
    for _ in range(_MAX_LINES_FROM_VERSUS):
        end = max(above[-1].start - 1, 0)
        above.append(Span(text.rfind("\n", 0, end) + 1, end))
        below.append(judgment.line_after(below[-1].end))
    for side, lines in zip(SIDES, (above, below), strict=True):
        if all(x.label != side for x in found):
            found += [x._replace(label=side) for x in lines if _trim_to_name(judgment, x)][:1]
    return sorted(name for x in found if (name := _trim_to_name(judgment, x)))


def _trim_to_name(judgment: NormalizedText, span: Span) -> Span | None:
    """Strips a party's list number, "& Ors." and description. Returns None if no name is left."""
    prefix = _NAME_PREFIX.match(judgment.text, span.start, span.end)
    initials = _TRAILING_INITIALS.match(judgment.text, span.end)
    start, end = prefix.end() if prefix else span.start, initials.end() if initials else span.end
    if address := _NAME_AND_ADDRESS.match(judgment.text, start, end):
        end = address.end(1)
    if suffix := _NAME_SUFFIX.search(judgment.text, start, end):
        end = suffix.start()
    name = judgment.strip(Span(start, end, span.label), " \n,:;(-")
    return name if any(map(str.isupper, judgment.text_of(name))) else None
