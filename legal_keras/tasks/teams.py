"""Who trains a model: this process alone, or several that share each batch."""

import hashlib
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from legal_keras.errors import ModelError
from legal_keras.models import CRFModel
from legal_keras.ops import fused_lstm


class Alone:
    """`learner` is the model to fit, within `scope`."""

    def __init__(self, model: keras.Model) -> None:
        self.learner = self._model = model

    def scope(self) -> AbstractContextManager[Any]:
        is_plain_graph = keras.backend.backend() == "tensorflow" and not self.learner.jit_compile
        return fused_lstm.asked_for() if is_plain_graph else nullcontext()

    def share(self, dataset: tf.data.Dataset) -> tf.data.Dataset:
        """This process's part of each batch."""
        return dataset

    def update_model(self) -> None:
        """Gives the model the learner's weights."""

    def expect_same(self, state: str) -> None:
        """Waits for the other processes, and fails unless they give the same `state`."""


class Team(Alone):
    """A copy is spread over the devices. The model itself stays local, to predict and save."""

    def __init__(self, model: keras.Model, distribution: keras.distribution.DataParallel) -> None:
        if keras.backend.backend() != "jax":
            raise ModelError("training on several processes needs KERAS_BACKEND=jax")
        from jax.experimental import multihost_utils

        self._model, self._hosts = model, multihost_utils
        # Keras would cut the batches anew, which it can do only if they are all of one shape.
        self._distribution = keras.distribution.DataParallel(
            distribution.device_mesh, auto_shard_dataset=False
        )
        self.expect_same(repr([tuple(weight.shape) for weight in model.weights]))
        first = multihost_utils.broadcast_one_to_all(
            (np.random.randint(2**30), model.get_weights())
        )
        keras.utils.set_random_seed(int(first[0]))
        with self.scope():
            self.learner = type(model).from_config(model.get_config())
            self.learner.set_weights(first[1])  # word2vec gives each process other vectors

    def scope(self) -> AbstractContextManager[Any]:
        return self._distribution.scope()  # type: ignore[no-any-return]

    def share(self, dataset: tf.data.Dataset) -> tf.data.Dataset:
        """A batch that the devices do not divide is filled out so that its loss stays the same.

        A tagger's gets rows of no weight. A classifier's is repeated, since its batch
        normalisation would see those; only an epoch's last batch is like that.
        """
        import jax

        devices, is_tagger = (
            self._distribution.device_mesh.devices.size,
            isinstance(self._model, CRFModel),
        )

        def part(features: Any, labels: tf.Tensor) -> tuple[Any, ...]:
            rows = tf.shape(labels)[0]
            total = (
                rows + -rows % devices if is_tagger else tf.experimental.numpy.lcm(rows, devices)
            )
            own = tf.reshape(tf.range(tf.cast(total, tf.int32)), (jax.process_count(), -1))[
                jax.process_index()
            ]
            weights = tf.cast(tf.where(own < rows, total / rows, 0.0), tf.float32)
            batch = tf.nest.map_structure(lambda x: tf.gather(x, own % rows), (features, labels))
            return (*batch, weights) if is_tagger else tuple(batch)

        return dataset.map(tf.autograph.experimental.do_not_convert(part))

    def update_model(self) -> None:
        self._model.set_weights(self.learner.get_weights())

    def expect_same(self, state: str) -> None:
        digests = self._hosts.process_allgather(
            np.frombuffer(hashlib.sha256(state.encode()).digest(), "u1")
        )
        if (digests != digests[0]).any():
            raise ModelError(
                "the processes differ in their data, their settings or their checkpoints"
            )
