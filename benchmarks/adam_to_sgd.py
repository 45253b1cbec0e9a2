"""Does the loss go on from where Adam left it, under the defaults of `AdamToSGD`?

    python -m benchmarks.adam_to_sgd --ner NER --charges CHARGES

It trains four kinds of model on real data, at two rates of Adam and with several seeds, on the
backend that KERAS_BACKEND names. It fails if an SGD epoch's loss is more than 15% above Adam's
last, or if the final loss is not lower in most runs. `--control` gives SGD the rate 0, which shows
how much the loss varies by dropout alone.
"""

import argparse
import itertools
import random
import re
import sys
from collections import Counter
from pathlib import Path

import keras
import numpy as np
from keras import layers

import legal_keras as lk

ADAM_EPOCHS = {"crf": 15, "capsule": 8, "cnn": 8, "lstm": 8}
SGD_EPOCHS = 4
RATES = (0.001, 0.01)
SENTENCES, LENGTH = 256, 64
TOLERATED_RISE = 0.15


def to_ids(rows: list[list[str]]) -> np.ndarray:
    ids = {token: n for n, token in enumerate(dict.fromkeys(itertools.chain(*rows)), start=2)}
    return padded([[ids[token] for token in row] for row in rows])


def padded(rows: list[list[int]]) -> np.ndarray:
    return keras.utils.pad_sequences(rows, LENGTH, padding="post", truncating="post")


def tagged_sentences(folder: Path) -> tuple[np.ndarray, np.ndarray, list[str]]:
    documents = [x for x in lk.data.read_entities(folder / "train.jsonl.gz") if len(x.text) < 300]
    documents = random.Random(0).sample(documents, SENTENCES)
    labels = sorted({entity.label for x in documents for entity in x.entities})
    names = ["O", *(f"{prefix}-{label}" for label in labels for prefix in "BI")]
    words, tags = [], []
    for document in documents:
        tokens = list(re.finditer(r"[^\W\d]+|\d+|\S", document.text))
        words.append([token[0].lower() for token in tokens])
        tags.append([0] * len(tokens))
        for entity in document.entities:
            inside = [
                n for n, token in enumerate(tokens) if entity.start <= token.start() < entity.end
            ]
            for n in inside:
                tags[-1][n] = names.index(f"{'B' if n == inside[0] else 'I'}-{entity.label}")
    return to_ids(words), padded(tags), names


def labelled_cases(folder: Path, count: int) -> tuple[np.ndarray, np.ndarray, list[str]]:
    cases = lk.data.read_cases(folder / "train.jsonl.gz")
    names = [name for name, _ in Counter(case.charges[0] for case in cases).most_common(20)]
    cases = random.Random(0).sample([x for x in cases if x.charges[0] in names], count)
    # The opening of a case names the court and the date, so the characters after it are taken.
    rows = [list(case.fact[len(case.fact) // 4 :][:LENGTH]) for case in cases]
    return to_ids(rows), np.array([names.index(case.charges[0]) for case in cases]), names


def build(kind: str, vocabulary_size: int, names: list[str], rate: float) -> keras.Model:
    """The CRF is tutorial 2's model, and the others are the zoo's, made narrow."""
    adam = keras.optimizers.Adam(rate)
    if kind == "crf":
        tokens = keras.Input((None,), dtype="int32")
        words = layers.Embedding(vocabulary_size, 16, mask_zero=True)(tokens)
        features = lk.layers.IDCNN(32, iterations=2)(words)
        model = lk.models.CRFModel(tokens, lk.layers.CRF(len(names), tag_names=names)(features))
        model.compile(adam)
        return model
    function = {"capsule": lk.models.sattcaps, "cnn": lk.models.cnn, "lstm": lk.models.lstm}[kind]
    model = function(vocabulary_size, len(names), word_dim=32, units=32)
    focal, plain = lk.losses.SparseFocalLoss, keras.losses.SparseCategoricalCrossentropy
    model.compile(adam, (focal if kind == "capsule" else plain)(from_logits=True))
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ner", type=Path, required=True)
    parser.add_argument("--charges", type=Path, required=True)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--cases", type=int, default=4096)
    parser.add_argument("--models", nargs="+", choices=ADAM_EPOCHS, default=list(ADAM_EPOCHS))
    parser.add_argument("--control", action="store_true")
    args = parser.parse_args()
    data = {"crf": tagged_sentences(args.ner)}
    data |= dict.fromkeys(["capsule", "cnn", "lstm"], labelled_cases(args.charges, args.cases))

    print("| Model | Adam's rate | Seed | Adam's last loss | SGD's rate | Worst | Final |")
    print("|---|---:|---:|---:|---:|---:|---:|")
    runs = []
    for kind, rate, seed in itertools.product(args.models, RATES, range(args.seeds)):
        keras.backend.clear_session()
        keras.utils.set_random_seed(seed)
        x, y, names = data[kind]
        model, epochs = build(kind, int(x.max()) + 1, names, rate), ADAM_EPOCHS[kind]
        switch = lk.callbacks.AdamToSGD(epochs, 0.0 if args.control else None)
        inputs = x if kind == "crf" else {"tokens": x}
        history = model.fit(inputs, y, epochs=epochs + SGD_EPOCHS, callbacks=[switch], verbose=0)
        last, *later = history.history["loss"][epochs - 1 :]
        runs.append(ratios := np.array(later) / last)
        figures = f"{last:.3g} | {switch.sgd_rate:.2g} | {ratios.max():.2f} | {ratios[-1]:.2f}"
        print(f"| {kind} | {rate} | {seed} | {figures} |", flush=True)

    worst, lower = np.max(runs), sum(ratios[-1] < 1 for ratios in runs)
    print(f"\nThe worst SGD epoch has {worst:.2f} times Adam's last loss.")
    print(f"The final loss is lower in {lower} runs of {len(runs)}.")
    sys.exit(not (worst <= 1 + TOLERATED_RISE and 2 * lower > len(runs)))


if __name__ == "__main__":
    main()
