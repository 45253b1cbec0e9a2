"""From a model's logits to a probability for each charge, and to a decision on one or several.

A softmax shares one unit of probability among the charges, though a case may have several. So two
small logistic regressions, fitted on dev, give the probability that a charge is among the case's:
one for the charge with the highest logit, and one for the rest.

They read "signals", `(cases, labels, NUM_SIGNALS)`. The first signal is the logit, and the others
are further evidence for the label, such as its logit in one episode of the facts.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

NUM_SIGNALS = 11
_NUM_FEATURES = NUM_SIGNALS + 9
# The weights of `_features` that give the plain softmax.
_SOFTMAX = (0.0, 1.0, *[0.0] * (_NUM_FEATURES - 2))
# The penalty on a change in each weight, so that a few cases barely move them. The first seven
# features suffice for a small dev set, so the rest need more cases.
_L2_PENALTY = np.where(np.arange(_NUM_FEATURES) < 7, 1.0, 20.0)
_RIVALS = 3
_ANCHOR_WEIGHT = 5.0  # in cases, for each text whose probability is to stay
# A saved predictor does not record what it was calibrated on, so that is judged from its training.
_USUAL_DEV_SHARE = 0.1
_MAX_PRIOR_SIZE, _MAX_PRIOR_SIZE_OF_SEVERAL = 200, 50

Array = NDArray[Any]


class Prior(NamedTuple):
    """What an earlier calibration knew, so that a few new cases do not overrule it.

    Attributes:
        size: How many cases the present probabilities are worth.
        size_of_several: How many cases with several charges it takes to refit the rule for a
            further charge.
    """

    size: float
    size_of_several: float


@dataclass(frozen=True)
class Calibrator:
    """Turns logits into probabilities and a decision. A saved folder holds these fields.

    Attributes:
        first: The regression's weights for the charge with the highest logit.
        others: Its weights for every other charge.
        floor: The probability that the first charge needs, to be decided on.
        threshold: The probability above which a further charge is decided on too.
    """

    first: tuple[float, ...] = _SOFTMAX
    others: tuple[float, ...] = _SOFTMAX
    floor: float = 0.2
    threshold: float = 1.0

    def __post_init__(self) -> None:
        for name in ("first", "others"):  # JSON gives lists, and format 1 weighs the logits alone
            weights = getattr(self, name)
            object.__setattr__(self, name, (*weights, *_SOFTMAX[len(weights) :]))

    @property
    def is_fitted(self) -> bool:
        """Whether it has been calibrated, and so differs from the plain softmax."""
        return self.first != _SOFTMAX

    def log_odds(self, signals: tf.Tensor, cooccurrence: Array) -> tf.Tensor:
        """Returns each label's log-odds. The label with the highest logit has the highest."""
        features, is_first = _features(signals, cooccurrence)
        first, others = (tf.reduce_sum(features * w, -1) for w in (self.first, self.others))
        first = tf.reduce_sum(tf.where(is_first, first, 0.0), axis=1, keepdims=True)
        return tf.where(is_first, first, tf.minimum(others, first - 1e-3))

    def decide(self, log_odds: tf.Tensor) -> tf.Tensor:
        """Returns which labels are decided on."""
        scores, best = tf.sigmoid(log_odds), tf.reduce_max(log_odds, axis=1, keepdims=True)
        return (tf.sigmoid(best) >= self.floor) & ((log_odds == best) | (scores > self.threshold))

    def prior(self, training_size: int, pair_count: int) -> Prior:
        """Returns how much this calibration counts for against new cases.

        Args:
            training_size: The number of cases that the model has learned from.
            pair_count: About how many of them had several charges.
        """
        if not self.is_fitted:
            return Prior(0.0, 0.0)
        size = min(training_size * _USUAL_DEV_SHARE, _MAX_PRIOR_SIZE)
        has_rule_for_several = self.threshold < 1
        pairs = max(pair_count * _USUAL_DEV_SHARE, float(has_rule_for_several))
        return Prior(size, min(pairs, _MAX_PRIOR_SIZE_OF_SEVERAL))

    def with_first_refitted(
        self,
        signals: Array,
        truth: Array,
        cooccurrence: Array,
        prior_size: float = 0.0,
        anchors: tuple[Array, Array] | None = None,
    ) -> Self:
        """Returns a calibrator whose probability for the first charge has moved to fit `truth`.

        Args:
            signals: Those of some held-out cases.
            truth: Boolean, `(cases, labels)`. A row with no label is an unrelated text.
            cooccurrence: As `LabelStatistics` gives it.
            prior_size: How many cases the present probabilities are worth.
            anchors: The signals of some other texts, and the probability that each is to keep.
        """
        features, is_first = (x.numpy() for x in _features(tf.constant(signals), cooccurrence))
        present = tf.sigmoid(features[is_first] @ np.array(self.first)).numpy()
        groups = [
            (features[is_first], _platt_targets(truth[is_first]), 1.0),
            (features[is_first], present, prior_size / len(signals)),
        ]
        if anchors:
            features, is_first = _features(tf.constant(anchors[0]), cooccurrence)
            groups.append((features[is_first].numpy(), anchors[1], _ANCHOR_WEIGHT))
        return replace(self, first=_logistic_regression(groups, self.first))

    def with_others_refitted(
        self, signals: Array, truth: Array, cooccurrence: Array, weights: Array | None = None
    ) -> Self:
        """Returns a calibrator whose rule for a further charge fits `truth`.

        The threshold gives the best mean set F1, in which each row has its weight in `weights`.
        """
        features, is_first = (x.numpy() for x in _features(tf.constant(signals), cooccurrence))
        others = _logistic_regression([(features[~is_first], truth[~is_first], 1.0)], self.others)
        fitted, sizes = replace(self, others=others, threshold=1.0), truth.sum(axis=1)
        if not (sizes > 1).any():
            return fitted
        log_odds = fitted.log_odds(tf.constant(signals), cooccurrence)

        def set_f1(candidate: Self) -> float:
            decided = candidate.decide(log_odds).numpy()
            f1 = 2 * (truth & decided).sum(axis=1) / np.maximum(sizes + decided.sum(axis=1), 1)
            return float(np.average(f1, weights=weights))

        return max((replace(fitted, threshold=n / 50) for n in range(30, 2, -1)), key=set_f1)


def _features(signals: tf.Tensor, cooccurrence: Array) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the features, `(cases, labels, weights)`, and which label has the highest logit."""
    logits = signals[..., 0]
    labels = logits.shape[1]
    best, places = tf.math.top_k(logits, min(labels, _RIVALS))
    is_first = tf.range(labels) == places[:, :1]
    # The softmax's log-odds. Only the first's need care: all the rest are under one half.
    shares = tf.nn.log_softmax(logits)
    lead = best[:, :1] - tf.reduce_logsumexp(tf.where(is_first, -1e30, logits), 1, keepdims=True)
    odds = tf.where(is_first, lead, shares - tf.math.log1p(-tf.minimum(tf.exp(shares), 0.5)))
    zeros = tf.zeros_like(logits)
    together = tf.where(is_first, 0.0, tf.gather(cooccurrence, places[:, 0]))
    columns = [
        zeros + 1,
        odds,
        logits,
        tf.minimum(logits, 0.0),  # below zero, the n-grams have found nothing for the charge
        tf.where(is_first, best[:, 1:2], best[:, :1]),  # the strongest other charge
        zeros + best[:, -1:],
        together,
        # A charge that often goes with the first needs less evidence of its own.
        tf.maximum(together, -4.0),
        together * tf.maximum(odds, -10.0) / 10,
        tf.clip_by_value(odds, -5.0, 5.0),
    ]
    return tf.concat([tf.stack(columns, axis=-1), signals[..., 1:]], axis=-1), is_first


def _platt_targets(truth: Array) -> Array:
    """Returns Platt's targets, so that a few cases that are all right do not teach certainty."""
    right, wrong = truth.sum(), (~truth).sum()
    return np.asarray(np.where(truth, (right + 1) / (right + 2), 1 / (wrong + 2)))


def _logistic_regression(
    groups: Sequence[tuple[Array, Array, float]], before: tuple[float, ...]
) -> tuple[float, ...]:
    """Fits weights near `before` to groups of rows: their features, targets and sample weight."""
    from scipy import special

    features = np.concatenate([rows for rows, _, _ in groups], dtype=np.float64)
    targets = np.concatenate([values for _, values, _ in groups], dtype=np.float64)
    counts = np.concatenate([np.full(len(rows), weight) for rows, _, weight in groups])

    def loss(weights: Array) -> tuple[float, Array]:
        odds = features @ weights
        value = counts @ (np.logaddexp(0, odds) - targets * odds)
        return value, (counts * (special.expit(odds) - targets)) @ features

    return minimize_near(loss, before, _L2_PENALTY)


def minimize_near(
    loss: Callable[[Array], tuple[float, Array]], before: tuple[float, ...], penalty: Array | float
) -> tuple[float, ...]:
    """Minimises a loss, which returns its gradient too, plus an L2 penalty on leaving `before`."""
    from scipy import optimize

    def penalized(weights: Array) -> tuple[float, Array]:
        (value, gradient), change = loss(weights), weights - before
        pull = penalty * change
        return value + float(pull @ change) / 2, gradient + pull

    return tuple(optimize.minimize(penalized, before, jac=True, method="BFGS").x.round(5).tolist())
