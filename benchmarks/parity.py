"""Runs one program on tensorflow-addons and on `legal_keras.addons`, and compares the results.

`make parity` runs both steps, each in its own environment. Only the import differs between them.
"""

import argparse
import inspect
import sys
from collections.abc import Iterator
from functools import partial
from types import ModuleType

import numpy as np
import tensorflow as tf
from tensorflow import keras

CASES = 40
TOLERANCE = {"rtol": 2e-4, "atol": 2e-4}

Results = Iterator[tuple[str, object]]


def with_gradients(name: str, function, *arguments) -> Results:
    arguments = [tf.constant(argument) for argument in arguments]
    with tf.GradientTape() as tape:
        tape.watch(arguments)
        value = function(*arguments)
        total = tf.reduce_sum(tf.reshape(value, [-1]) * tf.range(1.0, tf.size(value) + 1))
    yield name, value
    for number, gradient in enumerate(tape.gradient(total, arguments, None, "zero")):
        yield f"{name}, gradient {number}", tf.convert_to_tensor(gradient)


def functions(tfa: ModuleType, rng: np.random.Generator) -> Results:
    batch, time, count = rng.integers(1, 5), rng.choice([1, 2, 5, 12]), rng.choice([1, 2, 5, 29])
    scale = rng.choice([0.5, 5.0])
    x, moves = (rng.normal(0, scale, s).astype("f") for s in ((batch, time, count), (count, count)))
    tags, lengths = rng.integers(count, size=(batch, time)), rng.integers(time + 1, size=batch)
    text = tfa.text
    scores = {
        "crf_log_likelihood": lambda x, t: text.crf_log_likelihood(x, tags, lengths, t)[0],
        "crf_sequence_score": lambda x, t: text.crf_sequence_score(x, tags, lengths, t),
        "crf_log_norm": lambda x, t: text.crf_log_norm(x, lengths, t),
        "crf_unary_score": lambda x, t: text.crf_unary_score(tags, lengths, x),
        "crf_binary_score": lambda x, t: text.crf_binary_score(tags, lengths, t),
    }
    for name, function in scores.items():
        yield from with_gradients(name, function, x, moves)

    allowed = (rng.random(x.shape) < 0.5) | (np.arange(count) == tags[..., None])
    some = np.maximum(lengths, 1)  # the original decodes and scores one step of an empty row
    yield "crf_filtered_inputs", text.crf_filtered_inputs(x, allowed)
    yield from with_gradients(
        "crf_multitag_sequence_score",
        lambda x, t: text.crf_multitag_sequence_score(x, allowed, some, t),
        x,
        moves,
    )
    nothing = text.crf_multitag_sequence_score(x, np.zeros_like(allowed), some, moves)
    yield "crf_multitag_sequence_score, no tag allowed", nothing

    potentials, transitions = tf.constant(x), tf.constant(moves)
    paths = {
        "crf_decode": text.crf_decode(potentials, transitions, some),
        "crf_constrained_decode": text.crf_constrained_decode(
            potentials, allowed, transitions, some
        ),
        "viterbi_decode": text.viterbi_decode(x[0], moves),
    }
    for name, (path, score) in paths.items():
        yield f"{name}, path", path
        yield f"{name}, score", score

    options = {"alpha": float(rng.choice([0, 0.25, 0.7])), "gamma": float(rng.choice([0, 1.5, 2]))}
    for from_logits, given in ((True, x), (False, rng.uniform(0.02, 0.98, x.shape).astype("f"))):
        loss = tfa.losses.SigmoidFocalCrossEntropy(from_logits, **options)
        yield from with_gradients(
            "SigmoidFocalCrossEntropy", lambda x, f=loss: f(allowed * 1.0, x), given
        )
        function = partial(
            tfa.losses.focal_loss.sigmoid_focal_crossentropy, from_logits=from_logits, **options
        )
        for labels in (allowed * 1, rng.random(x.shape).astype("f")):
            yield from with_gradients(
                "sigmoid_focal_crossentropy", partial(function, labels), given
            )


def recursions(tfa: ModuleType, rng: np.random.Generator) -> Results:
    """Runs the helpers that continue from the state of a first step."""
    batch, time, count = rng.integers(1, 5), rng.choice([1, 2, 5, 12]), rng.choice([1, 2, 5, 29])
    shapes = (batch, time, count), (batch, count), (count, count)
    x, state, moves = (tf.constant(rng.normal(0, 3, shape).astype("f")) for shape in shapes)
    lengths, text = rng.integers(time + 1, size=batch), tfa.text
    with_first = rng.integers(time + 2, size=batch)
    yield from with_gradients(
        "crf_forward", lambda *given: text.crf_forward(*given, with_first), x, state, moves
    )
    backpointers, _ = text.crf_decode_forward(x, state, moves, lengths)
    yield "crf_decode_forward, backpointers", backpointers
    yield from with_gradients(
        "crf_decode_forward, scores",
        lambda *given: text.crf_decode_forward(*given, lengths)[1],
        *(x, state, moves),
    )
    last = rng.integers(count, size=(batch, 1), dtype="int32")
    yield "crf_decode_backward", text.crf_decode_backward(backpointers, last)

    cell = text.CrfDecodeForwardRnnCell(moves)
    cell = type(cell).from_config(cell.get_config())
    rnn = keras.layers.RNN(cell, return_sequences=True, return_state=True)
    for name, outputs in {"": cell(x[:, 0], [state]), " in an RNN": rnn(x, [state])}.items():
        yield f"CrfDecodeForwardRnnCell{name}, backpointers", outputs[0]
        yield f"CrfDecodeForwardRnnCell{name}, scores", outputs[1]


def models(tfa: ModuleType, stored: dict[str, np.ndarray]) -> Results:
    """The original trains a model. Both then start from its weights, and train further."""
    rng = np.random.default_rng(0)
    words = rng.integers(1, 20, (64, 9)) * (np.arange(9) < rng.integers(1, 10, (64, 1)))
    tags, weights = words % 4, rng.random(64)
    inputs = keras.Input((None,), dtype="int32")
    states = keras.layers.Embedding(20, 6, mask_zero=True)(inputs)
    states = keras.layers.LSTM(5, return_sequences=True)(states)
    model = tfa.text.CRFModelWrapper(keras.Model(inputs, states), 4)
    model(words)
    if "weight 0" not in stored:
        model.compile(keras.optimizers.Adam(0.05))
        model.fit(words, tags, epochs=10, verbose=0)
        stored |= {f"weight {n}": values for n, values in enumerate(model.get_weights())}
    model.set_weights([stored[f"weight {n}"] for n in range(len(model.get_weights()))])

    yield "CRFModelWrapper, path", model.predict(words, verbose=0)
    names = ("path", "potentials", "lengths", "chain_kernel")
    for name, output in zip(names, model.crf_layer(model.base_model(words)), strict=True):
        yield f"CRF, {name}", output
    model.compile(keras.optimizers.SGD(0.1))
    history = model.fit(words, tags, sample_weight=weights, batch_size=64, epochs=3, verbose=0)
    for name in ("loss", "crf_loss"):
        yield f"CRFModelWrapper, {name}", history.history[name]
    for values in model.get_weights():
        yield "CRFModelWrapper, weights after more training", values

    binary = keras.Sequential([keras.Input((9,)), keras.layers.Dense(1, "sigmoid")])
    binary.set_weights([rng.normal(size=(9, 1)) / 20, np.zeros(1)])
    binary.compile(keras.optimizers.SGD(0.001), tfa.losses.SigmoidFocalCrossEntropy())
    binary.fit(words, (tags[:, 0] > 1) * 1.0, batch_size=64, epochs=3, verbose=0)
    yield "SigmoidFocalCrossEntropy, weights after fit", binary.get_weights()[0]
    binary.compile(keras.optimizers.SGD(0.01), "Addons>sigmoid_focal_crossentropy")
    history = binary.fit(words, (tags[:, 0] > 1) * 1.0, batch_size=64, epochs=3, verbose=0)
    yield "sigmoid_focal_crossentropy by name, loss", history.history["loss"]
    yield "sigmoid_focal_crossentropy by name, weights", binary.get_weights()[0]


def signatures(tfa: ModuleType) -> Results:
    """Gives the names of the parameters, in order, of each ported function and class."""
    names = [name for name in dir(tfa.text) if name.lower().startswith(("crf", "viterbi"))]
    ported = [getattr(tfa.text, name) for name in names]
    ported += [tfa.layers.CRF, tfa.losses.SigmoidFocalCrossEntropy]
    ported += [tfa.losses.sigmoid_focal_crossentropy]
    described = []
    for item in filter(callable, ported):
        parameters = inspect.signature(item.__init__ if inspect.isclass(item) else item).parameters
        described.append(f"{item.__name__}({', '.join(parameters)})")
    yield "names and parameters", described


def results(tfa: ModuleType, stored: dict[str, np.ndarray]) -> Results:
    yield from signatures(tfa)
    for seed in range(CASES):
        yield from functions(tfa, np.random.default_rng(seed))
        yield from recursions(tfa, np.random.default_rng(seed))
    yield from models(tfa, stored)


def record(path: str) -> None:
    import tensorflow_addons as tfa

    stored = {}
    values = [np.asarray(value) for _, value in results(tfa, stored)]
    np.savez(path, *values, **stored)


def compare(path: str) -> None:
    from legal_keras import addons as tfa

    stored, gaps, failures = dict(np.load(path)), {}, set()
    for number, (name, value) in enumerate(results(tfa, stored)):
        ours, theirs = np.asarray(value), stored[f"arr_{number}"]
        if ours.dtype.kind == "U":
            failures |= set(ours.tolist()) ^ set(theirs.tolist())
            continue
        if ours.shape != theirs.shape or not np.allclose(ours, theirs, **TOLERANCE):
            failures.add(name)
        if ours.shape == theirs.shape:
            unequal = ours != theirs  # equal infinities have no difference
            gaps[name] = abs(ours[unequal] - theirs[unequal]).max(initial=gaps.get(name, 0))
    for name, gap in gaps.items():
        print(f"{name:<52}differs by at most {gap:.0e}")
    sys.exit(f"Not the same: {sorted(failures)}" if failures else 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["record", "compare"])
    parser.add_argument("file")
    args = parser.parse_args()
    {"record": record, "compare": compare}[args.step](args.file)
