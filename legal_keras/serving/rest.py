"""Implements TensorFlow Serving's REST API as a WSGI application."""

import base64
import json
import re
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from typing import Any

import numpy as np
import tensorflow as tf
from google.protobuf import json_format
from numpy.typing import NDArray
from tensorflow_serving.apis import model_pb2

from legal_keras.errors import first_line
from legal_keras.saved_model.signature import MAX_INPUT_ELEMENTS
from legal_keras.serving.dispatcher import (
    MAX_REQUEST_BYTES,
    Code,
    Dispatcher,
    RequestError,
    SignatureCall,
)

# Example: "/v1/models/indian_ner/versions/2:predict".
_ROUTE = re.compile(
    r"""
    /v1/models/(?P<name>[^/:]+)
    (/versions/(?P<version>[0-9]{1,18}) | /labels/(?P<label>[^/:]+))?
    (?P<action> | /metadata | :predict)     # An empty action asks for the model's status.
    """,
    re.VERBOSE | re.IGNORECASE,
)
_HTTP_STATUSES = {
    Code.INVALID_ARGUMENT: HTTPStatus.BAD_REQUEST,
    Code.FAILED_PRECONDITION: HTTPStatus.BAD_REQUEST,
    Code.NOT_FOUND: HTTPStatus.NOT_FOUND,
    Code.RESOURCE_EXHAUSTED: HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    Code.UNAVAILABLE: HTTPStatus.SERVICE_UNAVAILABLE,
}

_as_dict = partial(
    json_format.MessageToDict,
    always_print_fields_with_no_presence=True,
    preserving_proto_field_name=True,
)


class Application:
    """A WSGI application that serves the status, metadata and predict routes."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher

    def __call__(self, environ: dict[str, Any], start_response: Callable[..., Any]) -> list[bytes]:
        """Handles one HTTP request. A rejected request gets a JSON body with an "error" key."""
        try:
            status, reply = HTTPStatus.OK, self._handle(environ)
        except RequestError as error:
            status = _HTTP_STATUSES.get(error.code, HTTPStatus.INTERNAL_SERVER_ERROR)
            reply = {"error": str(error)}
        body = json.dumps(reply).encode()
        headers = [("Content-Type", "application/json"), ("Content-Length", str(len(body)))]
        start_response(f"{status.value} {status.phrase}", headers)
        return [body]

    def _handle(self, environ: dict[str, Any]) -> dict[str, Any]:
        """Routes a request, and returns the JSON body of the response."""
        body = _read_body(environ)
        # WSGI gives a path's bytes as Latin-1.
        path = environ["PATH_INFO"].encode("latin-1").decode(errors="replace")
        method, route = environ["REQUEST_METHOD"], _ROUTE.fullmatch(path)
        action = route and route["action"].lower()
        if not route or method != ("POST" if action == ":predict" else "GET"):
            problem = f"Malformed request: {method} {path[:100]}; try POST /v1/models/NAME:predict"
            raise RequestError(Code.INVALID_ARGUMENT, problem)
        spec = model_pb2.ModelSpec(name=route["name"], version_label=route["label"])
        if route["version"]:
            spec.version.value = int(route["version"])
        if action == "/metadata":
            spec, signatures = map(_as_dict, self._dispatcher.metadata(spec))
            return {"model_spec": spec, "metadata": {"signature_def": signatures}}
        return self._predict(spec, body) if action else _as_dict(self._dispatcher.status(spec))

    def _predict(self, spec: Any, body: bytes) -> dict[str, Any]:
        """Runs a prediction, and replies in rows for "instances" or in columns for "inputs"."""
        try:
            request = json.loads(body, object_hook=_decode_base64)
            if not isinstance(request, dict) or ("instances" in request) == ("inputs" in request):
                raise ValueError('expected an object with either "instances" or "inputs"')
            spec.signature_name = request.get("signature_name", "")
            call = self._dispatcher.resolve(spec)
            inputs = _parse_inputs(request, call)
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            problem = f"bad request: {first_line(error)}"
            raise RequestError(Code.INVALID_ARGUMENT, problem) from error

        outputs = self._dispatcher.predict(call, inputs)
        columns = {name: _to_json(values, name) for name, values in outputs.items()}
        key = "outputs" if "inputs" in request else "predictions"
        if len(columns) == 1:
            return {key: columns.popitem()[1]}
        if key == "outputs":
            return {key: columns}
        # The row format needs all the outputs to have the same first dimension.
        if len({np.shape(values)[:1] or name for name, values in outputs.items()}) > 1:
            raise RequestError(Code.INVALID_ARGUMENT, 'the outputs are not rows; send "inputs"')
        rows = zip(*columns.values(), strict=True)
        return {key: [dict(zip(columns, row, strict=True)) for row in rows]}


def _read_body(environ: dict[str, Any]) -> bytes:
    body: bytes = environ["wsgi.input"].read(MAX_REQUEST_BYTES + 1)
    if len(body) > MAX_REQUEST_BYTES:
        problem = f"a request may hold {MAX_REQUEST_BYTES:,} bytes at most; split it"
        raise RequestError(Code.RESOURCE_EXHAUSTED, problem)
    return body


def _decode_base64(value: dict[str, Any]) -> Any:
    """Converts `{"b64": ...}` to bytes, and returns any other JSON object unchanged."""
    return base64.b64decode(value["b64"], validate=True) if list(value) == ["b64"] else value


def _parse_inputs(request: dict[str, Any], call: SignatureCall) -> dict[str, NDArray[Any]]:
    """Converts a request's "instances" or "inputs" to an array for each input of the signature."""
    given, known = request.get("inputs"), call.signature.inputs
    if "instances" in request:
        given = request["instances"]
        if not isinstance(given, list) or not given:
            raise ValueError('expected "instances" to be a list, and not an empty one')
        if all(isinstance(row, dict) for row in given):
            for row in given:
                call.check_input_names(row)
            given = {name: [row[name] for row in given] for name in known}
    if not isinstance(given, dict):
        given = dict.fromkeys(list(known)[:1], given)
    call.check_input_names(given)
    return {name: _to_array(name, given[name], tf.as_dtype(known[name].dtype)) for name in known}


def _to_array(name: str, values: Any, dtype: tf.DType) -> NDArray[Any]:
    """Converts JSON values to an array, after checking their number and their types."""
    cells = np.array(values, object)
    if cells.size > MAX_INPUT_ELEMENTS:
        raise ValueError(f"{name} may have {MAX_INPUT_ELEMENTS:,} elements; it has {cells.size:,}")
    kinds = (str, bytes) if dtype == tf.string else (int, float) if dtype.is_floating else (int,)
    if not all(isinstance(cell, kinds) for cell in cells.flat):
        raise ValueError(f"expected {name} to be a table of the type {dtype.name}")
    # A lone surrogate cannot be encoded as UTF-8. It becomes one "?", which preserves the offsets.
    cells.flat[:] = [x.encode(errors="replace") if isinstance(x, str) else x for x in cells.flat]
    return cells.astype(dtype.as_numpy_dtype)


def _to_json(values: Any, name: str) -> Any:
    """Converts an output to JSON. Strings are base64-encoded if its name ends in `_bytes`."""

    def string_to_json(value: bytes) -> Any:
        if name.endswith("_bytes"):
            return {"b64": base64.b64encode(value).decode()}
        return value.decode(errors="replace")

    if isinstance(values, bytes):
        return string_to_json(values)
    return (
        np.frompyfunc(string_to_json, 1, 1)(values) if values.dtype == object else values
    ).tolist()
