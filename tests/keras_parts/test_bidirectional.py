"""Compares our `Bidirectional` with Keras' own layer."""

from contextlib import nullcontext

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers, ops
from numpy.testing import assert_allclose

import legal_keras as lk
from legal_keras.ops import fused_lstm

from .support import ON_TENSORFLOW, array

MASK = np.array([[1, 1, 1, 0, 0], [0, 1, 1, 1, 1], [1, 0, 1, 0, 1], [0] * 5], bool)
TOKENS = np.random.default_rng(0).integers(1, 9, MASK.shape) * MASK


def model_with(wrapper, inner, **options):
    tokens = keras.Input((None,), dtype="int32")
    words = layers.Embedding(9, 4, "he_normal", mask_zero=True)(tokens)
    return keras.Model(tokens, wrapper(inner, **options)(words))


def twins(inner, tmp_path, **options):
    theirs = model_with(layers.Bidirectional, inner, **options)
    ours = model_with(lk.layers.Bidirectional, inner, **options)
    theirs.save_weights(tmp_path / "stock.weights.h5")
    ours.load_weights(tmp_path / "stock.weights.h5")
    return ours, theirs


on_tensorflow = pytest.mark.skipif(not ON_TENSORFLOW, reason="the fused kernel is TensorFlow's")


@pytest.mark.parametrize("fused", [False, pytest.param(True, marks=on_tensorflow)])
def test_it_takes_keras_weights_and_trains_to_the_same(fused, tmp_path):
    models = twins(layers.LSTM(3, return_sequences=True), tmp_path)
    start = models[0].get_weights()
    targets = np.random.default_rng(1).normal(size=(*MASK.shape, 6))
    for model in models:
        model.compile(keras.optimizers.SGD(1.0), "mse", jit_compile=False if fused else "auto")
        with fused_lstm.enabled() if fused else nullcontext():
            for _ in range(3):
                model.train_on_batch(TOKENS, targets)
    for before, got, want in zip(start, *(model.get_weights() for model in models), strict=True):
        assert_allclose(got, want, atol=1e-6)
        assert abs(got - before).max() > 1e-3


def test_a_strong_recurrence_does_not_blow_up_over_long_padding(tmp_path):
    models = twins(layers.LSTM(3, return_sequences=True), tmp_path)
    tokens = np.pad(TOKENS, [(0, 0), (0, 500)])
    for model in models:
        model.layers[-1].backward_layer.cell.recurrent_kernel.assign(np.tile(4 * np.eye(3), 4))
        model.compile(keras.optimizers.SGD(1.0), "mse")
        model.train_on_batch(tokens, np.ones((*tokens.shape, 6)))
    for got, want in zip(*(model.get_weights() for model in models), strict=True):
        assert_allclose(got, want, atol=1e-5, equal_nan=False)


@on_tensorflow
@pytest.mark.parametrize("tokens", [TOKENS, TOKENS[:1, :1]], ids=["any mask", "one step"])
def test_the_fused_kernel_gives_keras_outputs_and_only_where_asked_for(tokens, tmp_path):
    ours, theirs = twins(layers.LSTM(3, return_sequences=True), tmp_path)

    def traced():
        spec = tf.TensorSpec([None, None], tf.int32)
        return tf.function(lambda x: ours(x), autograph=False).get_concrete_function(spec)

    with fused_lstm.enabled():
        fused = traced()
    assert "BlockLSTM" in {op.type for op in fused.graph.get_operations()}
    assert "BlockLSTM" not in {op.type for op in traced().graph.get_operations()}
    assert_allclose(fused(tokens.astype("int32")), array(theirs(tokens)), atol=1e-6)


@on_tensorflow
def test_wide_inputs_take_the_loop_and_give_keras_outputs():
    inputs = np.random.default_rng(0).normal(size=(*MASK.shape, 600)).astype("float32")
    ours, theirs = (
        kind(layers.LSTM(3, return_sequences=True))
        for kind in (lk.layers.Bidirectional, layers.Bidirectional)
    )
    want = theirs(inputs, mask=tf.constant(MASK))
    ours.build(inputs.shape)
    ours.set_weights(theirs.get_weights())
    specs = tf.TensorSpec([None, None, 600]), tf.TensorSpec([None, None], tf.bool)
    with fused_lstm.enabled():
        traced = tf.function(lambda x, mask: ours(x, mask=mask), autograph=False)
        graph = traced.get_concrete_function(*specs)
    assert "BlockLSTM" not in {op.type for op in graph.graph.get_operations()}
    assert_allclose(graph(inputs, MASK), array(want), atol=1e-5)


@pytest.mark.parametrize(
    ("inner", "options"),
    [
        (layers.LSTM(3), {}),
        (layers.LSTM(3, return_sequences=True, activation="relu"), {}),
        (layers.LSTM(3, return_sequences=True), {"merge_mode": "sum"}),
        (layers.GRU(3, return_sequences=True), {}),
    ],
    ids=["last", "relu", "sum", "gru"],
)
def test_other_settings_give_keras_outputs(inner, options, tmp_path):
    got, want = (model(ops.array(TOKENS)) for model in twins(inner, tmp_path, **options))
    assert_allclose(array(got), array(want), atol=1e-6)
