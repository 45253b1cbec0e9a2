"""`legal-keras evaluate`."""

import json
from enum import StrEnum
from typing import Annotated

import typer

from legal_keras.cli.console import ModelArgument, load_model, results, say


class Format(StrEnum):
    text = "text"
    json = "json"


def evaluate(
    model: ModelArgument,
    file: Annotated[str, typer.Argument(metavar="FILE", help="Labelled documents or cases.")],
    form: Annotated[Format, typer.Option("--format")] = Format.text,
) -> None:
    """Score a model on labelled data.

    Entities get strict span precision, recall and F1. Charges get accuracy, macro scores, F1 by
    frequency, set F1 and the most confused pairs.
    """
    from legal_keras import presets
    from legal_keras.data.labelled import read_labelled
    from legal_keras.data.manifest import read_manifest

    manifest = read_manifest(presets.locate(model))
    examples, labels = read_labelled(file, manifest["task"], manifest["labels"])
    loaded = load_model(model)
    if unknown := sorted(set(labels) - set(loaded.labels)):
        own = f"; it has {loaded.labels}" if len(loaded.labels) <= 20 else ""
        say(f"warning: the model lacks the labels {unknown}{own}")
    report = loaded.evaluate(examples)
    as_json = json.dumps(report.to_dict(), indent=2, ensure_ascii=False)
    with results() as stream:
        print(as_json if form is Format.json else report, file=stream)
