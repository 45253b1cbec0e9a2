"""Reads labelled entities or sentences from JSON Lines, doccano, Label Studio and CoNLL files."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from legal_keras.data.annotations import conll, doccano, label_studio
from legal_keras.data.annotations.doccano import PlacedRecord
from legal_keras.data.annotations.spans import (
    CODE_POINTS,
    UTF_16,
    Labelled,
    parse_span,
    to_code_points,
)
from legal_keras.data.fields import record_id, record_text
from legal_keras.data.files import PathLike, is_json, placed_objects, plain_text, read_bytes
from legal_keras.data.records import Document, check_length, validate_document
from legal_keras.data.sentences import RoleDocument, as_role_document
from legal_keras.data.spellings import canonical_spellings
from legal_keras.errors import InputError

__all__: list[str] = []

# The keys under which annotation tools keep a record's list of spans. This package's own formats
# use "entities" and "sentences".
_TOOL_KEYS = ("label", "labels", "spans", "annotations")


def read_entities(
    path: PathLike,
    *,
    labels: Sequence[str] = (),
    encoding: str | None = None,
    text_column: str | None = None,
) -> list[Document]:
    """Reads documents with labelled entities from a file.

    The format is detected from the content. It can be this package's JSON Lines, a doccano or Label
    Studio export, or CoNLL columns. Label Studio tasks with no annotation are skipped with a
    warning. Offsets that a tool has counted in UTF-16 units or graphemes become code points.

    Args:
        path: The file, which may be gzipped, or doccano's zip file.
        labels: Known labels, such as a model's. A label in the file that differs from one of them
            only in letter case or character width is changed to that spelling.
        encoding: The file's encoding, such as "cp1252". By default it is detected, and a warning
            names it unless it is Unicode.
        text_column: The key in JSON that holds the text, if that is not `text`.

    Returns:
        The documents, with their entities sorted and stripped of surrounding whitespace.

    Raises:
        InputError: If the JSON is invalid, a span is out of range or overlaps another, or the file
            is ambiguous in any other way. The message gives the file and the line.
    """
    found = list(_labelled_documents(path, encoding, text_column, "entities"))
    return _validated(found, path, labels)


def read_roles(
    path: PathLike,
    *,
    labels: Sequence[str] = (),
    encoding: str | None = None,
    text_column: str | None = None,
) -> list[RoleDocument]:
    """Reads documents whose sentences are labelled with rhetorical roles from a file.

    The format is detected from the content. It can be this package's JSON Lines, or a doccano or
    Label Studio export, such as OpenNyAI's BUILD corpus. Text between the sentences has no label.

    Args:
        path: The file, which may be gzipped, or doccano's zip file.
        labels: Known labels, such as a model's. A label in the file that differs from one of them
            only in letter case or character width is changed to that spelling.
        encoding: The file's encoding, such as "cp1252". By default it is detected, and a warning
            names it unless it is Unicode.
        text_column: The key in JSON that holds the text, if that is not `text`.

    Returns:
        The documents, with their sentences sorted and stripped of surrounding whitespace.

    Raises:
        InputError: If the JSON is invalid, a sentence is out of range or overlaps another, or the
            file is ambiguous in any other way. The message gives the file and the line.
    """
    found = list(_labelled_documents(path, encoding, text_column, "sentences"))
    return [as_role_document(document) for document in _validated(found, path, labels)]


def _validated(found: Sequence[Labelled], path: PathLike, labels: Sequence[str]) -> list[Document]:
    """Returns a file's documents with checked offsets in code points, and one spelling a label."""
    for place, document, _ in found:
        check_length(len(document.text), place)
    documents = [
        validate_document(document, labelled.place)
        for labelled, document in zip(found, to_code_points(found, path), strict=True)
    ]
    if not documents:
        raise InputError(f"{path}: no labelled documents")
    canonical = canonical_spellings((e.label for d in documents for e in d.entities), path, labels)
    return [
        replace(d, entities=[replace(e, label=canonical[e.label]) for e in d.entities])
        for d in documents
    ]


def _labelled_documents(
    path: PathLike, encoding: str | None, text_key: str | None, span_key: str
) -> Iterable[Labelled]:
    """Detects a file's format, and returns its documents with their "entities" or "sentences"."""
    data = read_bytes(path)
    if doccano.is_export(data):
        return _json_documents(doccano.read_export(data, path, encoding), path, text_key, span_key)
    text = plain_text(data, path, encoding)
    if is_json(text, path):
        return _json_documents(placed_objects(text, path), path, text_key, span_key)
    if span_key == "sentences":
        raise InputError(f'{path}: expected JSON Lines with "text" and "sentences" on each line')
    return (Labelled(f"{path}, line {n}", x) for n, x in conll.read_sentences(text, path))


def _json_documents(
    records: Iterable[PlacedRecord], path: PathLike, text_key: str | None, span_key: str
) -> Iterator[Labelled]:
    """Yields the document of each JSON record, and of each annotated Label Studio task once."""
    left_out, without_spans = [], []
    tasks: dict[object, object] = {}
    for place, record in records:
        if not label_studio.is_task(record):
            if doccano.is_unannotated(record):
                without_spans.append(place)
            yield _flat_document(record, place, text_key, span_key)
        elif annotations := label_studio.annotations_of(record, place):
            spans = annotations[0]
            text = label_studio.task_text(record, spans, place, text_key)
            is_min = "annotation_id" in record and "id" in record
            task = (repr(record["id"]), text) if is_min else object()
            is_repeat = task in tasks
            offsets = {frozenset((x.start, x.end, x.label) for x in each) for each in annotations}
            if len(offsets) > 1 or tasks.setdefault(task, offsets) != offsets:
                advice = "mark one as ground truth" + ", and export the full JSON" * is_min
                raise InputError(f"{place}: the task's annotations disagree; {advice}")
            if not is_repeat:
                ordered = sorted(spans, key=lambda x: (x.start, x.end))
                yield Labelled(place, Document(text, ordered, record.get("id")), CODE_POINTS)
        else:
            left_out.append(place)
    doccano.warn_of_unannotated(left_out, path, "tasks")
    if without_spans:
        warnings.warn(
            f"{path}: {len(without_spans):,} examples have no label, the first at "
            f"{without_spans[0].removeprefix(f'{path}, ')}, and count as texts with no {span_key}; "
            "if they are unannotated, export only the approved documents from doccano",
            stacklevel=3,
        )


def _flat_document(
    record: dict[str, Any], place: str, text_key: str | None, span_key: str
) -> Labelled:
    """Returns the document of a record in this package's format or in doccano's."""
    is_early_doccano = not text_key and "text" not in record and "data" in record
    text = record_text(record, place, "data" if is_early_doccano else text_key)
    lists = [record[key] for key in (span_key, *_TOOL_KEYS) if isinstance(record.get(key), list)]
    if not lists:
        raise InputError(f'{place}: expected a list of spans under "{span_key}" or "label"')
    spans: list[Any] = next(filter(None, lists), [])
    document = Document(text, [parse_span(span, place) for span in spans], record_id(record))
    is_doccano = any(isinstance(span, list) or "start_offset" in span for span in spans)
    return Labelled(place, document, UTF_16 if is_doccano else None)
