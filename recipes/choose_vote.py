"""Scores each rule of voting on dev, and writes the best as a preset.

    python -m recipes.choose_vote PRESET --data DATA --work WORK --out legal_keras/presets

It polls the answers that the members' recipes left in WORK, so no backbone runs.
"""

import argparse
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import numpy as np
import tensorflow as tf

import legal_keras as lk
from legal_keras.saving.folder import link_ensemble
from legal_keras.saving.manifest import read_manifest
from legal_keras.text import voting
from legal_keras.text.spans import Spans
from recipes.answers import read_answers, write_answers

HEADS = [f"indian_ner_{a}_{b}" for a in ("roberta", "albert") for b in ("bilstm", "idcnn")]
MEMBERS = {
    "indian_ner_ensemble": HEADS,
    "indian_ner_large": ["indian_ner_roberta_lora", "indian_ner"],
}
RULES = [
    {"vote": "majority"},
    *({"vote": "probability", "threshold": share} for share in (0.2, 0.25, 0.3, 0.35, 0.4, 0.5)),
]


def poll(ballots: list[list[lk.Document]], labels: list[str], rule: dict) -> list[lk.Document]:
    """The ensemble's vote, with the texts laid end to end and a character for a token."""
    origins = [0, *accumulate(len(document.text) for document in ballots[0])]

    def spans(documents: list[lk.Document]) -> Spans:
        rows = [
            (origin + x.start, origin + x.end - 1, labels.index(x.label), x.score)
            for origin, document in zip(origins, documents, strict=False)
            for x in document.entities
        ]
        return Spans(*map(tf.constant, zip(*rows, strict=True)))

    options = {"by_majority": rule["vote"] == "majority", "threshold": rule.get("threshold", 0)}
    winners = voting.vote([*map(spans, ballots)], **options)
    result = [replace(document, entities=[]) for document in ballots[0]]
    for first, last, label, score in zip(*(x.numpy().tolist() for x in winners), strict=True):
        row = np.searchsorted(origins, first, side="right") - 1
        start, end = first - origins[row], last + 1 - origins[row]
        result[row].entities.append(lk.Entity(start, end, labels[label], score=score))
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset", choices=MEMBERS)
    for name in ("--data", "--work", "--out"):
        parser.add_argument(name, type=Path, required=True)
    args = parser.parse_args()

    dev = lk.data.read_entities(args.data / "dev.jsonl.gz")
    members = MEMBERS[args.preset]
    ballots = [read_answers(args.work / f"{name}.jsonl") for name in members]
    labels = read_manifest(args.out / members[0])["labels"]
    results = [poll(ballots, labels, rule) for rule in RULES]
    scores = [lk.evaluation.score_entities(dev, found).overall.f1 for found in results]
    for rule, score in zip(RULES, scores, strict=True):
        print(f"{100 * score:.2f}", *rule.values())
    best = int(np.argmax(scores))
    link_ensemble(args.out / args.preset, lk.EntityEnsemble.name, labels, members, RULES[best])
    write_answers(args.work / f"{args.preset}.jsonl", results[best])


if __name__ == "__main__":
    main()
