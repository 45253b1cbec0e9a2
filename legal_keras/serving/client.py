"""The gRPC client."""

import random
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

import grpc
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from tensorflow_serving.apis import (
    get_model_metadata_pb2,
    model_pb2,
    predict_pb2,
    prediction_service_pb2_grpc,
)

from legal_keras import catalog
from legal_keras.data.batching import run_in_halves
from legal_keras.data.cases import DEFAULT_TOP_K
from legal_keras.data.defendants import defendants_of
from legal_keras.data.records import Document
from legal_keras.display import Answers, with_progress
from legal_keras.errors import InputError, ServingError
from legal_keras.saved_model.signature import (
    DEFENDANTS,
    INPUT,
    MAX_INPUT_ELEMENTS,
    MAX_REQUEST_ROWS,
    SIGNATURE,
    TASK_PREFIX,
    NamesByText,
    Outputs,
    Text,
    as_documents,
    broken_limit,
    encode_inputs,
    request_batches,
)
from legal_keras.saved_model.tensors import as_input, flatten, input_name, unflatten

_ADVICE = {
    grpc.StatusCode.UNAVAILABLE: (
        "is a server running there, with TLS only if the address has grpcs://? Give its gRPC "
        "HOST:PORT, without http://. `legal-keras serve` starts one"
    ),
    grpc.StatusCode.NOT_FOUND: "`legal-keras export` adds a model to the server's folder",
    grpc.StatusCode.DEADLINE_EXCEEDED: "give the client a longer timeout",
    grpc.StatusCode.RESOURCE_EXHAUSTED: "send shorter texts",
}
# What gRPC says when it has no thread for a call; older versions say nothing. A message that is too
# large and a lack of memory are RESOURCE_EXHAUSTED too, in other words, and would only fail again.
_NO_FREE_THREAD = ("Server Threadpool Exhausted", "")
_THREADS_ADVICE = "or raise TensorFlow Serving's --grpc_max_threads"
_METHOD_REFUSED = (grpc.StatusCode.UNIMPLEMENTED, grpc.StatusCode.PERMISSION_DENIED)
_NO_SUCH_SIGNATURE = grpc.StatusCode.FAILED_PRECONDITION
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
        task: The name of the task that `predict` is to expect, such as "entities". A model of
            another task is then an error. By default the client finds the task from the export.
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
        task: str | None = None,
    ) -> None:
        self.address = address
        self.model = model
        self.version = version
        self.timeout = timeout
        self.retries = retries
        self._task = None if task is None else catalog.get_task(task)
        self._named_tasks: dict[int, str | None] = {}  # for each version that has been asked
        self._task_with_defendants: catalog.TaskSpec | None = None  # once a reply has shown it
        if credentials or address.startswith(_TLS):
            credentials = credentials or grpc.ssl_channel_credentials()
            self._channel = grpc.secure_channel(address.removeprefix(_TLS), credentials, _OPTIONS)
        else:
            self._channel = grpc.insecure_channel(address, _OPTIONS)
        self._service = prediction_service_pb2_grpc.PredictionServiceStub(self._channel)

    def predict(
        self,
        texts: Iterable[Text],
        *,
        defendants: NamesByText | None = None,
        top_k: int = DEFAULT_TOP_K,
        **options: Any,
    ) -> list[Any]:
        """Returns the same objects as the `predict` of the task that was exported.

        Args:
            texts: Strings, documents, cases, or rows such as `{"text": ..., "defendants": [...]}`.
            defendants: For a charge model, the defendants' names for each text, or None for a
                text's own. A text with no names has them found in its facts.
            top_k: The length of a ranking, for a task that gives one.
            **options: Any other arguments of that `predict`.

        Raises:
            ServingError: If the server cannot be reached, or refuses.
        """
        documents = as_documents(texts)
        if defendants is not None or any(map(defendants_of, documents)):
            documents = self._task_for_names().documents(documents, defendants)
        answers: list[Any] = Answers()
        for batch in with_progress(request_batches(documents)):
            for part, reply in run_in_halves(self._predict_texts, batch, _is_over_a_limit):
                task = self._task_of(reply)
                own = task.applicable(top_k=top_k)
                answers += task.read_answers(part, _arrays(reply), **own, **options)
        return answers

    def run(self, inputs: Any) -> Any:
        """Returns what `model.predict(inputs)` gives, for a model that `legal_keras.export` wrote.

        Args:
            inputs: An array, or a list or a dict of arrays, as the export's example was. They are
                cast to the signature's types, unless an integer type would change a value. Many
                rows are sent as several requests.

        Returns:
            An array, or a list or a dict of arrays, as the model's outputs are.
        """
        arrays = _as_signature_inputs(inputs, self._signature().inputs, self._place)
        rows = len(next(iter(arrays.values())))
        widest_row = max(array[:1].size for array in arrays.values())
        step = int(np.clip(MAX_INPUT_ELEMENTS // max(widest_row, 1), 1, MAX_REQUEST_ROWS))
        replies = [
            _arrays(self._predict({name: x[start : start + step] for name, x in arrays.items()}))
            for start in range(0, max(rows, 1), step)
        ]
        for name in replies[0]:
            if len({reply[name].shape[1:] for reply in replies}) > 1:
                raise ServingError(
                    f"{self._place}: the shape of {name} depends on the batch, so the replies "
                    f"cannot be joined; call `run` with {step} rows at a time"
                )
        outputs = {name: np.concatenate([x[name] for x in replies]) for name in replies[0]}
        return unflatten(outputs, "output")

    def close(self) -> None:
        """Closes the connection. The end of a `with` block does so too."""
        self._channel.close()

    def __repr__(self) -> str:
        version = "" if self.version is None else f", version={self.version}"
        return f"Client({self.address!r}, {self.model!r}{version})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def _place(self) -> str:
        return f"{self.address}, model {self.model}"

    def _model_spec(self, signature: str = SIGNATURE) -> Any:
        spec = model_pb2.ModelSpec(name=self.model, signature_name=signature)
        if self.version is not None:
            spec.version.value = self.version
        return spec

    def _task_for_names(self) -> catalog.TaskSpec:
        """Returns the model's task, which says whether to send any names. It may have to ask."""
        task = self._task or self._task_with_defendants
        task = task or self._task_of(self._predict_texts([Document("")]))
        self._task_with_defendants = task if task.reads_defendants else None
        return task

    def _task_of(self, reply: Any) -> catalog.TaskSpec:
        """Returns the task that has a reply's outputs. If several do, the export names its own."""
        outputs = set(reply.outputs)
        matching = [task for task in catalog.tasks().values() if task.outputs <= outputs]
        if not matching:
            raise ServingError(
                f"{self._place}: does not predict {' or '.join(catalog.tasks())}; it gives "
                f"{sorted(outputs)}, which `Client.run` returns as arrays"
            )
        # An export of the first release names no task, and its task is the first in the catalog.
        found = max(matching, key=lambda task: len(task.outputs))
        if len(matching) > 1 and (name := self._named_task(reply.model_spec.version.value)):
            found = catalog.get_task(name)
        (self._task or found).expect(found, self.model)
        return found

    def _named_task(self, version: int) -> str | None:
        """Returns the task that a version's export names, and asks the server only once."""
        if version not in self._named_tasks:
            # The request names no version of its own, since that one may just have been unloaded.
            try:
                version, signatures = self._metadata()
            except ServingError as error:
                if _status_code(error) not in _METHOD_REFUSED:
                    raise
                # A gateway may pass on nothing but Predict. Then the caller's word stands.
                signatures = {TASK_PREFIX + self._task.name: None} if self._task else {}
            names = (x.removeprefix(TASK_PREFIX) for x in signatures if x.startswith(TASK_PREFIX))
            self._named_tasks[version] = next(names, None)
        return self._named_tasks[version]

    def _predict_texts(self, documents: list[Document]) -> Any:
        inputs = {name: np.array(x, object) for name, x in encode_inputs(documents).items()}
        signature = DEFENDANTS if DEFENDANTS in inputs else SIGNATURE
        try:
            return self._predict(inputs, signature)
        except ServingError as error:
            if signature == DEFENDANTS and _status_code(error) == _NO_SUCH_SIGNATURE:
                self._task_of(self._predict_texts([Document("")]))  # It may be of another task.
                raise ServingError(
                    f"{self._place}: this export is too old to take defendants' names; export the "
                    "model again with `legal-keras export`, or send the texts alone"
                ) from error
            is_invalid = _status_code(error) == grpc.StatusCode.INVALID_ARGUMENT
            if is_invalid and INPUT not in self._signature().inputs:
                raise ServingError(
                    f"{self._place}: it takes tensors, not text; call `Client.run`"
                ) from error
            raise

    def _predict(self, inputs: Mapping[str, NDArray[Any]], signature: str = SIGNATURE) -> Any:
        request = predict_pb2.PredictRequest(model_spec=self._model_spec(signature))
        for name, array in inputs.items():
            dtype = tf.string if array.dtype == object else None
            request.inputs[name].CopyFrom(tf.make_tensor_proto(array, dtype))
        return self._call(self._service.Predict, request)

    def _signature(self) -> Any:
        _, signatures = self._metadata()
        if SIGNATURE not in signatures:
            raise ServingError(f"{self._place}: it has no signature named {SIGNATURE}")
        return signatures[SIGNATURE]

    def _metadata(self) -> tuple[int, Mapping[str, Any]]:
        """Returns the number of the version that answers now, and its signatures by name."""
        request = get_model_metadata_pb2.GetModelMetadataRequest(
            model_spec=self._model_spec(), metadata_field=["signature_def"]
        )
        signatures = get_model_metadata_pb2.SignatureDefMap()
        reply = self._call(self._service.GetModelMetadata, request)
        reply.metadata["signature_def"].Unpack(signatures)
        return int(reply.model_spec.version.value), signatures.signature_def

    def _call(self, method: Callable[..., Any], request: Any) -> Any:
        """Returns the reply, or raises a `ServingError` that gives the cause and some advice."""
        try:
            return self._call_with_retries(method, request)
        except grpc.RpcError as error:
            cause = f"{error.code().name} ({' '.join((error.details() or '').split())})"
            advice = _BUSY_ADVICE if "is full" in cause else _ADVICE.get(error.code())
            if _has_no_free_thread(error):
                advice = f"{_BUSY_ADVICE}, {_THREADS_ADVICE}"
            if error.code() == grpc.StatusCode.NOT_FOUND and self.version is not None:
                advice = f"{advice}; {_VERSION_ADVICE}"
            message = f"{self._place}: {cause}" + (f"; {advice}" if advice else "")
            raise ServingError(message) from error

    def _call_with_retries(self, method: Callable[..., Any], request: Any) -> Any:
        # gRPC's own retry policy stops at five attempts whatever it is told, and sees only the
        # status code, so it cannot tell a busy server from a request that is too large.
        deadline = time.monotonic() + self.timeout
        for attempt in range(self.retries):
            try:
                return method(request, timeout=deadline - time.monotonic())
            except grpc.RpcError as error:
                # The jitter keeps clients that were refused together from returning together.
                pause = min(_FIRST_PAUSE * 2**attempt, _LONGEST_PAUSE) * _JITTER.uniform(0.7, 1.3)
                is_late = time.monotonic() + pause >= deadline
                is_unavailable = error.code() == grpc.StatusCode.UNAVAILABLE
                if is_late or not (is_unavailable or _has_no_free_thread(error)):
                    raise
            time.sleep(pause)
        return method(request, timeout=deadline - time.monotonic())


def _arrays(reply: Any) -> Outputs:
    return {name: tf.make_ndarray(tensor) for name, tensor in reply.outputs.items()}


def _as_signature_inputs(inputs: Any, expected: Any, place: str) -> dict[str, NDArray[Any]]:
    """Returns a user's arrays under the signature's names and types, or raises an `InputError`."""
    given = {input_name(name): values for name, values in flatten(inputs, "input").items()}
    if len(given) == len(expected) == 1:  # a lone input needs no name
        given = dict(zip(expected, given.values(), strict=True))
    if set(given) != set(expected):
        raise InputError(
            f"{place}: expected the inputs {sorted(expected)}, in the same kind of list or dict as "
            f"the export's example; got {sorted(given)}"
        )
    arrays = {}
    for name, values in given.items():
        spec = tf.TensorSpec(expected[name].tensor_shape, tf.as_dtype(expected[name].dtype))
        try:
            arrays[name] = as_input(name, values, spec)
        except ValueError as error:
            raise InputError(f"{place}: {error}") from error
    if len({len(array) for array in arrays.values()}) > 1:
        rows = {name: len(array) for name, array in arrays.items()}
        raise InputError(f"{place}: expected the same number of rows in each input, got {rows}")
    return arrays


def _status_code(error: ServingError) -> grpc.StatusCode | None:
    return getattr(error.__cause__, "code", lambda: None)()


def _is_over_a_limit(error: Exception) -> bool:
    """Returns whether the graph itself refused a request, as it does for too many defendants."""
    return isinstance(error, ServingError) and broken_limit(str(error)) is not None


def _has_no_free_thread(error: grpc.RpcError) -> bool:
    is_exhausted = error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    return bool(is_exhausted and (error.details() or "") in _NO_FREE_THREAD)
