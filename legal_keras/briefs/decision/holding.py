"""Finds a judgment's holding: the reasons for its decision, and its ruling."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from legal_keras.briefs.decision.law_report import LawReport
from legal_keras.briefs.decision.outcome import end_of_opinion
from legal_keras.briefs.decision.prose import Span, choose_within, plain, split_at_stops, trim
from legal_keras.data.sentences import Sentence
from legal_keras.linking.items import Item

_RULING_WORDS, _RULING_SENTENCES = 150, 4
_REASON_WORDS, _REASON_SENTENCES = 220, 4
_PRINTED_WORDS, _MIN_WORDS_OF_A_HEADNOTE = 400, 50
_MIN_WORDS = {"RPC": 4, "RATIO": 10}

# The court states its conclusion, as in "We are, therefore, of the view that".
_CONCLUDES = re.compile(
    r"""\b(?:
        (?:we|I),?\ (?:\S+\ ){0,4}?(?:hold|find|conclude|declare|answer|have\ no\ hesitation)
        | (?:we|I)\ (?:\S+\ ){1,4}?of\ the\ (?:\w+\ )?(?:view|opinion)
        | this\ court\ (?:is\ of\ the\ (?:\w+\ )?(?:view|opinion)|holds|concludes)
        | in\ (?:our|my)\ (?:\w+\ )?(?:view|opinion)
        | it\ is\ (?:\S+\ )?held\ that
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_MAY_CONCLUDE = re.compile(r"hold|held|find|conclude|declare|answer|hesitation|view|opinion")
_JUDGES = re.compile(
    r"(?i)\b(?:therefore|thus|hence|erred|error|justified|rightly|sustain\w*|failed to|entitled)\b"
)
# A sentence that opens so makes little sense without the one before it.
_LEANS_BACK = re.compile(r"(?:However|But|That|Such|Any such|He|She|They|Similarly|It is also)\b")
_GRANTS_RELIEF = re.compile(
    r"(?i)(?<!was )(?<!were )\b(?:aside|quash|restor|remand|remit|acquit|convict|sentenc|modif"
    r"|affirm|uph[eo]ld|confirm|decree|releas|entitled|answer|enhanc|dismiss|at liberty forthwith"
    r"|(?:is|are|stands?) (?:\w+ )?allowed(?! to))"
)
_STATES_THE_RESULT = re.compile(r"(?i)\b(?:allow|dismiss|dispos|succeed|fail|reject)")
_DIRECTS = re.compile(r"(?i)\b(?:direct(?:s|ed)?|shall (?:pay|be paid)|(?:we|I) hold|declared?)\b")
# What every order says, and what follows the signatures.
_ROUTINE = re.compile(
    r"""
    \b(?:pending|connected|miscellaneous|interlocutory|interim)\b [^.]{0,60}
        \b(?:disposed|closed|vacated)\b
    | \b(?:applications?|petitions?)\W+(?:s\W+)?if\ any\b
    | \bcosts?\b | \bcop(?:y|ies)\ of\ (?:this|the)\ (?:order|judge?ment) | \bregistry\b
    | \b(?:bail.?bonds?|sureties)\b [^.]{0,60} \b(?:discharged|cancelled)
    | \brecords?\b [^.]{0,60} \b(?:sent|transmitted|returned|remitted)\b | \bsend\ (?:back|down|the)
    | \bdecree\b [^.]{0,20} \b(?:drawn|prepared)\b | \bdraw\ (?:up\ )?(?:the\ )?decree
    | \bexpress\w*\ (?:any|no)\ (?:opinion|view) | \bappreciation\b | \border(?:ed)?\ accordingly\b
    | \b(?:make\ it|made)\ clear\b | \bwe\ (?:\w+\ ){0,2}(?:clarify|hope)\b
    | \bI\.?A\.?\ ?No | ^If\b
    | \bis\ clarified\b | ^(?:it\ is\ the\ contention|(?:the\ )?learned\ (?:\w+\ )?counsel)
    | \bleave\ (?:is\ )?granted\b | \bdelay\ (?:is\ )?condoned\b | \bfollowing\W*(?:order\W*)?$
    | \bopen\ court\b | \bdictated\b | \bsigned\ (?:\S+\ )?(?:order|judgment) | \bsd/-
    | [.…]{4} | \b(?-i:C?JI?)\.?\)?$
    """,
    re.IGNORECASE | re.VERBOSE,
)
_DECIDES = re.compile(r"(?i)^(?!if\b).*\b(?:set aside|quashed|we hold)\b")
_SIGNATURE = re.compile(r"[.…][ .…]{3,200}+C?JI?\b|\b[Ss]d/-")
_DASH = re.compile(r"\s[\u2013\u2014-]\s")
# A reference such as "[Para 12]", or else the next catchwords, which dashes divide.
_END_OF_A_HEADNOTE = re.compile(r"\[Para|\.[ \t]*\r?\n(?=[A-Z][^\n]{0,200}\s[\u2013\u2014])")


def find_holding(
    text: str, unquoted: str, sentences: Sequence[Sentence], report: LawReport, outcome: Item | None
) -> list[Sentence]:
    """Returns the reasons, labelled "RATIO", and the ruling, labelled "RPC", in the text's order.

    The reasons are what a law report prints after "Held". Otherwise they are the sentences that the
    role model labels so, and those in which the court states its conclusion.
    """
    end = report.judgment[1]
    orders = [(a, b) for a, b in (outcome["mentions"] if outcome else []) if b <= end]
    if orders:
        end = end_of_opinion(unquoted, orders[-1][1], end)
    own = [x for x in sentences if x.end <= end and _is_own(text, unquoted, x)]
    final = [x for x in own if any(min(x.end, b) - max(x.start, a) > 12 for a, b in orders)]
    # The order's span may run back into the heading, whose lines end in no full stop.
    final = [x for x in final if x.label != "PREAMBLE"] or final[-1:]
    final = [x for x in final if not _only_introduces(plain(text[x.start : x.end]))] or final
    ruling = choose_within(text, _ruling(text, own, final), _RULING_WORDS, _RULING_SENTENCES)
    if not (reasons := list(_printed_reasons(text, report))):
        others = [x for x in own if x not in ruling]
        reasons = choose_within(text, _reasons(text, others), _REASON_WORDS, _REASON_SENTENCES)
    found = [replace(sentence, label="RATIO") for sentence in reasons]
    found += [replace(_unsigned(text, sentence), label="RPC") for sentence in ruling]
    return sorted(found, key=lambda sentence: sentence.start)


def _only_introduces(words: str) -> bool:
    """Tells "We pass the following order:" from "We allow the appeal, and direct as follows:"."""
    return words.endswith((":", "-")) and not _STATES_THE_RESULT.search(words)


def _unsigned(text: str, sentence: Sentence) -> Sentence:
    """Cuts off any signatures that follow a sentence with no clear break."""
    signature = _SIGNATURE.search(text, sentence.start + 1, sentence.end)
    if not signature:
        return sentence
    end = signature.start() + signature[0].startswith(". ")
    return replace(sentence, end=trim(text, sentence.start, end)[1])


def _is_own(text: str, unquoted: str, sentence: Sentence) -> bool:
    """Tells whether a sentence's start is outside quotation marks."""
    start = trim(text, sentence.start, sentence.end)[0]
    return not unquoted[start + 1 : start + 9].isspace()


def _ruling(text: str, sentences: list[Sentence], final: list[Sentence]) -> list[Sentence]:
    """Ranks the sentences of the ruling: the final order, and then the relief, the last first."""
    others = [x for x in sentences if x.label == "RPC" and x not in final and _is_useful(text, x)]
    others.reverse()
    relief = [x for x in others if _GRANTS_RELIEF.search(text, x.start, x.end)]
    directions = [x for x in others if _DIRECTS.search(text, x.start, x.end) and x not in relief]
    return final + relief + directions[::-1] or others


def _reasons(text: str, sentences: list[Sentence]) -> list[Sentence]:
    """Ranks the reasons by their role and their wording, and then the last first."""
    scores = {}
    for sentence in reversed(sentences):
        is_ratio, is_ruling = sentence.label == "RATIO", sentence.label == "RPC"
        is_analysis = sentence.label == "ANALYSIS"
        if not (is_ratio or is_ruling or is_analysis):
            continue
        if not (is_ratio or _MAY_CONCLUDE.search(text, sentence.start, sentence.end)):
            continue
        words = plain(text[slice(*trim(text, sentence.start, sentence.end))])
        concludes = bool(_CONCLUDES.search(words))
        if (is_ratio or concludes) and _is_useful(text, replace(sentence, label="RATIO")):
            wording = 2 * concludes + bool(_JUDGES.search(words)) - bool(_LEANS_BACK.match(words))
            scores[sentence] = wording + 2 * (not is_analysis)
    return sorted(scores, key=lambda sentence: -scores[sentence])


def _is_useful(text: str, sentence: Sentence) -> bool:
    """Tells whether a sentence is whole, and more than a formula about costs or records."""
    words = plain(text[slice(*trim(text, sentence.start, sentence.end))])
    is_whole = len(words.split()) >= _MIN_WORDS[sentence.label] and not words.endswith((":", "-"))
    is_routine = _ROUTINE.search(words) and not _DECIDES.search(words)
    return is_whole and not words[0].islower() and not words.isupper() and not is_routine


def _printed_reasons(text: str, report: LawReport) -> Iterator[Sentence]:
    """Yields what follows each "Held". A long one gives its first clauses, and maybe its last."""
    if not report.headnotes or not report.held:
        return
    share = max(_PRINTED_WORDS // len(report.held), _MIN_WORDS_OF_A_HEADNOTE)
    for start, limit in pairwise([*report.held, report.headnotes[1]]):
        if closing := _END_OF_A_HEADNOTE.search(text, start, limit):
            limit = closing.start() + closing[0].startswith(".")
        clauses = _clauses(text, start, limit)
        last = []
        if share > 2 * _MIN_WORDS_OF_A_HEADNOTE and len(text[start:limit].split()) > share:
            last = _within(text, clauses[:0:-1], share // 2)[::-1]
        first = _within(text, clauses[: len(clauses) - len(last)], share // 2 if last else share)
        if first and first[0][1] - start < 10:  # A bare "No" needs the question before it.
            first[:0] = _clauses(text, max(start - 500, report.headnotes[0]), start)[-1:]
        yield from (Sentence(part[0][0], part[-1][1], "RATIO") for part in (first, last) if part)


def _clauses(text: str, start: int, end: int) -> list[Span]:
    """Splits a headnote at its dashes and its full stops."""
    cuts = [start, *(at for dash in _DASH.finditer(text, start, end) for at in dash.span()), end]
    parts = zip(cuts[::2], cuts[1::2], strict=True)
    spans = (trim(text, *span) for part in parts for span in split_at_stops(text, *part))
    return [(first, last) for first, last in spans if first < last]


def _within(text: str, clauses: list[Span], max_words: int) -> list[Span]:
    """Returns the leading clauses that fit, and at least enough of them to say something."""
    words = 0
    for count, (start, end) in enumerate(clauses):
        more = len(text[start:end].split())
        if words + more > max_words and words > 2 * _MIN_WORDS["RATIO"]:
            return clauses[:count]
        words += more
    return clauses
