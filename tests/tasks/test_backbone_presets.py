"""The shipped heads and their ensemble."""

import huggingface_hub.constants
import pytest

import legal_keras as lk
from legal_keras import presets
from legal_keras.backbones.hub import PINNED_REVISIONS
from legal_keras.errors import ModelError
from legal_keras.saving.manifest import read_manifest
from legal_keras.saving.model_card import CARD

from ..samples import JUDGMENT, assert_same_answers, found

ENSEMBLE, LARGE = "indian_ner_ensemble", "indian_ner_large"
HEADS = [f"indian_ner_{a}_{b}" for a in ("roberta", "albert") for b in ("bilstm", "idcnn")]


def mebibytes(names):
    return sum(x.stat().st_size for name in names for x in presets.locate(name).iterdir()) / 2**20


def test_the_package_holds_each_head_once_and_a_card_for_every_preset():
    assert read_manifest(presets.locate(ENSEMBLE))["members"] == [f"../{name}" for name in HEADS]
    assert mebibytes([ENSEMBLE, *HEADS]) <= 16
    assert mebibytes(presets.PRESETS) <= 50
    for name in presets.PRESETS:
        card = (presets.locate(name) / CARD).read_text(encoding="utf-8")
        assert card.startswith(f"# `{name}`")


@pytest.mark.parametrize(
    ("name", "needed"),
    [(ENSEMBLE, "roberta-base"), (LARGE, "roberta-base"), (HEADS[3], "albert-base")],
)
def test_without_a_network_the_error_names_the_backbone(name, needed, tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.delenv("LEGAL_KERAS_BACKBONES", raising=False)
    with pytest.raises(ModelError, match=rf"{needed}\S* is needed.*LEGAL_KERAS_BACKBONES=DIR"):
        lk.load(name)


@pytest.mark.downloads
def test_the_pinned_revision_is_downloaded_and_then_works_offline(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.delenv("LEGAL_KERAS_BACKBONES", raising=False)
    tagger = lk.load(HEADS[3])
    [snapshot] = tmp_path.glob("*/snapshots/*")
    assert snapshot.name == PINNED_REVISIONS["albert/albert-base-v2"]
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert lk.load(HEADS[3]).labels == tagger.labels


@pytest.mark.downloads
def test_each_tags_a_judgment_and_a_saved_ensemble_stands_alone(tmp_path):
    ensemble = lk.load(ENSEMBLE)
    voted = ensemble.predict([JUDGMENT])
    assert set(found(voted[0])) >= {
        ("COURT", "HIGH COURT OF KARNATAKA AT BENGALURU"),
        ("PETITIONER", "DEVIKA RAO"),
        ("DATE", "14 March 2021"),
    }
    for member in ensemble.members:
        assert member.evaluate(voted).overall.f1 > 0.9
    ensemble.save(tmp_path / "mine")
    assert_same_answers(lk.load(tmp_path / "mine").predict([JUDGMENT]), voted)


@pytest.mark.downloads
def test_the_large_preset_is_served_as_it_runs_here(tmp_path):
    large = lk.load(LARGE)
    local = large.predict([JUDGMENT, ""])
    assert set(found(local[0])) >= {("PETITIONER", "DEVIKA RAO"), ("DATE", "14 March 2021")}
    large.export(tmp_path / "model")
    with (
        lk.serving.Server(tmp_path, port=0) as server,
        lk.serving.Client(server.address, "model") as client,
    ):
        assert_same_answers(client.predict([JUDGMENT, ""]), local)
