"""A first brief from the command line, beside importing TensorFlow. Use an idle machine.

python -m benchmarks.speed.first_brief JUDGMENT.pdf
"""

import argparse
import os
import subprocess
import sys
import time
from statistics import median

RUNS = 5


def seconds(*arguments: str) -> float:
    # An installed package has its bytecode. Without it, any import takes twice as long.
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    began = time.perf_counter()
    subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, check=True)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("judgment")
    brief = "-m", "legal_keras", "brief", parser.parse_args().judgment
    seconds(*brief)
    pairs = [(seconds(*brief), seconds("-c", "import tensorflow")) for _ in range(RUNS)]
    for ours, theirs in pairs:
        print(f"brief {ours:.1f} s, import {theirs:.1f} s, ratio {ours / theirs:.2f}")
    print(f"median ratio {median(ours / theirs for ours, theirs in pairs):.2f}")


if __name__ == "__main__":
    main()
