"""Trains the network that finds defendants' names, in about four minutes on one core.

    python -m recipes.train_defendant_names --data DATA/charges \
        --out legal_keras/text/chinese/defendants.npz

It learns from the cases that list their defendants, and from copies of them with invented names.
The weights hold a vector for each common character, and no names.
"""

import argparse
import gzip
import json
import random
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from legal_keras.data.names import SURNAMES
from legal_keras.text.chinese import name_candidates
from legal_keras.text.chinese.defendants import Weights, candidate_logits, log_partitions
from legal_keras.text.chinese.matching import without_spaces
from legal_keras.text.chinese.name_candidates import Candidates, find_candidates
from legal_keras.text.folding import fold
from recipes.invented_names import rewrite

FILES = ["defendants_train", "train", "more_train"]
NUM_CHARACTERS, CHARACTER_DIM, UNITS = 2500, 24, 64
BATCH_SIZE, EPOCHS, LEARNING_RATE, CHARACTER_DROPOUT = 32, 4, 4e-3, 0.04
UNANCHORED_WEIGHT = 0.2  # Such a mention only decides where a name first stands.
MIN_WORD_CASES = 5  # Two characters that follow a title in this many cases, unlisted, are a word.
UNKNOWN = 1  # a code point that folding removes, and that so has no vector

Example = tuple[str, list[str]]  # a text and its defendants' names
Batch = tuple[Candidates, tf.Tensor, tf.Tensor]  # with candidates' labels and mentions' weights


def read_examples(path: Path) -> list[Example]:
    """Returns the cases of a file that list their defendants, in either of the two forms."""
    examples = []
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            names = [x["name"] for x in row.get("defendants", [])]
            names = names or row.get("meta", {}).get("criminals") or []
            if names := [name.strip("（）()：:，, ") for name in names]:
                examples.append((row["fact"], names))
    return examples


def has_whole_names(text: str, names: list[str]) -> bool:
    """Returns whether each name stands in the text, and is more than the start of a longer one."""
    for name in names:
        following = re.findall(f"{re.escape(name)}(?=(.?))", text)
        is_cut = len(following) > 2 and len(set(following)) == 1 and following[0].isalnum()
        if is_cut or set(following) <= set("某甲乙丙丁×"):
            return False
    return True


@tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
def _read(texts: tf.Tensor) -> tuple[tf.Tensor, Candidates]:
    compact = without_spaces(fold(texts))
    return compact.strings(), find_candidates(compact)


@tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
def _folded(texts: tf.Tensor) -> tf.Tensor:
    return without_spaces(fold(texts)).strings()


def words_after_titles(examples: Sequence[Example]) -> set[str]:
    """Returns the common words that follow 被告人 and may look like names, such as 明知."""
    cases = Counter[str]()
    for text, names in examples:
        cases.update(set(re.findall("被告人(..)", text)) - {name[:2] for name in names})
    return {x for x, n in cases.items() if n >= MIN_WORD_CASES and not re.search(r"[某×\d]", x)}


def _is_doubtful(before: str, ahead: str, name: str, words: set[str]) -> bool:
    """Returns whether a mention's label may be wrong. `name` is the listed name there, or "".

    Many cases list only some of their defendants. So it is unknown what an unlisted person is who
    follows a title, or stands in its list with no note such as （另案处理）.
    """
    if name:
        return bool(re.match("[某甲乙丙丁×]", ahead[len(name) :]))
    if before.endswith("被告单位"):
        return bool(re.match(r"\w{2,25}(公司|厂)", ahead))
    return bool(
        re.match(f"[{SURNAMES}]|.?某|[^,.、]*·", ahead)
        and ahead[:2] not in words
        and re.search(r"(?<!诉讼)被告人\)?(([\w×]{2,4}|\w+·\w+)(\([^)]*\))?、)*$", before)
        and not re.match(r"(\w{2,4}、)*\w{2,5}\([^)]*(另|已|在逃)", ahead)
    )


def make_batch(examples: Sequence[Example], words: set[str]) -> Batch:
    """Labels, at each mention, the longest listed name that starts there."""
    strings, candidates = _read([text for text, _ in examples])
    texts = [x.decode() for x in strings.numpy()]
    joined = _folded(["|".join(names) for _, names in examples]).numpy()
    names = [sorted(x.decode().split("|"), key=len, reverse=True) for x in joined]
    firsts = np.cumsum([0, *map(len, texts)])
    starts = candidates.starts.numpy()
    rows = np.searchsorted(firsts, starts, side="right") - 1

    true_lengths = np.zeros(len(starts), np.int32)
    weights = np.where(candidates.is_anchor, 1, UNANCHORED_WEIGHT).astype(np.float32)
    for mention, (row, start) in enumerate(zip(rows, starts - firsts[rows], strict=True)):
        before, ahead = texts[row][max(start - 120, 0) : start], texts[row][start : start + 40]
        name = next((x for x in names[row] if ahead.startswith(x)), "")
        true_lengths[mention] = len(name)
        if _is_doubtful(before, ahead, name, words):
            weights[mention] = 0
    mentions = candidates.mentions.numpy()
    labels = (candidates.lengths.numpy() == true_lengths[mentions]).astype(np.float32)
    # A listed name that is no candidate teaches nothing.
    weights[(true_lengths > 0) & (np.bincount(mentions, labels, len(starts)) == 0)] = 0
    return candidates, tf.constant(labels), tf.constant(weights)


def new_weights(batches: Sequence[Batch]) -> Weights:
    """Returns the commonest characters of the batches, and the network's variables."""
    codes = np.concatenate([x.characters.numpy().ravel() for x, _, _ in batches])
    distinct, counts = np.unique(codes, return_counts=True)
    shapes = {
        "embeddings": (min(NUM_CHARACTERS, len(distinct)) + 1, CHARACTER_DIM),
        "before_kernel": (name_candidates.MENTION_CHARACTERS * CHARACTER_DIM, UNITS),
        "characters_kernel": (name_candidates.CANDIDATE_CHARACTERS * CHARACTER_DIM, UNITS),
        "features_kernel": (name_candidates.NUM_FEATURES, UNITS),
        "own_bias": (UNITS,),
        "pooled_kernel": (2 * UNITS, UNITS),
        "own_kernel": (UNITS, UNITS),
        "hidden_bias": (UNITS,),
        "output_kernel": (UNITS, 1),
    }
    variables = {
        name: tf.Variable(keras.initializers.GlorotUniform()(shape))
        for name, shape in shapes.items()
    }
    common = np.sort(distinct[np.argsort(-counts, kind="stable")[:NUM_CHARACTERS]])
    return {"characters": common} | variables


def train(examples: Sequence[Example], *, epochs: int = EPOCHS, seed: int = 0) -> Weights:
    """Returns trained weights, as arrays. Each epoch has the cases, and a new variant of each."""
    keras.utils.set_random_seed(seed)
    rng, words = random.Random(seed), words_after_titles(examples)

    def in_batches(cases: list[Example]) -> list[Batch]:
        rng.shuffle(cases)
        starts = range(0, len(cases), BATCH_SIZE)
        return [make_batch(cases[i : i + BATCH_SIZE], words) for i in starts]

    originals = in_batches(list(examples))

    def make_epoch() -> list[Batch]:
        variants = (rewrite(text, names, rng) for text, names in examples)
        batches = originals + in_batches([(text, names) for text, names in variants if names])
        return rng.sample(batches, len(batches))

    batches = make_epoch()
    weights = new_weights(batches)
    variables = [x for x in weights.values() if isinstance(x, tf.Variable)]
    schedule = keras.optimizers.schedules.CosineDecay(LEARNING_RATE, epochs * len(batches))
    optimizer = keras.optimizers.AdamW(schedule, weight_decay=0.05, global_clipnorm=5.0)

    def hide_some(codes: tf.Tensor) -> tf.Tensor:
        is_hidden = (tf.random.uniform(tf.shape(codes)) < CHARACTER_DROPOUT) & (codes > 0)
        return tf.where(is_hidden, UNKNOWN, codes)

    @tf.function(reduce_retracing=True, autograph=False)
    def step(candidates: Candidates, labels: tf.Tensor, mention_weights: tf.Tensor) -> tf.Tensor:
        candidates = candidates._replace(
            before=hide_some(candidates.before), characters=hide_some(candidates.characters)
        )
        with tf.GradientTape() as tape:
            logits = candidate_logits(candidates, weights)
            true_logits = tf.math.unsorted_segment_sum(
                logits * labels, candidates.mentions, tf.size(candidates.starts)
            )
            nll = log_partitions(candidates, logits) - true_logits
            loss = tf.reduce_sum(nll * mention_weights) / BATCH_SIZE
        gradients = map(tf.convert_to_tensor, tape.gradient(loss, variables))
        optimizer.apply_gradients(zip(gradients, variables, strict=True))
        return loss

    for epoch in range(epochs):
        batches = make_epoch() if epoch else batches
        print(f"epoch {epoch + 1}: loss {np.mean([step(*x) for x in batches]):.4f}", flush=True)
    return {name: np.asarray(x) for name, x in weights.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--data", "--out"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--epochs", type=int, default=EPOCHS)
    args = parser.parse_args()
    # A case that is in several files keeps the labels of the first.
    cases: dict[str, list[str]] = {}
    for name in FILES:
        for text, names in read_examples(args.data / f"{name}.jsonl.gz"):
            cases.setdefault(text, names)
    weights = train([x for x in cases.items() if has_whole_names(*x)], epochs=args.epochs)
    halved = {n: x.astype(np.float16) if x.dtype == np.float32 else x for n, x in weights.items()}
    np.savez_compressed(args.out, **halved)


if __name__ == "__main__":
    main()
