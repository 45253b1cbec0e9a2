"""The records for rhetorical roles, and the functions that validate and align them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from legal_keras.data.records import Document, Entity, validate_document
from legal_keras.display import Displayable


@dataclass(frozen=True)
class Sentence:
    """A labelled sentence of a document, which covers `document.text[start:end]`.

    Attributes:
        start: The offset of its first character, in Unicode code points.
        end: The offset just after its last character.
        label: Its role, such as "FAC" for the facts.
        score: The label's probability if a model predicted it, and otherwise None.
    """

    start: int
    end: int
    label: str
    score: float | None = None


@dataclass(frozen=True)
class RoleDocument(Displayable):
    """A text and its labelled sentences.

    Attributes:
        text: The text.
        sentences: Its sentences, which are in order and do not overlap.
        id: An optional identifier, such as the path of the file that it came from.
    """

    text: str
    sentences: list[Sentence] = field(default_factory=list)
    id: str | int | None = None

    def to_dict(self) -> dict[str, Any]:
        """Returns the document as a JSON object, in the format that `read_roles` reads."""
        sentences = [
            {key: value for key, value in vars(sentence).items() if value is not None}
            for sentence in self.sentences
        ]
        return {"id": self.id, "text": self.text, "sentences": sentences}


def as_role_document(document: Document) -> RoleDocument:
    """Returns a document whose sentences are the labelled spans of `document`."""
    sentences = [Sentence(x.start, x.end, x.label, x.score) for x in document.entities]
    return RoleDocument(document.text, sentences, document.id)


def validate_role_documents(documents: Iterable[RoleDocument]) -> list[RoleDocument]:
    """Validates documents, and returns them with their sentences sorted and stripped of whitespace.

    Raises:
        TypeError: If one is not a `RoleDocument`.
        InputError: If a text is too long, or a sentence is out of range, is empty or overlaps
            another.
    """
    result = []
    for index, document in enumerate(documents):
        if not isinstance(document, RoleDocument):
            raise TypeError(
                f"Expected RoleDocuments, such as read_roles gives; got {type(document).__name__}."
            )
        spans = [Entity(x.start, x.end, x.label, score=x.score) for x in document.sentences]
        checked = validate_document(Document(document.text, spans), f"document {index}")
        result.append(replace(as_role_document(checked), id=document.id))
    return result


def role_labels(documents: Iterable[RoleDocument]) -> list[str]:
    """Returns the distinct labels of the documents' sentences, sorted."""
    return sorted({sentence.label for document in documents for sentence in document.sentences})


def labels_by_overlap(
    spans: Iterable[tuple[int, int]], sentences: Sequence[Sentence]
) -> list[str | None]:
    """Gives each span the label of the sentence that overlaps it most, or None if none does.

    The earlier sentence wins a tie. The time is linear if the spans are in order, and do not
    overlap one another.

    Args:
        spans: Pairs of a start and an end.
        sentences: Sentences of the same text, which are in order and do not overlap.

    Example:
        >>> labels_by_overlap([(0, 9), (20, 25)], [Sentence(0, 3, "FAC"), Sentence(4, 12, "RPC")])
        ['RPC', None]
    """
    labels: list[str | None] = []
    first = 0  # the first sentence that ends after the span's start
    for start, end in spans:
        while first and sentences[first - 1].end > start:
            first -= 1
        while first < len(sentences) and sentences[first].end <= start:
            first += 1
        label, most = None, 0
        for index in range(first, len(sentences)):
            sentence = sentences[index]
            if sentence.start >= end:
                break
            if (overlap := min(end, sentence.end) - max(start, sentence.start)) > most:
                label, most = sentence.label, overlap
        labels.append(label)
    return labels
