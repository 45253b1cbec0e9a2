"""The embedded server's speed with 16 clients, as a share of `predict` in process. Linux, idle.

    python -m benchmarks.speed.serving_throughput --data DATA

A pair of runs tags the same judgments both ways, and the way that goes first alternates. It exits
with 1 if an answer is not the local one, or if the median of the pairs is below 85%.
"""

import argparse
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from queue import SimpleQueue

import legal_keras as lk
from benchmarks.agreement import is_same
from benchmarks.speed.servers import served
from recipes.judgments import read_judgments

CLIENTS, PAIRS, TARGET = 16, 5, 0.85


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--judgments", type=int, default=160)
    args = parser.parse_args()

    texts = [x.text for x in read_judgments(args.data, held_out=True)[: args.judgments]]
    tagger, shares = lk.load("indian_ner"), []
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        tagger.export(scratch / "served" / "model")
        address, _ = stack.enter_context(served(scratch / "served", "model", scratch / "log"))
        pool, clients = stack.enter_context(ThreadPoolExecutor(CLIENTS)), SimpleQueue()
        for _ in range(CLIENTS):
            clients.put(stack.enter_context(lk.serving.Client(address, "model", retries=0)))

        def send(text: str) -> lk.Document:
            client = clients.get()
            try:
                return client.predict([text])[0]
            finally:
                clients.put(client)

        ways = {"local": tagger.predict, "served": lambda texts: list(pool.map(send, texts))}
        for predict in ways.values():
            predict(texts[:CLIENTS])
        for pair in range(PAIRS):
            answers, seconds = {}, {}
            for way in sorted(ways, reverse=pair % 2 == 1):
                began = time.perf_counter()
                answers[way] = ways[way](texts)
                seconds[way] = time.perf_counter() - began
            if not all(map(is_same, answers["served"], answers["local"])):
                sys.exit("A served answer is not the local one")
            shares.append(seconds["local"] / seconds["served"])
            print(f"In process {seconds['local']:.1f} s, served {seconds['served']:.1f} s")

    median = statistics.median(shares)
    print(f"{len(texts)} judgments of {sum(map(len, texts)):,} characters")
    print(f"{median:.0%} of predict in process, from {min(shares):.0%} to {max(shares):.0%}")
    sys.exit(median < TARGET)


if __name__ == "__main__":
    main()
