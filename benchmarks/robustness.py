"""A tagger's strict F1 on dev as published, and in the forms that real judgments take.

python -m benchmarks.robustness --data DATA
"""

import argparse
import gzip
import json
from pathlib import Path

import legal_keras as lk
from legal_keras.data.augmentation import to_uppercase, wrap


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", default="indian_ner")
    args = parser.parse_args()

    path, tagger = args.data / "dev.jsonl.gz", lk.load(args.model)
    with gzip.open(path) as lines:
        are_preambles = [json.loads(line)["part"] == "preamble" for line in lines]
    dev = list(zip(lk.data.read_entities(path), are_preambles, strict=True))
    preambles, sentences = ([d for d, flag in dev if flag == wanted] for wanted in (True, False))
    parts = [
        preambles,
        sentences,
        [*map(to_uppercase, preambles)],
        [wrap(d, 70) for d in sentences],
    ]
    found = [tagger.predict(part) for part in parts]
    forms = {  # by their parts
        "As published": (0, 1),
        "Preambles in capitals": (2, 1),
        "Sentences wrapped at 70": (0, 3),
        "The preambles alone": (0,),
        "The sentences alone": (1,),
    }
    for name, chosen in forms.items():
        gold, given = ([d for n in chosen for d in source[n]] for source in (parts, found))
        print(f"{name:<26}{100 * lk.evaluation.score_entities(gold, given).overall.f1:.1f}")


if __name__ == "__main__":
    main()
