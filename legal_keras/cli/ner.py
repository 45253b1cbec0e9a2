"""`legal-keras ner`."""

import json
from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from legal_keras.cli.console import load_model, results, start_tensorflow
from legal_keras.errors import InputError

if TYPE_CHECKING:
    from legal_keras.data import Document


class Format(StrEnum):
    text = "text"
    jsonl = "jsonl"
    html = "html"


def ner(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT...",
            help="A text file, a folder of them, a .jsonl file, or - for standard input.",
        ),
    ],
    model: Annotated[
        str, typer.Option(metavar="NAME|DIR", help="A preset, saved folder or served model.")
    ] = "indian_ner",
    form: Annotated[
        Format | None,
        typer.Option("--format", help="[default: text, or as --out ends: .jsonl, .html]"),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write to this file.")] = None,
    server: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Ask this gRPC server.")
    ] = None,
) -> None:
    """Mark the entities in documents."""
    from legal_keras.data.inputs import input_files, read_documents
    from legal_keras.views import entities_html

    files = input_files(inputs)
    if out and out.resolve() in {Path(file).resolve() for file in files}:
        raise InputError(f"{out}: this is an input too, and would be overwritten")
    suffixes = {".jsonl": Format.jsonl, ".html": Format.html}
    form = form or suffixes.get(out.suffix.lower() if out else "", Format.text)

    documents = _tagged(read_documents(*files), model, server)
    with results(out) as stream:
        if form is Format.html:
            stream.write(entities_html(documents))
        elif form is Format.jsonl:
            stream.writelines(json.dumps(d.to_dict(), ensure_ascii=False) + "\n" for d in documents)
        else:
            _write_text(documents, stream)


def _tagged(
    documents: Iterable["Document"], model: str, server: str | None
) -> Iterator["Document"]:
    from legal_keras.data.signature import batches

    predictor = None
    for batch in batches(documents):  # read first, so that a bad file does not wait for TensorFlow
        predictor = predictor or _predictor(model, server)
        yield from predictor.predict(batch)


def _predictor(model: str, server: str | None) -> Any:
    if server is None:
        return load_model(model)
    start_tensorflow()
    from legal_keras.presets import served_name
    from legal_keras.serving import Client

    return Client(server, served_name(model))


def _write_text(documents: Iterable["Document"], stream: TextIO) -> None:
    from rich.console import Console

    from legal_keras.views.terminal import entities_text, printable

    console = Console(file=stream)
    colour = console.color_system is not None and not console.no_color
    for document in documents:
        count = len(document.entities)
        title = f"{document.id}: {count:,} {'entity' if count == 1 else 'entities'}"
        stream.write(f"==> {printable(title)} <==\n")
        stream.write(entities_text(document, colour=colour).rstrip("\n") + "\n\n")
