"""An in-process model server that is compatible with TensorFlow Serving."""

import math
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

import grpc
import uvicorn
from grpc_health.v1 import health, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

# Reflection describes the services whose definitions have been imported.
from tensorflow_serving.apis import model_service_pb2, prediction_service_pb2  # noqa: F401

from legal_keras.data.files import PathLike
from legal_keras.errors import ServingError
from legal_keras.serving import defaults, rest
from legal_keras.serving.dispatcher import Dispatcher
from legal_keras.serving.health import Health
from legal_keras.serving.http_io import cannot_listen, listen
from legal_keras.serving.repository import Repository
from legal_keras.serving.request_queue import MAX_REQUEST_BYTES, RequestQueue
from legal_keras.serving.services import MODEL_SERVICE, PREDICTION_SERVICE, Services

_POLL_SECONDS = 1.0
# A gRPC call holds a thread. These are for the calls that are not in the queue, and start on use.
_SPARE_THREADS = 256
_GRPC_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_REQUEST_BYTES),
    ("grpc.so_reuseport", 0),  # Otherwise, two servers could silently share one port.
    # Otherwise, gRPC buffers megabytes of each message that the server has not yet asked for.
    ("grpc.http2.bdp_probe", 0),
]


class Server:
    """Serves the newest version of each model in a folder, using TensorFlow Serving's protocol.

    The server starts when it is created, and runs until `stop` is called or its `with` block ends.
    While it runs, it loads any new models and versions. It has no authentication.

    Args:
        folder: The folder that holds `NAME/VERSION/saved_model.pb`, as `export` writes them.
        port: The gRPC port. With 0, a free port is chosen.
        rest_port: The REST port. With 0, a free port is chosen. By default, REST is off.
        host: The address to listen on.
        versions: How many of each model's newest versions are kept loaded for requests to name.
        queue_size: How many small, how many medium and how many large requests may wait to run.
            Any more, or any that would take too much memory, are rejected as UNAVAILABLE.

    Attributes:
        address: The `host:port` of the gRPC service, to pass to a `Client`.
        rest_address: The `host:port` of the REST service, or None if it is off.

    Raises:
        ServingError: If the folder does not exist, or a port cannot be opened.
    """

    def __init__(
        self,
        folder: PathLike = defaults.FOLDER,
        *,
        port: int = defaults.GRPC_PORT,
        rest_port: int | None = None,
        host: str = defaults.HOST,
        versions: int = defaults.VERSIONS,
        queue_size: int = defaults.QUEUE_SIZE,
    ) -> None:
        if not Path(folder).is_dir():
            raise ServingError(f"{folder}: no such folder; `legal-keras export` makes one")
        if versions < 1 or queue_size < 0:
            raise ValueError(
                f"Expected at least 1 version and a queue of 0, got {versions} and {queue_size}."
            )
        self._repository = Repository(Path(folder), versions)
        self._dispatcher = Dispatcher(self._repository)
        self._queue = RequestQueue(queue_size)
        self._health = Health([PREDICTION_SERVICE, MODEL_SERVICE])
        self._host = f"[{host}]" if ":" in host and "[" not in host else host
        self._rest: uvicorn.Server | None = None
        self.rest_address: str | None = None

        # Load the models before opening a port, so that an open port means the server is ready.
        self._poll()
        self._start_grpc(port)
        self._stopping = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()
        try:
            if rest_port is not None:
                self._start_rest(rest_port)
        except ServingError:
            self.stop()
            raise

    @property
    def models(self) -> dict[str, int]:
        """A dictionary from each model's name to the newest version that is being served."""
        return {name: max(s.models) for name, s in self._repository.servables.items() if s.models}

    def stop(self, grace: float = 5.0) -> None:
        """Stops accepting requests, and shuts the server down.

        Args:
            grace: The number of seconds that requests in progress are given to finish.
        """
        self._stopping.set()
        self._health.report_stopping()
        stopped = self._grpc.stop(grace)
        if self._rest:
            self._rest.config.timeout_graceful_shutdown = math.ceil(grace)
            self._rest.should_exit = True
            self._rest_thread.join()
        stopped.wait()
        self._queue.close()
        self._watcher.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _start_grpc(self, port: int) -> None:
        threads = ThreadPoolExecutor(self._queue.capacity + _SPARE_THREADS)
        self._grpc = grpc.server(threads, options=_GRPC_OPTIONS)
        Services(self._dispatcher, self._queue).add_to(self._grpc)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._grpc)
        names = [PREDICTION_SERVICE, MODEL_SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(names, self._grpc)
        try:
            self.address = f"{self._host}:{self._grpc.add_insecure_port(f'{self._host}:{port}')}"
        except RuntimeError as error:
            raise cannot_listen(self._host, port) from error
        self._grpc.start()

    def _start_rest(self, port: int) -> None:
        listener = listen(self._host, port)
        self.rest_address = f"{self._host}:{listener.getsockname()[1]}"
        application = rest.Application(self._dispatcher, self._queue)
        config = uvicorn.Config(application, http="h11", ws="none", lifespan="off", log_config=None)
        self._rest = uvicorn.Server(config)
        self._rest_thread = threading.Thread(target=self._rest.run, args=[[listener]], daemon=True)
        self._rest_thread.start()

    def _watch(self) -> None:
        """Polls the folder for changes until the server stops."""
        while not self._stopping.wait(_POLL_SECONDS):
            self._poll()

    def _poll(self) -> None:
        self._repository.poll()
        self._health.report(is_serving=bool(self.models))
