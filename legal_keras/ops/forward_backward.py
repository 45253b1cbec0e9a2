"""The forward-backward algorithm, in a fast form and in a form that cannot underflow.

The fast form exponentiates once and then costs one matmul a step. It can tell afterwards whether it
lost anything to underflow, and only then does the log-space form run.

Tensors here are time-major and right-padded. `scores` is `(time, batch, tags)` and `transitions` is
`(from, to)`. `mask` is false at padding and `is_last` is true at each row's last step; both are
boolean `(time, batch)`.
"""

from typing import Any

from keras import ops

from legal_keras.ops.packing import Tensor, zero_masked
from legal_keras.ops.scan import scan_states

IMPOSSIBLE = -1e30  # stands for minus infinity, which would turn differences into NaN
FORBIDDEN_STEP_LOSS = 1e4

# float32 flushes terms under 1e-38, so a sum above this has lost less than its rounding error.
_SAFE_SUM = 1e-25


def _with_flag(values: Tensor, flag: Tensor) -> Tensor:
    """Appends `flag` to `values` as a last column, so that `scan_states` can take both."""
    return ops.concatenate([values, ops.cast(flag, values.dtype)[..., None]], axis=-1)


def log_partition(
    scores: Tensor, transitions: Tensor, mask: Tensor, is_last: Tensor, offsets: Tensor
) -> Tensor:
    """Returns the log partition function, log Z, of each row, less the sum of its `offsets`.

    `offsets` is a constant `(time, batch)` that is subtracted step by step, so that a small result
    is not the difference of two huge sums.

    The gradient is the expected counts of tags and transitions. That is given as a custom gradient,
    so no loop is differentiated.
    """

    @ops.custom_gradient
    def value_and_gradient(scores: Tensor, transitions: Tensor, offsets: Tensor) -> Any:
        fast = _Rescaled(scores, transitions, mask, is_last)

        def exact() -> _LogSpace:
            return _LogSpace(scores - offsets[..., None], transitions, mask, is_last)

        # TensorFlow and JAX pass the upstream gradient by position, and PyTorch by keyword.
        def gradient(*args: Tensor, upstream: Tensor = None) -> Tensor:
            weights = args[0] if upstream is None else upstream
            counts = ops.cond(
                fast.is_exact, lambda: fast.gradients(weights), lambda: exact().gradients(weights)
            )
            return *counts, ops.zeros_like(offsets)

        value = ops.cond(fast.is_exact, lambda: fast.log_z(offsets), lambda: exact().log_z())
        return value, gradient

    return value_and_gradient(scores, transitions, offsets)


def restricted_log_partition(
    scores: Tensor,
    transitions: Tensor,
    mask: Tensor,
    is_last: Tensor,
    offsets: Tensor,
    tags: Tensor,
) -> Tensor:
    """Returns `log_partition` over only the paths that agree with the known tags.

    `tags` is `(time, batch)`, and negative where the tag is unknown. A forbidden step costs
    `FORBIDDEN_STEP_LOSS` here, since the known tags may need one. Such paths leave most tags with
    no probability, so only the log-space form can be used. If no tag is negative, the computation
    is skipped and the result is zeros.
    """
    is_needed = ops.any(tags < 0)

    @ops.custom_gradient
    def value_and_gradient(scores: Tensor, transitions: Tensor, offsets: Tensor) -> Any:
        def restricted() -> _LogSpace:
            tag_ids = ops.arange(transitions.shape[0], dtype=tags.dtype)
            agrees = ops.equal(tags[..., None], tag_ids) | (tags[..., None] < 0)
            finite_scores, finite_transitions = (
                ops.where(x > IMPOSSIBLE / 2, x, -FORBIDDEN_STEP_LOSS)
                for x in (scores, transitions)
            )
            agreeing = ops.where(agrees, finite_scores - offsets[..., None], IMPOSSIBLE)
            return _LogSpace(agreeing, finite_transitions, mask, is_last)

        def allowed_counts(weights: Tensor) -> tuple[Tensor, ...]:
            pairs = zip((scores, transitions), restricted().gradients(weights), strict=True)
            return tuple(zero_masked(x > IMPOSSIBLE / 2, counts) for x, counts in pairs)

        def gradient(*args: Tensor, upstream: Tensor = None) -> Tensor:
            weights = args[0] if upstream is None else upstream
            counts = ops.cond(
                is_needed,
                lambda: allowed_counts(weights),
                lambda: (ops.zeros_like(scores), ops.zeros_like(transitions)),
            )
            return *counts, ops.zeros_like(offsets)

        zeros = ops.zeros_like(offsets[0])
        return ops.cond(is_needed, lambda: restricted().log_z(), lambda: zeros), gradient

    return value_and_gradient(scores, transitions, offsets)


def posteriors(
    scores: Tensor, transitions: Tensor, mask: Tensor, is_last: Tensor
) -> tuple[Tensor, Tensor]:
    """Returns log P(tag at t | steps up to t), and the marginals P(tag at t | all steps)."""
    fast = _Rescaled(scores, transitions, mask, is_last)
    log_filtered, marginals = ops.cond(
        fast.is_exact,
        fast.posteriors,
        lambda: _LogSpace(scores, transitions, mask, is_last).posteriors(),
    )
    return log_filtered, marginals


def _normalize(weights: Tensor) -> Tensor:
    return ops.divide_no_nan(weights, ops.sum(weights, axis=-1, keepdims=True))


class _Rescaled:
    """The fast form, which works on probabilities and renormalises at each step (Rabiner, 1989).

    Attributes:
        incoming: The forward message into each step, before the step's own emission.
        filtered: P(tag at t | steps up to t).
        totals: The sum by which each step was normalised.
        max_scores: What was subtracted from each step's scores before `exp`.
        max_transition: The same for the transitions.
        is_exact: Whether nothing was lost to underflow. If false, the results must not be used.
    """

    def __init__(self, scores: Tensor, transitions: Tensor, mask: Tensor, is_last: Tensor) -> None:
        self.mask, self.is_last = mask, is_last
        max_scores, max_transition = ops.max(scores, axis=-1), ops.max(transitions)
        self.emissions = ops.exp(scores - max_scores[..., None])
        self.exp_transitions = ops.exp(transitions - max_transition)

        def step(incoming: Tensor, emission: Tensor) -> Tensor:
            joint = incoming * emission
            return ops.matmul(joint / ops.sum(joint, axis=-1, keepdims=True), self.exp_transitions)

        ones = ops.ones_like(scores[0])
        next_incoming = scan_states(step, ones, self.emissions)[:-1]
        self.incoming = zero_masked(mask, ops.concatenate([ones[None], next_incoming], axis=0))
        joint = self.incoming * self.emissions
        self.totals = ops.where(mask, ops.sum(joint, axis=-1), 1.0)
        self.filtered = joint / self.totals[..., None]
        self.max_scores, self.max_transition = max_scores, max_transition
        smallest_sums = ops.min(next_incoming, axis=-1) * self.totals[:-1]
        self.is_exact = ops.all(ops.where(mask[1:], smallest_sums >= _SAFE_SUM, True))

    def log_z(self, offsets: Tensor) -> Tensor:
        """Returns the log partition function of each row, less the sum of its `offsets`."""
        shifts = (self.max_scores - offsets) + ops.where(self.is_last, 0.0, self.max_transition)
        return ops.sum(zero_masked(self.mask, ops.log(self.totals) + shifts), axis=0)

    def posteriors(self) -> tuple[Tensor, Tensor]:
        """Returns the log filtered probabilities and the marginals."""
        log_filtered = ops.maximum(ops.log(self.filtered), IMPOSSIBLE)
        return log_filtered, _normalize(self._outgoing() * self.incoming)

    def gradients(self, weights: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the gradients of `sum(weights * log_z)` for the scores and the transitions."""
        outgoing = self._outgoing()
        total = ops.sum(outgoing * self.incoming, axis=-1, keepdims=True)  # 1, but for rounding
        outgoing = ops.divide_no_nan(outgoing, total) * weights[:, None]
        num_tags = self.exp_transitions.shape[0]
        previous = ops.reshape(self.filtered[:-1], (-1, num_tags))
        pair_counts = ops.matmul(ops.transpose(previous), ops.reshape(outgoing[1:], (-1, num_tags)))
        return outgoing * self.incoming, zero_masked(
            self.exp_transitions > 0, pair_counts * self.exp_transitions
        )

    def _outgoing(self) -> Tensor:
        """Returns the backward messages, scaled so that `outgoing * incoming` is the marginal."""
        transposed = ops.transpose(self.exp_transitions)

        def step(next_outgoing: Tensor, inputs: Tensor) -> Tensor:
            return inputs[:, :-1] * (ops.matmul(next_outgoing, transposed) + inputs[:, -1:])

        inputs = _with_flag(
            zero_masked(self.mask, self.emissions / self.totals[..., None]), self.is_last
        )
        return scan_states(step, ops.zeros_like(self.emissions[0]), inputs, reverse=True)


class _LogSpace:
    """The form that cannot underflow. Each step takes a log-sum-exp over `(batch, tags, tags)`."""

    def __init__(self, scores: Tensor, transitions: Tensor, mask: Tensor, is_last: Tensor) -> None:
        self.transitions, self.mask, self.is_last = transitions, mask, is_last

        def step(incoming: Tensor, score: Tensor) -> Tensor:
            pairs = ops.log_softmax(incoming + score)[:, :, None] + transitions
            return ops.maximum(ops.logsumexp(pairs, axis=1), IMPOSSIBLE)

        zeros = ops.zeros_like(scores[0])
        self.joint = (
            ops.concatenate([zeros[None], scan_states(step, zeros, scores)[:-1]], 0) + scores
        )
        self.log_filtered = ops.log_softmax(self.joint)

    def log_z(self) -> Tensor:
        """Returns the log partition function of each row."""
        return ops.sum(zero_masked(self.mask, ops.logsumexp(self.joint, axis=-1)), axis=0)

    def posteriors(self) -> tuple[Tensor, Tensor]:
        """Returns the log filtered probabilities and the marginals."""

        def step(next_marginals: Tensor, inputs: Tensor) -> Tensor:
            log_filtered, is_last = inputs[:, :-1], inputs[:, -1:]
            return ops.sum(
                self._pair_marginals(log_filtered, next_marginals), -1
            ) + is_last * ops.exp(log_filtered)

        inputs = _with_flag(self.log_filtered, self.is_last)
        marginals = scan_states(step, ops.zeros_like(self.joint[0]), inputs, reverse=True)
        return self.log_filtered, _normalize(marginals)

    def gradients(self, weights: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the gradients of `sum(weights * log_z)` for the scores and the transitions."""
        marginals = self.posteriors()[1] * weights[:, None]

        def add_step(t: Tensor, counts: Tensor) -> Tensor:
            previous = ops.take(self.log_filtered, t - 1, axis=0)
            return counts + ops.sum(
                self._pair_marginals(previous, ops.take(marginals, t, axis=0)), axis=0
            )

        steps = ops.shape(marginals)[0]
        return marginals, ops.fori_loop(1, steps, add_step, ops.zeros_like(self.transitions))

    def _pair_marginals(self, log_filtered: Tensor, next_marginals: Tensor) -> Tensor:
        """Returns P(tag at t, tag at t + 1), `(batch, from, to)`."""
        given_next = ops.softmax(log_filtered[:, :, None] + self.transitions, axis=1)
        return given_next * next_marginals[:, None, :]
