"""Trains the screen that tells crimes from civil matters and unrelated text.

    python -m recipes.train_screen --data DATA --out legal_keras/text/chinese/screening.npz

It takes under a minute on one core. `benchmarks/screening.py` scores the result.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

import legal_keras as lk
from legal_keras.text.chinese.screening import NUM_BUCKETS, Weights, classify, ngram_buckets
from legal_keras.text.folding import fold
from recipes.charge_data import civil_facts, invented_rows, real_cases
from recipes.screen_examples import CIVIL, CRIME, CRIME_INSIDE, UNRELATED, Example, Examples

EPOCHS, BATCH_SIZE, LEARNING_RATE, NGRAM_DROPOUT = 4, 256, 1.0, 0.4
CASES_PER_ROOT = 9  # A charge with n cases gives at most this many times the root of n.
# These are added to the biases of the three logits after training, chiefly so that a doubtful text
# passes. They were chosen on the dev cases and on held-out invented rows.
MARGINS = np.array([0.9, 0.0, -0.75], np.float32)


def training_cases(data: Path) -> list[lk.Case]:
    """Returns a sample of the real criminal cases, in which rare charges have a larger share."""
    cases = real_cases(data, ["train", "more_train"])
    random.Random(0).shuffle(cases)
    by_charge = defaultdict(list)
    for case in cases:
        by_charge[case.charges[0]].append(case)
    return [x for own in by_charge.values() for x in own[: int(CASES_PER_ROOT * len(own) ** 0.5)]]


def kind_of(label: str) -> str:
    """Returns the kind of text that an invented row's label stands for."""
    return label if label in (CIVIL, UNRELATED) else CRIME


def train(
    cases: Sequence[lk.Case], civil: Sequence[str], invented: Sequence[Example], *, seed: int = 0
) -> Weights:
    """Returns weights for `screen`, with the tables rounded to 8 bits."""
    keras.utils.set_random_seed(seed)
    shapes = [NUM_BUCKETS, 2], [NUM_BUCKETS], [3]
    whole, passage, bias = variables = [tf.Variable(tf.zeros(shape)) for shape in shapes]
    optimizer = keras.optimizers.Adagrad(LEARNING_RATE, initial_accumulator_value=0.05)
    # Dropout shrinks a passage's sum by the share that it keeps, and a whole text's by its root.
    scale = (1 - NGRAM_DROPOUT) ** -tf.constant([0.5, 0.5, 1])

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)] * 2, autograph=False)
    def step(kinds: tf.Tensor, texts: tf.Tensor) -> None:
        buckets = ngram_buckets(fold(texts))
        is_kept = tf.random.uniform(tf.shape(buckets.values)) > NGRAM_DROPOUT
        buckets = buckets.with_values(tf.where(is_kept, buckets.values, 0))
        crime, inside, civil = (
            tf.cast(kinds == x, tf.float32) for x in (CRIME, CRIME_INSIDE, CIVIL)
        )
        nll = tf.nn.sigmoid_cross_entropy_with_logits
        with tf.GradientTape() as tape:
            weights = {"whole": whole, "passage": passage, "scale": scale, "bias": bias}
            logits = classify(buckets, weights)
            loss = tf.reduce_sum(
                (1 - inside) * nll(crime, logits.crime)
                + (1 - inside - crime) * nll(civil, logits.civil)
                + nll(crime + inside, logits.passage)
            )
        gradients = map(tf.convert_to_tensor, tape.gradient(loss, variables))
        optimizer.apply_gradients(zip(gradients, variables, strict=True))
        passage[0].assign(0.0)  # Bucket 0 stands for no n-gram.

    examples = Examples(cases, civil, invented, random.Random(seed))
    for _ in range(EPOCHS):
        epoch = examples.make_epoch()
        for start in range(0, len(epoch), BATCH_SIZE):
            step(*map(tf.constant, zip(*epoch[start : start + BATCH_SIZE], strict=True)))
    table = np.column_stack([whole, passage])
    steps = np.abs(table).max(axis=0) / 127
    rounded = np.round(table / steps).astype(np.int8)
    tables = {"whole": rounded[:, :2], "passage": rounded[:, 2]}
    return tables | {"scale": steps, "bias": bias.numpy() + MARGINS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--data", "--out"):
        parser.add_argument(name, type=Path, required=True)
    args = parser.parse_args()
    invented = [(kind_of(label), text) for label, text in invented_rows()]
    weights = train(training_cases(args.data), civil_facts(args.data, "train"), invented)
    np.savez_compressed(args.out, **weights)


if __name__ == "__main__":
    main()
