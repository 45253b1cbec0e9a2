"""Runs several LSTMs in one loop, with a custom gradient so that no loop is differentiated."""

from keras import ops

from legal_keras.ops.packing import Tensor
from legal_keras.ops.scan import scan_states


@ops.custom_gradient
def lstm_states(projected: Tensor, recurrent: Tensor) -> tuple[Tensor, object]:
    """Runs one LSTM for each direction from a zero state.

    Args:
        projected: The inputs times the kernel, plus the bias,
            `(time, directions, batch, 4 * units)`.
        recurrent: The recurrent kernels, `(directions, units, 4 * units)`. The gates are in Keras'
            order: input, forget, candidate, output.

    Returns:
        The hidden states, `(time, directions, batch, units)`.
    """
    units = recurrent.shape[1]

    def step(state: Tensor, step_inputs: Tensor) -> Tensor:
        hidden, cell = ops.unstack(state, 2)
        input_gate, forget_gate, candidate, output_gate = _gates(
            step_inputs + ops.matmul(hidden, recurrent)
        )
        cell = forget_gate * cell + input_gate * candidate
        return ops.stack([output_gate * ops.tanh(cell), cell])

    zeros = ops.zeros_like(projected[0, ..., :units])
    hidden, cells = ops.unstack(scan_states(step, ops.stack([zeros, zeros]), projected), 2, axis=1)

    def gradient(*args: Tensor, upstream: Tensor = None) -> tuple[Tensor, Tensor]:
        hidden_gradients = ops.convert_to_tensor(args[0] if upstream is None else upstream)
        previous_hidden = _previous_states(hidden)
        gate_inputs = projected + ops.einsum("twbu,wug->twbg", previous_hidden, recurrent)
        gate_gradients = _gate_gradients(_gates(gate_inputs), cells, recurrent, hidden_gradients)
        return gate_gradients, ops.einsum("twbu,twbg->wug", previous_hidden, gate_gradients)

    return hidden, gradient


def _gates(inputs: Tensor) -> list[Tensor]:
    """Splits the pre-activations into the four gates, and applies their activations."""
    input_gate, forget_gate, candidate, output_gate = ops.split(inputs, 4, axis=-1)
    return [
        ops.sigmoid(input_gate),
        ops.sigmoid(forget_gate),
        ops.tanh(candidate),
        ops.sigmoid(output_gate),
    ]


def _previous_states(states: Tensor) -> Tensor:
    """Shifts time-major `states` one step later, with zeros at the first step."""
    return ops.concatenate([ops.zeros_like(states[:1]), states[:-1]])


def _gate_gradients(
    gates: list[Tensor], cells: Tensor, recurrent: Tensor, upstream: Tensor
) -> Tensor:
    """Backpropagates through time, and returns the gradient for the gates' pre-activations.

    `upstream` is the gradient for the hidden states. In the comments below, a gate's name stands
    for its pre-activation.
    """
    input_gate, forget_gate, candidate, output_gate = gates
    tanh_cells, transposed = ops.tanh(cells), ops.transpose(recurrent, (0, 2, 1))
    # The local derivatives are computed for all steps at once, outside the loop.
    factors = [
        upstream,
        output_gate * (1 - ops.square(tanh_cells)),  # d hidden / d cell
        forget_gate,  # d cell / d previous cell
        candidate * input_gate * (1 - input_gate),  # d cell / d input gate
        _previous_states(cells) * forget_gate * (1 - forget_gate),  # d cell / d forget gate
        input_gate * (1 - ops.square(candidate)),  # d cell / d candidate
        tanh_cells * output_gate * (1 - output_gate),  # d hidden / d output gate
    ]
    width = recurrent.shape[-1]  # 4 * units

    # The state holds the next step's four gate gradients, and then the gradient that its cell
    # passes back to this step's cell.
    def step(state: Tensor, factors: Tensor) -> Tensor:
        upstream, cell_factor, forget_gate, *gate_factors, output_factor = ops.unstack(factors, 7)
        d_hidden = upstream + ops.matmul(state[..., :width], transposed)
        d_cell = d_hidden * cell_factor + state[..., width:]
        d_gates = [*(d_cell * factor for factor in gate_factors), d_hidden * output_factor]
        return ops.concatenate([*d_gates, d_cell * forget_gate], -1)

    zeros = ops.concatenate([ops.zeros_like(cells[0])] * 5, axis=-1)
    return scan_states(step, zeros, ops.stack(factors, axis=1), reverse=True)[..., :width]
