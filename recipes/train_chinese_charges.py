"""The `chinese_charges` recipe: trains on train; chooses the epoch, blend and calibration on dev.

    python -m recipes.train_chinese_charges --data DATA --work WORK \
        --out legal_keras/presets/chinese_charges

Run it again after an interruption, and it goes on from what it left in WORK.
"""

import argparse
import json
import logging
from pathlib import Path

import keras

import legal_keras as lk
from legal_keras.data.law import paragraphs_by_article, unrelated_texts

# Headings of sections of the law, which CAIL2018 lists as charges. Their cases share no article.
HEADINGS = {"组织、强迫、引诱、容留、介绍卖淫": [358, 359], "制造、贩卖、传播淫秽物品": [363, 364]}


def definitions(articles: dict[str, list[int]]) -> dict[str, str]:
    """For each charge, the paragraph of its articles that is most like its name."""
    paragraphs, found = paragraphs_by_article(), {}
    for charge, numbers in articles.items():
        parts = {charge[i : i + n] for n in (1, 2) for i in range(len(charge))}
        own = [paragraph for article in numbers for paragraph in paragraphs.get(article, ())]
        found[charge] = max(own, key=lambda text: sum(part in text for part in parts), default="")
    return found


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
    table = json.loads((args.data / "crime2article.json").read_bytes()) | HEADINGS
    untrained, network = args.work / "untrained", args.work / "network"
    if not untrained.exists():
        predictor = lk.ChargePredictor.create(
            "sattcaps", train, articles=table, units=128, num_capsules=16, dropout=0.3
        )
        predictor.save(untrained)
    predictor = lk.load(untrained)
    statute = definitions(predictor.articles)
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
