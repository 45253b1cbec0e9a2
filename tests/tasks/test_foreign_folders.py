"""A saved folder that someone else wrote reaches nothing outside itself, and fails cleanly."""

import errno
import inspect
import io
import json
import shutil
from pathlib import Path

import h5py
import keras
import numpy as np
import pytest

import legal_keras as lk
from legal_keras.errors import ModelError
from legal_keras.saving.manifest import MAX_NESTING

from ..saved_folders import (
    copy_of,
    edit_archive,
    edit_manifest,
    file_of,
    manifest_of,
    move_and_link,
    replace_file,
    write_ensemble_of,
)

MEMBER = f"member-{'0' * 16}"


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.delenv("LEGAL_KERAS_ALLOW", raising=False)
    return copy_of("compact", tmp_path / "saved")


@pytest.mark.parametrize("pattern", ["manifest*", "model*", "vocabulary*"])
def test_a_link_out_of_the_folder_is_refused(pattern, saved, tmp_path):
    move_and_link(next(saved.glob(pattern)), tmp_path / "saved-elsewhere")
    for load in (lk.load, lk.EntityTagger.load):
        with pytest.raises(ModelError, match=r"leads outside it, to .*saved-elsewhere.*allow=\["):
            load(saved)


@pytest.mark.parametrize(
    ("place", "stores", "allow"),
    [
        ("hub/models--a--b/snapshots/abc/tagger", ["hub/models--a--b/blobs", "hub/blobs/0f"], []),
        ("clone/models/tagger", ["clone/.git/annex/objects/Xk/2p"], []),
        ("tagger", ["store"], ["store"]),
    ],
)
def test_a_folder_made_of_links_opens(place, stores, allow, saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = shutil.copytree(saved, tmp_path / place)
    for number, path in enumerate(sorted(folder.iterdir())):
        move_and_link(path, tmp_path / stores[number % len(stores)])
    (tmp_path / "latest").symlink_to(folder)
    assert lk.load("latest", allow=allow).labels == manifest_of(saved)["labels"]


def test_a_folder_cannot_pass_another_off_as_its_store(saved, tmp_path):
    (tmp_path / "private").mkdir()
    (saved / ".git" / "annex").mkdir(parents=True)
    (saved / ".git" / "annex" / "objects").symlink_to(tmp_path / "private")
    move_and_link(file_of(saved, "vocabulary"), tmp_path / "private")
    with pytest.raises(ModelError, match="leads outside it"):
        lk.load(saved)


@pytest.mark.parametrize("member", ["../saved", MEMBER])
def test_a_member_outside_must_be_allowed(member, saved, tmp_path):
    ensemble = write_ensemble_of(tmp_path / "ensemble", [member])
    (ensemble / MEMBER).symlink_to(saved)
    with pytest.raises(ModelError, match=rf"leads outside it.*allow=\['{saved}'\]"):
        lk.load(ensemble)
    assert len(lk.load(ensemble, allow=[saved]).members) == 1


@pytest.mark.parametrize(
    "members",
    [
        {"a": ["../a"]},
        {"a": ["../b"], "b": ["../a"]},
        {"a": [MEMBER]},
        {"a": ["../b", "../b"], "b": ["../saved"]},  # each level would double the work
    ],
)
def test_a_cycle_of_ensembles(members, saved, tmp_path):
    for name, listed in members.items():
        (write_ensemble_of(tmp_path / name, listed) / MEMBER).symlink_to(".")
    with pytest.raises(ModelError, match="lists itself or lists a member twice"):
        lk.load(tmp_path / "a", allow=tmp_path)


def test_ensembles_nest_to_the_same_depth_in_memory_and_on_disk(saved, tmp_path):
    ensemble = lk.load(saved)
    for _ in range(MAX_NESTING):
        ensemble = lk.EntityEnsemble([ensemble])
    with pytest.raises(ValueError, match="nested at most 16 deep"):
        lk.EntityEnsemble([ensemble])
    ensemble.save(tmp_path / "deep" / MEMBER)
    assert lk.load(tmp_path / "deep" / MEMBER).labels == ensemble.labels
    with pytest.raises(ModelError, match="nested more than 16 deep"):
        lk.load(write_ensemble_of(tmp_path / "deep", [MEMBER]))


@pytest.mark.parametrize("form", ["../saved/{}", "{folder}/{}", "..", "", "{}\0"])
def test_a_file_is_named_without_a_path(form, saved):
    name = form.format(file_of(saved, "model").name, folder=saved)
    edit_manifest(saved, files=manifest_of(saved)["files"] | {"model": name})
    with pytest.raises(ModelError, match="damaged, or not the manifest"):
        lk.load(saved)


@pytest.mark.parametrize("is_ensemble", [False, True])
def test_any_wrong_value_in_a_manifest_is_a_model_error(is_ensemble, saved, tmp_path):
    folder = saved
    if is_ensemble:
        folder = write_ensemble_of(tmp_path / "ensemble", [MEMBER])
        saved.rename(folder / MEMBER)
    right = manifest_of(folder)
    for key in {*right, "members"} - {"rule"}:
        for value in (None, -1, 1e400, "x", [], [[]], [f"../{'x' * 300}"], {"model": 1}):
            (folder / "manifest.json").write_text(json.dumps(right | {key: value}))
            with pytest.raises(ModelError):
                lk.load(folder, allow=tmp_path)


@pytest.mark.parametrize("data", [b"[" * 100_000, b"\xff\x00\xfe", b"", b"9" * 5000], ids=len)
def test_a_manifest_that_is_not_json(data, saved):
    (saved / "manifest.json").write_bytes(data)
    with pytest.raises(ModelError, match="a damaged manifest"):
        lk.load(saved)


@pytest.mark.parametrize(
    ("fixture", "role", "data"),
    [
        ("compact", "model", b"no archive"),
        ("compact", "vocabulary", b"[" * 100_000),
        ("charges", "details", b"{}"),
    ],
    ids=["model", "vocabulary", "details"],
)
def test_a_file_with_the_right_checksum_and_the_wrong_contents(fixture, role, data, tmp_path):
    replace_file(folder := copy_of(fixture, tmp_path / "saved"), role, data)
    with pytest.raises(ModelError, match=str(folder)):
        lk.load(folder)


def test_an_unreadable_file_is_not_called_damaged(saved, monkeypatch):
    def read_bytes(path, read=Path.read_bytes):
        if path.suffix == ".keras":
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return read(path)

    monkeypatch.setattr(Path, "read_bytes", read_bytes)
    with pytest.raises(ModelError, match=r"cannot be read .*Permission denied.*\.keras"):
        lk.load(saved)


@pytest.mark.parametrize("kind", ["link", "storage", "virtual"])
def test_weights_that_are_stored_elsewhere(kind, saved, tmp_path):
    outside, name = str(tmp_path / "outside"), "layers/crf/vars/0"

    def point_outside(data):
        with h5py.File(buffer := io.BytesIO(data), "r+") as file:
            shape = file[name].shape
            del file[name]
            if kind == "link":
                file[name] = h5py.ExternalLink(outside, "weights")
            elif kind == "storage":
                file.create_dataset(name, shape, "f4", external=[(outside, 0, 4 * np.prod(shape))])
            else:
                layout = h5py.VirtualLayout(shape, "f4")
                layout[...] = h5py.VirtualSource(outside, "weights", shape)
                file.create_virtual_dataset(name, layout)
        return buffer.getvalue()

    edit_archive(saved, "model.weights.h5", point_outside)
    with pytest.raises(ModelError, match=f"its weights '{name}' are stored elsewhere"):
        lk.load(saved)


def add_layer(folder, class_name, **config):
    def add(data):
        model = json.loads(data)
        layer = {"module": "keras.layers", "class_name": class_name, "config": config}
        model["config"]["layers"].insert(0, layer | {"name": "added", "inbound_nodes": []})
        return json.dumps(model)

    edit_archive(folder, "config.json", add)


@pytest.mark.parametrize(
    ("layer", "argument", "message"),
    [
        ("StringLookup", "vocabulary", "file outside of"),
        ("TFSMLayer", "filepath", "external Saved"),
    ],
)
def test_a_path_in_a_layers_config(layer, argument, message, saved, tmp_path):
    (tmp_path / "private.txt").write_text("one\ntwo\n")
    add_layer(saved, layer, **{argument: str(tmp_path / "private.txt")})
    with pytest.raises(ModelError, match=message):
        lk.load(saved)


@pytest.mark.parametrize(
    "function",
    [
        {"module": "keras.applications", "class_name": "function", "config": "VGG16"},
        {"module": "keras", "class_name": "function", "config": "datasets.mnist.load_data"},
        {"module": "keras.utils", "class_name": "plot_model", "config": {}},
        {"module": "builtins", "class_name": "function", "config": "upload_preset"},
        "keras_hub>compute_word_piece_vocabulary",
        {"module": "keras_hub.models", "class_name": "WhisperTokenizer", "config": {}},
        {"registered_name": "keras_hub>PARSeqTokenizer", "class_name": "Layer", "config": {}},
    ],
)
def test_a_function_that_opens_files_is_no_activation(function, saved):
    add_layer(saved, "Activation", activation=function)  # nothing calls this layer
    with pytest.raises(ModelError, match="which is no part of a model"):
        lk.load(saved)


def test_keras_hub_registers_no_other_function_that_takes_a_path():
    """If this fails after an upgrade, see whether the new function belongs in `keras_archive`."""
    import keras_nlp  # noqa: F401

    registered = keras.saving.get_custom_objects().items()
    names = {x[10:] for x, f in registered if x.startswith("keras_hub>") and inspect.isfunction(f)}
    assert names == {
        *("compute_sentence_piece_proto", "compute_word_piece_vocabulary", "upload_preset"),
        *("gelu_approximate", "serialize", "deserialize", "get", "version"),
        *("coco_id_to_name", "coco_name_to_id", "decode_imagenet_predictions"),
        *("imagenet_id_to_name", "imagenet_name_to_id"),
    }
