"""Splits text into runs of letters, runs of digits and single other characters, with offsets."""

from typing import NamedTuple

import tensorflow as tf

from legal_keras.text.feature_ids import (
    BLANK_LINE,
    GLUED,
    INDENTED_LINE,
    NEW_LINE,
    TEXT_START,
)

# The kinds of character. Those below LETTER separate tokens, and belong to none.
INVISIBLE, SPACE, TAB, NEWLINE, LETTER, DIGIT, OTHER = range(7)
_CHARACTER_KINDS = {  # RE2 patterns; if several match, the last one wins
    r"[\p{L}\p{M}\x{200C}\x{200D}]": LETTER,  # with combining marks and zero-width joiners
    # These scripts have no spaces, so a run of their letters would be a whole clause.
    r"[\p{Han}\p{Hiragana}\p{Katakana}]": OTHER,
    r"\p{Nd}": DIGIT,
    r"[\p{Zs}\x{1C}-\x{1F}]": SPACE,
    r"\t": TAB,
    r"[\n\r\v\f\x{85}\x{2028}\x{2029}]": NEWLINE,
    r"[\x{200B}\x{2060}\x{FEFF}]": INVISIBLE,  # zero-width space, word joiner, byte order mark
}


class Tokens(NamedTuple):
    """The tokens of a batch of texts, concatenated into flat tensors."""

    words: tf.Tensor  # string[tokens]
    starts: tf.Tensor  # int32[tokens], code points from the start of the token's own text
    ends: tf.Tensor  # int32[tokens]
    gaps: tf.Tensor  # int32[tokens], the kind of whitespace before each; see `feature_ids`
    row_splits: tf.Tensor  # int32[texts + 1], text i has tokens row_splits[i]:row_splits[i + 1]
    characters: tf.RaggedTensor  # int32[texts, None], the code points that offsets index


def true_indices(flags: tf.Tensor) -> tf.Tensor:
    """Returns the int32 positions at which a boolean vector is true."""
    return tf.cast(tf.reshape(tf.where(flags), [-1]), tf.int32)


def previous(values: tf.Tensor, fill: int | bool) -> tf.Tensor:
    """Shifts a vector one place to the right, with `fill` as its first element."""
    return tf.concat([tf.constant([fill], values.dtype), values], 0)[:-1]


def decode(texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the row splits and the code points of `string[batch]`, which must be UTF-8."""
    splits, codes = tf.raw_ops.UnicodeDecode(
        input=texts, input_encoding="UTF-8", errors="strict", Tsplits=tf.int32
    )
    return splits, codes


def encode(code_points: tf.Tensor, splits: tf.Tensor) -> tf.Tensor:
    """Returns one UTF-8 string for each slice `splits[i]:splits[i + 1]` of the code points."""
    return tf.raw_ops.UnicodeEncode(
        input_values=code_points, input_splits=splits, output_encoding="UTF-8"
    )


def tokenize(texts: tf.Tensor) -> Tokens:
    """Splits `string[batch]` into tokens. Text that is not UTF-8 raises `InvalidArgumentError`.

    A repeated punctuation mark becomes two tokens: its first character, and all the rest. So a
    ruled line gives few tokens, and an entity in "Ltd......" can still end after its own full stop.
    """
    text_splits, codes = decode(texts)
    characters = tf.RaggedTensor.from_row_splits(codes, text_splits, validate=False)
    kinds = _character_kinds(codes)

    # From here on, tensors have one element for each character that belongs to a token.
    positions = true_indices(kinds >= LETTER)
    kind, code = tf.gather(kinds, positions), tf.gather(codes, positions)
    row = tf.searchsorted(text_splits[1:], positions, side="right")
    starts_text = row != previous(row, -1)
    is_adjacent = (positions == previous(positions, -2) + 1) & ~starts_text
    repeats = is_adjacent & (code == previous(code, -1))
    continues = tf.where(
        kind == OTHER,
        repeats & previous(repeats, False),
        is_adjacent & (kind == previous(kind, -1)),
    )

    firsts = true_indices(~continues)
    splits = tf.concat([firsts, tf.shape(positions)], 0)
    starts = tf.gather(positions, firsts)
    ends = starts + splits[1:] - firsts
    gaps = tf.where(tf.gather(starts_text, firsts), TEXT_START, _gaps(kinds, starts, ends))
    text_starts = tf.gather(text_splits, tf.gather(row, firsts))
    row_splits = tf.searchsorted(starts, text_splits)
    words = encode(code, splits)
    return Tokens(words, starts - text_starts, ends - text_starts, gaps, row_splits, characters)


def _character_kinds(codes: tf.Tensor) -> tf.Tensor:
    """Returns the kind of each code point, such as `LETTER`. A CRLF counts as one newline."""
    alphabet, index = tf.unique(codes)  # the patterns run once for each distinct character
    strings = encode(alphabet, tf.range(tf.size(alphabet) + 1))
    table = tf.fill(tf.shape(alphabet), OTHER)
    for pattern, kind in _CHARACTER_KINDS.items():
        table = tf.where(tf.strings.regex_full_match(strings, pattern), kind, table)
    second_half_of_crlf = (codes == ord("\n")) & (previous(codes, 0) == ord("\r"))
    return tf.where(second_half_of_crlf, INVISIBLE, tf.gather(table, index))


def _gaps(kinds: tf.Tensor, starts: tf.Tensor, ends: tf.Tensor) -> tf.Tensor:
    """Classifies the whitespace before each token. A tab counts as two spaces."""

    def before_each_token(amounts: tf.Tensor) -> tf.Tensor:
        """Sums `amounts` over the characters between each token and the one before it."""
        total = tf.cumsum(tf.cast(amounts, tf.int32), exclusive=True)
        return tf.gather(total, starts) - tf.gather(total, previous(ends, 0))

    lines = before_each_token(kinds == NEWLINE)
    width = before_each_token(tf.where(kinds == TAB, 2, tf.cast(kinds == SPACE, tf.int32)))
    on_same_line = GLUED + tf.minimum(width, 2)
    on_next_line = tf.where(width > 2, INDENTED_LINE, NEW_LINE)
    return tf.where(lines == 0, on_same_line, tf.where(lines == 1, on_next_line, BLANK_LINE))
