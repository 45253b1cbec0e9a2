"""One spelling for a classifier's text: no width, no case, and no spaces between Chinese words."""

from typing import NamedTuple

import tensorflow as tf

from legal_keras.text.tokens import decode, encode, previous
from legal_keras.text.unicode import case_fold

_SPACE = ord(" ")
_SPELLINGS = {  # RE2 patterns, for what Unicode's own folding leaves apart
    r"[\s\v\x{85}\p{Z}]": " ",
    r"[\p{C}\x{2581}]": "",  # U+2581 is SentencePiece's mark for a space
    r"\x{3002}": ".",
    r"[\x{201C}\x{201D}\x{300C}-\x{300F}]": '"',
    r"[\x{2018}\x{2019}]": "'",
}
_NEEDS_NO_SPACES = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{P}\p{S}]"


class Folded(NamedTuple):
    codes: tf.RaggedTensor  # int32[texts, None], code points
    origins: tf.Tensor  # int32[codes], which character of the batch each came from

    def strings(self) -> tf.Tensor:
        return encode(self.codes.values, self.codes.row_splits)


def fold(texts: tf.Tensor, *, keep_spaces: bool = False) -> Folded:
    """Folds `string[batch]`. Text that is not UTF-8 raises `InvalidArgumentError`.

    Whitespace becomes single spaces between words. Unless `keep_spaces`, those beside a Chinese
    character or a mark go too, so that segmented and wrapped text read as the plain text does.
    """
    splits, given = decode(texts)
    alphabet, index = tf.unique(given)  # string work runs once for each distinct character
    forms = case_fold(alphabet)
    for pattern, plain in _SPELLINGS.items():
        forms = tf.strings.regex_replace(forms, pattern, plain)
    form_splits, form_codes = decode(forms)
    places = tf.ragged.range(tf.gather(form_splits, index), tf.gather(form_splits, index + 1))
    origins, places = tf.cast(places.value_rowids(), tf.int32), places.values

    def spaces_and_starts() -> tuple[tf.Tensor, tf.Tensor]:
        rows = tf.searchsorted(splits[1:], origins, side="right")
        return tf.gather(form_codes, places) == _SPACE, rows != previous(rows, -1)

    is_space, opens = spaces_and_starts()
    kept = ~(is_space & (opens | previous(is_space, True)))
    origins, places = tf.boolean_mask(origins, kept), tf.boolean_mask(places, kept)

    is_space, opens = spaces_and_starts()
    needless = _following(opens, True)
    if not keep_spaces:
        table = tf.strings.regex_full_match(_characters(form_codes), _NEEDS_NO_SPACES)
        tight = tf.gather(table, places)
        needless |= previous(tight, False) | _following(tight, False)
    kept = ~(is_space & needless)
    origins, places = tf.boolean_mask(origins, kept), tf.boolean_mask(places, kept)

    codes = tf.gather(form_codes, places)
    row_splits = tf.searchsorted(origins, splits)
    return Folded(tf.RaggedTensor.from_row_splits(codes, row_splits, validate=False), origins)


def _characters(codes: tf.Tensor) -> tf.Tensor:
    return encode(codes, tf.range(tf.size(codes) + 1))


def _following(values: tf.Tensor, fill: bool) -> tf.Tensor:
    return tf.concat([values, [fill]], 0)[1:]
