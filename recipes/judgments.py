"""The unlabelled judgments, of which every tenth is kept for evaluation."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path

import legal_keras as lk


def read_judgments(data: Path, *, held_out: bool) -> list[lk.Document]:
    return [judgment for judgment, _ in with_sources(data, held_out=held_out)]


def with_sources(data: Path, *, held_out: bool) -> Iterator[tuple[lk.Document, str]]:
    """Yields each judgment with the name of the collection that it comes from."""
    with gzip.open(data / "unlabelled.jsonl.gz") as lines:
        chosen = (line for n, line in enumerate(lines, start=1) if (n % 10 == 0) == held_out)
        for row in map(json.loads, chosen):
            yield lk.Document(row["text"], id=row["id"]), row.get("source", "")
