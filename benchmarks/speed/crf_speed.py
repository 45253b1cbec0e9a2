"""Our CRF beside tensorflow-addons' and pytorch-crf. Run `make peers` first; use an idle machine.

python -m benchmarks.speed.crf_speed --plot docs/crf_speed.png
"""

import argparse
import json
import math
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.speed import plots

ROOT = Path(__file__).parents[2]
RUNS = [  # the Python, the library and the Keras backend
    (ROOT / ".venv-addons/bin/python", "addons", "tensorflow"),
    (ROOT / ".venv-peers/bin/python", "pytorch", "torch"),
    (sys.executable, "ours", "tensorflow"),
    (sys.executable, "ours", "jax"),
]
JOBS = {"learn": "Loss and gradient", "decode": "Decoding"}
BARS = {
    "Ours, compiled": plots.OURS,
    "Ours, without XLA": plots.ALSO_OURS,
    "tensorflow-addons": plots.PEER,
    "pytorch-crf": plots.OTHER_PEER,
}
COLUMNS = [*BARS, "tensorflow-addons without XLA"]

Case = tuple[str, tuple[int, int, int]]  # a job and a shape


def measure() -> dict[Case, list[float]]:
    """The seconds of each of `COLUMNS`, in its fastest mode."""
    seconds: dict[Case, list[float]] = defaultdict(lambda: [math.inf] * len(COLUMNS))
    answers: dict[Case, float] = {}
    for python, library, backend in RUNS:
        command = [python, Path(__file__).with_name("crf_contenders.py"), library]
        environment = os.environ | {"KERAS_BACKEND": backend, "TF_CPP_MIN_LOG_LEVEL": "3"}
        lines = subprocess.check_output(command, env=environment, text=True).splitlines()
        for row in map(json.loads, lines):
            case = row["job"], tuple(row["shape"])
            if not math.isclose(
                row["answer"], answers.setdefault(case, row["answer"]), rel_tol=1e-3
            ):
                sys.exit(f"{library} gives {row}, and the first contender {answers[case]}")
            bar = {"ours": int(row["mode"] == "graph"), "addons": 2, "pytorch": 3}[library]
            seconds[case][bar] = min(seconds[case][bar], row["seconds"])
            if (library, row["mode"]) == ("addons", "graph"):
                seconds[case][-1] = row["seconds"]
    return seconds


def plot(seconds: dict[Case, list[float]], path: Path) -> None:
    drawing, panels = plots.figure(10, 5.5, ncols=2, sharey=True)
    for panel, (job, title) in zip(panels, JOBS.items(), strict=True):
        shapes = [shape for name, shape in seconds if name == job]
        times = np.array([seconds[job, shape] for shape in shapes])
        speeds = times[:, 2:].min(axis=1, keepdims=True) / times
        rows = np.arange(len(shapes))
        for bar, (label, colour) in enumerate(BARS.items()):
            drawn = panel.barh(
                rows + (bar - 1.5) / 5, speeds[:, bar], 0.2, color=colour, label=label
            )
            if bar < 2:
                panel.bar_label(drawn, fmt="%.1f", padding=2, fontsize=7)
        panel.set_yticks(rows, ["batch {}, {} steps, {} tags".format(*shape) for shape in shapes])
        panel.set(title=title, xlabel="Speed, where the faster peer's is 1")
    panels[0].invert_yaxis()
    drawing.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    drawing.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()

    seconds = measure()
    print(f"| Job | Batch | Steps | Tags | {' | '.join(COLUMNS)} |\n|---|{'---:|' * 8}")
    for job, shape in sorted(seconds, key=lambda case: case[0], reverse=True):
        compiled, without_xla, *peers = seconds[job, shape]
        pairs = (compiled, min(peers)), (without_xla, peers[-1])
        cells = [f"{1e3 * ours:.1f} (**{theirs / ours:.1f}**)" for ours, theirs in pairs]
        cells += [f"{1e3 * x:.1f}" for x in peers]
        print(f"| {JOBS[job]} | {' | '.join(map(str, shape))} | {' | '.join(cells)} |")
    if args.plot:
        plot(seconds, args.plot)


if __name__ == "__main__":
    main()
