"""Tells whether a sentence can be read in a summary, away from its neighbours."""

import re
import tomllib
from enum import IntEnum
from importlib.resources import files

from legal_keras.briefs.decision.prose import plain, trim

_TABLES = tomllib.loads((files(__package__) / "wording.toml").read_text(encoding="utf-8"))
_EMPTY_WORDS = frozenset(_TABLES["empty_words"].split())
_PHRASES = {
    name: re.compile(rf" (?:{'|'.join(phrases)})(?= |$)")
    for name, phrases in _TABLES["phrases"].items()
}
_WORD = re.compile(r"[^\W_]+")
_FINAL_STOP = re.compile(
    r"""
    (?! (?:(?<=\s\d)|(?<=\s\d\d)) \.\d )  # not the point of a paragraph's number, as in 5.1
    [.?!] [ "'”\u2019)\]]*                # a stop, and any quotation marks and brackets
    (?:\[?\d{1,3}\]?)? $                  # a footnote's mark, as in void."[4]
    """,
    re.VERBOSE,
)
_DOT_LEADER = "......"  # of a table of contents, or a signature
_MIN_CONTENT_WORDS = 3
_MIN_WORDS_ALONE = 12
_MIN_LOWER_CASE_SHARE = 0.4  # of the words; lists of names, citations and tables have fewer


class Wording(IntEnum):
    """How well a sentence reads alone, from worst to best."""

    USELESS = 0  # a fragment, a list of names, a formality, or "We do not agree."
    DEPENDENT = 1  # it needs the sentence before it, as "He then fled the town." does
    CONTINUING = 2  # it reads better after that one, as "However, the deed was forged." does
    WHOLE = 3


def judge_wording(sentence: str, role: str) -> Wording:
    """Judges a sentence as it stands in the judgment, with any paragraph number and line breaks."""
    sentence = plain(sentence[slice(*trim(sentence, 0, len(sentence)))])
    words = _WORD.findall(sentence)
    lower = _spaced(words)
    content = [word for word in lower.split() if word not in _EMPTY_WORDS and word.isalpha()]
    if (
        len(content) < _MIN_CONTENT_WORDS
        or words[0].islower()
        or not _FINAL_STOP.search(sentence[-12:])
        or _DOT_LEADER in sentence
        or sum(map(str.islower, words)) < _MIN_LOWER_CASE_SHARE * sum(map(str.isalpha, words))
        or _PHRASES["routine"].search(lower)
        or _PHRASES["announcing"].search(lower)
    ):
        return Wording.USELESS
    if _PHRASES["pointing_back"].match(lower):
        return Wording.DEPENDENT
    # An argument that does not say whose it is would read as the court's own finding.
    if role.startswith("ARG") and not _PHRASES["naming_a_side"].search(lower):
        return Wording.DEPENDENT
    if role == "RLC" and not _PHRASES["naming_a_forum"].search(lower):
        return Wording.DEPENDENT
    if len(words) < _MIN_WORDS_ALONE or _PHRASES["continuing"].match(lower):
        return Wording.CONTINUING
    return Wording.WHOLE


def tells_a_result(sentence: str) -> bool:
    """Tells whether a sentence says how a proceeding ended, as "The suit was decreed" does."""
    return bool(_PHRASES["telling_a_result"].search(_spaced(_WORD.findall(sentence))))


def _spaced(words: list[str]) -> str:
    """Returns the form that the phrases are matched against."""
    return f" {' '.join(words).lower()} "
