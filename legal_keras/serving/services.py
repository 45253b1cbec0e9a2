"""TensorFlow Serving's two gRPC services, with its status codes."""

import math
from typing import Any

import grpc
import tensorflow as tf
from tensorflow_serving.apis import (
    get_model_metadata_pb2,
    get_model_status_pb2,
    model_service_pb2_grpc,
    predict_pb2,
    prediction_service_pb2_grpc,
)

from legal_keras.data.signature import SIGNATURE
from legal_keras.errors import first_line
from legal_keras.serving.repository import Repository, Servable

Code = grpc.StatusCode
_CODES = {code.value[0]: code for code in Code}  # TensorFlow numbers its errors as gRPC does

# A tensor may name a shape and leave its values to be repeated, so its bytes do not bound it.
MAX_INPUT_ELEMENTS = 1_000_000


class PredictionService(prediction_service_pb2_grpc.PredictionServiceServicer):
    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    def Predict(self, request: Any, context: Any) -> Any:  # noqa: N802
        version, model = self._loaded(request.model_spec, context)
        name = request.model_spec.signature_name or SIGNATURE
        if name not in model.signatures:
            context.abort(Code.FAILED_PRECONDITION, f'Serving signature key "{name}" not found')
        signature = model.signatures[name]
        wanted = list(request.output_filter)
        if len(set(wanted)) < len(wanted) or not set(wanted) <= set(signature.outputs):
            problem = f"expected distinct outputs among {sorted(signature.outputs)}, got {wanted}"
            context.abort(Code.INVALID_ARGUMENT, problem)
        try:
            outputs = model.run(name, _inputs(request, signature), wanted)
        except ValueError as error:
            context.abort(Code.INVALID_ARGUMENT, first_line(error))
        except tf.errors.OpError as error:
            context.abort(_CODES[error.error_code], first_line(error.message))

        reply = predict_pb2.PredictResponse()
        reply.model_spec.name, reply.model_spec.signature_name = request.model_spec.name, name
        reply.model_spec.version.value = version
        for key, values in outputs.items():
            _fill(reply.outputs[key], values, signature.outputs[key].dtype)
        return reply

    def GetModelMetadata(self, request: Any, context: Any) -> Any:  # noqa: N802
        if set(request.metadata_field) != {"signature_def"}:
            context.abort(Code.INVALID_ARGUMENT, 'expected the metadata_field "signature_def"')
        version, model = self._loaded(request.model_spec, context)
        reply = get_model_metadata_pb2.GetModelMetadataResponse()
        reply.model_spec.name, reply.model_spec.version.value = request.model_spec.name, version
        signatures = get_model_metadata_pb2.SignatureDefMap(signature_def=model.signatures)
        reply.metadata["signature_def"].Pack(signatures)
        return reply

    def _loaded(self, spec: Any, context: Any) -> tuple[Any, Any]:
        servable = _find(self._repository, spec, context)
        if servable.model is None:
            context.abort(Code.NOT_FOUND, f"no version of {spec.name} loads; see the server's log")
        if spec.HasField("version") and spec.version.value != servable.version:
            problem = f"{spec.name} is served at version {servable.version} alone"
            context.abort(Code.NOT_FOUND, problem)
        return servable.version, servable.model


class ModelService(model_service_pb2_grpc.ModelServiceServicer):
    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    def GetModelStatus(self, request: Any, context: Any) -> Any:  # noqa: N802
        spec = request.model_spec
        servable = _find(self._repository, spec, context)
        statuses = [
            {
                "version": version,
                "state": "END",
                "status": {"error_code": "UNKNOWN", "error_message": failure.message},
            }
            for version, failure in servable.failures.items()
        ]
        if servable.model is not None:
            statuses.append({"version": servable.version, "state": "AVAILABLE", "status": {}})
        if spec.HasField("version"):
            statuses = [status for status in statuses if status["version"] == spec.version.value]
        if not statuses:
            context.abort(Code.NOT_FOUND, f"{spec.name} has no version {spec.version.value}")
        return get_model_status_pb2.GetModelStatusResponse(model_version_status=statuses)


def _find(repository: Repository, spec: Any, context: Any) -> Servable:
    servables = repository.servables
    if not spec.name:
        context.abort(Code.INVALID_ARGUMENT, "the request names no model")
    if spec.name not in servables:
        problem = f"no model named {spec.name[:100]}; the server has {sorted(servables)}"
        context.abort(Code.NOT_FOUND, problem)
    if spec.version_label:
        context.abort(Code.INVALID_ARGUMENT, f"unknown version label {spec.version_label[:100]}")
    return servables[spec.name]


def _inputs(request: Any, signature: Any) -> dict[str, Any]:
    if set(request.inputs) != set(signature.inputs):
        raise ValueError(
            f"expected the inputs {sorted(signature.inputs)}, got {sorted(request.inputs)}"
        )
    for name, tensor in request.inputs.items():
        dtype, shape = signature.inputs[name].dtype, [dim.size for dim in tensor.tensor_shape.dim]
        if tensor.dtype != dtype:
            raise ValueError(f"expected {name} to have the type {tf.as_dtype(dtype).name}")
        if min(shape, default=0) < 0 or math.prod(shape) > MAX_INPUT_ELEMENTS:
            raise ValueError(
                f"{name} may have {MAX_INPUT_ELEMENTS:,} elements; its shape is {shape}"
            )
        if dtype == tf.string and len(tensor.string_val) != math.prod(shape):
            raise ValueError(f"{name} has the shape {shape}, but {len(tensor.string_val)} strings")
    return {name: tf.make_ndarray(tensor) for name, tensor in request.inputs.items()}


def _fill(tensor: Any, values: Any, dtype: int) -> None:
    """The stock server replies in the typed fields, and clients in other languages read those."""
    fields = {
        tf.string: "string_val",
        tf.int32: "int_val",
        tf.int64: "int64_val",
        tf.float32: "float_val",
        tf.float64: "double_val",
        tf.bool: "bool_val",
    }
    field = fields.get(tf.as_dtype(dtype))
    if field is None or not getattr(values, "ndim", 0):
        tensor.CopyFrom(tf.make_tensor_proto(values, dtype))
    else:
        tensor.dtype = dtype
        tensor.tensor_shape.CopyFrom(tf.TensorShape(values.shape).as_proto())
        getattr(tensor, field).extend(values.ravel().tolist())
