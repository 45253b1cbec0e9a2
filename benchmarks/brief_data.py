"""Reads the data that briefs are scored on, a third of which is set aside as a test split."""

import gzip
import hashlib
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal, TypeVar

Split = Literal["dev", "test"]
Row = TypeVar("Row")


def read_rows(path: Path, split: Split) -> list[dict[str, Any]]:
    """Returns one split of the rows of a .jsonl.gz file."""
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return _take(map(json.loads, lines), lambda row: str(row["id"]), split)


def report_paths(folder: Path, split: Split) -> list[Path]:
    """Returns one split of the PDFs in a folder."""
    return _take(folder.glob("*.pdf"), lambda path: path.stem, split)


def _take(rows: Iterable[Row], id_of: Callable[[Row], str], split: Split) -> list[Row]:
    """Orders the rows by the hash of their ids. The first third is the test split."""
    ordered = sorted(rows, key=lambda row: hashlib.sha256(id_of(row).encode()).digest())
    third = round(len(ordered) / 3)
    return ordered[:third] if split == "test" else ordered[third:]
