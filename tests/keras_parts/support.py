"""Reference implementations of the linear chain, and helpers that work on every backend."""

import itertools

import keras
import numpy as np
from keras import ops

ON_JAX = keras.backend.backend() == "jax"
ON_TENSORFLOW = keras.backend.backend() == "tensorflow"
ON_TORCH = keras.backend.backend() == "torch"

if ON_TORCH:
    import torch

    torch.set_num_threads(1)  # on tensors this small, more threads only wait for each other


def array(tensor):
    return np.asarray(ops.convert_to_numpy(tensor))


def compiled(function, *specs, xla=False):
    """Returns `function` as `fit` would run it, given the (shape, dtype) of each argument.

    That is a `tf.function` on TensorFlow and `jax.jit` on JAX. On PyTorch, `fit` runs eagerly.
    """
    if ON_JAX:
        import jax

        return jax.jit(function)
    if ON_TORCH:
        return lambda *args: function(*map(ops.convert_to_tensor, args))
    import tensorflow as tf

    signature = [tf.TensorSpec(*spec) for spec in specs]
    return tf.function(function, input_signature=signature, jit_compile=xla, autograph=False)


def gradients(function, *args):
    """Returns the gradients of a scalar function with respect to each argument."""
    if ON_JAX:
        import jax

        return jax.grad(function, argnums=tuple(range(len(args))))(*args)
    if ON_TORCH:
        args = [ops.convert_to_tensor(arg).detach().requires_grad_() for arg in args]
        return list(torch.autograd.grad(function(*args), args))
    import tensorflow as tf

    args = [tf.convert_to_tensor(arg) for arg in args]
    with tf.GradientTape() as tape:
        tape.watch(args)
        value = function(*args)
    return [tf.convert_to_tensor(gradient) for gradient in tape.gradient(value, args)]


def every_path(potentials, transitions, start, end):
    """Returns all tag sequences of one unmasked row, and their log-probabilities in float64."""
    steps, tags = potentials.shape
    paths = np.array(list(itertools.product(range(tags), repeat=steps)))
    scores = (
        potentials.astype(np.float64)[np.arange(steps), paths].sum(axis=1)
        + transitions.astype(np.float64)[paths[:, :-1], paths[:, 1:]].sum(axis=1)
        + start[paths[:, 0]]
        + end[paths[:, -1]]
    )
    return paths, scores - np.logaddexp.reduce(scores)


def path_score(potentials, transitions, path):
    emitted = potentials[np.arange(len(path)), path].sum(dtype=np.float64)
    return emitted + transitions[path[:-1], path[1:]].sum(dtype=np.float64)


def textbook_recursions(potentials, transitions):
    """Returns log Z, the marginals and the best score of one long row, in float64."""
    potentials, transitions = potentials.astype(np.float64), transitions.astype(np.float64)
    alpha, beta, best = potentials.copy(), np.zeros_like(potentials), potentials[0]
    for t in range(1, len(potentials)):
        alpha[t] += np.logaddexp.reduce(alpha[t - 1][:, None] + transitions, axis=0)
        beta[-t - 1] = np.logaddexp.reduce(transitions + potentials[-t] + beta[-t], axis=1)
        best = (best[:, None] + transitions).max(axis=0) + potentials[t]
    log_z = np.logaddexp.reduce(alpha[-1])
    return log_z, np.exp(alpha + beta - log_z), best.max()
