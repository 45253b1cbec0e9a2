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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--data", "--work"):
        parser.add_argument(name, type=Path, required=True)
    args = parser.parse_args()

    dev = lk.data.read_entities(args.data / "dev.jsonl.gz")
    long_ones = (x.text for x in read_judgments(args.data, held_out=True) if len(x.text) > 30_000)
    texts = [next(long_ones)[:TIMED_CHARACTERS] for _ in range(2)]
    taggers = {name: lk.load(name) for name in NAMES}  # together, so that they share backbones
    columns, rates = [], []
    for name, tagger in taggers.items():
        if not (path := args.work / f"{name}.jsonl").exists():
            write_answers(path, cached_answers(tagger, dev, args.work / "features"))
        report = lk.evaluation.score_entities(dev, read_answers(path))
        columns.append(report.labels | {"Overall": report.overall})
        tagger.predict([texts[0][:500]])
        began = time.perf_counter()
        tagger.predict(texts)
        rates.append(sum(map(len, texts)) / (time.perf_counter() - began))

    print("| Preset | F1 | MiB in the package | Characters a second | Time, as a ratio |")
    print("|---|---:|---:|---:|---:|")
    for name, column, rate in zip(NAMES, columns, rates, strict=True):
        size = presets.mebibytes(name)
        f1, ratio = 100 * column["Overall"].f1, rates[0] / rate
        print(f"| `{name}` | {f1:.1f} | {size:.1f} | {round(rate, -2):,.0f} | {ratio:.0f} |")

    heads = [name.removeprefix("indian_ner_") for name in NAMES]
    print(f"\n| Type | Entities | {' | '.join(f'`{head}`' for head in heads)} | The paper's F1 |")
    print(f"|---|{'---:|' * (len(NAMES) + 2)}")
    for label, theirs in PAPER.items():
        scores = [column[label] for column in columns]
        cells = [
            f"{100 * s.precision:.1f} {100 * s.recall:.1f} **{100 * s.f1:.1f}**" for s in scores
        ]
        print(f"| {label} | {scores[0].support:,} | {' | '.join(cells)} | {theirs} |")


if __name__ == "__main__":
    main()
