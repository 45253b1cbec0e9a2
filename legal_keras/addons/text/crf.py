"""A replacement for `tfa.text.crf`.

Potentials are `(batch, time, tags)`, transitions are `(from, to)`, and lengths are `(batch,)`.
Instead of the lengths, the functions also accept a boolean `(batch, time)` mask, which may have
holes or left padding. Only `crf_forward` and `crf_decode_forward` require lengths.
"""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import keras
import numpy as np
from keras import ops
from numpy.typing import ArrayLike

from legal_keras.ops.forward_backward import IMPOSSIBLE
from legal_keras.ops.linear_chain import LinearChain
from legal_keras.ops.packing import Packing, Tensor, full_mask
from legal_keras.ops.scan import scan_states


def crf_log_likelihood(
    inputs: Tensor, tag_indices: Tensor, sequence_lengths: Tensor, transition_params: Tensor = None
) -> tuple[Tensor, Tensor]:
    """Computes the log-likelihood of tag sequences.

    Args:
        inputs: The potentials, `(batch, time, tags)`.
        tag_indices: The tags, integer `(batch, time)`.
        sequence_lengths: The lengths, `(batch,)`, or a boolean `(batch, time)` mask.
        transition_params: The transition scores, `(from, to)`. If None, a new variable is created.

    Returns:
        log P(tags) for each row, `(batch,)`, and the transition scores.
    """
    inputs = ops.convert_to_tensor(inputs)
    if transition_params is None:
        shape = (inputs.shape[-1],) * 2
        transition_params = keras.Variable("glorot_uniform", shape, "float32", name="transitions")
    chain = _chain(inputs, transition_params, sequence_lengths)
    return chain.log_likelihood(tag_indices), transition_params


def crf_sequence_score(
    inputs: Tensor, tag_indices: Tensor, sequence_lengths: Tensor, transition_params: Tensor
) -> Tensor:
    """Returns the unnormalised score of the tags, `(batch,)`: potentials plus transitions.

    Args:
        inputs: The potentials, `(batch, time, tags)`.
        tag_indices: The tags, integer `(batch, time)`.
        sequence_lengths: The lengths, `(batch,)`, or a boolean `(batch, time)` mask.
        transition_params: The transition scores, `(from, to)`.
    """
    return _chain(inputs, transition_params, sequence_lengths).score(tag_indices)


def crf_multitag_sequence_score(
    inputs: Tensor, tag_bitmap: Tensor, sequence_lengths: Tensor, transition_params: Tensor
) -> Tensor:
    """Returns the log-sum-exp of the scores of the sequences that `tag_bitmap` allows, `(batch,)`.

    Subtract `crf_log_norm` to get the log-likelihood of partial labels. A row in which no sequence
    is allowed scores minus infinity.

    Args:
        inputs: The potentials, `(batch, time, tags)`.
        tag_bitmap: Booleans, `(batch, time, tags)`, that are true where a tag is allowed.
        sequence_lengths: The lengths, `(batch,)`, or a boolean `(batch, time)` mask.
        transition_params: The transition scores, `(from, to)`.
    """
    allowed = crf_filtered_inputs(_as_floats(inputs), tag_bitmap)
    scores = crf_log_norm(allowed, sequence_lengths, transition_params)
    return ops.where(scores < IMPOSSIBLE / 2, ops.full_like(scores, -math.inf), scores)


def crf_filtered_inputs(inputs: Tensor, tag_bitmap: Tensor) -> Tensor:
    """Returns the potentials, with minus infinity wherever `tag_bitmap` is false.

    Args:
        inputs: The potentials, `(batch, time, tags)`.
        tag_bitmap: Booleans, `(batch, time, tags)`, that are true where a tag is allowed.
    """
    inputs = ops.convert_to_tensor(inputs)
    return ops.where(ops.cast(tag_bitmap, "bool"), inputs, ops.full_like(inputs, -math.inf))


def crf_log_norm(inputs: Tensor, sequence_lengths: Tensor, transition_params: Tensor) -> Tensor:
    """Returns the log partition function, `(batch,)`: the log-sum-exp of all sequences' scores.

    Args:
        inputs: The potentials, `(batch, time, tags)`.
        sequence_lengths: The lengths, `(batch,)`, or a boolean `(batch, time)` mask.
        transition_params: The transition scores, `(from, to)`.
    """
    return _chain(inputs, transition_params, sequence_lengths).log_partition()


def crf_unary_score(tag_indices: Tensor, sequence_lengths: Tensor, inputs: Tensor) -> Tensor:
    """Returns the sum of the tags' potentials, `(batch,)`.

    Args:
        tag_indices: The tags, integer `(batch, time)`.
        sequence_lengths: The lengths, `(batch,)`, or a boolean `(batch, time)` mask.
        inputs: The potentials, `(batch, time, tags)`.
    """
    inputs = ops.convert_to_tensor(inputs)
    transitions = ops.zeros((inputs.shape[-1],) * 2)
    return crf_sequence_score(inputs, tag_indices, sequence_lengths, transitions)


def crf_binary_score(
    tag_indices: Tensor, sequence_lengths: Tensor, transition_params: Tensor
) -> Tensor:
    """Returns the sum of the transition scores between consecutive tags, `(batch,)`.

    Args:
        tag_indices: The tags, integer `(batch, time)`.
        sequence_lengths: The lengths, `(batch,)`, or a boolean `(batch, time)` mask.
        transition_params: The transition scores, `(from, to)`.
    """
    tags, transitions = map(ops.convert_to_tensor, (tag_indices, transition_params))
    zeros = ops.zeros((*ops.shape(tags), transitions.shape[0]), transitions.dtype)
    return crf_sequence_score(zeros, tags, sequence_lengths, transitions)


def crf_decode(
    potentials: Tensor, transition_params: Tensor, sequence_length: Tensor
) -> tuple[Tensor, Tensor]:
    """Finds the highest-scoring tag sequence of each row, with the Viterbi algorithm.

    Args:
        potentials: The potentials, `(batch, time, tags)`.
        transition_params: The transition scores, `(from, to)`.
        sequence_length: The lengths, `(batch,)`, or a boolean `(batch, time)` mask.

    Returns:
        The tags, int32 `(batch, time)` and zero at padding, and their score, `(batch,)`.
    """
    chain = _chain(potentials, transition_params, sequence_length)
    tags = chain.decode()
    return tags, chain.score(tags)


def crf_constrained_decode(
    potentials: Tensor, tag_bitmap: Tensor, transition_params: Tensor, sequence_length: Tensor
) -> tuple[Tensor, Tensor]:
    """Finds the highest-scoring tag sequence of each row among those that `tag_bitmap` allows.

    Args:
        potentials: The potentials, `(batch, time, tags)`.
        tag_bitmap: Booleans, `(batch, time, tags)`, that are true where a tag is allowed.
        transition_params: The transition scores, `(from, to)`.
        sequence_length: The lengths, `(batch,)`, or a boolean `(batch, time)` mask.

    Returns:
        The tags, int32 `(batch, time)` and zero at padding, and their score, `(batch,)`.
    """
    allowed = crf_filtered_inputs(_as_floats(potentials), tag_bitmap)
    return crf_decode(allowed, transition_params, sequence_length)


def viterbi_decode(score: ArrayLike, transition_params: ArrayLike) -> tuple[list[int], float]:
    """Finds the highest-scoring tag sequence of a single row, in NumPy.

    Args:
        score: The potentials, `(time, tags)`.
        transition_params: The transition scores, `(from, to)`.

    Returns:
        The list of tags, and their score.
    """
    best, transitions = np.array(score, np.float64), np.asarray(transition_params, np.float64)
    if best.ndim != 2 or transitions.shape != best.shape[1:] * 2:
        raise ValueError(
            f"Expected the shapes (time, tags) and (tags, tags), got {best.shape} and "
            f"{transitions.shape}."
        )
    if not len(best):
        return [], 0.0
    for previous, row in pairwise(best):
        row += (previous[:, None] + transitions).max(axis=0)
    tags = [int(best[-1].argmax())]
    for row in best[-2::-1]:
        tags.append(int((row + transitions[:, tags[-1]]).argmax()))
    return tags[::-1], float(best[-1].max())


def crf_forward(
    inputs: Tensor, state: Tensor, transition_params: Tensor, sequence_lengths: Tensor
) -> Tensor:
    """Runs the forward algorithm, and returns the log alphas of each row's last step.

    Args:
        inputs: The potentials of the steps after the first, `(batch, time - 1, tags)`.
        state: The log alphas of the first step, `(batch, tags)`, which are its potentials.
        transition_params: The transitions.
        sequence_lengths: The lengths, which count the first step too.

    Returns:
        `(batch, tags)`: for each tag, the log-sum-exp of the scores of the paths that end in it.
    """
    inputs = _as_floats(inputs)
    state, transitions = (ops.cast(x, inputs.dtype) for x in (state, transition_params))

    def step(alphas: Tensor, potentials: Tensor) -> Tensor:
        return ops.logsumexp(alphas[:, :, None] + transitions, axis=1) + potentials

    packing = _packing_for_lengths(inputs, ops.cast(sequence_lengths, "int32") - 1)
    return _masked_scan(step, state, inputs, packing)[-1]


def crf_decode_forward(
    inputs: Tensor, state: Tensor, transition_params: Tensor, sequence_lengths: Tensor
) -> list[Tensor]:
    """Runs the forward pass of the Viterbi algorithm.

    Args:
        inputs: The potentials of the steps after the first, `(batch, time - 1, tags)`.
        state: The potentials of the first step, `(batch, tags)`.
        transition_params: The transitions.
        sequence_lengths: The lengths of `inputs`, which do not count the first step.

    Returns:
        The backpointers, int32 in the shape of `inputs` and zero at padding: the best tag to come
        before each tag. Then the score of the best path that ends in each tag, `(batch, tags)`.
    """
    inputs = _as_floats(inputs)
    state, transitions = (ops.cast(x, inputs.dtype) for x in (state, transition_params))
    num_tags = transitions.shape[0]

    # `scan_states` carries one tensor, so scores and backpointers are joined: (batch, 2 * tags).
    def step(combined: Tensor, potentials: Tensor) -> Tensor:
        backpointers, best = _viterbi_step(combined[:, :num_tags], potentials, transitions)
        return ops.concatenate([best, ops.cast(backpointers, best.dtype)], axis=1)

    packing = _packing_for_lengths(inputs, sequence_lengths)
    combined = _masked_scan(step, ops.pad(state, [[0, 0], [0, num_tags]]), inputs, packing)
    return [packing.unpack(ops.cast(combined[..., num_tags:], "int32")), combined[-1, :, :num_tags]]


def crf_decode_backward(inputs: Tensor, state: Tensor) -> Tensor:
    """Follows backpointers from the last tag, and returns the earlier tags, latest first.

    Args:
        inputs: The backpointers of `crf_decode_forward`, with each row's real steps reversed.
        state: The last tag of each row, `(batch, 1)`.

    Returns:
        The tags, int32 `(batch, time - 1, 1)`.
    """
    inputs = ops.cast(inputs, "int32")

    def step(tags: Tensor, backpointers: Tensor) -> Tensor:
        chosen = ops.equal(tags, ops.arange(ops.shape(inputs)[2], dtype="int32"))
        return ops.sum(ops.where(chosen, backpointers, 0), axis=1, keepdims=True)

    packing = Packing(full_mask(inputs, None), time_major=True)
    return packing.unpack(scan_states(step, ops.cast(state, "int32"), packing.pack(inputs)))


@keras.saving.register_keras_serializable("legal_keras", name="addons.CrfDecodeForwardRnnCell")
class CrfDecodeForwardRnnCell(keras.layers.Layer):
    """One step of `crf_decode_forward`, as a cell for `keras.layers.RNN`.

    Args:
        transition_params: The transitions. The cell keeps their values, and does not train them.

    Call arguments:
        inputs: The potentials of one step, `(batch, tags)`.
        state: A list that holds the best scores of the step before, `(batch, tags)`.

    Returns:
        The int32 backpointers and the best scores of this step, both `(batch, tags)`.
    """

    def __init__(self, transition_params: Tensor, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._transitions = ops.convert_to_tensor(transition_params)
        self.state_size = self.output_size = self._transitions.shape[0]

    def call(self, inputs: Tensor, state: list[Tensor]) -> tuple[Tensor, Tensor]:
        return _viterbi_step(state[0], inputs, ops.cast(self._transitions, self.compute_dtype))

    def get_config(self) -> dict[str, Any]:
        transitions = ops.convert_to_numpy(self._transitions).tolist()
        return {**super().get_config(), "transition_params": transitions}


def _viterbi_step(best: Tensor, potentials: Tensor, transitions: Tensor) -> tuple[Tensor, Tensor]:
    paths = best[:, :, None] + transitions  # (batch, from, to)
    return ops.cast(ops.argmax(paths, axis=1), "int32"), ops.max(paths, axis=1) + potentials


def _masked_scan(
    step: Callable[[Tensor, Tensor], Tensor], state: Tensor, inputs: Tensor, packing: Packing
) -> Tensor:
    """Returns the state after each step, time-major. Padding leaves a row's state unchanged."""

    def masked_step(state: Tensor, flagged: Tensor) -> Tensor:
        return ops.where(flagged[:, -1:] > 0, step(state, flagged[:, :-1]), state)

    flags = ops.cast(packing.mask, inputs.dtype)[..., None]
    return scan_states(masked_step, state, ops.concatenate([packing.pack(inputs), flags], axis=-1))


def _packing_for_lengths(inputs: Tensor, lengths: Tensor) -> Packing:
    lengths = ops.convert_to_tensor(lengths)
    if len(lengths.shape) != 1:
        raise ValueError(f"Expected lengths of shape (batch,), got {tuple(lengths.shape)}.")
    return Packing(_sequence_mask(inputs, lengths), time_major=True)


def _as_floats(potentials: Tensor) -> Tensor:
    """Converts to float32, unless the potentials are float64."""
    potentials = ops.convert_to_tensor(potentials)
    is_double = keras.backend.standardize_dtype(potentials.dtype) == "float64"
    return potentials if is_double else ops.cast(potentials, "float32")


def _sequence_mask(potentials: Tensor, lengths: Tensor) -> Tensor:
    steps = ops.arange(ops.shape(potentials)[1], dtype="int32")
    return steps < ops.reshape(ops.cast(lengths, "int32"), (-1, 1))


def _chain(potentials: Tensor, transitions: Tensor, lengths: Tensor) -> LinearChain:
    """Builds a `LinearChain`. `lengths` is either `(batch,)` or a `(batch, time)` mask."""
    potentials, transitions, mask = map(ops.convert_to_tensor, (potentials, transitions, lengths))
    if len(mask.shape) != 2:
        mask = _sequence_mask(potentials, mask)
    return LinearChain(potentials, transitions, mask)
