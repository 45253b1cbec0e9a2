"""The commands that run a model on documents, such as `legal-keras ner` and `charge`."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from legal_keras import presets
from legal_keras.catalog import Reference, TaskSpec, resolve
from legal_keras.cli.console import load_model, start_tensorflow
from legal_keras.cli.corpus import corpus
from legal_keras.cli.flags import Command, keyword, parameter_for, read_arguments, with_parameters
from legal_keras.data.records import Document
from legal_keras.saved_model.signature import request_batches

if TYPE_CHECKING:
    from legal_keras.views.writers import Result

_JSON_LINES = {"jsonl": "legal_keras.views.writers:write_json_lines"}

Inputs = Annotated[
    list[str],
    typer.Argument(
        metavar="INPUT...",
        help="A text, PDF, Word or HTML file; a folder; .jsonl or .csv; or - for standard input.",
    ),
]
Model = Annotated[
    str, typer.Option(metavar="NAME|DIR", help="A preset, saved folder or served model.")
]
Out = Annotated[Path | None, typer.Option(metavar="FILE", help="Write to this file.")]
Server = Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Ask this gRPC server.")]


def _call_predict(model: Any, documents: list[Document], **options: Any) -> list[Any]:
    return list(model.predict(documents, **options))


def predict_command(
    task: TaskSpec,
    *,
    formats: Mapping[str, Reference] | None = None,
    answer: Reference = _call_predict,
) -> Command:
    """Returns a command that runs a local or a served model of a task on its inputs.

    Args:
        task: Gives the default model, the limits on the inputs and the further flags.
        formats: The writers, in place of the task's own.
        answer: Is called as `answer(model, documents, **options)` on each batch.
    """
    writers = {**(task.formats if formats is None else formats), **_JSON_LINES}

    def command(inputs: Inputs, *, out: Out = None, server: Server = None, **flags: Any) -> None:
        suffix = out.suffix.lower().removeprefix(".") if out else ""
        chosen = flags["output_format"] or (suffix if suffix in writers else next(iter(writers)))
        options = read_arguments(task.predict_options, flags)
        limits = {"max_characters": task.max_characters}
        with corpus(inputs, out, **limits) as (documents, stream), ExitStack() as stack:
            results = _results(
                documents,
                lambda: _open_model(task, flags["model"], server, stack),
                lambda model, batch: resolve(answer)(model, batch, **options),
            )
            resolve(writers[chosen])(results, stream)

    default, *others = writers
    suffixes = f", or as --out ends: {', '.join(f'.{name}' for name in others)}" * bool(others)
    format_flag = typer.Option("--format", help=f"[default: {default}{suffixes}]")
    format_type: Any = Literal.__getitem__(tuple(writers))
    parameters = [
        keyword("model", Model, task.default_model or inspect.Parameter.empty),
        keyword("output_format", Annotated[format_type | None, format_flag]),
        *map(parameter_for, task.predict_options),
    ]
    return with_parameters(command, parameters)


def _results(
    documents: Iterable[Document],
    open_model: Callable[[], Any],
    answer: Callable[[Any, list[Document]], list[Any]],
) -> Iterator["Result"]:
    """Yields each document's result. The model opens late, so a bad file is reported at once."""
    from legal_keras.views.writers import Result

    model = None
    for batch in request_batches(documents):
        model = model or open_model()
        for document, found in zip(batch, answer(model, batch), strict=True):
            yield Result(document, found, model)


def _open_model(task: TaskSpec, name: str, server: str | None, stack: ExitStack) -> Any:
    if server is None:
        task.expect(presets.task_of(name), name)
        return load_model(name)
    start_tensorflow()
    from legal_keras.serving import Client

    return stack.enter_context(Client(server, presets.served_name(name), task=task.name))
