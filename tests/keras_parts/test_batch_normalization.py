import keras
import numpy as np
from numpy.testing import assert_allclose

from legal_keras.callbacks import RefreshBatchNormalization


def test_the_statistics_are_those_of_the_real_steps_before_validation():
    rng = np.random.default_rng(0)
    batches = [(rng.integers(5, size=(rows, 6)), np.ones((rows, 6, 1))) for rows in (2, 7)]
    ids = keras.Input((None,), dtype="int32")
    embedding = keras.layers.Embedding(5, 3, "random_normal", mask_zero=True)
    first, second = (keras.layers.BatchNormalization(epsilon=1e-5) for _ in range(2))
    model = keras.Model(ids, keras.layers.Dense(1)(second(first(embedding(ids)))))
    model.compile("sgd", "mse")
    callbacks = [RefreshBatchNormalization(batches)]
    history = model.fit(*batches[1], validation_data=batches[0], callbacks=callbacks, verbose=0)

    every_id = np.concatenate([x for x, _ in batches])
    steps = embedding.get_weights()[0][every_id[every_id > 0]]
    gamma, beta, mean, variance = first.get_weights()
    assert_allclose([mean, variance], [steps.mean(axis=0), steps.var(axis=0)], atol=1e-6)
    normalized = (steps - mean) / np.sqrt(variance + 1e-5) * gamma + beta
    assert_allclose(second.get_weights()[2:], [normalized.mean(0), normalized.var(0)], atol=1e-4)
    assert_allclose(history.history["val_loss"], model.evaluate(*batches[0], verbose=0), 1e-5)


def test_a_layer_in_nested_models_is_measured_on_what_reaches_it():
    ids = np.array([[1, 2, 0], [3, 0, 0], [2, 2, 4]])
    normalization = keras.layers.BatchNormalization()
    features = keras.Input((None, 3))
    double = keras.layers.Dense(3, kernel_initializer=keras.initializers.Identity(gain=2))
    inner = keras.Model(features, keras.Sequential([normalization])(double(features)))
    embedding = keras.layers.Embedding(5, 3, "random_normal", mask_zero=True)
    model = keras.Sequential([keras.Input((None,), dtype="int32"), embedding, inner])
    callback = RefreshBatchNormalization([(ids, ids)])
    callback.set_model(model)
    callback.refresh()

    steps = 2 * embedding.get_weights()[0][ids[ids > 0]]
    assert_allclose(normalization.get_weights()[2:], [steps.mean(0), steps.var(0)], atol=1e-6)
    reloaded = keras.Sequential.from_config(model.get_config())
    reloaded.set_weights(model.get_weights())
    assert_allclose(reloaded.predict_on_batch(ids), model.predict_on_batch(ids))
