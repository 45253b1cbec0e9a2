"""`legal-keras serve`."""

import os
import signal
import threading
from pathlib import Path
from typing import Annotated

import typer

from legal_keras.cli.console import say, start_tensorflow
from legal_keras.errors import ServingError
from legal_keras.serving.defaults import FOLDER, GRPC_PORT, HOST, QUEUE_SIZE, REST_PORT, VERSIONS

_GRACE_SECONDS = 25  # Kubernetes waits 30
_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def serve(
    folder: Annotated[Path, typer.Argument(help="The folder that export wrote.")] = Path(FOLDER),
    port: Annotated[int, typer.Option(min=0, max=65535, help="For gRPC; 0 for any.")] = GRPC_PORT,
    rest_port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help=f"For REST; 0 for any. [default: {REST_PORT} if free]"),
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = HOST,
    versions: Annotated[
        int, typer.Option(min=1, metavar="N", help="Keep this many versions of each model loaded.")
    ] = VERSIONS,
    queue_size: Annotated[
        int, typer.Option(min=0, max=1024, metavar="N", help="Let N requests of each size wait.")
    ] = QUEUE_SIZE,
) -> None:
    """Serve exported models over gRPC and REST, until Ctrl-C or SIGTERM."""
    start_tensorflow()
    from legal_keras.serving import Server

    stop = threading.Event()
    if rest_port is None:
        rest_port = REST_PORT if port not in (0, REST_PORT) and _is_free(host, REST_PORT) else 0
    with Server(
        folder, port=port, rest_port=rest_port, host=host, versions=versions, queue_size=queue_size
    ) as server:
        for number in _SIGNALS:
            signal.signal(number, lambda *_: stop.set())
        if not server.models:
            say(f"warning: {folder} has no model yet; `legal-keras export` adds one")
        say(f"REST is at http://{server.rest_address}/v1/models/NAME")
        say(f"Listening on {server.address}")
        stop.wait()
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        # A single op that is running cannot be interrupted, and Python would wait for it.
        last_resort = threading.Timer(_GRACE_SECONDS + 2, os._exit, [1])
        last_resort.daemon = True
        last_resort.start()
        server.stop(_GRACE_SECONDS)


def _is_free(host: str, port: int) -> bool:
    from legal_keras.serving.http_io import listen

    try:
        listen(host, port).close()
    except ServingError:
        return False
    return True
