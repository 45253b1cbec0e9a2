"""Turns the catalog's options into a command's flags, and the flags' values into arguments."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Annotated, Any

import typer

from legal_keras.catalog import Option, TaskSpec, TrainPaths, resolve
from legal_keras.errors import InputError

Command = Callable[..., None]

Encoding = Annotated[
    str | None,
    typer.Option(
        "--encoding",
        metavar="NAME",
        help="The encoding of the text files, such as gb18030 or cp1252. [default: detected]",
    ),
]
TextColumn = Annotated[
    str | None,
    typer.Option(
        "--text-column",
        metavar="NAME",
        help="The column of a table, or the key in JSON, that holds the text. [default: detected]",
    ),
]


def count_option(help_text: str, *, minimum: int = 1) -> Any:
    """Returns a flag that takes a whole number."""
    return typer.Option(min=minimum, metavar="N", help=help_text)


def flag_of(option: Option) -> str:
    """Returns the flag that stands for an option, such as "--capsule-dim"."""
    return option.flag or f"--{option.name.replace('_', '-')}"


def with_parameters(command: Command, added: Iterable[inspect.Parameter]) -> Command:
    """Makes Typer offer more parameters, which `command` takes through its `**kwargs`."""
    own = inspect.signature(command).parameters.values()
    parameters = [*(x for x in own if x.kind is not x.VAR_KEYWORD), *added]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def keyword(name: str, annotation: Any, default: Any = None) -> inspect.Parameter:
    """Returns a keyword-only parameter."""
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=default, annotation=annotation)


def parameter_for(option: Option, note: str = "") -> inspect.Parameter:
    """Returns the parameter of an option's flag, whose value is None if the flag is left out."""
    is_count = option.type is int
    flag = typer.Option(
        flag_of(option),
        help=f"{option.help} {note}".strip(),
        metavar="N" if is_count else option.metavar,
        min=1 if is_count else None,
        show_default=False,
    )
    return keyword(option.name, Annotated[option.type | None, flag])


def read_arguments(
    options: Iterable[Option],
    flags: Mapping[str, Any],
    paths: TrainPaths | None = None,
    encoding: str | None = None,
) -> dict[str, Any]:
    """Returns the keyword arguments that the flags' values stand for.

    An option whose value is read from a file is read in `encoding`, if its reader takes one.
    """
    arguments = {}
    for option in options:
        value = flags.get(option.name)
        if value is None and option.if_absent and paths:
            value = option.if_absent(paths)
        if value is not None and option.read:
            read = resolve(option.read)
            has_encoding = encoding and "encoding" in inspect.signature(read).parameters
            arguments[option.name] = read(value, encoding=encoding) if has_encoding else read(value)
        elif value is not None:
            arguments[option.name] = value
    return arguments


def labelled_reader(
    task: TaskSpec, encoding: str | None, text_column: str | None
) -> Callable[..., list[Any]]:
    """Returns a task's reader of labelled files, with any `--encoding` and `--text-column` set."""
    read = resolve(task.read_labelled)
    flags = {"encoding": encoding, "text_column": text_column}
    given = {name: value for name, value in flags.items() if value}
    try:
        inspect.signature(read).bind_partial(**given)
    except TypeError as error:
        raise InputError(f"the task {task.name} cannot read its files that way: {error}") from error
    return partial(read, **given)
