"""The epoch loop behind `fit`: it keeps the best epoch, and resumes after an interruption."""

import json
import logging
import time
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from legal_keras.data.files import replacing
from legal_keras.errors import ModelError, first_line

logger = logging.getLogger(__name__)

History = list[dict[str, float]]


def train(
    model: keras.Model,
    dataset_for: Callable[[int], tf.data.Dataset],
    dev_score: Callable[[], float],
    *,
    metric: str,
    epochs: int,
    checkpoint: Path | None,
    fingerprint: str,
    verbose: int,
) -> History:
    """Fits a compiled model, and leaves it with the weights of its best epoch.

    Args:
        model: The model, compiled.
        dataset_for: The training data of an epoch, given its index.
        dev_score: Scores the model as it stands; more is better.
        metric: The name of that score.
        epochs: How many to run in all.
        checkpoint: A file that holds the state after each epoch, and from which a run goes on.
        fingerprint: Stands for the data and the settings; a checkpoint must have the same.
        verbose: As for Keras' `fit`.
    """
    model.optimizer.build(model.trainable_variables)
    variables = [*model.variables, *model.optimizer.variables]
    history: History = []
    best = model.get_weights()
    if checkpoint and checkpoint.exists():
        history, values, best = _read_checkpoint(checkpoint, fingerprint)
        for variable, value in zip(variables, values, strict=True):
            variable.assign(value)
        logger.info("Resuming after epoch %d of %d", len(history), epochs)

    for epoch in range(len(history), epochs):
        began = time.monotonic()
        loss = model.fit(dataset_for(epoch), shuffle=False, verbose=verbose).history["loss"][0]
        if not np.isfinite(loss):
            raise ModelError(f"the loss was {loss} in epoch {epoch + 1}; lower the learning rate")
        score = dev_score()
        # On a tie the later epoch wins: a small dev set is often perfect long before training ends.
        is_best = all(score >= earlier[metric] for earlier in history)
        history.append({"epoch": epoch + 1, "loss": loss, metric: score})
        if is_best:
            best = model.get_weights()
        if checkpoint:
            values = [keras.ops.convert_to_numpy(variable) for variable in variables]
            _write_checkpoint(checkpoint, fingerprint, history, values, best)
        logger.info(
            "Epoch %d/%d: loss %.3f, %s %.2f%s, %.0f s",
            *(epoch + 1, epochs, loss, metric, 100 * score),
            *(" (best)" if is_best else "", time.monotonic() - began),
        )
    model.set_weights(best)
    return history


def _write_checkpoint(
    path: Path, fingerprint: str, history: History, values: list[Any], best: list[Any]
) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    state = json.dumps({"fingerprint": fingerprint, "history": history, "values": len(values)})
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, state, *values, *best)


def _read_checkpoint(path: Path, fingerprint: str) -> tuple[History, list[Any], list[Any]]:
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
    return state["history"], arrays[: state["values"]], arrays[state["values"] :]
