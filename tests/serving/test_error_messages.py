"""Each error of the embedded server names its cause."""

import base64
import gzip
import shutil
from contextlib import closing
from http.client import HTTPConnection

import grpc
import numpy as np
import pytest
import tensorflow as tf

import legal_keras as lk
from legal_keras.errors import first_line
from legal_keras.saved_model.session import WARM_UP_FILE, SessionModel
from legal_keras.serving import json_api
from legal_keras.serving.request_queue import MAX_REQUEST_BYTES, MIB

from .support import export_toy, predict, request, rest

PREDICT, GZIP = "indian_ner:predict", {"Content-Encoding": "gzip"}
BODY = b'{"inputs": ["a"]}'
Code = grpc.StatusCode


def refusals(server, texts, name="indian_ner"):
    """The gRPC code, the HTTP status, and the message, which is the same over both."""
    with pytest.raises(grpc.RpcError) as caught:
        predict(server.address, request(texts, name))
    rows = [{"b64": base64.b64encode(text).decode()} for text in texts]
    status, reply = rest(server.rest_address, f"{name}:predict", {"instances": rows})
    assert reply == {"error": caught.value.details()}
    return caught.value.code(), status, reply["error"]


def test_a_text_over_the_limit(server):
    code, status, message = refusals(server, [b"a" * (lk.data.MAX_CHARACTERS + 1)])
    assert (code, status) == (Code.INVALID_ARGUMENT, 400)
    assert "10,000,000 characters at most" in message


def test_invalid_utf8(server):
    want = Code.INVALID_ARGUMENT, 400, "text[1] is not valid UTF-8 at byte 3"
    assert refusals(server, [b"tea", b"caf\xe9"]) == want


@pytest.mark.parametrize(
    ("error", "code", "status"),
    [
        (tf.errors.ResourceExhaustedError(None, None, "the cause"), Code.RESOURCE_EXHAUSTED, 429),
        (tf.errors.OutOfRangeError(None, None, "the cause"), Code.OUT_OF_RANGE, 400),
        (tf.errors.UnimplementedError(None, None, "the cause"), Code.UNIMPLEMENTED, 501),
        (RuntimeError("the cause"), Code.INTERNAL, 500),
    ],
)
def test_any_failure_of_a_model(error, code, status, server, monkeypatch):
    def fail(*arguments):
        raise error

    monkeypatch.setattr(SessionModel, "run", fail)
    *got, message = refusals(server, [b"a"])
    assert (*got, message.endswith("the cause")) == (code, status, True)


def test_a_graph_error_that_names_no_node():
    assert first_line("Graph execution error:\n\nTimed out") == "Timed out"


def test_a_half_copied_version(tmp_path):
    whole = export_toy(tmp_path / "whole")
    files = {
        "graph": ("saved_model.pb", "Cannot parse file"),
        "warm_up": (WARM_UP_FILE, "its warm-up failed: truncated record"),
    }
    for name, (file, _) in files.items():
        cut = shutil.copytree(whole, tmp_path / "served" / name / "1") / file
        cut.write_bytes(cut.read_bytes()[:30])
    with lk.serving.Server(tmp_path / "served", port=0, rest_port=0) as server:
        for name, (_, cause) in files.items():
            [version] = rest(server.rest_address, name)[1]["model_version_status"]
            assert (version["state"], cause in version["status"]["error_message"]) == ("END", True)
            code, status, message = refusals(server, [b"a"], name)
            assert (code, status, cause in message) == (Code.NOT_FOUND, 404, True)


def test_half_copied_weights(exported, tmp_path):
    [weights] = shutil.copytree(exported, tmp_path / "cut/1").glob("variables/*.data-*")
    weights.write_bytes(weights.read_bytes()[:1000])
    with lk.serving.Server(tmp_path, port=0, rest_port=0) as server:
        [version] = rest(server.rest_address, "cut")[1]["model_version_status"]
    message = "its files may be incomplete or damaged: Read less bytes than requested"
    assert version["status"] == {"error_code": "OUT_OF_RANGE", "error_message": message}


@pytest.mark.parametrize(
    ("body", "headers", "status", "cause"),
    [
        (b'{"inputs": %b"a"%b}' % (b"[" * 40, b"]" * 40), {}, 400, "nested too deeply"),
        (b"[" * 5000, {}, 400, "nested too deeply"),
        (BODY, GZIP, 400, "not valid gzip"),
        (gzip.compress(BODY)[:-5], GZIP, 400, "not valid gzip"),
        (gzip.compress(b" " * MIB) * 1000, GZIP, 413, "67,108,864 bytes at most, unzipped"),
        (BODY, {"Content-Encoding": "br"}, 400, "Content-Encoding br is not supported"),
        ([b" " * MIB] * 65, {"Connection": "close"}, 413, "67,108,864 bytes"),
    ],
    ids=["deep", "deeper", "not gzip", "cut gzip", "large gzip", "brotli", "large chunks"],
)
def test_a_bad_body(body, headers, status, cause, server):
    body = iter(body) if isinstance(body, list) else body
    got, reply = rest(server.rest_address, PREDICT, body, headers=headers)
    assert (got, cause in reply["error"]) == (status, True)
    assert server._queue.held_bytes == 0


def test_a_length_past_the_limit_is_refused_before_the_body_is_sent(server):
    with closing(HTTPConnection(server.rest_address, timeout=20)) as connection:
        headers = {"Content-Length": str(MAX_REQUEST_BYTES + 1)}
        connection.request("POST", f"/v1/models/{PREDICT}", headers=headers)
        assert connection.getresponse().status == 413


def test_too_many_values_are_refused_unparsed_but_commas_in_a_text_are_not(server, monkeypatch):
    monkeypatch.setattr(json_api, "_MAX_TOKENS", 50)
    status, reply = rest(server.rest_address, PREDICT, b'{"inputs": [' + b"[]," * 50)
    assert (status, "too many values" in reply["error"]) == (400, True)
    assert rest(server.rest_address, PREDICT, {"inputs": ['\\", [{' * 50]})[0] == 200


@pytest.mark.parametrize("texts", ["Section 302", [["Section 302"]], [["a", "b"], ["c", "d"]]])
def test_a_shape_that_the_model_cannot_take(texts, server):
    problem = f"expected text to have the shape (None,), got {np.shape(texts)}"
    assert rest(server.rest_address, PREDICT, {"inputs": texts}) == (400, {"error": problem})
