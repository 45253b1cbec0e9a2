"""The embedded server's own behaviour."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import grpc
import keras
import numpy as np
import pytest
import tensorflow as tf
from grpc_health.v1 import health_pb2, health_pb2_grpc
from tensorflow_serving.apis import prediction_log_pb2

import legal_keras as lk
from legal_keras.errors import ServingError
from legal_keras.saved_model.session import WARM_UP_FILE
from legal_keras.serving.request_queue import MAX_REQUEST_BYTES

from .support import export_toy, predict, request, rest, wait_for


def test_versions_come_and_go_while_it_runs(tmp_path, caplog):
    def answer():
        reply = predict(server.address, request(["abc"], name="toy"))
        return reply.model_spec.version.value, reply.outputs["length"].float_val[0]

    with lk.serving.Server(tmp_path, port=0) as server:
        assert server.address.startswith("127.0.0.1:")
        export_toy(tmp_path / "toy")
        wait_for(lambda: server.models)
        assert answer() == (1, 3)

        (tmp_path / "toy/2").mkdir()
        (tmp_path / "toy/2/saved_model.pb").write_bytes(b"damaged")
        wait_for(lambda: "does not load" in caplog.text)
        assert answer() == (1, 3)

        export_toy(tmp_path / "toy", lambda length: 2 * length)
        wait_for(lambda: answer() == (3, 6))
        shutil.rmtree(tmp_path / "toy/3")
        wait_for(lambda: answer() == (1, 3))

        with pytest.raises(ServingError, match="it gives"):
            lk.serving.Client(server.address, "toy").predict(["a"])
    with pytest.raises(ServingError, match="is a server running there"):
        lk.serving.Client(server.address, "toy", retries=1).predict(["a"])


def test_a_broken_link_is_reported_and_other_models_load(tmp_path, caplog):
    (tmp_path / "a/1").mkdir(parents=True)
    (tmp_path / "a/1/saved_model.pb").symlink_to(tmp_path / "nowhere")
    export_toy(tmp_path / "toy")
    with lk.serving.Server(tmp_path, port=0) as server:
        assert server.models == {"toy": 1}
    assert caplog.text.count("a/1 does not load") == 1


def test_a_busy_port_and_a_missing_folder_are_named(server, tmp_path):
    with pytest.raises(ServingError, match="is it in use"):
        lk.serving.Server(tmp_path, port=int(server.address.split(":")[1]))
    with pytest.raises(ServingError, match="is it in use"):
        lk.serving.Server(tmp_path, port=0, rest_port=int(server.rest_address.split(":")[1]))
    with pytest.raises(ServingError, match="no such folder"):
        lk.serving.Server(tmp_path / "missing")


def test_a_shape_without_its_values_is_refused(server):
    message = request()
    message.inputs["text"].tensor_shape.dim[0].size = 10**10
    with pytest.raises(grpc.RpcError, match="1,000,000 elements"):
        predict(server.address, message)


def test_a_request_past_the_limit_is_refused(server):
    text = "a" * MAX_REQUEST_BYTES
    status, reply = rest(server.rest_address, "indian_ner:predict", {"inputs": [text]})
    assert (status, "67,108,864 bytes" in reply["error"]) == (413, True)
    with pytest.raises(grpc.RpcError, match="RESOURCE_EXHAUSTED"):
        predict(server.address, request([text]))


def test_older_versions_answer_if_they_are_kept_and_one_that_fails_its_warm_up_is_not(tmp_path):
    for factor in (1, 2, 3, 4):
        newest = export_toy(tmp_path / "模型", lambda length, factor=factor: factor * length)
    with tf.io.TFRecordWriter(str(newest / WARM_UP_FILE)) as writer:
        log = prediction_log_pb2.PredictionLog(predict_log={"request": request([1.0])})
        writer.write(log.SerializeToString())

    with lk.serving.Server(tmp_path, port=0, rest_port=0, versions=2) as server:
        paths = [quote("模型"), *(quote(f"模型/versions/{n}") for n in (1, 2, 3, 4))]
        replies = [rest(server.rest_address, f"{x}:predict", {"inputs": ["a"]}) for x in paths]
        assert [x.get("outputs", status) for status, x in replies] == [[3], 404, [2], [3], 404]
        states = rest(server.rest_address, paths[0])[1]["model_version_status"]
        assert [x["state"] for x in states] == ["END", "AVAILABLE", "AVAILABLE"]
        with pytest.raises(ServingError, match=r"NOT_FOUND.*versions \[2, 3\], not 1.*--versions"):
            lk.serving.Client(server.address, "模型", version=1).predict(["a"])


def test_health_follows_the_models_and_the_shutdown(tmp_path):
    def check(service=""):
        return stub.Check(health_pb2.HealthCheckRequest(service=service), timeout=60).status

    states = health_pb2.HealthCheckResponse
    with (
        lk.serving.Server(tmp_path, port=0) as server,
        grpc.insecure_channel(server.address) as channel,
        ThreadPoolExecutor() as pool,
    ):
        stub = health_pb2_grpc.HealthStub(channel)
        watch = stub.Watch(health_pb2.HealthCheckRequest(), timeout=60)
        assert next(watch).status == check() == states.NOT_SERVING
        export_toy(tmp_path / "toy")
        assert next(watch).status == check() == states.SERVING
        wait_for(lambda: check("tensorflow.serving.PredictionService") == states.SERVING)
        with pytest.raises(grpc.RpcError, match="NOT_FOUND"):
            check("other")
        pool.submit(server.stop, 120)
        assert [reply.status for reply in watch] == [states.NOT_SERVING]


def test_a_last_axis_of_one_may_be_left_out(tmp_path):
    dense = keras.layers.Dense(1, kernel_initializer=keras.initializers.Constant(3))
    model = keras.Sequential([keras.Input((1,)), dense])
    lk.export(model, tmp_path / "triple", example=np.ones((2, 1), "float32"))
    with lk.serving.Server(tmp_path, port=0, rest_port=0) as server:
        for rows in ([1.0, 2.0], [[1.0], [2.0]]):
            reply = rest(server.rest_address, "triple:predict", {"instances": rows})
            assert reply == (200, {"predictions": [[3], [6]]})
        reply = predict(server.address, request([1.0, 2.0], "triple", "input_0"))
        assert reply.outputs["output_0"].float_val == [3, 6]
        status, reply = rest(server.rest_address, "triple:predict", {"instances": [[1.0, 2.0]]})
        assert (status, "(1, 2)" in reply["error"]) == (400, True)


def test_shapes_are_left_to_the_ops_as_on_the_stock_server(tmp_path):
    module = tf.Module()
    module.halve = tf.function(lambda x: x / 2, [tf.TensorSpec((None, 1))], autograph=False)
    tf.saved_model.save(module, tmp_path / "halve/1", module.halve)
    with lk.serving.Server(tmp_path, port=0, rest_port=0) as server:
        for rows in ([1.0, 2.0], [[1.0], [2.0]], [[1.0, 2.0]]):
            reply = rest(server.rest_address, "halve:predict", {"instances": rows})
            assert reply == (200, {"predictions": (np.array(rows) / 2).tolist()})
