"""The embedded gRPC server."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

import grpc
from tensorflow_serving.apis import model_service_pb2_grpc, prediction_service_pb2_grpc

from legal_keras.data.files import PathLike
from legal_keras.errors import ServingError
from legal_keras.serving.repository import Repository
from legal_keras.serving.services import ModelService, PredictionService

MAX_REQUEST_BYTES = 64 * 2**20
_POLL_SECONDS = 1.0
_WORKERS = 4


class Server:
    """Serves the newest version of each model in a folder, in TensorFlow Serving's protocol.

    It answers from the moment that it is made until `stop`, or the end of its `with` block, and
    picks up new models and versions meanwhile. It has no authentication.

    Args:
        folder: Holds `NAME/VERSION/saved_model.pb`, as `export` writes them.
        port: The gRPC port; 0 takes a free one.
        host: The address to listen on.

    Attributes:
        address: The `host:port` to give a `Client`.
    """

    def __init__(
        self, folder: PathLike = "saved_models", *, port: int = 8500, host: str = "127.0.0.1"
    ) -> None:
        if not Path(folder).is_dir():
            raise ServingError(f"{folder}: no such folder; `legal-keras export` makes one")
        self._repository = Repository(Path(folder))
        options = [
            ("grpc.max_receive_message_length", MAX_REQUEST_BYTES),
            ("grpc.so_reuseport", 0),  # or two servers would silently share one port
        ]
        self._server = grpc.server(ThreadPoolExecutor(_WORKERS), options=options)
        prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(
            PredictionService(self._repository), self._server
        )
        model_service_pb2_grpc.add_ModelServiceServicer_to_server(
            ModelService(self._repository), self._server
        )
        self._repository.poll()  # before the port opens: an open port means ready
        host = f"[{host}]" if ":" in host and "[" not in host else host
        try:
            self.address = f"{host}:{self._server.add_insecure_port(f'{host}:{port}')}"
        except RuntimeError as error:
            raise ServingError(f"{host}:{port}: cannot listen there; is it in use?") from error
        self._server.start()
        self._stopping = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    @property
    def models(self) -> dict[str, int]:
        """The version at which each model is being served."""
        servables = self._repository.servables.items()
        return {name: s.version for name, s in servables if s.version is not None}

    def stop(self, grace: float = 5.0) -> None:
        """Stops, giving requests in flight `grace` seconds to finish."""
        self._stopping.set()
        self._server.stop(grace).wait()
        self._watcher.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _watch(self) -> None:
        while not self._stopping.wait(_POLL_SECONDS):
            self._repository.poll()
