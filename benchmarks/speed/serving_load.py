"""Sixteen clients send judgments to the embedded server while its model changes. Linux, idle.

    python -m benchmarks.speed.serving_load --data DATA --plot docs/serving_load.png

A new version is dropped in after a third of the time, and a corrupt one after two thirds. It exits
with 1 if a request fails or an answer is not the local one.
"""

import argparse
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import numpy as np

import legal_keras as lk
from benchmarks.agreement import is_same
from benchmarks.speed import plots
from benchmarks.speed.servers import memory_mib, served
from recipes.judgments import read_judgments

CLIENTS, JUDGMENTS = 16, 80
EVENTS = {1 / 3: "new version", 2 / 3: "corrupt version"}


def load(address: str, process: int, drops: list[Path], expected: list[lk.Document], seconds: int):
    """Each request's end, latency and whether it was right; and the memory at each second."""
    turns, began = count(), time.perf_counter()

    def send() -> list[tuple[float, float, bool]]:
        rows = []
        with lk.serving.Client(address, "model", retries=0) as client:  # a failure is raised
            while (sent := time.perf_counter()) < began + seconds:
                right = expected[next(turns) % len(expected)]
                [answer], now = client.predict([right.text]), time.perf_counter()
                rows.append((now - began, now - sent, is_same(answer, right)))
        return rows

    with ThreadPoolExecutor(CLIENTS) as pool:
        clients, memory = [pool.submit(send) for _ in range(CLIENTS)], []
        due = {round(share * seconds): drop for share, drop in zip(EVENTS, drops, strict=True)}
        for second in range(seconds):
            time.sleep(max(began + second - time.perf_counter(), 0))
            memory.append(memory_mib(process))
            if drop := due.get(second):
                drop.rename(drop.parent / "served" / "model" / drop.name)
    return np.array([row for client in clients for row in client.result()]).T, memory


def plot(ends: np.ndarray, latencies: np.ndarray, memory: list[float], path: Path) -> None:
    drawing, (above, below) = plots.figure(8, 4.5, nrows=2, sharex=True)
    above.plot(ends, latencies, ".", markersize=3, color=plots.OURS)
    above.set(ylabel="Latency, seconds", ylim=(0, None))
    below.plot(memory, color=plots.OURS)
    below.set(ylabel="The server's memory, MiB", xlabel="Seconds", ylim=(0, 1.2 * max(memory)))
    for share, name in EVENTS.items():
        for panel in (above, below):
            panel.axvline(share * len(memory), color=plots.PEER, linestyle=":")
        below.annotate(f" {name}", (share * len(memory), 0.1 * max(memory)), color=plots.PEER)
    drawing.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()

    texts = [x.text for x in read_judgments(args.data, held_out=True)[:JUDGMENTS]]
    tagger = lk.load("indian_ner")
    expected = tagger.predict(texts)

    with tempfile.TemporaryDirectory() as scratch:
        first, log = tagger.export(Path(scratch, "served", "model")), Path(scratch, "log")
        drops = [shutil.copytree(first, Path(scratch, version)) for version in "23"]
        graph = drops[1] / "saved_model.pb"
        graph.write_bytes(graph.read_bytes()[:10_000])
        with served(Path(scratch, "served"), "model", log) as (address, process):
            requests, memory = load(address, process, drops, expected, args.seconds)
        print(log.read_text())

    ends, latencies, are_right = requests
    p50, p99 = np.percentile(latencies, [50, 99])
    thirds = ", ".join(f"{np.median(third):,.0f}" for third in np.array_split(memory, 3))
    print(f"{len(ends):,} requests, none failed, {np.sum(are_right == 0)} wrong")
    print(f"Latency: p50 {p50:.2f} s, p99 {p99:.2f} s")
    print(f"Memory, the median of each third: {thirds} MiB; at most {max(memory):,.0f}")
    if args.plot:
        plot(ends, latencies, memory, args.plot)
    sys.exit(not are_right.all())


if __name__ == "__main__":
    main()
