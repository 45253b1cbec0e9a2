"""Tests `AdamToSGD` with a linear model on one batch, so that NumPy can reproduce each step."""

import logging
import warnings

import keras
import numpy as np
import pytest
from keras.optimizers import SGD, Adam, AdamW
from numpy.testing import assert_allclose

from legal_keras.callbacks import AdamToSGD

X = np.random.default_rng(0).normal(size=(8, 3)).astype("float32")
Y = X @ np.array([[1.0], [-2.0], [0.5]], "float32")


def linear(optimizer, dtype=None):
    inputs = keras.Input((3,))
    dense = keras.layers.Dense(1, use_bias=False, kernel_initializer="zeros", dtype=dtype)
    model = keras.Model(inputs, dense(inputs))
    model.compile(optimizer=optimizer, loss="mse", metrics=["mae"])
    return model


def gradient(kernel):
    return 2 * X.T @ (X @ kernel - Y) / len(X)


def fit(model, *callbacks, copies=1, **options):
    """Fits the model, and returns its kernel before each epoch and after the last."""
    kernels = []
    note = keras.callbacks.LambdaCallback(
        on_epoch_begin=lambda *_: kernels.append(model.get_weights()[0])
    )
    x, y = np.tile(X, (copies, 1)), np.tile(Y, (copies, 1))
    model.fit(x, y, batch_size=8, shuffle=False, verbose=0, callbacks=[note, *callbacks], **options)
    return [*kernels, model.get_weights()[0]]


def is_sgd_step(before, after, rate, atol=1e-6):
    return np.allclose(after, before - rate * gradient(before), rtol=0, atol=atol)


@pytest.mark.parametrize("adam", [Adam, AdamW])
def test_from_the_switch_on_a_step_is_minus_the_rate_times_the_gradient(adam, caplog):
    model, switch = linear(adam(0.1)), AdamToSGD(2, 0.05)
    with caplog.at_level(logging.INFO, "legal_keras"):
        kernels = fit(model, switch, epochs=4, validation_data=(X, Y))
    assert [is_sgd_step(*kernels[n : n + 2], 0.05) for n in range(4)] == [False, False, True, True]
    assert (switch.switched_at, switch.sgd_rate) == (2, pytest.approx(0.05))
    assert "Epoch 3: switching from Adam to SGD, at the learning rate 0.05" in caplog.messages
    assert {len(values) for values in model.history.history.values()} == {4}


@pytest.mark.parametrize("factor", [1.0, 0.1])
def test_by_default_sgd_has_the_momentum_and_the_step_length_of_adam(factor):
    kernel, m, v = np.zeros((3, 1)), 0, 0
    for step in range(1, 21):  # Algorithm 1 of Kingma and Ba
        g = gradient(kernel)
        m, v = 0.9 * m + 0.1 * g, 0.99 * v + 0.01 * g**2
        p = -0.02 * m / (1 - 0.9**step) / np.sqrt(v / (1 - 0.99**step))
        kernel = kernel + p
    norm = np.sqrt(v.sum() / (1 - 0.99**20))
    rate, velocity = factor * 0.1 * np.linalg.norm(p) / norm, 0
    for _ in range(20):
        g = gradient(kernel)
        velocity = 0.9 * velocity - rate * g * min(1, norm / np.linalg.norm(g))
        kernel = kernel + velocity

    switch = AdamToSGD(1, estimate_factor=factor)
    kernels = fit(linear(Adam(0.02, beta_2=0.99)), switch, copies=20, epochs=2)
    assert switch.sgd_rate == pytest.approx(rate, rel=1e-3)
    assert_allclose(kernels[-1], kernel, atol=1e-4)


def test_a_huge_gradient_moves_the_weights_no_further_than_adam_did():
    model, switch = linear(Adam(0.01)), AdamToSGD(3)
    before, after = fit(model, switch, epochs=3)[-2:]
    model.fit(X, 1e6 * Y, initial_epoch=3, epochs=4, callbacks=[AdamToSGD(3)], verbose=0)
    assert 0 < np.linalg.norm(model.get_weights()[0] - after) < np.linalg.norm(after - before)


def test_an_estimate_stops_at_its_ceiling():
    kernels = fit(linear(Adam(0.1)), AdamToSGD(1, max_estimate=0.001), epochs=2)
    assert_allclose(kernels[2], kernels[1] - 0.001 * gradient(kernels[1]), atol=1e-6)


@pytest.mark.parametrize("factor", [1e4, 1e30], ids=["a large loss", "an infinite loss"])
def test_an_epoch_that_blows_up_is_undone(factor, caplog):
    seen, switch = [], AdamToSGD(2, estimate_factor=factor)
    model = linear(Adam(0.01))
    earlier = keras.callbacks.LambdaCallback(
        on_epoch_end=lambda *_: seen.append(earlier.model.get_weights()[0])
    )
    kernels = fit(model, earlier, switch, copies=4, epochs=3, validation_data=(X, Y))
    assert switch.restored_at == [2]
    assert (kernels[3] == kernels[2]).all() and (seen[2] == kernels[2]).all()
    assert model.history.history["val_loss"][2] == model.history.history["val_loss"][1]
    assert float(model.optimizer.learning_rate.numpy()) == pytest.approx(switch.sgd_rate / 10)
    assert "Epoch 3: the loss went from" in caplog.text and "are restored" in caplog.text


@pytest.mark.parametrize(("sizes", "restored_at"), [([1, 2, 1, 2], []), ([2, 1, 1, 2], [3])])
def test_a_loss_that_also_rose_so_under_adam_is_no_blow_up(sizes, restored_at):
    model, switch = linear(Adam(1e-4)), AdamToSGD(3)
    for epoch, size in enumerate(sizes):
        model.fit(X, size * Y, initial_epoch=epoch, epochs=epoch + 1, callbacks=[switch], verbose=0)
    assert switch.restored_at == restored_at


def test_a_rise_within_rounding_error_is_no_blow_up():
    model, switch = linear(Adam(1e-9)), AdamToSGD(2)
    for epoch, size in enumerate([1e-5, 1e-5, 2e-5]):
        model.fit(X, size * Y, initial_epoch=epoch, epochs=epoch + 1, callbacks=[switch], verbose=0)
    assert switch.switched_at == 2 and switch.restored_at == []


def test_training_goes_on_at_the_lower_rate():
    model, switch = linear(Adam(0.01)), AdamToSGD(2, estimate_factor=1e4)
    fit(model, switch, copies=4, epochs=9)
    losses = model.history.history["loss"]
    assert 1 <= len(switch.restored_at) <= 3
    assert losses[-1] < losses[1]


def test_a_rate_that_is_given_is_never_lowered():
    kernels = fit(linear(Adam(0.1)), AdamToSGD(1, 3.0), epochs=4)
    assert all(is_sgd_step(*kernels[n : n + 2], 3.0, atol=0.01) for n in (1, 2, 3))


def test_a_model_that_switched_by_default_saves_and_reloads(tmp_path):
    model = linear(Adam(0.1))
    model.save_weights(tmp_path / "before.weights.h5")
    fit(model, AdamToSGD(1), epochs=2)
    model.save(tmp_path / "model.keras")
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        loaded = keras.saving.load_model(tmp_path / "model.keras")
    options = {"initial_epoch": 2, "epochs": 4}
    assert_allclose(*(fit(x, AdamToSGD(1), **options)[-1] for x in (model, loaded)), atol=1e-6)
    with pytest.warns(UserWarning, match="Skipping variable loading for optimizer"):
        model.load_weights(tmp_path / "before.weights.h5")
    assert not model.get_weights()[0].any()


def test_a_checkpoint_after_the_switch_reloads_with_sgd(tmp_path):
    path = tmp_path / "model.keras"
    fit(linear(Adam(0.1)), AdamToSGD(1, 0.05), keras.callbacks.ModelCheckpoint(path), epochs=2)
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        model = keras.saving.load_model(path)
    assert is_sgd_step(*fit(model, AdamToSGD(1, 0.05), initial_epoch=2, epochs=3), 0.05)


@pytest.mark.parametrize("is_scaled", [False, True])
@pytest.mark.parametrize("stop_at", [1, 3])
def test_a_backup_resumes_as_if_nothing_had_happened(stop_at, is_scaled, tmp_path):
    def run(*callbacks):
        adam = keras.optimizers.LossScaleOptimizer(Adam(0.1)) if is_scaled else Adam(0.1)
        return fit(linear(adam), *callbacks, AdamToSGD(2), copies=3, epochs=5)[-1]

    def interrupt(epoch, logs):
        if epoch == stop_at:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        stopper = keras.callbacks.LambdaCallback(on_epoch_begin=interrupt)
        run(keras.callbacks.BackupAndRestore(tmp_path), stopper)
    assert_allclose(run(keras.callbacks.BackupAndRestore(tmp_path)), run(), atol=1e-6)


def test_adam_and_sgd_may_each_have_a_schedule():
    def halving(rate):
        return keras.optimizers.schedules.ExponentialDecay(rate, 1, 0.5)

    kernels = fit(linear(Adam(halving(0.1))), AdamToSGD(1, halving(0.2)), epochs=3)
    assert is_sgd_step(*kernels[1:3], 0.2)
    assert is_sgd_step(*kernels[2:4], 0.1)


@pytest.mark.parametrize("order", [1, -1])
def test_a_learning_rate_scheduler_goes_on_setting_the_rate(order):
    scheduler = keras.callbacks.LearningRateScheduler(lambda epoch: 0.1 / (epoch + 1))
    kernels = fit(linear(Adam()), *[scheduler, AdamToSGD(1, 0.05)][::order], epochs=4)
    assert is_sgd_step(*kernels[3:], 0.025)


def test_mixed_precision_keeps_its_loss_scaling_and_reloads(tmp_path):
    model = linear(keras.optimizers.LossScaleOptimizer(Adam(0.1), 64.0), "mixed_float16")
    assert is_sgd_step(*fit(model, AdamToSGD(1, 0.05), epochs=2)[1:], 0.05, atol=1e-3)
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert type(loaded.optimizer.inner_optimizer) is type(SGD())  # a subclass, on PyTorch


def test_clipping_is_kept():
    before, after = fit(linear(Adam(clipvalue=0.01)), AdamToSGD(0, 1.0), epochs=1)
    assert_allclose(abs(after - before), 0.01, atol=1e-6)


def test_what_cannot_work_is_refused():
    with pytest.raises(ValueError, match="switch_epoch of at least 1"):
        AdamToSGD(0)
    with pytest.raises(ValueError, match="got RMSprop"):
        fit(linear("rmsprop"), AdamToSGD(1), epochs=1)
