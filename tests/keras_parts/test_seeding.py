"""A test that trains must give the same result on every run, or it fails now and then."""

import random

import keras
import numpy as np
import pytest

from ..seeding import seed_everything


@pytest.fixture(scope="module")
def shared_number():
    return random.random()


def test_a_shared_fixture_starts_from_the_seed(shared_number):
    assert shared_number == random.Random(0).random()


def test_fit_shuffles_in_the_same_order_after_seeding():
    def trained_weights():
        seed_everything()
        model, x = keras.Sequential([keras.layers.Dense(1)]), np.arange(16.0)[:, None] / 16
        model.compile("sgd", "mse")
        model.fit(x, x**2, batch_size=1, shuffle=True, verbose=0)
        return [weight.item() for weight in model.get_weights()]

    assert trained_weights() == trained_weights()
