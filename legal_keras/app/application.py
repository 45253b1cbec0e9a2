"""Puts the app together, and turns each error into a reply of JSON."""

from collections.abc import Collection
from http import HTTPStatus
from pathlib import Path
from typing import Any

import jinja2
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError
from starlette.exceptions import HTTPException

import legal_keras
from legal_keras.app import api, guard, page
from legal_keras.app.bodies import in_app_terms, json_reply
from legal_keras.app.worker import Worker
from legal_keras.errors import InputError, LegalKerasError, ServingError, first_line

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("legal_keras.app"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
)


def create_app(worker: Worker, host_names: Collection[str] = ()) -> FastAPI:
    """Returns the ASGI application. `host_names` are as for `Guard`."""
    # FastAPI's own documentation pages load their scripts from the internet.
    app = FastAPI(
        title="legal-keras", version=legal_keras.__version__, docs_url=None, redoc_url=None
    )
    app.add_middleware(guard.Guard, host_names=host_names)
    for kind in (
        HTTPException,
        RequestValidationError,
        ValidationError,
        LegalKerasError,
        Exception,
    ):
        app.add_exception_handler(kind, _error_reply)

    app.include_router(api.api_router(worker))
    for name in page.MODES:
        app.include_router(page.page_router(name, worker))
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.mount("/samples", StaticFiles(directory=page.SAMPLES))

    @app.get("/", include_in_schema=False)
    async def home() -> HTMLResponse:
        return _render("home.html", modes=page.describe_modes(), limits=guard)

    @app.get("/docs", include_in_schema=False)
    async def docs(request: Request) -> HTMLResponse:
        values = {"refusals": api.REFUSALS, "warning_header": api.WARNING_HEADER}
        return _render("docs.html", paths=app.openapi()["paths"], url=request.base_url, **values)

    @app.get("/health", include_in_schema=False)
    async def health() -> Response:
        return json_reply({"status": "ok"})

    return app


def _render(template: str, **values: Any) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(template).render(**values))


async def _error_reply(_: Request, error: Exception) -> Response:
    status: int
    match error:
        case HTTPException():
            status, message = error.status_code, error.detail
        case RequestValidationError() | ValidationError():
            first = error.errors()[0]  # It also has the input, which may be long and confidential.
            place = ".".join(map(str, first["loc"])) or "the body"
            is_unknown = first["type"] == "extra_forbidden"
            cause = "no such key or option; see /docs" if is_unknown else first["msg"]
            status, message = HTTPStatus.UNPROCESSABLE_ENTITY, f"{place}: {cause}"
        case InputError():
            status, message = HTTPStatus.UNPROCESSABLE_ENTITY, in_app_terms(error)
        case ServingError():
            status, message = HTTPStatus.BAD_GATEWAY, str(error)
        case _:
            status = HTTPStatus.INTERNAL_SERVER_ERROR
            message = (
                f"the app failed on this request ({type(error).__name__}: {first_line(error)})"
            )
    return json_reply({"error": message}, status)
