"""Step 2 of the `indian_ner` recipe: trains the preset on train, choosing its epoch on dev.

    python benchmarks/train_indian_ner.py --data DATA --vectors vectors.txt --work WORK \
        --out legal_keras/presets/indian_ner

Run it again after an interruption, and it goes on from the checkpoint in WORK.
"""

import argparse
import logging
from pathlib import Path

import keras

import legal_keras as lk


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--data", "--vectors", "--work", "--out"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--epochs", type=int, default=20)
    args = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s", force=True)
    keras.utils.set_random_seed(0)

    train = lk.data.read_entities(args.data / "train.jsonl.gz")
    dev = lk.data.read_entities(args.data / "dev.jsonl.gz")
    tagger = lk.EntityTagger.create("compact", train, vectors=lk.data.read_vectors(args.vectors))
    tagger.fit(train, dev, epochs=args.epochs, checkpoint=args.work / "checkpoint.npz", verbose=0)
    tagger.save(args.out, half_precision=True)
    print(lk.load(args.out).evaluate(dev))


if __name__ == "__main__":
    main()
