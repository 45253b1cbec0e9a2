"""`lk.export` and `Client.run`, against `model.predict`."""

import keras
import numpy as np
import pytest
from keras import layers

import legal_keras as lk
from legal_keras.errors import InputError, ModelError, ServingError

from .support import rest

RNG = np.random.default_rng(0)


def reals(*shape):
    return RNG.normal(size=shape)


def ids(*shape):
    return RNG.integers(9, size=shape)


def sequential():
    model = keras.Sequential([keras.Input((3,)), layers.Dropout(0.5), layers.Dense(2)])
    return model, reals(2, 3), reals(1100, 3)  # in several requests


def crf():
    words = keras.Input((None,), dtype="int32")
    x = layers.Embedding(9, 4, mask_zero=True)(words)
    return lk.models.CRFModel(words, lk.layers.CRF(3)(x)), ids(2, 5), ids(3, 8)


def lists():
    a, b = keras.Input((2,), name="z"), keras.Input((2,), name="a")
    outputs = [a - b * n for n in range(11)]
    return keras.Model([a, b], outputs), [reals(1, 2), reals(1, 2)], (reals(4, 2), reals(4, 2))


def nests():
    inputs = {
        "Token IDs": keras.Input((2,), dtype="int32"),
        "pair": [keras.Input((1,)), keras.Input((1,))],
    }
    outputs = {"output": inputs["Token IDs"] * 2, "Both": [x + 1 for x in inputs["pair"]]}
    example, other = ({"Token IDs": ids(n, 2), "pair": [reals(n, 1), reals(n, 1)]} for n in (1, 3))
    return keras.Model(inputs, outputs), example, other


def subclassed():
    class Pooler(keras.Model):
        def __init__(self):
            super().__init__()
            self.dense = layers.Dense(2)

        def call(self, x):
            return keras.ops.mean(self.dense(x), axis=1)

    model = Pooler()
    model(reals(1, 2, 3))
    return model, reals(2, 5, 3), reals(1, 7, 3)


def strings():
    text = keras.Input((), dtype="string")
    x = layers.TextVectorization(vocabulary=["appeal", "₹"], output_mode="count")(text)
    return keras.Model(text, x), np.array(["an appeal"], object), np.array(["₹ ₹", ""], object)


def unbuilt_on_large_images():
    pooling = layers.AveragePooling2D(320)
    model = keras.Sequential([pooling, layers.Flatten(), layers.Dense(1)])
    return model, reals(1, 640, 640, 3), reals(2, 640, 640, 3)


def own_predict_step_on_a_column():
    class Probabilities(keras.Model):
        def predict_step(self, data):
            return keras.ops.softmax(super().predict_step(data))

    column = keras.Input((1,))
    return Probabilities(column, layers.Dense(3)(column)), reals(2), reals(5)


def word_ids():
    text = keras.Input((), dtype="string")
    model = keras.Model(text, layers.TextVectorization(vocabulary=["a"])(text))
    return model, np.array(["a"], object), np.array(["a b", ""], object)


MODELS = [
    sequential,
    crf,
    lists,
    nests,
    subclassed,
    strings,
    unbuilt_on_large_images,
    own_predict_step_on_a_column,
    word_ids,
]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder, made = tmp_path_factory.mktemp("saved_models"), {x.__name__: x() for x in MODELS}
    for name, (model, example, _) in made.items():
        assert lk.export(model, folder / name, example=example) == folder / name / "1"
    with lk.serving.Server(folder, port=0, rest_port=0) as server:
        yield server, made


@pytest.mark.parametrize("name", [x.__name__ for x in MODELS])
def test_run_gives_what_predict_gives(name, served):
    server, made = served
    model, _, x = made[name]
    with lk.serving.Client(server.address, name) as client:
        got, want = client.run(x), model.predict(x, verbose=0)
    keras.tree.assert_same_structure(got, want)
    for one, other in zip(*map(keras.tree.flatten, (got, want)), strict=True):
        assert one.dtype == other.dtype
        np.testing.assert_allclose(one, other, atol=1e-5)


def test_plain_lists_and_rest_work_too(served):
    server, made = served
    want = made["sequential"][0].predict(np.ones((1, 3)), verbose=0)
    assert lk.serving.Client(server.address, "sequential").run([[1, 1, 1]]) == pytest.approx(want)
    _, reply = rest(server.rest_address, "sequential:predict", {"inputs": {"input_0": [[1, 1, 1]]}})
    assert np.array(reply["outputs"]) == pytest.approx(want)


def test_run_gives_the_raw_outputs_of_a_task(server):
    outputs = lk.serving.Client(server.address, "indian_ner").run(["Under Section 302 IPC."])
    assert outputs["texts"][0, 0] == b"Section 302"


@pytest.mark.parametrize(
    ("name", "x", "message"),
    [
        ("sequential", np.ones(3), r"the shape \(None, 3\), got \(3,\)"),
        ("sequential", [["a", "b", "c"]], "an array of float32"),
        ("crf", [[1.0, 2.5]], r"int32, which cannot hold 2\.5"),
        ("crf", [[1, 2**32 + 1]], "int32, which cannot hold 4294967297"),
        ("lists", np.ones((1, 2)), r"expected the inputs \['input_0', 'input_1'\]"),
        ("lists", [np.ones((1, 2)), np.ones((2, 2))], "the same number of rows"),
    ],
)
def test_inputs_that_do_not_fit_are_named(name, x, message, served):
    with pytest.raises(InputError, match=message):
        lk.serving.Client(served[0].address, name).run(x)


@pytest.mark.parametrize(
    ("name", "x", "message"),
    [
        ("crf", [[1, 99]], r"99 is not in \[0, 9\)"),
        ("word_ids", ["a"] * 512 + ["a a"], "depends on the batch.*512 rows at a time"),
    ],
)
def test_a_failure_in_the_model_gives_its_cause(name, x, message, served):
    with pytest.raises(ServingError, match=message):
        lk.serving.Client(served[0].address, name).run(x)


def test_predict_on_a_model_of_tensors_points_to_run(served):
    with pytest.raises(ServingError, match=r"takes tensors, not text; call `Client.run`"):
        lk.serving.Client(served[0].address, "sequential").predict(["a"])


def test_what_cannot_be_exported_is_refused_and_leaves_nothing(preset, tmp_path):
    model = sequential()[0]
    with pytest.raises(ModelError, match=r"cannot run on the example.*\(None, 3\), got \(1, 4\)"):
        lk.export(model, tmp_path / "a", example=np.ones((1, 4)))
    with pytest.raises(ModelError, match="a batch of one row or more"):
        lk.export(model, tmp_path / "a", example=np.ones((0, 3)))
    with pytest.raises(TypeError, match=r"call its own export\(folder\)"):
        lk.export(preset, tmp_path / "a", example=["a"])
    assert not any(tmp_path.iterdir())
