import json
import time
from contextlib import closing
from http.client import HTTPConnection

import grpc
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

from legal_keras.saved_model.export import export_version


def export_toy(folder, step=tf.identity):
    """A model that gives each text's length, and exports in a moment."""

    @tf.function(
        input_signature=[{"text": tf.TensorSpec([None], tf.string, "text")}], autograph=False
    )
    def graph(inputs):
        return {"length": step(tf.cast(tf.strings.length(inputs["text"]), tf.float32))}

    return export_version(
        folder, graph.get_concrete_function(), [], [{"text": tf.constant(["a", "bc"])}]
    )


def request(texts=("a",), name="indian_ner", key="text", output_filter=(), **spec):
    message = predict_pb2.PredictRequest(
        model_spec={"name": name, **spec}, output_filter=output_filter
    )
    message.inputs[key].CopyFrom(tf.make_tensor_proto(texts))
    return message


def predict(address, message):
    with grpc.insecure_channel(address, [("grpc.max_receive_message_length", -1)]) as channel:
        stub = prediction_service_pb2_grpc.PredictionServiceStub(channel)
        return stub.Predict(message, timeout=120)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def rest(address, path, body=None, **options):
    """The status and the JSON of a GET or, with a body, of a POST."""
    with closing(HTTPConnection(address, timeout=120)) as connection:
        data = json.dumps(body).encode() if isinstance(body, dict | list) else body
        connection.request("GET" if body is None else "POST", f"/v1/models/{path}", data, **options)
        reply = connection.getresponse()
        return reply.status, json.load(reply)
