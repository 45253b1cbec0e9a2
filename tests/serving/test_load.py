"""The command when it is stopped, and the client when a server is busy or down."""

import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import grpc
import pytest
import trustme
from tensorflow_serving.apis import prediction_service_pb2_grpc

import legal_keras as lk
from legal_keras.errors import ServingError

from ..samples import SENTENCE, found
from .support import export_toy, predict, rest

Code = grpc.StatusCode


def test_sigterm_stops_the_command_cleanly(tmp_path):
    command = [sys.executable, "-m", "legal_keras", "serve", "--port", "0", "--rest-port", "0"]
    export_toy(tmp_path / "saved_models/toy")
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            _, url, _ = (process.stderr.readline() for _ in range(3))
            address = url.split("/")[2]
            assert rest(address, "toy:predict", {"instances": ["a"]}) == (200, {"predictions": [1]})
        finally:
            process.send_signal(signal.SIGTERM)
        assert (process.stderr.read(), process.wait()) == ("", 0)


@pytest.fixture
def proxy(server):
    """Passes requests on to the real server, over TLS, once it has given each of `refusals`."""
    authority, state = trustme.CA(), SimpleNamespace(refusals=[], sizes=[], details="not now")

    class Service(prediction_service_pb2_grpc.PredictionServiceServicer):
        def Predict(self, message, context):  # noqa: N802
            state.sizes.append(len(message.inputs["text"].string_val))
            if state.refusals:
                context.abort(state.refusals.pop(), state.details)
            return predict(server.address, message)

    front, issued = grpc.server(ThreadPoolExecutor(1)), authority.issue_cert("127.0.0.1")
    prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(Service(), front)
    pair = issued.private_key_pem.bytes(), issued.cert_chain_pems[0].bytes()
    port = front.add_secure_port("127.0.0.1:0", grpc.ssl_server_credentials([pair]))
    credentials = grpc.ssl_channel_credentials(authority.cert_pem.bytes())
    state.address = f"grpcs://127.0.0.1:{port}"
    state.client = lk.serving.Client(
        state.address, "indian_ner", retries=2, credentials=credentials
    )
    front.start()
    with state.client:
        yield state
    front.stop(None)


def test_the_client_retries_unavailable_and_only_so_often(proxy):
    proxy.refusals += [Code.UNAVAILABLE] * 2
    assert ("PROVISION", "Section 302") in found(proxy.client.predict([SENTENCE])[0])
    for code, attempts in ((Code.UNAVAILABLE, 3), (Code.INTERNAL, 1)):
        proxy.refusals[:], proxy.sizes[:] = [code] * 9, []
        with pytest.raises(ServingError, match=f"{proxy.address}, model indian_ner: {code.name}"):
            proxy.client.predict(["a"])
        assert len(proxy.sizes) == attempts


@pytest.mark.parametrize("details", ["Server Threadpool Exhausted", ""])
def test_the_client_retries_a_server_with_no_free_thread(proxy, details):
    proxy.refusals[:], proxy.details = [Code.RESOURCE_EXHAUSTED] * 4, details
    with pytest.raises(ServingError, match=r"RESOURCE_EXHAUSTED.*send fewer.*--grpc_max_threads"):
        proxy.client.predict([SENTENCE])
    assert len(proxy.sizes) == 3
    assert ("PROVISION", "Section 302") in found(proxy.client.predict([SENTENCE])[0])
    assert len(proxy.sizes) == 5


def test_the_client_does_not_retry_what_is_too_large(proxy, monkeypatch):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    with pytest.raises(ServingError, match=r"RESOURCE_EXHAUSTED.*larger than max.*shorter texts"):
        proxy.client.predict(["a" * 5 * 2**20])  # the proxy has gRPC's default limit of 4 MiB
    proxy.refusals[:], proxy.details = [Code.RESOURCE_EXHAUSTED] * 9, "OOM when allocating tensor"
    with pytest.raises(ServingError, match=r"OOM.*shorter texts"):
        proxy.client.predict(["a"])
    assert (pauses, proxy.sizes) == ([], [1])


def test_the_client_splits_a_large_job(proxy):
    texts = [str(number) for number in range(600)]
    assert [document.text for document in proxy.client.predict(texts)] == texts
    assert proxy.sizes == [512, 88]


def test_the_client_trusts_no_unknown_authority(proxy):
    with pytest.raises(ServingError, match=r"(?i)certificate|handshake"):
        lk.serving.Client(proxy.address, "indian_ner", retries=0).predict(["a"])
    assert proxy.sizes == []
