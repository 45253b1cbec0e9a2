"""What the command line and the app can do with a document: each task's prediction, and a brief."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from legal_keras import catalog
from legal_keras.catalog import Option, Reference, TaskSpec
from legal_keras.data.records import Document
from legal_keras.tasks.entities.spec import ENTITIES
from legal_keras.tasks.roles.spec import ROLES


@dataclass(frozen=True, kw_only=True)
class Analysis:
    """One kind of answer for a document.

    Attributes:
        command: Its command, such as "ner".
        help: That command's help.
        task: The task of its model, which sets the limits on the inputs.
        answer: Is called as `answer(model, documents, **options)` on each batch.
        options: The options that `answer` takes.
        other_models: The task of each further model that `answer` takes, by its keyword.
        formats: The writer of each format other than JSON, with the default first.
        format_options: The keyword arguments of some formats' writers, by the format's name.
    """

    command: str
    help: str
    task: TaskSpec
    answer: Reference
    options: Sequence[Option]
    other_models: Mapping[str, TaskSpec] = field(default_factory=dict)
    formats: Mapping[str, Reference]
    format_options: Mapping[str, Sequence[Option]] = field(default_factory=dict)


_BRIEF = Analysis(
    command="brief",
    help="Give a judgment's outcome, issues, holding, summary, parties and authorities.",
    task=ENTITIES,
    answer="legal_keras.briefs:make_briefs",
    options=[Option("summary_words", int, "The most words in a summary. [default: 300]")],
    other_models={"roles": ROLES},
    formats={
        "text": "legal_keras.views.writers:write_briefs_text",
        "html": "legal_keras.views.writers:write_briefs_html",
        "csv": "legal_keras.views.writers:write_briefs_csv",
        "xlsx": "legal_keras.views.writers:write_briefs_xlsx",
    },
)


def analyses() -> dict[str, Analysis]:
    """Returns an analysis for each task in the catalog, by the task's name, and then "brief"."""
    return {name: _prediction(task) for name, task in catalog.tasks().items()} | {"brief": _BRIEF}


def _prediction(task: TaskSpec) -> Analysis:
    return Analysis(
        command=task.command,
        help=task.help,
        task=task,
        answer=_call_predict,
        options=task.predict_options,
        formats=task.formats,
        format_options=task.format_options,
    )


def _call_predict(model: Any, documents: list[Document], **options: Any) -> list[Any]:
    return list(model.predict(documents, **options))
