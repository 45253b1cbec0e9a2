"""Implements TensorFlow Serving's two gRPC services."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import tensorflow as tf
from tensorflow_serving.apis import (
    get_model_metadata_pb2,
    model_service_pb2_grpc,
    predict_pb2,
    prediction_service_pb2_grpc,
)

from legal_keras.errors import first_line
from legal_keras.saved_model.signature import MAX_INPUT_ELEMENTS
from legal_keras.serving.dispatcher import Code, Dispatcher, RequestError


class PredictionService(prediction_service_pb2_grpc.PredictionServiceServicer):
    """The gRPC service that runs models and describes their signatures."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher

    def Predict(self, request: Any, context: Any) -> Any:  # noqa: N802
        """Runs the requested signature, and returns a `PredictResponse`."""
        with _abort_on_error(context):
            call = self._dispatcher.resolve(request.model_spec)
            call.check_input_names(request.inputs)
            inputs, output_filter = (
                _parse_inputs(request, call.signature),
                list(request.output_filter),
            )
            outputs = self._dispatcher.predict(call, inputs, output_filter, context.is_active)

        reply = predict_pb2.PredictResponse()
        reply.model_spec.name, reply.model_spec.signature_name = request.model_spec.name, call.name
        reply.model_spec.version.value = call.version
        for key, values in outputs.items():
            _fill_tensor_proto(reply.outputs[key], values, call.signature.outputs[key].dtype)
        return reply

    def GetModelMetadata(self, request: Any, context: Any) -> Any:  # noqa: N802
        """Returns a model's signatures in a `GetModelMetadataResponse`."""
        with _abort_on_error(context):
            if set(request.metadata_field) != {"signature_def"}:
                raise ValueError('expected the metadata_field "signature_def"')
            spec, signatures = self._dispatcher.metadata(request.model_spec)
        reply = get_model_metadata_pb2.GetModelMetadataResponse(model_spec=spec)
        reply.metadata["signature_def"].Pack(signatures)
        return reply


class ModelService(model_service_pb2_grpc.ModelServiceServicer):
    """The gRPC service that reports which versions of a model are loaded."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher

    def GetModelStatus(self, request: Any, context: Any) -> Any:  # noqa: N802
        """Returns the state of a model's versions in a `GetModelStatusResponse`."""
        with _abort_on_error(context):
            return self._dispatcher.status(request.model_spec)


@contextmanager
def _abort_on_error(context: Any) -> Iterator[None]:
    """Converts a `RequestError` or a `ValueError` in the block to a gRPC error status."""
    try:
        yield
    except RequestError as error:
        context.abort(error.code, str(error))
    except ValueError as error:
        context.abort(Code.INVALID_ARGUMENT, first_line(error))


def _parse_inputs(request: Any, signature: Any) -> dict[str, Any]:
    """Checks the type and the size of each input tensor, and converts it to an array."""
    for name, tensor in request.inputs.items():
        dtype, shape = signature.inputs[name].dtype, [dim.size for dim in tensor.tensor_shape.dim]
        if tensor.dtype != dtype:
            raise ValueError(f"expected {name} to have the type {tf.as_dtype(dtype).name}")
        # Numbers that come as raw bytes are bounded by the size of the request.
        is_raw = dtype != tf.string and tensor.tensor_content
        if min(shape, default=0) < 0 or (math.prod(shape) > MAX_INPUT_ELEMENTS and not is_raw):
            raise ValueError(
                f"{name} may have {MAX_INPUT_ELEMENTS:,} elements; its shape is {shape}"
            )
        if dtype == tf.string and len(tensor.string_val) != math.prod(shape):
            raise ValueError(f"{name} has the shape {shape}, but {len(tensor.string_val)} strings")
    return {name: tf.make_ndarray(tensor) for name, tensor in request.inputs.items()}


def _fill_tensor_proto(tensor: Any, values: Any, dtype: int) -> None:
    """Writes an output into a `TensorProto`, using its typed field, such as `float_val`.

    The stock server replies in the typed fields, and clients in other languages read those.
    """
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
