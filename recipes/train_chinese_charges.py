"""The `chinese_charges` recipe: trains on train; chooses the blend and the calibration on dev.

    python -m recipes.train_chinese_charges --data DATA --work WORK \
        --out legal_keras/presets/chinese_charges

It learns the vocabulary, trains the network (see `charge_network`), adds the SVMs and calibrates.
Run it again after an interruption, and it goes on after the last epoch that it finished.
"""

import argparse
import logging
from pathlib import Path

import keras

import legal_keras as lk
from legal_keras.data import law
from recipes.charge_data import civil_facts, invented_rows, real_cases, under_todays_law
from recipes.charge_network import Settings, Trainer
from recipes.charge_rows import Rows

ARCHITECTURE = {"word_dim": 128, "units": 128, "num_capsules": 16, "dropout": 0.3}


def written_cases() -> list[lk.Case]:
    """Returns the invented texts, and each offence's names and definition as cases of it."""
    offences = law.offences()
    cases = [lk.Case(text, [label] if label in offences else []) for label, text in invented_rows()]
    for name, offence in offences.items():
        texts = (name, offence.current_name, offence.definition)
        cases += [lk.Case(text, [name]) for text in texts if text]
    return cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--data", "--work", "--out"):
        parser.add_argument(name, type=Path, required=True)
    args = parser.parse_args()
    logging.basicConfig(format="%(message)s", force=True)
    logging.getLogger("legal_keras").setLevel(logging.INFO)
    keras.utils.set_random_seed(0)

    real = real_cases(args.data, ["train", "more_train", "defendants_train"])
    real, written = [*map(under_todays_law, real)], written_cases()
    if not (args.work / "untrained").exists():
        predictor = lk.ChargePredictor.create("sattcaps", real, **ARCHITECTURE)
        predictor.add_labels(law.offences())
        predictor.save(args.work / "untrained")
    predictor = lk.load(args.work / "untrained")
    rows = Rows(predictor, real, written, civil_facts(args.data, "train"))
    Trainer(predictor.model, rows, Settings()).train(args.work / "checkpoint.npz")

    dev = real_cases(args.data, ["dev", "defendants_dev"])
    train = real + [case for case in written if case.charges]
    descriptions = {name: f"{name}。{x.definition}" for name, x in law.offences().items()}
    scores = predictor.add_ngrams(train, dev, descriptions=descriptions, ngrams_per_label=8192)
    for path, (accuracy, f1) in scores.items():
        print(f"{path}: accuracy {100 * accuracy:.1f}, macro F1 {100 * f1:.1f}")
    predictor.save(args.out, half_precision=True)


if __name__ == "__main__":
    main()
