"""Normalises ("folds") a classifier's text: width, case, Chinese script, punctuation and spaces."""

from functools import lru_cache
from typing import NamedTuple

import tensorflow as tf

from legal_keras.data.traditional import simplified_forms
from legal_keras.text.tokens import decode, encode, previous
from legal_keras.text.unicode import SortedTable, case_fold

_SPACE = ord(" ")
_REPLACEMENTS = {  # RE2 patterns, for variants that Unicode's own folding does not merge
    r"[\s\v\x{85}\p{Z}]": " ",  # all whitespace
    r"[\p{C}\x{2581}]": "",  # control characters, and SentencePiece's symbol for a space
    r"\x{3002}": ".",  # the Chinese full stop
    r"[\x{201C}\x{201D}\x{300C}-\x{300F}]": '"',  # curly double quotes and corner brackets
    r"[\x{2018}\x{2019}]": "'",  # curly single quotes
}
# Chinese and Japanese characters, punctuation and symbols.
_NEEDS_NO_SPACES = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{P}\p{S}]"


class Folded(NamedTuple):
    """A batch of folded texts, with a map back to the original characters."""

    codes: tf.RaggedTensor  # int32[texts, None], code points
    origins: tf.Tensor  # int32[codes], the index of each one's source character in the batch

    def strings(self) -> tf.Tensor:
        """Returns the folded texts as `string[texts]`."""
        return encode(self.codes.values, self.codes.row_splits)


def fold(
    texts: tf.Tensor, *, keep_spaces: bool = False, keep_characters: frozenset[str] = frozenset()
) -> Folded:
    """Normalises `string[batch]`. Text that is not UTF-8 raises `InvalidArgumentError`.

    Letters become lower case, full-width characters become their plain forms, and whitespace
    becomes single spaces between words. Unless `keep_spaces` is true, spaces next to a Chinese
    character, a punctuation mark or a symbol are removed too, so that word-segmented and
    line-wrapped text give the same result as plain text. Traditional Chinese characters become
    simplified ones, except for those in `keep_characters`.
    """
    splits, input_codes = decode(texts)
    alphabet, index = tf.unique(input_codes)  # string work runs once for each distinct character
    forms = case_fold(alphabet)
    for pattern, plain in _REPLACEMENTS.items():
        forms = tf.strings.regex_replace(forms, pattern, plain)
    form_splits, form_codes = decode(forms)
    form_codes = _simplified_forms(keep_characters).lookup(form_codes, default=form_codes)
    positions = tf.ragged.range(tf.gather(form_splits, index), tf.gather(form_splits, index + 1))
    origins, positions = tf.cast(positions.value_rowids(), tf.int32), positions.values

    def spaces_and_starts() -> tuple[tf.Tensor, tf.Tensor]:
        """Returns whether each remaining character is a space, and whether it starts a text."""
        rows = tf.searchsorted(splits[1:], origins, side="right")
        return tf.gather(form_codes, positions) == _SPACE, rows != previous(rows, -1)

    # Drop spaces at the start of a text, and spaces that follow another.
    is_space, starts_text = spaces_and_starts()
    kept = ~(is_space & (starts_text | previous(is_space, True)))
    origins, positions = tf.boolean_mask(origins, kept), tf.boolean_mask(positions, kept)

    # Drop spaces at the end of a text, and those next to a character that needs none.
    is_space, starts_text = spaces_and_starts()
    is_redundant = _following(starts_text, True)
    if not keep_spaces:
        table = tf.strings.regex_full_match(_characters(form_codes), _NEEDS_NO_SPACES)
        needs_no_spaces = tf.gather(table, positions)
        is_redundant |= previous(needs_no_spaces, False) | _following(needs_no_spaces, False)
    kept = ~(is_space & is_redundant)
    origins, positions = tf.boolean_mask(origins, kept), tf.boolean_mask(positions, kept)

    codes = tf.gather(form_codes, positions)
    row_splits = tf.searchsorted(origins, splits)
    return Folded(tf.RaggedTensor.from_row_splits(codes, row_splits, validate=False), origins)


@lru_cache(maxsize=16)
def _simplified_forms(keep: frozenset[str]) -> SortedTable:
    """Returns a table from traditional characters to simplified ones."""
    return SortedTable.from_mapping(simplified_forms(keep))


def _characters(codes: tf.Tensor) -> tf.Tensor:
    """Returns one string for each code point."""
    return encode(codes, tf.range(tf.size(codes) + 1))


def _following(values: tf.Tensor, fill: bool) -> tf.Tensor:
    """Shifts a vector one place to the left, with `fill` as its last element."""
    return tf.concat([values, [fill]], 0)[1:]
