"""Reads the tasks of Label Studio's JSON and JSON-MIN exports.

JSON has an object for each task, with the text in `data` and a list of `annotations`. JSON-MIN has
a flat object for each annotation, so a task with two annotators is there twice.
"""

from collections.abc import Iterable
from typing import Any

from legal_keras.data.annotations.spans import parse_span
from legal_keras.data.fields import record_text, refuse_address
from legal_keras.data.files import lower_keys
from legal_keras.data.records import Entity, covers_its_text
from legal_keras.errors import InputError

# What JSON-MIN adds to the fields of a task's data.
_METADATA = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"}
_UNREADABLE_TAGS = {"hypertextlabels": "HyperText", "paragraphlabels": "Paragraphs"}


def is_task(record: dict[str, Any]) -> bool:
    """Returns whether a record comes from either export."""
    return isinstance(record.get("data"), dict) or "annotation_id" in record


def annotations_of(record: dict[str, Any], place: str) -> list[frozenset[Entity]]:
    """Returns the spans of each annotation that counts: the ground truth, or else all of them."""
    if not isinstance(record.get("data"), dict):
        # Each list is named after one of the project's controls, and is omitted if it is empty.
        lists = (value for value in record.values() if isinstance(value, list))
        spans = _spans((x for items in lists for x in items if isinstance(x, dict)), place)
        return [spans] if spans or record["annotation_id"] not in (None, "") else []
    try:
        annotations = map(lower_keys, record.get("annotations", record.get("completions", [])))
        done = [x for x in annotations if not (x.get("was_cancelled") or x.get("skipped"))]
        return [
            _spans((lower_keys(x).get("value", {}) for x in annotation["result"]), place)
            for annotation in [x for x in done if x.get("ground_truth")] or done
        ]
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError(f'{place}: expected "annotations", each with a "result" list') from error


def _spans(values: Iterable[dict[str, Any]], place: str) -> frozenset[Entity]:
    """Returns the labelled spans among an annotation's values, which may also be choices."""
    spans, others = set(), []
    for value in map(lower_keys, values):
        tag = next((tag for key, tag in _UNREADABLE_TAGS.items() if key in value), None)
        if tag or "startoffset" in value:
            raise InputError(
                f"{place}: these labels are on a {tag or 'HyperText'} tag, whose offsets are not "
                "into one plain text; label the text in Label Studio's Text tag"
            )
        if "labels" in value or ("start" in value and "label" in value):
            spans.add(parse_span(value, place))
        elif "start" in value and "end" in value:
            others.append(value)
    # A choice or a note about a labelled span repeats that span's offsets.
    labelled = {(str(x.start), str(x.end)) for x in spans}
    for value in others:
        if (str(value["start"]), str(value["end"])) not in labelled:
            raise InputError(
                f"{place}: expected a span from Label Studio's Labels tag, got {value!r:.100}"
            )
    return frozenset(spans)


def task_text(
    record: dict[str, Any], spans: Iterable[Entity], place: str, text_key: str | None
) -> str:
    """Returns a task's text, whose key each project chooses for itself."""
    if text_key:
        return record_text(record, place, text_key)
    data = lower_keys(record["data"]) if isinstance(record.get("data"), dict) else record
    strings = {k: x for k, x in data.items() if isinstance(x, str) and k not in _METADATA}
    quoted = [span for span in spans if span.text]
    fitting = [k for k, x in strings.items() if all(covers_its_text(span, x) for span in quoted)]
    keys = fitting or list(strings)
    if "text" not in keys and len({strings[key] for key in keys}) != 1:
        options = " or ".join(f'"{key}"' for key in keys or ["text"])
        raise InputError(f"{place}: expected the text under {options}; name it with --text-column")
    text = strings["text" if "text" in keys else keys[0]]
    refuse_address(text, place)
    return text
