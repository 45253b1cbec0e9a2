"""An in-process model server that is compatible with TensorFlow Serving."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

import grpc
from cheroot import wsgi
from tensorflow_serving.apis import model_service_pb2_grpc, prediction_service_pb2_grpc

from legal_keras.data.files import PathLike
from legal_keras.errors import ServingError
from legal_keras.serving import defaults, rest
from legal_keras.serving.dispatcher import MAX_REQUEST_BYTES, WORKERS, Dispatcher
from legal_keras.serving.repository import Repository
from legal_keras.serving.services import ModelService, PredictionService

_POLL_SECONDS = 1.0
# These threads answer status requests and reject predictions while the queue is full.
_SPARE_THREADS = 8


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
        queue_size: How many requests may wait to run. Any more are rejected as UNAVAILABLE.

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
        self._dispatcher = Dispatcher(self._repository, queue_size)
        self._host = f"[{host}]" if ":" in host and "[" not in host else host
        self._threads = WORKERS + queue_size + _SPARE_THREADS
        self._rest: wsgi.Server | None = None
        self.rest_address: str | None = None

        # Load the models before opening a port, so that an open port means the server is ready.
        self._repository.poll()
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
        stopped = self._grpc.stop(grace)
        if self._rest:
            self._rest.shutdown_timeout = grace
            self._rest.stop()
        stopped.wait()
        self._dispatcher.close()
        self._watcher.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _start_grpc(self, port: int) -> None:
        options = [
            ("grpc.max_receive_message_length", MAX_REQUEST_BYTES),
            ("grpc.so_reuseport", 0),  # Otherwise, two servers could silently share one port.
        ]
        self._grpc = grpc.server(ThreadPoolExecutor(self._threads), options=options)
        prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(
            PredictionService(self._dispatcher), self._grpc
        )
        model_service_pb2_grpc.add_ModelServiceServicer_to_server(
            ModelService(self._dispatcher), self._grpc
        )
        try:
            self.address = f"{self._host}:{self._grpc.add_insecure_port(f'{self._host}:{port}')}"
        except RuntimeError as error:
            raise self._cannot_listen(port) from error
        self._grpc.start()

    def _start_rest(self, port: int) -> None:
        address, application = (self._host.strip("[]"), port), rest.Application(self._dispatcher)
        server = wsgi.Server(address, application, self._threads, request_queue_size=self._threads)
        server.max_request_header_size = 2**16
        try:
            server.prepare()
        except OSError as error:
            raise self._cannot_listen(port) from error
        threading.Thread(target=server.serve, daemon=True).start()
        self._rest, self.rest_address = server, f"{self._host}:{server.bind_addr[1]}"

    def _cannot_listen(self, port: int) -> ServingError:
        return ServingError(f"{self._host}:{port}: cannot listen there; is it in use?")

    def _watch(self) -> None:
        """Polls the folder for changes until the server stops."""
        while not self._stopping.wait(_POLL_SECONDS):
            self._repository.poll()
