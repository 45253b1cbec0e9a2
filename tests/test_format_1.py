"""Folders in format 1 still give the answers of the release that wrote them."""

import json
from pathlib import Path

import huggingface_hub.constants
import pytest

import legal_keras as lk
from legal_keras.saved_model.session import read_meta_graph

from .samples import assert_same_answers, assert_same_predictions

FIXTURES = Path(__file__).parent / "fixtures" / "format_1"


@pytest.fixture(autouse=True)
def _local_backbones(monkeypatch):
    monkeypatch.setenv("LEGAL_KERAS_BACKBONES", str(FIXTURES / "backbones"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)


def recorded(name):
    return json.loads((FIXTURES / f"{name}.json").read_bytes())


def opened_and_saved_again(name, folder):
    model = lk.load(FIXTURES / name)
    yield model
    model.save(folder)
    yield lk.load(folder)


@pytest.mark.parametrize("name", ["compact", "frozen_backbone", "fine_tuned_backbone", "ensemble"])
def test_a_tagger_gives_its_recorded_entities(name, tmp_path):
    record = recorded(name)
    want = [
        lk.Document(row["text"], [lk.Entity(**entity) for entity in row["entities"]])
        for row in record["documents"]
    ]
    for tagger in opened_and_saved_again(name, tmp_path):
        assert tagger.labels == record["labels"]
        assert_same_answers(tagger.predict([document.text for document in want]), want)


@pytest.mark.parametrize("name", ["charges", "charges_with_ngrams"])
def test_a_charge_model_gives_its_recorded_charges(name, tmp_path):
    record = recorded(name)
    want = [
        lk.Prediction(*([lk.Charge(**x) for x in row[key]] for key in ("charges", "ranking")))
        for row in record["predictions"]
    ]
    for predictor in opened_and_saved_again(name, tmp_path):
        assert (predictor.labels, predictor.articles) == (record["labels"], record["articles"])
        assert_same_predictions(predictor.predict(record["texts"]), want)


@pytest.mark.parametrize("name", ["frozen_backbone", "charges"])
def test_a_model_that_normalises_text_exports_without_icus_ops(name, tmp_path):
    """The release normalised for these two with ops that the stock server cannot run."""
    graph = read_meta_graph(lk.load(FIXTURES / name).export(tmp_path)).graph_def
    ops = {node.op for function in graph.library.function for node in function.node_def}
    assert any(op.startswith("UnicodeDecode") for op in ops)
    assert not {"CaseFoldUTF8", "NormalizeUTF8"} & ops
