"""Trains the network of `chinese_charges`.

Unlike `ChargePredictor.fit`, it learns all of a case's charges at once, learns to be unsure of
texts that tell of no crime, and lets pieces share what they learn through their characters. After
the first epochs it also learns from adversarial word vectors (Miyato, Dai and Goodfellow, 2017).
"""

import logging
import time
from pathlib import Path
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from legal_keras.data.files import atomic_write
from legal_keras.ops import fused_lstm
from legal_keras.text.feature_ids import UNKNOWN
from legal_keras.training.optimizers import cosine_schedule
from recipes.charge_rows import Rows

logger = logging.getLogger("legal_keras.recipes")

# A batch holds texts of one length. So after this share of the steps, batch normalisation uses the
# statistics of all the texts, as it does in prediction.
SHARE_WITH_BATCH_STATISTICS = 0.8


class Settings(NamedTuple):
    """The hyperparameters."""

    epochs: int = 12
    plain_epochs: int = 3  # An adversarial epoch takes twice as long as one of these.
    perturbation: float = 2.5  # Its norm for one text, over the root mean square of the vectors.
    learning_rate: float = 3e-3
    weight_decay: float = 0.05
    dropout: float = 0.3
    word_dropout: float = 0.1
    seed: int = 0


class Trainer:
    """Trains a model that `lk.models.sattcaps` built."""

    def __init__(self, model: keras.Model, rows: Rows, settings: Settings) -> None:
        self.rows, self.settings = rows, settings
        self.embedding, self.routing, self.dense = map(
            model.get_layer, ("word", "routing", "charges")
        )
        [self.lstm], [self.normalization] = (
            [layer for layer in model.layers if isinstance(layer, kind)]
            for kind in (keras.layers.Bidirectional, keras.layers.BatchNormalization)
        )
        # A piece's vector has a share from its characters, which rare pieces learn from.
        self.spellings = tf.Variable(
            tf.zeros([rows.characters.max() + 1, self.embedding.output_dim])
        )
        self.weights = [*(x.value for x in model.trainable_variables), self.spellings]
        self.steps = settings.epochs * sum(1 for _ in rows.epoch(np.random.default_rng(0)))
        rate = cosine_schedule(settings.learning_rate, self.steps, final_fraction=0.01)
        self.optimizer = keras.optimizers.AdamW(rate, settings.weight_decay, global_clipnorm=1.0)
        self.optimizer.build(self.weights)
        self.state = [*model.weights, self.spellings, *self.optimizer.variables]

    def train(self, checkpoint: Path) -> None:
        """Runs the epochs that the checkpoint lacks, and leaves the result in the model."""
        done = 0
        if checkpoint.exists():
            done, *values = np.load(checkpoint).values()
            for variable, value in zip(self.state, values, strict=True):
                variable.assign(value)
        for epoch in range(done + 1, self.settings.epochs + 1):
            began, loss = time.monotonic(), self.run_epoch(epoch)
            with atomic_write(checkpoint) as draft:
                np.savez(draft, epoch, *(variable.numpy() for variable in self.state))
            logger.info("Epoch %d: loss %.3f, %.0f s", epoch, loss, time.monotonic() - began)
        self.embedding.embeddings.assign(self._vectors(tf.range(self.embedding.input_dim)))

    def run_epoch(self, epoch: int) -> float:
        """Returns the epoch's mean loss, without the perturbation."""
        batches = self.rows.epoch(np.random.default_rng([self.settings.seed, epoch]))
        is_adversarial = epoch > self.settings.plain_epochs
        specs = tf.TensorSpec([None, None], tf.int32), tf.TensorSpec([None, None])
        step = tf.function(lambda *x: self._step(*x, is_adversarial), specs, autograph=False)
        with fused_lstm.enabled():
            return float(np.mean([step(*batch).numpy() for batch in batches]))

    def _step(self, tokens: tf.Tensor, targets: tf.Tensor, is_adversarial: bool) -> tf.Tensor:
        mask = tokens > 0
        is_marker = tf.reduce_any(tokens[..., None] == self.rows.markers, axis=-1)
        is_dropped = (self._random(tf.shape(tokens), 0) < self.settings.word_dropout) & ~is_marker
        with tf.GradientTape() as lookup:
            pieces, places = tf.unique(tf.reshape(tf.where(is_dropped, UNKNOWN, tokens), [-1]))
            words = tf.gather(self._vectors(pieces), tf.reshape(places, tf.shape(tokens)))
        kept = self._dropout_factors(tf.shape(words), 1)

        def loss_and_gradients(words: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, list[tf.Tensor]]:
            with tf.GradientTape() as tape:
                tape.watch(words)
                logits, statistics = self._logits(words * kept, mask)
                loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(targets, logits))
            return loss, statistics, tape.gradient(loss, [words, *inner])

        tables = [self.weights[0], self.spellings]
        inner = self.weights[1:-1]
        loss, statistics, gradients = loss_and_gradients(words)
        if is_adversarial:
            direction = tf.math.l2_normalize(gradients[0], axis=[1, 2], epsilon=1e-24)
            size = self.settings.perturbation * tf.sqrt(tf.reduce_mean(tf.square(words[mask])))
            *_, adversarial = loss_and_gradients(words + size * direction)
            gradients = [(a + b) / 2 for a, b in zip(gradients, adversarial, strict=True)]
        of_tables = map(tf.convert_to_tensor, lookup.gradient(words, tables, gradients[0]))
        self.optimizer.apply_gradients(
            zip([*of_tables, *gradients[1:]], [*tables, *inner], strict=True)
        )
        moving = self.normalization.moving_mean, self.normalization.moving_variance
        for average, value in zip(moving, tf.unstack(statistics), strict=True):
            average.assign(0.95 * average + 0.05 * value)
        return loss

    def _vectors(self, pieces: tf.Tensor) -> tf.Tensor:
        characters = tf.RaggedTensor.from_tensor(tf.gather(self.rows.characters, pieces), padding=0)
        by_character = tf.math.unsorted_segment_sqrt_n(
            tf.gather(self.spellings, characters.values), characters.value_rowids(), tf.size(pieces)
        )
        return tf.gather(self.embedding.embeddings.value, pieces) + by_character

    def _logits(self, words: tf.Tensor, mask: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the logits, and the mean and variance that the capsules were normalised by."""
        layer = self.normalization
        # The two halves of the batch are routed in parallel, as the LSTM's directions run.
        halves = zip(tf.split(self.lstm(words, mask=mask), 2), tf.split(mask, 2), strict=True)
        capsules = tf.concat([self.routing(states, mask=own) for states, own in halves], 0)
        capsules = tf.reshape(capsules, [-1, layer.gamma.shape[0]])
        statistics = tf.where(
            self.optimizer.iterations.value > int(SHARE_WITH_BATCH_STATISTICS * self.steps),
            tf.stack([layer.moving_mean.value, layer.moving_variance.value]),
            tf.stack(tf.nn.moments(capsules, [0])),
        )
        features = tf.nn.batch_normalization(
            capsules, *tf.unstack(statistics), layer.beta.value, layer.gamma.value, layer.epsilon
        )
        return self.dense(features * self._dropout_factors(tf.shape(features), 2)), statistics

    def _dropout_factors(self, shape: tf.Tensor, stream: int) -> tf.Tensor:
        rate = self.settings.dropout
        return tf.where(self._random(shape, stream) < rate, 0.0, 1 / (1 - rate))

    def _random(self, shape: tf.Tensor, stream: int) -> tf.Tensor:
        """Draws numbers that depend on the step alone, so that a resumed run draws the same."""
        step = tf.cast(self.optimizer.iterations.value, tf.int32)
        return tf.random.stateless_uniform(shape, [3 * self.settings.seed + stream, step])
