"""The forward-backward algorithm, in a fast form and in a form that cannot underflow.

The fast form exponentiates once and then costs one matmul a step. It can tell afterwards whether it
lost anything to underflow, and only then does the log-space form run.

Tensors here are time-major and right-padded. `scores` is `(time, batch, tags)` and `transitions` is
`(from, to)`. `mask` is false at padding and `is_last` is true at each row's last step; both are
boolean `(time, batch)`.
"""

from collections.abc import Callable

from keras import ops

from legal_keras.ops.packing import Tensor, zero_masked

IMPOSSIBLE = -1e30  # stands for minus infinity, which would turn differences into NaN

# float32 flushes terms under 1e-38, so a sum above this has lost less than its rounding error.
_SAFE_SUM = 1e-25


def scan_states(
    step: Callable[[Tensor, Tensor], Tensor], state: Tensor, inputs: Tensor, reverse: bool = False
) -> Tensor:
    """Runs `state = step(state, x)` over the first axis of `inputs`, and returns all the states.

    `inputs` must be a single tensor, because `scan` on TensorFlow fails on several.
    """

    def scan_step(state: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
        state = step(state, value)
        return state, state

    states = ops.scan(scan_step, state, inputs, reverse=reverse)[1]
    return ops.reshape(states, (ops.shape(inputs)[0], *ops.shape(state)))  # restores the rank


def _with_flag(values: Tensor, flag: Tensor) -> Tensor:
    """Appends `flag` to `values` as a last column, so that `scan_states` can take both."""
    return ops.concatenate([values, ops.cast(flag, values.dtype)[..., None]], axis=-1)


def log_partition(scores: Tensor, transitions: Tensor, mask: Tensor, is_last: Tensor) -> Tensor:
    """Returns the log partition function, log Z, of each row.

    Its gradient is the expected counts of tags and transitions. That is given as a custom gradient,
    so no loop is differentiated.
    """

    @ops.custom_gradient
    def value_and_gradient(scores: Tensor, transitions: Tensor) -> tuple[Tensor, object]:
        fast = _Rescaled(scores, transitions, mask, is_last)

        def exact() -> _LogSpace:
            return _LogSpace(scores, transitions, mask, is_last)

        # TensorFlow and JAX pass the upstream gradient by position, and PyTorch by keyword.
        def gradient(*args: Tensor, upstream: Tensor = None) -> Tensor:
            weights = args[0] if upstream is None else upstream
            return ops.cond(
                fast.is_exact, lambda: fast.gradients(weights), lambda: exact().gradients(weights)
            )

        return ops.cond(fast.is_exact, fast.log_z, lambda: exact().log_z()), gradient

    return value_and_gradient(scores, transitions)


def restricted_log_partition(
    scores: Tensor, transitions: Tensor, mask: Tensor, is_last: Tensor, tags: Tensor
) -> Tensor:
    """Returns log Z over only the paths that agree with the known tags.

    `tags` is `(time, batch)`, and negative where the tag is unknown. Such paths leave most tags
    with no probability, so only the log-space form can be used. If no tag is negative, the
    computation is skipped and the result is zeros.
    """
    is_needed = ops.any(tags < 0)

    @ops.custom_gradient
    def value_and_gradient(scores: Tensor, transitions: Tensor) -> tuple[Tensor, object]:
        def restricted() -> _LogSpace:
            tag_ids = ops.arange(transitions.shape[0], dtype=tags.dtype)
            agrees = ops.equal(tags[..., None], tag_ids) | (tags[..., None] < 0)
            return _LogSpace(ops.where(agrees, scores, IMPOSSIBLE), transitions, mask, is_last)

        def gradient(*args: Tensor, upstream: Tensor = None) -> Tensor:
            weights = args[0] if upstream is None else upstream
            return ops.cond(
                is_needed,
                lambda: restricted().gradients(weights),
                lambda: (ops.zeros_like(scores), ops.zeros_like(transitions)),
            )

        zeros = ops.zeros_like(scores[0, :, 0])
        return ops.cond(is_needed, lambda: restricted().log_z(), lambda: zeros), gradient

    return value_and_gradient(scores, transitions)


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
        shifts: What was subtracted from each step's scores and transitions before `exp`.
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
        self.shifts = max_scores + zero_masked(
            ops.logical_not(is_last), max_transition * ops.ones_like(max_scores)
        )
        smallest_sums = ops.min(next_incoming, axis=-1) * self.totals[:-1]
        self.is_exact = ops.all(ops.where(mask[1:], smallest_sums >= _SAFE_SUM, True))

    def log_z(self) -> Tensor:
        """Returns the log partition function of each row."""
        return ops.sum(zero_masked(self.mask, ops.log(self.totals) + self.shifts), axis=0)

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
