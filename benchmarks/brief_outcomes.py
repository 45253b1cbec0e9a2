"""Scores a brief's outcome against what law reporters printed. It runs no model.

python -m benchmarks.brief_outcomes --data DATA --split dev
"""

import argparse
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchmarks.brief_data import read_rows, report_paths
from legal_keras.briefs.decision import read_decision
from legal_keras.data import read_documents
from legal_keras.data.formats.headers_footers import mask_headers_footers

_PRINTED_RESULT = re.compile(r"Result of the case\s*:")


def outcome_of(text: str) -> str | None:
    outcome = read_decision(mask_headers_footers(text)).outcome
    return outcome["name"] if outcome else None


def printed_result(note: str) -> str:
    """Names the result in a report's closing note. Two different results count as "other"."""
    note = " ".join(note.lower().split()).replace("allowed in part", "partly allowed")
    results = set(re.findall(r"partly allowed|allowed|dismissed|disposed", note))
    results = results - {"disposed"} or results
    return results.pop() if len(results) == 1 else "other"


def report(name: str, pairs: Sequence[tuple[str, str | None]]) -> None:
    """Prints the accuracy of some (reference, answer) pairs, and a count of each kind of error."""
    right = sum(reference == answer for reference, answer in pairs)
    print(f"{name}: {right} of {len(pairs)} right, {right / len(pairs):.1%}")
    for (reference, answer), count in Counter(pairs).most_common():
        if reference != answer:
            print(f"    {count} {reference}, read as {answer or 'null'}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    args = parser.parse_args()

    rows = read_rows(args.data / "briefs/outcomes.jsonl.gz", args.split)
    report("Older judgments", [(row["outcome"], outcome_of(row["text"])) for row in rows])

    whole, cut = [], []
    for path in report_paths(args.data / "briefs/reports", args.split):
        [document] = read_documents(path)
        judgment, *note = _PRINTED_RESULT.split(document.text, maxsplit=1)
        if not note:
            print(f"{path.name} prints no result, and is left out")
            continue
        reference = printed_result(note[0])
        whole.append((reference, outcome_of(document.text)))
        cut.append((reference, outcome_of(judgment)))
    report("Law reports", whole)
    report("Law reports, with the printed result cut off", cut)


if __name__ == "__main__":
    main()
