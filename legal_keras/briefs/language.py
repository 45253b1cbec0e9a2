"""Refuses a judgment that is not in English, which the models would read as if it named nothing."""

import re

from legal_keras.errors import InputError

_EDGE_CHARACTERS = 400
_MIN_FOREIGN_LETTERS, _MIN_WORDS = 20, 20
# English prose has about 30% of these words, and a bare list of parties and counsel has fewer.
_MIN_SHARE_OF_ENGLISH_WORDS = 0.04
_ENGLISH_WORDS = {
    *("the", "of", "and", "that", "with", "this", "was", "were", "by", "from", "not", "which"),
    *("be", "it", "under", "has", "have", "are", "court", "section", "act", "appeal", "order"),
    *("petitioner", "respondent", "appellant", "state", "advocate", "adv", "mr", "versus", "ors"),
    *("to", "for", "is", "learned", "counsel", "heard", "notice", "date", "list"),
}
_LATIN_WORD = re.compile(r"[a-z\xe0-\u024f]{2,}")
# Letters and vowel signs of other scripts, from Greek through the Indian ones to Chinese.
_FOREIGN_LETTER = re.compile("[\u0370-\u1dff\u3040-\ud7af]")


def check_english(text: str, place: str) -> None:
    """Raises an `InputError` unless the judgment is in English. It may quote other languages."""
    # However much a court quotes, it opens and closes in its own language.
    edges = text[:_EDGE_CHARACTERS], text[-_EDGE_CHARACTERS:]
    if any(map(_is_in_another_script, edges)) and _is_in_another_script(text):
        raise InputError(f"{place}: this is not in English, and a brief reads only English")
    if all(map(_lacks_english_words, edges)) and _lacks_english_words(text):
        raise InputError(
            f"{place}: this is not in English, or is garbled, and a brief reads only English"
        )


def _is_in_another_script(text: str) -> bool:
    foreign = len(_FOREIGN_LETTER.findall(text))
    latin = sum(map(len, _LATIN_WORD.findall(text.lower())))
    return foreign > latin and (foreign >= _MIN_FOREIGN_LETTERS or not latin)


def _lacks_english_words(text: str) -> bool:
    """Tells another language in Latin letters, and Hindi in an old font that is stored as such."""
    words = _LATIN_WORD.findall(text.lower())
    english = sum(word in _ENGLISH_WORDS for word in words)
    return len(words) >= _MIN_WORDS and english < _MIN_SHARE_OF_ENGLISH_WORDS * len(words)
