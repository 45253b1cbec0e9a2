"""The request handling that gRPC and REST share: version lookup, validation and running."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from tensorflow_serving.apis import get_model_metadata_pb2, get_model_status_pb2

from legal_keras.errors import first_line
from legal_keras.saved_model.session import SessionModel
from legal_keras.saved_model.signature import SIGNATURE, Outputs
from legal_keras.serving.repository import Repository, Servable
from legal_keras.serving.request_errors import Code, RequestError

_NOT_UTF8 = "Invalid formatting on input string"  # This is all that the UnicodeDecode op says.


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

    def run(
        self,
        inputs: Mapping[str, NDArray[Any]],
        abandoned: Future[None],
        output_filter: Sequence[str] = (),
    ) -> Outputs:
        """Runs the signature, and returns its outputs.

        Args:
            inputs: The value of each input.
            abandoned: The run is interrupted when this future is done.
            output_filter: The names of the outputs to return. If it is empty, all are returned.
        """
        known = self.signature.outputs
        if len(set(output_filter)) < len(output_filter) or not set(output_filter) <= set(known):
            problem = f"expected distinct outputs among {sorted(known)}, got {output_filter}"
            raise RequestError(Code.INVALID_ARGUMENT, first_line(problem))
        try:
            return self.model.run(self.name, inputs, output_filter, abandoned)
        except tf.errors.InvalidArgumentError as error:
            if _NOT_UTF8 in error.message:
                _check_utf8(inputs)
            # The stock server checks no shapes, so they matter only now that an op has failed.
            shaped = {name: self._fit_shape(name, values) for name, values in inputs.items()}
            if all(shaped[name] is inputs[name] for name in inputs):
                raise
        return self.model.run(self.name, shaped, output_filter, abandoned)

    def _fit_shape(self, name: str, values: NDArray[Any]) -> NDArray[Any]:
        """Returns an input in the signature's shape, if it lacks at most some last axes of 1."""
        shape = tf.TensorShape(self.signature.inputs[name].tensor_shape)
        if shape.is_compatible_with(values.shape):
            return values
        missing = shape.as_list()[values.ndim :]
        if set(missing) == {1} and shape[: values.ndim].is_compatible_with(values.shape):
            return values.reshape(*values.shape, *missing)
        problem = f"expected {name} to have the shape {shape}, got {values.shape}"
        raise RequestError(Code.INVALID_ARGUMENT, problem)


def _check_utf8(inputs: Mapping[str, NDArray[Any]]) -> None:
    """Raises a `RequestError` that points at the first string that is not UTF-8, if any."""
    for name, values in inputs.items():
        for index, value in np.ndenumerate(values) if values.dtype == object else ():
            try:
                value.decode()
            except UnicodeDecodeError as error:
                problem = f"{name}{list(index)} is not valid UTF-8 at byte {error.start:,}"
                raise RequestError(Code.INVALID_ARGUMENT, problem) from error


class Dispatcher:
    """Finds the model that a request names."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    def resolve(self, spec: Any) -> SignatureCall:
        """Returns the model version and the signature that a `ModelSpec` names."""
        return SignatureCall(*self._find_version(spec), spec.signature_name)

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
            status = {"error_code": failure.code, "error_message": failure.message}
            statuses.insert(0, {"version": version, "state": "END", "status": status})
        if spec.HasField("version"):
            statuses = [status for status in statuses if status["version"] == spec.version.value]
        if not statuses:
            raise RequestError(Code.NOT_FOUND, f"{spec.name} has no version {spec.version.value}")
        return get_model_status_pb2.GetModelStatusResponse(model_version_status=statuses)

    def _find_version(self, spec: Any) -> tuple[int, SessionModel]:
        """Returns the requested version and its model. The default is the newest version."""
        servable = self._find_servable(spec)
        models, failures = servable.models, servable.failures
        newest = max(models or failures, default=0)
        version = spec.version.value if spec.HasField("version") else newest
        if version in failures and version not in models:
            problem = f"version {version} of {spec.name} does not load: {failures[version].message}"
            raise RequestError(Code.NOT_FOUND, problem)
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
