"""The unlabelled judgments, of which every tenth is kept for evaluation."""

import gzip
import json
from pathlib import Path

import legal_keras as lk


def read_judgments(data: Path, *, held_out: bool) -> list[lk.Document]:
    with gzip.open(data / "unlabelled.jsonl.gz") as lines:
        chosen = (line for n, line in enumerate(lines, start=1) if (n % 10 == 0) == held_out)
        return [lk.Document(row["text"], id=row["id"]) for row in map(json.loads, chosen)]
