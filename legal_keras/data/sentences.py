"""The records for rhetorical roles: a text, and a label for each of its sentences."""

from dataclasses import dataclass, field
from typing import Any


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
class RoleDocument:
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
