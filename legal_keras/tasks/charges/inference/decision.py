"""From a model's evidence to the charges of each case and of each defendant."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from legal_keras.tasks.charges.inference.calibration import (
    NUM_SIGNALS,
    Calibrator,
    Prior,
    minimize_near,
)
from legal_keras.tasks.charges.inference.evidence import Evidence

# The weights of `_blend_terms` for a model that was never calibrated on defendants. They add up to
# one logit, so the case's calibrator can read the result.
_DEFAULT_BLEND = (0.4, 0.0, 0.6, 0.3, 0.0, 0.0)
_BLEND_PENALTY = 1.0  # on the change in those weights
_DEFENDANT_PRIOR = Prior(200, 50)  # what an earlier calibration on defendants is worth
_USUAL_SIZE = 200  # of the clauses about one defendant, in characters

Array = NDArray[Any]


class Decided(NamedTuple):
    """Each label's log-odds, and whether it is decided on. Both are `(rows, labels)`."""

    log_odds: tf.Tensor
    is_decided: tf.Tensor


@dataclass(frozen=True)
class Decider:
    """The rules that turn evidence into decisions.

    Attributes:
        cases: The calibrator for a case as a whole.
        blend: How a defendant's logits add up from the case's evidence and from their own.
        defendants: The calibrator for those logits, or None to use that of the cases.
        reads_episodes: Whether the episodes of the facts are scored as well as the whole.
        is_screened: Whether a text gets a charge only if it may tell of a crime.
    """

    cases: Calibrator = field(default_factory=Calibrator)
    blend: tuple[float, ...] = _DEFAULT_BLEND
    defendants: Calibrator | None = None
    reads_episodes: bool = False
    is_screened: bool = False

    def to_details(self) -> dict[str, Any]:
        """Returns the entries that a saved folder's details have for these rules."""
        return {
            "decision": asdict(self.cases),
            "defendant_blend": self.blend,
            "defendant_decision": self.defendants and asdict(self.defendants),
            "reads_episodes": self.reads_episodes,
            "is_screened": self.is_screened,
        }

    @classmethod
    def from_details(cls, details: dict[str, Any]) -> Self:
        """Reads what `to_details` gives. Format 1 has only the entry "decision"."""
        for_defendants = details.get("defendant_decision")
        return cls(
            Calibrator(**details["decision"]),
            tuple(details.get("defendant_blend", _DEFAULT_BLEND)),
            for_defendants and Calibrator(**for_defendants),
            details.get("reads_episodes", False),
            details.get("is_screened", False),
        )

    def decide(self, evidence: Evidence, cooccurrence: Array) -> tuple[Decided, Decided]:
        """Returns the decisions for the cases, and for the defendants who have texts of their own.

        A case has every charge that one of its defendants has.
        """
        case_odds = self.cases.log_odds(case_signals(evidence), cooccurrence)
        calibrator = self.defendants or self.cases
        own_odds = calibrator.log_odds(self._defendant_signals(evidence, case_odds), cooccurrence)
        own = Decided(own_odds, calibrator.decide(own_odds))

        rows, cases = evidence.defendant_rows, tf.shape(case_odds)[0]
        of_anyone = tf.math.unsorted_segment_max(
            tf.where(own.is_decided, own_odds, tf.float32.min), rows, cases
        )
        is_decided = self.cases.decide(case_odds) | (of_anyone > tf.float32.min)
        return Decided(tf.maximum(case_odds, of_anyone), is_decided), own

    def with_defendants_refitted(
        self, evidence: Evidence, places: Array, truth: Array, cooccurrence: Array
    ) -> Self:
        """Returns rules that fit the labels `truth` of the defendants at `places` in `evidence`."""
        case_odds = self.cases.log_odds(case_signals(evidence), cooccurrence)
        terms = _blend_terms(evidence, case_odds).numpy()[places]
        blended = replace(self, blend=_softmax_regression(terms, truth, self.blend))
        signals = blended._defendant_signals(evidence, case_odds).numpy()[places]
        dev, calibrator = (signals, truth, cooccurrence), self.defendants or Calibrator()
        prior = _DEFENDANT_PRIOR if self.defendants else Prior(0.0, 0.0)
        calibrator = calibrator.with_first_refitted(*dev, prior.size)
        if (truth.sum(axis=1) > 1).sum() >= prior.size_of_several:
            calibrator = calibrator.with_others_refitted(*dev)
        return replace(blended, defendants=calibrator)

    def _defendant_signals(self, evidence: Evidence, case_odds: tf.Tensor) -> tf.Tensor:
        terms = _blend_terms(evidence, case_odds)
        logits = tf.reduce_sum(terms * self.blend, axis=-1)
        rows = tf.range(tf.shape(logits)[0])
        alone = _episode_signals(logits, logits, rows, tf.fill(tf.shape(rows), _USUAL_SIZE))
        return _stacked([logits, *alone, terms[..., 1], terms[..., 2], terms[..., 4]])


def case_signals(evidence: Evidence) -> tf.Tensor:
    """Returns what the calibrator reads of each case, `(cases, labels, NUM_SIGNALS)`."""
    episodes = evidence.episode_logits, evidence.episode_rows, evidence.episode_sizes
    return _stacked([evidence.logits, *_episode_signals(evidence.logits, *episodes)])


def _episode_signals(
    whole: tf.Tensor, logits: tf.Tensor, rows: tf.Tensor, sizes: tf.Tensor
) -> list[tf.Tensor]:
    """Returns how far the episodes of each case speak for each label.

    Confusable charges for one act score well in the same episode, where they share its probability.
    A second offence has an episode in which it leads the case's first charge by far.
    """
    cases = tf.shape(whole)[0]

    def highest(values: tf.Tensor) -> tf.Tensor:
        return tf.math.unsorted_segment_max(values, rows, cases)

    first = tf.gather(tf.argmax(whole, axis=1), rows)
    lead = logits - tf.gather(logits, first, batch_dims=1)[:, None]
    runner_up = tf.math.top_k(logits, 2).values[:, 1:]
    log_shares = tf.nn.log_softmax(logits)
    characters = tf.exp(log_shares) * tf.cast(sizes, tf.float32)[:, None]
    return [
        highest(logits),
        highest(tf.maximum(logits, 0.0)),
        highest(tf.maximum(log_shares, -10.0)),
        highest(tf.exp(log_shares)),
        highest(tf.clip_by_value(lead, -10.0, 20.0)),
        highest(tf.clip_by_value(logits - runner_up, 0.0, 10.0)),
        tf.math.log1p(tf.math.unsorted_segment_sum(characters, rows, cases)),
    ]


def _stacked(signals: list[tf.Tensor]) -> tf.Tensor:
    return tf.pad(tf.stack(signals, axis=-1), [[0, 0], [0, 0], [0, NUM_SIGNALS - len(signals)]])


def _blend_terms(evidence: Evidence, case_odds: tf.Tensor) -> tf.Tensor:
    """Returns the terms of each defendant's logits, `(defendants, labels, terms)`.

    The case's scores are a prior. What sets a defendant apart from the others counts on its own.
    """
    rows, cases = evidence.defendant_rows, tf.shape(case_odds)[0]
    terms = [tf.gather(x, rows) for x in (evidence.logits, tf.math.log_sigmoid(case_odds))]
    for own in (evidence.defendant_logits, evidence.defendant_svms):
        terms += [own, own - tf.gather(tf.math.unsorted_segment_mean(own, rows, cases), rows)]
    return tf.stack(terms, axis=-1)


def _softmax_regression(terms: Array, truth: Array, before: tuple[float, ...]) -> tuple[float, ...]:
    """Fits weights near `before`, so that a softmax of the weighted terms picks a true label."""
    from scipy import special

    def loss(weights: Array) -> tuple[float, Array]:
        logits = terms @ weights
        of_true = np.where(truth, logits, -np.inf)
        value = (special.logsumexp(logits, axis=1) - special.logsumexp(of_true, axis=1)).sum()
        errors = special.softmax(logits, axis=1) - special.softmax(of_true, axis=1)
        return value, np.einsum("nl,nlt->t", errors, terms)

    return minimize_near(loss, before, _BLEND_PENALTY)
