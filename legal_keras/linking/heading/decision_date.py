"""Tells the date of the decision from the other dates in a heading and near the signatures."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterator

from legal_keras.linking.heading.dates import find_dates
from legal_keras.linking.heading.layout import Heading
from legal_keras.linking.heading.line_breaks import KANOON_TITLE
from legal_keras.linking.normalized_text import MentionGroup, NormalizedText, Span

# How much each kind of evidence counts. A tie between two dates leaves the date unknown.
_WEIGHTS = {"stated": 6, "stated at the end": 4, "heading": 3, "closing": 3, "title": 2}
_AFTER_HEADING_CHARACTERS = 300  # The date may also stand just below the word "JUDGMENT".
_TAIL_CHARACTERS = 1500
_SIGNATURE_REACH = 200  # A closing date is at most this far from a signature.

_DECISION = r"(?:judge?ment|order|decision|award|pronouncement|disposal|delivery|decree)"
_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
# The words that state the date of the decision, such as "Pronounced on : " or "DATED THIS THE ".
_STATED = re.compile(
    rf"""
    (?:
        # Pronounced in the open court on
        (?:pronounced|delivered|decided|announced|dictated)
            (?:\s(?:in\s(?:the\s)?(?:open\s)?court|by\sme|today|i\.e\.|on|this|the|dated?),?){{0,7}}
        # Date of hearing and judgment
        | dated?\sof\s(?:\w+\s?(?:/|&|and)\s?){{0,2}}(?:final\s|pronounc\w+\s(?:of\s)?)?(?:the\s)?
            {_DECISION}(?:\s?/\s?\w+)?
        # Order Date
        | {_DECISION}\s(?:date|on(?=\s?:))
        # Dated this the
        | dated\s?,?\sthis(?:\s?,)?(?:\sthe)? | \n(?:(?:dated\s)?on\s)?this\sthe | \n(?-i:ON\sTHE)
        # Friday, the
        | {_WEEKDAY}\s?,?\s?(?:this\s)?the
    )
    [\s:.,-]{{0,9}}$
    """,
    re.VERBOSE | re.IGNORECASE,
)
# The label of another date, such as "Reserved on : " or "Date of hearing".
_OTHER_LABEL = re.compile(
    r"""
    reserv | hear(?:d|ing) | argu | \bc\.?a\.?v\b | \bnext
    | \bfil(?:ed|ing) | institut | regist(?:ered|ration) | presentation | receipt
    | (?:up|down)load | \bsign(?:ed|ing) | correct | modif | print | releas | accessed | retrieved
    | impugned | birth | offence
    """,
    re.VERBOSE | re.IGNORECASE,
)
# What may stand before a date that has no label but "Dated", such as "% " or "New Delhi, the ".
_PLAIN_START = re.compile(
    rf"""
    (?:.*(?:\bJ\.?|[)\]]|(?i:judge)))?\W*                               # a signature
    (?:(?:Place\W+)?(?:[A-Z][A-Za-z]+[ ]?){{1,2}}?\W*)??                # a place
    (?i:(?:dated?|dt)\W*(?:on\W*)?)?(?i:{_WEEKDAY}\W*)?(?i:the[ ])?
    """,
    re.VERBOSE,
)
# A label after which the line may go on: "Date : ", or an order sheet's "% " or serial number.
_DATE_LABEL = re.compile(
    r"(?:\d\d?[./] ?)?\W*(?i:dated?\W*:\W*)|% ?|Order No\. ?(?:\d\d?\. )?|(?P<serial>\d\d?[./]? )"
)
# What shows that a sentence or a list goes on after a date.
_GOES_ON = re.compile(r"(?i)[^\w(\[]*(?:\w+\W+){3}|,? (?:of|in|passed|and)\b|,$")
# The end of a line whose sentence goes on in the next.
_UNFINISHED = re.compile(r"(?:\b[a-z]+,?|(?i:\b(?:dated|dt\.?|on|of|from|to|till|by|and)))\n$")
_TIME = re.compile(r",?\s(?:at\s)?\d\d?:\d\d")
# A judge's signature. All but the dotted line may also be in a quotation.
_SIGNATURE = re.compile(
    r"""
    (?=[.…_,JSs])       # a quick test of the first character, for speed
    (?:
        (?P<dotted>[.…_]{2}[ ,]{0,2}C?\.?J) | ,[ ]?C?\.?J\.?[)\]\n] | JUDGE\b | Judge\n | [Ss]d/-
    )
    """,
    re.VERBOSE,
)


def find_decision_date(
    judgment: NormalizedText, heading: Heading, case_numbers: list[MentionGroup]
) -> MentionGroup | None:
    """Returns the date of the decision, named as in "2024-03-14", or None if it is in doubt."""
    years = (re.search(r" of (\d{4})$", number.name) for number in case_numbers)
    year_filed = min((int(year[1]) for year in years if year), default=0)
    kinds: dict[datetime.date, set[str]] = defaultdict(set)
    groups: dict[datetime.date, MentionGroup] = {}
    for kind, span, date in (*_in_heading(heading), *_near_signatures(heading)):
        kinds[date].add(kind)
        groups.setdefault(date, MentionGroup(date.isoformat())).spans.append(span)
    for offset, margin in judgment.margins[:1]:
        if title := KANOON_TITLE.search(margin):
            for span, date in find_dates(margin, *title.span("date")):
                kinds[date].add("title")
                group = groups.setdefault(date, MentionGroup(date.isoformat()))
                group.margins.append((offset + span.start, offset + span.end))
    scores = {date: sum(_WEIGHTS[kind] for kind in found) for date, found in kinds.items()}
    scores = {date: score for date, score in scores.items() if date.year >= year_filed}
    highest = max(scores.values(), default=0)
    best = [date for date, score in scores.items() if score == highest]
    return groups[best[0]] if len(best) == 1 else None


def _in_heading(heading: Heading) -> Iterator[tuple[str, Span, datetime.date]]:
    text = heading.text
    if not heading.end:
        return
    dates = list(find_dates(text, 0, heading.end + _AFTER_HEADING_CHARACTERS))
    for index, (span, date) in enumerate(dates):
        label = _label(text, span.start)
        stated = _STATED.search(label)
        if heading.is_in_title(span.start):
            if heading.title and heading.title.end() == span.end:
                yield "title", span, date
        elif heading.is_about_another_case(span.start) and not (
            stated and _starts_line(label, stated)
        ):
            continue
        elif stated:
            following = dates[index + 1] if index + 1 < len(dates) else None
            is_row = following and re.fullmatch(r"[\s:|]*", text[span.end : following[0].start])
            if following and is_row and _OTHER_LABEL.search(label):
                yield (
                    "stated",
                    *following,
                )  # The labels stand in one row, and the dates in the next.
            elif span.start < heading.end or _starts_line(label, stated):
                yield "stated", span, date
        elif _stands_alone(text, span, label):
            yield "heading", span, date


def _near_signatures(heading: Heading) -> Iterator[tuple[str, Span, datetime.date]]:
    text = heading.text
    signatures = list(_SIGNATURE.finditer(text, heading.end + _AFTER_HEADING_CHARACTERS))
    windows = [
        Span(x.start() - _SIGNATURE_REACH, x.end() + _SIGNATURE_REACH, "signed")
        for x in signatures
        if x["dotted"] or x is signatures[-1]
    ]
    windows += [Span(len(text) - _SIGNATURE_REACH, len(text), "signed")]
    windows += [Span(len(text) - _TAIL_CHARACTERS, len(text))]
    for start, end, is_signed in windows:
        for span, date in find_dates(text, max(start, heading.end), end):
            label = _label(text, span.start)
            stated = _STATED.search(label)
            if stated and (_starts_line(label, stated) or "court" in stated[0].lower()):
                yield "stated at the end", span, date
            elif is_signed and _stands_alone(text, span, label):
                yield "closing", span, date


def _label(text: str, position: int) -> str:
    """Returns the words before a date in its line, and the line above if there are none."""
    lines = text[max(position - 150, 0) : position].split("\n")
    count = 1
    while (
        count < min(len(lines), 4) and len(re.findall(r"[A-Za-z]{3}", "".join(lines[-count:]))) < 2
    ):
        count += 1
    return "\n" + "\n".join(lines[-count:])


def _starts_line(label: str, stated: re.Match[str]) -> bool:
    """Returns whether the words that state a date open their line, and so are in no sentence."""
    before = label[: stated.start()].rpartition("\n")[2]
    is_label = stated[0].lstrip()[:1].isupper()
    return bool(re.fullmatch(rf"(?i)\W*{_DECISION} ", before)) or (
        is_label and not re.search(r"\b[a-z]{2,} $|\($", before)
    )


def _stands_alone(text: str, date: Span, label: str) -> bool:
    """Returns whether a date is in no sentence, and has no label but "Dated" or a place."""
    above, _, before = label.rpartition("\n")
    before = re.sub(r".*[.…] ?J\. ?[(\[].*[)\]]", "", before)  # a signature in the same line
    after = text[date.end : date.end + 40].partition("\n")[0]
    if _TIME.match(text, date.end):
        return False
    if labelled := _DATE_LABEL.fullmatch(before):
        if labelled["serial"]:
            return bool(re.match(r" (?:Heard|The|This|Learned|No) ", after))
        return not re.search(r"(?i)\bsigned", text[max(date.start - 80, 0) : date.start])
    is_sentence = re.search(r"(?i:\b(?:on|of|in|from|order|judgment)\b)|\bd(?:ated|t)", before)
    if is_sentence or _OTHER_LABEL.search(before) or not _PLAIN_START.fullmatch(before):
        return False
    is_labelled_above = _OTHER_LABEL.search(above) and not re.search(r"\d|\.$", above)
    continues = _UNFINISHED.search(
        text, max(date.start - len(before) - 30, 0), date.start - len(before)
    )
    return not (is_labelled_above or continues or _GOES_ON.match(after))
