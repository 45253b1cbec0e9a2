"""Compares `addons` with enumerating every path. `make parity` compares it with the original."""

import subprocess
import sys

import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose

from legal_keras import addons as tfa

from .support import ON_JAX, array, compiled, every_path, gradients, path_score

RNG = np.random.default_rng(0)
X, MOVES = RNG.normal(size=(3, 4, 3)).astype("f"), RNG.normal(size=(3, 3)).astype("f")
TAGS = RNG.integers(3, size=(3, 4))
MASKS = {
    "lengths": (np.array([4, 1, 0]), np.arange(4) < np.array([[4], [1], [0]])),
    "holes": (np.array([[0, 1, 0, 1], [0, 0, 1, 1], [0] * 4], bool),) * 2,
}


@pytest.mark.parametrize("name", MASKS)
def test_the_functions(name):
    lengths, mask = MASKS[name]
    allowed = np.arange(3) != (TAGS[..., None] + 1) % 3
    got = [
        tfa.crf_log_likelihood(X, TAGS, lengths, MOVES)[0],
        tfa.crf_sequence_score(X, TAGS, lengths, MOVES),
        tfa.crf_unary_score(TAGS, lengths, X) + tfa.crf_binary_score(TAGS, lengths, MOVES),
        tfa.crf_log_norm(X, lengths, MOVES),
        *tfa.crf_decode(X, MOVES, lengths),
        *tfa.crf_constrained_decode(X, allowed, MOVES, lengths),
    ]
    got = [*map(array, got)]
    assert not any(values[-1].any() for values in got)
    for row, kept in enumerate(mask[:-1]):
        x = X[row, kept]
        paths, logs = every_path(x, MOVES, np.zeros(3), np.zeros(3))
        scores = np.array([path_score(x, MOVES, path) for path in paths])
        gold = (paths == TAGS[row, kept]).all(axis=1).argmax()
        limited = np.where(
            allowed[row, kept][np.arange(len(x)), paths].all(axis=1), scores, -np.inf
        )
        want = [logs[gold], scores[gold], scores[gold], scores[gold] - logs[gold]]
        want += [paths[scores.argmax()], scores.max(), paths[limited.argmax()], limited.max()]
        for values, expected in zip(got, want, strict=True):
            assert_allclose(values[row, kept] if values.ndim == 2 else values[row], expected, 1e-5)
        assert tfa.viterbi_decode(x, MOVES) == ([*want[4]], pytest.approx(want[5]))


@pytest.mark.parametrize("name", MASKS)
def test_the_multitag_score_sums_over_the_allowed_paths(name):
    lengths, mask = MASKS[name]
    allowed = (np.arange(3) != TAGS[..., None]) & mask[..., None]
    assert_allclose(array(tfa.crf_filtered_inputs(X, allowed)), np.where(allowed, X, -np.inf))

    def scores(x):
        return tfa.crf_multitag_sequence_score(x, allowed, lengths, MOVES)

    want, marginals = np.zeros(3), np.zeros_like(X)
    for row, kept in enumerate(mask[:-1]):
        x = np.where(allowed, X, -np.inf)[row, kept]
        paths, logs = every_path(x, MOVES, np.zeros(3), np.zeros(3))
        want[row] = np.logaddexp.reduce([path_score(x, MOVES, path) for path in paths])
        marginals[row, kept] = np.tensordot(np.exp(logs), np.eye(3)[paths], 1)
    assert_allclose(array(scores(X)), want, 1e-5)
    [gradient] = gradients(lambda x: keras.ops.sum(scores(x)), X)
    assert_allclose(array(gradient), marginals, atol=1e-5)

    allowed[0, 3] = False
    assert_allclose(array(scores(X)), [-np.inf, *want[1:]], 1e-5)


@pytest.mark.parametrize("lengths", [[4, 3, 1], [2, 2, 1], [1, 1, 1]])
def test_the_forward_and_backward_helpers_compiled(lengths):
    def forward(x, lengths):
        rest, first = x[:, 1:], x[:, 0]
        alphas = tfa.crf_forward(rest, first, MOVES, lengths)
        return alphas, *tfa.crf_decode_forward(rest, first, MOVES, lengths - 1)

    x, lengths = X[:, : max(lengths)], np.array(lengths, "int32")
    forward = compiled(forward, ((None, None, 3), "float32"), ((None,), "int32"))
    backward = compiled(tfa.crf_decode_backward, ((None, None, 3), "int32"), ((None, 1), "int32"))
    alphas, backpointers, best = map(array, forward(x, lengths))
    assert (backpointers.dtype, backpointers.shape) == ("int32", x[:, 1:].shape)
    for row, length in enumerate(lengths):
        paths, _ = every_path(x[row, :length], MOVES, np.zeros(3), np.zeros(3))
        scores = np.array([path_score(x[row], MOVES, path) for path in paths])
        by_last_tag = np.where(paths[:, -1] == np.arange(3)[:, None], scores, -np.inf)
        assert_allclose(alphas[row], np.logaddexp.reduce(by_last_tag, axis=1), atol=1e-5)
        assert_allclose(best[row], by_last_tag.max(axis=1), atol=1e-5)
        assert not backpointers[row, length - 1 :].any()

        latest_first = np.stack([backpointers[row, : length - 1][::-1]] * 3)
        earlier = array(backward(latest_first, np.arange(3, dtype="int32")[:, None]))
        assert earlier[:, ::-1, 0].tolist() == paths[by_last_tag.argmax(axis=1), :-1].tolist()


def test_the_forward_algorithm_has_the_gradients_of_the_log_norm():
    lengths = np.array([4, 2, 1])

    def by_steps(x, moves):
        alphas = tfa.crf_forward(x[:, 1:], x[:, 0], moves, lengths)
        return keras.ops.sum(keras.ops.logsumexp(alphas, axis=1))

    specs = ((None, None, 3), "float32"), ((3, 3), "float32")
    got = compiled(lambda x, moves: gradients(by_steps, x, moves), *specs)(X, MOVES)
    want = gradients(lambda x, moves: keras.ops.sum(tfa.crf_log_norm(x, lengths, moves)), X, MOVES)
    for ours, expected in zip(got, want, strict=True):
        assert_allclose(array(ours), array(expected), atol=1e-5)


@pytest.mark.parametrize("helper", [tfa.crf_forward, tfa.crf_decode_forward])
def test_the_forward_helpers_refuse_a_mask(helper):
    with pytest.raises(ValueError, match=r"lengths of shape \(batch,\), got \(3, 4\)"):
        helper(X, X[:, 0], MOVES, MASKS["holes"][0])


def test_the_decoding_cell_runs_in_an_rnn_and_reloads(tmp_path):
    cell = tfa.text.CrfDecodeForwardRnnCell(MOVES)
    backpointers, best = map(array, cell(X[:, 1], [X[:, 0]]))
    paths = X[:, 0, :, None] + MOVES
    assert (backpointers.dtype, backpointers.tolist()) == ("int32", paths.argmax(axis=1).tolist())
    assert_allclose(best, paths.max(axis=1) + X[:, 1], 1e-5)

    inputs = keras.Input((None, 3))
    rnn = keras.layers.RNN(cell, return_sequences=True, return_state=True)
    keras.Model(inputs, rnn(inputs[:, 1:], [inputs[:, 0]])).save(tmp_path / "model.keras")
    got = keras.saving.load_model(tmp_path / "model.keras").predict(X, verbose=0)
    want = tfa.crf_decode_forward(X[:, 1:], X[:, 0], MOVES, [3, 3, 3])
    for ours, expected in zip(got, want, strict=True):
        assert_allclose(ours, array(expected), 1e-5)


def test_missing_transitions_are_a_new_variable():
    likelihood, transitions = tfa.text.crf.crf_log_likelihood(X, TAGS, [4, 4, 4])
    assert transitions.trainable
    again, _ = tfa.crf_log_likelihood(X, TAGS, [4, 4, 4], transitions)
    assert_allclose(array(likelihood), array(again))


def test_the_layer_puts_its_boundaries_on_the_first_and_last_kept_steps():
    layer, mask = tfa.layers.CRF(3, use_kernel=False), MASKS["holes"][1]
    layer.set_weights([MOVES, np.full(3, 10.0), np.full(3, 100.0)])
    tags, potentials, lengths, kernel = map(array, layer(X, mask=keras.ops.array(mask)))
    assert_allclose((potentials - X)[..., 0], [[0, 10, 0, 100], [0, 0, 10, 100], [0] * 4], 1e-5)
    assert_allclose(tags, array(tfa.crf_decode(X, kernel, mask)[0]))
    assert lengths.tolist() == [2, 2, 0]


def test_the_wrapper_fits_on_left_padding_and_reloads(tmp_path):
    words = RNG.integers(1, 9, (16, 5)) * (np.arange(5) >= RNG.integers(4, size=(16, 1)))
    base = keras.Sequential([keras.layers.Embedding(9, 8, mask_zero=True)])
    model = tfa.text.CRFModelWrapper(base, 3)
    model.compile(keras.optimizers.Adam(0.1), metrics=["accuracy"])
    history = model.fit(words, words % 3, epochs=25, verbose=0).history
    assert history["accuracy"][-1] == 1
    assert history["crf_loss"][-1] == pytest.approx(history["loss"][-1])
    model.save(tmp_path / "model.keras")
    reloaded = keras.saving.load_model(tmp_path / "model.keras")
    assert (reloaded.predict(words, verbose=0) == words % 3).all()


@pytest.mark.parametrize("method", ["fit", "train_on_batch"])
def test_the_wrapper_takes_weights_for_whole_rows_alone(method):
    model = tfa.text.CRFModelWrapper(keras.Sequential([keras.layers.Dense(3)]), 3)
    model.compile("sgd")
    train = getattr(model, method)
    with pytest.raises(ValueError, match=r"whole sequences.*no class_weight"):
        train(X, TAGS, class_weight={0: 1.0, 1: 5.0, 2: 5.0})
    with pytest.raises(ValueError, match=r"whole sequences.*one sample weight for each row"):
        train(X, TAGS, sample_weight=np.ones(TAGS.shape))

    weights = np.array([2.0, 0.0, 1.0])
    (potentials, lengths, transitions), _ = model(X, return_crf_internal=True)
    losses = -array(tfa.crf_log_likelihood(potentials, TAGS, lengths, transitions)[0])
    train(X, TAGS, sample_weight=weights)
    assert array(model.get_metrics_result()["crf_loss"]) == pytest.approx((losses * weights).mean())


def test_the_wrapper_refuses_token_weights_in_a_stream_of_batches():
    model = tfa.text.CRFModelWrapper(keras.Sequential([keras.layers.Dense(3)]), 3)
    model.compile("sgd")
    batches = ((X, TAGS, np.ones(TAGS.shape)) for _ in range(3))
    with pytest.raises(ValueError, match="one sample weight for each row"):
        model.fit(batches, shuffle=False, verbose=0)


def test_the_focal_loss_takes_flat_labels_for_one_output():
    loss = tfa.SigmoidFocalCrossEntropy()(np.array([1.0, 0.0]), np.array([[0.5], [0.5]]))
    assert_allclose(array(loss), np.array([0.25, 0.75]) * 0.5**2 * np.log(2), rtol=1e-4)


def test_the_focal_loss_is_summed_over_the_last_axis_alone():
    labels, p = (X > 0.3).astype("f"), 1 / (1 + np.exp(-X))
    right = np.where(labels, p, 1 - p)
    want = (-np.where(labels, 0.25, 0.75) * (1 - right) ** 2 * np.log(right)).sum(axis=-1)
    for from_logits, given in ((True, X), (False, p)):
        config = tfa.losses.SigmoidFocalCrossEntropy(from_logits).get_config()
        loss = tfa.SigmoidFocalCrossEntropy.from_config(config)
        assert_allclose(array(loss(labels, given)), want, rtol=1e-4)
        function = tfa.losses.focal_loss.sigmoid_focal_crossentropy
        assert_allclose(array(function(labels, given, from_logits=from_logits)), want, rtol=1e-4)


def test_the_focal_loss_learns_from_a_large_wrong_logit():
    def loss(logits):
        return tfa.sigmoid_focal_crossentropy([1, 0], logits, from_logits=True)

    logits = np.array([-40.0, 40.0], "f")
    assert array(loss(logits)) == pytest.approx(0.25 * 40 + 0.75 * 40)
    assert_allclose(array(gradients(loss, logits)[0]), [-0.25, 0.75], 1e-5)


def test_the_focal_loss_without_alpha_and_gamma_is_the_cross_entropy():
    loss = tfa.sigmoid_focal_crossentropy([[1, 0]], [[0.5, 0.75]], None, None)
    assert_allclose(array(loss), [np.log(8)], 1e-5)
    with pytest.raises(ValueError, match="gamma of at least 0, got -1"):
        tfa.sigmoid_focal_crossentropy([[1]], [[0.5]], gamma=-1)


def test_the_focal_loss_by_its_registered_name_in_another_process(tmp_path):
    name, x, y = "Addons>sigmoid_focal_crossentropy", np.eye(2, dtype="f"), np.array([1.0, 0.0])
    model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1, "sigmoid")])
    want = array(tfa.sigmoid_focal_crossentropy(y[:, None], model(x))).mean()
    for file, loss in (("name", name), ("function", tfa.sigmoid_focal_crossentropy)):
        model.compile("sgd", loss)
        model.save(tmp_path / f"{file}.keras")

    script = f"""
import numpy as np, {"legal_keras, keras" if ON_JAX else "keras, legal_keras"}
models = [keras.saving.load_model(f"{{file}}.keras") for file in ("name", "function", "name")]
models[0].save("again.keras")
models[2].compile("sgd", "{name}")
print(*(float(model.train_on_batch(np.eye(2), np.array([1.0, 0.0]))) for model in models))
"""
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    assert [*map(float, done.stdout.split())] == pytest.approx([want] * 3, rel=1e-5)
    again = keras.saving.load_model(tmp_path / "again.keras")
    assert again.loss is tfa.sigmoid_focal_crossentropy
