"""Which backbones a saved folder may fetch or read, and at which revision. The hub is a mock."""

import ast
import os
import re
import shlex
import shutil

import huggingface_hub
import huggingface_hub.constants
import pytest

import legal_keras as lk
from legal_keras import presets
from legal_keras.backbones.hub import PINNED_REVISIONS
from legal_keras.cli import main
from legal_keras.errors import ModelError

from ..backbones import write_backbone
from ..samples import toy_documents
from ..saved_folders import FORMAT_1, backbone_of, copy_of, edit_backbone, write_ensemble_of

BACKBONE = FORMAT_1 / "backbones" / "tiny-albert"
UNKNOWN, KNOWN = "fixtures/tiny-albert", "albert/albert-base-v2"
OLD, NEW = "a" * 40, "b" * 40


class Hub:
    """Downloads into the layout of the real cache. In its commit `NEW`, the weights differ."""

    def __init__(self, cache):
        self.cache, self.main, self.requests = cache, OLD, []

    def snapshot_download(self, name, *, revision=None, allow_patterns):
        self.requests.append((name, revision))
        repository = self.cache / f"models--{name.replace('/', '--')}"
        snapshot = shutil.copytree(BACKBONE, repository / "snapshots" / (revision or self.main))
        if snapshot.name == NEW:
            write_backbone(snapshot, "albert", seed=1)
        if revision is None:
            (repository / "refs").mkdir()
            (repository / "refs" / "main").write_text(self.main)
        return str(snapshot)


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    mock = Hub(tmp_path / "cache")
    monkeypatch.setattr(huggingface_hub, "snapshot_download", mock.snapshot_download)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(mock.cache))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.delenv("LEGAL_KERAS_BACKBONES", raising=False)
    monkeypatch.delenv("LEGAL_KERAS_ALLOW", raising=False)
    return mock


@pytest.fixture
def saved(tmp_path):
    """The release saved it on the backbone `UNKNOWN`, with no revision."""
    return copy_of("frozen_backbone", tmp_path / "saved")


def refusal(folder, **options):
    with pytest.raises(ModelError, match="If you trust it") as caught:
        lk.load(folder, **options)
    return str(caught.value)


def test_no_way_in_fetches_an_unknown_repository(saved, hub, tmp_path, capsys):
    ensemble = copy_of("ensemble", tmp_path / "ensemble")
    for load in (
        lambda: lk.load(saved, allow=["another/repository", "fixtures", tmp_path]),
        lambda: lk.EntityTagger.load(saved),
        lambda: lk.EntityEnsemble.load(ensemble),
        lambda: lk.brief("A text.", saved),
    ):
        with pytest.raises(ModelError, match=f"needs to download the backbone '{UNKNOWN}'"):
            load()
    with pytest.raises(SystemExit, match="2"):
        main(["export", str(saved), "--to", str(tmp_path / "served")])
    assert f"set LEGAL_KERAS_ALLOW={UNKNOWN}\n" in capsys.readouterr().err
    assert hub.requests == []


def test_an_allowed_repository_is_fetched_once_and_its_revision_is_saved(saved, hub, tmp_path):
    allow = ast.literal_eval(re.search(r"allow=(\[.*?\])", refusal(saved))[1])
    tagger = lk.EntityTagger.load(saved, allow=allow)
    lk.load(saved).save(tmp_path / "again")  # it is in the cache now
    assert hub.requests == [(UNKNOWN, None)]
    assert backbone_of(tmp_path / "again")["revision"] == tagger._backbone.revision == OLD
    shutil.rmtree(hub.cache)
    refusal(saved)  # the consent ended with its call


def test_a_new_model_survives_a_change_upstream(hub, tmp_path):
    options = {"backbone": UNKNOWN, "frozen": True, "units": 4, "word_features": False}
    tagger = lk.EntityTagger.create("albert-idcnn", toy_documents(5), **options)
    tagger.save(tmp_path / "saved")
    shutil.rmtree(hub.cache)
    hub.main = NEW
    hub.snapshot_download(UNKNOWN, allow_patterns=None)
    assert f"at the revision {OLD}" in refusal(tmp_path / "saved")
    assert lk.load(tmp_path / "saved", allow=UNKNOWN)._backbone is tagger._backbone
    assert hub.requests[-1] == (UNKNOWN, OLD)


def test_a_known_backbone_needs_no_consent_at_its_pinned_revision_alone(saved, hub):
    hub.main = NEW
    edit_backbone(saved, name=KNOWN, revision=NEW)
    assert f"'{KNOWN}' at the revision {NEW}" in refusal(saved)
    edit_backbone(saved, revision=None)
    assert lk.load(saved)._backbone.revision == PINNED_REVISIONS[KNOWN]
    assert hub.requests == [(KNOWN, PINNED_REVISIONS[KNOWN])]


def test_the_same_weights_in_the_cache_spare_a_download(saved, hub):
    hub.snapshot_download(KNOWN, allow_patterns=None)
    edit_backbone(saved, name=KNOWN)
    assert lk.load(saved)._backbone.revision == OLD
    assert hub.requests == [(KNOWN, None)]


def test_the_presets_and_the_architectures_are_pinned(hub):
    heads = [presets.locate(name) for name in presets.PRESETS if name.endswith(("lstm", "cnn"))]
    recorded = {(x["name"], x["revision"]) for x in map(backbone_of, heads)}
    assert recorded == set(PINNED_REVISIONS.items())
    hub.main = NEW
    lk.EntityTagger.create("albert-idcnn", toy_documents(5), units=4, word_features=False)
    assert hub.requests == [(KNOWN, PINNED_REVISIONS[KNOWN])]


def test_an_outside_folder_is_read_only_if_allowed(saved, hub, tmp_path, monkeypatch):
    folder = shutil.copytree(BACKBONE, tmp_path / "my backbones" / "albert")
    edit_backbone(saved, name=str(folder))  # as the release saved it
    message = refusal(saved, allow=[tmp_path / "my", folder / "config.json", ""])
    assert f"the backbone in the folder '{folder}'" in message
    tagger = lk.load(saved, allow=folder.parent)
    [setting] = shlex.split(refusal(saved).partition(", or set ")[2])
    monkeypatch.setenv(*setting.split("="))
    assert lk.load(saved)._backbone is tagger._backbone
    assert hub.requests == []


@pytest.mark.parametrize(
    "name", ["../albert", "./albert", "{}/allowed/../albert", "x/..", "albert"]
)
def test_a_path_cannot_be_disguised(name, saved, tmp_path, monkeypatch):
    for folder in (tmp_path, tmp_path / "albert", saved / "albert"):
        shutil.copytree(BACKBONE, folder, dirs_exist_ok=True)
    (tmp_path / "allowed").mkdir()
    monkeypatch.chdir(saved)
    monkeypatch.setenv("LEGAL_KERAS_BACKBONES", str(tmp_path / "allowed"))
    monkeypatch.setenv("LEGAL_KERAS_ALLOW", f"{tmp_path / 'allowed'}{os.pathsep}")
    edit_backbone(saved, name=name.format(tmp_path))
    refusal(saved)


def test_the_advice_covers_every_member_and_stays_text(saved, tmp_path):
    ensemble = write_ensemble_of(tmp_path / "ensemble", ["../saved"])
    edit_backbone(saved, name="/a:/\x1b[2J")
    message = refusal(ensemble, allow=saved)
    assert message.endswith(f"allow=['{saved}', '/a:/\\x1b[2J']")
    assert message.isprintable()


@pytest.mark.parametrize(
    "change", [{"revision": "refs/pr/1"}, {"revision": "../.."}, {"revision": 7}, {"name": None}]
)
def test_a_damaged_record_of_the_backbone(change, saved, hub):
    edit_backbone(saved, **change)
    with pytest.raises(ModelError, match="does not describe its model"):
        lk.load(saved, allow=UNKNOWN)
    assert hub.requests == []


def test_consent_names_what_it_allows(saved):
    with pytest.raises(TypeError, match="to list hub names and paths, got True"):
        lk.load(saved, allow=True)
