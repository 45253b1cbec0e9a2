"""Decides which predictions are let in and when they run, for gRPC and REST together.

A request waits as the bytes that were sent, and is parsed only when its turn comes. So the bytes
that the queue counts are those that it holds, and the number of workers bounds the rest.
"""

import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple, Self

from legal_keras.serving.request_errors import Code, RequestError, as_request_error

KIB, MIB = 2**10, 2**20
MAX_REQUEST_BYTES = 64 * MIB

Body = bytes | bytearray
# It takes a request's bytes, and a future that is done if nobody waits for the reply any more.
Handler = Callable[[Body, Future[None]], bytes]


class Lane(NamedTuple):
    """Requests of a similar size. They have their own workers, so they never wait for larger ones.

    Attributes:
        max_request_bytes: The size of the largest request in this lane.
        workers: How many of them run at once.
        max_held_bytes: One is let in only if all lanes together then hold no more than this.
    """

    max_request_bytes: int
    workers: int
    max_held_bytes: int


SMALL, MEDIUM, LARGE = LANES = (
    Lane(64 * KIB, workers=4, max_held_bytes=256 * MIB),
    Lane(2 * MIB, workers=2, max_held_bytes=224 * MIB),
    Lane(MAX_REQUEST_BYTES, workers=1, max_held_bytes=160 * MIB),
)


def lane_for(size: int) -> Lane:
    """Returns the lane for a request of `size` bytes, which is within `MAX_REQUEST_BYTES`."""
    return next(lane for lane in LANES if size <= lane.max_request_bytes)


class RequestQueue:
    """Bounds the bytes of all requests, and lets `queue_size` requests wait in each lane.

    Attributes:
        capacity: The most requests that can run and wait at once.
        held_bytes: The size of the requests that are being read, are waiting or are running.
        requests: How many requests are waiting or running in each lane.
    """

    def __init__(self, queue_size: int) -> None:
        self.capacity = sum(lane.workers + queue_size for lane in LANES)
        self.held_bytes = 0
        self.requests: Counter[Lane] = Counter()
        self._queue_size = queue_size
        self._workers = {lane: ThreadPoolExecutor(lane.workers) for lane in LANES}
        self._lock = threading.Lock()

    def resize(self, old_size: int, new_size: int) -> None:
        """Counts a change in a request's size, or raises `RequestError` if it has no room."""
        limit = lane_for(new_size).max_held_bytes
        with self._lock:
            if new_size > old_size and self.held_bytes - old_size + new_size > limit:
                problem = f"the server's queue of {limit // MIB} MiB is full"
                raise RequestError(Code.UNAVAILABLE, problem)
            self.held_bytes += new_size - old_size

    def submit(self, size: int, work: Callable[[], bytes]) -> Future[bytes]:
        """Queues the work for a request of `size` bytes, or raises `RequestError`."""
        lane = lane_for(size)

        def leave(_: Any) -> None:
            with self._lock:
                self.requests[lane] -= 1

        with self._lock:
            if self.requests[lane] >= lane.workers + self._queue_size:
                problem = f"the server's queue of {self._queue_size} requests is full"
                raise RequestError(Code.UNAVAILABLE, problem)
            self.requests[lane] += 1
        reply = self._workers[lane].submit(work)
        reply.add_done_callback(leave)
        return reply

    def close(self) -> None:
        """Stops the workers, and cancels the requests that are still queued."""
        for workers in self._workers.values():
            workers.shutdown(wait=False, cancel_futures=True)


class QueuedRequest:
    """One request's place in the queue. Leaving its `with` block gives that place up."""

    def __init__(self, queue: RequestQueue) -> None:
        self._queue = queue
        self._body: Body = b""
        self._size = 0
        self._reply: Future[bytes] | None = None
        self._abandoned: Future[None] = Future()

    def hold(self, body: Body) -> None:
        """Keeps the bytes that have arrived so far, or raises `RequestError` if they do not fit."""
        self._queue.resize(self._size, len(body))
        self._body, self._size = body, len(body)

    def submit(self, handler: Handler) -> Future[bytes]:
        """Queues the request. The future gives the handler's reply, or raises `RequestError`."""

        def work() -> bytes:
            try:
                return handler(self._body, self._abandoned)
            except Exception as error:
                refusal = as_request_error(error)
            # The first error's traceback would keep the parsed request alive until a collection.
            raise refusal

        self._reply = self._queue.submit(self._size, work)
        return self._reply

    def abandon(self) -> None:
        """Takes the request out of the queue, or interrupts it if it is running."""
        if self._reply and not self._reply.cancel() and not self._reply.done():
            with suppress(InvalidStateError):  # It has been abandoned already.
                self._abandoned.set_result(None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.abandon()
        if self._reply:
            self._reply.add_done_callback(lambda _: self.hold(b""))
        else:
            self.hold(b"")
