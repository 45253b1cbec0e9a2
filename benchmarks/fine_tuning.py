"""Does `legal-keras train` keep what a preset knows, when it is given a few examples?

    python -m benchmarks.fine_tuning --ner NER --charges CHARGES --work tuned

The tagger learns a new label from 50 real sentences, which a regular expression marks. The charge
model is given 60 cases with one charge each. All settings are the defaults.
"""

import argparse
import gzip
import json
import random
import re
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import legal_keras as lk

NEW_LABELS = {
    # "Rs. 1,50,000", "Rs.2.5 lakhs"
    "AMOUNT": r"\bRs\.? ?\d+(?:[,.]\d+)*(?: (?:lakh|lac|crore)s?\b)?",
    # "seven years", "30 days"
    "DURATION": r"\b(?:\d+|one|two|three|four|five|six|seven|ten) (?:year|month|week|day)s?\b",
}
NEW_LABEL = "民间借贷纠纷"  # The preset knows every charge that has enough cases.
UNRELATED = [
    "明天多云转小雨，东南风三级，出门请带好雨具。",
    "这本书介绍了宋代的绘画和书法，适合初学者阅读。",
    "图书馆周一闭馆，其余时间照常开放。",
    "把米洗净后加水，用小火煮四十分钟。",
    "新开通的地铁线路全长二十公里，共设十五个车站。",
]


def train(preset: str, examples: list[dict], dev: list[dict], folder: Path):
    folder.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-m", "legal_keras", "train", preset, "--out", folder / "model"]
    for name, rows in (("train", examples), ("dev", dev)):
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        command += [f"--{name}", folder / f"{name}.jsonl"]
    with (folder / "log.txt").open("w") as log:
        subprocess.run(command, check=True, stdout=log, stderr=log)
    return lk.load(folder / "model")


def marked_with(label: str, documents: list[lk.Document]) -> list[lk.Document]:
    """Marks the label's pattern, and leaves out the documents where it overlaps another entity."""
    found = []
    for document in documents:
        new = [lk.Entity(*x.span(), label) for x in re.finditer(NEW_LABELS[label], document.text)]
        if not any(a.start < b.end and b.start < a.end for a in new for b in document.entities):
            found.append(replace(document, entities=document.entities + new))
    return found


def sentences_with(label: str, documents: list[lk.Document], seed: int) -> list[lk.Document]:
    marked = marked_with(label, [document for document in documents if len(document.text) < 600])
    found = [x for x in marked if any(entity.label == label for entity in x.entities)]
    return random.Random(seed).sample(found, len(found))


def with_labels(documents: list[lk.Document], labels: list[str]) -> list[lk.Document]:
    return [replace(x, entities=[e for e in x.entities if e.label in labels]) for x in documents]


def f1(tagger: lk.EntityTagger, documents: list[lk.Document], labels: list[str]) -> float:
    gold, found = (with_labels(x, labels) for x in (documents, tagger.predict(documents)))
    return 100 * lk.evaluation.score_entities(gold, found).overall.f1


def tune_the_tagger(data: Path, work: Path, seed: int) -> None:
    corpus, dev = (lk.data.read_entities(data / f"{name}.jsonl.gz") for name in ("train", "dev"))
    preset = lk.load("indian_ner")
    before = f1(preset, dev, preset.labels)
    print("| New label | Marked | Its F1, where it occurs | On dev | Old labels, before | After |")
    print("|---|---|---:|---:|---:|---:|")
    for label in NEW_LABELS:
        sentences = sentences_with(label, corpus, seed)
        for marked, labels in (("alone", [label]), ("with the old", [label, *preset.labels])):
            rows = [x.to_dict() for x in with_labels(sentences[:70], labels)]
            tuned = train("indian_ner", rows[:50], rows[50:], work / f"{label} {marked}")
            new = [f1(tuned, x, [label]) for x in (sentences[70:], marked_with(label, dev))]
            figures = " | ".join(f"{x:.1f}" for x in (*new, before, f1(tuned, dev, preset.labels)))
            print(f"| {label} | {marked} | {figures} |", flush=True)


def cases_of_the_new_label(data: Path) -> list[lk.Case]:
    with gzip.open(data / "not_criminal_dev.jsonl.gz") as file:
        rows = [json.loads(line) for line in file]
    return [lk.Case(row["fact"], [NEW_LABEL]) for row in rows if row.get("cause") == NEW_LABEL]


def tune_the_charge_model(data: Path, work: Path, seed: int) -> None:
    """The examples are from one half of dev, and the other half is scored."""
    cases = lk.data.read_cases(data / "dev.jsonl.gz")
    rng, new, dev = random.Random(seed), cases_of_the_new_label(data), cases[1::2]
    single = [case for case in cases[::2] if len(case.charges) == 1]
    rng.shuffle(single)
    rng.shuffle(new)
    commonest = dict(Counter(case.charges[0] for case in single).most_common(3))
    easy = [case for case in single if case.charges[0] in commonest]

    def report(name: str, predictor: lk.ChargePredictor) -> None:
        scores = predictor.evaluate(dev)
        found = [[x.name for x in answer.charges] for answer in predictor.predict(new[12:])]
        highest = max(answer.ranking[0].score for answer in predictor.predict(UNRELATED))
        figures = [scores.accuracy, scores.single_set_f1, scores.multiple_set_f1]
        figures += [found.count([NEW_LABEL]) / len(found), highest]
        print(f"| {name} | {' | '.join(f'{100 * x:.1f}' for x in figures)} |", flush=True)

    def rows(cases: list[lk.Case]) -> list[dict]:
        return [{"fact": case.fact, "meta": {"accusation": case.charges}} for case in cases]

    print("\n| Model | Accuracy | Set F1, one | Set F1, several | New label | Unrelated text |")
    print("|---|---:|---:|---:|---:|---:|")
    report("The preset", preset := lk.load("chinese_charges"))
    preset.calibrate(easy[:300])
    report("Calibrated on 300 cases of three charges", preset)
    for name, examples, held_out in (
        ("60 cases of any charge", single[:60], single[60:80]),
        ("60 cases, 10 of a new label", single[:50] + new[:10], single[60:78] + new[10:12]),
        (
            "60 of three charges and a new label",
            easy[:50] + new[:10],
            easy[60:78] + new[10:12],
        ),
    ):
        report(name, train("chinese_charges", rows(examples), rows(held_out), work / name))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ner", type=Path)
    parser.add_argument("--charges", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0, help="Chooses the examples.")
    args = parser.parse_args()
    if args.ner:
        tune_the_tagger(args.ner, args.work, args.seed)
    if args.charges:
        tune_the_charge_model(args.charges, args.work, args.seed)
