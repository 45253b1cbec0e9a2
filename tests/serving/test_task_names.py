"""Tests how a client tells apart tasks whose exports have the same outputs."""

from dataclasses import replace

import pytest
import tensorflow as tf

import legal_keras as lk
from legal_keras.errors import ModelError
from legal_keras.saved_model.export import export_version
from legal_keras.tasks.base import text_function
from legal_keras.tasks.entities.spec import ENTITIES

from .support import rest, wait_for

TWIN = replace(ENTITIES, name="clause types", command="clauses", read_answer=lambda *_: "a clause")


def export(folder, task):
    """Exports a model with the entity signature, which finds nothing."""

    def no_spans(texts):
        count = tf.zeros_like(texts, tf.int32)
        return dict.fromkeys(ENTITIES.outputs, count[:, None]) | {"count": count}

    export_version(folder, text_function(no_spans), [], [{"text": tf.constant(["a"])}], task)


@pytest.fixture(autouse=True)
def _register_the_twin(monkeypatch):
    monkeypatch.setitem(lk.catalog.tasks(), TWIN.name, TWIN)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved_models")
    tasks = {"twin": TWIN.name, "tagger": "entities", "released": None, "foreign": "defined_terms"}
    for name, task in (tasks | {"changing": "entities"}).items():
        export(folder / name, task)
    return folder


@pytest.fixture(scope="module")
def server(folder):
    with lk.serving.Server(folder, port=0, rest_port=0) as running:
        yield running


def predict(server, model, **options):
    with lk.serving.Client(server.address, model, **options) as client:
        return client.predict(["a"])


@pytest.mark.parametrize(
    ("model", "answer"),
    [("twin", "a clause"), ("tagger", lk.Document("a")), ("released", lk.Document("a"))],
)
def test_the_client_finds_the_task_itself(server, model, answer):
    assert predict(server, model) == [answer]


@pytest.mark.parametrize(
    ("model", "task", "message"),
    [
        ("twin", "entities", "predicts clause types, not entities; use `legal-keras clauses`"),
        ("tagger", TWIN.name, "predicts entities, not clause types; use `legal-keras ner`"),
        ("released", TWIN.name, "predicts entities, not clause types"),
        ("foreign", None, "no task is named 'defined_terms'"),
    ],
)
def test_a_model_of_another_task_is_an_error(server, model, task, message):
    with pytest.raises(ModelError, match=message):
        predict(server, model, task=task)


def test_the_metadata_lists_the_signature_under_the_task(server):
    _, reply = rest(server.rest_address, "tagger/metadata")
    signatures = reply["metadata"]["signature_def"]["signature_def"]
    assert signatures["task_entities"]["outputs"].keys() == ENTITIES.outputs


def test_the_client_asks_once_for_each_version(server, folder):
    with lk.serving.Client(server.address, "changing") as client:
        asked, ask = [], client._service.GetModelMetadata
        client._service.GetModelMetadata = lambda *x, **y: asked.append(x) or ask(*x, **y)
        assert client.predict(["a"]) == client.predict(["a"]) == [lk.Document("a")]
        export(folder / "changing", TWIN.name)
        wait_for(lambda: client.predict(["a"]) == ["a clause"])
    assert len(asked) == 2
