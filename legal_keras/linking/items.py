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


class Statute(Item):
    """A statute that a judgment cites. It also has the `name` and `mentions` of an `Item`.

    Attributes:
        provisions: The sections, articles or rules of this statute that the judgment cites.
    """

    provisions: list[Item]


class Precedent(Item):
    """A case that a judgment cites. It also has the `name` and `mentions` of an `Item`.

    Attributes:
        citations: The case's law report citations as written, such as "(2014) 2 SCC 1".
    """

    citations: list[str]


class Brief(TypedDict):
    """A structured summary of who and what a judgment names.

    Attributes:
        id: The id of the document.
        text: The judgment's original text, which the offsets of all mentions refer to.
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
