"""`legal-keras export`."""

from pathlib import Path
from typing import Annotated

import typer

from legal_keras.cli.console import load_model, results
from legal_keras.errors import ModelError
from legal_keras.presets import served_name
from legal_keras.serving.defaults import FOLDER


def export(
    models: Annotated[
        list[str], typer.Argument(metavar="NAME|DIR...", help="Presets or saved folders.")
    ],
    to: Annotated[Path, typer.Option(metavar="DIR", help="The server's folder.")] = Path(FOLDER),
) -> None:
    """Write each model's next version for TensorFlow Serving."""
    sources: dict[str, str] = {}
    for model in models:
        if sources.setdefault(served_name(model), model) != model:
            other = sources[served_name(model)]
            raise ModelError(f"{model} and {other} would be served under one name; rename one")
    for name, model in sources.items():
        version = load_model(model).export(to / name)
        with results() as stream:
            print(version, file=stream, flush=True)
