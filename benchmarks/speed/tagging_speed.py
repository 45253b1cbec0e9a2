"""`indian_ner` beside spaCy on whole judgments. Run `make peers` first; use an idle machine.

python -m benchmarks.speed.tagging_speed --data DATA --plot docs/tagging_speed.png
"""

import argparse
import json
import subprocess
import time
from pathlib import Path
from statistics import median

import legal_keras as lk
from benchmarks.speed import plots
from recipes.judgments import read_judgments

PEER = [
    Path(__file__).parents[2] / ".venv-peers/bin/python",
    Path(__file__).with_name("spacy_contender.py"),
]


def paired_run(tagger: lk.EntityTagger, texts: list[str]) -> dict[str, float]:
    """Returns the seconds of each contender."""
    seconds = {}
    for name, calls in (("all in one call", [texts]), ("one a call", [[text] for text in texts])):
        began = time.perf_counter()
        for call in calls:
            tagger.predict(call)
        seconds[f"indian_ner, {name}"] = time.perf_counter() - began
    job = json.dumps({"labels": tagger.labels, "texts": texts})
    theirs = json.loads(subprocess.check_output(PEER, input=job, text=True))
    return seconds | {"spaCy, one process": theirs["1"], "spaCy, two processes": theirs["2"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--judgments", type=int, default=40)
    args = parser.parse_args()

    texts = [x.text for x in read_judgments(args.data, held_out=True)[: args.judgments]]
    tagger = lk.load("indian_ner")
    tagger.predict(texts[:1])
    runs = [paired_run(tagger, texts) for _ in range(args.runs)]
    peers = [min(took for name, took in run.items() if "spaCy" in name) for run in runs]

    characters = sum(map(len, texts))
    rates = {name: median(characters / run[name] for run in runs) for name in runs[0]}
    print(f"{len(texts)} judgments, {characters:,} characters")
    print("| Tagger | Characters a second | As a ratio | Its range |\n|---|---:|---:|---:|")
    for name, rate in rates.items():
        ratios = [peer / run[name] for peer, run in zip(peers, runs, strict=True)]
        spread = f"{min(ratios):.1f} to {max(ratios):.1f}"
        print(f"| {name} | {round(rate, -3):,.0f} | {median(ratios):.1f} | {spread} |")
    if args.plot:
        drawing, panel = plots.figure(7, 2.2)
        thousands = [rate / 1000 for rate in rates.values()]
        bars = panel.barh([*rates], thousands, color=[plots.OURS] * 2 + [plots.PEER] * 2)
        panel.bar_label(bars, fmt="%.0f", padding=3)
        panel.set_xlabel("Thousands of characters a second")
        panel.invert_yaxis()
        drawing.savefig(args.plot)


if __name__ == "__main__":
    main()
