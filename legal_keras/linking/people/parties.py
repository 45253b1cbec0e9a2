"""Finds the petitioners and respondents that a judgment's heading names."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from legal_keras.linking.heading.case_numbers import CASE_NUMBER
from legal_keras.linking.heading.dates import find_dates
from legal_keras.linking.heading.layout import RESPONDENT, Heading
from legal_keras.linking.normalized_text import NormalizedText, Span
from legal_keras.linking.people.party_names import (
    FIRST_LABEL,
    NAME_PREFIX,
    NAME_SUFFIX,
    ROLE,
    SIDES,
    trim_to_name,
)
from legal_keras.linking.people.party_tables import parties_in_table

# What follows a lawyer's name, such as ", Sr. Adv." or " for the appellant".
FOLLOWED_BY_COUNSEL = re.compile(r"(?i)[\s.…,]*+(?:for\b|(?:\w+\.? ){0,2}(?:adv|a\.g\b|counsel))")

# A line of the heading that is not about a party.
_OTHER_LINE = re.compile(
    rf"""
    # The court and the case
    \W*(?:(?:in|before)[ ]the\b | at[ ]\w+\W*$ | (?:\w+[ ]){{1,2}}side\W*$ | (?:court|cnr)[ ]?n[ou])
    | \W*(?:(?:along[ ]?)?with\W*$ | in$ | assessment[ ]year | a\.?y\b)
    | .*(?:jurisdiction | \bbench\b | \bINSC\b | S\.C\.R\. | \bnos?[(s).\s_…]*of[ ]\d{{4}})
    | .*\b(?:appeal|petition|case|suit|application)s?\b.*\bnos?\b
    # The bench and counsel
    | \W*(?:before\b | coram\b | present\b | (?:the[ ])?hon(?:'?ble|ou?rable))
    | \W*(?:m\w+\.?[ ]?)?justice\b(?!.*\bors) | .*\b(?:jj?\.|member)\W*$
    | \W*(?:appearance | counsel\b | for[ ](?:the[ ])?{ROLE})
    # The questions about reporting, and the judgment's start
    | \W*(?:(?:non.?)?reportable | whether\b | (?:yes|no)\W*$) | .*\?$
    | \W*(?:oral[ ])?(?:j[ ]?u[ ]?d[ ]?g[ ]?(?:e[ ]?)?m | o[ ]?r[ ]?d[ ]?e[ ]?r\W*$)
    # Any other label, or a rule
    | \W*(?!{ROLE}|through|re\b|in[ ]re\b)\w[\w ./']{{1,30}}: | [-=_*. ]{{5,}}$
    """,
    re.VERBOSE | re.IGNORECASE,
)
_FIRST_LABEL_LINE = re.compile(
    rf"(?im)^(?<!for the\n)(?<!for\n)(?!in[ ]the|parties)(?:{FIRST_LABEL})"
)
_ROLE_LINE = re.compile(rf"(?i)\W*{ROLE}")
# The last line of what comes before a side: a label, or another case's parties.
_ENDS_A_PART = re.compile(rf"(?i)(?:{FIRST_LABEL})|[^/]*{RESPONDENT}s?\W*$")
_COURT = re.compile(r"(?i)\b(?:court|tribunal|commission|forum)s?\b")
_WRAPPED_BRACKET = re.compile(r"[(\[][^()\[\]\n]{0,90}\n[^()\[\]\n]{0,60}\)?[)\]](?=\n)")
_AFTER_THE_PARTIES = re.compile(r"(?i)coram|(?:judge?ment|order)\W*$|j u d|o r d|for the ")
# What a table's columns may put before a name: counsel, or a citation.
_NOT_A_NAME = re.compile(r"(?i)by\W|\d{4} S\.?C")
# A line that names a party's counsel, as in "BY PUBLIC PROSECUTOR SRI. RAO".
_BY_COUNSEL = re.compile(r"(?i)\(?by\b.{0,60}\b(?:prosecutor|pleader|adv\w*|counsel)\b")
_ADDRESS = re.compile(
    r"""
    (?<!-)(?<!-[ ])\b\d
    | \b(?:road|street|marg|lane|nagar|colony|village|district|distt?|taluka?|tehsil|post|near|at)\b
    | \b(?:floor|house|bhawan|bhavan|building|office|occ\w*|resid\w+|major|adult)\b
    | \b(?:suspended|proprietor|partner)\b
    """,
    re.VERBOSE | re.IGNORECASE,
)
# A line break within a name, such as the one after "STATE OF" or before "PVT. LTD.".
_WRAP = re.compile(
    r"""
    (?:(?<=\bof)|(?<=\band)|(?<=\bfor)|(?<=\bthe)|(?<=\bincome)|(?<=[&@]))\n
    | (?<!,)\n(?=[&@] | (?:of|and|pvt|private|co|company|corporation)\b)
    | (?<!,)\n(?=(?:(?![ ]of[ ])[^\d\n]){0,40}\b(?:ltd|limited)\b)
    """,
    re.VERBOSE | re.IGNORECASE,
)
# A page's header that names the case, such as "MACT no. 244/23 Ajay Rao".
_NUMBERED = re.compile(r"(?i)\bno\.?[ ]?\d+/\d")
_NEXT_IN_LIST = re.compile(r"\n\W?\d{1,3}[.) ]")
# A line's end that completes a company's name, unless its workers' union is meant.
_COMPANY_END = re.compile(
    r"(?i)\b(?:ltd|limited)\b[.,]*(?=\n(?!\(|.*(?:employee|work|staff|union)))"
)
# "Coram" introduces the list of judges, so no party comes after it.
_CORAM = re.compile(r"(?im)^coram\b")
_IN_RE = re.compile(r"(?im)^in[ ]re\b")
_MAX_NAME_LINES = 10
_MAX_SIDE_LINES = 60  # The first party is looked for this far above "versus".


def find_parties(judgment: NormalizedText, heading: Heading) -> list[Span]:
    """Returns the names of the parties in the heading, in order, each labelled with its side.

    The first party on each side of each case is read from the layout, and the others are those
    that the tagger marks. If the heading names none, they are read from the publisher's title.
    """
    first = list(_first_parties(judgment, heading)) or list(parties_in_table(judgment, heading))
    found = sorted(first + list(_other_parties(judgment, heading, first)))
    for side, group in zip(SIDES, ("first", "second"), strict=True):
        if heading.title and all(x.label != side for x in found):
            name = trim_to_name(judgment, Span(*heading.title.span(group), side))
            found += [name] if name else []
    if not found and (in_re := _IN_RE.search(heading.text, 0, heading.end)):
        name = _name_from(judgment, heading, in_re.start(), heading.end, SIDES[0])
        found += [name] if name else []
    return sorted(found)


def _first_parties(judgment: NormalizedText, heading: Heading) -> Iterator[Span]:
    """Yields the first party on each side of each "versus"."""
    previous_end = heading.title.end() if heading.title else 0
    ends = [*(x.start for x in heading.versus_spans), heading.end][1:]
    for versus, end in zip(heading.versus_spans, ends, strict=True):
        start = _start_of_first_side(heading, previous_end, versus.start)
        petitioner = _name_from(judgment, heading, start, versus.start, SIDES[0])
        respondent = _name_from(judgment, heading, versus.end, end, SIDES[1])
        yield from filter(None, (petitioner, respondent))
        previous_end = respondent.end if respondent else versus.end


def _start_of_first_side(heading: Heading, limit: int, versus: int) -> int:
    """Returns where the first side starts: at its label, or below the last line about the case."""
    text = heading.text
    if label := _FIRST_LABEL_LINE.search(text, limit, versus):
        return label.start()
    line = heading.line_at(versus)
    if numbers := list(CASE_NUMBER.finditer(text, max(line.start, limit), versus)):
        return numbers[-1].end()
    # An address may look like a line about the case, so the search starts at a tagged party.
    number = CASE_NUMBER.search(text, limit, versus)
    first, last = (
        bisect_left(heading.entities, (x,)) for x in (number.end() if number else limit, versus)
    )
    tagged = (heading.line_at(x.start) for x in heading.entities[first:last] if x.label == SIDES[0])
    line = next((x for x in tagged if not _is_other_line(heading, x)), line)
    has_name = bool(re.search("[A-Z]", text[line.start : min(line.end, versus)]))
    start = max(line.start, limit)
    for _ in range(_MAX_SIDE_LINES):
        if start == 0 or (line := heading.line_at(start - 1)).start < limit:
            break
        words = text[line.start : line.end]
        # Below the case's number, a court is a party unless it is in a sentence.
        is_below = number and number.end() <= line.start and " the " not in words
        is_court = _COURT.search(words) and not is_below
        if has_name and (is_court or _is_other_line(heading, line) or _ENDS_A_PART.match(words)):
            break
        has_name = has_name or bool(re.search("[A-Z]", words) and not _ROLE_LINE.match(words))
        start = line.start
    # The line about the case may end in a bracket that is wrapped, as in "(INTERIM\\nRELIEF)".
    bracket = _WRAPPED_BRACKET.search(text, heading.line_at(max(start - 1, 0)).start, versus)
    return bracket.end() if bracket and bracket.start() < start < bracket.end() else start


def _is_other_line(heading: Heading, line: Span) -> bool:
    """Returns whether a line is about the court, the case, a date or counsel, and not a party."""
    words = heading.text[line.start : min(line.end, line.start + 200)]
    numbers = CASE_NUMBER.finditer(
        heading.text, max(line.start - 20, 0), line.start + len(words) + 20
    )
    return bool(
        _OTHER_LINE.match(words)
        or any(line.overlaps(Span(*x.span())) for x in numbers)
        or heading.is_about_another_case(line.start + 1)
        or (len(words) < 60 and any(find_dates(words, 0, len(words))))
    )


def _name_from(
    judgment: NormalizedText, heading: Heading, start: int, limit: int, side: str
) -> Span | None:
    """Returns the first name in `text[start:limit]`, with the lines that it is wrapped onto."""
    text = heading.text
    for _ in range(_MAX_NAME_LINES):  # Skip the lines with no name, such as "...Appellant".
        prefix = NAME_PREFIX.match(text, start, limit)
        start = prefix.end() if prefix else start
        end = min(heading.line_at(start).end, limit)
        if start >= limit or _AFTER_THE_PARTIES.match(text[start:end]):
            return None
        is_other = _NOT_A_NAME.match(text[start:end]) or CASE_NUMBER.search(text, start, end)
        if not is_other and trim_to_name(judgment, Span(start, end)):
            break
        start = end
    else:
        return None
    ends = [end]
    while len(ends) < _MAX_NAME_LINES and ends[-1] + 1 < limit:
        line = heading.line_at(ends[-1] + 1)
        if _NEXT_IN_LIST.match(text, ends[-1]) or _is_other_line(heading, line):
            break
        if _BY_COUNSEL.match(text, line.start):
            break
        ends.append(min(line.end, limit))
    suffix = NAME_SUFFIX.search(text, start, ends[-1])
    end = suffix.start() if suffix else ends[-1]
    if not (suffix and re.search(r"(?i)ors|anr|other", suffix[0])):
        # Nothing says that all these lines are one name, so they may be an address.
        commas = text[start:end].rstrip(" ,\n").count(",\n")
        has_address = _ADDRESS.search(text, ends[0], end) or commas > bool(suffix and suffix["end"])
        if has_address or (not suffix and len(ends) == _MAX_NAME_LINES):
            end = next((x for x in ends if not _WRAP.match(text, x)), ends[-1])
        if (company := _COMPANY_END.search(text, start, end + 60)) and company.end() < end:
            end = company.end()
    return trim_to_name(judgment, Span(start, end, side))


def _other_parties(judgment: NormalizedText, heading: Heading, first: list[Span]) -> Iterator[Span]:
    """Yields the tagged parties that come after a first party, each on that party's side."""
    if not heading.versus_spans:
        return
    coram = _CORAM.search(heading.text, heading.versus_spans[-1].end, heading.end)
    for entity in heading.entities:
        index = bisect_left(first, (entity.end,))
        if (
            entity.label in SIDES
            and index > 0
            and first[index - 1].end <= entity.start < (coram.start() if coram else heading.end)
            and not CASE_NUMBER.search(heading.text, entity.start, entity.end)
            and not _NUMBERED.search(heading.text, entity.start, entity.end)
            and not FOLLOWED_BY_COUNSEL.match(heading.text, entity.end)
            and (name := trim_to_name(judgment, entity._replace(label=first[index - 1].label)))
        ):
            yield name
