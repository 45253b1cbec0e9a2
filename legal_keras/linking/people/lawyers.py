"""Finds the lawyers whom a judgment names, in its lists of appearances and in its sentences."""

import re
from collections.abc import Iterator

from legal_keras.linking.heading import Heading
from legal_keras.linking.heading.layout import PETITIONER, RESPONDENT
from legal_keras.linking.normalized_text import NormalizedText, Span
from legal_keras.linking.people.name_lists import HONORIFIC, LAWYER, OFFICER, names_in_list

_SIDE = rf"(?i:{PETITIONER}|{RESPONDENT})"
# The end of a list in a law report, such as ", Advs. for the Appellants.".
_END_OF_LIST = re.compile(
    rf"\bfor\s(?:the\s)?(?:{_SIDE}|appearing|(?i:intervene?o?r|state|union))[\s\S]{{0,100}}?(?:(?<![Nn]o)(?<!Nos)\.\n|\Z)"
)
_BEFORE_LIST = re.compile(r"Appearances for Parties|\d\d[^\n]{0,60}\n|\d\d\W*")
_INITIALS_AND_NAME = re.compile(r"(?:[A-Z]\.\s?){1,4}[A-Z][a-z]+(?:\s[A-Z][a-z]+)?")
# A list on one line, such as "Counsel for Applicant :- A. Rao,B. Sen".
_LABELLED_LIST = re.compile(
    rf"(?m)^(?:Counsel for {_SIDE}|{_SIDE} Counsel)s? ?:-? ?(?P<names>[^\n]+)$"
)
# A name in a sentence, such as "Mr. A.K. Rao".
_NAME_WORD = r"(?!Adv|Justice|Senior|Sr\b|Learned|Ld\b|Additional|Addl)[A-Z](?:\.|[A-Za-z'-]*+)"
_NAME = rf"{_NAME_WORD}(?:\s?{_NAME_WORD}){{0,5}}"
_NAME_WITH_HONORIFIC = re.compile(rf"(?=[MSD])\b{HONORIFIC}(?P<name>{_NAME})")
# What follows a lawyer's name, such as ", learned Senior Counsel" or " appearing for".
_AFTER_LAWYER = re.compile(
    rf"""
    ,?\s?\(?{LAWYER}(?![\s-](?:[A-Z][a-z]*\.?,|Commissioner))
    | ,?\s(?:who\s(?:is\s|has\s)?)?(?:appear(?:ing|s|ed)|argu(?:ing|ed))\s(?:for|on\sbehalf)\b
    """,
    re.VERBOSE,
)
# What comes before one, such as "learned counsel for the appellant, Mr. ".
_BEFORE_LAWYER = re.compile(
    rf"""
    (?i:counsel|solicitor\sgeneral|attorney\sgeneral|amicus\scuriae)
    (?:\s(?:appearing\s)?(?:for|on\sbehalf\sof)\s(?:the\s)?(?:{_SIDE}s?|State))?,?\s{HONORIFIC}$
    """,
    re.VERBOSE,
)
# What joins two lawyers, such as " and Ms. " or ", assisted by Mr. ".
_JOINED = re.compile(
    rf"(?:\s(?:and|&)|,?\s(?:(?:duly\s|ably\s)?assisted\sby|(?:along\s?)?with))\s{HONORIFIC}"
)
# What follows the name of one who attends and is no lawyer, such as ", PSI," or " in person".
_AFTER_OFFICER = re.compile(
    rf"""
    [\s,(-]{{1,3}}
    (?:
        {OFFICER}(?=\s?[,()\n]|\s[a-z]|$) | (?:[A-Z]\w+[ ]){{0,3}}Police\sStation | PS[ :]
        | (?:(?:{_SIDE}|party|present|appear\w+)[\s-]){{0,2}}in[\s-]person
    )
    """,
    re.VERBOSE,
)
# What comes before one: a rank that does not look like initials, or a law report's credits.
_BEFORE_OFFICER = re.compile(
    rf"""
    (?: (?<![\w.])(?![A-Z]\.[ ]?[A-Z]\.[ ]?$){OFFICER}[ -] | (?:Verified|prepared)[ ]by:\s )
    {HONORIFIC}?$
    """,
    re.VERBOSE,
)
_STARTS_WITH_RANK = re.compile(rf"(?![A-Z]\.){OFFICER}\s[A-Z][a-z]")


def find_lawyers(judgment: NormalizedText, heading: Heading) -> list[Span]:
    """Returns the names of counsel, without the police officers who are listed with them."""
    text = heading.text
    listed = list(_listed_lawyers(heading))
    taken = {position for name in listed for position in range(name.start, name.end)}
    found = [
        x
        for x in (*judgment.entities_with_label("LAWYER"), *_lawyers_in_sentences(judgment))
        if x.start not in taken and x.end - 1 not in taken
    ]
    return [
        x
        for x in listed + found
        if not _AFTER_OFFICER.match(text, x.end)
        and not _BEFORE_OFFICER.search(judgment.text_before(x.start, 30))
        and not _STARTS_WITH_RANK.match(text, x.start, x.end)
    ]


def _listed_lawyers(heading: Heading) -> Iterator[Span]:
    text = heading.text
    for labelled in _LABELLED_LIST.finditer(text, 0, heading.end):
        yield from names_in_list(text, *labelled.span("names"))
    start = heading.docket.start
    is_new = "Appearances for Parties" in text[start : heading.docket.end]
    for end in _END_OF_LIST.finditer(text, start, heading.docket.end):
        # The first list follows the case's origin.
        start = max([start, *(x.end() for x in _BEFORE_LIST.finditer(text, start, end.start()))])
        names = names_in_list(text, start, end.start())
        # An old report is scanned and has stray words, but there every name has initials.
        yield from (x for x in names if is_new or _INITIALS_AND_NAME.fullmatch(text, *x[:2]))
        start = end.end()


def _lawyers_in_sentences(judgment: NormalizedText) -> list[Span]:
    """Returns the people whom the words around them call counsel, and those joined to them."""
    text = judgment.text
    untagged = (Span(*x.span("name")) for x in _NAME_WITH_HONORIFIC.finditer(text))
    people = sorted(
        [
            *judgment.entities_with_label("OTHER_PERSON", "LAWYER"),
            *(
                x
                for x in untagged
                if not (judgment.label_at(x.start) or judgment.label_at(x.end - 1))
            ),
        ]
    )
    found: list[Span] = []
    for person in reversed(people):
        is_joined = found and _JOINED.fullmatch(text, person.end, found[-1].start)
        if (
            is_joined
            or _AFTER_LAWYER.match(text, person.end)
            or _BEFORE_LAWYER.search(judgment.text_before(person.start, 70))
        ):
            found.append(person)
    return [x for x in found if x.label != "LAWYER"]
