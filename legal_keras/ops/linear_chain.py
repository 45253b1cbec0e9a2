"""Exact inference on a linear chain of tags, under any mask."""

import contextlib
import math

import keras
from keras import ops

from legal_keras.ops import forward_backward
from legal_keras.ops.forward_backward import IMPOSSIBLE, sweep
from legal_keras.ops.packing import Packing, Tensor, full_mask, keep

FORBIDDEN_STEP_LOSS = 1e4
UNKNOWN_TAG = -100  # as in Hugging Face's and PyTorch's labels


class LinearChain:
    """The distribution over tag sequences y in which P(y) is proportional to exp of

        start[y_1] + sum_t potentials[t, y_t] + sum_t transitions[y_t, y_t+1] + end[y_T]

    where t runs over the unmasked steps alone. Minus infinity forbids a tag or a move.

    Args:
        potentials: `(batch, time, tags)`. Half precision is raised to float32.
        transitions: `(from, to)`.
        mask: `(batch, time)`, true at real steps. It may have holes and empty rows.
        start, end: `(tags,)`.
    """

    def __init__(
        self,
        potentials: Tensor,
        transitions: Tensor,
        mask: Tensor | None = None,
        start: Tensor | None = None,
        end: Tensor | None = None,
    ) -> None:
        potentials = ops.convert_to_tensor(potentials)
        self._num_tags = transitions.shape[0]
        if len(potentials.shape) != 3 or potentials.shape[-1] != self._num_tags:
            raise ValueError(
                f"Expected potentials of shape (batch, time, {self._num_tags}), "
                f"got {tuple(potentials.shape)}."
            )
        self._steps_shape = tuple(potentials.shape[:2])
        is_double = keras.backend.standardize_dtype(potentials.dtype) == "float64"
        self._dtype = "float64" if is_double else "float32"
        mask = self._checked("a mask", full_mask(potentials, mask))
        self._packing = Packing(mask, time_major=True)
        self._real, self._last = self._packing.real, self._packing.last

        scores = self._packing.pack(ops.cast(potentials, self._dtype))  # (time, batch, tags)
        for boundary, where in ((start, self._packing.first), (end, self._last)):
            if boundary is not None:
                scores += ops.where(where[..., None], ops.cast(boundary, self._dtype), 0.0)
        self._scores = ops.maximum(scores, IMPOSSIBLE)
        self._transitions = ops.maximum(ops.cast(transitions, self._dtype), IMPOSSIBLE)

    def log_likelihood(self, tags: Tensor) -> Tensor:
        """log P(tags) for each row, never positive, and zero for an empty row.

        The tag `UNKNOWN_TAG` stands for any tag, so the probability is summed over all the paths
        that agree with the known ones. A forbidden step costs `FORBIDDEN_STEP_LOSS`, so that it
        shows in the loss and does not turn the weights into NaN.

        Any other tag that is out of range is a `ValueError`. Compiled code cannot raise one on
        every backend, so there its row gets minus infinity, and no gradient.
        """
        tags = self._pack_tags(tags)
        is_unknown = ops.equal(tags, UNKNOWN_TAG)
        is_invalid = ops.any(((tags < 0) | (tags >= self._num_tags)) & ~is_unknown, axis=0)
        with contextlib.suppress(TypeError):  # which a tensor that is being traced raises
            if bool(ops.any(is_invalid)):
                raise invalid_tag_error(self._num_tags)

        gold = self._step_scores(tags)
        # Taking the gold path off step by step avoids the difference of two huge sums.
        offsets = ops.stop_gradient(ops.where(gold > IMPOSSIBLE / 2, gold, -FORBIDDEN_STEP_LOSS))
        every_path = forward_backward.log_partition(
            self._scores - offsets[..., None], self._transitions, self._real, self._last
        )
        # `keep` stops a graph optimiser from reordering this sum, which IMPOSSIBLE would swamp.
        gold_path = ops.sum(keep(self._real, gold - ops.stop_gradient(gold)), axis=0)
        agreeing_paths = forward_backward.restricted_log_partition(
            _with_finite_penalty(self._scores) - offsets[..., None],
            _with_finite_penalty(self._transitions),
            self._real,
            self._last,
            tags,
        )
        loss = every_path - ops.where(ops.any(is_unknown, axis=0), agreeing_paths, gold_path)
        return ops.where(is_invalid, -math.inf, ops.stop_gradient(ops.minimum(loss, 0.0)) - loss)

    def score(self, tags: Tensor) -> Tensor:
        """The sum in the exponent, for each row."""
        return ops.sum(keep(self._real, self._step_scores(self._pack_tags(tags))), axis=0)

    def log_partition(self) -> Tensor:
        """The log-sum-exp of every sequence's `score`, and zero for an empty row."""
        scores, transitions = self._scores, self._transitions
        return forward_backward.log_partition(scores, transitions, self._real, self._last)

    def decode(self) -> Tensor:
        """The most likely tags (Viterbi), int32 `(batch, time)`, zero at masked steps."""
        # One more tag stands before the first step and at padding, and any move to or from it is
        # free. With the batch last, every reduction runs over whole vectors.
        numbers = ops.arange(self._num_tags + 1, dtype=self._dtype)[:, None]
        is_own = numbers < self._num_tags
        scores = ops.pad(ops.transpose(self._scores, (0, 2, 1)), [[0, 0], [0, 1], [0, 0]])
        scores = ops.where(ops.equal(self._real[:, None], is_own), scores, -math.inf)
        scores = ops.stop_gradient(scores)
        transitions = ops.stop_gradient(ops.pad(self._transitions, [[0, 1], [0, 1]]))
        moves = ops.expand_dims(transitions, 2)

        def forward(best: Tensor, score: Tensor) -> Tensor:
            best -= ops.max(best, axis=0)
            if best.shape[1] == 1:  # XLA is ten times slower with a last axis of one
                return ops.max(best + transitions, axis=0)[:, None] + score
            return ops.max(ops.expand_dims(best, 1) + moves, axis=0) + score

        # Only the maxima are kept; each argmax is recovered on the way back.
        best = sweep(forward, ops.where(is_own, -math.inf, ops.zeros_like(scores[0])), scores)

        def backward(next_tags: Tensor, best: Tensor) -> Tensor:
            paths = best + ops.take(transitions, next_tags, axis=1)
            first = ops.where(paths < ops.max(paths, axis=0), math.inf, numbers)
            return ops.cast(ops.min(first, axis=0), "int32")  # `argmax` does not vectorise

        tags = sweep(backward, ops.zeros_like(self._real[0], dtype="int32"), best, reverse=True)
        return self._packing.unpack(tags)

    def marginals(self) -> Tensor:
        """P(tag at t | the whole row), `(batch, time, tags)`, zero at masked steps."""
        return self._packing.unpack(self._posteriors()[1])

    def span_factors(self, tags: Tensor, continuations: Tensor) -> tuple[Tensor, Tensor]:
        """Two `(batch, time)` factors whose product over a span of `tags` is its probability.

        The span from s to e has probability `links[s + 1] * ... * links[e] * closes[e]`.

        Args:
            tags: `(batch, time)`.
            continuations: `(tags,)`, for each tag the one that would prolong its span.

        Returns:
            links: P(y[t - 1] = tags[t - 1] | y[t] = tags[t]).
            closes: P(y[t] = tags[t] and y[t + 1] does not prolong it).
        """
        tags = ops.clip(self._pack_tags(tags), 0, self._num_tags - 1)
        log_filtered, marginals = self._posteriors()
        chosen = self._one_hot(tags)
        into = ops.transpose(self._transitions)

        def given(next_tags: Tensor) -> Tensor:
            logits = log_filtered[:-1] + ops.take(into, next_tags, axis=0)
            return ops.sum(ops.softmax(logits) * chosen[:-1], axis=-1)

        longer = ops.take(ops.convert_to_tensor(continuations, "int32"), tags[:-1])
        prolonged = given(longer) * ops.sum(marginals[1:] * self._one_hot(longer), axis=-1)
        closes = ops.sum(marginals * chosen, axis=-1) - ops.pad(prolonged, [[0, 1], [0, 0]])
        links = ops.pad(given(tags[1:]), [[1, 0], [0, 0]])
        return self._packing.unpack(links), self._packing.unpack(ops.clip(closes, 0.0, 1.0))

    def _step_scores(self, tags: Tensor) -> Tensor:
        """Each step's potential, and the move into it. A tag that is out of range scores zero."""
        count, known = self._num_tags, ops.clip(tags, 0, self._num_tags - 1)
        is_known, (time, rows) = ops.equal(tags, known), ops.shape(tags)
        cells = ops.reshape(ops.arange(time * rows, dtype="int32"), (time, rows))
        own = ops.take(ops.reshape(self._scores, (-1,)), cells * count + known)
        moves = ops.take(ops.reshape(self._transitions, (-1,)), known[:-1] * count + known[1:])
        return keep(is_known, own + ops.pad(keep(is_known[:-1], moves), [[1, 0], [0, 0]]))

    def _posteriors(self) -> tuple[Tensor, Tensor]:
        return forward_backward.posteriors(self._scores, self._transitions, self._real, self._last)

    def _pack_tags(self, tags: Tensor) -> Tensor:
        return self._packing.pack(self._checked("tags", ops.cast(tags, "int32")))

    def _one_hot(self, tags: Tensor) -> Tensor:
        matches = ops.equal(tags[..., None], ops.arange(self._num_tags, dtype="int32"))
        return ops.cast(matches, self._dtype)

    def _checked(self, name: str, values: Tensor) -> Tensor:
        shape = tuple(values.shape)
        if len(shape) != 2 or any(
            None not in (actual, expected) and actual != expected
            for actual, expected in zip(shape, self._steps_shape, strict=True)
        ):
            raise ValueError(
                f"Expected {name} of shape (batch, time) = {self._steps_shape}, got {shape}."
            )
        return values


def invalid_tag_error(num_tags: int) -> ValueError:
    return ValueError(
        f"A tag is out of range. Expected tags from 0 to {num_tags - 1}, or {UNKNOWN_TAG} where "
        "the tag is unknown. Only masked steps may hold any other."
    )


def _with_finite_penalty(scores: Tensor) -> Tensor:
    return ops.where(scores > IMPOSSIBLE / 2, scores, -FORBIDDEN_STEP_LOSS)
