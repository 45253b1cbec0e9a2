"""The records for named entity recognition, and the functions that validate them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from legal_keras.display import Displayable
from legal_keras.errors import InputError

MAX_CHARACTERS = 10_000_000


@dataclass(frozen=True)
class Entity:
    """A labelled span of a document, which covers `document.text[start:end]`.

    Attributes:
        start: The offset of its first character, in Unicode code points.
        end: The offset just after its last character.
        label: Its type, such as "STATUTE".
        text: The text that it covers. This may be left empty in labelled data.
        score: Its probability if a model predicted it, and otherwise None.
    """

    start: int
    end: int
    label: str
    text: str = ""
    score: float | None = None


@dataclass(frozen=True)
class Document(Displayable):
    """A text and its entities.

    Attributes:
        text: The text.
        entities: Its entities, which are in order and do not overlap.
        id: An optional identifier, such as the path of the file that it came from.
    """

    text: str
    entities: list[Entity] = field(default_factory=list)
    id: str | int | None = None

    def to_dict(self) -> dict[str, Any]:
        """Returns the document as a JSON object, in the format that `read_entities` reads."""
        entities = [
            {key: value for key, value in vars(entity).items() if value is not None}
            for entity in self.entities
        ]
        return {"id": self.id, "text": self.text, "entities": entities}


def check_length(length: int, place: str, limit: int = MAX_CHARACTERS) -> None:
    """Raises an `InputError` that names `place` if a text's length exceeds `limit`."""
    if length > limit:
        raise InputError(
            f"{place}: {length:,} characters is over the limit of {limit:,} "
            "for one document; split it"
        )


def validate_document(document: Document, place: str) -> Document:
    """Validates a document, and returns it with its entities sorted and stripped of whitespace.

    Raises:
        InputError: If the text is too long, or an entity is out of range, is empty, overlaps
            another or does not match its `text`. The message starts with `place`.
    """
    check_length(len(document.text), place)
    spans = {_validate_entity(entity, document.text, place) for entity in document.entities}
    entities = sorted(spans, key=lambda entity: (entity.start, entity.end, entity.label))
    for first, second in pairwise(entities):
        if second.start < first.end:
            raise InputError(f"{place}: {_describe(first)} overlaps {_describe(second)}")
    return replace(document, entities=entities)


def validate_documents(documents: Iterable[Document]) -> list[Document]:
    """Validates each document with `checked`, and raises `TypeError` for any other type."""
    result = []
    for index, document in enumerate(documents):
        if not isinstance(document, Document):
            raise TypeError(
                f"Expected Documents, such as read_entities gives; got {type(document).__name__}."
            )
        result.append(validate_document(document, f"document {index}"))
    return result


def labels_of(documents: Iterable[Document]) -> list[str]:
    """Returns the distinct entity labels of the documents, sorted."""
    return sorted({entity.label for document in documents for entity in document.entities})


def _validate_entity(entity: Entity, text: str, place: str) -> Entity:
    """Checks an entity against the text, and returns it without surrounding whitespace."""
    if not 0 <= entity.start <= entity.end <= len(text):
        raise InputError(
            f"{place}: {_describe(entity)} is out of range for a text of {len(text)} characters"
        )
    covered = text[entity.start : entity.end]
    if entity.text and not covers_its_text(entity, text):
        raise InputError(
            f"{place}: {_describe(entity)} says {entity.text[:60]!r} but covers {covered[:60]!r}; "
            "offsets count Unicode code points"
        )
    if not covered.strip():
        raise InputError(f"{place}: {_describe(entity)} is empty")
    start = entity.end - len(covered.lstrip())
    return Entity(start, start + len(covered.strip()), entity.label, covered.strip(), entity.score)


def covers_its_text(entity: Entity, text: str) -> bool:
    """Returns whether an entity's offsets in `text` cover its own `text`, whitespace aside."""
    return _without_whitespace(entity.text) == _without_whitespace(text[entity.start : entity.end])


def _without_whitespace(text: str) -> str:
    # Label Studio writes a line break in a span's text as a backslash and an "n".
    return "".join(text.replace("\\n", "").split())


def _describe(entity: Entity) -> str:
    return f"the {entity.label} span {entity.start}-{entity.end}"


def filter_entities(documents: Iterable[Document], labels: Collection[str]) -> list[Document]:
    """Returns copies of the documents that keep only the entities with one of `labels`."""
    return [replace(x, entities=[e for e in x.entities if e.label in labels]) for x in documents]
