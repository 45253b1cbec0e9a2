"""The file from which an interrupted `fit` goes on."""

import json
import tempfile
import time
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import keras
import numpy as np

from legal_keras.data.files import atomic_write
from legal_keras.errors import ModelError, first_line
from legal_keras.keras_internals import monitor_state

History = list[dict[str, float]]

SAVE_INTERVAL = 300.0  # the seconds between two checkpoints within an epoch

_STATE_FILE = "progress.npz"


@dataclass
class Progress:
    """The scores of the epochs that are done, and the weights of the best."""

    history: History = field(default_factory=list)
    best_weights: list[Any] = field(default_factory=list)
    batches: int = 0  # the number that are done in the current epoch


class Checkpoint(keras.callbacks.BackupAndRestore):
    """Keras' backup of the weights and the optimizer, with the rest of a run's state, in one file.

    Keras writes a backup as several files, so a kill can leave it torn. Here those are zipped, and
    the archive replaces the last one in a single step. Use it in a `with` block.

    Args:
        path: The file. If it exists, `progress` is filled from it.
        fingerprint: Stands for the data and the settings. A file with another one is refused.
        progress: Is saved after each epoch, and every `SAVE_INTERVAL` seconds within one. The
            caller leaves out of the next epoch the batches that it counts as done.
        callbacks: The user's. One that monitors a score resumes with its best value and its
            patience so far, and a `CSVLogger` resumes its file. They must run before this one.
        within_epochs: If false, it saves only as an epoch ends.
    """

    def __init__(
        self,
        path: Path,
        fingerprint: str,
        progress: Progress,
        callbacks: Sequence[keras.callbacks.Callback] = (),
        *,
        within_epochs: bool = True,
    ) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="legal-keras-")
        super().__init__(self._scratch.name, delete_checkpoint=False)
        self._path, self._fingerprint, self._progress = path, fingerprint, progress
        self._within_epochs, self._saved_at = within_epochs, time.monotonic()
        self._seed_states: list[Any] = []
        self._metric_states: list[Any] = []
        self._overwriting_logs = [
            x for x in callbacks if isinstance(x, keras.callbacks.CSVLogger) and not x.append
        ]
        self._monitor_states: dict[str, dict[str, float]] = {}
        self._monitors = {
            f"{type(x).__name__} {x.monitor}": x for x in callbacks if hasattr(x, "monitor")
        }

    def __enter__(self) -> "Checkpoint":
        if self._path.exists():
            self._unpack()
            for log in self._overwriting_logs:
                log.append = True
        return self

    def __exit__(self, *exception: object) -> None:
        self._scratch.cleanup()
        for log in self._overwriting_logs:
            log.append = False

    def has_stopped_early(self) -> bool:
        """Tells whether an `EarlyStopping` that is still given has already ended the run."""
        return any(
            state["stopped_epoch"] and state["wait"] >= callback.patience
            for name, state in self._monitor_states.items()
            if isinstance(callback := self._monitors.get(name), keras.callbacks.EarlyStopping)
        )

    def on_train_begin(self, logs: Any = None) -> None:
        super().on_train_begin(logs)
        for variable, state in zip(self._seed_variables(), self._seed_states, strict=False):
            variable.assign(state)
        for name, callback in self._monitors.items():
            vars(callback).update(self._monitor_states.get(name, {}))

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._epoch = epoch
        if self._progress.batches:  # the epoch's mean loss goes on from where it was
            variables = self.model.metrics_variables
            for variable, state in zip(variables, self._metric_states, strict=True):
                variable.assign(state)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self._progress.batches += 1
        is_due = self._within_epochs and time.monotonic() >= self._saved_at + SAVE_INTERVAL
        if is_due and batch + 1 < self.params["steps"] and np.isfinite(logs["loss"]):
            self._save(last_whole_epoch=self._epoch - 1)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._progress.batches = 0
        self._save(last_whole_epoch=epoch)

    def _save(self, last_whole_epoch: int) -> None:
        super().on_epoch_end(last_whole_epoch)
        self._seed_states = [variable.numpy() for variable in self._seed_variables()]
        self._monitor_states = {name: monitor_state(x) for name, x in self._monitors.items()}
        state = {
            "fingerprint": self._fingerprint,
            "history": self._progress.history,
            "batches": self._progress.batches,
            "seed_states": [state.tolist() for state in self._seed_states],
            "metrics": [variable.numpy().tolist() for variable in self.model.metrics_variables],
            "monitors": self._monitor_states,
        }
        folder = Path(self.backup_dir)
        np.savez(folder / _STATE_FILE, json.dumps(state), *self._progress.best_weights)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(self._path) as draft, zipfile.ZipFile(draft, "w") as archive:
            for file in folder.iterdir():
                archive.write(file, file.name)
        self._saved_at = time.monotonic()

    def _seed_variables(self) -> list[keras.Variable]:
        """Returns the states of dropout and the like, which Keras' backup leaves out."""
        weights = set(map(id, self.model.weights))
        return [variable for variable in self.model.variables if id(variable) not in weights]

    def _unpack(self) -> None:
        try:
            with zipfile.ZipFile(self._path) as archive:
                archive.getinfo(_STATE_FILE)
                archive.extractall(self.backup_dir)
        except (KeyError, EOFError, zipfile.BadZipFile) as error:
            raise ModelError(
                f"{self._path}: a damaged checkpoint, or one of an older release "
                f"({first_line(error)}); delete it to start again"
            ) from error
        with np.load(Path(self.backup_dir, _STATE_FILE)) as arrays:
            text, *best_weights = arrays.values()
        state = json.loads(str(text))
        if state["fingerprint"] != self._fingerprint:
            raise ModelError(
                f"{self._path}: left by a run with other data or settings; repeat that run to "
                "finish it, or delete this file to start again"
            )
        self._progress.history, self._progress.best_weights = state["history"], best_weights
        self._progress.batches, self._metric_states = state["batches"], state["metrics"]
        self._monitor_states = state["monitors"]
        self._seed_states = [np.array(values, np.uint32) for values in state["seed_states"]]
