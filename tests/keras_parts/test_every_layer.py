"""Checks that apply to every layer. To cover a new layer, add a row to LAYERS."""

import json

import keras
import numpy as np
import pytest
from keras import ops
from numpy.testing import assert_allclose

import legal_keras as lk

from .support import array

# Each row: the class, its arguments, and the last axis of its input (None for integer ids).
LAYERS = [
    (lk.layers.AttentionPooling, {"units": 3, "heads": 2}, 5),
    (lk.layers.Bidirectional, {"layer": keras.layers.LSTM(3, return_sequences=True)}, 5),
    (lk.layers.CRF, {"num_tags": 4}, 5),
    (lk.layers.CRF, {"num_tags": 3, "tag_names": ["O", "B-X", "I-X"], "use_kernel": False}, 3),
    (lk.layers.IDCNN, {"filters": 6, "iterations": 2}, 5),
    (lk.layers.IDCNN, {"filters": 6, "dilations": (1, 4), "pool_size": 3, "dropout": 0.5}, 5),
    (lk.layers.CapsuleRouting, {"num_capsules": 3, "capsule_dim": 2, "return_couplings": True}, 5),
    (lk.layers.SelfAttentiveRouting, {"num_capsules": 3, "capsule_dim": 2, "iterations": 2}, 5),
    (
        lk.layers.SelfAttentiveRouting,
        {"num_capsules": 3, "capsule_dim": 2, "window": 3, "return_couplings": True},
        5,
    ),
    (lk.layers.LayerFusion, {"units": 6}, 5),
    (lk.layers.LoRADense, {"units": 4, "rank": 2, "activation": "gelu"}, 5),
    (lk.layers.TfidfLinear, {"num_terms": 40, "units": 3, "terms_per_unit": 9}, None),
    (lk.layers.WordDropout, {"rate": 0.5, "unknown_id": 2, "seed": 1}, None),
]
MASK = np.array([[1, 1, 1, 1, 0, 0], [0, 0, 1, 1, 1, 1], [1, 0, 1, 1, 0, 1], [0] * 6], bool)


class Case:
    def __init__(self, cls, arguments, depth):
        self.cls, self.arguments = cls, arguments
        self.shape, self.dtype = ((depth,), "float32") if depth else ((), "int32")

    def call(self, layer, x, **options):
        """A layer that takes a list gets `x`, and two more made from it."""
        return layer([x, x * 2, x - 1] if self.cls is lk.layers.LayerFusion else x, **options)

    def layer(self, **options):
        layer = self.cls(**self.arguments, **options)
        self.call(layer, keras.Input((None, *self.shape), dtype=self.dtype))
        rng = np.random.default_rng(0)  # a zero bias or transition would hide a leak
        for weight in layer.weights:
            is_ids = "int" in weight.dtype
            weight.assign(
                rng.integers(20, size=weight.shape) if is_ids else rng.normal(0, 0.3, weight.shape)
            )
        return layer

    def inputs(self, batch=4, time=6, seed=1):
        values = np.random.default_rng(seed).normal(size=(batch, time, *self.shape))
        return (values if self.shape else 3 + 9 * abs(values)).astype(self.dtype)

    def have_steps(self):
        """Returns whether each output has a time axis."""
        specs = self.call(self.layer(), keras.Input((None, *self.shape), dtype=self.dtype))
        return [spec.shape[1] is None for spec in keras.tree.flatten(specs)]

    def model(self, **options):
        inputs = keras.Input((None, *self.shape), dtype=self.dtype)
        return keras.Model(inputs, self.call(self.layer(), inputs), **options)


@pytest.fixture(params=LAYERS, ids=lambda row: row[0].__name__)
def case(request):
    return Case(*request.param)


def arrays(outputs):
    return [array(ops.cast(output, "float32")) for output in keras.tree.flatten(outputs)]


def assert_same(got, want, atol=1e-5):
    for one, other in zip(arrays(got), arrays(want), strict=True):
        assert_allclose(one, other, atol=atol)


def test_the_harness_covers_every_layer():
    tested_apart = {"SegmentPooling"}
    assert {row[0].__name__ for row in LAYERS} | tested_apart == set(lk.layers.__all__)


@pytest.mark.parametrize("policy", ["float32", "mixed_float16", "mixed_bfloat16"])
def test_outputs_match_their_spec_and_float32(case, policy):
    layer, x = case.layer(dtype=policy), case.inputs()
    specs, outputs = case.call(layer, keras.KerasTensor(x.shape, x.dtype)), case.call(layer, x)
    for spec, output in zip(*map(keras.tree.flatten, (specs, outputs)), strict=True):
        assert spec.shape == tuple(output.shape)
        assert spec.dtype == keras.backend.standardize_dtype(output.dtype)
    assert all(weight.dtype == "float32" for weight in layer.trainable_weights)
    for got, want in zip(arrays(outputs), arrays(case.call(case.layer(), x)), strict=True):
        assert np.isclose(got, want, rtol=0.05, atol=0.05).mean() > 0.9


def test_config_round_trip(case):
    layer = case.layer()
    config = json.loads(json.dumps(keras.saving.serialize_keras_object(layer)))
    twin = keras.saving.deserialize_keras_object(config)
    assert json.dumps(twin.get_config()) == json.dumps(layer.get_config())
    plain = {name: value for name, value in case.arguments.items() if name != "layer"}
    assert plain.items() <= twin.get_config().items()


def test_saving(case, tmp_path):
    model = case.model()
    model.save(tmp_path / "model.keras")
    assert_same(
        keras.saving.load_model(tmp_path / "model.keras")(case.inputs()), model(case.inputs())
    )


def test_real_steps_do_not_depend_on_padding(case):
    layer, x = case.layer(), case.inputs()
    if case.shape:
        x[~MASK] = np.nan
    padded = arrays(case.call(layer, x, mask=ops.convert_to_tensor(MASK)))
    outputs = list(zip(padded, case.have_steps(), strict=True))
    for row, kept in enumerate(MASK[:-1]):
        real = [(y[row, kept] if has_steps else y[row])[None] for y, has_steps in outputs]
        assert_same(real, case.call(layer, x[row, kept][None]))
    assert all(np.isfinite(output).all() for output in padded)


def test_the_implicit_mask_is_used_and_passed_on(case):
    class Masked(keras.layers.Layer):
        def call(self, inputs):
            return inputs + 0

        def compute_mask(self, inputs, previous_mask):
            return ops.convert_to_tensor(MASK)

    class ReadMask(keras.layers.Layer):
        def compute_mask(self, inputs, previous_mask):
            return None

        def call(self, inputs, mask=None):
            return mask

    layer, x = case.layer(), case.inputs()
    outputs = case.call(layer, Masked()(x))
    assert_same(outputs, case.call(layer, x, mask=ops.convert_to_tensor(MASK)))
    passed_on = ReadMask()(keras.tree.flatten(outputs)[-1])
    if case.have_steps()[-1]:
        assert_same(passed_on, MASK)
    else:
        assert passed_on is None


def test_compiled_at_lengths_other_than_the_traced(case):
    model, have_steps = case.model(), case.have_steps()
    for shape in [(2, 5), (3, 7), (1, 1), (2, 0)]:
        x = case.inputs(*shape)
        outputs = model.predict_on_batch(x)
        for output, has_steps in zip(arrays(outputs), have_steps, strict=True):
            assert output.shape[: 1 + has_steps] == shape[: 1 + has_steps]
        assert_same(outputs, model(x))
