import keras
import numpy as np
import pytest
from keras import ops

from legal_keras.ops.scan import is_compiled, scan_states


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("length", [1, 3, 4, 9])
def test_an_unrolled_loop_gives_each_state(length, reverse):
    inputs = np.arange(2 * length, dtype="float32").reshape(length, 2)
    state, expected = np.ones(2, "float32"), np.empty_like(inputs)
    for t in reversed(range(length)) if reverse else range(length):
        expected[t] = state = 2 * state + inputs[t]
    states = scan_states(
        lambda state, x: 2 * state + x, ops.ones(2), ops.array(inputs), reverse=reverse, unroll=4
    )
    np.testing.assert_array_equal(ops.convert_to_numpy(states), expected)


@pytest.mark.skipif(keras.backend.backend() != "tensorflow", reason="only there is XLA a choice")
@pytest.mark.parametrize("jit_compile", [False, True])
def test_a_graph_knows_whether_it_will_be_compiled(jit_compile):
    import tensorflow as tf

    assert tf.function(lambda: tf.constant(is_compiled()), jit_compile=jit_compile)() == jit_compile
