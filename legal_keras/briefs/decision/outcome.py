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
_VERDICTS_OF_A_TRIAL = {"acquitted": "other", "convicted": "other"}
_NOTE = re.compile(
    r"(?P<partly_allowed>(?:partly|partially) allowed|allowed (?:in part|partly|partially))"
    r"|(?P<allowed>allowed)|(?P<dismissed>dismissed|rejected)|(?P<disposed>disposed)"
)
_WRIT_CASE = re.compile(r"(?i)writ\s+jurisdiction\s+case")  # a writ petition's name at Patna
_THIS_CASE = re.compile(r"\b(?:[Tt]his|[Tt]hese|present|instant)\s(?=(.{1,40}))", re.DOTALL)
# The next three are matched against the words of an order's subject.
_IN_A_COURT_BELOW = re.compile(
    r"(?:(?!with |and )\S+ )*?(?:before (?!us|me|this)|in the (?:high|trial) court|on the file)"
)
_ONE_OF_SEVERAL = re.compile(
    r"\w\S* (?:nos? |\d|(?:filed|preferred|by|of|from|arising)\b(?! out of this))"
)
_A_PART = re.compile(
    r"\b(?:regards?|respects?|so far|insofar|qua|as against|as to|rest)\b(?! (?:the )?costs?)"
)
# The opening of the registry's record, or of a separate opinion: "I cannot agree with my brother".
_AFTER_THE_JUDGMENT = re.compile(
    r"""
    \([Dd]issenting\) | \bDISSENT | RECORD\s+OF\s+PROCEEDINGS | \nJ\ ?U\ ?D\ ?G\ ?M\ ?E\ ?N\ ?T\s
    | \bI\s[^.]{0,80}? \b(?:agree|concur|differ|dissent|read|reading|perus\w+|gone\s+through)\b
      [^.]{0,120}? \b(?: (?:[Mm]y|[Oo]ur|learned|esteemed)\s+(?:brother|sister|colleague)
                       | Brother | Sister | [Bb]rethren | majority | Chief\s+Justice )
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
    note = " ".join(tokenize(text[start:end]))
    results = [str(result.lastgroup).replace("_", " ") for result in _NOTE.finditer(note)]
    decided = [result for result in results if result != "disposed"] or results or ["other"]
    return [_Order(result, "matter", "", (start, end)) for result in decided if note]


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
            # A bench that is evenly divided sends the case to a larger one.
            referred = [
                x for x in orders if x.result == "referred" and x.span[1] > end - _NEAR_CHARACTERS
            ]
            return _implying_the_result(referred, kinds[0]) or of_the_majority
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
        is_question = text[slice(*span)].rstrip().endswith("?")
        for result, subject, naming in () if is_question else read_orders(words, previous):
            yield _Order(result, subject, " ".join(naming), trim(text, *span))
        previous = words if len(words) > 2 else previous


def _own_kinds(text: str, start: int, end: int) -> list[str]:
    """Returns what the court may call the case before it, the likeliest first.

    The first kind in the heading gets votes, and so does each phrase such as "this appeal".
    """
    votes = Counter[str]()
    heading = tokenize(_WRIT_CASE.sub("petition", text[:_HEADING_CHARACTERS]))
    numbered = [word for word, following in pairwise(heading) if following in ("no", "nos")]
    if kind := _first_kind(heading):
        votes[kind] += 13 if kind == _first_kind(numbered) else 3
    for phrase in _THIS_CASE.finditer(text, start, end):
        if kind := _first_kind(tokenize(phrase[1])[:3]):
            votes[kind] += 3 if end - phrase.start() < _NEAR_CHARACTERS else 1
    own = max(CASE_KINDS, key=lambda kind: votes[kind]) if votes else "trial"
    if own == "appeal":  # Its order may go on to dismiss the petition or the suit below.
        return [own, *(kind for kind in ("petition", "application") if votes[kind] > 1)]
    return [own, "appeal", "petition", "application"]


def _first_kind(words: list[str]) -> str | None:
    kinds = (NOUNS.get(word) for word in words if word not in AMBIGUOUS)
    return next((kind for kind in kinds if kind in CASE_KINDS and kind != "matter"), None)


def _naming_the_case(orders: list[_Order], kinds: list[str]) -> list[_Order]:
    """Returns the final orders on the first of `kinds` that has any, with one for each result."""
    orders = [x for x in orders if x.result in _OUTCOMES and not _IN_A_COURT_BELOW.match(x.words)]
    kind = next((kind for kind in kinds if any(x.subject == kind for x in orders)), None)
    if not (orders := [x for x in orders if x.subject == kind]):
        return []
    near = [x for x in orders if orders[-1].span[0] - x.span[1] < _NEAR_CHARACTERS]
    decided = [x for x in near if x.result not in ("disposed", "other")] or near[-1:]
    whole = [x for x in decided if not (_ONE_OF_SEVERAL.match(x.words) or _A_PART.search(x.words))]
    if not whole:
        last = near[-1].words
        if last.startswith(("appeals ", "petitions ")) and not _ONE_OF_SEVERAL.match(last):
            return near[-1:]  # The court sums up its several orders: "The appeals are disposed of".
        return list({x.result: x for x in decided}.values())
    if partly := [x for x in whole if x.result == "partly allowed"]:
        return partly[-1:]
    same = [x for x in whole if x.result == whole[-1].result]
    # The court's own sentence is a better mention than a reporter's "Appeal allowed."
    sentences = [x for x in same if x.span[1] - x.span[0] > _MAX_NOTE_CHARACTERS] or same
    parts = [x for x in decided if _A_PART.search(x.words) and x.result != whole[-1].result]
    return sentences[-1:] + parts[-1:]


def _implying_the_result(orders: list[_Order], kind: str) -> list[_Order]:
    """Returns an order such as "the judgment is set aside", with the outcome that it implies."""
    verdicts = {"acquitted": "allowed"} if kind in _CHALLENGES else _VERDICTS_OF_A_TRIAL
    for result, outcome in (_IMPLIED | verdicts).items():
        if found := [x for x in orders if x.result == result and x.subject == "decision"]:
            return [found[-1]._replace(result=outcome)]
    return []
