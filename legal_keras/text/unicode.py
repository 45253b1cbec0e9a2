"""Unicode normalization and case folding in core TensorFlow ops, using lookup tables.

The results equal those of tensorflow-text's `normalize_utf8` and `case_fold_utf8`, whose kernels
need ICU data that the stock TensorFlow Serving image lacks. The tables are those of Unicode 16.0,
whatever version Python's `unicodedata` has.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib import resources
from itertools import chain, product
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from legal_keras.text.tokens import decode, encode, previous, true_indices

FORMS = ("NFC", "NFD", "NFKC", "NFKD")

_CODE_POINTS = 0x110000
_COMBINING_CLASSES = 256
# Hangul syllables are numbered by leading consonant, then vowel, then trailing consonant or none.
_FIRST_SYLLABLE = 0xAC00
_LEADS, _VOWELS, _TRAILS = range(0x1100, 0x1113), range(0x1161, 0x1176), range(0x11A8, 0x11C3)


def normalize(strings: tf.Tensor, form: str) -> tf.Tensor:
    """Converts each string of `string[batch]` to the normalization form NFC, NFD, NFKC or NFKD.

    Text that is not UTF-8 raises `InvalidArgumentError`.
    """
    if form not in FORMS:
        raise ValueError(f"Expected one of the normalization forms {FORMS}, got {form!r}.")
    splits, codes = decode(strings)
    codes, bounds = _expansions("nfkd" if "K" in form else "nfd").expand(codes)
    rows = tf.searchsorted(tf.gather(bounds, splits[1:]), tf.range(tf.size(codes)), side="right")
    codes, ranks = _canonical_order(codes, rows)
    if form.endswith("C"):
        codes, rows = _compose(codes, ranks, rows, tf.size(strings))
    return encode(codes, tf.searchsorted(rows, tf.range(tf.size(strings) + 1)))


def case_fold(codes: tf.Tensor) -> tf.Tensor:
    """Returns a string for each code point: the NFKD of its NFKC_Casefold.

    The string has no case and no compatibility forms. It is empty for a default ignorable
    character, such as a soft hyphen.
    """
    return encode(*_expansions("folded").expand(codes))


class SortedTable(NamedTuple):
    """Maps integers to integers by binary search, so that a graph has no resource to initialize."""

    keys: NDArray[np.int64]  # in ascending order
    values: NDArray[np.int32]

    @classmethod
    def from_mapping(cls, mapping: Mapping[int, int]) -> "SortedTable":
        """Builds a table with the items of `mapping`."""
        keys = sorted(mapping)
        return cls(np.array(keys, np.int64), np.array([mapping[key] for key in keys], np.int32))

    def lookup(self, queries: tf.Tensor, default: int | tf.Tensor) -> tf.Tensor:
        """Returns the value for each query, or `default` if it is not a key."""
        if not len(self.keys):
            return tf.zeros_like(queries, tf.int32) + default
        keys, queries = tf.constant(self.keys), tf.cast(queries, tf.int64)
        index = tf.minimum(tf.searchsorted(keys, queries), len(self.keys) - 1)
        return tf.where(tf.gather(keys, index) == queries, tf.gather(self.values, index), default)


class _Expansions:
    """Replaces code points by sequences of code points."""

    def __init__(self, mapping: Mapping[int, Sequence[int]]) -> None:
        # Row 0 is one placeholder, which stands for any code point that stays as it is.
        rows = [[-1], *mapping.values()]
        self._rows = SortedTable.from_mapping(
            {code: row for row, code in enumerate(mapping, start=1)}
        )
        self._splits = np.cumsum([0, *map(len, rows)], dtype=np.int32)
        self._codes = np.fromiter(chain.from_iterable(rows), np.int32)

    def expand(self, codes: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the new code points, and row splits that group them by original code point."""
        rows, splits = self._rows.lookup(codes, 0), tf.constant(self._splits)
        bounds, positions = tf.raw_ops.RaggedRange(
            starts=tf.gather(splits, rows),
            limits=tf.gather(splits, rows + 1),
            deltas=1,
            Tsplits=tf.int32,
        )
        origins = tf.searchsorted(bounds[1:], tf.range(tf.size(positions)), side="right")
        found = tf.gather(self._codes, positions)
        return tf.where(found < 0, tf.gather(codes, origins), found), bounds


def _canonical_order(codes: tf.Tensor, rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Sorts each run of combining marks by class. Returns the codes and their classes' ranks."""
    ranks = _combining_ranks().lookup(codes, 0)
    runs = tf.cumsum(tf.cast((ranks == 0) | (rows != previous(rows, -1)), tf.int64))
    marks = true_indices(ranks > 0)
    keys = tf.gather(runs * _COMBINING_CLASSES + tf.cast(ranks, tf.int64), marks)
    sorted_marks = tf.gather(marks, tf.argsort(keys, stable=True))
    order = tf.tensor_scatter_nd_update(tf.range(tf.size(codes)), marks[:, None], sorted_marks)
    return tf.gather(codes, order), tf.gather(ranks, order)


def _compose(
    codes: tf.Tensor, ranks: tf.Tensor, rows: tf.Tensor, count: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """Applies canonical composition (Unicode Standard Annex #15) to codes in canonical order.

    `rows` says which of the `count` strings each code belongs to. Returns the new codes and rows.
    """

    def compose(_: tf.Tensor, codes: tf.Tensor, ranks: tf.Tensor, rows: tf.Tensor) -> object:
        """Joins the first character of each row that composes with the starter before it."""
        positions, starts_row = tf.range(tf.size(codes)), rows != previous(rows, -1)
        # A mark that starts a row counts as a starter here, and nothing composes with it.
        starts_run = (ranks == 0) | starts_row
        runs = tf.cumsum(tf.cast(starts_run, tf.int32)) - 1
        starters = previous(tf.gather(true_indices(starts_run), runs), 0)
        # A mark in between blocks a character unless the mark's class is lower.
        is_blocked = starts_row | ((starters != positions - 1) & (previous(ranks, 0) >= ranks))
        codes64 = tf.cast(codes, tf.int64)
        composites = _compositions().lookup(
            tf.gather(codes64, starters) * _CODE_POINTS + codes64, -1
        )

        candidates = tf.where(is_blocked | (composites < 0), tf.size(codes), positions)
        joins = positions == tf.gather(tf.math.unsorted_segment_min(candidates, rows, count), rows)
        joined, kept = true_indices(joins), true_indices(~joins)
        codes = tf.tensor_scatter_nd_update(
            codes, tf.gather(starters, joined)[:, None], tf.gather(composites, joined)
        )
        return tf.reduce_any(joins), *(tf.gather(column, kept) for column in (codes, ranks, rows))

    shapes = (tf.TensorShape([]), *[tf.TensorShape([None])] * 3)
    _, codes, _, rows = tf.while_loop(
        lambda changed, *_: changed, compose, (True, codes, ranks, rows), shape_invariants=shapes
    )
    return codes, rows


class _Row(NamedTuple):
    """A line of unicode.tsv, whose header explains the columns."""

    code: str
    nfd: str
    nfkd: str
    folded: str
    pair: str
    rank: str


def _read_rows() -> Iterator[_Row]:
    """Yields the rows of unicode.tsv, with their empty columns filled in."""
    text = resources.files(__package__).joinpath("unicode.tsv").read_text(encoding="ascii")
    for line in text.splitlines():
        if not line.startswith("#"):
            code, nfd, nfkd, folded, pair, rank = line.split("\t")
            nfd = nfd or code
            nfkd = nfkd or nfd
            yield _Row(code, nfd, nfkd, folded or nfkd, pair, rank)


def _parse(codes: str) -> list[int]:
    """Parses space-separated hexadecimal code points. "-" stands for none."""
    return [] if codes == "-" else [int(code, 16) for code in codes.split()]


def _hangul_syllables() -> Iterator[tuple[int, tuple[int, ...]]]:
    """Yields each Hangul syllable's code point, with those of its two or three letters."""
    letters = product(_LEADS, _VOWELS, [(), *zip(_TRAILS)])
    return enumerate(((lead, vowel, *trail) for lead, vowel, trail in letters), _FIRST_SYLLABLE)


@cache
def _expansions(column: str) -> _Expansions:
    """Returns the replacements in one column of unicode.tsv, plus those of Hangul syllables."""
    forms = ((row.code, getattr(row, column)) for row in _read_rows())
    changed = {int(code, 16): _parse(form) for code, form in forms if form != code}
    return _Expansions({**changed, **dict(_hangul_syllables())})


@cache
def _combining_ranks() -> SortedTable:
    """Returns a table from each combining mark to the rank of its combining class."""
    return SortedTable.from_mapping(
        {int(row.code, 16): int(row.rank) for row in _read_rows() if row.rank != "0"}
    )


@cache
def _compositions() -> SortedTable:
    """Returns a table from `first * _CODE_POINTS + second` to the character that they compose."""
    pairs = {int(row.code, 16): _parse(row.pair) for row in _read_rows() if row.pair}
    for syllable, (lead, vowel, *trail) in _hangul_syllables():
        without_trail = syllable - (syllable - _FIRST_SYLLABLE) % (len(_TRAILS) + 1)
        pairs[syllable] = [without_trail, *trail] if trail else [lead, vowel]
    return SortedTable.from_mapping({a * _CODE_POINTS + b: code for code, (a, b) in pairs.items()})
