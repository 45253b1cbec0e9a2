"""What a client may rely on, from the embedded server and from the stock one alike."""

import json
import shutil
import subprocess
import sys

import grpc
import pytest
from google.protobuf import descriptor_pool, json_format
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from tensorflow_serving.apis import (
    get_model_metadata_pb2,
    get_model_status_pb2,
    model_service_pb2_grpc,
    prediction_service_pb2_grpc,
)

import legal_keras as lk
from legal_keras.errors import ServingError

from ..samples import AWKWARD, JUDGMENT, ROOT, SENTENCE, assert_same_answers
from .support import predict, request

Code = grpc.StatusCode


@pytest.fixture
def address(either_server):
    return either_server.address


@pytest.fixture
def channel(address):
    with grpc.insecure_channel(address) as opened:
        yield opened


@pytest.mark.parametrize("texts", [[JUDGMENT * 4, "", AWKWARD, "a"], [""], ["a"], []])
def test_served_answers_are_the_local_ones(texts, address, preset):
    with lk.serving.Client(address, "indian_ner") as client:
        assert_same_answers(client.predict(texts), preset.predict(texts))


def test_a_5_mb_request_and_reply_pass(address):
    text = SENTENCE.replace("Penal", "Penal" + " " * 5_000_000)
    with lk.serving.Client(address, "indian_ner") as client:
        assert max(len(e.text) for e in client.predict([text])[0].entities) > 5_000_000


def test_the_reply_names_its_version_and_obeys_the_filter(address):
    reply = predict(address, request([SENTENCE], version={"value": 1}, output_filter=["texts"]))
    assert (reply.model_spec.name, reply.model_spec.version.value) == ("indian_ner", 1)
    assert list(reply.outputs) == ["texts"]
    assert reply.outputs["texts"].string_val == [b"Section 302", b"Indian Penal Code"]


def with_extra_input():
    message = request()
    message.inputs["more"].CopyFrom(message.inputs["text"])
    return message


REFUSALS = {
    "unknown model": (lambda: request(name="other"), Code.NOT_FOUND),
    "unknown version": (lambda: request(version={"value": 7}), Code.NOT_FOUND),
    "unknown signature": (lambda: request(signature_name="x"), Code.FAILED_PRECONDITION),
    "unknown label": (lambda: request(version_label="stable"), Code.INVALID_ARGUMENT),
    "missing input": (lambda: request(key="words"), Code.INVALID_ARGUMENT),
    "extra input": (with_extra_input, Code.INVALID_ARGUMENT),
    "wrong type": (lambda: request([1]), Code.INVALID_ARGUMENT),
    "wrong rank": (lambda: request([["a"]]), Code.INVALID_ARGUMENT),
    "bad filter": (lambda: request(output_filter=["x"]), Code.INVALID_ARGUMENT),
    "invalid UTF-8": (lambda: request([b"caf\xe9 \xff"]), Code.INVALID_ARGUMENT),
    "too long": (lambda: request(["a" * (lk.data.MAX_CHARACTERS + 1)]), Code.INVALID_ARGUMENT),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_bad_request_gets_its_status_and_the_server_goes_on(name, address):
    build, code = REFUSALS[name]
    with pytest.raises(grpc.RpcError) as caught:
        predict(address, build())
    assert caught.value.code() == code
    assert predict(address, request([SENTENCE])).outputs["count"].int_val == [2]


def test_metadata(channel):
    message = get_model_metadata_pb2.GetModelMetadataRequest(
        model_spec={"name": "indian_ner"}, metadata_field=["signature_def"]
    )
    reply = prediction_service_pb2_grpc.PredictionServiceStub(channel).GetModelMetadata(message)
    signatures = get_model_metadata_pb2.SignatureDefMap()
    assert reply.metadata["signature_def"].Unpack(signatures)
    assert list(signatures.signature_def["serving_default"].inputs) == ["text"]


def test_status(channel):
    def status(name):
        message = get_model_status_pb2.GetModelStatusRequest(model_spec={"name": name})
        return model_service_pb2_grpc.ModelServiceStub(channel).GetModelStatus(message)

    [version] = status("indian_ner").model_version_status
    assert (version.version, version.state) == (1, version.AVAILABLE)
    with pytest.raises(grpc.RpcError) as caught:
        status("other")
    assert caught.value.code() == Code.NOT_FOUND


def test_reflection_describes_the_services(channel):
    database = ProtoReflectionDescriptorDatabase(channel)
    names = {"tensorflow.serving.PredictionService", "tensorflow.serving.ModelService"}
    assert names <= set(database.get_services())
    services = map(descriptor_pool.DescriptorPool(database).FindServiceByName, names)
    methods = {method.name: method for service in services for method in service.methods}
    assert "model_spec" in methods["Predict"].input_type.fields_by_name
    assert "model_version_status" in methods["GetModelStatus"].output_type.fields_by_name


def test_the_clients_error_names_the_server_and_the_model(address):
    with pytest.raises(ServingError, match=f"{address}, model other: NOT_FOUND"):
        lk.serving.Client(address, "other").predict(["a"])


def test_the_bare_client(address):
    command = [sys.executable, ROOT / "serving/client.py", "--server", address, "", SENTENCE]
    rows = [line.split("\t") for line in subprocess.check_output(command, text=True).splitlines()]
    assert [[*row[:4], row[5]] for row in rows] == [
        ["1", "23", "34", "PROVISION", "Section 302"],
        ["1", "42", "59", "STATUTE", "Indian Penal Code"],
    ]


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="grpcurl is not on PATH")
def test_grpcurl_needs_no_proto_files(address):
    command = ["grpcurl", "-plaintext", "-d", "@", address]
    command.append("tensorflow.serving.PredictionService/Predict")
    body = json_format.MessageToJson(request([SENTENCE]))
    reply = json.loads(subprocess.check_output(command, input=body, text=True))
    assert reply["outputs"]["starts"]["int_val"] == [23, 42]
