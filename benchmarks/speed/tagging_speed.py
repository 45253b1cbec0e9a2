"""`indian_ner` beside spaCy on whole judgments. Run `make peers` first; use an idle machine.

python -m benchmarks.speed.tagging_speed --data DATA --plot docs/tagging_speed.png
"""

import argparse
import json
import subprocess
import time
from pathlib import Path

import legal_keras as lk
from benchmarks.speed import plots
from recipes.judgments import read_judgments

JUDGMENTS = 80
PEER = [
    Path(__file__).parents[2] / ".venv-peers/bin/python",
    Path(__file__).with_name("spacy_contender.py"),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()

    texts = [x.text for x in read_judgments(args.data, held_out=True)[:JUDGMENTS]]
    tagger = lk.load("indian_ner")
    tagger.predict(texts[:1])
    seconds = {}
    for name, calls in (("all in one call", [texts]), ("one a call", [[text] for text in texts])):
        began = time.perf_counter()
        for call in calls:
            tagger.predict(call)
        seconds[f"indian_ner, {name}"] = time.perf_counter() - began
    job = json.dumps({"labels": tagger.labels, "texts": texts})
    theirs = json.loads(subprocess.check_output(PEER, input=job, text=True))
    seconds |= {"spaCy, one process": theirs["1"], "spaCy, two processes": theirs["2"]}

    characters = sum(map(len, texts))
    print(f"{len(texts)} judgments, {characters:,} characters")
    print("| Tagger | Characters a second | As a ratio |\n|---|---:|---:|")
    for name, took in seconds.items():
        print(
            f"| {name} | {round(characters / took, -3):,.0f} | {min(theirs.values()) / took:.1f} |"
        )
    if args.plot:
        drawing, panel = plots.figure(7, 2.2)
        rates = [characters / took / 1000 for took in seconds.values()]
        bars = panel.barh([*seconds], rates, color=[plots.OURS] * 2 + [plots.PEER] * 2)
        panel.bar_label(bars, fmt="%.0f", padding=3)
        panel.set_xlabel("Thousands of characters a second")
        panel.invert_yaxis()
        drawing.savefig(args.plot)


if __name__ == "__main__":
    main()
