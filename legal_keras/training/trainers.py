"""Where a model is trained: in this process alone, or in several that share each batch."""

import hashlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from legal_keras.errors import ModelError
from legal_keras.models import CRFModel
from legal_keras.ops import fused_lstm


class LocalTrainer:
    """Trains in this process.

    Attributes:
        model: The user's model, which predicts and is saved.
        replica: The model to compile and fit, within `scope`. Here it is a second model over the
            same layers. A run leaves state on the model that it fits, such as a finished learning
            rate schedule, and on `model` that state would spoil the user's later `model.fit`.
    """

    def __init__(self, model: keras.Model) -> None:
        self.model = model
        self.replica = type(model)(model.input, model.output, name=model.name)

    def scope(self) -> AbstractContextManager[Any]:
        """Returns the context in which the replica is compiled and fitted."""
        is_plain_graph = keras.backend.backend() == "tensorflow" and not self.replica.jit_compile
        return fused_lstm.enabled() if is_plain_graph else nullcontext()

    def local_scope(self) -> AbstractContextManager[Any]:
        """Returns a context within `scope`, in which `model` has the replica's weights."""
        return nullcontext()

    def shard(self, dataset: tf.data.Dataset) -> tf.data.Dataset:
        """Returns this process's part of each batch."""
        return dataset

    def check_agreement(self, state: str) -> None:
        """Waits for the other processes, and fails unless they give the same `state`."""


class DistributedTrainer(LocalTrainer):
    """Trains a copy of the model that is spread over the devices of several JAX processes."""

    def __init__(self, model: keras.Model, distribution: keras.distribution.DataParallel) -> None:
        if keras.backend.backend() != "jax":
            raise ModelError("training on several processes needs KERAS_BACKEND=jax")
        from jax.experimental import multihost_utils

        self.model, self._hosts = model, multihost_utils
        # Keras would cut the batches anew, which it can do only if they are all of one shape.
        self._distribution = keras.distribution.DataParallel(
            distribution.device_mesh, auto_shard_dataset=False
        )
        self.check_agreement(repr([tuple(weight.shape) for weight in model.weights]))
        # Every process starts from the first one's weights, since word2vec gives each its own.
        own = (np.random.randint(2**30), model.get_weights())
        seed, weights = multihost_utils.broadcast_one_to_all(own)
        keras.utils.set_random_seed(int(seed))
        with self.scope():
            self.replica = type(model).from_config(model.get_config())
            self.replica.set_weights(weights)

    def scope(self) -> AbstractContextManager[Any]:
        return self._distribution.scope()  # type: ignore[no-any-return]

    @contextmanager
    def local_scope(self) -> Iterator[None]:
        weights = self.replica.get_weights()
        keras.distribution.set_distribution(None)
        try:
            self.model.set_weights(weights)
            yield
        finally:
            keras.distribution.set_distribution(self._distribution)

    def shard(self, dataset: tf.data.Dataset) -> tf.data.Dataset:
        """Fills out a batch that the devices do not divide, in a way that keeps its loss the same.

        A CRF's batch gets rows of no weight. Any other is repeated, since batch normalisation would
        see such rows; only the last batch of an epoch needs that.
        """
        import jax

        devices = self._distribution.device_mesh.devices.size
        takes_weights = isinstance(self.model, CRFModel)

        def own_part(features: Any, labels: tf.Tensor) -> tuple[Any, ...]:
            rows = tf.shape(labels)[0]
            if takes_weights:
                total = rows + -rows % devices
            else:
                total = tf.cast(tf.experimental.numpy.lcm(rows, devices), tf.int32)
            own = tf.reshape(tf.range(total), (jax.process_count(), -1))[jax.process_index()]
            weights = tf.cast(tf.where(own < rows, total / rows, 0.0), tf.float32)
            batch = tf.nest.map_structure(lambda x: tf.gather(x, own % rows), (features, labels))
            return (*batch, weights) if takes_weights else tuple(batch)

        return dataset.map(tf.autograph.experimental.do_not_convert(own_part))

    def check_agreement(self, state: str) -> None:
        digest = np.frombuffer(hashlib.sha256(state.encode()).digest(), np.uint8)
        digests = self._hosts.process_allgather(digest)
        if (digests != digests[0]).any():
            raise ModelError(
                "the processes differ in their data, their settings or their checkpoints"
            )
