"""Edits to saved folders that keep their checksums right, as someone who wrote one would."""

import hashlib
import io
import json
import os
import shutil
import zipfile
from pathlib import Path

FORMAT_1 = Path(__file__).parent / "fixtures" / "format_1"


def copy_of(name, target):
    return shutil.copytree(FORMAT_1 / name, target)


def manifest_of(folder):
    return json.loads((folder / "manifest.json").read_bytes())


def edit_manifest(folder, **changes):
    (folder / "manifest.json").write_text(json.dumps(manifest_of(folder) | changes))


def file_of(folder, role):
    return folder / manifest_of(folder)["files"][role]


def replace_file(folder, role, data):
    name = f"{role}-{hashlib.sha256(data).hexdigest()[:16]}{file_of(folder, role).suffix}"
    (folder / name).write_bytes(data)
    edit_manifest(folder, files=manifest_of(folder)["files"] | {role: name})


def backbone_of(folder):
    return json.loads(file_of(folder, "details").read_bytes())["backbone"]


def edit_backbone(folder, **changes):
    details = {"backbone": backbone_of(folder) | changes}
    replace_file(folder, "details", json.dumps(details).encode())


def edit_archive(folder, name, edit):
    """Replaces one file within the `.keras` archive by `edit(its bytes)`."""
    edited = io.BytesIO()
    with zipfile.ZipFile(file_of(folder, "model")) as old, zipfile.ZipFile(edited, "w") as new:
        for entry in old.namelist():
            new.writestr(entry, edit(old.read(entry)) if entry == name else old.read(entry))
    replace_file(folder, "model", edited.getvalue())


def write_ensemble_of(folder, members):
    folder.mkdir(parents=True, exist_ok=True)
    manifest = manifest_of(FORMAT_1 / "ensemble") | {"members": members}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


def move_and_link(path, store):
    store.mkdir(parents=True, exist_ok=True)
    target = path.rename(store / f"content-of-{path.stem}")
    path.symlink_to(os.path.relpath(target, path.parent))
