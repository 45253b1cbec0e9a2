"""Documents and their entities, and the rules that they obey."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from legal_keras.errors import InputError

MAX_CHARACTERS = 10_000_000


@dataclass(frozen=True)
class Entity:
    """A labelled span, `document.text[start:end]`. A predicted one has its probability."""

    start: int
    end: int
    label: str
    text: str = ""
    score: float | None = None


@dataclass(frozen=True)
class Document:
    """A text and its entities, which are in order and do not overlap."""

    text: str
    entities: list[Entity] = field(default_factory=list)
    id: str | int | None = None

    def to_dict(self) -> dict[str, Any]:
        """The document as one object of the JSON Lines that `read_entities` reads."""
        entities = [
            {key: value for key, value in vars(entity).items() if value is not None}
            for entity in self.entities
        ]
        return {"id": self.id, "text": self.text, "entities": entities}


def check_length(length: int, place: str, limit: int = MAX_CHARACTERS) -> None:
    if length > limit:
        raise InputError(
            f"{place}: {length:,} characters is over the limit of {limit:,} "
            "for one document; split it"
        )


def checked(document: Document, place: str) -> Document:
    """The document with its spans sorted and trimmed of whitespace, or an error about one."""
    check_length(len(document.text), place)
    spans = {_trimmed(entity, document.text, place) for entity in document.entities}
    entities = sorted(spans, key=lambda entity: (entity.start, entity.end, entity.label))
    for first, second in pairwise(entities):
        if second.start < first.end:
            raise InputError(f"{place}: {_describe(first)} overlaps {_describe(second)}")
    return replace(document, entities=entities)


def all_checked(documents: Iterable[Document]) -> list[Document]:
    result = []
    for index, document in enumerate(documents):
        if not isinstance(document, Document):
            raise TypeError(
                f"Expected Documents, such as read_entities gives; got {type(document).__name__}."
            )
        result.append(checked(document, f"document {index}"))
    return result


def labels_of(documents: Iterable[Document]) -> list[str]:
    return sorted({entity.label for document in documents for entity in document.entities})


def _trimmed(entity: Entity, text: str, place: str) -> Entity:
    if not 0 <= entity.start <= entity.end <= len(text):
        raise InputError(
            f"{place}: {_describe(entity)} is out of range for a text of {len(text)} characters"
        )
    covered = text[entity.start : entity.end]
    if entity.text and _letters(entity.text) != _letters(covered):
        raise InputError(
            f"{place}: {_describe(entity)} says {entity.text[:60]!r} but covers {covered[:60]!r}; "
            "offsets count Unicode code points"
        )
    if not covered.strip():
        raise InputError(f"{place}: {_describe(entity)} is empty")
    start = entity.end - len(covered.lstrip())
    return Entity(start, start + len(covered.strip()), entity.label, covered.strip(), entity.score)


def _letters(text: str) -> str:
    return "".join(text.replace("\\n", "").split())  # Label Studio spells out a span's line breaks


def _describe(entity: Entity) -> str:
    return f"the {entity.label} span {entity.start}-{entity.end}"


def only_labels(documents: Iterable[Document], labels: Collection[str]) -> list[Document]:
    """The documents with their entities of `labels` alone."""
    return [replace(x, entities=[e for e in x.entities if e.label in labels]) for x in documents]
