"""Writes the Unicode tables of `legal_keras.text.unicode`, from ICU as tensorflow-text links it.

    python -m recipes.unicode_tables > legal_keras/text/unicode.tsv

The shipped file is from tensorflow-text 2.22, which has ICU 77 and Unicode 16.0. Tables from a
later Unicode would change how saved models read the characters that it adds.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import tensorflow as tf
import tensorflow_text as tf_text

HEADER = """\
# Normalization and case folding, written by recipes/unicode_tables.py.
# Derived from the Unicode Character Database 16.0, through ICU 77. Copyright Unicode, Inc.
# Used under the Unicode License v3: https://www.unicode.org/license.txt
#
# The columns, with code points in hexadecimal:
#   1  The character. Hangul syllables are left out, since arithmetic gives their rows.
#   2  Its NFD.
#   3  Its NFKD.
#   4  The NFKD of its NFKC_Casefold, or "-" if folding removes it.
#   5  The two characters that compose to it, if any do.
#   6  The rank of its canonical combining class among the classes, or 0 for a starter.
# An empty column 2, 3 or 4 repeats the column before it."""

HANGUL, SURROGATES = range(0xAC00, 0xD7A4), range(0xD800, 0xE000)
FIRST_MARK, LAST_MARK = "\u0334", "\u0345"  # of the lowest and the highest combining class


def normalized(texts: Sequence[str], form: str, *, fold: bool = False) -> list[str]:
    strings = tf.constant([text.encode() for text in texts])
    strings = tf_text.case_fold_utf8(strings) if fold else strings
    return [text.decode() for text in tf_text.normalize_utf8(strings, form).numpy()]


def are_reordered(pairs: Sequence[str]) -> list[bool]:
    return [old != new for old, new in zip(pairs, normalized(pairs, "NFD"), strict=True)]


def combining_ranks(undecomposed: Sequence[str]) -> dict[str, int]:
    """No op gives a combining class, so they are read off the order that NFD puts marks in."""
    moves_back = are_reordered([LAST_MARK + character for character in undecomposed])
    moves_on = are_reordered([character + FIRST_MARK for character in undecomposed])
    moves = zip(undecomposed, moves_back, moves_on, strict=True)
    [marks] = normalized(["".join(mark for mark, back, on in moves if back or on)], "NFD")
    opens_class = are_reordered([later + earlier for earlier, later in pairwise(marks)])
    return dict(zip(marks, accumulate(opens_class, initial=1), strict=True))


def in_hexadecimal(text: str) -> str:
    return " ".join(f"{ord(character):X}" for character in text)


def main() -> None:
    characters = [chr(x) for x in range(0x110000) if x not in HANGUL and x not in SURROGATES]
    nfd, nfkd, nfc = (normalized(characters, form) for form in ("NFD", "NFKD", "NFC"))
    folded = normalized(characters, "NFKD", fold=True)
    ranks = combining_ranks([x for x, parts in zip(characters, nfd, strict=True) if x == parts])
    heads = normalized([parts[:-1] for parts in nfd], "NFC")

    print(HEADER)
    for *forms, composed, head in zip(characters, nfd, nfkd, folded, nfc, heads, strict=True):
        character, parts = forms[:2]
        if len(set(forms)) > 1 or character in ranks:
            changes = ["" if a == b else in_hexadecimal(b) or "-" for a, b in pairwise(forms)]
            pair = head + parts[-1] if composed == character != parts else ""
            rank = ranks.get(character, 0)
            print(in_hexadecimal(character), *changes, in_hexadecimal(pair), rank, sep="\t")


if __name__ == "__main__":
    main()
