"""Implements TensorFlow Serving's two gRPC services."""

import math
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any

import grpc
import tensorflow as tf
from google.protobuf.message import DecodeError
from tensorflow_serving.apis import get_model_metadata_pb2, get_model_status_pb2, predict_pb2

from legal_keras.saved_model.signature import MAX_INPUT_ELEMENTS
from legal_keras.serving.dispatcher import Dispatcher
from legal_keras.serving.request_errors import Code, RequestError, as_request_error
from legal_keras.serving.request_queue import Body, QueuedRequest, RequestQueue

PREDICTION_SERVICE = "tensorflow.serving.PredictionService"
MODEL_SERVICE = "tensorflow.serving.ModelService"

_READERS = 8
_QUICK_UPLOAD_SECONDS, _SLOW_UPLOAD_SECONDS = 0.25, 600


class Services:
    """The gRPC methods that run models, and that report their signatures and their status."""

    def __init__(self, dispatcher: Dispatcher, queue: RequestQueue) -> None:
        self._dispatcher, self._queue = dispatcher, queue
        self._reader = _MessageReader()

    def add_to(self, server: grpc.Server) -> None:
        """Registers the methods with a server."""
        metadata = _unary(self._metadata, get_model_metadata_pb2.GetModelMetadataRequest)
        status = _unary(self._status, get_model_status_pb2.GetModelStatusRequest)
        # One message is the same on the wire as a stream of one. But gRPC reads a stream only when
        # it is asked to, whereas it would read and parse every unary request at once.
        predict = grpc.stream_unary_rpc_method_handler(self._queue_prediction)
        services = {
            PREDICTION_SERVICE: {"Predict": predict, "GetModelMetadata": metadata},
            MODEL_SERVICE: {"GetModelStatus": status},
        }
        server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(*service) for service in services.items()]
        )

    def _queue_prediction(self, messages: Iterator[bytes], context: Any) -> bytes:
        with _abort_on_error(context), QueuedRequest(self._queue) as request:
            request.hold(self._reader.read(messages))
            reply = request.submit(self._predict)
            # The callback comes when the call ends, as it does on a deadline or a cancellation.
            if not context.add_callback(request.abandon):
                request.abandon()
            return reply.result()

    def _predict(self, body: Body, abandoned: Future[None]) -> bytes:
        """Turns a serialised `PredictRequest` into a serialised `PredictResponse`."""
        try:
            request = predict_pb2.PredictRequest.FromString(body)
        except DecodeError as error:
            raise RequestError(Code.INTERNAL, "the message is not a PredictRequest") from error
        call = self._dispatcher.resolve(request.model_spec)
        call.check_input_names(request.inputs)
        inputs = _parse_inputs(request, call.signature)
        outputs = call.run(inputs, abandoned, list(request.output_filter))

        reply = predict_pb2.PredictResponse()
        reply.model_spec.name, reply.model_spec.signature_name = request.model_spec.name, call.name
        reply.model_spec.version.value = call.version
        for key, values in outputs.items():
            _fill_tensor_proto(reply.outputs[key], values, call.signature.outputs[key].dtype)
        return bytes(reply.SerializeToString())

    def _metadata(self, request: Any) -> Any:
        if set(request.metadata_field) != {"signature_def"}:
            raise ValueError('expected the metadata_field "signature_def"')
        spec, signatures = self._dispatcher.metadata(request.model_spec)
        reply = get_model_metadata_pb2.GetModelMetadataResponse(model_spec=spec)
        reply.metadata["signature_def"].Pack(signatures)
        return reply

    def _status(self, request: Any) -> Any:
        return self._dispatcher.status(request.model_spec)


class _MessageReader:
    """Bounds the messages that gRPC is reading, since it tells a message's size only at its end.

    A call waits for one of a few turns. An upload that takes long gives up its turn, so that it
    holds up no others, and goes on in one of a few places for slow ones.
    """

    def __init__(self) -> None:
        self._turns = threading.Semaphore(_READERS)
        self._slow_places = threading.Semaphore(_READERS)
        # A refused upload keeps its thread for a moment, until its call has ended.
        self._threads = ThreadPoolExecutor(4 * _READERS)

    def read(self, messages: Iterator[bytes]) -> bytes:
        """Returns a call's message, or raises `RequestError`."""
        with self._turns:
            message = self._threads.submit(next, messages, b"")
            if wait([message], _QUICK_UPLOAD_SECONDS).done:
                return message.result()
        if not self._slow_places.acquire(blocking=False):
            problem = f"the server's queue of {_READERS} slow uploads is full"
            raise RequestError(Code.UNAVAILABLE, problem)
        try:
            return message.result(_SLOW_UPLOAD_SECONDS)
        except TimeoutError as error:
            problem = f"the request did not arrive within {_SLOW_UPLOAD_SECONDS} seconds"
            raise RequestError(Code.DEADLINE_EXCEEDED, problem) from error
        finally:
            self._slow_places.release()


def _unary(method: Any, request_type: Any) -> grpc.RpcMethodHandler:
    """Returns the gRPC handler for a function from one message to another."""

    def handle(request: Any, context: Any) -> Any:
        with _abort_on_error(context):
            return method(request).SerializeToString()

    return grpc.unary_unary_rpc_method_handler(handle, request_type.FromString)


@contextmanager
def _abort_on_error(context: Any) -> Iterator[None]:
    """Converts an error in the block to a gRPC status."""
    try:
        yield
    except (CancelledError, grpc.RpcError):
        context.abort(Code.CANCELLED, "the call has ended")
    except Exception as error:
        refusal = as_request_error(error)
        context.abort(refusal.code, str(refusal))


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
