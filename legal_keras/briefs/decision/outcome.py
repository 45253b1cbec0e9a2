"""Tells how a case ended, from the court's own final order or from a law report's note of it."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from legal_keras.briefs.decision.law_report import LawReport
from legal_keras.briefs.decision.lexicon import AMBIGUOUS, CASE_KINDS, NOUNS, tokenize
from legal_keras.briefs.decision.orders import read_orders
from legal_keras.briefs.decision.prose import Span, split_at_stops, trim
from legal_keras.linking.items import Item

# The order is looked for in the last third of a judgment, within these limits in characters.
_MIN_ENDING, _MAX_ENDING = 5000, 20_000
_HEADING_CHARACTERS = 1500
_MAX_NOTE_CHARACTERS = 25
_NEAR_CHARACTERS = 1500  # Orders that are this near to the last one belong with it.

_CHALLENGES = ("appeal", "petition")
_WON = ("allowed", "partly allowed")
_OUTCOMES = (*_WON, "dismissed", "disposed", "other")
# What it implies if no order names the case. The first that a judgment has decides.
_IMPLIED = {
    "referred": "other",
    "modified": "partly allowed",
    "reversed": "allowed",
    "upheld": "dismissed",
}
_THIS_CASE = re.compile(r"\b(?:[Tt]his|[Tt]hese|present|instant)\s(?=(.{1,40}))", re.DOTALL)
# The next three are matched against the words of an order's subject.
_IN_A_COURT_BELOW = re.compile(r"\bbefore (?!us|me|this)|\bin the (?:high|trial) court|on the file")
_ONE_OF_SEVERAL = re.compile(
    r"\w\S* (?:nos? |\d|(?:filed|preferred|by|of|from|arising)\b(?! out of this))"
)
_A_PART = re.compile(
    r"\b(?:regards?|respects?|so far|insofar|qua|as against|as to (?!cost)|rest)\b"
)
# The opening of the registry's record, or of a separate opinion: "I cannot agree with my brother".
_AFTER_THE_JUDGMENT = re.compile(
    r"""
    \([Dd]issenting\) | \bDISSENT | RECORD\s+OF\s+PROCEEDINGS
    | \bI\s[^.]{0,80}? \b(?:agree|concur|differ|dissent|read|reading|perus\w+|gone\s+through)\b
      [^.]{0,120}? \b(?:[Bb]rother|[Ss]ister|[Bb]rethren|colleague|majority|Chief\s+Justice)
    """,
    re.VERBOSE,
)
_OF_THE_WHOLE_BENCH = re.compile(r"(?i:\bmajority\b)|BY\s+(?:THE\s+)?COURT|OF\s+THE\s+COURT")


class _Order(NamedTuple):
    """An order of `read_orders`, and its sentence."""

    result: str
    subject: str
    words: str
    span: Span


def find_outcome(text: str, unquoted: str, report: LawReport) -> Item | None:
    """Returns how the case ended, with the order as its mention, or None if that cannot be told.

    Connected cases that end differently give "other", with a mention for each order.

    Args:
        text: The document.
        unquoted: The same, with its quotations blanked.
        report: Its parts.
    """
    orders = _court_orders(text, unquoted, *report.judgment)
    printed = _printed_orders(text, *report.result) if report.result else []
    if not (printed or orders):
        return None
    name = _name(printed or orders)
    # A report's note is the answer, and the court's own words are shown first if they agree.
    mentions = [*printed, *(orders if orders and _name(orders) == name else [])]
    return {"name": name, "mentions": [list(x) for x in sorted({x.span for x in mentions})]}


def end_of_opinion(text: str, position: int, end: int) -> int:
    """Returns where the next separate opinion or the registry's record starts, or else `end`."""
    opening = _AFTER_THE_JUDGMENT.search(text, position, end)
    return opening.start() if opening else end


def _name(orders: list[_Order]) -> str:
    results = {order.result for order in orders}
    if len(results) == 1:
        return orders[0].result
    if results <= set(_WON) or any(_A_PART.search(order.words) for order in orders):
        return "partly allowed"
    return "other"


def _printed_orders(text: str, start: int, end: int) -> list[_Order]:
    """Reads a note such as "Appeal No. 12 allowed; Appeal No. 13 dismissed"."""
    words = tokenize(note := text[start:end])
    results = re.findall(
        r"partly allowed|allowed in part|allowed|dismissed|disposed", " ".join(words)
    )
    results = [x.replace("allowed in part", "partly allowed") for x in results]
    decided = [x for x in results if x != "disposed"] or results or ["other"] * bool(note)
    return [_Order(result, "matter", "", (start, end)) for result in decided]


def _court_orders(text: str, unquoted: str, start: int, end: int) -> list[_Order]:
    """Returns the orders that decide the case. Those of a separate opinion do not."""
    kinds = _own_kinds(unquoted, start, end)
    ending = max(start, end - min(max((end - start) // 3, _MIN_ENDING), _MAX_ENDING))
    orders = list(_orders(text, unquoted, ending, end))
    last = _naming_the_case(orders, kinds)
    if last and _OF_THE_WHOLE_BENCH.search(text, last[-1].span[0], last[-1].span[1]):
        return last[-1:]
    since = start
    for opening in _AFTER_THE_JUDGMENT.finditer(unquoted, start, end):
        since = max(since, opening.start() - 2 * _NEAR_CHARACTERS)
        before = list(_orders(text, unquoted, since, opening.start()))
        if of_the_majority := _naming_the_case(before, kinds):
            return of_the_majority
        since = opening.end()
    closing = [order for order in orders if order.span[1] > end - _MIN_ENDING]
    if not last and any(order.result == "adjourned" for order in closing):
        return []
    found = last or _implying_the_result(closing, kinds[0]) or _naming_the_case(closing, CASE_KINDS)
    if found or kinds[0] not in _CHALLENGES:
        return found
    # A court may give its order first, and its reasons after.
    return _naming_the_case(list(_orders(text, unquoted, start, ending)), kinds[:1])


def _orders(text: str, unquoted: str, start: int, end: int) -> Iterator[_Order]:
    previous: list[str] = []
    for span in split_at_stops(text, start, end):
        words = tokenize(unquoted[slice(*span)])
        for result, subject, naming in read_orders(words, previous):
            yield _Order(result, subject, " ".join(naming), trim(text, *span))
        previous = words if len(words) > 2 else previous


def _own_kinds(text: str, start: int, end: int) -> list[str]:
    """Returns what the court may call the case before it, the likeliest first."""

    def first_kind(words: list[str]) -> list[str]:
        return [NOUNS[x] for x in words if NOUNS.get(x) in CASE_KINDS[:-1] and x not in AMBIGUOUS][
            :1
        ]

    heading = tokenize(text[:_HEADING_CHARACTERS])
    numbered = [word for word, following in pairwise(heading) if following in ("no", "nos")]
    votes = Counter(first_kind(heading) * 3)
    votes.update(first_kind(numbered) * (10 if first_kind(numbered) == first_kind(heading) else 0))
    for phrase in _THIS_CASE.finditer(text, start, end):
        weight = 3 if end - phrase.start() < _NEAR_CHARACTERS else 1
        votes.update(first_kind(tokenize(phrase[1])[:3]) * weight)
    own = max(CASE_KINDS[:-1], key=lambda kind: votes[kind]) if votes else "trial"
    if own == "appeal":  # Its order may go on to dismiss the petition or the suit below.
        return [own, *(kind for kind in CASE_KINDS[1:3] if votes[kind] > 1)]
    return [own, *CASE_KINDS[:3]]


def _naming_the_case(orders: list[_Order], kinds: list[str]) -> list[_Order]:
    """Returns the final orders on the first of `kinds` that has any, with one for each result."""
    orders = [x for x in orders if x.result in _OUTCOMES and not _IN_A_COURT_BELOW.search(x.words)]
    kind = next((kind for kind in kinds if any(x.subject == kind for x in orders)), None)
    if not (orders := [x for x in orders if x.subject == kind]):
        return []
    near = [x for x in orders if orders[-1].span[0] - x.span[1] < _NEAR_CHARACTERS]
    decided = [x for x in near if x.result not in ("disposed", "other")] or near[-1:]
    whole = [x for x in decided if not (_ONE_OF_SEVERAL.match(x.words) or _A_PART.search(x.words))]
    if (
        not whole
        and near[-1].words.startswith(("appeals ", "petitions "))
        and not _ONE_OF_SEVERAL.match(near[-1].words)
    ):
        return near[-1:]  # The court sums up its several orders: "The appeals are disposed of".
    if whole:
        partly = [x for x in whole if x.result == "partly allowed"]
        parts = [x for x in decided if _A_PART.search(x.words) and x.result != whole[-1].result]
        # The court's own sentence is a better mention than a reporter's "Appeal allowed."
        same = [x for x in whole if x.result == whole[-1].result]
        fullest = [x for x in same if x.span[1] - x.span[0] > _MAX_NOTE_CHARACTERS] or same
        return partly[-1:] or [fullest[-1], *parts[-1:]]
    return list({x.result: x for x in decided}.values())


def _implying_the_result(orders: list[_Order], kind: str) -> list[_Order]:
    """Returns an order such as "the judgment is set aside", with the outcome that it implies."""
    verdicts = (
        {"acquitted": "allowed"}
        if kind in _CHALLENGES
        else {"acquitted": "other", "convicted": "other"}
    )
    for result, outcome in (_IMPLIED | verdicts).items():
        if found := [x for x in orders if x.result == result and x.subject == "decision"]:
            return [found[-1]._replace(result=outcome)]
    return []
