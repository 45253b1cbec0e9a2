"""A tagger's strict F1 on dev as published, and in the forms that real judgments take.

python benchmarks/robustness.py --data DATA
"""

import argparse
import gzip
import json
from pathlib import Path

import legal_keras as lk
from legal_keras.data.augmentation import in_capitals, wrap


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", default="indian_ner")
    args = parser.parse_args()

    path, tagger = args.data / "dev.jsonl.gz", lk.load(args.model)
    with gzip.open(path) as lines:
        are_preambles = [json.loads(line)["part"] == "preamble" for line in lines]
    dev = list(zip(lk.data.read_entities(path), are_preambles, strict=True))
    forms = {
        "As published": [d for d, _ in dev],
        "Preambles in capitals": [in_capitals(d) if is_preamble else d for d, is_preamble in dev],
        "Sentences wrapped at 70": [d if is_preamble else wrap(d, 70) for d, is_preamble in dev],
        "The preambles alone": [d for d, is_preamble in dev if is_preamble],
        "The sentences alone": [d for d, is_preamble in dev if not is_preamble],
    }
    for name, documents in forms.items():
        print(f"{name:<26}{100 * tagger.evaluate(documents).overall.f1:.1f}")


if __name__ == "__main__":
    main()
