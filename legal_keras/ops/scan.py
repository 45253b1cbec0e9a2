"""A loop over time that runs on every backend, with any dynamic shape."""

from collections.abc import Callable

import keras
from keras import ops

from legal_keras.ops.packing import Tensor


def is_compiled() -> bool:
    """Returns whether XLA will compile a loop that is built now. It decides only a loop's form."""
    if keras.backend.backend() != "tensorflow":
        return bool(keras.backend.backend() == "jax")
    import tensorflow as tf

    return tf.__internal__.get_enclosing_xla_context() is not None  # no public function tells


def scan_states(
    step: Callable[[Tensor, Tensor], Tensor],
    state: Tensor,
    inputs: Tensor,
    *,
    reverse: bool = False,
    unroll: int = 1,
) -> Tensor:
    """Runs `state = step(state, x)` over the first axis of `inputs`, and returns all the states.

    Args:
        step: Returns the next state.
        state: The state before the first step.
        inputs: A single tensor, because `scan` on TensorFlow fails on several.
        reverse: Whether to start from the last input. The states stay in the order of the inputs.
        unroll: The number of steps in one iteration of the loop. The argument of that name in
            `ops.scan` does not unroll a loop on TensorFlow.
    """
    if unroll > 1:
        return _scan_in_chunks(step, state, inputs, reverse, unroll)

    def scan_step(state: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
        state = step(state, value)
        return state, state

    states = ops.scan(scan_step, state, inputs, reverse=reverse)[1]
    return ops.reshape(states, (ops.shape(inputs)[0], *ops.shape(state)))  # restores the rank


def _scan_in_chunks(
    step: Callable[[Tensor, Tensor], Tensor],
    state: Tensor,
    inputs: Tensor,
    reverse: bool,
    size: int,
) -> Tensor:
    def run_chunk(previous_states: Tensor, chunk: Tensor) -> Tensor:
        states = ops.unstack(previous_states, size)[-1:]
        for value in ops.unstack(chunk, size):
            states.append(step(states[-1], value))
        return ops.stack(states[1:])

    # The last input is repeated to fill the chunks. There are at least two, as `ops.scan` needs.
    length = ops.shape(inputs)[0]
    num_chunks = length // size + 2
    steps = ops.minimum(ops.arange(num_chunks * size, dtype="int32"), length - 1)
    order = length - 1 - steps if reverse else steps
    chunks = ops.take(inputs, ops.reshape(order, (num_chunks, size)), axis=0)
    states = scan_states(run_chunk, ops.stack([state] * size), chunks)
    states = ops.reshape(states, (num_chunks * size, *ops.shape(state)))[:length]
    return ops.flip(states, 0) if reverse else states
