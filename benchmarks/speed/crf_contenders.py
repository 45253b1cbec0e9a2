"""Times one library's CRF, and prints a JSON object for each shape, job and mode.

`crf_speed.py` runs this in each library's own environment, so imports are made late.
"""

import argparse
import json
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from statistics import median

import numpy as np

SHAPES = [(batch, steps, tags) for tags, batch, steps in product((29, 200), (32, 1), (128, 512))]
SECONDS = 0.5  # of calls for each timing, after one that warms up

# A job gives the loss with its gradients by the potentials and transitions, or the best paths.
Jobs = Iterator[tuple[str, str, Callable[[], object]]]


def on_tensorflow(text, potentials, transitions, tags, lengths) -> Jobs:
    import tensorflow as tf

    def learn(potentials, transitions, tags, lengths):
        with tf.GradientTape() as tape:
            tape.watch([potentials, transitions])
            loss = -tf.reduce_sum(
                text.crf_log_likelihood(potentials, tags, lengths, transitions)[0]
            )
        return loss, *map(tf.convert_to_tensor, tape.gradient(loss, [potentials, transitions]))

    def decode(potentials, transitions, tags, lengths):
        return text.crf_decode(potentials, transitions, lengths)[:1]

    def run(function):
        return function(*tensors)[0].numpy()  # on a CPU, a call ends when all its outputs are ready

    tensors = [*map(tf.constant, (potentials, transitions, tags, lengths))]
    for (job, function), mode in product((("learn", learn), ("decode", decode)), ("graph", "XLA")):
        yield job, mode, partial(run, tf.function(function, jit_compile=mode == "XLA"))


def addons(*case) -> Jobs:
    import tensorflow_addons as tfa

    # XLA cannot compile its gradient, which has a FakeParam op.
    return (x for x in on_tensorflow(tfa.text, *case) if x[:2] != ("learn", "XLA"))


def ours(*case) -> Jobs:
    import keras

    from legal_keras.addons import text

    if keras.backend.backend() == "tensorflow":
        yield from on_tensorflow(text, *case)
        return
    import jax

    def loss(potentials, transitions, tags, lengths):
        return -text.crf_log_likelihood(potentials, tags, lengths, transitions)[0].sum()

    learn = jax.jit(jax.value_and_grad(loss, (0, 1)))
    decode = jax.jit(lambda x, transitions, _, lengths: text.crf_decode(x, transitions, lengths)[0])
    arrays = [*map(jax.numpy.asarray, case)]
    yield "learn", "JAX", lambda: jax.block_until_ready(learn(*arrays))[0]
    yield "decode", "JAX", lambda: decode(*arrays).block_until_ready()


def pytorch(potentials, transitions, tags, lengths) -> Jobs:
    import torch
    import torchcrf

    crf = torchcrf.CRF(len(transitions))  # time-major, as it computes
    zeros = torch.zeros(len(transitions))
    weights = {"transitions": torch.tensor(transitions)}
    crf.load_state_dict(weights | {"start_transitions": zeros, "end_transitions": zeros})
    mask = np.arange(tags.shape[1]) < lengths[:, None]
    x, y, mask = (torch.tensor(a).transpose(0, 1).contiguous() for a in (potentials, tags, mask))
    x, y = x.requires_grad_(), y.long()

    def learn():
        loss = -crf(x, y, mask)
        torch.autograd.grad(loss, [x, crf.transitions])
        return loss.item()

    @torch.inference_mode()
    def decode():
        return [sum(path) for path in crf.decode(x, mask)]

    for threads in (1, 2):
        torch.set_num_threads(threads)
        yield "learn", f"threads={threads}", learn
        yield "decode", f"threads={threads}", decode


def seconds(run: Callable[[], object]) -> float:
    times: list[float] = []
    while sum(times) < SECONDS:
        began = time.perf_counter()
        run()
        times.append(time.perf_counter() - began)
    return median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", choices=["ours", "addons", "pytorch"])
    library = globals()[parser.parse_args().library]
    for shape in SHAPES:
        rng, (batch, steps, count) = np.random.default_rng(0), shape
        potentials, transitions = (rng.standard_normal(s, "f") for s in (shape, (count, count)))
        tags = rng.integers(count, size=(batch, steps), dtype="i")
        lengths = np.linspace(steps, steps // 2, batch, dtype="i")
        for job, mode, run in library(potentials, transitions, tags, lengths):
            answer = np.asarray(run())
            if answer.ndim == 2:
                answer = answer * (np.arange(steps) < lengths[:, None])
            row = {"shape": shape, "job": job, "mode": mode, "answer": float(answer.sum())}
            print(json.dumps(row | {"seconds": seconds(run)}), flush=True)


if __name__ == "__main__":
    main()
