"""The time and memory to tag one very long document, beside a tenth of it. Use an idle machine.

python -m benchmarks.speed.long_document --data DATA
"""

import argparse
import resource
import time
from pathlib import Path

import legal_keras as lk
from recipes.judgments import read_judgments

CHARACTERS = 5_000_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    args = parser.parse_args()

    text = "\n\n".join(x.text for x in read_judgments(args.data, held_out=True))
    tagger = lk.load("indian_ner")
    tagger.predict([text[:100_000]])

    def seconds(characters: int) -> float:
        began = time.perf_counter()
        [document] = tagger.predict([text[:characters]])
        took = time.perf_counter() - began
        print(
            f"{len(document.text):,} characters, {len(document.entities):,} entities: {took:.1f} s"
        )
        return took

    tenth, whole = seconds(CHARACTERS // 10), seconds(CHARACTERS)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20  # Linux counts KiB
    print(f"{whole / tenth:.1f} times the time of a tenth; the process peaked at {peak:.2f} GiB")


if __name__ == "__main__":
    main()
