"""`legal-keras app`."""

import sys
from functools import partial
from importlib.util import find_spec
from typing import Annotated, Any

import typer

from legal_keras.analyses import analyses
from legal_keras.catalog import TaskSpec
from legal_keras.cli.console import load_model, say, start_tensorflow
from legal_keras.cli.corpus.allocator import share_one_arena
from legal_keras.errors import LegalKerasError
from legal_keras.serving.defaults import HOST

_PORT = 8000
_GRACE_SECONDS = 25  # Kubernetes waits 30


def run_app(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port; 0 for any.")] = _PORT,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = HOST,
    server: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Run the models on this gRPC server.")
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Answer to this host name too; repeat it for each."),
    ] = None,
    browser: Annotated[bool, typer.Option(help="From a terminal, open the page.")] = True,
) -> None:
    """Serve a page for briefs and charges, and an HTTP API, until Ctrl-C or SIGTERM."""
    if not (find_spec("fastapi") and find_spec("python_multipart")):
        raise LegalKerasError("the app needs FastAPI; pip install '.[app]' in a clone")
    import uvicorn

    from legal_keras.app.application import create_app
    from legal_keras.app.page import MODES
    from legal_keras.app.worker import Worker
    from legal_keras.serving.http_io import listen

    with listen(host, port) as listener:
        share_one_arena()
        start_tensorflow()
        worker = Worker(partial(_open_model, server))
        worker.warm_up(analyses()[name] for name in MODES)
        app = create_app(worker, [host, *(allow_host or ())])
        url = _url(*listener.getsockname()[:2])
        say(f"The app is at {url}, and its API is described at {url}/docs. Ctrl-C stops it.")
        if browser and sys.stderr.isatty():
            typer.launch(url)
        config = uvicorn.Config(
            app,
            http="h11",
            ws="none",
            lifespan="off",
            log_level="warning",
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        try:
            uvicorn.Server(config).run([listener])
        finally:
            worker.stop()


def _open_model(server: str | None, task: TaskSpec) -> Any:
    name = str(task.default_model)
    if server is None:
        return load_model(name)
    from legal_keras.serving import Client

    return Client(server, name, task=task.name)


def _url(address: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
