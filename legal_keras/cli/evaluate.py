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
    file: Annotated[str, typer.Argument(metavar="FILE", help="Labelled documents.")],
    form: Annotated[Format, typer.Option("--format")] = Format.text,
) -> None:
    """Score a model: strict span precision, recall and F1."""
    from legal_keras.data import read_entities
    from legal_keras.data.records import labels_of

    documents = read_entities(file)
    tagger = load_model(model)
    if unknown := sorted(set(labels_of(documents)) - set(tagger.labels)):
        say(f"warning: the model lacks the labels {unknown}; it has {tagger.labels}")
    report = tagger.evaluate(documents)
    with results() as stream:
        print(
            json.dumps(report.to_dict(), indent=2) if form is Format.json else report, file=stream
        )
