"""`legal-keras serve`."""

import signal
import threading
from pathlib import Path
from typing import Annotated

import typer

from legal_keras.cli.console import say, start_tensorflow


def serve(
    folder: Annotated[Path, typer.Argument(help="What export wrote.")] = Path("saved_models"),
    port: Annotated[int, typer.Option(min=0, max=65535, help="For gRPC; 0 for any.")] = 8500,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
) -> None:
    """Serve exported models over gRPC, until Ctrl-C."""
    start_tensorflow()
    from legal_keras.serving import Server

    stop = threading.Event()
    with Server(folder, port=port, host=host) as server:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop.set())
        if not server.models:
            say(f"warning: {folder} has no model yet; `legal-keras export` adds one")
        say(f"Listening on {server.address}")
        stop.wait()
