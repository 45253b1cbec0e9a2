"""Merges the spans of several taggers into one set of spans that do not overlap."""

from collections.abc import Sequence

import tensorflow as tf

from legal_keras.text.spans import Spans


def vote(ballots: Sequence[Spans], *, by_majority: bool, threshold: float) -> Spans:
    """Returns the winning spans in text order, each with its mean score over all the taggers.

    `EntityEnsemble` describes the rules in full.

    Args:
        ballots: The spans that each tagger found.
        by_majority: If true, a span needs the votes of at least half the taggers, and of two
            overlapping spans the one with more votes wins. Otherwise only the scores count.
        threshold: The mean score that a span needs if `by_majority` is false.
    """
    proposed = Spans(*(tf.concat(column, 0) for column in zip(*ballots, strict=True)))
    rows, index = tf.raw_ops.UniqueV2(x=tf.stack(proposed[:3], axis=1), axis=[0])
    count = tf.shape(rows)[0]
    votes = tf.math.unsorted_segment_sum(tf.ones_like(index), index, count)
    scores = tf.math.unsorted_segment_sum(proposed.scores, index, count) / len(ballots)
    candidates = Spans(rows[:, 0], rows[:, 1], rows[:, 2], scores)

    order = tf.argsort(-scores, stable=True)
    if by_majority:
        order = tf.gather(order, tf.argsort(-tf.gather(votes, order), stable=True))
    qualifies = 2 * votes >= len(ballots) if by_majority else scores >= threshold
    best_first = _select(candidates, tf.boolean_mask(order, tf.gather(qualifies, order)))
    winners = _select(best_first, tf.where(_greedy_non_overlapping(best_first))[:, 0])
    return _select(winners, tf.argsort(winners.firsts))


def _select(spans: Spans, indices: tf.Tensor) -> Spans:
    return Spans(*(tf.gather(column, indices) for column in spans))


def _greedy_non_overlapping(spans: Spans) -> tf.Tensor:
    """Goes through the spans in order, and accepts each that overlaps no accepted span.

    Returns a boolean for each span. One iteration of the loop decides many spans at once.
    """
    covered = tf.ragged.range(spans.firsts, spans.lasts + 1)
    owners, count = tf.cast(covered.value_rowids(), tf.int32), tf.size(spans.firsts)
    distinct, tokens = tf.unique(covered.values)

    def first_overlapping(flags: tf.Tensor) -> tf.Tensor:
        """Returns, for each span, the first flagged span that shares a token, or else `count`."""
        claims = tf.where(tf.gather(flags, owners), owners, count)
        by_token = tf.math.unsorted_segment_min(claims, tokens, tf.size(distinct))
        return tf.math.unsorted_segment_min(tf.gather(by_token, tokens), owners, count)

    def accept_unblocked(undecided: tf.Tensor, taken: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Accepts the spans that overlap no earlier undecided one, and rejects their rivals."""
        wins = undecided & (first_overlapping(undecided) == tf.range(count))
        return undecided & (first_overlapping(wins) == count), taken | wins

    start = (tf.fill([count], True), tf.fill([count], False))
    return tf.while_loop(lambda undecided, _: tf.reduce_any(undecided), accept_unblocked, start)[1]
