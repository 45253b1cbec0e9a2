"""The epoch loop behind `fit`: it keeps the best epoch, and resumes after an interruption."""

import hashlib
import json
import logging
import time
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from legal_keras._optimizers import install, unwrapped
from legal_keras.data.files import replacing
from legal_keras.errors import ModelError, first_line
from legal_keras.tasks.teams import Alone, Team

logger = logging.getLogger(__name__)

History = list[dict[str, float]]


def cosine(peak: float, steps: int, *, end: float) -> Any:
    """A rate that warms up to `peak`, and falls to `end` times that."""
    warm_up = steps // 30
    return keras.optimizers.schedules.CosineDecay(
        0.0 if warm_up else peak, steps - warm_up, end, warmup_target=peak, warmup_steps=warm_up
    )


def train(
    model: keras.Model,
    compile_model: Callable[[keras.Model], None],
    dataset_for: Callable[[int], tf.data.Dataset],
    dev_score: Callable[[], float],
    *,
    metric: str,
    epochs: int,
    checkpoint: Path | None,
    run: object,
    distribution: keras.distribution.DataParallel | None,
    verbose: int,
    callbacks: Sequence[keras.callbacks.Callback] = (),
) -> History:
    """Fits a model, and leaves it with the weights of its best epoch.

    Args:
        model: The model.
        compile_model: Compiles it, or a copy of it that is spread over `distribution`.
        dataset_for: The training data of an epoch, given its index.
        dev_score: Scores the model as it stands; more is better.
        metric: The name of that score.
        epochs: How many to run in all.
        checkpoint: A file that holds the state after each epoch, and from which a run goes on.
        run: The data and the settings; a checkpoint must be of the same.
        verbose, callbacks: As for Keras' `fit`.
    """
    shapes = [tuple(weight.shape) for weight in model.weights]
    fingerprint = hashlib.sha256(ascii((run, shapes)).encode()).hexdigest()
    team = Team(model, distribution) if distribution else Alone(model)
    history: History = []
    with team.scope():
        compile_model(team.learner)
        best = team.learner.get_weights()
        if checkpoint and checkpoint.exists():
            history, best = _restore(checkpoint, fingerprint, team.learner)
            logger.info("Resuming after epoch %d of %d", len(history), epochs)
    team.expect_same(f"{fingerprint} {len(history)}")

    for epoch in range(len(history), epochs):
        began, dataset = time.monotonic(), team.share(dataset_for(epoch))
        with team.scope():
            [loss] = team.learner.fit(
                dataset,
                initial_epoch=epoch,
                epochs=epoch + 1,
                callbacks=list(callbacks),
                shuffle=False,
                verbose=verbose,
            ).history["loss"]
        team.update_model()
        was_undone = any(epoch in getattr(callback, "restored_at", ()) for callback in callbacks)
        if not (np.isfinite(loss) or was_undone):
            raise ModelError(f"the loss was {loss} in epoch {epoch + 1}; lower the learning rate")
        score = dev_score()
        # On a tie the later epoch wins: a small dev set is often perfect long before training ends.
        is_best = all(score >= earlier[metric] for earlier in history)
        history.append({"epoch": epoch + 1, "loss": loss, metric: score})
        if is_best:
            best = model.get_weights()
        if checkpoint:
            _write_checkpoint(checkpoint, fingerprint, team.learner, history, best)
        logger.info(
            "Epoch %d/%d: loss %.3f, %s %.2f%s, %.0f s",
            *(epoch + 1, epochs, loss, metric, 100 * score),
            *(" (best)" if is_best else "", time.monotonic() - began),
        )
    model.set_weights(best)
    team.expect_same("done")  # so that none tidies away what another still reads
    return history


def _write_checkpoint(
    path: Path, fingerprint: str, model: keras.Model, history: History, best: list[Any]
) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    values = [*map(keras.ops.convert_to_numpy, [*model.variables, *model.optimizer.variables])]
    optimizer = keras.optimizers.serialize(model.optimizer)
    state = json.dumps({"fingerprint": fingerprint, "history": history, "optimizer": optimizer})
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, state, *values, *best)


def _restore(path: Path, fingerprint: str, model: keras.Model) -> tuple[History, list[Any]]:
    """Puts the model and its optimizer as they were, and gives the history and best weights."""
    try:
        with path.open("rb") as file, np.load(file) as archive:
            text, *arrays = archive.values()
        state = json.loads(str(text))
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        raise ModelError(
            f"{path}: a damaged checkpoint ({first_line(error)}); delete it to start again"
        ) from error
    if state["fingerprint"] != fingerprint:
        raise ModelError(
            f"{path}: left by a run with other data or settings; repeat that run to finish it, "
            "or delete this file to start again"
        )
    optimizer = keras.optimizers.deserialize(state["optimizer"])
    is_swapped = type(unwrapped(optimizer)) is not type(unwrapped(model.optimizer))
    install(model, optimizer if is_swapped else model.optimizer)
    variables = [*model.variables, *model.optimizer.variables]
    for variable, value in zip(variables, arrays, strict=False):
        variable.assign(value)
    return state["history"], arrays[len(variables) :]
