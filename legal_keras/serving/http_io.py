"""The HTTP plumbing that the REST API and the app share: a listener, an upload and a reply."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from http import HTTPStatus
from typing import Any

from legal_keras.errors import ServingError

Message = dict[str, Any]

IDLE_SECONDS = 30


class HTTPError(Exception):
    """Raised to refuse a request with an HTTP status."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


class Upload:
    """The incoming side of one request. It raises `ConnectionError` once the client has left."""

    def __init__(self, receive: Callable[[], Awaitable[Message]]) -> None:
        self._receive = receive
        self._has_more = True

    async def chunks(self) -> AsyncIterator[bytes]:
        """Yields what is still unread of the body."""
        while self._has_more:
            try:
                message = await asyncio.wait_for(self._receive(), IDLE_SECONDS)
            except TimeoutError as error:
                self._has_more = False
                problem = f"the body stopped arriving for {IDLE_SECONDS} seconds"
                raise HTTPError(HTTPStatus.REQUEST_TIMEOUT, problem) from error
            if message["type"] == "http.disconnect":
                raise ConnectionError
            self._has_more = message["more_body"]
            yield message["body"]

    async def wait_for(self, reply: Future[bytes]) -> bytes:
        """Returns the reply, if the client stays for it. The body must have been read."""
        answered, left = asyncio.wrap_future(reply), asyncio.ensure_future(self._receive())
        either: list[asyncio.Future[Any]] = [answered, left]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if not answered.done():
                raise ConnectionError
            return answered.result()
        finally:
            answered.cancel()
            left.cancel()


async def send_json(
    send: Any, upload: Upload, status: HTTPStatus, body: bytes, headers: Iterable[Any] = ()
) -> None:
    """Sends a whole reply, and discards what is left of the upload."""
    own = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status.value, "headers": [*own, *headers]})
    await send({"type": "http.response.body", "body": body, "more_body": True})
    # Most clients read nothing until they have sent everything. They would miss an early
    # refusal if the connection closed now.
    with suppress(ConnectionError, HTTPError, asyncio.CancelledError):
        async for _ in upload.chunks():
            pass
    await send({"type": "http.response.body"})


def listen(host: str, port: int) -> socket.socket:
    """Returns a listening socket, or raises a `ServingError`. An IPv6 host may be in brackets."""
    address = host.strip("[]")
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server(
            (address, port), family=family, dualstack_ipv6=address == "::"
        )
    except OSError as error:
        raise cannot_listen(host, port) from error
    # Connections inherit this. Without it, a reply's body waits for its header's receipt.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def cannot_listen(host: str, port: int) -> ServingError:
    """Returns the error for a port that could not be opened."""
    return ServingError(f"{host}:{port}: cannot listen there; is it in use?")
