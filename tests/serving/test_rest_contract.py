"""What a REST client may rely on, from the embedded server and from the stock one alike."""

import base64
import gzip
import json
import shutil
import subprocess

import pytest

from ..samples import AWKWARD, SENTENCE
from .support import rest

PREDICT = "indian_ner:predict"
FOUND = ["Section 302", "Indian Penal Code"]


@pytest.fixture
def address(either_server):
    return either_server.rest_address


@pytest.mark.parametrize(
    "wrap",
    [str, lambda text: {"text": text}, lambda x: {"b64": base64.b64encode(x.encode()).decode()}],
    ids=["bare", "named", "b64"],
)
def test_rows_are_the_local_answers(wrap, address, preset):
    texts = [AWKWARD, "", SENTENCE]
    _, reply = rest(address, PREDICT, {"instances": [*map(wrap, texts)]})
    for row, document in zip(reply["predictions"], preset.predict(texts), strict=True):
        got = zip(row["starts"], row["ends"], row["labels"], row["texts"], strict=True)
        want = [(x.start, x.end, x.label, x.text) for x in document.entities]
        assert [*got][: row["count"]] == want
        scores = [x.score for x in document.entities]
        assert row["scores"][: row["count"]] == pytest.approx(scores, abs=1e-4)


@pytest.mark.parametrize("inputs", [[SENTENCE], {"text": [SENTENCE]}], ids=["bare", "named"])
def test_columns_of_a_given_version(inputs, address):
    body = {"signature_name": "serving_default", "inputs": inputs}
    status, reply = rest(address, "indian_ner/versions/1:predict", body)
    assert (status, reply["outputs"]["texts"], reply["outputs"]["count"]) == (200, [FOUND], [2])


def test_a_body_may_come_in_chunks(address):
    body = json.dumps({"inputs": [SENTENCE]}).encode()
    assert rest(address, PREDICT, iter([body[:9], body[9:]]))[1]["outputs"]["texts"] == [FOUND]


def test_a_body_may_be_gzipped(address):
    body = gzip.compress(json.dumps({"inputs": [SENTENCE]}).encode())
    _, reply = rest(address, PREDICT, body, headers={"Content-Encoding": "gzip"})
    assert reply["outputs"]["texts"] == [FOUND]


REFUSALS = {
    "unknown model": ("other:predict", {"inputs": ["a"]}, 404),
    "unknown model's status": ("other", None, 404),
    "unknown version": ("indian_ner/versions/7:predict", {"inputs": ["a"]}, 404),
    "unknown label": ("indian_ner/labels/stable:predict", {"inputs": ["a"]}, 400),
    "unknown signature": (PREDICT, {"signature_name": "x", "inputs": ["a"]}, 400),
    "wrong method": (PREDICT, None, 400),
    "both forms": (PREDICT, {"instances": ["a"], "inputs": ["a"]}, 400),
    "neither form": (PREDICT, {"text": ["a"]}, 400),
    "no rows": (PREDICT, {"instances": []}, 400),
    "missing input": (PREDICT, {"inputs": {"words": ["a"]}}, 400),
    "extra input": (PREDICT, {"instances": [{"text": "a", "more": "b"}]}, 400),
    "wrong type": (PREDICT, {"instances": ["a", 1]}, 400),
    "wrong rank": (PREDICT, {"instances": [["a"]]}, 400),
    "ragged": (PREDICT, {"instances": [["a"], ["a", "b"]]}, 400),
    "invalid UTF-8": (PREDICT, {"instances": [{"b64": "/w=="}]}, 400),
    "not JSON": (PREDICT, b"text", 400),
    "not an object": (PREDICT, ["a"], 400),
    "nested 40 deep": (PREDICT, b'{"instances": %b"a"%b}' % (b"[" * 40, b"]" * 40), 400),
    "nested 100 deep": (PREDICT, b'{"inputs": %b"a"%b}' % (b"[" * 100, b"]" * 100), 400),
    "too deep": (PREDICT, b"[" * 5000, 400),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_bad_request_gets_its_status_and_a_message(name, address):
    path, body, want = REFUSALS[name]
    status, reply = rest(address, path, body)
    assert (status, list(reply)) == (want, ["error"])


def test_status_and_metadata(address):
    status = {"error_code": "OK", "error_message": ""}
    want = {"model_version_status": [{"version": "1", "state": "AVAILABLE", "status": status}]}
    assert rest(address, "indian_ner") == rest(address, "indian_ner/versions/1") == (200, want)
    _, reply = rest(address, "indian_ner/metadata")
    assert reply["model_spec"] == {"name": "indian_ner", "signature_name": "", "version": "1"}
    signature = reply["metadata"]["signature_def"]["signature_def"]["serving_default"]
    assert signature["inputs"]["text"]["dtype"] == "DT_STRING"


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on PATH")
def test_curl_with_a_body_long_enough_for_it_to_ask_first(address):
    command = ["curl", "-sS", "--noproxy", "*", "-d", "@-", f"{address}/v1/models/{PREDICT}"]
    body = json.dumps({"instances": [SENTENCE + " " * 2**21]})
    reply = json.loads(subprocess.check_output(command, input=body, text=True))
    assert reply["predictions"][0]["texts"] == FOUND
