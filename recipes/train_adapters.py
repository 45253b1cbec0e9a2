"""Trains RoBERTa with adapters on the labelled corpus, choosing its epoch on dev.

    python -m recipes.train_adapters --data DATA --work WORK --out FOLDER

Run it again after an interruption, and it goes on from what it left in WORK, even within an epoch.
"""

import argparse
import logging
from pathlib import Path

import keras

import legal_keras as lk
from recipes.answers import cached_answers, write_answers

# The last two of RoBERTa's twelve layers are not run, and the first four stay frozen.
OPTIONS = {"layers": (4, 6, 8, 10), "lora_layers": 6, "lora_rank": 16, "dropout": 0.2}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--data", "--work", "--out"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--epochs", type=int, default=5)
    args = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s", force=True)
    logging.getLogger("legal_keras").setLevel(logging.INFO)
    keras.utils.set_random_seed(0)

    train = lk.data.read_entities(args.data / "train.jsonl.gz")
    dev = lk.data.read_entities(args.data / "dev.jsonl.gz")
    cache, checkpoint = args.work / "features", args.work / "adapters.zip"
    tagger = lk.EntityTagger.create("roberta-bilstm", train, **OPTIONS)
    tagger.fit(train, dev, epochs=args.epochs, checkpoint=checkpoint, cache=cache, verbose=0)
    tagger.save(args.out, half_precision=True)

    found = cached_answers(lk.load(args.out), dev, cache)
    print(lk.evaluation.score_entities(dev, found))
    write_answers(args.work / f"{args.out.name}.jsonl", found)


if __name__ == "__main__":
    main()
