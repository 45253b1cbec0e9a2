"""Runs `legal-keras brief` on all the unlabelled judgments, and watches its time and memory. Linux.

python -m benchmarks.speed.whole_corpus --data NER --out briefs.jsonl
"""

import argparse
import os
import time
from collections import defaultdict
from collections.abc import Callable
from functools import wraps
from pathlib import Path

import numpy as np

from benchmarks.speed.servers import memory_mib
from legal_keras import EntityTagger, RoleTagger, briefs, cli


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--data", "--out"):
        parser.add_argument(name, type=Path, required=True)
    args = parser.parse_args()

    seconds, memory = defaultdict(float), []

    def watched(step: Callable, name: str) -> Callable:
        @wraps(step)
        def run(*arguments: object, **options: object) -> object:
            began = time.perf_counter()
            result = step(*arguments, **options)
            seconds[name] += time.perf_counter() - began
            memory.append(memory_mib(os.getpid()))
            return result

        return run

    EntityTagger.predict = watched(EntityTagger.predict, "tagging")
    RoleTagger.predict = watched(RoleTagger.predict, "roles")
    briefs.make_briefs = watched(briefs.make_briefs, "briefs")
    began = time.perf_counter()
    cli.make_app()(
        ["brief", f"{args.data}/unlabelled.jsonl.gz", f"--out={args.out}"], standalone_mode=False
    )
    took = time.perf_counter() - began

    with args.out.open("rb") as lines:
        print(f"{sum(1 for _ in lines):,} briefs in {took:.0f} s")
    tagging, roles, whole = (seconds[name] for name in ("tagging", "roles", "briefs"))
    print(
        f"Whole briefs took {whole / tagging:.2f} times as long as tagging alone ({tagging:.0f} s)"
    )
    print(f"Roles added {roles / tagging:.2f}, and the rest {(whole - roles) / tagging - 1:.2f}")
    quarters = ", ".join(f"{np.median(quarter):,.0f}" for quarter in np.array_split(memory, 4))
    print(f"Memory, the median of each quarter: {quarters} MiB; at most {max(memory):,.0f}")


if __name__ == "__main__":
    main()
