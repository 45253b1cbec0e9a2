"""The entity task and its architectures, as the catalog knows them."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from legal_keras.catalog import Architecture, Option, TaskSpec
from legal_keras.data.records import Document, Entity, labels_of
from legal_keras.errors import InputError
from legal_keras.saved_model.signature import Outputs
from legal_keras.tasks.options import AUGMENT, BACKBONE, UNITS, VECTORS


def read_answer(document: Document, outputs: Outputs, row: int) -> Document:
    """Returns the document with the entities in one row of the graph's outputs."""
    count = outputs["count"][row]
    columns = (
        outputs[name][row, :count].tolist() for name in ("starts", "ends", "labels", "scores")
    )
    entities = [
        Entity(start, end, label.decode(), document.text[start:end], score)
        for start, end, label, score in zip(*columns, strict=True)
    ]
    return replace(document, entities=entities)


def _read_layer_numbers(text: str) -> list[int]:
    if not re.fullmatch(r" *\d+([, ]+\d+)*[, ]*", text):
        raise InputError(f"--layers {text}: expected numbers with commas, such as 3,6,9,12")
    return [int(number) for number in re.findall(r"\d+", text)]


LAYERS = Option(
    "layers",
    str,
    "The backbone's layers to fuse, counted from 1.",
    metavar="N,N...",
    read=_read_layer_numbers,
)
FROZEN = Option("frozen", bool, "Run the backbone once, and train only the head.")
LORA_RANK = Option("lora_rank", int, "Train adapters of this rank in the backbone, such as 16.")
LORA_LAYERS = Option(
    "lora_layers",
    int,
    "How many of the backbone's top layers get adapters. [default: half]",
    requires=("lora_rank",),
)
CACHE = Option(
    "cache",
    Path,
    "Keep the outputs of a backbone's frozen layers here.",
    metavar="DIR",
    if_absent=lambda paths: paths.scratch,
    requires=("frozen", "lora_rank"),
)

ENTITIES = TaskSpec(
    name="entities",
    task_class="legal_keras.tasks.entities.tagger:EntityTagger",
    ensemble_class="legal_keras.tasks.entities.ensemble:EntityEnsemble",
    builder="legal_keras.tasks.entities.builders:build_on_words",
    command="ner",
    help="Mark the entities in documents.",
    default_model="indian_ner",
    example_noun="documents",
    read_labelled="legal_keras.data:read_entities",
    labels_of=labels_of,
    outputs=frozenset({"starts", "ends", "labels", "texts", "scores", "count"}),
    read_answer=read_answer,
    formats={
        "text": "legal_keras.views.writers:write_entities_text",
        "html": "legal_keras.views.writers:write_entities_html",
        "csv": "legal_keras.views.writers:write_entities_csv",
        "xlsx": "legal_keras.views.writers:write_entities_xlsx",
    },
    spark_columns={
        "entities": "array<struct<start:int, end:int, label:string, text:string, score:double>>"
    },
    metric="dev_f1",
    epochs=20,
    create_options=(VECTORS,),
    fit_options=(AUGMENT, CACHE),
    dev_report="legal_keras.evaluation.entities:score_marked_labels",
    describe_agreement="legal_keras.evaluation.agreement:entity_agreement",
)

_ALBERT = {"backbone": "albert/albert-base-v2", "fuse_all_layers": False}
_ROBERTA = {"backbone": "FacebookAI/roberta-base", "fuse_all_layers": True}


def _legal_try(name: str, summary: str, **defaults: Any) -> Architecture:
    return Architecture(
        name,
        ENTITIES.name,
        summary,
        model="legal_keras.models:legal_try",
        builder="legal_keras.tasks.entities.builders:build_on_backbone",
        options=(UNITS, BACKBONE, LAYERS, FROZEN, LORA_RANK, LORA_LAYERS),
        defaults=defaults,
    )


SPECS = (
    ENTITIES,
    Architecture(
        "compact",
        ENTITIES.name,
        "dilated convolutions, a BiLSTM and a CRF",
        model="legal_keras.models:compact",
        options=(UNITS,),
    ),
    _legal_try("albert-bilstm", "ALBERT, a BiLSTM and a CRF", encoder="bilstm", **_ALBERT),
    _legal_try("albert-idcnn", "ALBERT, an IDCNN and a CRF", encoder="idcnn", **_ALBERT),
    _legal_try(
        "roberta-bilstm", "RoBERTa's layers fused, a BiLSTM and a CRF", encoder="bilstm", **_ROBERTA
    ),
    _legal_try(
        "roberta-idcnn", "RoBERTa's layers fused, an IDCNN and a CRF", encoder="idcnn", **_ROBERTA
    ),
)
