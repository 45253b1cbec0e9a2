"""Watches a folder of SavedModels, and keeps the newest working versions of each one loaded."""

import gc
import logging
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import tensorflow as tf

from legal_keras.errors import ModelError, first_line
from legal_keras.saved_model.session import SessionModel, version_folders

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Failure:
    """A version that failed to load. It is tried again only if its files change.

    Attributes:
        message: The cause.
        code: The number of its status code.
        files: The path, size and modification time of each of its files when it failed.
    """

    message: str
    code: int
    files: list[tuple[str, int, int]]


@dataclass(frozen=True)
class Servable:
    """A snapshot of one model's loaded and failed versions.

    A request keeps the snapshot that it started with, so loading a new version never affects it.
    """

    models: dict[int, SessionModel] = field(default_factory=dict)
    failures: dict[int, Failure] = field(default_factory=dict)


class Repository:
    """Loads the models under `root/NAME/VERSION`, or the single model under `root/VERSION`.

    Attributes:
        root: The folder that is watched.
        servables: The current snapshot of each model, by name.
    """

    def __init__(self, root: Path, versions: int) -> None:
        self.root, self._versions = root, versions
        self.servables: dict[str, Servable] = {}

    def poll(self) -> None:
        """Loads new models and versions, and unloads those that have been removed."""
        before = self._loaded_versions()
        # A folder may be deleted while it is being read. The next poll will notice that.
        with suppress(OSError):
            folders = self._model_folders()
            for name, folder in folders.items():
                with suppress(OSError):
                    current = self.servables.get(name, Servable())
                    new = _refresh_servable(name, folder, current, self._versions)
                    self.servables = self.servables | {name: new}
            self.servables = {name: x for name, x in self.servables.items() if name in folders}
        if before - self._loaded_versions():
            gc.collect()  # A graph has reference cycles, so it would otherwise stay in memory.

    def _loaded_versions(self) -> set[tuple[str, int]]:
        return {(name, n) for name, servable in self.servables.items() for n in servable.models}

    def _model_folders(self) -> dict[str, Path]:
        """Maps each model's name to the folder that holds its versions."""
        if any(self.root.glob("[0-9]*/saved_model.pb")):
            return {self.root.resolve().name: self.root}
        readable = (x for x in sorted(self.root.iterdir()) if os.access(x, os.R_OK | os.X_OK))
        return {
            folder.name: folder
            for folder in readable
            if folder.is_dir() and not folder.name.startswith(".") and version_folders(folder)
        }


def _refresh_servable(name: str, folder: Path, current: Servable, max_versions: int) -> Servable:
    """Returns a snapshot with the newest versions that load, reusing those already loaded."""
    new = Servable()
    for version, path in reversed(version_folders(folder).items()):
        if len(new.models) == max_versions:
            return new
        if version in current.models:
            new.models[version] = current.models[version]
            continue
        found = filter(os.path.exists, path.rglob("*"))  # This skips broken symbolic links.
        files = sorted((str(f), f.stat().st_size, f.stat().st_mtime_ns) for f in found)
        if version in current.failures and current.failures[version].files == files:
            new.failures[version] = current.failures[version]
            continue
        problem = "its files may be incomplete or damaged"
        try:
            model = SessionModel(path)
            problem = "its warm-up failed"
            model.warm_up()
        except Exception as error:  # Whatever the failure is, the old version must keep serving.
            is_explained = isinstance(error, ModelError)
            message = str(error) if is_explained else f"{problem}: {first_line(error)}"
            code = error.error_code if isinstance(error, tf.errors.OpError) else tf.errors.UNKNOWN
            new.failures[version] = Failure(message, code, files)
            logger.error("%s does not load: %s", path, message)
        else:
            new.models[version] = model
            logger.info("Serving %s, version %d", name, version)
    # If no version loads, the current ones keep serving even if their folders are gone.
    return new if new.models else Servable(current.models, new.failures)
