"""Tells whether anything that a saved result depends on has changed."""

import hashlib
import os
from functools import cache
from importlib.metadata import entry_points, version
from pathlib import Path

import legal_keras
from legal_keras.data.files import STDIN, PathLike
from legal_keras.saving.manifest import MANIFEST, model_files, read_manifest


def digest(*values: object) -> str:
    """Returns a hash of some values, by their `repr`."""
    return hashlib.sha256(repr(values).encode()).hexdigest()[:32]


def file_stamp(path: PathLike) -> tuple[int, ...] | None:
    """Returns what changes with any write to a file, or None for a pipe or the like."""
    if path == STDIN or not os.path.isfile(path):
        return None
    status = os.stat(path)
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@cache
def code_fingerprint() -> str:
    """Returns a hash of this package's source and presets, and of Keras' and plugins' versions."""
    package = Path(legal_keras.__file__).parent
    source = sorted(path for path in package.rglob("*") if path.suffix in (".py", ".toml"))
    source += sorted(package.glob(f"presets/*/{MANIFEST}"))  # A brief also runs the role preset.
    plugins = [(x.value, x.dist and x.dist.version) for x in entry_points(group="legal_keras")]
    return digest(
        legal_keras.__version__,
        [path.read_bytes() for path in source],
        sorted(plugins),
        version("keras"),
        os.getenv("KERAS_BACKEND", "tensorflow"),
    )


def folder_fingerprint(folder: Path) -> str:
    """Returns a hash of a saved model. Its manifests are enough, as they hold its files' hashes."""
    return digest(*(read_manifest(x.parent) for x in model_files(folder) if x.name == MANIFEST))
