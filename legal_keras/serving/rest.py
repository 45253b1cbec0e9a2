"""TensorFlow Serving's REST routes, as a WSGI application."""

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
    Call,
    Code,
    Dispatcher,
    RefusalError,
)

_ROUTE = re.compile(
    r"(?i)/v1/models/(?P<name>[^/:]+)(/versions/(?P<version>[0-9]{1,18})|/labels/(?P<label>[^/:]+))?"
    r"(?P<action>|/metadata|:predict)"
)
_STATUSES = {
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
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher

    def __call__(self, environ: dict[str, Any], start_response: Callable[..., Any]) -> list[bytes]:
        try:
            status, reply = HTTPStatus.OK, self._answer(environ)
        except RefusalError as error:
            status = _STATUSES.get(error.code, HTTPStatus.INTERNAL_SERVER_ERROR)
            reply = {"error": str(error)}
        body = json.dumps(reply).encode()
        headers = [("Content-Type", "application/json"), ("Content-Length", str(len(body)))]
        start_response(f"{status.value} {status.phrase}", headers)
        return [body]

    def _answer(self, environ: dict[str, Any]) -> dict[str, Any]:
        body = _body(environ)
        # WSGI gives a path's bytes as Latin-1.
        path = environ["PATH_INFO"].encode("latin-1").decode(errors="replace")
        method, route = environ["REQUEST_METHOD"], _ROUTE.fullmatch(path)
        action = route and route["action"].lower()
        if not route or method != ("POST" if action == ":predict" else "GET"):
            problem = f"Malformed request: {method} {path[:100]}; try POST /v1/models/NAME:predict"
            raise RefusalError(Code.INVALID_ARGUMENT, problem)
        spec = model_pb2.ModelSpec(name=route["name"], version_label=route["label"])
        if route["version"]:
            spec.version.value = int(route["version"])
        if action == "/metadata":
            spec, signatures = map(_as_dict, self._dispatcher.metadata(spec))
            return {"model_spec": spec, "metadata": {"signature_def": signatures}}
        return self._predict(spec, body) if action else _as_dict(self._dispatcher.status(spec))

    def _predict(self, spec: Any, body: bytes) -> dict[str, Any]:
        try:
            request = json.loads(body, object_hook=_unwrapped)
            if not isinstance(request, dict) or ("instances" in request) == ("inputs" in request):
                raise ValueError('expected an object with either "instances" or "inputs"')
            spec.signature_name = request.get("signature_name", "")
            call = self._dispatcher.call_for(spec)
            inputs = _inputs(request, call)
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            problem = f"bad request: {first_line(error)}"
            raise RefusalError(Code.INVALID_ARGUMENT, problem) from error

        outputs = self._dispatcher.predict(call, inputs)
        columns = {name: _listed(values, name) for name, values in outputs.items()}
        key = "outputs" if "inputs" in request else "predictions"
        if len(columns) == 1:
            return {key: columns.popitem()[1]}
        if key == "outputs":
            return {key: columns}
        if len({np.shape(values)[:1] or name for name, values in outputs.items()}) > 1:
            raise RefusalError(Code.INVALID_ARGUMENT, 'the outputs are not rows; send "inputs"')
        rows = zip(*columns.values(), strict=True)
        return {key: [dict(zip(columns, row, strict=True)) for row in rows]}


def _body(environ: dict[str, Any]) -> bytes:
    body: bytes = environ["wsgi.input"].read(MAX_REQUEST_BYTES + 1)
    if len(body) > MAX_REQUEST_BYTES:
        problem = f"a request may hold {MAX_REQUEST_BYTES:,} bytes at most; split it"
        raise RefusalError(Code.RESOURCE_EXHAUSTED, problem)
    return body


def _unwrapped(value: dict[str, Any]) -> Any:
    return base64.b64decode(value["b64"], validate=True) if list(value) == ["b64"] else value


def _inputs(request: dict[str, Any], call: Call) -> dict[str, NDArray[Any]]:
    given, known = request.get("inputs"), call.signature.inputs
    if "instances" in request:
        given = request["instances"]
        if not isinstance(given, list) or not given:
            raise ValueError('expected "instances" to be a list, and not an empty one')
        if all(isinstance(row, dict) for row in given):
            for row in given:
                call.expect_inputs(row)
            given = {name: [row[name] for row in given] for name in known}
    if not isinstance(given, dict):
        given = dict.fromkeys(list(known)[:1], given)
    call.expect_inputs(given)
    return {name: _array(name, given[name], tf.as_dtype(known[name].dtype)) for name in known}


def _array(name: str, values: Any, dtype: tf.DType) -> NDArray[Any]:
    cells = np.array(values, object)
    if cells.size > MAX_INPUT_ELEMENTS:
        raise ValueError(f"{name} may have {MAX_INPUT_ELEMENTS:,} elements; it has {cells.size:,}")
    kinds = (str, bytes) if dtype == tf.string else (int, float) if dtype.is_floating else (int,)
    if not all(isinstance(cell, kinds) for cell in cells.flat):
        raise ValueError(f"expected {name} to be a table of the type {dtype.name}")
    # A lone surrogate has no UTF-8 form. It becomes one "?", so the offsets hold.
    cells.flat[:] = [x.encode(errors="replace") if isinstance(x, str) else x for x in cells.flat]
    return cells.astype(dtype.as_numpy_dtype)


def _listed(values: Any, name: str) -> Any:
    """An output as JSON. One whose name ends in `_bytes` is binary."""

    def text(value: bytes) -> Any:
        is_binary = name.endswith("_bytes")
        return (
            {"b64": base64.b64encode(value).decode()}
            if is_binary
            else value.decode(errors="replace")
        )

    if isinstance(values, bytes):
        return text(values)
    return (np.frompyfunc(text, 1, 1)(values) if values.dtype == object else values).tolist()
