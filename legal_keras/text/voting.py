"""Several taggers' spans to one set, in which none overlaps another."""

from collections.abc import Sequence

import tensorflow as tf

from legal_keras.text.spans import Spans


def vote(ballots: Sequence[Spans], *, by_majority: bool, threshold: float) -> Spans:
    """The winners, in order, each with its mean score. `EntityEnsemble` states the rules."""
    cast = Spans(*(tf.concat(column, 0) for column in zip(*ballots, strict=True)))
    rows, index = tf.raw_ops.UniqueV2(x=tf.stack(cast[:3], axis=1), axis=[0])
    count = tf.shape(rows)[0]
    votes = tf.math.unsorted_segment_sum(tf.ones_like(index), index, count)
    scores = tf.math.unsorted_segment_sum(cast.scores, index, count) / len(ballots)
    candidates = Spans(rows[:, 0], rows[:, 1], rows[:, 2], scores)

    order = tf.argsort(-scores, stable=True)
    if by_majority:
        order = tf.gather(order, tf.argsort(-tf.gather(votes, order), stable=True))
    stands = 2 * votes >= len(ballots) if by_majority else scores >= threshold
    best_first = _chosen(candidates, tf.boolean_mask(order, tf.gather(stands, order)))
    winners = _chosen(best_first, tf.where(_greedy(best_first))[:, 0])
    return _chosen(winners, tf.argsort(winners.firsts))


def _chosen(spans: Spans, indices: tf.Tensor) -> Spans:
    return Spans(*(tf.gather(column, indices) for column in spans))


def _greedy(spans: Spans) -> tf.Tensor:
    """Which spans are taken, if each in turn is unless it overlaps one that was."""
    covered = tf.ragged.range(spans.firsts, spans.lasts + 1)
    owners, count = tf.cast(covered.value_rowids(), tf.int32), tf.size(spans.firsts)
    distinct, tokens = tf.unique(covered.values)

    def earliest_touching(flags: tf.Tensor) -> tf.Tensor:
        """For each span, the earliest flagged span with which it shares a token, or `count`."""
        claims = tf.where(tf.gather(flags, owners), owners, count)
        by_token = tf.math.unsorted_segment_min(claims, tokens, tf.size(distinct))
        return tf.math.unsorted_segment_min(tf.gather(by_token, tokens), owners, count)

    def take_unrivalled(undecided: tf.Tensor, taken: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        wins = undecided & (earliest_touching(undecided) == tf.range(count))
        return undecided & (earliest_touching(wins) == count), taken | wins

    start = (tf.fill([count], True), tf.fill([count], False))
    return tf.while_loop(lambda undecided, _: tf.reduce_any(undecided), take_unrivalled, start)[1]
