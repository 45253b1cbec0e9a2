"""The forward-backward algorithm, in a fast form and in a form that cannot underflow.

The fast form exponentiates once and then costs one matmul a step. It can tell afterwards whether
it lost anything to underflow, and only then does the log-space form run.

Tensors here are time-major and right-padded: `scores` is `(time, batch, tags)`, and `real` and
`last` are boolean `(time, batch)`. `transitions` is `(from, to)`.
"""

from collections.abc import Callable

from keras import ops

from legal_keras.ops.packing import Tensor, keep

IMPOSSIBLE = -1e30  # stands for minus infinity, which would turn differences into NaN

# float32 flushes terms under 1e-38, so a sum above this has lost less than its rounding error.
_SAFE_SUM = 1e-25


def sweep(
    step: Callable[[Tensor, Tensor], Tensor], state: Tensor, inputs: Tensor, reverse: bool = False
) -> Tensor:
    """The state after each step. One input tensor: TensorFlow's `scan` fails on several."""

    def scan_step(state: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
        state = step(state, value)
        return state, state

    states = ops.scan(scan_step, state, inputs, reverse=reverse)[1]
    return ops.reshape(states, (ops.shape(inputs)[0], *ops.shape(state)))  # restores the rank


def _with_flag(values: Tensor, flag: Tensor) -> Tensor:
    """Appends `flag` as a last column, to pass both through `sweep`."""
    return ops.concatenate([values, ops.cast(flag, values.dtype)[..., None]], axis=-1)


def log_partition(scores: Tensor, transitions: Tensor, real: Tensor, last: Tensor) -> Tensor:
    """log Z for each row. Its gradient is the expected counts, so no loop is differentiated."""

    @ops.custom_gradient
    def value_and_gradient(scores: Tensor, transitions: Tensor) -> tuple[Tensor, object]:
        fast = _Rescaled(scores, transitions, real, last)

        def exact() -> _LogSpace:
            return _LogSpace(scores, transitions, real, last)

        def gradient(*args: Tensor, upstream: Tensor = None) -> Tensor:
            weights = args[0] if upstream is None else upstream
            return ops.cond(
                fast.is_exact, lambda: fast.gradients(weights), lambda: exact().gradients(weights)
            )

        return ops.cond(fast.is_exact, fast.log_z, lambda: exact().log_z()), gradient

    return value_and_gradient(scores, transitions)


def restricted_log_partition(
    scores: Tensor, transitions: Tensor, real: Tensor, last: Tensor, tags: Tensor
) -> Tensor:
    """log Z over the paths that agree with `tags`, `(time, batch)`, where those are not negative.

    Such paths leave most tags with no probability, so only the log-space form serves. It is
    skipped, and gives zeros, if no tag is negative.
    """
    is_needed = ops.any(tags < 0)

    @ops.custom_gradient
    def value_and_gradient(scores: Tensor, transitions: Tensor) -> tuple[Tensor, object]:
        def restricted() -> _LogSpace:
            numbers = ops.arange(transitions.shape[0], dtype=tags.dtype)
            agrees = ops.equal(tags[..., None], numbers) | (tags[..., None] < 0)
            return _LogSpace(ops.where(agrees, scores, IMPOSSIBLE), transitions, real, last)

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
    scores: Tensor, transitions: Tensor, real: Tensor, last: Tensor
) -> tuple[Tensor, Tensor]:
    """log P(tag at t | steps up to t), and P(tag at t | all steps)."""
    fast = _Rescaled(scores, transitions, real, last)
    log_filtered, marginals = ops.cond(
        fast.is_exact,
        fast.posteriors,
        lambda: _LogSpace(scores, transitions, real, last).posteriors(),
    )
    return log_filtered, marginals


def _normalize(weights: Tensor) -> Tensor:
    return ops.divide_no_nan(weights, ops.sum(weights, axis=-1, keepdims=True))


class _Rescaled:
    """Probabilities, renormalised at each step (Rabiner, 1989)."""

    def __init__(self, scores: Tensor, transitions: Tensor, real: Tensor, last: Tensor) -> None:
        self.real, self.last = real, last
        peaks, top = ops.max(scores, axis=-1), ops.max(transitions)
        self.emissions = ops.exp(scores - peaks[..., None])
        self.moves = ops.exp(transitions - top)

        def step(arriving: Tensor, emission: Tensor) -> Tensor:
            joint = arriving * emission
            return ops.matmul(joint / ops.sum(joint, axis=-1, keepdims=True), self.moves)

        ones = ops.ones_like(scores[0])
        later = sweep(step, ones, self.emissions)[:-1]
        self.arriving = keep(real, ops.concatenate([ones[None], later], axis=0))
        joint = self.arriving * self.emissions
        self.totals = ops.where(real, ops.sum(joint, axis=-1), 1.0)
        self.filtered = joint / self.totals[..., None]
        self.shifts = peaks + keep(ops.logical_not(last), top * ops.ones_like(peaks))
        smallest_sums = ops.min(later, axis=-1) * self.totals[:-1]
        self.is_exact = ops.all(ops.where(real[1:], smallest_sums >= _SAFE_SUM, True))

    def log_z(self) -> Tensor:
        return ops.sum(keep(self.real, ops.log(self.totals) + self.shifts), axis=0)

    def posteriors(self) -> tuple[Tensor, Tensor]:
        log_filtered = ops.maximum(ops.log(self.filtered), IMPOSSIBLE)
        return log_filtered, _normalize(self._leaving() * self.arriving)

    def gradients(self, weights: Tensor) -> tuple[Tensor, Tensor]:
        leaving = self._leaving()
        total = ops.sum(leaving * self.arriving, axis=-1, keepdims=True)  # 1, but for rounding
        leaving = ops.divide_no_nan(leaving, total) * weights[:, None]
        tags = self.moves.shape[0]
        before = ops.reshape(self.filtered[:-1], (-1, tags))
        pairs = ops.matmul(ops.transpose(before), ops.reshape(leaving[1:], (-1, tags)))
        return leaving * self.arriving, keep(self.moves > 0, pairs * self.moves)

    def _leaving(self) -> Tensor:
        """The backward messages, scaled so that `leaving * arriving` is the marginal."""
        moves_back = ops.transpose(self.moves)

        def step(after: Tensor, inputs: Tensor) -> Tensor:
            return inputs[:, :-1] * (ops.matmul(after, moves_back) + inputs[:, -1:])

        inputs = _with_flag(keep(self.real, self.emissions / self.totals[..., None]), self.last)
        return sweep(step, ops.zeros_like(self.emissions[0]), inputs, reverse=True)


class _LogSpace:
    """A log-sum-exp over `(batch, tags, tags)` at each step."""

    def __init__(self, scores: Tensor, transitions: Tensor, real: Tensor, last: Tensor) -> None:
        self.transitions, self.real, self.last = transitions, real, last

        def step(arriving: Tensor, score: Tensor) -> Tensor:
            pairs = ops.log_softmax(arriving + score)[:, :, None] + transitions
            return ops.maximum(ops.logsumexp(pairs, axis=1), IMPOSSIBLE)

        zeros = ops.zeros_like(scores[0])
        self.joint = ops.concatenate([zeros[None], sweep(step, zeros, scores)[:-1]], 0) + scores
        self.log_filtered = ops.log_softmax(self.joint)

    def log_z(self) -> Tensor:
        return ops.sum(keep(self.real, ops.logsumexp(self.joint, axis=-1)), axis=0)

    def posteriors(self) -> tuple[Tensor, Tensor]:
        def step(after: Tensor, inputs: Tensor) -> Tensor:
            log_filtered, is_last = inputs[:, :-1], inputs[:, -1:]
            return ops.sum(self._pairs(log_filtered, after), -1) + is_last * ops.exp(log_filtered)

        inputs = _with_flag(self.log_filtered, self.last)
        marginals = sweep(step, ops.zeros_like(self.joint[0]), inputs, reverse=True)
        return self.log_filtered, _normalize(marginals)

    def gradients(self, weights: Tensor) -> tuple[Tensor, Tensor]:
        marginals = self.posteriors()[1] * weights[:, None]

        def add_step(t: Tensor, counts: Tensor) -> Tensor:
            before = ops.take(self.log_filtered, t - 1, axis=0)
            return counts + ops.sum(self._pairs(before, ops.take(marginals, t, axis=0)), axis=0)

        steps = ops.shape(marginals)[0]
        return marginals, ops.fori_loop(1, steps, add_step, ops.zeros_like(self.transitions))

    def _pairs(self, log_filtered: Tensor, next_marginals: Tensor) -> Tensor:
        """P(tag at t, tag at t + 1), `(batch, from, to)`."""
        given_next = ops.softmax(log_filtered[:, :, None] + self.transitions, axis=1)
        return given_next * next_marginals[:, None, :]
