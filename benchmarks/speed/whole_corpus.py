"""Runs `legal-keras brief` on all the unlabelled judgments, and watches its time and memory. Linux.

python -m benchmarks.speed.whole_corpus --data DATA --out briefs.jsonl
"""

import argparse
import os
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.speed.servers import memory_mib
from legal_keras import briefs, cli


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--data", "--out"):
        parser.add_argument(name, type=Path, required=True)
    args = parser.parse_args()

    linking, memory = [], []

    def watched(step: Callable) -> Callable:
        def run(*arguments: object) -> object:
            began = time.perf_counter()
            result = step(*arguments)
            linking.append(time.perf_counter() - began)
            memory.append(memory_mib(os.getpid()))
            return result

        return run

    briefs.mask_headers_footers = watched(briefs.mask_headers_footers)
    briefs.link = watched(briefs.link)
    began = time.perf_counter()
    cli.make_app()(
        ["brief", f"{args.data}/unlabelled.jsonl.gz", f"--out={args.out}"], standalone_mode=False
    )
    took = time.perf_counter() - began

    with args.out.open("rb") as lines:
        print(f"{sum(1 for _ in lines):,} briefs in {took:.0f} s")
    print(f"Linking, with masking headers and footers, took {sum(linking) / took:.0%}")
    quarters = ", ".join(f"{np.median(quarter):,.0f}" for quarter in np.array_split(memory, 4))
    print(f"Memory, the median of each quarter: {quarters} MiB; at most {max(memory):,.0f}")


if __name__ == "__main__":
    main()
