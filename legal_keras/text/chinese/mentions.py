"""Rewrites the facts of a case from the point of view of one defendant.

That defendant's name becomes one marker and the others' names another, so a model can learn who did
what, whatever the names are.
"""

import numpy as np
import tensorflow as tf

from legal_keras.data.defendants import MAX_NAME_CHARACTERS
from legal_keras.text.chinese.matching import any_in_part, covered, find_all, select, without_spaces
from legal_keras.text.folding import Folded
from legal_keras.text.tokens import previous, true_indices

THIS_DEFENDANT, OTHER_DEFENDANT = "\u29bf", "\u29be"  # ⦿ and ⦾, which folding leaves as they are

# A name's key is the sum of its row and its code points, each times one of these. It fits an int64.
_MULTIPLIERS = np.random.default_rng(0).integers(2**34, 2**35, 1 + MAX_NAME_CHARACTERS)
# What makes 张某 a part of someone else's name: 张某某, 张某甲 or 张某1, but not 张某3次.
_LONGER_PLACEHOLDER = r"某(?:[某甲乙丙丁戊]+|[1-9](?:[^\d.次年月日时元人万克]|$))"
# Words for several defendants at once, such as 二被告人 ("both defendants").
_GROUP = "[二两三四五六七八九十各述名]被告|[二两三四五六七八九]人"
# What someone knew, as in 明知系某甲盗窃所得. A name in it is not whom the clause is about.
_KNOWLEDGE = "(?:明知|得知|知道|知悉|获悉)[^,.;!?]*"
_CLAUSE_ENDS, _SENTENCE_ENDS = ",.;!?", ".;!?"
_NOBODY = -1


class Mentions:
    """Where the defendants of a batch of cases are mentioned.

    Args:
        facts: The facts of each case.
        names: The defendants' names, of at most `MAX_NAME_CHARACTERS` characters each.
        rows: The index of each name's case.
        is_preferred: Which names are certain. Where two names match, the longer wins, unless that
            would leave a certain one with no mention.

    Attributes:
        counts: How often each name is mentioned.
        originals: For each name, the index of the first name that is the same in the same case.
        sizes: The length of each name's case.
    """

    def __init__(
        self, facts: Folded, names: Folded, rows: tf.Tensor, is_preferred: tf.Tensor
    ) -> None:
        compact = without_spaces(facts)
        table = _NameTable(without_spaces(names).codes.to_tensor(), rows)
        starts, ends, people = _find_names(compact, table, is_preferred)
        self.counts = tf.math.unsorted_segment_sum(tf.ones_like(people), people, tf.size(rows))
        self.originals = table.originals

        # From here on, a mention is one character.
        size = tf.size(facts.origins)
        starts, lasts = tf.gather(compact.origins, starts), tf.gather(compact.origins, ends - 1)
        is_kept = ~covered(starts + 1, lasts + 1, size)

        def in_match(pattern: str) -> tf.Tensor:
            firsts, limits = find_all(compact.strings(), pattern)
            span = tf.gather(compact.origins, firsts), tf.gather(compact.origins, limits - 1) + 1
            return covered(*span, size)[is_kept]

        self._facts, self._rows = select(facts, is_kept), rows
        self._people = (tf.scatter_nd(starts[:, None], people + 1, [size]) - 1)[is_kept]
        self._actors = tf.where(in_match(_KNOWLEDGE), _NOBODY, self._people)
        self.sizes = tf.gather(self._facts.codes.row_lengths(), rows)

        self._clauses = _numbered(_part_starts(self._facts, _CLAUSE_ENDS))
        self._sentences = _numbered(_part_starts(self._facts, _SENTENCE_ENDS))
        has_subject = any_in_part((self._actors != _NOBODY) | in_match(_GROUP), self._clauses)
        self._subjects = self._runs_with_one_subject(has_subject)
        self._is_about_all = ~any_in_part(self._actors != _NOBODY, self._subjects)

    def marked(self, people: tf.Tensor) -> Folded:
        """Returns the clauses about each of some defendants, with markers in place of the names.

        Args:
            people: Indices into `names`.
        """
        splits, rows = self._facts.codes.row_splits, tf.gather(self._rows, people)
        positions = tf.ragged.range(
            tf.gather(splits, rows), tf.gather(splits, rows + 1), row_splits_dtype=tf.int32
        )
        copies = positions.value_rowids()

        def copied(values: tf.Tensor) -> tf.Tensor:
            return tf.gather(values, positions.values)

        is_own = copied(self._people) == tf.gather(people, copies)
        markers = tf.where(is_own, ord(THIS_DEFENDANT), ord(OTHER_DEFENDANT))
        is_name = copied(self._people) != _NOBODY
        codes = positions.with_values(tf.where(is_name, markers, copied(self._facts.codes.values)))
        subjects = copied(self._subjects)
        runs = _numbered((subjects != previous(subjects, -1)) | (copies != previous(copies, -1)))
        is_actor = copied(self._actors) == tf.gather(people, copies)
        is_about = any_in_part(is_actor, runs) | copied(self._is_about_all)
        return select(Folded(codes, copied(self._facts.origins)), is_about)

    def with_one_marker(self) -> Folded:
        """Returns the whole facts, with `THIS_DEFENDANT` in place of every defendant's name."""
        codes = self._facts.codes
        marked = tf.where(self._people != _NOBODY, ord(THIS_DEFENDANT), codes.values)
        return Folded(codes.with_values(marked), self._facts.origins)

    def _runs_with_one_subject(self, has_subject: tf.Tensor) -> tf.Tensor:
        """Numbers the runs of clauses that are about the same people.

        Chinese leaves out a subject that goes on, so a clause that names nobody joins the one
        before it. But one that opens a sentence, as a date does, joins its first subject.
        """
        is_subject = has_subject & _part_starts(self._facts, _CLAUSE_ENDS)
        earlier = tf.cumsum(tf.cast(is_subject, tf.int32), exclusive=True)
        before_sentence = tf.gather(tf.math.segment_min(earlier, self._sentences), self._sentences)
        opens = _part_starts(self._facts, _SENTENCE_ENDS) & any_in_part(
            has_subject, self._sentences
        )
        opens |= _part_starts(self._facts, "") | (is_subject & (earlier > before_sentence))
        return _numbered(opens)


def clauses_that_name(marked: Folded) -> tuple[Folded, Folded]:
    """Returns the clauses of marked texts that name the defendant, and those that name no other."""
    clauses = _numbered(_part_starts(marked, _CLAUSE_ENDS))
    has_own, has_other = (
        any_in_part(marked.codes.values == ord(marker), clauses)
        for marker in (THIS_DEFENDANT, OTHER_DEFENDANT)
    )
    return select(marked, has_own), select(marked, has_own & ~has_other)


class _NameTable:
    """Looks up names by their keys. The names are tensors, so a hash table cannot hold them."""

    def __init__(self, codes: tf.Tensor, rows: tf.Tensor) -> None:
        self.codes, self.rows = tf.pad(codes, [[0, 0], [0, 1]])[:, :MAX_NAME_CHARACTERS], rows
        keys = _prefix_keys(self.codes, rows)[:, -1]
        self._order = tf.math.top_k(-keys, tf.size(keys)).indices  # Ties stay in order.
        self._keys = tf.gather(keys, self._order)
        self.originals = self.lookup(keys)

    def lookup(self, keys: tf.Tensor) -> tf.Tensor:
        """Returns the index of the first name with each key, or `_NOBODY`."""
        places = tf.reshape(tf.searchsorted(self._keys, tf.reshape(keys, [-1])), tf.shape(keys))
        is_found = tf.gather(tf.pad(self._keys, [[0, 1]], constant_values=-1), places) == keys
        return tf.where(is_found, tf.gather(tf.pad(self._order, [[0, 1]]), places), _NOBODY)


def _find_names(
    facts: Folded, table: _NameTable, is_preferred: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Returns the start, the end and the name of each mention. No two overlap."""
    codes, rows = facts.codes.values, facts.codes.value_rowids()
    size = tf.size(codes)
    initials = _NameTable(table.codes[:, :1], table.rows)
    starts = true_indices(initials.lookup(_prefix_keys(codes[:, None], rows)[:, 0]) != _NOBODY)

    # Each candidate, with each length: (starts, lengths).
    lengths = tf.range(1, tf.shape(table.codes)[1] + 1)
    ends, rows = starts[:, None] + lengths, tf.gather(rows, starts)
    windows = tf.gather(codes, tf.minimum(ends, size) - 1)
    people = table.lookup(_prefix_keys(windows, rows))
    placeholders = find_all(facts.strings(), _LONGER_PLACEHOLDER)[0]
    goes_on = covered(placeholders, placeholders + 1, size)
    is_match = (people != _NOBODY) & ~tf.gather(goes_on, tf.minimum(ends, size) - 1)
    is_match &= ends <= tf.gather(facts.codes.row_splits, rows + 1)[:, None]
    is_mention = tf.reduce_any(is_match, axis=1)
    longest = tf.argmax(tf.where(is_match, lengths, 0), axis=1)
    winners = tf.gather(people, longest, batch_dims=1)[is_mention]
    wins = tf.math.unsorted_segment_sum(tf.ones_like(winners), winners, tf.size(is_preferred))
    bonuses = tf.where(is_preferred & (wins == 0), MAX_NAME_CHARACTERS, 0)
    ranks = tf.where(is_match, lengths + tf.gather(bonuses, tf.maximum(people, 0)), 0)
    best = tf.argmax(ranks, axis=1, output_type=tf.int32)

    starts, ends = starts[is_mention], (starts + best + 1)[is_mention]
    people = tf.gather(people, best, batch_dims=1)[is_mention]
    is_outermost = ~tf.gather(covered(starts + 1, ends, size), starts)
    return starts[is_outermost], ends[is_outermost], people[is_outermost]


def _prefix_keys(codes: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """Returns a key for each prefix of each row of code points, which depends on its case too."""
    multipliers = tf.constant(_MULTIPLIERS)
    terms = tf.cast(codes, tf.int64) * multipliers[1 : 1 + tf.shape(codes)[1]]
    return tf.cumsum(terms, axis=1) + tf.cast(rows, tf.int64)[:, None] * multipliers[0]


def _part_starts(texts: Folded, ends: str) -> tf.Tensor:
    """Flags the first character of each text, and each character that follows one of `ends`."""
    rows, before = texts.codes.value_rowids(), previous(texts.codes.values, 0)
    marks = tf.constant([*map(ord, ends)], tf.int32)
    return (rows != previous(rows, -1)) | tf.reduce_any(before[:, None] == marks, axis=1)


def _numbered(starts: tf.Tensor) -> tf.Tensor:
    """Returns the number of each position's part, given which positions start one."""
    return tf.cumsum(tf.cast(starts, tf.int32))
