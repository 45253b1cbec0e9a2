"""Finds the questions that a judgment decides."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from legal_keras.briefs.decision.law_report import LawReport
from legal_keras.briefs.decision.prose import choose_within, plain, split_at_stops, trim
from legal_keras.data.sentences import Sentence

_MAX_WORDS, _MAX_ISSUES, _MIN_WORDS = 350, 8, 6

# The court says what it must decide, as in "The short question for our consideration is whether".
_STATES_AN_ISSUE = re.compile(
    r"""
    \b(?:questions?|issues?|points?|controversy)\b [^.?]{0,90}? \b(?:
        for\ (?:\w+\ ){0,2}(?:consideration|determination|decision|adjudication)
        | (?:to\ be|falls\ to\ be)\ (?:decided|considered|determined|answered|adjudicated)
        | (?:in|by)\ (?:this|these|the\ present|the\ instant)\ (?:\w+\ ){0,2}?
          (?:appeal|petition|batch|reference)s?
        | before\ (?:us|me|this\ court)
    )\b
    | \b(?:question|issue|point)s?\ involved\b
    | \b(?:we\ are|i\ am)\ (?:\w+\ )?(?:called\ upon|required)\ to\ (?:decide|consider|determine)
    | \b(?:appeal|petition|case)s?\ (?:raises?|involves?)\ (?:\S+\ ){0,5}(?:questions?|issues?)
    | \bthe\ (?:short|only|sole|main|core|moot|principal|seminal|central)\ (?:question|issue|point)
    | (?:aris|ari?ose|fall|fram|formulat|refer|admit|consider|determin|decid|rais|involv)
      [^.?]{0,90}? \bfollowing\ (?:\w+\ ){0,3}(?:question|issue|point)
    | \bfollowing\ (?:\w+\ ){0,3}(?:question|issue|point)s?\b [^.?]{0,60}?
      (?:aris|arose|fall|fram|formulat|refer|consider|determin|rais|emerg)
    """,
    re.IGNORECASE | re.VERBOSE,
)
_ASKS = re.compile(r"(?i)\bwhether\b|\?\W*$|\bis,? (?:as to )?(?:what|when|which|how|who)\b")
# As in "The controversy relates to the rent", but not "The issues are as follows:".
_NAMES_THE_SUBJECT = re.compile(
    r"""
    (?:^|,\ )the\ (?:\w+\ ){0,2}(?:question|issue|point|controversy|dispute)s?\b [^.]{0,120}?
    (?<!\bit)\ (?:is|are|relates?|pertains?|concerns?|revolves?|turns?)\b
    (?!\W*$|\ as\ under|\ as\ follows|\ the\ following)
    """,
    re.IGNORECASE | re.VERBOSE,
)
_IS_A_QUESTION = re.compile(
    r"(?i)^\W*(?:(?:issue|point|question)\W+(?:no\W+)?\w{1,4}\W+)?whether\b|\?\W*$"
)
# An issue of a court below or of a precedent, as in "The trial court framed the following issues".
_OF_ANOTHER_COURT = re.compile(
    r"""
    \b(?:court|judge|tribunal|bench|arbitrator|commission)(?<!this\ court)\b [^.?]{0,60}?
        \b(?:framed|formulated|posed|settled|considered)\b
    | \b(?:framed|formulated|settled)\ by\ the\b
    | (?<!\bwe)(?<!\bI)(?<!have)(?<!this\ court)\ (?:framed|formulated)\ the\ following
    | \b(?:question|issue|point)s?\b [^.?]{0,70}?
        \b(?:was|were(?!\ framed|\ referred|:)|arose|fell|supra|before\ the)\b
    | \bin\ (?:that|the\ said)\ case\b | \(supra\),\ (?:the|this)\b
    """,
    re.IGNORECASE | re.VERBOSE,
)
_IS_NO_ISSUE = re.compile(
    r"(?i)\b(?:submit(?:s|ted)|contend(?:s|ed)|argue[sd]|res.integra|answered|(?:kept|left) open"
    r"|no (?:substantial )?question)\b"
)
# The form that some courts print, as in "Whether Reporters of local papers may see the judgment?"
_FORM = re.compile(
    r"(?i)\bwhether (?:\S+ ){0,6}(?:reporters?|digest|speaking|reportable|fair copy|circulated)\b"
    r"|their lordships wish|this case involves a substantial question of law as to"
)
_FRAGMENT = re.compile(r"^(?:[a-z]|And )|:[ -]*$")
_WHETHER = re.compile(r"(?i)\bwhether\b")
_BETWEEN_QUESTIONS = re.compile(r";(?=\s+(?:and\s+)?(?:[A-Z]|whether|can\b|\(\w{1,4}\)\s+[A-Z]))")
_HAS_A_CUE = re.compile(r"(?i)whether|question|issue(?!d)|point(?!e)|controversy|called\s|\?")
_NOT_THE_COURTS_ROLES = ("ARG_", "PRE_", "RLC", "STA")


def find_issues(
    text: str, unquoted: str, sentences: Sequence[Sentence], report: LawReport
) -> list[Sentence]:
    """Returns the sentences that state the questions for decision, each labelled "ISSUE".

    A law report's "Issue for Consideration" is taken as it is printed. Otherwise they are the
    sentences that the role model labels so, and those in which the court says what it must decide.
    """
    if report.issue:
        return _printed_issues(text, *report.issue)
    candidates = sorted(_candidates(text, unquoted, sentences), key=lambda x: -x[0])
    chosen = choose_within(text, [x for _, x in candidates], _MAX_WORDS, _MAX_ISSUES)
    return [replace(sentence, label="ISSUE") for sentence in chosen]


def _printed_issues(text: str, start: int, end: int) -> list[Sentence]:
    """Splits a report's statement into its questions, and leaves out any facts before them."""
    spans = []
    for first, last in split_at_stops(text, start, end):
        cuts = [cut.end() for cut in _BETWEEN_QUESTIONS.finditer(text, first, last)]
        spans += [trim(text, *span) for span in pairwise([first, *cuts, last])]
    asking = [first for first, last in spans if _HAS_A_CUE.search(text, first, last)]
    has_facts = text[spans[0][1] - 1] == "."
    if has_facts and not asking:  # It only tells the dispute, and its parts make no sense alone.
        spans = [trim(text, start, end)]
    since = asking[0] if has_facts and asking else start
    return [Sentence(first, last, "ISSUE") for first, last in spans if since <= first < last]


def _candidates(
    text: str, unquoted: str, sentences: Sequence[Sentence]
) -> Iterator[tuple[int, Sentence]]:
    """Yields each issue with a score: a point for its role, and a point for its wording."""
    list_is_own: bool | None = None  # whose questions the last sentence announced, if any
    for sentence in sentences:
        is_labelled = sentence.label == "ISSUE"
        if not _HAS_A_CUE.search(text, sentence.start, sentence.end):
            is_a_number = sentence.end - sentence.start < 15
            list_is_own = list_is_own if is_labelled or is_a_number else None
            continue
        start, end = trim(text, sentence.start, sentence.end)
        words = plain(text[start:end])
        if list_is_own is not None and _IS_A_QUESTION.search(words):
            score = list_is_own * (1 + is_labelled)
        else:
            framing = _WHETHER.split(plain(unquoted[start:end]))[0]
            is_stated = bool(_STATES_AN_ISSUE.search(framing))
            is_own = not (
                unquoted[start].isspace()
                or _OF_ANOTHER_COURT.search(framing)
                or _IS_NO_ISSUE.search(framing)
                or sentence.label.startswith(_NOT_THE_COURTS_ROLES)
            )
            list_is_own = is_own if is_stated else None
            asks = _ASKS.search(words) or (is_labelled and _NAMES_THE_SUBJECT.search(words))
            score = (is_stated + is_labelled) if is_own and asks else 0
        is_whole = _WHETHER.match(words) or not _FRAGMENT.search(words)
        if score and is_whole and len(words.split()) >= _MIN_WORDS and not _FORM.search(words):
            yield score, sentence
