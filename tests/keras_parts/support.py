"""References for the linear chain that share no code with it, and helpers for either backend."""

import itertools

import keras
import numpy as np
from keras import ops

ON_JAX = keras.backend.backend() == "jax"


def array(tensor):
    return np.asarray(ops.convert_to_numpy(tensor))


def compiled(function, *specs, xla=False):
    """`function` as `fit` would run it, given the (shape, dtype) of each argument."""
    if ON_JAX:
        import jax

        return jax.jit(function)
    import tensorflow as tf

    signature = [tf.TensorSpec(*spec) for spec in specs]
    return tf.function(function, input_signature=signature, jit_compile=xla, autograph=False)


def gradients(function, *args):
    """The gradients of a scalar function by each argument."""
    if ON_JAX:
        import jax

        return jax.grad(function, argnums=tuple(range(len(args))))(*args)
    import tensorflow as tf

    args = [tf.convert_to_tensor(arg) for arg in args]
    with tf.GradientTape() as tape:
        tape.watch(args)
        value = function(*args)
    return [tf.convert_to_tensor(gradient) for gradient in tape.gradient(value, args)]


def every_path(potentials, transitions, start, end):
    """All tag sequences of one unmasked row, and the log-probability of each, in float64."""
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
    """log Z, the marginals and the best score of one long row, in float64."""
    potentials, transitions = potentials.astype(np.float64), transitions.astype(np.float64)
    alpha, beta, best = potentials.copy(), np.zeros_like(potentials), potentials[0]
    for t in range(1, len(potentials)):
        alpha[t] += np.logaddexp.reduce(alpha[t - 1][:, None] + transitions, axis=0)
        beta[-t - 1] = np.logaddexp.reduce(transitions + potentials[-t] + beta[-t], axis=1)
        best = (best[:, None] + transitions).max(axis=0) + potentials[t]
    log_z = np.logaddexp.reduce(alpha[-1])
    return log_z, np.exp(alpha + beta - log_z), best.max()
