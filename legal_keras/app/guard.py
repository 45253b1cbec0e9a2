"""Keeps other sites' pages away from the app, and holds each request to the stated limits."""

import ipaddress
import json
from collections.abc import Collection
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from legal_keras.serving.http_io import HTTPError, Message, Upload, send_json

MAX_MEBIBYTES = 50
MAX_BYTES = MAX_MEBIBYTES * 2**20
MAX_REQUESTS = 16  # that are being received, are waiting or are running
MAX_DOCUMENTS = 5000  # in one table that is dropped on the page

_FORM_BYTES = 2**16  # for what a form adds to its file
# A brief's page has its styles inline, and is shown in a frame from a blob.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self'; "
    "connect-src 'self'; frame-src blob:; frame-ancestors 'self'; base-uri 'none'; "
    "form-action 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]


class Guard:
    """ASGI middleware that refuses a request, or reads its whole body and passes it on.

    Args:
        app: The application behind it.
        host_names: The names that the app may be called by, besides "localhost" and IP addresses.
    """

    def __init__(self, app: Any, host_names: Collection[str]) -> None:
        self._app = app
        self._host_names = {"localhost", *(name.lower() for name in host_names)}
        self._requests = 0

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        headers, upload = Headers(scope=scope), Upload(receive)
        try:
            self._check_host(headers.get("host", ""))
            if scope["method"] != "POST":  # All else is the same for every caller, and is quick.
                await self._app(scope, receive, send_with_headers)
                return
            self._check_origin(headers)
            _check_size(int(headers.get("content-length", 0)))
            await self._admit(scope, upload, send_with_headers)
        except ConnectionError:  # The client has left.
            return
        except HTTPError as error:
            is_busy = error.status == HTTPStatus.TOO_MANY_REQUESTS
            retry = [(b"retry-after", b"1")] if is_busy else []
            reply = json.dumps({"error": str(error)}).encode()
            await send_json(send_with_headers, upload, error.status, reply, retry)

    async def _admit(self, scope: Any, upload: Upload, send: Any) -> None:
        if self._requests == MAX_REQUESTS:
            problem = f"the app is busy with {MAX_REQUESTS} requests, its limit; try again shortly"
            raise HTTPError(HTTPStatus.TOO_MANY_REQUESTS, problem)
        self._requests += 1
        try:
            body = bytearray()
            async for chunk in upload.chunks():
                _check_size(len(body) + len(chunk))
                body += chunk
            messages = [{"type": "http.request", "body": bytes(body), "more_body": False}]
            del body

            async def receive() -> Message:
                return messages.pop() if messages else {"type": "http.disconnect"}

            await self._app(scope, receive, send)
        finally:
            self._requests -= 1

    def _check_host(self, host: str) -> None:
        """Refuses an unknown name, since any site can point a name of its own at this machine."""
        name = _host_name(host)
        if name not in self._host_names and not _is_ip_address(name):
            problem = (
                f"the app does not answer to the name {name[:100]!r}; add it with --allow-host"
            )
            raise HTTPError(HTTPStatus.FORBIDDEN, problem)

    def _check_origin(self, headers: Headers) -> None:
        """Refuses a request that a browser sends for any page but the app's own."""
        # A browser sends Sec-Fetch-Site only over HTTPS or to this machine, but Origin always.
        if site := headers.get("sec-fetch-site"):
            is_own = site == "same-origin"
        else:
            own = (f"{scheme}://{headers.get('host')}" for scheme in ("http", "https"))
            is_own = headers.get("origin") in (None, *own)
        if not is_own:
            raise HTTPError(HTTPStatus.FORBIDDEN, "requests from other sites' pages are refused")


def _check_size(size: int) -> None:
    if size > MAX_BYTES + _FORM_BYTES:
        problem = f"over the app's limit of {MAX_MEBIBYTES} MiB; use the command line, or split it"
        raise HTTPError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, problem)


def _host_name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _is_ip_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
