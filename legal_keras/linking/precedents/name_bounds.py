"""Finds where a case's name starts and ends, by walking outwards from its "v." word by word."""

import re
import tomllib
from importlib.resources import files

from legal_keras.linking.normalized_text import NormalizedText

MAX_SIDE_CHARACTERS = 200  # The longest name of one side.

# A phrase in brackets that has no number, such as "(Dead)"; a word; or any other character. The
# "in" of "Governor-General in Council" introduces no name, so it joins the word before it.
_TOKEN = re.compile(
    r"\((?!(?i:supra|see|vide)\b|[ivx]+\)|[a-z]\))[^()\d]{1,45}\)"
    r"|[^\W\d_][A-Za-z.'/&-]*(?:\sin\sCouncil\b)?|\S"
)
_TABLE = tomllib.loads(files(__package__).joinpath("parties.toml").read_text("utf-8"))
_CONNECTIVES, _LAST_WORDS, _INTRODUCTIONS, _ABBREVIATIONS = (
    frozenset(_TABLE[x]) for x in ("connectives", "last_words", "introductions", "abbreviations")
)
# The labels of the entities that may stand just before a name, and are no part of it.
_OTHER_LABELS = ("STATUTE", "PROVISION", "COURT", "JUDGE", "DATE", "CASE_NUMBER")


def name_start(judgment: NormalizedText, versus_start: int, floor: int) -> tuple[int, bool]:
    """Returns where the first party's name starts, which is `versus_start` if there is none.

    The second value says whether that start is sure. It is if a lower-case word, a list's mark or
    a word such as "See" comes before it, and is not at the start of a sentence.
    """
    start, has_left_party = versus_start, False
    window = max(versus_start - MAX_SIDE_CHARACTERS, floor)
    for token in reversed(list(_TOKEN.finditer(judgment.text, window, versus_start))):
        word, plain = token[0], token[0].lower().strip(".-") or "."
        is_other = judgment.label_at(token.start()) in _OTHER_LABELS
        if (is_other and has_left_party) or (start < versus_start and _ends_sentence(word)):
            return start, False
        if plain in _INTRODUCTIONS and plain != "and":
            return start, plain in ("in", "see", "vide", "also", "cited")
        if plain in _CONNECTIVES or plain in _LAST_WORDS or word[0] == "(" != word:
            has_left_party |= start < versus_start and plain in ("and", ",")
        elif word[0].isupper():
            start, has_left_party = token.start(), has_left_party or not is_other
        else:
            return start, not word.isdecimal()
    return start, window == floor


def name_end(text: str, versus_end: int, ceiling: int) -> int:
    """Returns where the second party's name may end at the latest, or `versus_end` if nowhere."""
    end = versus_end
    for token in _TOKEN.finditer(text, versus_end, min(versus_end + MAX_SIDE_CHARACTERS, ceiling)):
        word, plain = token[0], token[0].lower().strip(".") or "."
        if plain in _CONNECTIVES:
            continue
        is_name = word[0].isupper() or plain in _LAST_WORDS or word[0] == "(" != word
        if not is_name or plain in _INTRODUCTIONS:
            break
        if _ends_sentence(word):
            return token.end() - 1
        end = token.end()
    return end


def _ends_sentence(word: str) -> bool:
    stem = word.removesuffix(".")
    is_long = len(stem) > 3 and "." not in stem
    return stem != word and is_long and stem.lower() not in _ABBREVIATIONS
