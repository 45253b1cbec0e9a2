"""The words of orders.toml, and a tokenizer that mends them where a scan has broken them."""

import re
import tomllib
from importlib.resources import files

_TABLES = tomllib.loads((files(__package__) / "orders.toml").read_text(encoding="utf-8"))


def _by_word(table: str) -> dict[str, str]:
    return {word: name for name, words in _TABLES[table].items() for word in words}


def _words(name: str) -> frozenset[str]:
    return frozenset(_TABLES["words"][name])


def _group_of_phrases(result: str) -> str:
    pattern = "|".join(_TABLES["phrases"][result])
    pattern = re.sub(r"(?:\.{3})+", lambda dots: rf"(?:\S+ ){{0,{len(dots[0])}}}", pattern)
    return f"(?P<{result}>{pattern.replace('CASE', '(?:appeal|petition|revision|application)s?')})"


CASE_KINDS: list[str] = list(_TABLES["cases"])
NOUNS = {
    **dict.fromkeys(_words("decisions"), "decision"),
    **dict.fromkeys(_words("pleas"), "plea"),
    **_by_word("cases"),
}
PARTICIPLES = _by_word("participles")
INTRANSITIVE = _by_word("intransitive")
TRANSITIVE = _by_word("transitive")
VERBS = frozenset({*PARTICIPLES, *INTRANSITIVE, *TRANSITIVE})
AMBIGUOUS = _words("ambiguous")
AUXILIARIES = _words("auxiliaries")
DETERMINERS = _words("determiners")
FILLERS = _words("fillers")
INCIDENTAL = _words("incidental")
PAST_OR_NEGATIVE = _words("past_or_negative")
PREPOSITIONS = _words("prepositions")
PRONOUNS = _words("pronouns")
# A match's `lastgroup` is the result that it tells.
PHRASES = re.compile(rf"\b(?:{'|'.join(map(_group_of_phrases, _TABLES['phrases']))})\b")

_TOKEN = re.compile(r"[a-z]+(?:\.[a-z]+)*|\d+|[,;:]")
_LONG_WORDS = {word for word in {*NOUNS, *VERBS, *FILLERS} if len(word) > 5}
_MISSPELLINGS = {
    word[:index] + word[index + 1 :]: word
    for word in (
        "appeal",
        "appeals",
        "petition",
        "petitions",
        "allowed",
        "dismissed",
        "accordingly",
    )
    for index in range(1, len(word) - 1)
}


def tokenize(sentence: str) -> list[str]:
    """Returns a sentence's words, numbers and commas in lower case, with "dis- missed" joined."""
    words: list[str] = []
    for word in _TOKEN.findall(sentence.lower().replace("@", " from ")):
        if words and words[-1] + word in _LONG_WORDS and words[-1] not in NOUNS:
            words[-1] += word
        else:
            words.append(_MISSPELLINGS.get(word, word))
    return words
