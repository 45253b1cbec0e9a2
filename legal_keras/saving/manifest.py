"""A saved folder's manifest: its format version, its task, its labels and its files."""

import json
import re
from pathlib import Path
from typing import Any

from legal_keras.data.files import PathLike
from legal_keras.errors import ModelError, first_line

FORMAT = "legal-keras"
FORMAT_VERSION = 1
MANIFEST = "manifest.json"
SUFFIXES = {"model": ".keras", "vocabulary": ".json", "details": ".json"}  # by a file's role
MEMBER = re.compile("member-[0-9a-f]{16}")  # the folder of one of an ensemble's taggers
SIBLING = re.compile(r"\.\./\w+")  # or a folder beside the ensemble's, as among the presets


def is_ensemble(folder: PathLike) -> bool:
    """Tells whether a saved folder holds several models that vote."""
    return "members" in read_manifest(Path(folder))


def read_manifest(folder: Path) -> dict[str, Any]:
    """Returns a saved folder's manifest, or raises a `ModelError` if it is missing or damaged."""
    path = folder / MANIFEST
    if not path.is_file():
        raise ModelError(f"{folder}: not a saved model, since it has no {MANIFEST}")
    try:
        manifest = json.loads(path.read_bytes())
    except ValueError as error:
        raise ModelError(f"{path}: a damaged manifest ({first_line(error)})") from error
    match manifest:
        case {"format": name, "format_version": int(v)} if name == FORMAT and v > FORMAT_VERSION:
            raise ModelError(f"{folder}: saved in format {v}, by a later legal-keras; upgrade")
        case {"task": str(), "labels": list(labels)} if (
            manifest.get("format") == FORMAT
            and manifest.get("format_version") == FORMAT_VERSION
            and all(isinstance(label, str) for label in labels)
            and isinstance(size := manifest.get("training_size", 0), int)
            and size >= 0
            and _names_its_parts(manifest)
        ):
            return dict(manifest)
    raise ModelError(f"{path}: damaged, or not the manifest of a legal-keras model")


def _names_its_parts(manifest: dict[str, Any]) -> bool:
    match manifest:
        case {"members": list(names), "rule": dict(), "files": dict(files)} if not files:
            return bool(names) and all(
                MEMBER.fullmatch(x) or SIBLING.fullmatch(x) for x in map(str, names)
            )
        case {"files": dict(files)} if "members" not in manifest:
            return {"model", "vocabulary"} <= files.keys() <= SUFFIXES.keys() and all(
                isinstance(name, str) and Path(name).name == name for name in files.values()
            )
    return False
