"""Keeps the newest sound version of each model in a folder loaded."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

from legal_keras.errors import first_line
from legal_keras.saved_model.session import SessionModel, version_folders

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Failure:
    """Why a version did not load, and how its files stood: it is tried again if they change."""

    message: str
    files: list[tuple[str, int, int]]


@dataclass(frozen=True)
class Servable:
    """A model at one moment. A request keeps its own, so a new version never disturbs it."""

    version: int | None = None
    model: SessionModel | None = None
    failures: dict[int, Failure] = field(default_factory=dict)


class Repository:
    """The models under `root/NAME/VERSION`, or the one model under `root/VERSION`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.servables: dict[str, Servable] = {}

    def poll(self) -> None:
        """Loads what is new, and drops what is gone."""
        try:
            folders = self._model_folders()
            for name, folder in folders.items():
                current = self.servables.get(name, Servable())
                self.servables = self.servables | {name: _refreshed(name, folder, current)}
        except OSError as error:  # a folder went while it was being read
            logger.debug("Cannot read %s: %s", self.root, error)
        else:
            self.servables = {name: self.servables[name] for name in folders}

    def _model_folders(self) -> dict[str, Path]:
        if any(self.root.glob("[0-9]*/saved_model.pb")):
            return {self.root.resolve().name: self.root}
        return {
            folder.name: folder
            for folder in sorted(self.root.iterdir())
            if folder.is_dir() and not folder.name.startswith(".") and version_folders(folder)
        }


def _refreshed(name: str, folder: Path, current: Servable) -> Servable:
    failures = {}
    for version, path in reversed(version_folders(folder).items()):
        if version == current.version:
            break
        files = sorted((str(f), f.stat().st_size, f.stat().st_mtime_ns) for f in path.rglob("*"))
        if version in current.failures and current.failures[version].files == files:
            failures[version] = current.failures[version]
            continue
        try:
            model = SessionModel(path)
        except Exception as error:  # whatever is wrong with it, the old version must go on
            failures[version] = Failure(first_line(error), files)
            logger.error("%s does not load: %s", path, first_line(error))
        else:
            logger.info("Serving %s, version %d", name, version)
            return Servable(version, model, failures)
    return Servable(current.version, current.model, failures)
