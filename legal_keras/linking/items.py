"""The types of a brief. They are plain dictionaries, so a brief can be written as JSON."""

from typing import TypedDict


class Item(TypedDict):
    """Something that a judgment names, such as a person, a court or a provision.

    Attributes:
        name: The name to show for it.
        mentions: The `[start, end]` character offsets of each mention in the brief's `text`, in
            order.
    """

    name: str
    mentions: list[list[int]]


class Counterpart(TypedDict):
    """The section of another code that corresponds to a provision. Their contents may differ.

    Attributes:
        statute: The code, such as "Bharatiya Nyaya Sanhita, 2023".
        name: The section, such as "Section 103".
    """

    statute: str
    name: str


class Provision(Item):
    """A provision that a judgment cites. It also has the `name` and `mentions` of an `Item`.

    Attributes:
        heading: Its heading, such as "Punishment for murder", or None if that is not known.
        counterparts: The corresponding sections of the criminal codes of 2023, or of the old codes.
    """

    heading: str | None
    counterparts: list[Counterpart]


class Statute(Item):
    """A statute that a judgment cites. It also has the `name` and `mentions` of an `Item`.

    Attributes:
        provisions: The sections, articles or rules of this statute that the judgment cites.
    """

    provisions: list[Provision]


class Precedent(Item):
    """A case that a judgment cites. It also has the `name` and `mentions` of an `Item`.

    Attributes:
        citations: The case's law report citations as written, such as "(2014) 2 SCC 1".
        key: A key for the case, which is equal across the judgments that cite it.
        treatment: What the court did with the case, such as "relied on" or "distinguished", with
            the words that say so as its mentions. It is None unless the text says it.
    """

    citations: list[str]
    key: str
    treatment: Item | None


class Passage(TypedDict):
    """One of the judgment's own sentences.

    Attributes:
        start: The offset of its first character in the brief's `text`.
        end: The offset just after its last character.
        text: The text between those offsets.
        role: Its rhetorical role, such as "ISSUE".
    """

    start: int
    end: int
    text: str
    role: str


class RoleSpan(TypedDict):
    """Where a sentence of the judgment stands, and its rhetorical role.

    Attributes:
        start: The offset of its first character in the brief's `text`.
        end: The offset just after its last character.
        label: Its role, such as "FAC" for the facts.
    """

    start: int
    end: int
    label: str


class Brief(TypedDict):
    """What a judgment decides, and who and what it names. What cannot be told is None or empty.

    Attributes:
        id: The id of the document.
        text: The judgment's original text, which the offsets of all mentions refer to.
        title: "A v. B", from the first party on each side.
        citations: The judgment's own citations, such as "2024 INSC 206".
        date: The date of the decision, named as in "2024-03-14".
        outcome: How the case ended: "allowed", "partly allowed", "dismissed", "disposed" or
            "other". Its mention is the order.
        issues: The questions for decision.
        holding: The reasons for the decision, and the ruling.
        summary: The sentences that tell the case best, in the judgment's order.
        sentences: Every sentence's role.
        court: The court that gave the judgment, or None if it was not found.
        case_numbers: The numbers of the cases that the judgment decides.
        judges: The judges who gave the judgment, but not those whom it only cites.
        petitioners: The parties who brought the case, such as petitioners or appellants.
        respondents: The parties on the other side.
        lawyers: The lawyers whom the judgment names.
        witnesses: The witnesses whom the judgment names.
        statutes: The cited statutes, each with its cited provisions.
        unpaired_provisions: The cited provisions whose statute could not be determined.
        precedents: The cited cases, each with its citations.
    """

    id: str | int | None
    text: str
    title: str | None
    citations: list[Item]
    date: Item | None
    outcome: Item | None
    issues: list[Passage]
    holding: list[Passage]
    summary: list[Passage]
    sentences: list[RoleSpan]
    court: Item | None
    case_numbers: list[Item]
    judges: list[Item]
    petitioners: list[Item]
    respondents: list[Item]
    lawyers: list[Item]
    witnesses: list[Item]
    statutes: list[Statute]
    unpaired_provisions: list[Item]
    precedents: list[Precedent]
