"""Trims a party's name of what a heading puts around it, such as "& Ors." or an address."""

import re

from legal_keras.linking.heading.layout import LABEL_END, PETITIONER, RESPONDENT
from legal_keras.linking.normalized_text import NormalizedText, Span

SIDES = ("PETITIONER", "RESPONDENT")
ROLE = rf"\b(?:{PETITIONER}|{RESPONDENT})"
# What introduces the first side, such as "Petitioner :-" or "B E T W E E N".
FIRST_LABEL = (
    rf"{PETITIONER}(?:{LABEL_END}|[ ]?/s(?=[ ]\w))"
    rf"|(?:{'[ ]?'.join('between')}|in[ ]the[ ]matter[ ]of|parties)\b[ ]?:?-?"
)
# What comes before a party's name, such as "2. Smt. ".
NAME_PREFIX = re.compile(
    rf"""
    \W*(?:\d{{1,3}}\n)?                                             # a page's number
    (?i:{FIRST_LABEL}|{RESPONDENT}(?:{LABEL_END}|[ ]?/s[ ])|\w{{8,12}}[ ]?:-?)?     # a label
    (?:\W*\d{{1,3}}[.)\] ]\s?(?=\D))?\W*                            # its number in the list
    (?i:(?:shri|sri|sh|ms)\.\s?|(?:m/s|smt|mrs?)\b\.?\s?|the\s)?    # an honorific
    """,
    re.VERBOSE,
)
# The start of whatever follows a party's name. The group `end` shows that no address comes first.
NAME_SUFFIX = re.compile(
    rf"""
    (?P<end>
        ,?\s?(?:&|\band\b)\s?(?:\w+\s)?(?:ors|anr|others?|another|etc)\b    # "and 3 others"
        | ,?[ ](?:ors|anr)\b | [ ]&[ ]\d+\b | \betc\b
        | \.\. | … | {ROLE}                                                 # "...Appellant"
    )
    | \b[sdwrc]/o\b | \b(?:son|daughter|wife)\sof\b                         # a relative
    | \baged\b | \bage\s?[:\d-] | ,\s?\d\d\s?y(?:ea)?rs                     # an age
    | \b(?:through|thro?|thru|rept?d?|represented|by\sits)\b                # a representative
    | \b(?:having|residing|resident)\b | \b\d{{3}}[ ]?\d{{3}}\b | \bPAN\b   # an address
    | \((?:d|dead|died|deceased|since\s\w+|now|formerly|previously|earlier)\b
    | \bsince\s(?:deceased|dead) | \b(?:dead\s)?by\sl\.?rs                  # "Dead by LRs"
    | [ ]-[ ](?![IVX\d]+\b) | \((?:by|in[ ]jail)\s
    | [ ][)\]]                                                              # a bracket in a margin
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Initials after a name that the tagger left out, such as " K.P." in "Anil K.P.,".
_TRAILING_INITIALS = re.compile(r" [A-Z](?:\.? ?[A-Z]){0,2}(?<!\w\w)\.?(?=,|\n)")
# A name that runs on into an address. The group ends at the second comma.
_NAME_AND_ADDRESS = re.compile(r"([^,]*,[^,]*),[^\n]*\n")
# What is left over at the end of a name.
_LOOSE_END = re.compile(
    r"""
    (?:
        \s(?:by|and|&) | \([^()]*       # a linking word, or a bracket that is not closed
        | [, ][. ]+ | (?<=[a-z]{5})\.   # a full stop that ends no abbreviation
        | (?<=[a-z]{4})\d               # a footnote's number
    )[\s,]*\Z
    """,
    re.VERBOSE | re.IGNORECASE,
)


def trim_to_name(judgment: NormalizedText, span: Span) -> Span | None:
    """Strips a party's list number, "& Ors." and description. Returns None if no name is left."""
    prefix = NAME_PREFIX.match(judgment.text, span.start, span.end)
    initials = _TRAILING_INITIALS.match(judgment.text, span.end)
    start, end = prefix.end() if prefix else span.start, initials.end() if initials else span.end
    if address := _NAME_AND_ADDRESS.match(judgment.text, start, end):
        end = address.end(1)
    if suffix := NAME_SUFFIX.search(judgment.text, start, end):
        end = suffix.start()
    if loose_end := _LOOSE_END.search(judgment.text, max(start, end - 80), end):
        end = loose_end.start()
    name = judgment.strip(Span(start, end, span.label), " \n,:;(-")
    return name if any(map(str.isupper, judgment.text_of(name))) else None
