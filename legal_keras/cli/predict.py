"""The commands that run a model on documents, such as `legal-keras ner` and `charge`."""

import inspect
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from legal_keras.analyses import Analysis
from legal_keras.catalog import resolve
from legal_keras.cli.corpus.output import choose_format
from legal_keras.cli.flags import (
    Command,
    Encoding,
    TextColumn,
    flag_of,
    keyword,
    parameter_for,
    read_arguments,
    with_parameters,
)
from legal_keras.data.defendants import list_defendants, validate_names
from legal_keras.errors import InputError

_JSON_FORMATS = {
    "jsonl": "legal_keras.views.writers:write_json_lines",
    "json": "legal_keras.views.writers:write_json",
}

Inputs = Annotated[
    list[str],
    typer.Argument(
        metavar="INPUT...",
        help="A text, PDF, Word or HTML file; a folder; a .jsonl, .csv or .xlsx file; or - for "
        "standard input.",
    ),
]
Model = Annotated[
    str, typer.Option(metavar="NAME|DIR", help="A preset, saved folder or served model.")
]
Out = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="Write to this file, in the format that its suffix names; .gz compresses it. If the "
        "run is stopped, the same command goes on from the finished work in FILE.progress.",
    ),
]
Server = Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Ask this gRPC server.")]
Defendants = Annotated[
    list[str] | None,
    typer.Option(
        "--defendant",
        metavar="NAME",
        help="A defendant of the one case that is given; repeat it for each. A file of cases names "
        "them under `defendants` or 被告人. [default: found in the facts]",
        show_default=False,
    ),
]


def predict_command(analysis: Analysis) -> Command:
    """Returns a command that runs an analysis on its inputs, with a local or a served model."""
    task, options, format_options = analysis.task, analysis.options, analysis.format_options
    writers = {**analysis.formats, **_JSON_FORMATS}
    writer_options = list(dict.fromkeys(chain(*format_options.values())))

    def command(
        inputs: Inputs,
        *,
        out: Out = None,
        server: Server = None,
        encoding: Encoding = None,
        text_column: TextColumn = None,
        **flags: Any,
    ) -> None:
        from legal_keras.cli.corpus.run import Job, run

        chosen = choose_format(out, flags["output_format"], list(writers))
        for option in writer_options:
            if flags[option.name] is not None and option not in format_options.get(chosen, ()):
                raise InputError(f"the format {chosen} takes no {flag_of(option)}; leave it out")
        arguments = read_arguments(options, flags)
        names = flags.get("defendants") or ()
        run(
            Job(task, flags["model"], server, analysis.answer, arguments),
            inputs,
            out,
            partial(resolve(writers[chosen]), **read_arguments(writer_options, flags)),
            defendants=validate_names([*chain(*map(list_defendants, names))], "--defendant"),
            encoding=encoding,
            text_column=text_column,
            max_characters=task.max_characters,
        )

    format_help = f"[default: what the suffix of --out names, or else {next(iter(writers))}]"
    format_flag = typer.Option("--format", help=format_help)
    format_type: Any = Literal.__getitem__(tuple(writers))
    parameters = [
        keyword("model", Model, task.default_model or inspect.Parameter.empty),
        keyword("output_format", Annotated[format_type | None, format_flag]),
        *map(parameter_for, [*options, *writer_options]),
        *([keyword("defendants", Defendants)] if task.reads_defendants else []),
    ]
    return with_parameters(command, parameters)
