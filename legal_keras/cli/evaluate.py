"""`legal-keras evaluate`."""

import json
from typing import Annotated, Literal

import typer

from legal_keras import presets
from legal_keras.cli.console import load_model, results, say
from legal_keras.cli.flags import Encoding, TextColumn, labelled_reader
from legal_keras.saving.manifest import read_manifest


def evaluate(
    model: Annotated[str, typer.Argument(metavar="NAME|DIR", help="A preset or saved folder.")],
    file: Annotated[str, typer.Argument(metavar="FILE", help="Labelled documents or cases.")],
    output_format: Annotated[Literal["text", "json"], typer.Option("--format")] = "text",
    encoding: Encoding = None,
    text_column: TextColumn = None,
) -> None:
    """Score a model on labelled data.

    Entities get strict span precision, recall and F1. Roles get weighted and macro F1. Charges get
    accuracy, macro scores, F1 by frequency, set F1 and the most confused pairs.
    """
    task, known = presets.task_of(model), read_manifest(presets.locate(model))["labels"]
    examples = labelled_reader(task, encoding, text_column)(file, labels=known)
    loaded = load_model(model)
    if unknown := sorted(set(task.labels_of(examples)) - set(known)):
        own = f"; it has {known}" if len(known) <= 20 else ""
        say(f"warning: the model lacks the labels {unknown}{own}")
    report = loaded.evaluate(examples)
    if output_format == "json":
        report = json.dumps(report.to_dict(), indent=2, ensure_ascii=False)
    with results() as stream:
        print(report, file=stream)
