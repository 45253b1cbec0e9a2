"""The `chinese_charges` recipe: trains on train; chooses the epoch, blend and calibration on dev.

    python -m recipes.train_chinese_charges --data DATA --work WORK \
        --out legal_keras/presets/chinese_charges

Run it again after an interruption, and it goes on from what it left in WORK.
"""

import argparse
import logging
from pathlib import Path

import keras

import legal_keras as lk
from legal_keras.data.law import offences, unrelated_texts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--data", "--work", "--out"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--epochs", type=int, default=7)
    args = parser.parse_args()
    logging.basicConfig(format="%(message)s", force=True)
    logging.getLogger("legal_keras").setLevel(logging.INFO)
    keras.utils.set_random_seed(0)

    train = lk.data.read_cases(args.data / "train.jsonl.gz")
    dev = lk.data.read_cases(args.data / "dev.jsonl.gz")
    untrained, network = args.work / "untrained", args.work / "network"
    if not untrained.exists():
        predictor = lk.ChargePredictor.create(
            "sattcaps", train, units=128, num_capsules=16, dropout=0.3
        )
        predictor.save(untrained)
    predictor = lk.load(untrained)
    statute = {charge: offences()[charge].definition for charge in predictor.labels}
    train += [lk.Case(x, [charge]) for charge, text in statute.items() for x in (charge, text) if x]
    if not network.exists():
        checkpoint = args.work / "checkpoint.zip"
        predictor.fit(
            train, dev, epochs=args.epochs, max_tokens=320, checkpoint=checkpoint, verbose=0
        )
        predictor.save(network)

    predictor = lk.load(network)
    descriptions = {charge: f"{charge}。{text}" for charge, text in statute.items()}
    scores = predictor.add_ngrams(train, dev, descriptions=descriptions, ngrams_per_label=8192)
    for path, (accuracy, f1) in scores.items():
        print(f"{path}: accuracy {100 * accuracy:.1f}, macro F1 {100 * f1:.1f}")
    predictor.calibrate(dev, unrelated=unrelated_texts())
    predictor.save(args.out, half_precision=True)
    print(lk.load(args.out).evaluate(dev))


if __name__ == "__main__":
    main()
