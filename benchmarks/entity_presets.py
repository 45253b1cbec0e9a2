"""The table of the entity presets: scores by type on dev, size and speed. Use an idle machine.

    python -m benchmarks.entity_presets --data DATA --work WORK

A preset's answers are read from WORK if its recipe, or an earlier run, left them there.
"""

import argparse
import time
from pathlib import Path

import legal_keras as lk
from legal_keras import presets
from recipes.answers import cached_answers, read_answers, write_answers
from recipes.judgments import read_judgments

NAMES = [name for name in presets.PRESETS if name.startswith("indian_ner")]
TIMED_CHARACTERS = 10_000  # of each of two judgments
PAPER = {  # F1 in table 2 of Zhao et al. (2023)
    "CASE_NUMBER": 68.1, "COURT": 74.3, "DATE": 69.2, "GPE": 64.8, "JUDGE": 74.0, "LAWYER": 72.8,
    "ORG": 65.6, "OTHER_PERSON": 72.5, "PETITIONER": 67.2, "PRECEDENT": 58.4, "PROVISION": 72.3,
    "RESPONDENT": 61.7, "STATUTE": 75.2, "WITNESS": 66.9, "Overall": 68.8,
}  # fmt: skip


def print_speeds(data: Path, taggers: dict) -> None:
    long_ones = (x.text for x in read_judgments(data, held_out=True) if len(x.text) > 30_000)
    texts = [next(long_ones)[:TIMED_CHARACTERS] for _ in range(2)]
    rates = {}
    print("| Preset | MiB in the package | Characters a second | Time, as a ratio |")
    print("|---|---:|---:|---:|")
    for name, tagger in taggers.items():
        tagger.predict([texts[0][:500]])
        began = time.perf_counter()
        tagger.predict(texts)
        rate = rates[name] = sum(map(len, texts)) / (time.perf_counter() - began)
        size, ratio = presets.mebibytes(name), rates[NAMES[0]] / rate
        print(f"| `{name}` | {size:.1f} | {round(rate, -2):,.0f} | {ratio:.0f} |")


def print_scores(data: Path, work: Path, taggers: dict) -> None:
    dev, columns = lk.data.read_entities(data / "dev.jsonl.gz"), []
    for name, tagger in taggers.items():
        if not (path := work / f"{name}.jsonl").exists():
            write_answers(path, cached_answers(tagger, dev, work / "features"))
        report = lk.evaluation.score_entities(dev, read_answers(path))
        columns.append(report.labels | {"Overall": report.overall})

    heads = [name.removeprefix("indian_ner_") for name in NAMES]
    print(f"\n| Type | Entities | {' | '.join(f'`{head}`' for head in heads)} | The paper's F1 |")
    print(f"|---|{'---:|' * (len(NAMES) + 2)}")
    for label, theirs in PAPER.items():
        scores = [column[label] for column in columns]
        cells = [
            f"{100 * s.precision:.1f} {100 * s.recall:.1f} **{100 * s.f1:.1f}**" for s in scores
        ]
        print(f"| {label} | {scores[0].support:,} | {' | '.join(cells)} | {theirs} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--work", type=Path, help="without it, the scores are left out")
    args = parser.parse_args()

    taggers = {name: lk.load(name) for name in NAMES}  # together, so that they share backbones
    print_speeds(args.data, taggers)
    if args.work:
        print_scores(args.data, args.work, taggers)


if __name__ == "__main__":
    main()
