"""Implements TensorFlow Serving's REST API as an ASGI application."""

import asyncio
import gzip
import io
import json
import re
import zlib
from collections.abc import AsyncIterator
from concurrent.futures import Future
from functools import partial
from http import HTTPStatus
from typing import Any

from google.protobuf import json_format
from tensorflow_serving.apis import model_pb2

from legal_keras.errors import first_line
from legal_keras.serving import json_api
from legal_keras.serving.dispatcher import Dispatcher
from legal_keras.serving.http_io import HTTPError, Message, Upload, send_json
from legal_keras.serving.request_errors import Code, RequestError, as_request_error
from legal_keras.serving.request_queue import (
    MAX_REQUEST_BYTES,
    MIB,
    Body,
    QueuedRequest,
    RequestQueue,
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
    Code.OUT_OF_RANGE: HTTPStatus.BAD_REQUEST,
    Code.NOT_FOUND: HTTPStatus.NOT_FOUND,
    Code.RESOURCE_EXHAUSTED: HTTPStatus.TOO_MANY_REQUESTS,
    Code.UNIMPLEMENTED: HTTPStatus.NOT_IMPLEMENTED,
    Code.UNAVAILABLE: HTTPStatus.SERVICE_UNAVAILABLE,
    Code.DEADLINE_EXCEEDED: HTTPStatus.GATEWAY_TIMEOUT,
}

_as_dict = partial(
    json_format.MessageToDict,
    always_print_fields_with_no_presence=True,
    preserving_proto_field_name=True,
)


class Application:
    """An ASGI application that serves the status, metadata and predict routes."""

    def __init__(self, dispatcher: Dispatcher, queue: RequestQueue) -> None:
        self._dispatcher, self._queue = dispatcher, queue

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        """Handles one HTTP request. A rejected request gets a JSON body with an "error" key."""
        upload = Upload(receive)
        try:
            status, reply = HTTPStatus.OK, await self._handle(scope, upload)
        except ConnectionError:
            return
        except asyncio.CancelledError:  # The server's time to stop has run out.
            status, reply = HTTPStatus.SERVICE_UNAVAILABLE, _encode({"error": "the server stopped"})
        except HTTPError as error:
            status, reply = error.status, _encode({"error": str(error)})
        except Exception as error:
            refusal = as_request_error(error)
            status = _HTTP_STATUSES.get(refusal.code, HTTPStatus.INTERNAL_SERVER_ERROR)
            reply = _encode({"error": str(refusal)})

        await send_json(send, upload, status, reply)

    async def _handle(self, scope: Any, upload: Upload) -> bytes:
        """Routes a request, and returns the body of the response."""
        method, path = scope["method"], scope["path"]
        route = _ROUTE.fullmatch(path)
        action = route and route["action"].lower()
        if not route or method != ("POST" if action == ":predict" else "GET"):
            problem = f"Malformed request: {method} {path[:100]}; try POST /v1/models/NAME:predict"
            raise RequestError(Code.INVALID_ARGUMENT, problem)
        spec = model_pb2.ModelSpec(name=route["name"], version_label=route["label"])
        if route["version"]:
            spec.version.value = int(route["version"])
        if action == "/metadata":
            spec, signatures = map(_as_dict, self._dispatcher.metadata(spec))
            return _encode({"model_spec": spec, "metadata": {"signature_def": signatures}})
        if not action:
            return _encode(_as_dict(self._dispatcher.status(spec)))

        def predict(body: Body, abandoned: Future[None]) -> bytes:
            return _encode(json_api.predict(self._dispatcher, spec, body, abandoned))

        with QueuedRequest(self._queue) as request:
            await self._read_body(dict(scope["headers"]), upload, request)
            return await upload.wait_for(request.submit(predict))

    async def _read_body(
        self, headers: dict[bytes, bytes], upload: Upload, request: QueuedRequest
    ) -> None:
        """Has `request` hold the body, unzipped."""
        _check_size(int(headers.get(b"content-length", 0)))
        encoding = headers.get(b"content-encoding", b"").decode("latin-1").lower()
        if encoding in ("", "identity"):
            await _collect(upload.chunks(), request)
        elif encoding in ("gzip", "x-gzip"):
            with QueuedRequest(self._queue) as zipped:
                body = bytes(await _collect(upload.chunks(), zipped))
                zipped.hold(body)  # Unlike a bytearray, bytes are read as a file without a copy.
                await _collect(_unzip(body), request)
        else:
            raise ValueError(f"the Content-Encoding {encoding[:100]} is not supported; gzip is")


async def _collect(chunks: AsyncIterator[bytes], request: QueuedRequest) -> bytearray:
    """Joins the chunks, and counts each against the size limit and the queue as it comes."""
    body = bytearray()
    async for chunk in chunks:
        _check_size(len(body) + len(chunk))
        body += chunk
        request.hold(body)
    return body


async def _unzip(body: bytes) -> AsyncIterator[bytes]:
    file = gzip.GzipFile(fileobj=io.BytesIO(body))
    try:
        while chunk := await asyncio.to_thread(file.read, MIB):
            yield chunk
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"the body is not valid gzip: {first_line(error)}") from error


def _check_size(size: int) -> None:
    if size > MAX_REQUEST_BYTES:
        problem = f"a request may hold {MAX_REQUEST_BYTES:,} bytes at most, unzipped; split it"
        raise HTTPError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, problem)


def _encode(reply: Message) -> bytes:
    return json.dumps(reply).encode()
