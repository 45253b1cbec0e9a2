import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose, assert_array_equal

import legal_keras as lk

from .support import ON_JAX, ON_TENSORFLOW, ON_TORCH, array, every_path

NAMES = ["O", "B-X", "I-X", "B-Y", "I-Y"]


def toy_data(rows=48, time=8):
    """Words 2 and 3 open an X and a Y, word 4 prolongs either, and 0 is padding on either side."""
    rng = np.random.default_rng(0)
    x = rng.integers(1, 5, (rows, time)).astype("int32")
    x[::3, -2:] = x[1::3, :2] = x[5] = 0
    y = np.zeros_like(x)
    for row, t in np.ndindex(x.shape):
        before = y[row, t - 1] if t else 0
        y[row, t] = [0, 0, 1, 3, before + before % 2][x[row, t]]
    return x, y


def toy_model(with_encoder=True, **compile_options):
    """A test that learns nothing leaves the encoder out, since it takes time to trace."""
    tokens = keras.Input((None,), dtype="int32")
    features = keras.layers.Embedding(5, 8, mask_zero=True)(tokens)
    if with_encoder:
        features = lk.layers.IDCNN(8, dilations=(2,), iterations=2)(features)
    model = lk.models.CRFModel(tokens, lk.layers.CRF(5, tag_names=NAMES)(features))
    model.compile(optimizer=keras.optimizers.Adam(0.03), **compile_options)
    return model


def test_the_layer_uses_all_its_weights_and_constraints():
    rng = np.random.default_rng(0)
    allowed = {
        "allowed_transitions": ~np.eye(3, k=1, dtype=bool),
        "allowed_starts": [True, False, True],
        "allowed_ends": [False, True, True],
    }
    crf, x = lk.layers.CRF(3, **allowed), rng.normal(size=(1, 5, 4)).astype("float32")
    crf.build(x.shape)
    kernel, bias, *chain = weights = [rng.normal(size=weight.shape) for weight in crf.weights]
    crf.set_weights(weights)
    chain = [np.where(a, w, -np.inf) for a, w in zip(allowed.values(), chain, strict=True)]
    paths, log_p = every_path(x[0] @ kernel + bias, *chain)

    outputs = crf(x)
    assert_array_equal(array(outputs["tags"])[0], paths[log_p.argmax()])
    likelihood = crf.log_likelihood(outputs["potentials"], outputs["tags"], outputs["mask"])
    assert_allclose(array(likelihood), [log_p.max()], atol=1e-5)
    marginals = np.tensordot(np.exp(log_p), np.eye(3)[paths], 1)
    assert_allclose(array(crf.marginals(outputs["potentials"]))[0], marginals, atol=1e-5)


@pytest.mark.parametrize("scale", [1, 1e3, 1e12])
def test_no_invalid_sequence_is_decoded(scale):
    rng = np.random.default_rng(0)
    potentials = (scale * rng.normal([0, 0, 2, 0, 2], size=(50, 12, 5))).astype("float32")
    mask = rng.random((50, 12)) < 0.8
    tags = array(lk.layers.CRF(5, tag_names=NAMES, use_kernel=False)(potentials, mask=mask)["tags"])
    assert (tags == 2).any()
    for row, kept in zip(tags, mask, strict=True):
        names = ["O", *(NAMES[tag] for tag in row[kept])]
        assert all(name[0] != "I" or name[1:] == names[t][1:] for t, name in enumerate(names[1:]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tag_names": ["O"]}, "Expected 2 tag_names"),
        ({"tag_names": ["O", "COURT"]}, "BIO tag names"),
        ({"allowed_starts": [True]}, r"allowed_starts of shape \(2,\)"),
        ({"allowed_transitions": [[0, 1], [0, 0]]}, "no sequence of length 3"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        lk.layers.CRF(2, **options)


def test_fit_with_stock_callbacks_then_reload_and_resume(tmp_path):
    x, y = toy_data()
    model, path = toy_model(metrics=[lk.metrics.EntityF1(NAMES), "accuracy"]), tmp_path / "m.keras"
    callbacks = [
        keras.callbacks.EarlyStopping("val_entity_f1", patience=6),
        keras.callbacks.ModelCheckpoint(path, "val_entity_f1", save_best_only=True),
    ]
    history = model.fit(x, y, 8, 60, 0, callbacks, validation_data=(x, y)).history
    assert history["val_entity_f1"][0] < max(history["val_entity_f1"]) == 1
    assert len(history["loss"]) < 60

    reloaded = keras.saving.load_model(path)
    assert isinstance(reloaded, lk.models.CRFModel)
    assert_array_equal(reloaded.predict(x, verbose=0)["tags"], y)
    steps = int(array(reloaded.optimizer.iterations))
    resumed = reloaded.fit(x, y, 8, verbose=0).history
    assert int(array(reloaded.optimizer.iterations)) == steps + 6 > 6
    assert resumed["loss"][0] < history["loss"][0] / 3


def test_loss_and_metrics_honour_weights_masks_and_penalties():
    x, y = toy_data(rows=12)
    y[x == 0] = 3  # what padding is labelled must not matter
    model = toy_model(metrics=["accuracy"], weighted_metrics=[lk.metrics.EntityF1(NAMES)])
    model.layers[1].embeddings.regularizer = keras.regularizers.L2(1.0)
    weights = np.arange(12, dtype="float32")
    outputs = model(x)
    tags, losses = (
        array(outputs["tags"]),
        -array(model.crf.log_likelihood(outputs["potentials"], y, x > 0)),
    )
    penalty = np.square(array(model.layers[1].embeddings)).sum()

    got = model.evaluate(x, y, sample_weight=weights, verbose=0, return_dict=True)
    assert got["loss"] == pytest.approx((weights * losses).mean() + penalty, rel=1e-5)
    assert got["accuracy"] == pytest.approx((tags == y)[x > 0].mean(), rel=1e-5)
    repeats = np.repeat(np.arange(12), np.arange(12))
    want = lk.metrics.EntityF1(NAMES)(np.where(x > 0, y, -1)[repeats], tags[repeats])
    assert got["entity_f1"] == pytest.approx(float(want))
    assert got["entity_f1"] > 0


@pytest.mark.skipif(ON_JAX, reason="JAX always compiles")
@pytest.mark.skipif(ON_TORCH, reason="PyTorch has no XLA")
def test_training_under_xla_is_the_same():
    x, y = toy_data(rows=16)
    plain, xla = (
        toy_model(jit_compile=False),
        toy_model(jit_compile=True, metrics=[lk.metrics.EntityF1(NAMES)]),
    )
    xla.set_weights(plain.get_weights())
    losses = [m.fit(x, y, epochs=3, verbose=0).history["loss"] for m in (plain, xla)]
    assert xla.jit_compile
    assert_allclose(*losses, rtol=1e-3)


@pytest.fixture(scope="module")
def float32_model():
    """A float32 model, which tests share so that it is traced once. Each sets its weights."""
    return toy_model()


@pytest.mark.parametrize("policy", ["mixed_float16", "mixed_bfloat16"])
def test_512_tokens_under_mixed_precision(policy, float32_model):
    (x, y), full = toy_data(rows=6, time=512), float32_model
    keras.config.set_dtype_policy(policy)
    try:
        mixed = toy_model()
    finally:
        keras.config.set_dtype_policy("float32")
    full.set_weights(mixed.get_weights())
    full.reset_metrics()
    want = full.test_on_batch(x, y)
    losses = mixed.fit(x, y, epochs=25, verbose=0).history["loss"]
    assert keras.backend.standardize_dtype(mixed(x[:, :2])["potentials"].dtype) == "float32"
    assert losses[0] == pytest.approx(want, rel=0.01)
    assert losses[-1] < 0.8 * losses[0]
    full.set_weights(mixed.get_weights())
    assert (mixed.predict_on_batch(x)["tags"] == full.predict_on_batch(x)["tags"]).mean() > 0.98


def test_unknown_tags_are_left_out_of_the_loss_and_the_metrics():
    x, y = toy_data()
    is_hidden = np.random.default_rng(0).random(y.shape) < 0.4
    partial = np.where(is_hidden, -100, y)
    model = toy_model(metrics=["accuracy"])
    tags = model.predict(x, verbose=0)["tags"]
    _, accuracy = model.evaluate(x, partial, batch_size=48, verbose=0)
    assert accuracy == pytest.approx((tags == y)[(x > 0) & ~is_hidden].mean(), rel=1e-5)
    assert model.evaluate(x, np.full_like(y, -100), batch_size=48, verbose=0)[0] < 1e-4

    model.fit(x, partial, batch_size=8, epochs=30, verbose=0)
    assert (model.predict(x, verbose=0)["tags"] == y)[(x > 0) & is_hidden].mean() > 0.95


@pytest.mark.parametrize("jit_compile", [False, True] if ON_TENSORFLOW else ["auto"])
def test_a_tag_out_of_range_is_an_error_unless_it_is_masked(jit_compile):
    x, y = toy_data(rows=6)
    metrics = [lk.metrics.EntityF1(NAMES)]
    model = toy_model(with_encoder=False, jit_compile=jit_compile, metrics=metrics)
    assert np.isfinite(model.fit(x, np.where(x == 0, 99, y), verbose=0).history["loss"]).all()
    bad = np.where(x == 4, 5, y)
    for call in (
        lambda: model.fit(x, bad, verbose=0),
        lambda: model.fit(x, y, validation_data=(x, bad), verbose=0),
        lambda: model.evaluate(x, bad, verbose=0),
        lambda: model.train_on_batch(x, bad),
    ):
        with pytest.raises(ValueError, match="Expected tags from 0 to 4, or -100"):
            call()
        assert all(np.isfinite(weight).all() for weight in model.get_weights())
    assert np.isfinite(model.fit(x, y, validation_data=(x, y), verbose=0).history["val_loss"]).all()


@pytest.mark.parametrize("rows", [6, 32, 48])
def test_weights_for_tokens_are_refused(rows):
    x, y = toy_data(rows)
    with pytest.raises(ValueError, match="one sample weight for each row"):
        toy_model(with_encoder=False).fit(x, y, sample_weight=np.ones(x.shape), verbose=0)


def test_a_trained_model_keeps_its_weights_when_it_refuses_those_for_tokens():
    (x, y), model = toy_data(rows=6), toy_model(with_encoder=False)
    model.fit(x, y, verbose=0)
    before, weights = model.get_weights(), np.ones(x.shape)
    for call in (
        lambda: model.fit(x, y, sample_weight=weights, verbose=0),
        lambda: model.fit(tf.data.Dataset.from_tensors((x, y, weights)), shuffle=False, verbose=0),
        lambda: model.evaluate(x, y, sample_weight=weights, verbose=0),
        lambda: model.train_on_batch(x, y, weights),
    ):
        with pytest.raises(ValueError, match="one sample weight for each row"):
            call()
        assert all(map(np.array_equal, model.get_weights(), before))
    with pytest.raises(ValueError, match="one sample weight for each row"):
        model.fit(x, y, validation_data=(x, y, weights), verbose=0)
    assert np.isfinite(model.fit(x, y, verbose=0).history["loss"]).all()


def test_misuse_is_explained():
    x, y = toy_data(rows=6)
    model = toy_model()
    for method in (model.fit, model.train_on_batch):
        with pytest.raises(ValueError, match="takes no class_weight"):
            method(x, y, class_weight={0: 1.0, 1: 5.0})
    with pytest.raises(ValueError, match="supplies its own loss"):
        model.compile("adam", "sparse_categorical_crossentropy")
    with pytest.raises(ValueError, match="the whole dict"):
        _ = lk.models.CRFModel(model.input, model.output["tags"]).crf
