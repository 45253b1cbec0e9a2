import json

import pytest

import legal_keras as lk
from legal_keras.errors import ModelError
from legal_keras.saved_model.session import read_meta_graph

from ..backbones import LAYERS
from ..samples import AWKWARD, JUDGMENT, assert_same_answers, toy_documents

TRAIN = toy_documents(60)
TEXTS = ["", "a", JUDGMENT, AWKWARD, *(document.text for document in toy_documents(5, seed=3))]


@pytest.fixture(scope="module")
def small():
    """Its labels are in another order than those of the other taggers."""
    courts = [document for document in TRAIN if len({x.label for x in document.entities}) == 1]
    courts = [document for document in courts if document.entities[0].label == "COURT"]
    tagger = lk.EntityTagger.create("compact", courts, width=16, units=8, dilations=[1])
    tagger.fit(TRAIN, TRAIN[:9], epochs=3, learning_rate=0.02, augment=False, verbose=0)
    assert tagger.labels == ["COURT", "AMOUNT"]
    return tagger


@pytest.fixture(scope="module")
def ensemble(frozen_tagger, small, tiny):
    options = {"backbone": tiny("roberta"), "frozen": True, "layers": [2], "units": 4}
    untrained = lk.EntityTagger.create("roberta-bilstm", TRAIN, **options)
    return lk.EntityEnsemble([frozen_tagger, small, untrained], vote="majority")


def test_a_majority_of_the_members_own_answers_wins(ensemble):
    answers = [member.predict(TEXTS) for member in ensemble.members]
    for got, *own in zip(ensemble.predict(TEXTS), *answers, strict=True):
        scores = {}
        for entity in (entity for document in own for entity in document.entities):
            scores.setdefault((entity.start, entity.end, entity.label), []).append(entity.score)
        want = {span: sum(votes) / 3 for span, votes in scores.items() if len(votes) >= 2}
        assert {(x.start, x.end, x.label): x.score for x in got.entities} == pytest.approx(
            want, abs=1e-4
        )
    assert ensemble.evaluate(TRAIN).overall.f1 > 0.95


def test_it_reloads_and_is_served_with_one_run_of_the_backbone(ensemble, tiny, tmp_path):
    ensemble.save(tmp_path / "saved")
    reloaded = lk.load(tmp_path / "saved", allow=[tiny("roberta")])
    version = reloaded.export(tmp_path / "served" / "model")
    with (
        lk.serving.Server(tmp_path / "served", port=0) as server,
        lk.serving.Client(server.address, "model") as client,
    ):
        assert_same_answers(client.predict(TEXTS), ensemble.predict(TEXTS))
    functions = read_meta_graph(version).graph_def.library.function
    nodes = [node for function in functions for node in function.node_def]
    assert sum(x.op == "Softmax" and "self_attention" in x.name for x in nodes) == LAYERS


def test_an_ensemble_of_one_ensemble_answers_as_its_member(small, tmp_path):
    inner = lk.EntityEnsemble([small, small], threshold=0)
    lk.EntityEnsemble([inner], vote="majority").save(tmp_path)
    assert_same_answers(lk.load(tmp_path).predict(TEXTS), small.predict(TEXTS))


def test_saving_replaces_what_was_there_and_nothing_else(small, tmp_path):
    (tmp_path / "notes.txt").touch()
    ensemble = lk.EntityEnsemble([small, small])
    for model, count in ((small, 5), (ensemble, 5), (ensemble, 5), (small, 5)):
        model.save(tmp_path)
        assert len(list(tmp_path.iterdir())) == count
        assert type(lk.load(tmp_path)) is type(model)


@pytest.mark.parametrize(
    "change", [{"members": [".."]}, {"members": []}, {"rule": {"vote": "lots"}}, {"rule": 3}]
)
def test_a_damaged_manifest(change, small, tmp_path):
    lk.EntityEnsemble([small]).save(tmp_path)
    path = tmp_path / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ModelError, match="manifest"):
        lk.load(tmp_path)


def test_members_are_taggers_with_the_same_labels(small, preset):
    with pytest.raises(ModelError, match=r"member 2 differs .*'AMOUNT'"):
        lk.EntityEnsemble([small, preset])
    with pytest.raises(TypeError, match="Expected taggers"):
        lk.EntityEnsemble(["indian_ner"])
