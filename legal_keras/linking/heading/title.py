"""Makes a readable title, such as "Devika Rao v. State of Goa", from the names of the parties."""

import re

from legal_keras.linking.heading.layout import Heading
from legal_keras.linking.normalized_text import MentionGroup, NormalizedText

_SMALL_WORDS = frozenset({"of", "and", "for", "the", "in", "at", "by", "to", "on", "alias"})
# Abbreviations that have no vowel, and yet are not written in capitals.
_SHORTENED_WORDS = frozenset(
    {"ltd", "pvt", "smt", "mr", "mrs", "ms", "dr", "md", "dy", "pr", "sh", "mfg", "st"}
)
_ACRONYMS = frozenset(
    {
        "II",
        "III",
        "IV",
        "VI",
        "VII",
        "VIII",
        "IX",
        "UP",
        "AP",
        "UT",
        "CIT",
        "ACIT",
        "ITO",
        "HUF",
        "LIC",
    }
)
_MAX_ACRONYM_LETTERS = 5


def make_title(
    judgment: NormalizedText,
    heading: Heading,
    petitioners: list[MentionGroup],
    respondents: list[MentionGroup],
) -> str | None:
    """Returns "A v. B" from the first party on each side, or None if the heading lacks either.

    Names in capitals get their usual case. A case "In re" has only one party.
    """
    firsts = (min(x, key=lambda party: min(party.spans)) for x in (petitioners, respondents) if x)
    names = [party.name for party in firsts if min(party.spans).start < heading.end]
    if not names or (len(names) == 1 and not re.match(r"(?i)in re\b", names[0])):
        return None
    return " v. ".join(_readable(name, judgment.text[heading.end :]) for name in names)


def _readable(name: str, body: str) -> str:
    is_in_capitals = not re.search(r"[a-z]{3}", re.sub(r"\b(?:alias|and)\b", "", name))

    def recase(found: re.Match[str]) -> str:
        word, lower = found[0], found[0].lower()
        if lower in _SMALL_WORDS and found.start() and name[found.start() - 1] == " ":
            return lower
        if not (is_in_capitals and word.isupper()) or _is_acronym(word, body):
            return word
        return word.capitalize()

    if re.fullmatch(r"(?:[A-Z] ){3,}[A-Z]", name):  # "S T A T E"
        name = name.replace(" ", "")
    return re.sub(r"[A-Za-z]{2,}(?:'[Ss])?", recase, name)


def _is_acronym(word: str, body: str) -> bool:
    lower = word.lower()
    if lower in _SHORTENED_WORDS or lower in _SMALL_WORDS:
        return False
    if word in _ACRONYMS or not re.search(r"[AEIOUY]", word):
        return True
    if len(word) > _MAX_ACRONYM_LETTERS or f" {word.capitalize()} " in body or f" {lower} " in body:
        return False
    # An acronym keeps its capitals in a sentence, and no word starts as "NCT" or "DCIT" does.
    cannot_be_said = re.match(r"(?!.[HLRWY]|S[CKMNPQT])[^AEIOUY]{2}", word)
    return bool(
        cannot_be_said
        or any(x in body for x in (f"the {word} ", f"({word})", f"'{word}'", f'"{word}"'))
    )
