"""The labelled data of either task."""

from collections.abc import Sequence
from typing import Any

from legal_keras.data.annotations import read_entities
from legal_keras.data.case_files import read_cases
from legal_keras.data.cases import charges_of
from legal_keras.data.files import PathLike
from legal_keras.data.manifest import CHARGES
from legal_keras.data.records import labels_of


def read_labelled(
    path: PathLike, task: str, known: Sequence[str] = ()
) -> tuple[list[Any], list[str]]:
    """A file's cases or documents, and the labels that they use, spelled as those `known` are."""
    if task == CHARGES:
        cases = read_cases(path, labels=known)
        return cases, charges_of(cases)
    documents = read_entities(path, labels=known)
    return documents, labels_of(documents)
