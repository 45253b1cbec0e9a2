"""Scores the summaries of whole judgments against their headnotes, beside two baselines.

    python -m benchmarks.summaries --data DATA

DATA holds `summaries/dev.jsonl.gz`, whose rows have a `text` and a `summary`. The role model finds
and labels the sentences, as for a brief. The baselines fill the same budget from those sentences.
"""

import argparse
import gzip
import json
import random
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
from rouge_score.rouge_scorer import RougeScorer

import legal_keras as lk
from legal_keras.briefs.summary import summarize
from legal_keras.data.sentences import RoleDocument, Sentence

SCORER = RougeScorer(["rouge1", "rouge2"], use_stemmer=False)
RANDOM = random.Random(0)
DEFAULT_WORDS = 300
DRAWS = 5  # of random sentences, for each judgment


def fill(text: str, sentences: Iterable[Sentence], max_words: int) -> list[Sentence]:
    """Takes each sentence that still fits, and returns them in the judgment's order."""
    chosen = []
    for sentence in sentences:
        if (length := len(text[sentence.start : sentence.end].split())) <= max_words:
            chosen.append(sentence)
            max_words -= length
    return sorted(chosen, key=lambda sentence: sentence.start)


def at_random(text: str, sentences: Sequence[Sentence], max_words: int) -> list[Sentence]:
    return fill(text, RANDOM.sample(sentences, len(sentences)), max_words)


METHODS = {"Our summary": summarize, "Random sentences": at_random, "The opening sentences": fill}


def rouge(text: str, chosen: list[Sentence], headnote: str) -> list[float]:
    """Returns the F1 of ROUGE-1 and of ROUGE-2, in per cent."""
    scores = SCORER.score(headnote, " ".join(text[x.start : x.end] for x in chosen))
    return [100 * x.fmeasure for x in scores.values()]


def score(
    method: Callable[..., list[Sentence]], document: RoleDocument, headnote: str
) -> np.ndarray:
    """Returns both scores at the headnote's length, and then both at the default length."""
    text, draws = document.text, range(DRAWS if method is at_random else 1)
    scores = [
        [rouge(text, method(text, document.sentences, budget), headnote) for _ in draws]
        for budget in (len(headnote.split()), DEFAULT_WORDS)
    ]
    return np.mean(scores, axis=1).ravel()


def report(documents: Sequence[RoleDocument], headnotes: Sequence[str]) -> None:
    """Prints the table of scores, the gain over random sentences, and the speed."""
    print("| | ROUGE-1, headnote's length | ROUGE-2 | ROUGE-1, 300 words | ROUGE-2 |")
    print("|---|---:|---:|---:|---:|")
    tables = []
    for name, method in METHODS.items():
        rows = [
            score(method, x, headnote) for x, headnote in zip(documents, headnotes, strict=True)
        ]
        tables.append(np.array(rows))
        print(f"| {name} |", " | ".join(f"{mean:.1f}" for mean in np.mean(rows, axis=0)), "|")
    gains = (tables[0] - tables[1])[:, 1]
    error = gains.std(ddof=1) / len(gains) ** 0.5
    print(f"\nROUGE-2 over random sentences: {gains.mean():+.1f}, standard error {error:.1f}")

    began = time.process_time()
    for document in documents:
        summarize(document.text, document.sentences, DEFAULT_WORDS)
    words = sum(len(document.text.split()) for document in documents)
    milliseconds = 1e6 * (time.process_time() - began) / words
    print(f"{milliseconds:.1f} ms for 1,000 words, with reading the decision")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--roles", default="indian_roles", help="a preset or a saved role model")
    args = parser.parse_args()
    with gzip.open(args.data / "summaries/dev.jsonl.gz", "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    documents = lk.load(args.roles).predict([row["text"] for row in rows])
    report(documents, [row["summary"] for row in rows])


if __name__ == "__main__":
    main()
