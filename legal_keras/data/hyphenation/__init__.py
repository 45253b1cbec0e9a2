"""Tells a word that is broken at a line's end, such as "Proce-dure", from one such as "Income-tax".

The two parts are one word if they spell a known word. They probably are if the second is in lower
case and is no word itself, as in the name "Bhan-dari", unless the first is a prefix such as "non".
`text/broken_words.py` applies the same rule in a TensorFlow graph.
"""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

__all__: list[str] = []

HYPHENS = "-\xad\u2010"  # with the soft hyphen, which PDFs of judgments also use as a plain one
PREFIXES = ("anti", "co", "ex", "non", "post", "quasi", "self", "semi", "sub")
_COMMON_WORDS = 6_000
_WRAPPED_LINE = 30  # A line of this many characters probably ended because it was full.

# A hyphen and the line break after it, as in "Proce-\ndure", "PROCE-\nDURE" or "120-\nB".
_LINE_END_HYPHEN = re.compile(
    rf"""
    [{HYPHENS}] (?<=[^\W_].)
    (?P<gap> [^\S\n\r\v\f\x85\u2028\u2029]*+ [\n\r\v\f\x85\u2028\u2029] [\s\u200b\u2060\ufeff]*+ )
    (?=(?P<second> [A-Z]?[a-z]+ | [A-Z]+ ) (?![^\W\d_]) )
    """,
    re.VERBOSE,
)
_FIRST_PART = re.compile(r"(?<![^\W\d_])[A-Za-z]{2,40}$")


@cache
def known_words() -> frozenset[str]:
    """Returns the words of the list, in lower case."""
    return frozenset(_word_list())


@cache
def standalone_words() -> frozenset[str]:
    """Returns the known words, without the short and rare ones, which are mostly syllables."""
    words = _word_list()
    return frozenset([*words[:_COMMON_WORDS], *(word for word in words if len(word) > 5)])


def word_breaks(text: str, *, guess: bool = True) -> Iterator[tuple[int, int]]:
    """Yields the spans to delete so that each hyphenated word stands on one line.

    A span is a hyphen and the line break after it, or just the break if the hyphen is the word's
    own, as in "Income-tax" and "120-B". Without `guess`, a doubtful word has no span.
    """
    for found in _LINE_END_HYPHEN.finditer(text):
        start, second = found.start(), found["second"]
        first = _FIRST_PART.search(text, max(start - 41, 0), start)
        if first and _spell_a_known_word(first[0], second):
            yield found.span()
        elif first and _is_a_syllable(second) and first[0].lower() not in PREFIXES:
            if guess:
                yield found.span()
        elif _is_compound(text[max(start - _WRAPPED_LINE, 0) : start], second):
            yield found.span("gap")


def join_broken_words(text: str) -> str:
    """Returns the text with each hyphenated word on one line, unless its spelling is in doubt."""
    edges = [0, *(edge for span in word_breaks(text, guess=False) for edge in span), len(text)]
    return "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def _spell_a_known_word(first: str, second: str) -> bool:
    has_one_case = second.islower() or (first + second).isupper()
    return len(second) > 1 and has_one_case and (first + second).lower() in known_words()


def _is_a_syllable(part: str) -> bool:
    return len(part) > 1 and part.islower() and part not in standalone_words()


def _is_compound(before: str, second: str) -> bool:
    """Returns whether the hyphen joins two words, and is not a dash, as it is after "Present"."""
    if second in ("and", "or"):  # as in "pre- and post-trial"
        return False
    if before[-1].isdecimal():
        return len(second) == 1
    is_wrapped = len(before.splitlines()[-1]) == _WRAPPED_LINE
    return second.islower() or (is_wrapped and before.split()[-1][0].isupper())


def _word_list() -> list[str]:
    lines = files(__name__).joinpath("words.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]
