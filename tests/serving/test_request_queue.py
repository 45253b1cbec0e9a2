"""The embedded server when it is busy, when clients are slow or leave, and when it stops."""

import gzip
import json
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import grpc
import pytest
import tensorflow as tf
from grpc_health.v1 import health_pb2, health_pb2_grpc
from tensorflow_serving.apis import prediction_service_pb2_grpc

import legal_keras as lk
from legal_keras.errors import ServingError
from legal_keras.saved_model.session import SessionModel
from legal_keras.serving import services
from legal_keras.serving.request_queue import LARGE, MEDIUM, MIB, SMALL

from .support import export_toy, predict, request, rest, wait_for

Code = grpc.StatusCode
ENDLESS = 5_000_000  # The model never finishes a text of this length.
PATH = "/v1/models/toy:predict"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    def step(length):
        return tf.while_loop(lambda x: tf.reduce_any(x == ENDLESS), lambda x: [abs(x)], [length])[0]

    return export_toy(tmp_path_factory.mktemp("served") / "toy", step).parents[1]


class Harness:
    """A server whose model waits for `gate` on a text that starts with "wait", and its clients."""

    def __init__(self, server, stack, monkeypatch):
        self.server, self.queue, self.stack = server, server._queue, stack
        self.gate, self.begun = threading.Event(), []
        self.channel = stack.enter_context(grpc.insecure_channel(server.address))
        self.stub = prediction_service_pb2_grpc.PredictionServiceStub(self.channel)
        self.pool = stack.enter_context(ThreadPoolExecutor())
        stack.callback(self.gate.set)
        run = SessionModel.run

        def gated(model, signature, inputs, *more):
            self.begun.append(inputs["text"][0][:10].decode())
            if inputs["text"][0].startswith(b"wait"):
                self.gate.wait(120)
            return run(model, signature, inputs, *more)

        monkeypatch.setattr(SessionModel, "run", gated)

    def call(self, text, timeout=120):
        return self.stub.Predict.future(request([text], "toy"), timeout=timeout)

    def post(self, body, **headers):
        """Sends a request, and returns its connection without reading the reply."""
        body = json.dumps({"inputs": [body]}) if isinstance(body, str) else body
        connection = HTTPConnection(self.server.rest_address, timeout=120)
        self.stack.enter_context(closing(connection)).request("POST", PATH, body, headers)
        return connection

    def occupy_small_workers(self):
        calls = [self.call("wait") for _ in range(SMALL.workers)]
        wait_for(lambda: len(self.begun) == SMALL.workers)
        return calls

    def assert_responsive(self):
        address = self.server.rest_address
        assert self.call("abc").result().outputs["length"].float_val == [3]
        assert rest(address, "toy:predict", {"inputs": ["ab"]}) == (200, {"outputs": [2]})
        assert rest(address, "toy")[0] == rest(address, "toy/metadata")[0] == 200
        health = health_pb2_grpc.HealthStub(self.channel).Check(health_pb2.HealthCheckRequest())
        assert health.status == health.SERVING

    def wait_until_empty(self):
        wait_for(lambda: self.queue.held_bytes == self.queue.requests.total() == 0)


@pytest.fixture
def toy(request, folder, monkeypatch):
    queue_size = getattr(request, "param", 64)
    monkeypatch.setattr(services, "_QUICK_UPLOAD_SECONDS", 120)  # so a busy machine changes nothing
    with (
        lk.serving.Server(folder, port=0, rest_port=0, queue_size=queue_size) as server,
        ExitStack() as stack,
    ):
        yield Harness(server, stack, monkeypatch)


@pytest.mark.parametrize("toy", [1], indirect=True)
def test_a_full_queue_refuses_and_the_client_tries_again(toy, monkeypatch):
    toy.occupy_small_workers()
    waiting = toy.call("waiting")
    wait_for(lambda: toy.queue.requests[SMALL] == SMALL.workers + 1)
    with (
        lk.serving.Client(toy.server.address, "toy", retries=0) as client,
        pytest.raises(ServingError, match=r"UNAVAILABLE.*queue of 1 .* is full.*send fewer"),
    ):
        client.run([b"refused"])
    assert toy.post("refused").getresponse().status == 503

    def make_room(pause):
        toy.gate.set()
        waiting.result()

    with lk.serving.Client(toy.server.address, "toy", retries=1) as client:
        monkeypatch.setattr("time.sleep", make_room)
        assert client.run([b"retried"])["length"] == [7]
    assert toy.begun[SMALL.workers :] == ["waiting", "retried"]


def test_rest_clients_that_leave_give_up_their_places(toy):
    toy.occupy_small_workers()
    connections = [toy.post("left") for _ in range(16)]
    wait_for(lambda: toy.queue.requests[SMALL] == SMALL.workers + 16)
    for connection in connections:
        connection.close()
    wait_for(lambda: toy.queue.requests[SMALL] == SMALL.workers)
    toy.gate.set()
    toy.assert_responsive()
    assert "left" not in toy.begun
    toy.wait_until_empty()


def test_a_call_that_is_cancelled_or_late_gives_up_its_place(toy):
    toy.occupy_small_workers()
    cancelled = toy.call("cancelled")
    wait_for(lambda: toy.queue.requests[SMALL] == SMALL.workers + 1)
    cancelled.cancel()
    with (
        lk.serving.Client(toy.server.address, "toy", timeout=0.3) as client,
        pytest.raises(ServingError, match=r"DEADLINE_EXCEEDED.*longer timeout"),
    ):
        client.predict(["late"])
    wait_for(lambda: toy.queue.requests[SMALL] == SMALL.workers)
    toy.gate.set()
    toy.assert_responsive()
    assert set(toy.begun) == {"wait", "abc", "ab"}


def test_large_calls_past_their_deadline_keep_no_worker(toy):
    calls = [toy.call("a" * ENDLESS, timeout=1) for _ in range(4)]
    assert {call.code() for call in calls} == {Code.DEADLINE_EXCEEDED}
    toy.assert_responsive()
    toy.wait_until_empty()


@pytest.mark.parametrize("protocol", ["gRPC", "REST"])
def test_a_run_is_interrupted_when_its_client_leaves_and_others_are_not(protocol, toy):
    text = "a" * ENDLESS
    leave = toy.call(text).cancel if protocol == "gRPC" else toy.post(text).close
    wait_for(lambda: toy.begun)
    behind, beside = toy.call(text + "a"), toy.call("wait")
    toy.assert_responsive()
    leave()
    assert behind.result().outputs["length"].float_val == [ENDLESS + 1]
    toy.gate.set()
    assert beside.result().outputs["length"].float_val == [4]
    toy.wait_until_empty()


def test_a_run_for_every_worker_can_be_interrupted_and_leaves_room_for_another(folder):
    model, outcomes = SessionModel(folder / "toy/1"), []
    verdicts = [Future() for _ in range(sum(lane.workers for lane in (SMALL, MEDIUM, LARGE)))]

    def run(text, abandoned):
        try:
            outcomes.append(model.run("serving_default", {"text": [text]}, (), abandoned)["length"])
        except tf.errors.OpError:
            outcomes.append("stopped")

    for abandoned in verdicts:
        threading.Thread(target=run, args=[b"a" * ENDLESS, abandoned], daemon=True).start()
    wait_for(lambda: all(abandoned._done_callbacks for abandoned in verdicts))
    threading.Thread(target=run, args=[b"ab", None], daemon=True).start()
    wait_for(lambda: outcomes)
    for abandoned in verdicts:
        abandoned.set_result(None)
    wait_for(lambda: len(outcomes) > len(verdicts))
    assert outcomes == [[2], *["stopped"] * len(verdicts)]


def test_a_run_that_is_abandoned_too_late_does_not_stop_a_later_one(folder):
    model = SessionModel(folder / "toy/1")
    for _ in range(20):
        abandoned = Future()
        assert model.run("serving_default", {"text": [b"ab"]}, (), abandoned)["length"] == [2]
        abandoned.set_result(None)


def test_68_large_requests_are_bounded_in_bytes_and_smaller_ones_pass(toy):
    text = "wait".ljust(10_000_000)
    room = LARGE.max_held_bytes // len(text)
    message = request([text], "toy").SerializeToString()
    send = toy.channel.unary_unary("/tensorflow.serving.PredictionService/Predict")
    calls = [send.future(message, timeout=120) for _ in range(room)]
    wait_for(lambda: toy.queue.requests[LARGE] == room or any(x.done() for x in calls))
    extra = [send.future(message, timeout=120) for _ in range(68 - room)]
    assert {(call.code(), "is full" in call.details()) for call in extra} == {
        (Code.UNAVAILABLE, True)
    }
    body = json.dumps({"inputs": [text]}).encode()
    for reply in (toy.post(body), toy.post(gzip.compress(body), **{"Content-Encoding": "gzip"})):
        reply = reply.getresponse()
        assert (reply.status, b"160 MiB is full" in reply.read()) == (503, True)
    assert toy.queue.held_bytes == room * len(message)

    toy.assert_responsive()
    assert toy.call("a" * MIB).result().outputs["length"].float_val == [MIB]
    toy.gate.set()
    assert {call.code() for call in calls} == {Code.OK}
    toy.wait_until_empty()


def test_small_requests_pass_a_full_lane_of_medium_ones(toy):
    calls = [toy.call("wait".ljust(100_000)) for _ in range(MEDIUM.workers + 64)]
    wait_for(lambda: toy.queue.requests[MEDIUM] == len(calls))
    toy.assert_responsive()


def test_80_slow_rest_uploads_hold_up_nothing_and_count_for_what_they_have_sent(toy):
    connections = [toy.post(b"{", **{"Content-Length": str(50 * MIB)}) for _ in range(80)]
    wait_for(lambda: toy.queue.held_bytes == 80)
    toy.assert_responsive()
    for connection in connections:
        connection.close()
    toy.wait_until_empty()


def test_an_upload_that_has_stalled_is_dropped(toy, monkeypatch):
    monkeypatch.setattr("legal_keras.serving.http_io.IDLE_SECONDS", 0.05)
    assert toy.post(b"{", **{"Content-Length": "9"}).getresponse().status == 408
    toy.wait_until_empty()


def test_80_slow_grpc_uploads_hold_up_nothing_and_only_a_few_go_on(toy, monkeypatch):
    def slowly():
        toy.gate.wait(120)
        yield request(["slow"], "toy").SerializeToString()

    send = toy.channel.stream_unary("/tensorflow.serving.PredictionService/Predict")
    with monkeypatch.context() as patch:
        patch.setattr(services, "_QUICK_UPLOAD_SECONDS", 0.01)
        calls = [send.future(slowly(), timeout=120) for _ in range(80)]
        wait_for(lambda: sum(call.done() for call in calls) == 72)
    toy.assert_responsive()
    toy.gate.set()
    assert sorted(call.code().name for call in calls) == ["OK"] * 8 + ["UNAVAILABLE"] * 72


def test_stopping_finishes_what_it_has_taken(toy):
    def is_refused():
        with pytest.raises(grpc.RpcError) as caught:
            predict(toy.server.address, request(name="other"))
        return caught.value.code() == Code.UNAVAILABLE

    over_grpc, over_rest = toy.call("wait"), toy.post("wait!")
    wait_for(lambda: len(toy.begun) == 2)
    stopping = toy.pool.submit(toy.server.stop, 120)
    wait_for(is_refused)
    toy.gate.set()
    assert over_grpc.result().outputs["length"].float_val == [4]
    assert json.load(over_rest.getresponse()) == {"outputs": [5]}
    stopping.result()


def test_stopping_interrupts_what_outlasts_the_grace(toy):
    over_rest = toy.post("a" * ENDLESS)
    wait_for(lambda: toy.begun)
    toy.server.stop(0)
    assert over_rest.getresponse().status == 503
    toy.wait_until_empty()
