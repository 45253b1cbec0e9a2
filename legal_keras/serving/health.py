"""The standard gRPC health service."""

from collections.abc import Iterator, Sequence
from typing import Any

from grpc_health.v1 import health, health_pb2

_Status = health_pb2.HealthCheckResponse


class Health(health.HealthServicer):
    """Reports SERVING, for the server and for each of `services`, while a model is loaded."""

    def __init__(self, services: Sequence[str]) -> None:
        super().__init__(experimental_non_blocking=False)
        self._services = [health.OVERALL_HEALTH, *services]
        self._is_serving: bool | None = None
        self._is_stopping = False

    def report(self, is_serving: bool) -> None:
        """Sets the status. Watchers are told only of a change."""
        if is_serving != self._is_serving:
            self._is_serving = is_serving
            for service in self._services:
                self.set(service, _Status.SERVING if is_serving else _Status.NOT_SERVING)

    def report_stopping(self) -> None:
        """Sets the status to NOT_SERVING for good."""
        self._is_stopping = True
        self.enter_graceful_shutdown()

    def Watch(self, request: Any, context: Any) -> Iterator[Any]:  # noqa: N802
        """Yields each status, and ends when the server stops, which would otherwise wait for it."""
        for reply in super().Watch(request, context):
            yield reply
            if self._is_stopping and reply.status != _Status.SERVING:
                return
