"""Step 1 of the Legal_try recipe: trains a head on a frozen backbone for each architecture.

    python -m recipes.train_legal_try --data DATA --work WORK --out legal_keras/presets

Run it again after an interruption, and it goes on from what it left in WORK. Each head's answers on
dev are left there too, for `choose_vote.py`.
"""

import argparse
import logging
from pathlib import Path

import keras

import legal_keras as lk
from recipes.answers import cached_answers, write_answers

# The middle layers tell entities apart as well as the last do, and the rest need not be run.
ROBERTA, ALBERT = (2, 4, 6, 8), (4,)
HEADS = {  # the layers, the units and the learning rate
    "roberta-bilstm": (ROBERTA, 128, 2e-3),
    "roberta-idcnn": (ROBERTA, 96, 1.5e-3),
    "albert-bilstm": (ALBERT, 128, 1.5e-3),
    "albert-idcnn": (ALBERT, 96, 1e-3),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--data", "--work", "--out"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--architectures", nargs="+", choices=HEADS, default=[*HEADS])
    parser.add_argument("--epochs", type=int, default=6)
    parser.add_argument("--plain", action="store_true", help="leave out the word features")
    args = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s", force=True)
    logging.getLogger("legal_keras").setLevel(logging.INFO)

    train = lk.data.read_entities(args.data / "train.jsonl.gz")
    dev = lk.data.read_entities(args.data / "dev.jsonl.gz")
    cache = args.work / "features"
    for architecture in args.architectures:
        name = f"indian_ner_{architecture.replace('-', '_')}{'_plain' * args.plain}"
        if (args.work / f"{name}.jsonl").exists():
            continue
        keras.utils.set_random_seed(0)
        layers, units, rate = HEADS[architecture]
        options = {"layers": layers, "units": units, "word_features": not args.plain}
        tagger = lk.EntityTagger.create(architecture, train, frozen=True, dropout=0.2, **options)
        tagger.fit(
            train,
            dev,
            epochs=args.epochs,
            learning_rate=rate,
            checkpoint=args.work / f"{name}.zip",
            cache=cache,
            verbose=0,
        )
        tagger.save(args.out / name, half_precision=True)

        found = cached_answers(lk.load(args.out / name), dev, cache)
        print(name, lk.evaluation.score_entities(dev, found), sep="\n", flush=True)
        write_answers(args.work / f"{name}.jsonl", found)


if __name__ == "__main__":
    main()
