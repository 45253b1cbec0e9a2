"""Measures how often each step that infers a provision's statute is right.

python -m benchmarks.brief_provisions --data DATA --split dev

The judgments give the answers themselves. A provision whose statute is written beside it has that
statute hidden, and the steps then infer it from the rest of the judgment. This understates them,
since a judge is most likely to name a statute just where a reader could not infer it.
"""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from benchmarks.brief_data import read_rows
from benchmarks.brief_precedents import tag
from legal_keras.data import Document
from legal_keras.linking.normalized_text import NormalizedText
from legal_keras.linking.statutes.index import StatuteIndex
from legal_keras.linking.statutes.pairing import find_references
from legal_keras.linking.statutes.resolver import Reference, StatuteResolver

PROVISIONS_PER_JUDGMENT = 10
# A statute that is named this close after a provision, or before it, is hidden with it.
AFTER, BEFORE = 40, 12


def score(documents: Iterable[Document]) -> dict[str, Counter[str]]:
    """Counts each step's right and wrong answers, and the provisions that it left unpaired."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for document in documents:
        judgment = NormalizedText(document)
        statutes = StatuteIndex(judgment)
        references = find_references(judgment, statutes)
        shuffled = random.Random(0).sample(references, len(references))
        distinct = {(x.provision_list.provisions[0].base, x.law): x for x in shuffled if x.law}
        for reference in list(distinct.values())[:PROVISIONS_PER_JUDGMENT]:
            start, end, _ = reference.provision_list.span
            others = [
                x for x in references if not start <= x.provision_list.span.start < end + AFTER
            ]
            named = [x for x in statutes.named() if not start - BEFORE < x[0] < end + AFTER]
            law, step = StatuteResolver(others, statutes, named).resolve(
                reference.provision_list.provisions[0], Reference(reference.provision_list)
            )
            counts[step][
                "unpaired" if not law else "right" if law is reference.law else "wrong"
            ] += 1
    return counts


def print_table(counts: dict[str, Counter[str]]) -> None:
    print("| Step | Paired | Right, % | Left unpaired |\n|---|---:|---:|---:|")
    for step, row in [*sorted(counts.items()), ("All", sum(counts.values(), Counter[str]()))]:
        paired = row["right"] + row["wrong"]
        print(
            f"| {step} | {paired} | {100 * row['right'] / max(paired, 1):.1f} | {row['unpaired']} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--split", choices=("dev", "test"), default="dev")
    args = parser.parse_args()

    texts = [row["text"] for row in read_rows(args.data / "briefs/registry.jsonl.gz", args.split)]
    print_table(score(tag(texts)))


if __name__ == "__main__":
    main()
