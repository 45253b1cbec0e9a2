"""The saved folder: a `.keras` file, a vocabulary, any details, and the manifest that names them.

The files are named after their SHA-256, and the manifest is replaced last, in one step. So an
interrupted save leaves the earlier model whole, and a damaged file is always noticed.
"""

import hashlib
import io
import json
import secrets
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import keras
import numpy as np

from legal_keras.data.files import PathLike, atomic_write
from legal_keras.errors import ModelError, first_line, root_cause
from legal_keras.saving.keras_archive import check_self_contained
from legal_keras.saving.manifest import (
    FORMAT,
    FORMAT_VERSION,
    MANIFEST,
    MEMBER,
    SUFFIXES,
    model_files,
    read_manifest,
)
from legal_keras.saving.model_card import write_card

_NARROWER = {"float32": np.float16, "int64": np.int32}


class SavedFolder(NamedTuple):
    """What a saved folder holds. `vocabulary` and `details` are any JSON that the task needs."""

    task: str
    labels: list[str]
    vocabulary: Any
    model: keras.Model
    details: Any = None
    training_size: int | None = None  # in the task's own unit, if it records one
    arrays: Mapping[str, Any] = {}  # of numbers, which are no weights of the Keras model
    format_version: int = FORMAT_VERSION  # of a folder that was read; a new one is always current


def check_destination(folder: PathLike) -> None:
    """Fails now if saving to `folder` would fail, or would replace something that is not ours."""
    folder = Path(folder)
    if folder.exists() and not folder.is_dir():
        raise ModelError(f"{folder}: a model is saved as a folder, but this is a file")
    if (folder / MANIFEST).exists():
        read_manifest(folder)


def write_folder(folder: PathLike, stored: SavedFolder, *, half_precision: bool = False) -> None:
    """Writes a model without its optimizer. `half_precision` rounds its weights to float16."""
    with _saving(Path(folder), stored.task, stored.labels) as manifest:
        if stored.training_size is not None:
            manifest["training_size"] = stored.training_size
        contents = {
            "model": _model_bytes(stored.model, half_precision),
            "vocabulary": _json_bytes(stored.vocabulary),
            **({"details": _json_bytes(stored.details)} if stored.details else {}),
            **({"arrays": _npz_bytes(stored.arrays)} if stored.arrays else {}),
        }
        for role, data in contents.items():
            manifest["files"][role] = _file_name(role, data)
            with atomic_write(Path(folder, manifest["files"][role])) as draft:
                draft.write_bytes(data)


def write_ensemble(
    folder: PathLike,
    task: str,
    labels: list[str],
    savers: Sequence[Callable[[Path], None]],
    rule: dict[str, Any],
) -> None:
    """Each of `savers` writes one member, as a saved folder within `folder`."""
    with _saving(Path(folder), task, labels) as manifest:
        manifest |= {"members": [f"member-{secrets.token_hex(8)}" for _ in savers], "rule": rule}
        for name, save_member in zip(manifest["members"], savers, strict=True):
            save_member(Path(folder, name))


def link_ensemble(
    folder: PathLike, task: str, labels: list[str], siblings: Sequence[str], rule: dict[str, Any]
) -> None:
    """Writes an ensemble of the saved folders beside `folder`, without a second copy of them."""
    with _saving(Path(folder), task, labels) as manifest:
        manifest |= {"members": [f"../{name}" for name in siblings], "rule": rule}


@contextmanager
def _saving(folder: Path, task: str, labels: list[str]) -> Iterator[dict[str, Any]]:
    """Yields a manifest to fill in, writes it, and then deletes the files of the earlier model."""
    check_destination(folder)
    folder.mkdir(parents=True, exist_ok=True)
    old = read_manifest(folder) if (folder / MANIFEST).exists() else {"files": {}}
    new: dict[str, Any] = {"format": FORMAT, "format_version": FORMAT_VERSION}
    new |= {"task": task, "labels": labels, "files": {}}
    yield new
    with atomic_write(folder / MANIFEST) as draft:
        draft.write_bytes(_json_bytes(new, indent=2))
    if not MEMBER.fullmatch(folder.name):
        write_card(folder, new)
    for name in set(old["files"].values()) - set(new["files"].values()):
        (folder / name).unlink(missing_ok=True)
    for name in filter(MEMBER.fullmatch, old.get("members", [])):
        shutil.rmtree(folder / name, ignore_errors=True)


def read_folder(folder: PathLike) -> SavedFolder:
    """Checks every file of a saved folder against its checksum, and opens it."""
    folder = Path(folder)
    manifest = read_manifest(folder)
    if "members" in manifest:
        raise ModelError(f"{folder}: an ensemble; open it with legal_keras.load")
    model_files(folder)  # refuses any that is missing or leads outside
    paths = {role: folder / name for role, name in manifest["files"].items()}
    for role, path in paths.items():
        if _file_name(role, path.read_bytes()) != path.name:
            raise ModelError(f"{folder}: a damaged model, since {path.name} fails its checksum")
    model = _load_model(paths["model"])
    vocabulary = json.loads(paths["vocabulary"].read_bytes())
    details = json.loads(paths["details"].read_bytes()) if "details" in paths else None
    arrays = dict(np.load(io.BytesIO(paths["arrays"].read_bytes()))) if "arrays" in paths else {}
    size, version = manifest.get("training_size"), manifest["format_version"]
    return SavedFolder(
        manifest["task"], manifest["labels"], vocabulary, model, details, size, arrays, version
    )


def _load_model(path: Path) -> keras.Model:
    try:
        check_self_contained(path)
        return keras.saving.load_model(path, compile=False)
    except ModelError:
        raise
    except (TypeError, ValueError) as error:  # such as a layer of the user's that is not registered
        raise ModelError(
            f"{path}: Keras cannot load it. A layer of your own must be imported, and "
            "decorated with keras.saving.register_keras_serializable; a Lambda layer never loads. "
            f"Keras says: {first_line(root_cause(error)).split('. ')[0]}"
        ) from error
    except Exception as error:  # zipfile, h5py and each layer have errors of their own
        raise ModelError(f"{path}: Keras cannot load it ({first_line(error)})") from error


def _json_bytes(value: Any, indent: int | None = None) -> bytes:
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return f"{text}\n".encode(errors="backslashreplace")


def _npz_bytes(arrays: Mapping[str, Any]) -> bytes:
    data = io.BytesIO()
    np.savez_compressed(data, allow_pickle=False, **arrays)
    return data.getvalue()


def _file_name(role: str, data: bytes) -> str:
    return f"{role}-{hashlib.sha256(data).hexdigest()[:16]}{SUFFIXES[role]}"


def _model_bytes(model: keras.Model, half_precision: bool) -> bytes:
    without_optimizer = type(model)(model.input, model.output, name=model.name)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "model.keras")
        without_optimizer.save(path)
        return _halved(path) if half_precision else path.read_bytes()


def _halved(path: Path) -> bytes:
    """The same archive, deflated, with float16 weights that Keras widens as it loads them."""
    halved = io.BytesIO()
    with (
        zipfile.ZipFile(path) as source,
        zipfile.ZipFile(halved, "w", zipfile.ZIP_DEFLATED) as target,
    ):
        for name in source.namelist():
            data = source.read(name)
            target.writestr(name, _halved_weights(data) if name.endswith(".h5") else data)
    return halved.getvalue()


def _halved_weights(data: bytes) -> bytes:
    halved = io.BytesIO()
    with h5py.File(io.BytesIO(data)) as source, h5py.File(halved, "w") as target:

        def copy(name: str, item: h5py.Group | h5py.Dataset) -> None:
            if isinstance(item, h5py.Group):
                target.require_group(name)
            else:
                target[name] = item[()].astype(_NARROWER.get(item.dtype.name, item.dtype))
            target[name].attrs.update(item.attrs)

        source.visititems(copy)
    return halved.getvalue()
