"""Exact inference for a linear-chain CRF, under any mask."""

import contextlib
import math

import keras
from keras import ops

from legal_keras.ops import forward_backward
from legal_keras.ops.forward_backward import FORBIDDEN_STEP_LOSS, IMPOSSIBLE
from legal_keras.ops.packing import Packing, Tensor, full_mask, zero_masked
from legal_keras.ops.viterbi import best_tags

UNKNOWN_TAG = -100  # as in Hugging Face's and PyTorch's labels


class LinearChain:
    """The distribution over tag sequences that a linear-chain CRF defines.

    The probability of the tags y is proportional to the exponential of their score,

        start[y_1] + sum_t potentials[t, y_t] + sum_t transitions[y_t, y_t+1] + end[y_T]

    where t runs over the unmasked steps only. A score of minus infinity forbids a tag or a
    transition.

    Args:
        potentials: The score of each tag at each step, `(batch, time, tags)`. Half precision is
            converted to float32.
        transitions: The score of each pair of consecutive tags, `(from, to)`.
        mask: `(batch, time)`, false at padding. It may have holes and empty rows.
        start: The score of each tag as the first of a row, `(tags,)`.
        end: The score of each tag as the last of a row, `(tags,)`.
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
        mask = self._check_shape("a mask", full_mask(potentials, mask))
        self._packing = Packing(mask, time_major=True)
        self._mask, self._is_last = self._packing.mask, self._packing.is_last

        scores = self._packing.pack(ops.cast(potentials, self._dtype))  # (time, batch, tags)
        for boundary, applies in ((start, self._packing.is_first), (end, self._is_last)):
            if boundary is not None:
                scores += ops.where(applies[..., None], ops.cast(boundary, self._dtype), 0.0)
        self._scores = ops.maximum(scores, IMPOSSIBLE)
        self._transitions = ops.maximum(ops.cast(transitions, self._dtype), IMPOSSIBLE)

    def log_likelihood(self, tags: Tensor) -> Tensor:
        """Returns log P(tags) for each row. It is never positive, and is zero for an empty row.

        The tag `UNKNOWN_TAG` stands for any tag, so the probability is summed over all the paths
        that agree with the known ones. A forbidden step costs `FORBIDDEN_STEP_LOSS`, so that it
        shows in the loss and does not turn the weights into NaN.

        Any other tag that is out of range is a `ValueError`. Compiled code cannot raise one on
        every backend, so there its row gets minus infinity, and no gradient.
        """
        tags = self._pack_tags(tags)
        is_unknown = ops.equal(tags, UNKNOWN_TAG)
        is_invalid = ops.any(((tags < 0) | (tags >= self._num_tags)) & ~is_unknown, axis=0)
        with contextlib.suppress(TypeError):  # `bool` raises this on a traced tensor
            if bool(ops.any(is_invalid)):
                raise invalid_tag_error(self._num_tags)

        gold = self._step_scores(tags)
        # Subtracting the gold path's score step by step avoids the difference of two huge sums.
        offsets = ops.stop_gradient(ops.where(gold > IMPOSSIBLE / 2, gold, -FORBIDDEN_STEP_LOSS))
        every_path = forward_backward.log_partition(
            self._scores, self._transitions, self._mask, self._is_last, offsets
        )
        # This term is zero, and carries the gold path's gradient. `zero_masked` stops a graph
        # optimiser from reordering the sum, which IMPOSSIBLE would swamp.
        gold_path = ops.sum(zero_masked(self._mask, gold - ops.stop_gradient(gold)), axis=0)
        agreeing_paths = forward_backward.restricted_log_partition(
            self._scores, self._transitions, self._mask, self._is_last, offsets, tags
        )
        loss = every_path - ops.where(ops.any(is_unknown, axis=0), agreeing_paths, gold_path)
        # Rounding can make the loss slightly negative. Clip its value, but keep its gradient.
        return ops.where(is_invalid, -math.inf, ops.stop_gradient(ops.minimum(loss, 0.0)) - loss)

    def score(self, tags: Tensor) -> Tensor:
        """Returns the unnormalised score of `tags` for each row, `(batch,)`."""
        return ops.sum(zero_masked(self._mask, self._step_scores(self._pack_tags(tags))), axis=0)

    def log_partition(self) -> Tensor:
        """Returns the log-sum-exp of all sequences' scores for each row, or 0 for an empty row."""
        no_offsets = ops.zeros_like(self._mask, dtype=self._dtype)
        return forward_backward.log_partition(
            self._scores, self._transitions, self._mask, self._is_last, no_offsets
        )

    def decode(self) -> Tensor:
        """Returns the most likely tags (Viterbi), int32 `(batch, time)`, zero at masked steps."""
        return self._packing.unpack(best_tags(self._scores, self._transitions, self._mask))

    def marginals(self) -> Tensor:
        """Returns P(tag at t | the whole row), `(batch, time, tags)`, zero at masked steps."""
        return self._packing.unpack(self._posteriors()[1])

    def span_factors(self, tags: Tensor, continuations: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the factors from which the probability of any span of `tags` can be computed.

        The span from step s to step e has the probability

            link_probs[s + 1] * ... * link_probs[e] * end_probs[e]

        Args:
            tags: `(batch, time)`.
            continuations: For each tag, the tag that would continue its span, `(tags,)`.

        Returns:
            link_probs: P(y[t - 1] = tags[t - 1] | y[t] = tags[t]), `(batch, time)`.
            end_probs: P(y[t] = tags[t] and y[t + 1] does not continue it), `(batch, time)`.
        """
        tags = ops.clip(self._pack_tags(tags), 0, self._num_tags - 1)
        log_filtered, marginals = self._posteriors()
        one_hot = self._one_hot(tags)
        transposed = ops.transpose(self._transitions)

        def probability_given(next_tags: Tensor) -> Tensor:
            """Returns P(y[t] = tags[t] | y[t + 1] = next_tags[t])."""
            logits = log_filtered[:-1] + ops.take(transposed, next_tags, axis=0)
            return ops.sum(ops.softmax(logits) * one_hot[:-1], axis=-1)

        next_in_span = ops.take(ops.convert_to_tensor(continuations, "int32"), tags[:-1])
        continues = probability_given(next_in_span) * ops.sum(
            marginals[1:] * self._one_hot(next_in_span), axis=-1
        )
        end_probs = ops.sum(marginals * one_hot, axis=-1) - ops.pad(continues, [[0, 1], [0, 0]])
        link_probs = ops.pad(probability_given(tags[1:]), [[1, 0], [0, 0]])
        return self._packing.unpack(link_probs), self._packing.unpack(ops.clip(end_probs, 0.0, 1.0))

    def _step_scores(self, tags: Tensor) -> Tensor:
        """Returns each step's potential plus the transition into it, or 0 for an invalid tag."""
        num_tags, clipped = self._num_tags, ops.clip(tags, 0, self._num_tags - 1)
        in_range, (time, batch) = ops.equal(tags, clipped), ops.shape(tags)
        flat_steps = ops.reshape(ops.arange(time * batch, dtype="int32"), (time, batch))
        emissions = ops.take(ops.reshape(self._scores, (-1,)), flat_steps * num_tags + clipped)
        transitions = ops.take(
            ops.reshape(self._transitions, (-1,)), clipped[:-1] * num_tags + clipped[1:]
        )
        return zero_masked(
            in_range, emissions + ops.pad(zero_masked(in_range[:-1], transitions), [[1, 0], [0, 0]])
        )

    def _posteriors(self) -> tuple[Tensor, Tensor]:
        return forward_backward.posteriors(
            self._scores, self._transitions, self._mask, self._is_last
        )

    def _pack_tags(self, tags: Tensor) -> Tensor:
        return self._packing.pack(self._check_shape("tags", ops.cast(tags, "int32")))

    def _one_hot(self, tags: Tensor) -> Tensor:
        matches = ops.equal(tags[..., None], ops.arange(self._num_tags, dtype="int32"))
        return ops.cast(matches, self._dtype)

    def _check_shape(self, name: str, values: Tensor) -> Tensor:
        """Returns `values`, or raises a `ValueError` if their shape is not `(batch, time)`."""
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
    """Returns the error to raise for a tag that is out of range."""
    return ValueError(
        f"A tag is out of range. Expected tags from 0 to {num_tags - 1}, or {UNKNOWN_TAG} where "
        "the tag is unknown. Only masked steps may hold any other."
    )
