"""Reads the zip file that doccano exports.

It holds `all.jsonl` if a project's members share their annotations. Otherwise it holds a file for
each member, with every example and that member's labels alone.
"""

import json
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from legal_keras.data import files
from legal_keras.data.files import PathLike
from legal_keras.errors import InputError

_LABEL_KEYS = ("label", "entities")

PlacedRecord = tuple[str, dict[str, Any]]


def is_export(data: bytes) -> bool:
    """Returns whether a file's content is a zip file, and not one that Office wrote."""
    return data.startswith(b"PK\x03\x04") and b"[Content_Types].xml" not in data


def read_export(data: bytes, path: PathLike, encoding: str | None) -> list[PlacedRecord]:
    """Returns each example once, with the labels of the members who have annotated it.

    Raises:
        InputError: If the zip file holds no JSON, or two members disagree about an example.
    """
    examples: dict[object, PlacedRecord] = {}
    with files.open_zip(data, path, files.MAX_FILE_BYTES) as archive:
        names = [x for x in sorted(archive.namelist()) if files.has_json_extension(x)]
        names = [name for name in names if not name.startswith("__MACOSX/")]
        if not names:
            raise InputError(f"{path}: a zip file with no .jsonl in it; export it as JSONL")
        for name in names:
            member = f"{path}, {name}"
            text = files.plain_text(archive.read(name), member, encoding)
            for place, record in files.placed_objects(text, member):
                body = repr(record.get("text", record.get("data")))
                key = (repr(record["id"]), body) if "id" in record else place
                first_place, first = examples.setdefault(key, (place, record))
                if not _labels(first):
                    examples[key] = place, record
                elif _labels(record) and _labels(record) != _labels(first):
                    raise InputError(
                        f"{place}: the annotations disagree with those at {first_place}; "
                        "settle that in doccano, or unzip the file and name one member's"
                    )
    return list(examples.values())


def _labels(record: dict[str, Any]) -> set[str]:
    """Returns a record's labels in a form that compares equal between members."""
    lists = (record[key] for key in _LABEL_KEYS if isinstance(record.get(key), list))
    return {
        json.dumps({**x, "id": None} if isinstance(x, dict) else x, sort_keys=True)
        for labels in lists
        for x in labels
    }


def is_unannotated(record: dict[str, Any]) -> bool:
    """Returns whether a record is doccano's, and has no label."""
    has_its_keys = "label" in record or ("entities" in record and "relations" in record)
    return has_its_keys and all(record.get(key, []) == [] for key in _LABEL_KEYS)


def labelled_only(records: Iterable[PlacedRecord], path: PathLike) -> Iterator[PlacedRecord]:
    """Leaves out the examples of a classification project that have no label, with a warning."""
    left_out = []
    for place, record in records:
        if "comments" in record and is_unannotated(record):
            left_out.append(place)
        else:
            yield place, record
    warn_of_unannotated(left_out, path, "examples")


def warn_of_unannotated(places: list[str], path: PathLike, noun: str) -> None:
    """Warns that the records at `places` were left out, if there are any."""
    if places:
        warnings.warn(
            f"{path}: left out {len(places):,} {noun} that nobody has annotated, "
            f"the first at {places[0].removeprefix(f'{path}, ')}",
            stacklevel=3,
        )
