"""Folders in format 1 still give the answers of the release that wrote them."""

import json
from pathlib import Path

import huggingface_hub.constants
import pytest

import legal_keras as lk
from legal_keras.saved_model.session import read_meta_graph
from legal_keras.saving.folder import read_folder, write_folder
from legal_keras.tasks.charges.batches import EncodedCases
from legal_keras.tasks.charges.encoder import Encoder

from .samples import assert_same_answers, assert_same_predictions

FIXTURES = Path(__file__).parent / "fixtures" / "format_1"


@pytest.fixture(autouse=True)
def _local_backbones(monkeypatch):
    monkeypatch.setenv("LEGAL_KERAS_BACKBONES", str(FIXTURES / "backbones"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)


def recorded(name):
    return json.loads((FIXTURES / f"{name}.json").read_bytes())


def as_charge(row):
    return lk.Charge(row["name"], row["score"], [*map(str, row["articles"])])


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
        lk.Prediction(*([*map(as_charge, row[key])] for key in ("charges", "ranking")))
        for row in record["predictions"]
    ]
    articles = {label: [*map(str, numbers)] for label, numbers in record["articles"].items()}
    for predictor in opened_and_saved_again(name, tmp_path):
        assert (predictor.labels, predictor.articles) == (record["labels"], articles)
        got = predictor.predict(record["texts"])
        assert_same_predictions([lk.Prediction(x.charges, x.ranking) for x in got], want)
        assert got[0].defendants == [lk.Defendant("某甲", got[0].charges, got[0].ranking)]


def as_the_release_saved_it(folder, labels, articles, **vocabulary):
    """Writes a recorded model again in format 1, with other labels and articles."""
    saved = read_folder(FIXTURES / "charges")
    details = saved.details | {"facts": {"counts": {}, "articles": articles, "pairs": {}}}
    changes = {"labels": labels, "details": details, "vocabulary": saved.vocabulary | vocabulary}
    write_folder(folder, saved._replace(**changes))
    manifest = json.loads((folder / "manifest.json").read_bytes())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"format_version": 1}))
    return folder


def test_articles_gain_what_integers_could_not_hold(tmp_path):
    stored = {"危险驾驶": [133], "交通肇事罪": [67, 133], "speeding": [99]}
    predictor = lk.load(as_the_release_saved_it(tmp_path / "old", [*stored], stored))
    want = {"危险驾驶": ["133之一"], "交通肇事罪": ["133"], "speeding": ["99"]}
    assert predictor.articles == want
    assert {x.name: x.articles for x in predictor.predict(["醉酒驾驶"])[0].ranking} == want
    predictor.save(tmp_path / "old")
    assert json.loads((tmp_path / "old/manifest.json").read_bytes())["format_version"] == 2
    assert lk.load(tmp_path / "old").articles == want


def test_the_hints_of_articles_are_still_found(tmp_path):
    labels = ["危险驾驶", "盗窃", "264"]
    hints = [[133, [1]], [264, [2]], ["危险驾驶", [1]], ["盗窃", [2]], ["264", []]]
    predictor = lk.load(as_the_release_saved_it(tmp_path, labels, {}, hints=hints))
    cases = [
        lk.Case("醉酒驾驶", ["危险驾驶"], ["133之一"]),
        lk.Case("窃取手机", ["264"], ["264"]),
        lk.Case("窃取手机", ["盗窃"], ["133", "264"]),
    ]
    for case, want in zip(cases, [[1], [2], [1, 2]], strict=True):
        hints = dict(predictor.vocabulary["hints"])
        encoded = EncodedCases([case], Encoder(predictor.vocabulary), labels, ["hints"], hints)
        [(inputs, _)] = encoded.in_order().to_dataset().as_numpy_iterator()
        assert [x for x in inputs["hints"][0] if x] == want


@pytest.mark.parametrize("name", ["frozen_backbone", "charges"])
def test_a_model_that_normalises_text_exports_without_icus_ops(name, tmp_path):
    """The release normalised for these two with ops that the stock server cannot run."""
    graph = read_meta_graph(lk.load(FIXTURES / name).export(tmp_path)).graph_def
    ops = {node.op for function in graph.library.function for node in function.node_def}
    assert any(op.startswith("UnicodeDecode") for op in ops)
    assert not {"CaseFoldUTF8", "NormalizeUTF8"} & ops
