"""A saved folder's manifest: its format version, its task, its labels and its files."""

import json
import os
import re
from pathlib import Path
from typing import Any

from legal_keras.data.files import PathLike
from legal_keras.errors import ModelError, first_line
from legal_keras.saving.access import check_inside, real_path

FORMAT = "legal-keras"
FORMAT_VERSION = 2  # In format 1, which is still read, a charge's articles are integers.
MANIFEST = "manifest.json"
# The suffix of each file, by its role.
SUFFIXES = {"model": ".keras", "vocabulary": ".json", "details": ".json", "arrays": ".npz"}
MEMBER = re.compile("member-[0-9a-f]{16}")  # the folder of one of an ensemble's taggers
SIBLING = re.compile(r"\.\./\w+")  # or a folder beside the ensemble's, as among the presets
MAX_NESTING = 16  # ensembles within ensembles


def is_ensemble(folder: PathLike) -> bool:
    """Tells whether a saved folder holds several models that vote."""
    return "members" in read_manifest(Path(folder))


def read_manifest(folder: Path) -> dict[str, Any]:
    """Returns a saved folder's manifest, or raises a `ModelError` if it is missing or damaged."""
    path = folder / MANIFEST
    check_inside(folder, MANIFEST)
    if not os.path.isfile(path):  # unlike `Path.is_file`, it does not raise on a long name
        raise ModelError(f"{folder}: not a saved model, since it has no {MANIFEST}")
    try:
        manifest = json.loads(path.read_bytes())
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise ModelError(f"{path}: a damaged manifest ({first_line(error)})") from error
    match manifest:
        case {"format": name, "format_version": int(v)} if name == FORMAT and v > FORMAT_VERSION:
            raise ModelError(f"{folder}: saved in format {v}, by a later legal-keras; upgrade")
        case {"task": str(), "labels": [_, *_] as labels} if (
            manifest.get("format") == FORMAT
            and manifest.get("format_version") in range(1, FORMAT_VERSION + 1)
            and all(isinstance(label, str) for label in labels)
            and isinstance(size := manifest.get("training_size", 0), int)
            and 0 <= size < 2**63
            and _names_its_parts(manifest)
        ):
            return dict(manifest)
    raise ModelError(f"{path}: damaged, or not the manifest of a legal-keras model")


def model_files(folder: Path) -> list[Path]:
    """Returns the path of each file of a saved folder and of its members. It reads only manifests.

    Raises:
        ModelError: If a file is missing, or lies outside its folder and is not allowed. Also if an
            ensemble reaches one folder twice, as in a cycle, or is nested too deeply.
    """
    files: list[Path] = []
    seen: set[Path] = set()

    def visit(current: Path, depth: int) -> None:
        if real_path(current) in seen:
            raise ModelError(
                f"{folder}: a damaged manifest, since the ensemble lists itself or lists a member "
                f"twice, at {current}"
            )
        if depth > MAX_NESTING:
            raise ModelError(f"{folder}: its ensembles are nested more than {MAX_NESTING} deep")
        seen.add(real_path(current))
        manifest = read_manifest(current)
        files.append(current / MANIFEST)
        for name in manifest["files"].values():
            check_inside(current, name)
            if not (current / name).is_file():
                raise ModelError(f"{current}: a damaged model, since {name} is missing")
            files.append(current / name)
        for name in manifest.get("members", ()):
            check_inside(current, name)
            visit(current / name, depth + 1)

    visit(folder, 0)
    return files


def _names_its_parts(manifest: dict[str, Any]) -> bool:
    match manifest:
        case {"members": list(names), "rule": dict(), "files": dict(files)} if not files:
            return bool(names) and all(
                MEMBER.fullmatch(x) or SIBLING.fullmatch(x) for x in map(str, names)
            )
        case {"files": dict(files)} if "members" not in manifest:
            return {"model", "vocabulary"} <= files.keys() <= SUFFIXES.keys() and all(
                re.fullmatch(f"{role}-[0-9a-f]{{16}}{re.escape(SUFFIXES[role])}", str(name))
                for role, name in files.items()
            )
    return False
