"""Step 2 of the `indian_ner` recipe: trains the preset on train, choosing its epoch on dev.

    python -m recipes.train_indian_ner --data DATA --vectors vectors.txt --work WORK \
        --out legal_keras/presets/indian_ner

With `--start FOLDER` in place of `--vectors`, it trains a saved tagger further. `--labelled` adds
the judgments that `label_judgments.py` wrote. Run it again after an interruption, and it goes on
from the checkpoint in WORK.
"""

import argparse
import logging
from pathlib import Path

import keras

import legal_keras as lk


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--data", "--work", "--out"):
        parser.add_argument(name, type=Path, required=True)
    origin = parser.add_mutually_exclusive_group(required=True)
    origin.add_argument("--vectors", type=Path)
    origin.add_argument("--start", type=Path)
    parser.add_argument("--labelled", type=Path)
    parser.add_argument("--rate", type=float)
    parser.add_argument("--epochs", type=int, default=30)
    args = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s", force=True)
    keras.utils.set_random_seed(0)

    train = lk.data.read_entities(args.data / "train.jsonl.gz")
    dev = lk.data.read_entities(args.data / "dev.jsonl.gz")
    if args.start:
        tagger = lk.load(args.start)
    else:
        vectors = lk.data.read_vectors(args.vectors)
        tagger = lk.EntityTagger.create("compact", train, vectors=vectors)
    if args.labelled:
        train += lk.data.read_entities(args.labelled)
    options = {"epochs": args.epochs, "learning_rate": args.rate, "verbose": 0}
    tagger.fit(train, dev, checkpoint=args.work / "checkpoint.zip", **options)
    tagger.save(args.out, half_precision=True)
    print(lk.load(args.out).evaluate(dev))


if __name__ == "__main__":
    main()
