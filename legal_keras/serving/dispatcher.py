"""What gRPC and REST share: finding a version, checking a request, and its wait for a turn."""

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
_CODES = {code.value[0]: code for code in Code}  # TensorFlow numbers its errors as gRPC does

MAX_REQUEST_BYTES = 64 * 2**20
WORKERS = 4


class RefusalError(Exception):
    """A request is not answered, and TensorFlow Serving would give this status."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code


class Call:
    """The signature that a `ModelSpec` names, in one version of its model."""

    def __init__(self, version: int, model: SessionModel, signature_name: str) -> None:
        self.version, self.model, self.name = version, model, signature_name or SIGNATURE
        if self.name not in model.signatures:
            problem = f'Serving signature key "{self.name[:100]}" not found'
            raise RefusalError(Code.FAILED_PRECONDITION, problem)
        self.signature = model.signatures[self.name]

    def expect_inputs(self, names: Mapping[str, Any]) -> None:
        if set(names) != set(self.signature.inputs):
            problem = f"expected the inputs {sorted(self.signature.inputs)}, got {sorted(names)}"
            raise RefusalError(Code.INVALID_ARGUMENT, first_line(problem))


class Dispatcher:
    """Runs a few requests at once, lets `queue_size` more wait in order, and refuses the rest."""

    def __init__(self, repository: Repository, queue_size: int) -> None:
        self._repository, self._queue_size = repository, queue_size
        self._places = threading.Semaphore(WORKERS + queue_size)
        self._workers = ThreadPoolExecutor(WORKERS)

    def close(self) -> None:
        self._workers.shutdown(wait=False, cancel_futures=True)

    def call_for(self, spec: Any) -> Call:
        return Call(*self._loaded(spec), spec.signature_name)

    def predict(
        self,
        call: Call,
        inputs: Mapping[str, Any],
        wanted: Sequence[str] = (),
        is_awaited: Callable[[], bool] = lambda: True,
    ) -> Outputs:
        known = call.signature.outputs
        if len(set(wanted)) < len(wanted) or not set(wanted) <= set(known):
            problem = f"expected distinct outputs among {sorted(known)}, got {wanted}"
            raise RefusalError(Code.INVALID_ARGUMENT, first_line(problem))

        def run() -> Outputs:
            if not is_awaited():
                raise RefusalError(Code.DEADLINE_EXCEEDED, "the client gave up while it waited")
            return call.model.run(call.name, inputs, wanted)

        if not self._places.acquire(blocking=False):
            problem = f"the server's queue of {self._queue_size} requests is full"
            raise RefusalError(Code.UNAVAILABLE, problem)
        try:
            return self._workers.submit(run).result()
        except ValueError as error:
            raise RefusalError(Code.INVALID_ARGUMENT, first_line(error)) from error
        except tf.errors.OpError as error:
            raise RefusalError(_CODES[error.error_code], first_line(error.message)) from error
        finally:
            self._places.release()

    def metadata(self, spec: Any) -> tuple[Any, Any]:
        """The `ModelSpec` that answers, and its `SignatureDefMap`."""
        version, model = self._loaded(spec)
        signatures = get_model_metadata_pb2.SignatureDefMap(signature_def=model.signatures)
        return type(spec)(name=spec.name, version={"value": version}), signatures

    def status(self, spec: Any) -> Any:
        servable = self._servable(spec)
        statuses = [{"version": n, "state": "AVAILABLE", "status": {}} for n in servable.models]
        for version, failure in servable.failures.items():
            status = {"error_code": "UNKNOWN", "error_message": failure.message}
            statuses.insert(0, {"version": version, "state": "END", "status": status})
        if spec.HasField("version"):
            statuses = [status for status in statuses if status["version"] == spec.version.value]
        if not statuses:
            raise RefusalError(Code.NOT_FOUND, f"{spec.name} has no version {spec.version.value}")
        return get_model_status_pb2.GetModelStatusResponse(model_version_status=statuses)

    def _loaded(self, spec: Any) -> tuple[int, SessionModel]:
        models = self._servable(spec).models
        if not models:
            problem = f"no version of {spec.name} loads; see the server's log"
            raise RefusalError(Code.NOT_FOUND, problem)
        version = spec.version.value if spec.HasField("version") else max(models)
        if version not in models:
            problem = f"{spec.name} is served at the versions {sorted(models)}, not {version}"
            raise RefusalError(Code.NOT_FOUND, problem)
        return version, models[version]

    def _servable(self, spec: Any) -> Servable:
        servables = self._repository.servables
        if not spec.name:
            raise RefusalError(Code.INVALID_ARGUMENT, "the request names no model")
        if spec.name not in servables:
            problem = f"no model named {spec.name[:100]}; the server has {sorted(servables)}"
            raise RefusalError(Code.NOT_FOUND, problem)
        if spec.version_label:
            problem = f"unknown version label {spec.version_label[:100]}"
            raise RefusalError(Code.INVALID_ARGUMENT, problem)
        return servables[spec.name]
