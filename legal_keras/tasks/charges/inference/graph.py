"""The one graph from cases to charges, which local prediction runs and an export holds."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import tensorflow as tf

from legal_keras.data import law
from legal_keras.tasks.charges.inference.decision import Decided, Decider
from legal_keras.tasks.charges.inference.evidence import Scorer
from legal_keras.tasks.charges.inference.facts import AS_THE_CASE, NOT_MENTIONED, CaseBatch
from legal_keras.tasks.charges.label_statistics import LabelStatistics

_CHARGES_PER_DEFENDANT = 20
# The least that the screen's odds for a crime, times the root of the first charge's odds, may be.
# It was chosen on the short texts of `benchmarks/charges.py`.
_LEAST_ODDS = 4.0


class _Ranked(NamedTuple):
    """The labels in order and their probabilities, `(rows, labels)`, and how many are decided."""

    order: tf.Tensor
    scores: tf.Tensor
    count: tf.Tensor

    def discounted(self, is_refused: tf.Tensor, factors: tf.Tensor) -> "_Ranked":
        """Takes the decision from some rows, and multiplies their probabilities by a factor."""
        scores = self.scores * tf.where(is_refused, factors, 1.0)[:, None]
        return _Ranked(self.order, scores, tf.where(is_refused, 0, self.count))


def charge_graph(
    scorer: Scorer, statistics: LabelStatistics, decider: Decider
) -> Callable[[CaseBatch], dict[str, tf.Tensor]]:
    """Returns a function from what `Scorer.read` gives to the charge signatures' outputs."""
    articles = [",".join(statistics.articles.get(label, [])) for label in scorer.labels]
    is_own_label = [law.find_offence(label) is None for label in scorer.labels]
    cooccurrence = statistics.cooccurrence(scorer.labels)

    def outputs(ranked: _Ranked) -> dict[str, tf.Tensor]:
        return {
            "charges": tf.gather(tf.constant(scorer.labels), ranked.order),
            "articles": tf.gather(tf.constant(articles), ranked.order),
            "scores": ranked.scores,
            "count": ranked.count,
        }

    def predict(batch: CaseBatch) -> dict[str, tf.Tensor]:
        evidence = scorer.evidence(batch, reads_episodes=decider.reads_episodes)
        decided = decider.decide(evidence, cooccurrence)
        cases, own = (_ranked(_once_for_each_offence(x, scorer.labels)) for x in decided)

        has_text = batch.facts.codes.row_lengths() > 0
        reasons, factors = tf.where(has_text, "", "no_text"), tf.zeros(tf.shape(has_text))
        if decider.is_screened:
            reasons, factors = batch.screened
            # The screen knows nothing of a label that a user added, so it cannot overrule one.
            has_own_label = tf.gather(is_own_label, cases.order[:, 0]) & (cases.count > 0)
            reasons = tf.where(has_own_label & has_text, "", reasons)
            is_doubtful = (reasons == "") & ~has_own_label & _is_doubtful(factors, cases)
            reasons = tf.where(is_doubtful, "uncertain", reasons)
            factors = tf.where(is_doubtful, 1.0, factors)
        cases = cases.discounted(reasons != "", factors)
        rows = batch.marked.rows
        own = own.discounted(tf.gather(reasons != "", rows), tf.gather(factors, rows))

        each = outputs(_for_each_defendant(batch, cases, own))
        return {
            **outputs(cases),
            "reason": tf.where((reasons == "") & (cases.count == 0), "uncertain", reasons),
            "verdict": batch.verdicts,
            "defendants": batch.names.to_tensor(),
            **{f"defendant_{k}": batch.names.with_values(x).to_tensor() for k, x in each.items()},
        }

    return predict


def _is_doubtful(crime: tf.Tensor, cases: _Ranked) -> tf.Tensor:
    """Flags the cases of which neither the screen nor the model is sure enough.

    A lawful story in the words of a crime may just pass the screen, and then gets a weak charge.

    Args:
        crime: The screen's probability that each case tells of a crime.
        cases: Their charges.
    """
    first = cases.scores[:, 0]
    return crime * tf.sqrt(first) < _LEAST_ODDS * (1 - crime) * tf.sqrt(1 - first)


def _once_for_each_offence(decided: Decided, labels: Sequence[str]) -> Decided:
    """Of the labels that are one offence in today's law, decides on the most probable alone."""
    offences = zip(labels, map(law.find_offence, labels), strict=True)
    names = [
        (x.current_name or x.name) if x and x.name == label else label for label, x in offences
    ]
    groups = [names.index(name) for name in names]
    log_odds = tf.where(decided.is_decided, decided.log_odds, tf.float32.min)
    best = tf.math.unsorted_segment_max(tf.transpose(log_odds), groups, len(groups))
    is_best = log_odds >= tf.transpose(tf.gather(best, groups))
    return decided._replace(is_decided=decided.is_decided & is_best)


def _ranked(decided: Decided) -> _Ranked:
    """Puts the labels in order. One that is not decided on never stands before one that is."""
    log_odds, is_decided = decided
    lowest = tf.reduce_min(tf.where(is_decided, log_odds, tf.float32.max), axis=1, keepdims=True)
    log_odds = tf.where(is_decided, log_odds, tf.minimum(log_odds, lowest - 1e-3))
    log_odds, order = tf.math.top_k(log_odds, log_odds.shape[1])
    return _Ranked(
        order, tf.sigmoid(log_odds), tf.reduce_sum(tf.cast(is_decided, tf.int32), axis=1)
    )


def _for_each_defendant(batch: CaseBatch, cases: _Ranked, own: _Ranked) -> _Ranked:
    """Returns a row for each of `batch.names`: their own, their case's, or one with no scores."""
    rows, sources = batch.names.value_rowids(), batch.sources
    places = tf.where(sources > AS_THE_CASE, tf.size(cases.count) + sources, rows)
    order, scores, count = (
        tf.gather(tf.concat(x, 0), places) for x in zip(cases, own, strict=True)
    )
    most = _CHARGES_PER_DEFENDANT
    ranked = _Ranked(order[:, :most], scores[:, :most], tf.minimum(count, most))
    return ranked.discounted(sources == NOT_MENTIONED, tf.zeros(tf.shape(sources)))
