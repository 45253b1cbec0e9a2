"""The gRPC client."""

import random
import time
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
    grpc.StatusCode.UNAVAILABLE: (
        "is a server running there, with TLS only if the address has grpcs://? "
        "`legal-keras serve` starts one"
    ),
    grpc.StatusCode.NOT_FOUND: "`legal-keras export` adds a model to the server's folder",
    grpc.StatusCode.DEADLINE_EXCEEDED: "give the client a longer timeout",
    grpc.StatusCode.RESOURCE_EXHAUSTED: "send shorter texts",
}
# What gRPC says when it has no thread for a call; older versions say nothing. A message that is too
# large and a lack of memory are RESOURCE_EXHAUSTED too, in other words, and would only fail again.
_NO_FREE_THREAD = ("Server Threadpool Exhausted", "")
_THREADS_ADVICE = "or raise TensorFlow Serving's --grpc_max_threads"
_BUSY_ADVICE = "send fewer requests at once, or add servers"
_VERSION_ADVICE = (
    "a server keeps older versions only with `legal-keras serve --versions N`, "
    "or TensorFlow Serving's model_version_policy"
)

_TLS = "grpcs://"
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 8.0  # seconds
_JITTER = random.Random()  # the shared one may be seeded
_OPTIONS = [
    ("grpc.max_receive_message_length", -1),  # or a reply of more than 4 MB is refused
    ("grpc.lb_policy_name", "round_robin"),  # over all the addresses of a name
    ("grpc.initial_reconnect_backoff_ms", 100),  # a retry finds a server that has just come back
    ("grpc.max_reconnect_backoff_ms", 1000),
]


class Client:
    """Calls an exported model on TensorFlow Serving, or on `legal-keras serve`.

    It sends a long list as several requests, and threads may share it.

    Args:
        address: The server's gRPC `host:port`. Write `grpcs://host:port` for TLS.
        model: The model's name there.
        version: By default, the server's newest.
        timeout: The seconds to wait for each request, its retries included.
        retries: How often to try again when the server is down or busy: on UNAVAILABLE, and on
            the RESOURCE_EXHAUSTED of a server with no free thread. The pauses start at a quarter of
            a second, and double.
        credentials: For TLS with a private authority or a client's certificate, what
            `grpc.ssl_channel_credentials` gives.
    """

    def __init__(
        self,
        address: str,
        model: str,
        *,
        version: int | None = None,
        timeout: float = 600.0,
        retries: int = 4,
        credentials: grpc.ChannelCredentials | None = None,
    ) -> None:
        self.address = address
        self.model = model
        self.version = version
        self.timeout = timeout
        self.retries = retries
        if credentials or address.startswith(_TLS):
            credentials = credentials or grpc.ssl_channel_credentials()
            self._channel = grpc.secure_channel(address.removeprefix(_TLS), credentials, _OPTIONS)
        else:
            self._channel = grpc.insecure_channel(address, _OPTIONS)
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
        if self.version is not None:
            request.model_spec.version.value = self.version
        tensor = request.inputs[INPUT]
        tensor.dtype = tf.string.as_datatype_enum
        tensor.tensor_shape.dim.add(size=len(texts))
        tensor.string_val.extend(texts)
        place = f"{self.address}, model {self.model}"
        try:
            reply = self._send(request)
        except grpc.RpcError as error:
            cause = f"{error.code().name} ({' '.join((error.details() or '').split())})"
            advice = _BUSY_ADVICE if "is full" in cause else _ADVICE.get(error.code())
            if _has_no_free_thread(error):
                advice = f"{_BUSY_ADVICE}, {_THREADS_ADVICE}"
            if error.code() == grpc.StatusCode.NOT_FOUND and self.version is not None:
                advice = f"{advice}; {_VERSION_ADVICE}"
            raise ServingError(f"{place}: {cause}" + (f"; {advice}" if advice else "")) from error
        for names in (ENTITY_OUTPUTS, CHARGE_OUTPUTS):
            if names <= set(reply.outputs):
                return {name: tf.make_ndarray(reply.outputs[name]) for name in names}
        raise ServingError(
            f"{place}: not a model of entities or charges; it gives {sorted(reply.outputs)}"
        )

    def _send(self, request: Any) -> Any:
        deadline = time.monotonic() + self.timeout
        for attempt in range(self.retries):
            try:
                return self._service.Predict(request, timeout=deadline - time.monotonic())
            except grpc.RpcError as error:
                # Spread out, so that clients who were refused together do not return together.
                pause = min(_FIRST_PAUSE * 2**attempt, _LONGEST_PAUSE) * _JITTER.uniform(0.7, 1.3)
                is_late = time.monotonic() + pause >= deadline
                is_unavailable = error.code() == grpc.StatusCode.UNAVAILABLE
                if is_late or not (is_unavailable or _has_no_free_thread(error)):
                    raise
            time.sleep(pause)
        return self._service.Predict(request, timeout=deadline - time.monotonic())


def _has_no_free_thread(error: grpc.RpcError) -> bool:
    is_exhausted = error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    return bool(is_exhausted and (error.details() or "") in _NO_FREE_THREAD)
