"""The gRPC client."""

from collections.abc import Iterable
from typing import Any, Self

import grpc
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

from legal_keras.data.signature import (
    CHARGE_OUTPUTS,
    ENTITY_OUTPUTS,
    INPUT,
    SIGNATURE,
    Outputs,
    Text,
    answers,
    as_documents,
)
from legal_keras.errors import ServingError

_ADVICE = {
    grpc.StatusCode.UNAVAILABLE: "is a server running there? `legal-keras serve` starts one",
    grpc.StatusCode.NOT_FOUND: "`legal-keras export` adds a model to the server's folder",
    grpc.StatusCode.DEADLINE_EXCEEDED: "give the client a longer timeout",
}


class Client:
    """Calls an exported model on TensorFlow Serving, or on `legal-keras serve`.

    Args:
        address: The server's gRPC `host:port`. The connection is not encrypted.
        model: The model's name there.
        timeout: The seconds to wait for each request.
    """

    def __init__(self, address: str, model: str, *, timeout: float = 600.0) -> None:
        self.address = address
        self.model = model
        self.timeout = timeout
        # gRPC would otherwise refuse a reply of more than 4 MB.
        self._channel = grpc.insecure_channel(address, [("grpc.max_receive_message_length", -1)])
        self._service = prediction_service_pb2_grpc.PredictionServiceStub(self._channel)

    def predict(self, texts: Iterable[Text], *, top_k: int = 5) -> list[Any]:
        """The same objects as the model's own `predict`. Raises `ServingError` on a refusal.

        `top_k` is the length of a ranking of charges.
        """
        return answers(as_documents(texts), self._request, top_k)

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _request(self, texts: list[bytes]) -> Outputs:
        request = predict_pb2.PredictRequest()
        request.model_spec.name, request.model_spec.signature_name = self.model, SIGNATURE
        tensor = request.inputs[INPUT]
        tensor.dtype = tf.string.as_datatype_enum
        tensor.tensor_shape.dim.add(size=len(texts))
        tensor.string_val.extend(texts)
        place = f"{self.address}, model {self.model}"
        try:
            reply = self._service.Predict(request, timeout=self.timeout)
        except grpc.RpcError as error:
            cause = f"{error.code().name} ({' '.join((error.details() or '').split())})"
            advice = f"; {_ADVICE[error.code()]}" if error.code() in _ADVICE else ""
            raise ServingError(f"{place}: {cause}{advice}") from error
        for names in (ENTITY_OUTPUTS, CHARGE_OUTPUTS):
            if names <= set(reply.outputs):
                return {name: tf.make_ndarray(reply.outputs[name]) for name in names}
        raise ServingError(
            f"{place}: not a model of entities or charges; it gives {sorted(reply.outputs)}"
        )
