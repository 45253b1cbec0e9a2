"""Reads and writes the JSON of a prediction, in the forms of TensorFlow Serving's REST API."""

import base64
import json
import re
from concurrent.futures import Future
from itertools import islice
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from legal_keras.errors import first_line
from legal_keras.saved_model.signature import MAX_INPUT_ELEMENTS
from legal_keras.serving.dispatcher import Dispatcher, SignatureCall
from legal_keras.serving.request_errors import Code, RequestError
from legal_keras.serving.request_queue import Body

_MAX_RANK = 32  # NumPy iterates over no more.
_MAX_TOKENS = 8 * MAX_INPUT_ELEMENTS
# Example: `["a,b", 1]` has three, which are the bracket, the string and the second comma.
_TOKEN = re.compile(
    rb"""
    " [^"\\]*+ (?: \\. [^"\\]*+ )*+ "?      # a string, with its escapes
    | [,\[{]                                # what comes before any other value
    """,
    re.VERBOSE | re.DOTALL,
)


def predict(
    dispatcher: Dispatcher, spec: Any, body: Body, abandoned: Future[None]
) -> dict[str, Any]:
    """Runs a prediction, and replies in rows for "instances" or in columns for "inputs"."""
    try:
        _check_token_count(body)
        request = json.loads(body, object_hook=_decode_base64)
        if not isinstance(request, dict) or ("instances" in request) == ("inputs" in request):
            raise ValueError('expected an object with either "instances" or "inputs"')
        if not isinstance(signature_name := request.get("signature_name", ""), str):
            raise ValueError('expected "signature_name" to be a string')
        spec.signature_name = signature_name
        call = dispatcher.resolve(spec)
        inputs = _parse_inputs(request, call)
    except RecursionError as error:
        problem = "bad request: the JSON is nested too deeply"
        raise RequestError(Code.INVALID_ARGUMENT, problem) from error
    except (ValueError, TypeError, OverflowError) as error:
        problem = f"bad request: {first_line(error)}"
        raise RequestError(Code.INVALID_ARGUMENT, problem) from error

    outputs = call.run(inputs, abandoned)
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


def _check_token_count(body: Body) -> None:
    """Refuses JSON of very many small values, which would take 25 times its size once parsed."""
    if sum(map(body.count, (b",", b"[", b"{"))) > _MAX_TOKENS:  # This counts those in strings too.
        tokens = (token for token in _TOKEN.finditer(body))  # A generator lets other threads run.
        if any(islice(tokens, _MAX_TOKENS, None)):
            raise ValueError(f"too many values; an input may have {MAX_INPUT_ELEMENTS:,} elements")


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
    if cells.ndim > _MAX_RANK:
        raise ValueError(f"{name} is nested too deeply: it may have {_MAX_RANK} dimensions")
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
