"""Step 1 of the `indian_roles` recipe: an ensemble of teachers labels the unlabelled judgments.

    python -m recipes.label_roles --data DATA --work WORK

DATA holds the folders roles/ and ner/. A teacher is a BiLSTM over each sentence's features: the
scores of linear SVMs on its n-grams, its mean word vector, its position, and its distance from
words that tell who is speaking. The SVMs' scores on train are out of fold. Each teacher's
probabilities go to a file in WORK, so a run that is interrupted goes on with the next teacher.
"""

import argparse
import gzip
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC

import legal_keras as lk
from legal_keras.data.batching import batch_by_size, pad_rows
from legal_keras.data.sentences import labels_by_overlap, role_labels
from legal_keras.layers.bidirectional import bilstm
from legal_keras.ops import fused_lstm
from legal_keras.training.optimizers import cosine_schedule
from recipes.role_features import Corpus, read_corpus

FOLDS = 5
BALANCE = 0.15  # a sentence's weight is its role's frequency to the power of minus this
EPOCHS, SENTENCES_PER_BATCH = 40, 1400
MAX_CHARACTERS = (
    80_000  # no labelled judgment is much longer, so a teacher cannot judge one that is
)
EVALUATION_SOURCE = "RusheelIyer/rhetorical-role-contrastive-learning"  # the published dev split
QUOTED_ROLES = ("ARG_PETITIONER", "ARG_RESPONDENT", "PRE_RELIED", "RLC")


def read_splits(data: Path) -> list[list[lk.RoleDocument]]:
    """Returns train, dev and the unlabelled judgments."""
    with gzip.open(data / "ner/unlabelled.jsonl.gz") as lines:
        unlabelled = [
            lk.RoleDocument(row["text"], id=row["id"])
            for row in map(json.loads, lines)
            if row["source"] != EVALUATION_SOURCE and 0 < len(row["text"].strip()) <= MAX_CHARACTERS
        ]
    return [
        *(lk.data.read_roles(data / f"roles/{x}.jsonl.gz") for x in ("train", "dev")),
        unlabelled,
    ]


def svm_scores(corpus: Corpus, texts: Sequence[range], tags: np.ndarray, seed: int) -> np.ndarray:
    """Scores every sentence for each role, and for being the first of a passage in each role."""
    folds = np.full(len(corpus.lengths), -1)
    for fold, text in zip(np.random.default_rng(seed).permutation(len(texts)), texts, strict=True):
        folds[text.start : text.stop] = np.where(tags[text.start : text.stop] < 0, -1, fold % FOLDS)
    ngrams = corpus.ngrams[:, corpus.ngrams[folds >= 0].getnnz(axis=0) >= 2]
    x = TfidfTransformer(sublinear_tf=True).fit(ngrams[folds >= 0]).transform(ngrams)
    opens_passage = np.where(tags != np.roll(tags, 1), tags, -1)
    columns = []
    for y in (tags, opens_passage):
        others = [(folds >= 0) & (folds != fold) for fold in range(FOLDS)]
        svms = [LinearSVC(C=0.2, tol=0.01, random_state=seed).fit(x[a], y[a]) for a in others]
        scores = x @ np.mean([svm.coef_.T for svm in svms], axis=0, dtype="float32")
        scores += np.mean([svm.intercept_ for svm in svms], axis=0)
        for fold, svm in enumerate(svms):
            scores[folds == fold] = svm.decision_function(x[folds == fold])
        columns.append(3.5 * (scores - scores[folds >= 0].mean(axis=0)))
    return np.hstack(columns, dtype="float32")


def build_teacher(depth: int, vector_depth: int, num_roles: int) -> keras.Model:
    features, vectors = keras.Input((None, depth)), keras.Input((None, vector_depth))
    mask = keras.ops.any(keras.ops.not_equal(features, 0), axis=-1)
    x = layers.Concatenate()([features, layers.Dropout(0.3)(vectors)])
    x = layers.Dropout(0.3)(layers.Dense(128, activation="relu")(x))
    x = layers.Dropout(0.4)(layers.Concatenate()([bilstm(64)(x, mask=mask), x]))
    return keras.Model([features, vectors], layers.Dense(num_roles, activation="softmax")(x))


def augment(
    texts: Sequence[range], tags: np.ndarray, quoted: Sequence[int], rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Yields each text's sentences, with some passages swapped for others of the same role.

    A passage in another's voice may be lengthened, and the heading may be left out.
    """
    split = [np.split(text, np.flatnonzero(np.diff(tags[text])) + 1) for text in texts]
    by_role = defaultdict(list)
    for passage in (passage for passages in split for passage in passages):
        by_role[tags[passage[0]]].append(passage)
    for passages in split:
        rows = []
        for passage in passages[int(rng.random() < 0.15) :]:
            pool = by_role[role := tags[passage[0]]]
            rows.append(pool[rng.integers(len(pool))] if rng.random() < 0.2 else passage)
            while role in quoted and rng.random() < 0.4:
                rows.append(pool[rng.integers(len(pool))][1:])
        yield np.concatenate(rows)


def teach(corpus: Corpus, size: int, tags: np.ndarray, labels: list[str], seed: int) -> np.ndarray:
    """Trains a teacher on the first `size` texts, and returns its probabilities for all."""
    keras.utils.set_random_seed(seed)
    rng, train = np.random.default_rng(seed), corpus.texts[:size]
    scores = svm_scores(corpus, train, tags, seed)
    known = corpus.vectors[: train[-1].stop]
    # Every other teacher goes without the vectors, so that the teachers' errors differ.
    vectors = seed % 2 * (corpus.vectors - known.mean(axis=0)) / known.std(axis=0)

    def batches(texts: Iterator[np.ndarray], max_size: int) -> list[list[np.ndarray]]:
        return list(batch_by_size(sorted(texts, key=len), len, max_size=max_size, padded=True))

    def inputs(batch: list[np.ndarray]) -> tuple[np.ndarray, ...]:
        features = [np.hstack([corpus.context(rows), scores[rows]]) for rows in batch]
        return tuple(pad_rows(x, len(batch[-1])) for x in (features, [vectors[r] for r in batch]))

    def examples() -> Iterator[tuple]:
        for batch in plan:
            y = pad_rows([tags[rows] + 1 for rows in batch], len(batch[-1])) - 1
            yield inputs(batch), np.maximum(y, 0), np.where(y >= 0, weights[y], 0)

    frequencies = np.bincount(tags[tags >= 0]) / np.sum(tags >= 0)
    weights = np.float32(frequencies**-BALANCE / np.sum(frequencies ** (1 - BALANCE)))
    plan, quoted = [], [labels.index(x) for x in QUOTED_ROLES]
    for _ in range(EPOCHS):
        epoch = batches(augment(train, tags, quoted, rng), SENTENCES_PER_BATCH)
        plan += [epoch[i] for i in rng.permutation(len(epoch))]
    example = next(examples())
    specs = tf.nest.map_structure(
        lambda x: tf.TensorSpec((None, None, *x.shape[2:]), x.dtype), example
    )
    model = build_teacher(*(x.shape[-1] for x in example[0]), len(labels))
    rate = cosine_schedule(5e-3, len(plan), final_fraction=0.02)
    optimizer = keras.optimizers.AdamW(rate, weight_decay=0.05, beta_2=0.99, global_clipnorm=1.0)
    model.compile(optimizer, "sparse_categorical_crossentropy")
    probabilities = np.zeros((len(tags), len(labels)), "float16")
    with fused_lstm.enabled():
        data = tf.data.Dataset.from_generator(examples, output_signature=specs)
        model.fit(data, steps_per_epoch=len(plan), shuffle=False, verbose=0)
        predict = tf.function(model, input_signature=[specs[0]], autograph=False)
        for batch in batches(map(np.array, corpus.texts), 20_000):
            for rows, predicted in zip(batch, predict(inputs(batch)).numpy(), strict=True):
                probabilities[rows] = predicted[: len(rows)]
    return probabilities


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--teachers", type=int, default=6)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)

    train, dev, unlabelled = read_splits(args.data)
    documents, labels = train + dev + unlabelled, role_labels(train)
    corpus = read_corpus(documents, lk.load("indian_ner"))
    found = (
        label
        for document, text in zip(documents, corpus.texts, strict=True)
        for label in labels_by_overlap(corpus.spans[text].tolist(), document.sentences)
    )
    tags = np.array([labels.index(x) if x else -1 for x in found], "int32")
    np.savez(
        args.work / "sentences.npz", spans=corpus.spans, counts=[*map(len, corpus.texts)], tags=tags
    )

    dev_rows = np.concatenate(corpus.texts[len(train) : len(train) + len(dev)])
    dev_rows = dev_rows[tags[dev_rows] >= 0]
    train_tags = np.where(np.arange(len(tags)) < corpus.texts[len(train)].start, tags, -1)
    total = 0.0
    for seed in range(args.teachers):
        if not (path := args.work / f"teacher-{seed}.npy").exists():
            np.save(path, teach(corpus, len(train), train_tags, labels, seed))
        total += (own := np.load(path)[dev_rows].astype("float32"))
        f1 = (f1_score(tags[dev_rows], x.argmax(1), average="weighted") for x in (own, total))
        print("Dev weighted F1: this teacher {:.3f}, all so far {:.3f}".format(*f1), flush=True)


if __name__ == "__main__":
    main()
