"""The request handling that gRPC and REST share: version lookup, validation and queueing."""

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
import tensorflow as tf
from tensorflow_serving.apis import get_model_metadata_pb2, get_model_status_pb2

from legal_keras.errors import first_line
from legal_keras.saved_model.session import SessionModel
from legal_keras.saved_model.signature import SIGNATURE, Outputs
from legal_keras.serving.repository import Repository, Servable

Code = grpc.StatusCode
_CODES_BY_NUMBER = {code.value[0]: code for code in Code}  # TensorFlow uses gRPC's error numbers.

MAX_REQUEST_BYTES = 64 * 2**20
WORKERS = 4


class RequestError(Exception):
    """Raised to reject a request, with the status `code` that TensorFlow Serving would return."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code


class SignatureCall:
    """The target of a request: one signature of one version of a model.

    Attributes:
        version: The model's version.
        model: The loaded model.
        name: The signature's name.
        signature: Its `SignatureDef`.
    """

    def __init__(self, version: int, model: SessionModel, signature_name: str) -> None:
        self.version, self.model, self.name = version, model, signature_name or SIGNATURE
        if self.name not in model.signatures:
            problem = f'Serving signature key "{self.name[:100]}" not found'
            raise RequestError(Code.FAILED_PRECONDITION, problem)
        self.signature = model.signatures[self.name]

    def check_input_names(self, names: Mapping[str, Any]) -> None:
        """Raises `RequestError` unless the keys of `names` are exactly the signature's inputs."""
        if set(names) != set(self.signature.inputs):
            problem = f"expected the inputs {sorted(self.signature.inputs)}, got {sorted(names)}"
            raise RequestError(Code.INVALID_ARGUMENT, first_line(problem))


class Dispatcher:
    """Runs up to `WORKERS` requests at once, queues `queue_size` more, and rejects the rest."""

    def __init__(self, repository: Repository, queue_size: int) -> None:
        self._repository, self._queue_size = repository, queue_size
        self._slots = threading.Semaphore(WORKERS + queue_size)
        self._workers = ThreadPoolExecutor(WORKERS)

    def close(self) -> None:
        """Stops the workers, and cancels the requests that are still queued."""
        self._workers.shutdown(wait=False, cancel_futures=True)

    def resolve(self, spec: Any) -> SignatureCall:
        """Returns the model version and the signature that a `ModelSpec` names."""
        return SignatureCall(*self._find_version(spec), spec.signature_name)

    def predict(
        self,
        call: SignatureCall,
        inputs: Mapping[str, Any],
        output_filter: Sequence[str] = (),
        is_client_waiting: Callable[[], bool] = lambda: True,
    ) -> Outputs:
        """Queues a prediction, waits for it to run, and returns its outputs.

        Args:
            call: The signature to run.
            inputs: The value of each input.
            output_filter: The names of the outputs to return. If it is empty, all are returned.
            is_client_waiting: It is called when the request's turn comes. If it returns False, the
                model is not run.

        Raises:
            RequestError: If the request is invalid, the queue is full or the model fails.
        """
        known = call.signature.outputs
        if len(set(output_filter)) < len(output_filter) or not set(output_filter) <= set(known):
            problem = f"expected distinct outputs among {sorted(known)}, got {output_filter}"
            raise RequestError(Code.INVALID_ARGUMENT, first_line(problem))

        def run() -> Outputs:
            if not is_client_waiting():
                raise RequestError(Code.DEADLINE_EXCEEDED, "the client gave up while it waited")
            return call.model.run(call.name, inputs, output_filter)

        if not self._slots.acquire(blocking=False):
            problem = f"the server's queue of {self._queue_size} requests is full"
            raise RequestError(Code.UNAVAILABLE, problem)
        try:
            return self._workers.submit(run).result()
        except ValueError as error:
            raise RequestError(Code.INVALID_ARGUMENT, first_line(error)) from error
        except tf.errors.OpError as error:
            raise RequestError(
                _CODES_BY_NUMBER[error.error_code], first_line(error.message)
            ) from error
        finally:
            self._slots.release()

    def metadata(self, spec: Any) -> tuple[Any, Any]:
        """Returns the `ModelSpec` of the version that would answer, and its `SignatureDefMap`."""
        version, model = self._find_version(spec)
        signatures = get_model_metadata_pb2.SignatureDefMap(signature_def=model.signatures)
        return type(spec)(name=spec.name, version={"value": version}), signatures

    def status(self, spec: Any) -> Any:
        """Returns a `GetModelStatusResponse` for a model's loaded and failed versions."""
        servable = self._find_servable(spec)
        statuses = [{"version": n, "state": "AVAILABLE", "status": {}} for n in servable.models]
        for version, failure in servable.failures.items():
            status = {"error_code": "UNKNOWN", "error_message": failure.message}
            statuses.insert(0, {"version": version, "state": "END", "status": status})
        if spec.HasField("version"):
            statuses = [status for status in statuses if status["version"] == spec.version.value]
        if not statuses:
            raise RequestError(Code.NOT_FOUND, f"{spec.name} has no version {spec.version.value}")
        return get_model_status_pb2.GetModelStatusResponse(model_version_status=statuses)

    def _find_version(self, spec: Any) -> tuple[int, SessionModel]:
        """Returns the requested version and its model. The default is the newest version."""
        models = self._find_servable(spec).models
        if not models:
            problem = f"no version of {spec.name} loads; see the server's log"
            raise RequestError(Code.NOT_FOUND, problem)
        version = spec.version.value if spec.HasField("version") else max(models)
        if version not in models:
            problem = f"{spec.name} is served at the versions {sorted(models)}, not {version}"
            raise RequestError(Code.NOT_FOUND, problem)
        return version, models[version]

    def _find_servable(self, spec: Any) -> Servable:
        servables = self._repository.servables
        if not spec.name:
            raise RequestError(Code.INVALID_ARGUMENT, "the request names no model")
        if spec.name not in servables:
            problem = f"no model named {spec.name[:100]}; the server has {sorted(servables)}"
            raise RequestError(Code.NOT_FOUND, problem)
        if spec.version_label:
            problem = f"unknown version label {spec.version_label[:100]}"
            raise RequestError(Code.INVALID_ARGUMENT, problem)
        return servables[spec.name]
