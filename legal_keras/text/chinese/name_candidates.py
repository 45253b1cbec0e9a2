"""Lists the spans of a Chinese text that may be a defendant's name, with their surroundings.

A name is introduced at an *anchor*: the place after a title such as 被告人, or after a separator in
the list that follows the title. A *mention* is an anchor, or any other place in the same text that
starts with an anchor's two characters. A *candidate* is a mention with one of its possible lengths.
"""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from legal_keras.text.chinese.matching import contains, covered, find_all, read_patterns
from legal_keras.text.folding import Folded
from legal_keras.text.tokens import encode, true_indices

MAX_LENGTH = 32  # of an organisation's or a foreigner's name
_MAX_PLAIN_LENGTH = 7  # of any other name
_MAX_REPEATS = 8  # Further mentions with the same three characters add no evidence.
_BEFORE, _FIRST, _LAST, _AFTER = 8, 3, 3, 4  # the characters that are read around a candidate
MENTION_CHARACTERS, CANDIDATE_CHARACTERS = _BEFORE, _FIRST + _LAST + _AFTER
NUM_FEATURES = 14
_NOTE_REACH = 10  # in characters; a note may be about a whole list
_CODE_POINTS = 2**21


class Candidates(NamedTuple):
    """The candidates of a batch of texts. Positions index the whole batch's code points."""

    starts: tf.Tensor  # int32[mentions], in rising order
    is_anchor: tf.Tensor  # bool[mentions]
    before: tf.Tensor  # int32[mentions, MENTION_CHARACTERS], code points, or 0 outside the text
    mentions: tf.Tensor  # int32[candidates], in rising order
    lengths: tf.Tensor  # int32[candidates]
    names: tf.Tensor  # int32[candidates], an id shared by those of one text with the same spelling
    characters: tf.Tensor  # int32[candidates, CANDIDATE_CHARACTERS], its first, last and next ones
    features: tf.Tensor  # float32[candidates, NUM_FEATURES]


def find_candidates(folded: Folded) -> Candidates:
    """Returns the candidates of folded texts that hold no spaces."""
    texts, codes = folded.strings(), folded.codes.values
    rows = tf.cast(folded.codes.value_rowids(), tf.int32)
    title_starts, title_ends = _titles(texts, rows)
    starts, is_anchor = _mentions(folded, rows, _anchors(texts, codes, title_ends))

    # A name stops at its text's end and at the next title.
    window = _window(folded, rows, starts, -_BEFORE, MAX_LENGTH + _AFTER)
    before, ahead = window[:, :_BEFORE], window[:, _BEFORE : _BEFORE + MAX_LENGTH]
    spans = tf.where(_possible_ends(ahead, room=_distance_to_next(title_starts, starts)))
    mentions, lengths = tf.cast(spans[:, 0], tf.int32), tf.cast(spans[:, 1], tf.int32) + 1

    # A name's spelling stands at an anchor, and is not the short form of another's.
    firsts = tf.gather(starts, mentions)
    positions = tf.ragged.range(firsts, firsts + lengths)
    spellings = tf.unique(encode(tf.gather(codes, positions.values), positions.row_splits)).idx
    names = _pair_ids(tf.gather(rows, firsts), spellings)
    is_short_form = _distance_to_next(find_all(texts, _pattern("short_form"))[1], firsts) == 0
    is_short_form &= _distance_to_next(find_all(texts, _pattern("closing"))[0], firsts) == lengths
    is_introduced = _count(names, tf.gather(is_anchor, mentions)) > 0
    kept = true_indices(is_introduced & (_count(names, is_short_form) == 0))
    mentions, lengths, names = (tf.gather(x, kept) for x in (mentions, lengths, names))

    characters = _characters(window, mentions, lengths)
    is_titled = _distance_to_next(title_ends, starts) == 0
    list_starts, list_ends = find_all(texts, _pattern("plain_list"))
    is_listed = tf.gather(covered(list_starts + 1, list_ends + 1, tf.size(codes) + 1), starts)
    flags = [tf.gather(x, mentions) for x in (is_titled, is_anchor, is_anchor & is_listed)]
    # A whole name recurs before many different characters, and a part of one before the same.
    with_next = _pair_ids(names, characters[:, -_AFTER])
    with_two_next = _pair_ids(with_next, characters[:, 1 - _AFTER])
    counts = [_count(ids) for ids in (names, with_next, with_two_next)]
    counts += [_count(ids, flag) for ids in (names, with_next) for flag in flags]
    features = [tf.math.log1p(tf.cast(x, tf.float32)) for x in (lengths, *counts, *flags)]
    features.append(_nearness_of_note(texts, rows, tf.gather(starts, mentions) + lengths))
    return Candidates(
        starts, is_anchor, before, mentions, lengths, names, characters, tf.stack(features, axis=1)
    )


def _pattern(name: str) -> str:
    return read_patterns("defendants.toml")[name]


def _titles(texts: tf.Tensor, rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the starts and the ends of the titles, less those of a civil case's parties."""
    starts, ends = find_all(texts, _pattern("title"))
    next_criminal = _distance_to_next(find_all(texts, _pattern("criminal_title"))[0], starts)
    is_civil = tf.gather(contains(texts, _pattern("civil_party")), tf.gather(rows, starts))
    has_room = tf.gather(tf.concat([rows, [-1]], 0), ends) == tf.gather(rows, starts)
    kept = true_indices(has_room & ((next_criminal < ends - starts) | ~is_civil))
    return tf.gather(starts, kept), tf.gather(ends, kept)


def _anchors(texts: tf.Tensor, codes: tf.Tensor, title_ends: tf.Tensor) -> tf.Tensor:
    """Returns whether a name may be introduced at each position."""
    list_starts, list_ends = find_all(texts, _pattern("list"))
    # Only a list that starts with one of the accepted titles counts.
    kept = _distance_to_next(title_ends, list_starts + 1) < list_ends - list_starts
    in_list = true_indices(covered(list_starts[kept], list_ends[kept], tf.size(codes)))
    [is_separator] = _match_characters(tf.gather(codes, in_list), "separator")
    return _flags(tf.concat([title_ends, in_list[is_separator] + 1], 0), codes)


def _mentions(folded: Folded, rows: tf.Tensor, anchors: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the position of each mention, and whether it is an anchor."""
    codes = folded.codes.values
    anchors &= ~_flags(folded.codes.row_splits, codes)  # after a list that ends the text before
    is_last = _flags(folded.codes.row_splits[1:][folded.codes.row_lengths() > 0] - 1, codes)
    second = tf.where(is_last, 0, tf.roll(codes, -1, 0))
    key = (tf.cast(rows, tf.int64) * _CODE_POINTS + tf.cast(codes, tf.int64)) * _CODE_POINTS
    key += tf.cast(second, tf.int64)
    wanted = tf.concat([tf.sort(key[anchors]), [tf.int64.max]], 0)
    pairs = tf.searchsorted(wanted, key)
    starts = true_indices(tf.gather(wanted, pairs) == key)

    triples = _pair_ids(tf.gather(pairs, starts), _window(folded, rows, starts, 2, 3)[:, 0])
    order = tf.argsort(triples, stable=True)
    in_order = tf.gather(triples, order)
    ranks = tf.range(tf.size(order)) - tf.searchsorted(in_order, in_order)
    is_early = tf.gather(ranks, tf.math.invert_permutation(order)) < _MAX_REPEATS
    starts = starts[is_early | tf.gather(anchors, starts)]
    return starts, tf.gather(anchors, starts)


def _possible_ends(ahead: tf.Tensor, room: tf.Tensor) -> tf.Tensor:
    """Returns whether a name may end with each of the characters from a mention's start on."""
    kinds = "letter", "foreign", "bracket", "organisation_end", "initial"
    is_letter, is_foreign, is_bracket, ends_organisation, is_initial = (
        tf.reshape(flags, [-1, MAX_LENGTH])
        for flags in _match_characters(tf.reshape(ahead, [-1]), *kinds)
    )

    def so_far(flags: tf.Tensor) -> tf.Tensor:
        return tf.cumsum(tf.cast(flags, tf.int32), axis=1) > 0

    lengths = tf.range(1, MAX_LENGTH + 1)
    is_person = (lengths <= _MAX_PLAIN_LENGTH) | so_far(is_foreign)
    is_person &= ~so_far(is_bracket) & ((lengths > 1) | is_initial)
    is_unbroken = ~so_far(~(is_letter | is_foreign | is_bracket)) & (lengths <= room[:, None])
    return is_letter[:, :1] & is_letter & is_unbroken & (is_person | ends_organisation)


def _characters(window: tf.Tensor, mentions: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    """Returns each candidate's first and last characters, padded with 0, and those after it."""
    lengths = lengths[:, None]
    offsets = tf.concat([0 * lengths + tf.range(_FIRST), lengths + tf.range(-_LAST, _AFTER)], 1)
    places = mentions[:, None] * window.shape[1] + _BEFORE + offsets
    is_after = tf.range(CANDIDATE_CHARACTERS) >= _FIRST + _LAST
    is_own = (offsets >= 0) & (offsets < lengths)
    return tf.where(is_own | is_after, tf.gather(tf.reshape(window, [-1]), places), 0)


def _nearness_of_note(texts: tf.Tensor, rows: tf.Tensor, ends: tf.Tensor) -> tf.Tensor:
    """Returns 1 where a note such as （另案处理） follows at once, and less with distance."""
    distances = _distance_to_next(find_all(texts, _pattern("not_on_trial"))[0], ends)
    notes_rows = tf.gather(tf.concat([rows, [-1]], 0), tf.minimum(ends + distances, tf.size(rows)))
    nearness = tf.exp(-tf.cast(distances, tf.float32) / _NOTE_REACH)
    return tf.where(notes_rows == tf.gather(rows, ends - 1), nearness, 0.0)


def _match_characters(codes: tf.Tensor, *names: str) -> list[tf.Tensor]:
    """Returns whether each code point matches each of the named patterns."""
    alphabet, index = tf.unique(codes)
    strings = encode(alphabet, tf.range(tf.size(alphabet) + 1))
    return [tf.gather(tf.strings.regex_full_match(strings, _pattern(x)), index) for x in names]


def _window(folded: Folded, rows: tf.Tensor, starts: tf.Tensor, low: int, high: int) -> tf.Tensor:
    """Returns the code points from `start + low` up to `start + high`, with 0 outside the text."""
    positions = starts[:, None] + tf.range(low, high)
    own_rows, splits = tf.gather(rows, starts)[:, None], folded.codes.row_splits
    is_inside = (positions >= tf.gather(splits, own_rows)) & (
        positions < tf.gather(splits, own_rows + 1)
    )
    return tf.where(is_inside, tf.gather(folded.codes.values, tf.where(is_inside, positions, 0)), 0)


def _distance_to_next(targets: tf.Tensor, positions: tf.Tensor) -> tf.Tensor:
    """Returns how far the first of the sorted targets is at or after each position."""
    return (
        tf.gather(tf.concat([targets, [2**30]], 0), tf.searchsorted(targets, positions)) - positions
    )


def _flags(positions: tf.Tensor, codes: tf.Tensor) -> tf.Tensor:
    """Returns whether each code point is at one of the positions, which may include the end."""
    return tf.scatter_nd(positions[:, None], tf.ones_like(positions), [tf.size(codes) + 1])[:-1] > 0


def _pair_ids(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """Numbers the distinct pairs of two vectors of non-negative integers."""
    return tf.unique(tf.cast(first, tf.int64) * 2**31 + tf.cast(second, tf.int64)).idx


def _count(ids: tf.Tensor, flags: tf.Tensor | None = None) -> tf.Tensor:
    """Returns how many elements share each one's id. Given flags, only flagged elements count."""
    ones = tf.ones_like(ids) if flags is None else tf.cast(flags, tf.int32)
    return tf.gather(by_id(tf.math.unsorted_segment_sum, ones, ids), ids)


def by_id(reduce: Callable[..., tf.Tensor], values: tf.Tensor, ids: tf.Tensor) -> tf.Tensor:
    """Reduces the values that share an id, with an `unsorted_segment` function of TensorFlow."""
    return reduce(values, ids, tf.reduce_max(tf.concat([ids, [0]], 0)) + 1)
