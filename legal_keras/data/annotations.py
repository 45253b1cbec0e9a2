"""Reads documents with labelled entities from JSON Lines, doccano, Label Studio and CoNLL files."""

import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from legal_keras.data import conll
from legal_keras.data.files import PathLike, is_json, json_objects, lower_keys, read_text
from legal_keras.data.records import Document, Entity, validate_document
from legal_keras.data.spellings import canonical_spellings
from legal_keras.errors import InputError

# The keys under which annotation tools keep a record's list of spans.
_SPAN_KEYS = ("entities", "label", "labels", "spans", "annotations")


def read_entities(path: PathLike, *, labels: Sequence[str] = ()) -> list[Document]:
    """Reads documents with labelled entities from a file.

    The format is detected from the content. It can be this package's JSON Lines, a doccano or Label
    Studio export, or CoNLL columns. Label Studio tasks with no annotation are skipped with a
    warning.

    Args:
        path: The file, which may be gzipped.
        labels: Known labels, such as a model's. A label in the file that differs from one of them
            only in letter case or character width is changed to that spelling.

    Returns:
        The documents, with their entities sorted and stripped of surrounding whitespace.

    Raises:
        InputError: If the JSON is invalid, a span is out of range or overlaps another, or the file
            is ambiguous in any other way. The message gives the file and the line.
    """
    text = read_text(path)
    found = _json_documents(text, path) if is_json(text, path) else conll.read_sentences(text, path)
    documents = [validate_document(document, f"{path}, line {line}") for line, document in found]
    if not documents:
        raise InputError(f"{path}: no labelled documents")
    canonical = canonical_spellings((e.label for d in documents for e in d.entities), path, labels)
    return [
        replace(d, entities=[replace(e, label=canonical[e.label]) for e in d.entities])
        for d in documents
    ]


def _json_documents(text: str, path: PathLike) -> Iterator[tuple[int, Document]]:
    """Yields the line number and the document of each annotated JSON record."""
    unlabelled = []
    for line, record in json_objects(text, path):
        place = f"{path}, line {line}"
        is_task = isinstance(record.get("data"), dict)
        body = _task_text(lower_keys(record["data"])) if is_task else record.get("text")
        if body is None:
            body = record.get("data")  # doccano used this key before version 1.6.
        if not isinstance(body, str):
            raise InputError(f'{place}: expected a string under "text"')
        spans = _task_spans(record, place) if is_task else _record_spans(record, place)
        if spans is None:
            unlabelled.append(line)
        else:
            yield line, Document(body, spans, record.get("id"))
    if unlabelled:
        warnings.warn(
            f"{path}: left out {len(unlabelled)} tasks that nobody has annotated, "
            f"the first at line {unlabelled[0]}",
            stacklevel=2,
        )


def _record_spans(record: dict[str, Any], place: str) -> list[Entity] | None:
    """Returns the spans of a flat record, or None for a Label Studio task with no annotation."""
    lists = [record[key] for key in _SPAN_KEYS if isinstance(record.get(key), list)]
    if "annotation_id" in record:
        # Label Studio's JSON-MIN export names the list after the project's labelling control, and
        # omits the list if it is empty.
        lists = [value for value in record.values() if isinstance(value, list)]
        spans = [x for items in lists for x in items if isinstance(x, dict) and "start" in x]
        is_annotated = spans or record["annotation_id"] not in (None, "")
        return [_parse_span(span, place) for span in spans] if is_annotated else None
    if not lists:
        raise InputError(f'{place}: expected a list of spans under "entities" or "label"')
    return [_parse_span(span, place) for span in next(filter(None, lists), [])]


def _task_text(data: dict[str, Any]) -> Any:
    """Returns a Label Studio task's text, whose key each project chooses for itself."""
    strings = [value for value in data.values() if isinstance(value, str)]
    return data.get("text", strings[0] if len(strings) == 1 else None)


def _task_spans(task: dict[str, Any], place: str) -> list[Entity] | None:
    """Returns the spans of a Label Studio task, or None if it has not been annotated."""
    try:
        annotations = [lower_keys(a) for a in task.get("annotations", task.get("completions", []))]
        annotations = [a for a in annotations if not a.get("was_cancelled")]
        annotations = [a for a in annotations if a.get("ground_truth")] or annotations
        distinct_annotations = {
            frozenset(
                _parse_span(result["value"], place)
                for result in map(lower_keys, annotation["result"])
                if result.get("type", "labels") == "labels"
            )
            for annotation in annotations
        }
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError(f'{place}: expected "annotations", each with a "result" list') from error
    if len(distinct_annotations) > 1:
        raise InputError(f"{place}: the task's annotations disagree; mark one as ground truth")
    return list(distinct_annotations.pop()) if distinct_annotations else None


def _parse_span(span: Any, place: str) -> Entity:
    """Converts a span, given as an object or as `[start, end, label]`, to an entity."""
    fields = {}
    if isinstance(span, dict):
        fields = lower_keys(span)
    elif isinstance(span, list) and len(span) == 3:
        fields = dict(zip(("start", "end", "label"), span, strict=True))
    start = _parse_offset(fields.get("start", fields.get("start_offset")))
    end = _parse_offset(fields.get("end", fields.get("end_offset")))
    label = fields.get("label", fields.get("labels"))
    if isinstance(label, list) and len(label) == 1:
        label = label[0]
    if start is None or end is None or not isinstance(label, str) or not label.strip():
        raise InputError(
            f"{place}: expected a span with a whole start and end and one label name, "
            f"got {span!r:.100}"
        )
    text = fields.get("text")
    return Entity(start, end, label.strip(), text if isinstance(text, str) else "")


def _parse_offset(value: Any) -> int | None:
    """Parses an offset, or returns None. Data frames and spreadsheets write 7 as 7.0 or "7"."""
    match = re.fullmatch(r"\s*(-?\d{1,18})(\.0*)?\s*", str(value))
    return int(match[1]) if match else None
