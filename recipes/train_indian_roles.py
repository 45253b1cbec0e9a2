"""Step 2 of the `indian_roles` recipe: distils the teachers of step 1, and then trains the CRF.

    python -m recipes.train_indian_roles --data DATA --work WORK \
        --out legal_keras/presets/indian_roles

The model learns the teachers' mean probabilities, with its CRF's transitions left at zero. On
train, the people's labels have half of the weight, and dev chooses the epoch. Then the CRF alone is
trained on train, and only gently: the BiLSTM has learned the order of the roles already, and larger
transition scores count it twice. Run it again after an interruption, and it goes on from WORK.
"""

import argparse
import logging
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import keras
import numpy as np

import legal_keras as lk
from legal_keras.data.sentences import role_labels
from legal_keras.tasks.roles.batches import EncodedSentences
from legal_keras.text.features import Featurizer, frequent_words
from legal_keras.training.loop import FitOptions, train_model
from legal_keras.training.optimizers import adam_optimizer
from recipes.label_roles import read_splits

WORDS_WITH_VECTORS = 20_000
TRAIN_REPEATS = 3  # in each epoch, since train has the courts that the unlabelled judgments lack


class Example(NamedTuple):
    """A judgment with its most probable labels, and the probabilities for each sentence."""

    document: lk.RoleDocument
    targets: np.ndarray


def read_examples(work: Path, documents: list[lk.RoleDocument]) -> list[Example]:
    """Gives the documents of step 1 their targets."""
    stored, labels = np.load(work / "sentences.npz"), role_labels(documents)
    targets = np.mean([np.load(x) for x in work.glob("teacher-*.npy")], axis=0, dtype="float32")
    tags, spans = stored["tags"], stored["spans"]
    targets[tags >= 0] = (targets[tags >= 0] + np.eye(len(labels))[tags[tags >= 0]]) / 2
    bounds, examples = pairwise(np.cumsum([0, *stored["counts"]])), []
    for document, (first, stop) in zip(documents, bounds, strict=True):
        pairs = zip(spans[first:stop].tolist(), targets[first:stop].argmax(axis=1), strict=True)
        sentences = [lk.Sentence(*span, labels[tag]) for span, tag in pairs]
        examples.append(Example(replace(document, sentences=sentences), targets[first:stop]))
    return examples


def create(train: list[lk.RoleDocument], unlabelled: list[lk.RoleDocument]) -> lk.RoleTagger:
    """Returns a new tagger, with the vectors that `indian_ner` has for the most frequent words."""
    source = lk.load("indian_ner")
    table = source.model.get_layer("vectors").get_weights()[0]
    vectors = dict(zip(source.vocabulary, table[-len(source.vocabulary) :], strict=True))
    frequent = frequent_words((x.text for x in train * 5 + unlabelled), limit=WORDS_WITH_VECTORS)
    kept = {word: vectors[word] for word in frequent if word in vectors and vectors[word].any()}
    options = {"dropout": 0.1, "word_dropout": 0.05}
    # With this much data, rarer words can have a learned embedding, so train counts four times.
    return lk.RoleTagger.create("hierarchical-bilstm", train * 4, vectors=kept, **options)


def distil(
    tagger: lk.RoleTagger, examples: list[Example], dev: list[lk.RoleDocument], options: FitOptions
) -> None:
    """Trains the tagger's potentials to give the examples' targets."""
    model = keras.Model(tagger.model.input, tagger.model.output["potentials"])
    documents, targets = [x.document for x in examples], np.vstack([x.targets for x in examples])
    encoded = EncodedSentences(documents, Featurizer(tagger.vocabulary), tagger.labels, model.input)

    def compile_model(replica: keras.Model, steps: int) -> None:
        rate = options.schedule(options.learning_rate, options.epochs * steps, final_fraction=0.01)
        optimizer = adam_optimizer(
            rate, backbone=None, backbone_learning_rate=None, weight_decay=0.01
        )
        replica.compile(optimizer, keras.losses.CategoricalCrossentropy(from_logits=True))

    train_model(
        model,
        options,
        compile_model=compile_model,
        batches_for=lambda x: encoded.batches(shuffle=True, augment=True, seed=x, targets=targets),
        dev_score=lambda: tagger.evaluate(dev).weighted_f1,
        metric="dev_f1",
        identity=float(targets.std()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--data", "--work", "--out"):
        parser.add_argument(name, type=Path, required=True)
    args = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s", force=True)
    keras.utils.set_random_seed(0)

    train, dev, unlabelled = read_splits(args.data)
    if not (distilled := args.work / "distilled").exists():
        examples = read_examples(args.work, train + dev + unlabelled)
        examples = examples[: len(train)] * TRAIN_REPEATS + examples[len(train) + len(dev) :]
        checkpoint = args.work / "distilling.zip"
        options = FitOptions(epochs=5, learning_rate=3e-3, checkpoint=checkpoint, verbose=0)
        distil(tagger := create(train, unlabelled), examples, dev, options)
        tagger.save(distilled)

    tagger = lk.load(distilled)
    frozen = [x for x in tagger.model.layers if x.trainable and x is not tagger.model.crf]
    for layer in frozen:
        layer.trainable = False
    tagger.fit(train, dev, epochs=1, learning_rate=3e-5, verbose=0)
    for layer in frozen:
        layer.trainable = True
    tagger.save(args.out, half_precision=True)
    print(lk.load(args.out).evaluate(dev))


if __name__ == "__main__":
    main()
