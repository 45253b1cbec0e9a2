"""The specs of the tasks and the architectures, and the registry that holds them.

The command line, Spark, the client and the loader learn all that they know of a task or an
architecture from here. Nothing here imports TensorFlow: a spec names heavy code by a string such as
"legal_keras.models:compact", which is imported when it is needed.

Our own specs are in `tasks/NAME/spec.py`. A script adds one with `register`. A package adds its own
by naming a module that calls `register` in the entry point group "legal_keras", and the command
line and Spark's workers then know them too.
"""

import importlib
import pkgutil
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, NamedTuple

from legal_keras.data.defendants import with_defendants
from legal_keras.data.records import MAX_CHARACTERS, Document
from legal_keras.display import Answers, with_progress
from legal_keras.errors import ModelError, first_line
from legal_keras.saved_model.signature import (
    DEFENDANTS,
    INPUT,
    NamesByText,
    Outputs,
    Text,
    as_documents,
    encode_inputs,
    name_defendants,
    request_batches,
)

__all__ = ["Architecture", "Option", "TaskSpec", "architectures", "register", "tasks"]

_OWN_SPECS = (
    "legal_keras.tasks.entities.spec",
    "legal_keras.tasks.charges.spec",
    "legal_keras.tasks.roles.spec",
)

# The parameters and flags that the commands already have, which an option cannot be named.
RESERVED_OPTION_NAMES = frozenset(
    {"start", "train", "train_file", "dev", "dev_file", "out", "epochs", "learning_rate", "seed"}
    | {"tensorboard", "coordinator", "processes", "process_id"}
    | {"inputs", "model", "format", "output_format", "server", "help"}
    | {"encoding", "text_column", "defendant", "defendants", "articles"}
)

Reference = str | Callable[..., Any]  # a function or a class, or its "module:name"


def resolve(reference: Reference) -> Any:
    """Returns the function or the class that a reference stands for."""
    return pkgutil.resolve_name(reference) if isinstance(reference, str) else reference


class TrainPaths(NamedTuple):
    """The training file of `legal-keras train`, and a folder that is deleted when training ends."""

    train_file: Path
    scratch: Path


@dataclass(frozen=True)
class Option:
    """A keyword argument of `create`, `fit` or `predict`, as the command line offers it.

    It has no default of its own. If the flag is left out, the function's default applies.
    Architectures may share an option, but two options of one name must have the same type and flag.
    An option cannot take the name of a flag that the commands already have, such as "seed".

    Args:
        name: The keyword.
        type: `int` (at least 1), `float`, `str`, `bool`, `Path`, or a `Literal` of strings.
        help: What `--help` says of it.
        flag: The flag, if it is not `--name`.
        metavar: What stands for the flag's value in `--help`.
        read: Turns the flag's value into the argument, such as a path into what the file holds.
        if_absent: Gives a value for a flag of `train` that is left out, or None.
        requires: The names of other options. A new model needs at least one of them for this one.
    """

    name: str
    type: Any
    help: str = field(compare=False)
    flag: str = ""
    metavar: str | None = field(default=None, compare=False)
    read: Reference | None = field(default=None, compare=False)
    if_absent: Callable[[TrainPaths], Any] | None = field(default=None, compare=False)
    requires: tuple[str, ...] = ()


@dataclass(frozen=True)
class Architecture:
    """A kind of model that `create` and `legal-keras train` know by name.

    Args:
        name: What users call it, such as "sattcaps".
        task: The name of its task, such as "entities" or "charges".
        summary: A phrase for `legal-keras models`.
        model: The function that builds the Keras model. It is the kind of function that the task's
            `create` takes in place of a name.
        options: The keyword arguments of `model` that `train` offers as flags.
        defaults: Keyword arguments for `model` or `builder`, which the user's own override.
        fit_defaults: Other defaults for the arguments of `fit` that the task's `fit_default_names`
            lists. For a charge model those are `loss` and `optimizer`.
        builder: For a model that needs more from the data than a vocabulary, this replaces the
            task's `builder`.
        unsupported: The task's own options that do not apply to this architecture.
    """

    name: str
    task: str
    summary: str
    model: Reference
    options: Sequence[Option] = ()
    defaults: Mapping[str, Any] = field(default_factory=dict)
    fit_defaults: Mapping[str, Any] = field(default_factory=dict)
    builder: Reference | None = None
    unsupported: Sequence[Option] = ()

    @property
    def create_options(self) -> list[Option]:
        """The options of `create` that apply, the task's own included."""
        options = [*get_task(self.task).create_options, *self.options]
        return [option for option in options if option not in self.unsupported]

    @property
    def fit_options(self) -> list[Option]:
        """The options of `fit` that apply."""
        return [x for x in get_task(self.task).fit_options if x not in self.unsupported]

    @property
    def is_built_in(self) -> bool:
        """Whether the model is one of this package's own."""
        return isinstance(self.model, str) and self.model.startswith("legal_keras.")

    @property
    def needs_checks(self) -> bool:
        """Whether `create` checks the model against its task's contract.

        The tests check our own architectures, and a builder sets a contract of its own.
        """
        return not self.is_built_in and self.builder is None

    def build(self, examples: Sequence[Any], labels: Sequence[str], **options: Any) -> Any:
        """Runs the builder on some training data, and returns the model with its vocabulary."""
        builder = resolve(self.builder or get_task(self.task).builder)
        return builder(resolve(self.model), examples, labels, **{**self.defaults, **options})


@dataclass(frozen=True, kw_only=True)
class TaskSpec:
    """What the command line, Spark, the client and the loader need to know of a task.

    Args:
        name: The task's name in a saved folder's manifest, as a plural noun.
        task_class: The subclass of `Task`, with `create`, `fit`, `evaluate` and `save`.
        builder: Is called as `builder(model_function, examples, labels, **options)`. It learns a
            vocabulary from the examples, and returns what `create` needs.
        command: The command that runs a model of this task on documents.
        help: That command's help.
        read_labelled: Is called as `read_labelled(path, labels=known_labels)`, and returns the
            examples in a file.
        labels_of: Returns the sorted labels that some examples use.
        outputs: The outputs that every export of the task has, by which a client knows it.
        read_answer: Is called as `read_answer(document, outputs, row, **options)`, and makes one
            document's answer from a batch of outputs. An answer has a `to_dict`.
        metric: The name of the dev score in the history that `fit` returns.
        epochs: The default number of epochs.
        example_noun: What the labelled examples are called in messages.
        default_model: The preset that the command uses without `--model`.
        formats: The writer of each `--format` other than "jsonl" and "json", which every task has.
            A format's name is also its suffix for `--out`, and the first is the default. A writer
            takes an iterable of `views.writers.Result`, and a stream.
        spark_columns: The Spark type of each key of an answer's `to_dict` that becomes a column.
        max_characters: The limit on the length of one text.
        reads_defendants: Whether a text may come with its defendants' names. The graph then takes
            them as a second argument, and an export has a second signature for them.
        create_options: The options of `create` that every architecture takes.
        fit_options: The options of `fit` beyond those that every task has.
        fit_default_names: The arguments of `fit` that an architecture's `fit_defaults` may set.
        predict_options: The options of `predict`, which are passed on to `read_answer`.
        format_options: The keyword arguments of some formats' writers, by the format's name.
        ensemble_class: The class that opens a saved folder with members, if there is one.
        dev_report: Is called as `dev_report(model, train, dev)` for the report that `train` ends
            with. By default that is `model.evaluate(dev)`.
        describe_agreement: Returns a sentence on how fine-tuning changed a model's answers,
            given an `evaluation.agreement.BeforeAndAfter`.
    """

    name: str
    task_class: Reference
    builder: Reference
    command: str
    help: str
    read_labelled: Reference
    labels_of: Callable[[Any], list[str]]
    outputs: frozenset[str]
    read_answer: Callable[..., Any]
    metric: str
    epochs: int
    example_noun: str = "examples"
    default_model: str | None = None
    formats: Mapping[str, Reference] = field(default_factory=dict)
    spark_columns: Mapping[str, str] = field(default_factory=dict)
    max_characters: int = MAX_CHARACTERS
    reads_defendants: bool = False
    create_options: Sequence[Option] = ()
    fit_options: Sequence[Option] = ()
    fit_default_names: Sequence[str] = ()
    predict_options: Sequence[Option] = ()
    format_options: Mapping[str, Sequence[Option]] = field(default_factory=dict)
    ensemble_class: Reference | None = None
    dev_report: Reference | None = None
    describe_agreement: Reference | None = None

    @property
    def inputs(self) -> tuple[str, ...]:
        """The names of the inputs of the task's graph, each of which has a string for each text."""
        return (INPUT, DEFENDANTS) if self.reads_defendants else (INPUT,)

    def documents(
        self, texts: Iterable[Text], defendants: NamesByText | None = None
    ) -> list[Document]:
        """Checks the arguments of a `predict`, and returns what this task reads of each text."""
        documents = as_documents(texts, self.max_characters)
        if self.reads_defendants:
            return name_defendants(documents, defendants)
        if defendants is not None:
            raise TypeError(f"A model that predicts {self.name} takes no defendants.")
        return [with_defendants(document, []) for document in documents]

    def answers(
        self, documents: Iterable[Document], run: Callable[..., Outputs], **options: Any
    ) -> list[Any]:
        """Calls `run` with each batch's inputs by name, and returns the documents' answers."""
        answers: list[Any] = Answers()
        for batch in with_progress(request_batches(documents)):
            answers += self.read_answers(batch, run(**encode_inputs(batch)), **options)
        return answers

    def read_answers(
        self, documents: Sequence[Document], outputs: Outputs, **options: Any
    ) -> list[Any]:
        """Returns the answer for each document of one batch."""
        return [self.read_answer(x, outputs, row, **options) for row, x in enumerate(documents)]

    def applicable(self, **options: Any) -> dict[str, Any]:
        """Returns those of the keyword arguments that this task's `predict` takes."""
        return {x.name: options[x.name] for x in self.predict_options if x.name in options}

    def expect(self, found: "TaskSpec", model: object) -> None:
        """Raises a `ModelError` unless `found`, the task of `model`, is this one."""
        if found.name != self.name:
            raise ModelError(
                f"{model}: this model predicts {found.name}, not {self.name}; "
                f"use `legal-keras {found.command}`"
            )


_tasks: dict[str, TaskSpec] = {}
_architectures: dict[str, Architecture] = {}
_is_loaded, _lock = False, threading.RLock()


def register(*specs: TaskSpec | Architecture) -> None:
    """Adds tasks and architectures to the catalog. A task must come before its architectures.

    If one of them is refused, with a `ModelError`, then none is added.
    """
    with _lock:
        _load_once()
        with _all_or_nothing():
            for spec in specs:
                _add(spec)


def tasks() -> dict[str, TaskSpec]:
    """Returns the spec of each task, by its name."""
    _load_once()
    return _tasks


def architectures(task: str | None = None) -> dict[str, Architecture]:
    """Returns the architectures of one task, or of all, by their names."""
    _load_once()
    if task is None:
        return _architectures
    return {name: spec for name, spec in _architectures.items() if spec.task == task}


def get_task(name: str) -> TaskSpec:
    """Returns a task's spec, or raises a `ModelError` that lists the known ones."""
    if name not in tasks():
        raise ModelError(
            f"no task is named {name!r}; there are {', '.join(tasks())}. Install or import the "
            "package that registers it, or upgrade legal-keras"
        )
    return tasks()[name]


def train_options() -> dict[str, Option]:
    """Returns every option of `create` and `fit` in the catalog, by its name."""
    options: dict[str, Option] = {}
    for architecture in architectures().values():
        for option in (*architecture.create_options, *architecture.fit_options):
            if options.setdefault(option.name, option) != option:
                raise ModelError(
                    f"{architecture.name}: the catalog has another option named {option.name}, "
                    "with a different type or flag; use that option, or another name"
                )
    return options


def _add(spec: TaskSpec | Architecture) -> None:
    registry: dict[str, Any] = _tasks if isinstance(spec, TaskSpec) else _architectures
    if registry.setdefault(spec.name, spec) != spec:
        raise ModelError(f"{spec.name}: the catalog already has another spec of this name")
    if isinstance(spec, TaskSpec):
        names = {option.name for option in spec.predict_options}
    else:
        names, allowed = set(train_options()), get_task(spec.task).fit_default_names
        if unknown := sorted(set(spec.fit_defaults) - set(allowed)):
            raise ModelError(
                f"{spec.name}: fit_defaults cannot set {', '.join(unknown)}; for {spec.task} it "
                f"can set {' and '.join(allowed) or 'nothing'}"
            )
    if reserved := sorted(names & RESERVED_OPTION_NAMES):
        raise ModelError(
            f"{spec.name}: the commands already use the name {reserved[0]}; rename the option"
        )


@contextmanager
def _all_or_nothing() -> Iterator[None]:
    """Takes back what a block has added to the catalog, if the block fails."""
    sizes = [(registry, len(registry)) for registry in (_tasks, _architectures)]
    try:
        yield
    except BaseException:
        for registry, size in sizes:
            while len(registry) > size:
                registry.popitem()
        raise


def _load_once() -> None:
    """Fills the catalog on its first use. The lock keeps another thread from seeing half of it."""
    global _is_loaded
    with _lock:
        if _is_loaded:
            return
        _is_loaded = True  # at once, since `register` comes back here
        for module in _OWN_SPECS:
            register(*importlib.import_module(module).SPECS)
        for entry_point in entry_points(group="legal_keras"):
            try:
                with _all_or_nothing():
                    entry_point.load()
            except Exception as error:  # one broken package must not take every model with it
                message = f"the plugin {entry_point.value} is left out: {first_line(error)}"
                warnings.warn(message, stacklevel=2)
