"""Trains the network of `chinese_charges` on JAX. It reads token ids, and needs no TensorFlow.

    KERAS_BACKEND=jax python -m recipes.charge_network WORK

WORK holds `rows.npz` and `untrained.keras`, which `train_chinese_charges` writes. The result is
`WORK/trained.npz`. It resumes after the last epoch that it finished.

Unlike `ChargePredictor.fit`, it learns all of a case's charges at once, learns to be unsure of
texts that tell of no crime, and lets pieces share what they learn through their characters.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import keras
import numpy as np
from numpy.typing import NDArray

import legal_keras.models.sattcaps  # noqa: F401  # registers the layers of the saved model
from legal_keras.data.files import atomic_write

# A batch is padded to one of these lengths, and a row is cropped to the last.
LENGTHS = (80, 112, 144, 192, 256, 336, 448)
BATCH_SIZE = 64
JOINED_SHARE, CROPPED_SHARE = 0.1, 0.15
UNKNOWN = 1

Array = NDArray[Any]


class Settings(NamedTuple):
    """The hyperparameters."""

    epochs: int = 6
    learning_rate: float = 3e-3
    weight_decay: float = 0.05
    dropout: float = 0.3
    word_dropout: float = 0.1
    seed: int = 0


class Rows:
    """The training rows in `rows.npz`.

    Attributes:
        tokens: The ids of each row.
        targets: Each row's distribution over the charges. It is uniform where there is no crime.
        draws: How often a row is drawn in an epoch, on average.
        is_marked: Whether a row is about one defendant.
        markers: The ids of that defendant's marker and of the others'.
        characters: The characters of each piece, as ids that are padded with 0.
    """

    def __init__(self, path: Path) -> None:
        with np.load(path) as arrays:
            self.tokens = np.split(
                arrays["tokens"].astype("int32"), arrays["lengths"].cumsum()[:-1]
            )
            labels = arrays["labels"] | ~arrays["labels"].any(axis=1, keepdims=True)
            self.targets = (labels / labels.sum(axis=1, keepdims=True)).astype("float32")
            self.draws, self.is_marked = arrays["draws"], arrays["is_marked"]
            self.markers, self.characters = arrays["markers"], arrays["characters"]
        self.has_charge = ~labels.all(axis=1)

    def epoch(self, rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
        """Yields the batches of one epoch."""
        counts = (self.draws + rng.random(len(self.draws))).astype(int)
        drawn = rng.permutation(np.repeat(np.arange(len(counts)), counts))
        rows = [(self._cropped(i, LENGTHS[-1], rng), self.targets[i]) for i in drawn]
        for kind in (self.is_marked, ~self.is_marked & self.has_charge):
            own = drawn[kind[drawn]]
            rows += [
                self._joined(*x, rng) for x in rng.choice(own, (int(JOINED_SHARE * len(own)), 2))
            ]
        rows.sort(key=lambda row: np.searchsorted(LENGTHS, len(row[0])) + rng.random())
        for start in rng.permutation(range(len(rows) % BATCH_SIZE, len(rows), BATCH_SIZE)):
            tokens, targets = zip(*rows[start : start + BATCH_SIZE], strict=True)
            length = LENGTHS[np.searchsorted(LENGTHS, max(map(len, tokens)))]
            yield keras.utils.pad_sequences(tokens, length, padding="post"), np.stack(targets)

    def _cropped(self, row: int, size: int, rng: np.random.Generator) -> Array:
        tokens = self.tokens[row]
        if len(tokens) > 60 and not self.is_marked[row] and rng.random() < CROPPED_SHARE:
            size = min(size, int(len(tokens) * rng.uniform(0.4, 1)))
        start = (
            rng.integers(len(tokens) - size + 1) if len(tokens) > size and rng.integers(2) else 0
        )
        return tokens[start : start + size]

    def _joined(self, first: int, second: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Joins two cases into one with the charges of both, or a defendant with a stranger."""
        parts = [self._cropped(row, LENGTHS[-1] // 2, rng) for row in (first, second)]
        target = (self.targets[first] + self.targets[second]) / 2
        if self.is_marked[first]:
            parts[1] = np.where(parts[1] == self.markers[0], self.markers[1], parts[1])
            target = self.targets[first]
        return np.concatenate(parts[:: rng.choice([1, -1])]), target


def train(model: keras.Model, rows: Rows, settings: Settings, checkpoint: Path) -> None:
    """Trains a model that `lk.models.sattcaps` built, and resumes from any checkpoint."""
    embedding, routing, dense = map(model.get_layer, ("word", "routing", "charges"))
    [lstm] = (x for x in model.layers if isinstance(x, keras.layers.Bidirectional))
    [normalization] = (x for x in model.layers if isinstance(x, keras.layers.BatchNormalization))
    # In training, a piece's vector has a share from its characters, which rare pieces learn from.
    spellings = keras.Variable(
        np.zeros((rows.characters.max() + 1, embedding.output_dim), "float32")
    )
    variables = [*model.trainable_variables, spellings]
    is_character = (rows.characters > 0)[..., None]

    def word_vectors(free: Any, by_character: Any) -> Any:
        shares = is_character / np.sqrt(np.maximum(is_character.sum(axis=1, keepdims=True), 1))
        return free + (by_character[rows.characters] * shares).sum(axis=1)

    def loss(
        weights: Any, statistics: Any, batch: Any, key: Any, is_settled: Any
    ) -> tuple[Any, Any]:
        tokens, targets = batch
        keys, mask = jax.random.split(key, 3), tokens > 0

        def dropout(values: Any, key: Any) -> Any:
            kept = jax.random.bernoulli(key, 1 - settings.dropout, values.shape)
            return values * kept / (1 - settings.dropout)

        with keras.StatelessScope(list(zip(variables, weights, strict=True))):
            is_dropped = jax.random.bernoulli(keys[0], settings.word_dropout, tokens.shape)
            is_dropped &= ~jnp.isin(tokens, rows.markers)
            table = word_vectors(embedding.embeddings.value, spellings.value)
            words = table[jnp.where(is_dropped, UNKNOWN, tokens)]
            states = lstm.call(dropout(words, keys[1]), mask=mask)
            capsules = routing.call(states, mask=mask).reshape(len(tokens), -1)
            # A batch holds texts of one length. So training ends with the statistics of them all.
            own = jnp.stack([capsules.mean(axis=0), capsules.var(axis=0)])
            mean, variance = jnp.where(is_settled, statistics, own)
            features = (capsules - mean) * jax.lax.rsqrt(variance + normalization.epsilon)
            features = features * normalization.gamma.value + normalization.beta.value
            logits = dense.call(dropout(features, keys[2]))
        statistics = jnp.where(is_settled, statistics, 0.95 * statistics + 0.05 * own)
        return -(targets * jax.nn.log_softmax(logits)).sum(axis=1).mean(), statistics

    steps = settings.epochs * sum(1 for _ in rows.epoch(np.random.default_rng(settings.seed)))
    rate = keras.optimizers.schedules.CosineDecay(
        0.0,
        steps - steps // 30,
        0.01,
        warmup_target=settings.learning_rate,
        warmup_steps=steps // 30,
    )
    optimizer = keras.optimizers.AdamW(rate, settings.weight_decay, global_clipnorm=1.0)
    optimizer.build(variables)

    @jax.jit
    def step(state: Any, batch: Any, number: Any) -> tuple[Any, Any]:
        weights, moments, statistics = state
        key = jax.random.fold_in(jax.random.key(settings.seed), number)
        (value, statistics), grads = jax.value_and_grad(loss, has_aux=True)(
            weights, statistics, batch, key, number > 0.8 * steps
        )
        return (*optimizer.stateless_apply(moments, grads, weights), statistics), value

    statistics = jnp.stack([normalization.moving_mean.value, normalization.moving_variance.value])
    state = [x.value for x in variables], [x.value for x in optimizer.variables], statistics
    done, number, began = 0, 0, time.monotonic()
    if checkpoint.exists():
        progress, *saved = np.load(checkpoint).values()
        done, number = progress.tolist()
        state = jax.tree.unflatten(jax.tree.structure(state), saved)
    for epoch in range(done + 1, settings.epochs + 1):
        losses = []
        for batch in rows.epoch(np.random.default_rng([settings.seed, epoch])):
            state, value = step(state, batch, number)
            losses.append(value)
            number += 1
        with atomic_write(checkpoint) as draft:
            np.savez(draft, [epoch, number], *jax.tree.leaves(state))
        seconds = time.monotonic() - began
        print(
            f"Epoch {epoch}: loss {np.mean(jax.device_get(losses)):.3f}, {seconds:.0f} s",
            flush=True,
        )

    for variable, value in zip(variables, state[0], strict=True):
        variable.assign(value)
    embedding.embeddings.assign(word_vectors(embedding.embeddings.value, spellings.value))
    normalization.moving_mean.assign(state[2][0])
    normalization.moving_variance.assign(state[2][1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    work = parser.parse_args().work
    model = keras.saving.load_model(work / "untrained.keras", compile=False)
    train(model, Rows(work / "rows.npz"), Settings(), work / "checkpoint.npz")
    np.savez(work / "trained.npz", *model.get_weights())


if __name__ == "__main__":
    main()
