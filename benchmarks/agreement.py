"""Checks that a model's local, reloaded and served answers are the same on a dev set.

python -m benchmarks.agreement indian_ner --data DATA
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

import legal_keras as lk


def parts(answer: lk.Document | lk.Prediction) -> tuple[list, list[float]]:
    """What must be equal, and the scores."""
    if isinstance(answer, lk.Document):
        spans = [(entity.start, entity.end, entity.label) for entity in answer.entities]
        return spans, [entity.score for entity in answer.entities]
    charges = answer.charges + answer.ranking
    return [(charge.name, charge.articles) for charge in charges], [c.score for c in charges]


def is_same(one: lk.Document | lk.Prediction, other: lk.Document | lk.Prediction) -> bool:
    (items, scores), (other_items, other_scores) = parts(one), parts(other)
    return items == other_items and np.allclose(scores, other_scores, rtol=0, atol=1e-4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--data", type=Path, required=True)
    args = parser.parse_args()

    model, texts = lk.load(args.model), list(lk.data.read_documents(args.data / "dev.jsonl.gz"))
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "saved"))
        others = {"reloaded": lk.load(Path(folder, "saved")).predict(texts)}
        model.export(Path(folder, "served", "model"))
        with (
            lk.serving.Server(Path(folder, "served"), port=0) as server,
            lk.serving.Client(server.address, "model") as client,
        ):  # in other batches than the local run's
            starts = range(0, len(texts), 7)
            others["served"] = [x for n in starts for x in client.predict(texts[n : n + 7])]

    local, are_same = [*map(parts, model.predict(texts))], True
    for name, answers in others.items():
        pairs = list(zip(local, map(parts, answers), strict=True))
        unequal = sum(one[0] != other[0] for one, other in pairs)
        scores = (zip(one[1], other[1], strict=True) for one, other in pairs if one[0] == other[0])
        gap = max(abs(a - b) for row in scores for a, b in row)
        print(f"{name}: {unequal} of {len(pairs):,} answers differ; scores by at most {gap:.1e}")
        are_same &= not unequal and gap <= 1e-4
    sys.exit(not are_same)


if __name__ == "__main__":
    main()
