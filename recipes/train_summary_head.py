"""Trains the head that ranks the sentences of a summary, in about half a minute.

    python -m recipes.train_summary_head --data DATA/summaries \
        --out legal_keras/briefs/summary/head.npz

A sentence's target is the share of its word pairs that the judgment's headnote has. A pair that the
judgment repeats more often than the headnote does shares its credit among its occurrences, so the
head learns to value a stock phrase little. It reads no roles, and so outlasts any role model.
"""

import argparse
import gzip
import json
import re
import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler

from legal_keras.briefs.summary.features import hashed_ngrams, sentence_features
from legal_keras.briefs.summary.head import SummaryHead
from legal_keras.briefs.summary.ngrams import Ngrams, find_ngrams

FOLDS, NETWORKS = 5, 4
IDF_BUCKETS = 2**16
SPREAD = 0.2  # the standard deviation of a judgment's targets
# The reporter's last line before the judgment: "The Judgment of the Court was delivered by".
OPENING = re.compile(r"(?i)\b(?:judgment|order|opinion)s?\b.{0,120}\bdelivered\b")


@dataclass(frozen=True)
class Example:
    """A judgment's n-grams, with a target and a training weight for each sentence."""

    words: Ngrams
    pairs: Ngrams
    targets: np.ndarray
    weights: np.ndarray


def courts_sentences(text: str) -> list[str]:
    """Returns a text's lines without the reporter's opening and closing, which others lack."""
    lines = [line for line in text.splitlines() if line.strip()]
    start = next((n + 1 for n, line in enumerate(lines[:40]) if OPENING.search(line)), 0)
    return lines[start : -1 if len(lines[-1].split()) < 7 else None] or lines


def make_example(text: str, headnote: str) -> Example:
    """Scores the sentences of a judgment, which has one on each line, against its headnote."""
    words, pairs = find_ngrams(courts_sentences(text))
    reference = Counter(find_ngrams([headnote])[1].hashes.tolist())
    in_headnote = np.array([reference[pair] for pair in pairs.hashes.tolist()])
    overlap = pairs.mean(np.minimum(in_headnote / np.bincount(pairs.ids)[pairs.ids], 1))
    # Only the order within a judgment matters, so each judgment's targets get the same spread.
    targets = overlap - np.average(overlap, weights=words.lengths)
    targets *= SPREAD / (np.sqrt(np.average(targets**2, weights=words.lengths)) + 0.01)
    # Short sentences count for less. So do long headnotes, since most summaries are short.
    headnote_words = max(reference.total(), len(words.ids) / 12)
    weights = np.minimum(words.lengths, 50) / np.sqrt(headnote_words)
    return Example(words, pairs, targets, weights)


def train_head(rows: Iterable[dict[str, str]], num_buckets: int = 100_000) -> SummaryHead:
    """Trains a head on rows that have a `text` and a `summary`."""
    examples = [make_example(row["text"], row["summary"]) for row in rows]
    targets = np.concatenate([x.targets for x in examples])
    weights = np.concatenate([x.weights for x in examples])
    sizes = [len(x.targets) for x in examples]
    ngrams = sparse.vstack([ngram_matrix(x, num_buckets) for x in examples], format="csr")

    # The network must learn how far to trust the linear model on judgments that it has not seen.
    folds = np.repeat(np.arange(len(examples)) % FOLDS, sizes)
    lexical, coefficients = np.zeros(len(targets)), []
    for fold in range(FOLDS):
        seen = folds != fold
        linear = Ridge(alpha=5, fit_intercept=False, solver="sparse_cg", tol=1e-3)
        linear.fit(ngrams[seen], targets[seen], weights[seen])
        lexical[~seen] = linear.predict(ngrams[~seen])
        coefficients.append(linear.coef_)

    in_judgments = np.concatenate([np.unique(x.words.hashes % IDF_BUCKETS) for x in examples])
    frequencies = np.bincount(in_judgments, minlength=IDF_BUCKETS)
    idf = np.log((len(examples) + 1) / (frequencies + 1)).astype(np.float16)
    parts = zip(examples, np.split(lexical, np.cumsum(sizes)[:-1]), strict=True)
    features = np.vstack([sentence_features(x.words, x.pairs, own, idf) for x, own in parts])
    layers = fit_network(features, targets / SPREAD, weights)
    return SummaryHead(np.mean(coefficients, axis=0).astype(np.float16), idf, *layers)


def fit_network(features: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
    """Returns the hidden kernel, the hidden bias and the output kernel of a few networks' mean."""
    scaler = StandardScaler().fit(features)
    inputs = scaler.transform(features).astype(np.float32)
    options = {"alpha": 0.2, "batch_size": min(512, len(inputs) // 100), "max_iter": 7}
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # more overfit
        networks = [
            MLPRegressor(hidden_layer_sizes=[32], random_state=seed, **options).fit(
                inputs, targets, weights
            )
            for seed in range(NETWORKS)
        ]
    # Side by side, their hidden layers are one. The scaler is folded into it.
    kernel = np.hstack([x.coefs_[0] for x in networks]) / scaler.scale_[:, None]
    bias = np.hstack([x.intercepts_[0] for x in networks]) - scaler.mean_ @ kernel
    output = np.hstack([x.coefs_[1][:, 0] for x in networks]) / NETWORKS
    return [array.astype(np.float32) for array in (kernel, bias, output)]


def ngram_matrix(example: Example, num_buckets: int) -> sparse.csr_array:
    """Returns the input of the linear model, with a row for each sentence."""
    rows, buckets, values = hashed_ngrams(example.words, example.pairs, num_buckets)
    shape = (len(example.targets), num_buckets)
    return sparse.csr_array((values, (rows, buckets)), shape, np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--data", "--out"):
        parser.add_argument(name, type=Path, required=True)
    args = parser.parse_args()
    with gzip.open(args.data / "train.jsonl.gz", "rt", encoding="utf-8") as lines:
        train_head(map(json.loads, lines)).save(args.out)


if __name__ == "__main__":
    main()
