"""Matches RE2 patterns in a batch of folded texts, and says where the matches are."""

import re
import tomllib
from functools import cache
from importlib import resources

import tensorflow as tf

from legal_keras.text.folding import Folded
from legal_keras.text.tokens import true_indices

CUT = "\n"  # Folding leaves no line break, so one can mark the places at which to cut a text.


@cache
def read_patterns(file_name: str) -> dict[str, str]:
    """Returns the patterns of a TOML file in this package, by name.

    As with `re.VERBOSE`, whitespace is ignored. `<name>` stands for an earlier pattern.
    """
    source = resources.files(__package__).joinpath(file_name).read_text(encoding="utf-8")
    patterns: dict[str, str] = {}
    for name, written in tomllib.loads(source).items():
        pattern = re.sub(r"<(\w+)>", lambda part: patterns[part[1]], "".join(written.split()))
        patterns[name] = f"(?:{pattern})"
    return patterns


def contains(strings: tf.Tensor, pattern: str) -> tf.Tensor:
    """Returns whether each string has a match of the pattern."""
    return tf.strings.regex_full_match(strings, f"(?s).*{pattern}.*")


def lengths(strings: tf.Tensor) -> tf.Tensor:
    """Returns the number of characters in each string."""
    return tf.strings.length(strings, unit="UTF8_CHAR")


def find_all(strings: tf.Tensor, pattern: str) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the starts and the ends of all matches, as positions in the batch's characters."""
    marked = tf.strings.regex_replace(strings, pattern, rf"{CUT}\0{CUT}")
    pieces = tf.raw_ops.StringSplitV2(input=marked, sep=CUT)
    sizes = lengths(pieces.values)
    matches = true_indices(pieces.indices[:, 1] % 2 == 1)
    ends = tf.gather(tf.cumsum(sizes), matches)
    return ends - tf.gather(sizes, matches), ends


def covered(starts: tf.Tensor, ends: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    """Returns whether each of `size` positions lies in one of the spans."""
    opened, closed = (
        tf.scatter_nd(x[:, None], tf.ones_like(x), [size + 1]) for x in (starts, ends)
    )
    return tf.cumsum(opened - closed)[:-1] > 0


def any_in_part(flags: tf.Tensor, parts: tf.Tensor) -> tf.Tensor:
    """Returns whether any position of each position's part is flagged. `parts` is sorted."""
    return tf.gather(tf.math.segment_max(tf.cast(flags, tf.int32), parts), parts) > 0


def select(folded: Folded, is_kept: tf.Tensor) -> Folded:
    """Returns the texts with only the characters for which `is_kept` is true."""
    kept = true_indices(is_kept)
    splits = tf.searchsorted(kept, folded.codes.row_splits)
    codes = tf.gather(folded.codes.values, kept)
    ragged = tf.RaggedTensor.from_row_splits(codes, splits, validate=False)
    return Folded(ragged, tf.gather(folded.origins, kept))


def without_spaces(folded: Folded) -> Folded:
    """Returns the texts without spaces, with origins that are positions in `folded`'s codes.

    A model that reads segmented words keeps their spaces, which no pattern should have to expect.
    """
    codes = folded.codes.values
    return select(Folded(folded.codes, tf.range(tf.size(codes))), codes != ord(" "))


def drop_characters(folded: Folded, is_removed: tf.Tensor) -> Folded:
    """Removes the characters that are flagged in `without_spaces(folded)`.

    A space goes with the character before it.
    """
    ranks = tf.cumsum(tf.cast(folded.codes.values != ord(" "), tf.int32))
    return select(folded, tf.gather(tf.concat([[True], ~is_removed], 0), ranks))
