"""Defendants' names on their way to the charge graph, locally and on a server. All are invented."""

import grpc
import numpy as np
import pytest
import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

import legal_keras as lk
from legal_keras.data import MAX_DEFENDANTS, CaseDocument
from legal_keras.errors import InputError, ServingError
from legal_keras.saved_model.export import export_version
from legal_keras.saved_model.session import WARM_UP_FILE, read_meta_graph
from legal_keras.tasks.base import text_function
from legal_keras.tasks.charges.inference.limits import checked

from ..samples import SENTENCE, THEFT, assert_same_predictions, names, toy_cases
from ..serving.support import predict, request, rest

FACTS = "被告人某甲窃取他人手机。被告人某乙骗取他人货款。"
BOTH = ["某乙", "某甲"]  # not in the order of the facts, which is how they would be found


def first_release(text):
    """The outputs that the first release exported, for two labels."""
    rows = [tf.size(text), 1]
    has_text = tf.strings.length(text) > 0
    return {
        "charges": tf.tile([["盗窃", "诈骗"]], rows),
        "articles": tf.tile([["264,265", ""]], rows),
        "scores": tf.where(has_text[:, None], [[0.75, 0.25]], 0.0),
        "count": tf.cast(has_text, tf.int32),
    }


def at_most_four_letters(text):
    is_short = tf.reduce_sum(tf.strings.length(text)) <= 4
    return first_release(checked(text, {"a request may hold four letters": is_short}))


@pytest.fixture(scope="module")
def model():
    predictor = lk.ChargePredictor.create("tfidf-svm", toy_cases(60))
    predictor.fit(toy_cases(60), toy_cases(12, seed=1), verbose=0)
    return predictor


@pytest.fixture(scope="module")
def version(model, tmp_path_factory):
    return model.export(tmp_path_factory.mktemp("saved_models") / "toy")


@pytest.fixture(scope="module")
def toy_server(version):
    folder = version.parents[1]
    for name, graph in {"old": first_release, "limited": at_most_four_letters}.items():
        export_version(folder / name, text_function(graph), [], [{"text": tf.constant(["a"])}])
    with lk.serving.Server(folder, port=0, rest_port=0) as running:
        yield running


@pytest.fixture(params=["local", "served"])
def either(request, model, toy_server):
    with lk.serving.Client(toy_server.address, "toy") as client:
        yield model if request.param == "local" else client


def named_request(texts, defendants):
    message = request(texts, "toy", signature_name="defendants")
    message.inputs["defendants"].CopyFrom(tf.make_tensor_proto(defendants))
    return message


def test_every_way_to_name_the_defendants(either):
    rows = [
        {"text": FACTS, "defendants": BOTH},
        {"Fact": FACTS, "meta": {"criminals": BOTH}},
        {"fact": FACTS, "被告人": "某乙、某甲"},
        {"fact": FACTS, "defendants": np.array([{"name": name} for name in BOTH])},
        lk.Case(FACTS, [], defendants=BOTH),
        lk.Case(FACTS, [], charges_by_defendant={"某乙": ["诈骗"], "某甲": ["盗窃"]}),
        CaseDocument(FACTS, defendants=[" 某乙\n", "", None, "某\u200b甲\0", "某乙"]),
    ]
    assert [names(x.defendants) for x in either.predict(rows)] == [BOTH] * len(rows)
    given = either.predict([FACTS, rows[0], rows[0]], defendants=[BOTH, None, "某甲"])
    assert [names(x.defendants) for x in given] == [BOTH, BOTH, ["某甲"]]


def test_served_answers_are_the_local_ones_whatever_shares_their_request(model, toy_server):
    rows = [{"id": 7, "text": FACTS, "defendants": BOTH}, THEFT, {"text": "", "defendants": "某丙"}]
    with lk.serving.Client(toy_server.address, "toy") as client:
        served = client.predict(rows, top_k=2)
    assert_same_predictions(served, [model.predict([row], top_k=2)[0] for row in rows])
    named, _, empty = served
    assert (named.id, [len(x.ranking) for x in named.defendants]) == (7, [2, 2])
    assert (empty.reason, empty.defendants) == ("no_text", [lk.data.Defendant("某丙", [], [])])


@pytest.mark.parametrize(
    ("defendants", "error", "message"),
    [
        ("某甲", TypeError, "a list of names for each text"),
        (BOTH, InputError, r"a list of names for each text, as in .* got 2 for 1"),
        ([[1]], InputError, "text 0: expected a defendant's name, as a string; got 1"),
        ([[{"age": 30}]], InputError, "expected a defendant's name"),
        ([["某" * 101]], InputError, "100 characters at most"),
        ([[f"某{n}" for n in range(201)]], InputError, "201 defendants is over the limit of 200"),
    ],
)
def test_bad_names_are_refused(either, defendants, error, message):
    with pytest.raises(error, match=message):
        either.predict([FACTS], defendants=defendants)


def test_as_many_defendants_as_the_limit_are_answered(either):
    many = [f"某{n}" for n in range(MAX_DEFENDANTS)]
    assert names(either.predict([FACTS], defendants=[many])[0].defendants) == many


@pytest.mark.parametrize(
    ("texts", "defendants", "message"),
    [
        (["a", "b"], ["某甲"], "one string of defendants for each text"),
        (["a"], ["\n".join(map(str, range(201)))], "200 defendants at most"),
        (["a"], ["\n" * 100_000], "200 defendants at most"),
        (["a"], ["某" * 101], "100 characters at most"),
        (["a"], [b"\xff"], r"defendants\[0\] is not valid UTF-8"),
        (["a"] * 513, ["\n".join(map(str, range(200)))] + [""] * 512, "may hold 512 cases"),
    ],
    ids=["too few rows", "too many", "only lines", "too long", "not UTF-8", "too much padding"],
)
def test_the_server_refuses_bad_names_from_any_client(toy_server, texts, defendants, message):
    with pytest.raises(grpc.RpcError, match=message) as refusal:
        predict(toy_server.address, named_request(texts, defendants))
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_the_client_splits_a_request_that_the_graph_finds_too_large(toy_server):
    texts = ["abc", "", "abcd", "a", "ab"]
    with lk.serving.Client(toy_server.address, "limited") as client:
        found = client.predict([{"id": n, "text": text} for n, text in enumerate(texts)])
        assert [(x.id, bool(x.charges)) for x in found] == [*enumerate(map(bool, texts))]
        with pytest.raises(ServingError, match="a request may hold four letters"):
            client.predict(["a", "abcde"])


def test_rest_takes_the_signature_and_names_as_they_are_typed(toy_server):
    instances = [
        {"text": FACTS, "defendants": "某乙\r\n\r\n\u3000某甲 \n某乙\n"},
        {"text": FACTS, "defendants": "某乙"},
    ]
    body = {"signature_name": "defendants", "instances": instances}
    status, reply = rest(toy_server.rest_address, "toy:predict", body)
    two, one = reply["predictions"]
    assert (status, two["defendants"], one["defendants"]) == (200, BOTH, ["某乙", ""])
    assert (np.shape(one["defendant_scores"]), one["defendant_count"][1]) == ((2, 3), 0)


def test_both_signatures_give_the_same_outputs_and_are_warmed_up(version):
    signatures = read_meta_graph(version).signature_def
    assert set(signatures["serving_default"].inputs) == {"text"}
    assert set(signatures["defendants"].inputs) == {"text", "defendants"}
    assert set(signatures["defendants"].outputs) == set(signatures["serving_default"].outputs)
    records = tf.data.TFRecordDataset(str(version / WARM_UP_FILE))
    logs = [prediction_log_pb2.PredictionLog.FromString(x.numpy()) for x in records]
    warmed = {log.predict_log.request.model_spec.signature_name for log in logs}
    assert warmed == {"serving_default", "defendants"}


def test_the_export_holds_the_graph_once(version):
    """Only the graph itself checks the names, so a second copy would repeat its message."""
    functions = read_meta_graph(version).graph_def.library.function
    assert sum(b"one string of defendants" in x.SerializeToString() for x in functions) == 1


def test_an_export_of_the_first_release_is_read_but_takes_no_names(toy_server):
    with lk.serving.Client(toy_server.address, "old") as client:
        theft, empty = client.predict([THEFT, ""])
        assert [(x.name, x.articles) for x in theft.ranking] == [
            ("盗窃", ["264", "265"]),
            ("诈骗", []),
        ]
        assert (names(theft.charges), theft.reason, empty.reason) == (["盗窃"], None, "no_text")
        with pytest.raises(ServingError, match="export the model again"):
            client.predict([THEFT], defendants=[["某甲"]])


def test_a_renamed_offence_comes_with_its_current_name():
    outputs = {name: x.numpy() for name, x in first_release(tf.constant(["a"])).items()}
    outputs["charges"][0, 0] = "非法采伐、毁坏国家重点保护植物".encode()
    [answer] = lk.catalog.get_task("charges").read_answers([lk.Document("a")], outputs)
    assert [x.current_name for x in answer.ranking] == ["危害国家重点保护植物", None]


def test_a_model_of_another_task_ignores_a_rows_defendants(preset, server):
    row = {"text": SENTENCE, "defendants": 3}
    with lk.serving.Client(server.address, "indian_ner") as client:
        for tagger in (preset, client):
            [document] = tagger.predict([row])
            assert (type(document), len(document.entities)) == (lk.Document, 2)
        with pytest.raises(TypeError, match="predicts entities takes no defendants"):
            client.predict([SENTENCE], defendants=[["A"]])
