"""The loop behind every task's `fit`: a Keras `fit` that keeps the best epoch, and resumes."""

import hashlib
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

import keras
import numpy as np

from legal_keras.callbacks import AdamToSGD
from legal_keras.data.files import PathLike
from legal_keras.errors import InputError, ModelError
from legal_keras.training.checkpoints import Checkpoint, History, Progress
from legal_keras.training.datasets import Batches
from legal_keras.training.optimizers import cosine_schedule
from legal_keras.training.rates import default_rate
from legal_keras.training.trainers import DistributedTrainer, LocalTrainer

logger = logging.getLogger(__name__)

_RATE_SETTERS = (keras.callbacks.LearningRateScheduler, keras.callbacks.ReduceLROnPlateau)


class FitOptions:
    """The arguments that every task's `fit` takes. `EntityTagger.fit` describes them."""

    def __init__(
        self,
        *,
        epochs: int,
        learning_rate: float | None = None,
        callbacks: Sequence[keras.callbacks.Callback] | None = None,
        checkpoint: PathLike | None = None,
        distribution: keras.distribution.DataParallel | None = None,
        seed: int = 0,
        verbose: int = 1,
    ) -> None:
        if epochs < 1:
            raise ValueError(f"Expected at least 1 epoch, got {epochs}.")
        if learning_rate is not None and not learning_rate > 0:
            raise InputError(f"expected a learning rate above 0, got {learning_rate}")
        self.epochs, self.learning_rate, self.seed = epochs, learning_rate, seed
        self.distribution, self.verbose = distribution, verbose
        self.checkpoint = None if checkpoint is None else Path(checkpoint)
        self.callbacks = list(keras.tree.flatten(callbacks or []))
        for callback in self.callbacks:
            if not isinstance(callback, keras.callbacks.Callback):
                raise TypeError(f"Expected a list of Keras callbacks, got {callback!r:.80} in it.")
            monitor = getattr(callback, "monitor", "")
            if str(monitor).startswith("val_") and getattr(callback, "save_best_only", True):
                raise ValueError(
                    f"{type(callback).__name__} monitors {monitor!r}, which this fit does not log. "
                    'Monitor "loss", or the dev score, as in monitor="dev_f1" or "dev_accuracy" '
                    'with mode="max".'
                )

    def epoch_seed(self, epoch: int) -> int:
        """Returns the seed for one epoch's data, so that a resumed run sees the same batches."""
        return self.seed * self.epochs + epoch

    def peak_learning_rate(self, *, is_trained: bool, has_backbone: bool) -> float:
        """Returns the user's learning rate, or the default for such a model."""
        return self.learning_rate or default_rate(is_trained=is_trained, has_backbone=has_backbone)

    def schedule(self, peak: float, steps: int, *, final_fraction: float) -> Any:
        """Returns a cosine schedule, or just `peak` if a callback sets the learning rate."""
        if any(isinstance(callback, _RATE_SETTERS) for callback in self.callbacks):
            return peak
        return cosine_schedule(peak, steps, final_fraction=final_fraction)


def train_model(
    model: keras.Model,
    options: FitOptions,
    *,
    compile_model: Callable[[keras.Model, int], None],
    batches_for: Callable[[int], Batches],
    dev_score: Callable[[], float],
    metric: str,
    identity: object,
    callbacks: Sequence[keras.callbacks.Callback] = (),
) -> History:
    """Fits a model, leaves it with the weights of its best epoch, and returns the history.

    Args:
        model: A functional model.
        options: What the user gave to `fit`.
        compile_model: Compiles a replica of the model, given the steps in an epoch.
        batches_for: Returns the training data of an epoch, given its index. Keras needs every epoch
            to have as many batches as the first. So a shorter one repeats a few, and a longer one
            skips its last few, which differ with each shuffle.
        dev_score: Scores `model` as it stands. Higher is better.
        metric: The name of that score, in the history and in the callbacks' logs.
        identity: The data and the settings. A hash of their `repr` is stored in the checkpoint, so
            that a different run cannot resume from it.
        callbacks: The task's own, which run before the dev score and the user's callbacks.
    """
    shapes = [tuple(weight.shape) for weight in model.weights]
    run = (
        identity,
        options.epochs,
        options.learning_rate,
        options.seed,
        shapes,
        _hyperparameters(model),
    )
    fingerprint = hashlib.sha256(ascii(run).encode()).hexdigest()
    trainer = (
        DistributedTrainer(model, options.distribution)
        if options.distribution
        else LocalTrainer(model)
    )
    data, progress = _EpochData(batches_for), Progress()
    # The switch to SGD may restore the weights as an epoch ends, so it comes before the score.
    switches = [x for x in (*callbacks, *options.callbacks) if isinstance(x, AdamToSGD)]
    ordered = [data, *switches, *callbacks]
    if options.verbose:
        ordered.append(keras.callbacks.ProgbarLogger())  # its line ends before the score's begins
    ordered += [_DevScore(trainer, dev_score, metric, progress, switches), *options.callbacks]

    with ExitStack() as stack:
        last_epoch = options.epochs
        if options.checkpoint:
            checkpoint = Checkpoint(
                options.checkpoint,
                fingerprint,
                progress,
                options.callbacks,
                # The clocks of several processes would not choose the same batch, and a switch to
                # SGD needs the weights from an epoch's start, to undo an epoch that diverges.
                within_epochs=not (options.distribution or switches),
            )
            ordered.append(stack.enter_context(checkpoint))
            if checkpoint.has_stopped_early():
                last_epoch = len(progress.history)
        done = len(progress.history)
        if progress.batches:
            message = "Resuming in epoch %d of %d, after batch %d of %d"
            logger.info(message, done + 1, options.epochs, progress.batches, data.count)
        elif done:
            logger.info("Resuming after epoch %d of %d", done, options.epochs)
        trainer.check_agreement(f"{fingerprint} {done} {progress.batches}")
        with trainer.scope():
            compile_model(trainer.replica, data.count)

        def fit(*more_callbacks: keras.callbacks.Callback) -> None:
            with trainer.scope():  # again, since it depends on how the replica was compiled
                trainer.replica.fit(
                    trainer.shard(data.batches(skip=progress.batches).to_dataset()),
                    epochs=last_epoch,
                    callbacks=[*dict.fromkeys(ordered), *more_callbacks],
                    shuffle=False,
                    verbose=options.verbose,
                )

        # The epochs of one Keras `fit` are equally long, so the rest of an epoch needs its own.
        one_epoch = _StopAfterOneEpoch()
        if progress.batches:
            fit(one_epoch)
        if not one_epoch.was_stopping:
            fit()
    if progress.best_weights:
        model.set_weights(progress.best_weights)
    trainer.check_agreement("done")  # so that no process tidies away what another still reads
    return progress.history


def best_epoch(history: History, metric: str) -> dict[str, float]:
    """Returns the epoch that scored best. The later wins a tie, as a small dev set often gives."""
    return max(reversed(history), key=lambda epoch: epoch[metric])


def _hyperparameters(layer: keras.Layer) -> list[Any]:
    """Returns the numbers and activations in a model's configs, such as its dropout rates.

    The rest of a config is left out, since automatic names differ between two builds of a model.
    """
    if isinstance(layer, keras.Model):
        return [_hyperparameters(sublayer) for sublayer in layer.layers]
    with suppress(NotImplementedError):  # a layer of the user's own that has no config
        return [
            value
            for path, value in keras.tree.flatten_with_path(layer.get_config())
            if (isinstance(value, str) and path[-1] == "activation")
            or (isinstance(value, int | float) and path[-1] not in ("seed", "shared_object_id"))
        ]
    return []


class _EpochData(keras.callbacks.Callback):
    """Lets one dataset give other batches in each epoch, such as newly augmented ones."""

    def __init__(self, batches_for: Callable[[int], Batches]) -> None:
        super().__init__()
        self._batches_for, self._current = batches_for, batches_for(0)
        self.count = self._current.count

    def batches(self, *, skip: int) -> Batches:
        """Returns the batches of whichever epoch is running, without the first `skip`."""

        def generate() -> Iterator[Any]:
            passes = (generate() for generate in repeat(self._current.generate))
            return islice(chain.from_iterable(passes), skip, self.count)

        return replace(self._current, generate=generate, count=self.count - skip)

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._current = self._batches_for(epoch)


class _StopAfterOneEpoch(keras.callbacks.Callback):
    """Ends a `fit` after its first epoch, and notes if another callback had already ended it."""

    was_stopping = False

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.was_stopping, self.model.stop_training = self.model.stop_training, True


class _DevScore(keras.callbacks.Callback):
    """Adds the dev score to each epoch's logs, and keeps the weights that score best."""

    def __init__(
        self,
        trainer: LocalTrainer,
        dev_score: Callable[[], float],
        metric: str,
        progress: Progress,
        switches: Sequence[AdamToSGD],
    ) -> None:
        super().__init__()
        self.trainer, self.dev_score, self.metric = trainer, dev_score, metric
        self.progress, self.switches = progress, switches

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._began = time.monotonic()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        loss, history = float(logs["loss"]), self.progress.history
        if not (np.isfinite(loss) or any(epoch in x.restored_at for x in self.switches)):
            raise ModelError(f"the loss was {loss} in epoch {epoch + 1}; lower the learning rate")
        with self.trainer.local_scope():
            score = logs[self.metric] = self.dev_score()
            is_new_best = all(score > earlier[self.metric] for earlier in history)
            history.append({"epoch": epoch + 1, "loss": loss, self.metric: score})
            if best_epoch(history, self.metric) is history[-1]:
                self.progress.best_weights = self.trainer.model.get_weights()
        logger.info(
            "Epoch %d/%d: loss %.3f, %s %.2f%s, %.0f s",
            *(epoch + 1, self.params["epochs"], loss, self.metric, 100 * score),
            *(" (best)" if is_new_best else "", time.monotonic() - self._began),
        )
