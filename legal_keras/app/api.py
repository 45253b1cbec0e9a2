"""The HTTP API, with a route for each analysis."""

import json
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field, create_model

from legal_keras.analyses import Analysis, analyses
from legal_keras.app.bodies import FileOptions, Reader, Text, in_app_terms, json_reply, reader_of
from legal_keras.app.guard import MAX_MEBIBYTES, MAX_REQUESTS
from legal_keras.app.worker import Worker
from legal_keras.data.records import Document
from legal_keras.errors import InputError
from legal_keras.serving.http_io import IDLE_SECONDS
from legal_keras.views.writers import as_dict

WARNING_HEADER = "Legal-Keras-Warning"
_MAX_WARNINGS, _MAX_WARNING_CHARACTERS = 5, 300  # A proxy limits the size of the headers.

_FILE_SCHEMA = {
    "type": "object",
    "required": ["file"],
    "properties": {"file": {"type": "string", "contentMediaType": "application/octet-stream"}},
}
_REQUEST_BODY = {
    "required": True,
    "content": {
        "application/json": {"schema": Text.model_json_schema()},
        "multipart/form-data": {"schema": _FILE_SCHEMA},
    },
}
REFUSALS = {
    403: "The request came from another site's page, or used an unknown host name.",
    408: f"No part of the body arrived for {IDLE_SECONDS} seconds.",
    413: f"The body is over {MAX_MEBIBYTES} MiB.",
    415: "The body is neither JSON nor a multipart form.",
    422: "The file, the text or an option cannot be used.",
    429: f"{MAX_REQUESTS} requests are already in progress. Try again after Retry-After seconds.",
    502: "The model server could not be reached, or it refused.",
}
_ERROR_SCHEMA = {"type": "object", "properties": {"error": {"type": "string"}}}


def api_router(worker: Worker) -> APIRouter:
    """Returns the routes under /api. A task without a default model has none."""
    router = APIRouter(prefix="/api")
    for name, analysis in analyses().items():
        if analysis.task.default_model:
            _add_route(router, name, analysis, worker)
    return router


def _add_route(router: APIRouter, name: str, analysis: Analysis, worker: Worker) -> None:
    # An option that names a file would let a caller read the server's disk.
    own_options: dict[str, Any] = {
        x.name: (x.type | None, Field(None, description=x.help, ge=1 if x.type is int else None))
        for x in analysis.options
        if x.type in (int, float, bool, str) and not x.read
    }
    query = create_model(f"{name}_options", __base__=FileOptions, **own_options)

    async def route(request: Request, options: Annotated[query, Query()]) -> Response:  # type: ignore[valid-type]
        given: FileOptions = options
        read = await reader_of(request, analysis.task, given)
        arguments = given.model_dump(include=set(own_options), exclude_none=True)
        result, warnings = await worker.run(
            lambda: worker.analyse(analysis, _only_document(read), arguments)
        )
        reply = json_reply(as_dict(result.answer))
        for warning in warnings[:_MAX_WARNINGS]:
            text = in_app_terms(warning)[:_MAX_WARNING_CHARACTERS]
            reply.headers.append(WARNING_HEADER, json.dumps(text))
        return reply

    refusals: dict[int | str, dict[str, Any]] = {
        status: {"description": text, "content": {"application/json": {"schema": _ERROR_SCHEMA}}}
        for status, text in REFUSALS.items()
    }
    command = f"legal-keras {analysis.command} --format jsonl"
    router.post(
        f"/{name}",
        operation_id=name,
        summary=analysis.help.partition("\n")[0],
        response_description=f"The object that `{command}` prints.",
        responses=refusals,
        openapi_extra={"requestBody": _REQUEST_BODY},
    )(route)


def _only_document(read: Reader) -> Document:
    match list(islice(read(), 2)):
        case [Document() as document]:
            return document
        case [InputError() as error, *_]:
            raise error
        case []:
            raise InputError("the file holds no document")
    raise InputError("the file holds several documents, and a request takes one; send each as JSON")
