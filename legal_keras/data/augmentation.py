"""Data augmentation that restyles labelled texts to look like real judgments, keeping the spans."""

import random
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from legal_keras.data.records import Document, Entity

# Separators between joined sentences. "{}" becomes a paragraph number, and repeats add weight.
_SEPARATORS = (" ", " ", " ", "  ", "\n", "\n\n", " \n\n", "\n\n{}. ", "\n{}. ", "\n\n{}.   ")
_LINE_ENDS = ("\n", "\n", "\n", "\n      ", "\n      ", "\n\n")

# Page numbers and stamps that a PDF's margins leave in its text. None of them is an entity.
_PAGE_MARKS = (
    "{page}",
    "-{page}-",
    "Page {page} of {pages}",
    "Page No.{page} of {pages}",
    "Signature Not Verified\nDigitally signed by\n{name}\nDate: {date:%Y.%m.%d\n%X} IST\nReason:",
    "Signature Not Verified\nDigitally Signed\nBy:{name}\nSigning Date:{date:%d.%m.%Y\n%X}",
    "Digitally signed\nby {name}\n{name} Date:\n{date:%Y.%m.%d\n%X}\n+0530",
    "Digitally signed\nby {name}\nLocation: {other}",
    "::: Uploaded on - {date:%d/%m/%Y} ::: Downloaded on - {date:%d/%m/%Y %X} :::",
)
# The text before and after a judge's name in a signature. The corpus's sentences have no
# signatures.
_SIGNATURES = (
    *(("{dots}J.\n(", ")"), ("{dots}J.\n[", "]"), ("{dots}, J.\n(", ")"), ("{dots}J\n", "")),
    *(("{dots}CJI.\n(", ")"), ("Sd/-\n(", ")\nJUDGE"), ("Sd/-\n", "\nJUDGE"), ("(", ", J.)")),
)
# One to four words with no digits or punctuation, which can serve as the name in a stamp.
_PLAIN_NAME = re.compile(r"[^\W\d]+( [^\W\d]+){0,3}")


def augment(documents: Sequence[Document], *, seed: int = 0) -> list[Document]:
    """Returns a randomly augmented copy of the documents, for one epoch of training.

    Each document is used exactly once, and most are changed in at least one of these ways:

    - Entities are replaced by other mentions that have the same label.
    - Headings are put in capitals. A heading is a text with many short lines, such as a preamble.
    - Sentences are joined into passages, sometimes after a heading, and their lines are wrapped.
    - Page numbers and digital signature stamps are inserted between lines.
    - If there is a label JUDGE, the judges' signatures are added to the end of some passages.

    Args:
        documents: The labelled documents.
        seed: The random seed. Use a different one for each epoch.

    Returns:
        The augmented documents. There may be fewer than before, because some are joined.
    """
    rng = random.Random(seed)
    mentions = defaultdict(list)
    for document in documents:
        for entity in document.entities:
            mentions[entity.label].append(document.text[entity.start : entity.end])

    headings, prose = [], []
    for document in documents:
        is_heading = _is_heading(document.text)
        if rng.random() < 0.5:
            document = swap_entities(document, mentions, rng, rate=0.5)
        if is_heading:
            headings.append(_restyle_heading(document, rng))
        else:
            prose.append(_restyle_sentence(document, rng))
    rng.shuffle(prose)

    def take_passage(sentences: int) -> Document:
        joined = join([prose.pop() for _ in range(min(sentences, len(prose)))], rng)
        if rng.random() < 0.4:
            return wrap(joined, rng.randint(45, 100), rng.choice(_LINE_ENDS))
        return joined

    result = []
    for heading in headings:
        if prose and rng.random() < 0.35:
            heading = join(
                [heading, take_passage(rng.randint(1, 4))], rng, ("\n", "\n\n", "\n\n1. ")
            )
        result.append(heading)
    while prose:
        body = take_passage(1 if rng.random() < 0.8 else rng.randint(2, 10))
        if "JUDGE" in mentions and rng.random() < 0.03:
            body = join([body, _make_signatures(mentions, rng)], rng, ("\n", "\n\n", " "))
        result.append(body)
    names = [m for found in mentions.values() for m in found if _PLAIN_NAME.fullmatch(m)]
    return [_insert_page_mark(d, names or [""], rng) if rng.random() < 0.1 else d for d in result]


def to_uppercase(document: Document, start: int = 0, end: int | None = None) -> Document:
    """Puts `text[start:end]` in capitals, except for letters such as ß that would change length."""
    text = document.text
    end = len(text) if end is None else end
    capitals = "".join(c.upper() if len(c.upper()) == 1 else c for c in text[start:end])
    return _with_text(document, text[:start] + capitals + text[end:])


def wrap(document: Document, width: int, line_end: str = "\n") -> Document:
    """Breaks each line at the last space that keeps it within `width` columns."""
    edits, line_start, space = [], 0, None
    for match in re.finditer(r"[ \n]|\Z", document.text):
        if match.start() - line_start > width and space is not None:
            edits.append((space, space + 1, line_end))
            line_start = space + 1
        space = match.start()
        if match[0] == "\n":
            line_start, space = match.end(), None
    return _apply_edits(document, edits)


def join(
    documents: Sequence[Document], rng: random.Random, separators: Sequence[str] = _SEPARATORS
) -> Document:
    """Concatenates documents as sentences, paragraphs or numbered paragraphs."""
    text, entities = "", []
    for document in documents:
        if text:
            text += rng.choice(separators).format(rng.randint(1, 40))
        entities += [
            replace(entity, start=entity.start + len(text), end=entity.end + len(text))
            for entity in document.entities
        ]
        text += document.text
    return Document(text, entities)


def swap_entities(
    document: Document, mentions: Mapping[str, Sequence[str]], rng: random.Random, rate: float
) -> Document:
    """Replaces each entity, with probability `rate`, by another mention of its label.

    This is the mention replacement of Dai and Adel (2020).
    """
    edits = [
        (entity.start, entity.end, " ".join(rng.choice(mentions[entity.label]).split()))
        for entity in document.entities
        if rng.random() < rate
    ]
    return _apply_edits(document, edits)


def _is_heading(text: str) -> bool:
    """Returns whether a text has at least three lines, and under half its words in lower case."""
    lines = [line.strip() for line in text.strip().splitlines() if line.strip()]
    lower_case = sum(word.islower() for word in text.split())
    return len(lines) > 2 and lower_case < 0.5 * len(text.split())


def _restyle_heading(document: Document, rng: random.Random) -> Document:
    draw = rng.random()
    if draw < 0.25:
        document = to_uppercase(document)
    elif draw < 0.5:
        lines = document.text.splitlines(keepends=True)
        styled = [to_uppercase(Document(x)).text if rng.random() < 0.6 else x for x in lines]
        document = _with_text(document, "".join(styled))
    draw = rng.random()
    if draw < 0.15:  # Text from a PDF often has no empty lines.
        return _apply_edits(document, _regex_edits(r"\n\s*\n", "\n", document))
    if draw < 0.23:  # Text from a web page may have no line breaks at all.
        return _apply_edits(document, _regex_edits(r"\s+", " ", document))
    if draw < 0.33:  # In some texts, every line is indented.
        return _apply_edits(document, _regex_edits(r"\n\s*", "\n      ", document))
    return wrap(document, rng.randint(60, 100)) if draw < 0.4 else document


def _restyle_sentence(document: Document, rng: random.Random) -> Document:
    draw = rng.random()
    if draw < 0.01:
        return to_uppercase(document)
    if draw < 0.06:
        for entity in document.entities:
            document = to_uppercase(document, entity.start, entity.end)
    return document


def _make_signatures(mentions: Mapping[str, Sequence[str]], rng: random.Random) -> Document:
    """Generates the judges' signatures, sometimes with a place and a date if those are labels."""
    form, line_end = rng.choice(_SIGNATURES), rng.choice((*_LINE_ENDS, " "))
    style = rng.choice((to_uppercase, lambda document: document))
    lines = [("JUDGE", *form)] * rng.randint(1, 3)
    lines += [("GPE", "", rng.choice(";,. ").strip()), ("DATE", "", ".")] * rng.randint(0, 1)
    parts = []
    for label, before, after in lines:
        if label in mentions:
            dots = "".join(rng.choices("..\u2026"[: rng.choice((2, 3))], k=rng.randint(5, 30)))
            before = before.format(dots=dots).replace("\n", line_end)
            name = " ".join(rng.choice(mentions[label]).split())
            entity = Entity(len(before), len(before) + len(name), label, name)
            parts.append(style(Document(before + name + after.replace("\n", line_end), [entity])))
    return join(parts, rng, (line_end,))


def _insert_page_mark(document: Document, names: Sequence[str], rng: random.Random) -> Document:
    """Inserts a page number or a stamp at a random line break, unless that is inside an entity."""
    breaks = [match.start() for match in re.finditer(r"\r?\n", document.text)]
    place = rng.choice(breaks) if breaks else None
    if place is None or any(entity.start <= place < entity.end for entity in document.entities):
        return document
    mark = rng.choice(_PAGE_MARKS).format(
        page=rng.randint(1, 30),
        pages=rng.randint(30, 90),
        name=rng.choice((str, str.upper))(rng.choice(names)),
        other=rng.choice(names),
        date=datetime(2015, 1, 1) + timedelta(seconds=rng.randrange(400_000_000)),
    )
    mark = f"\n{mark}".replace("\n", rng.choice(_LINE_ENDS))
    return _apply_edits(document, [(place, place + 1, mark + document.text[place])])


def _regex_edits(pattern: str, new: str, document: Document) -> list[tuple[int, int, str]]:
    """Returns the edits that replace each match of `pattern` with `new`."""
    return [(*match.span(), new) for match in re.finditer(pattern, document.text)]


def _apply_edits(document: Document, edits: Sequence[tuple[int, int, str]]) -> Document:
    """Applies ordered (start, end, new text) edits. No edit may cross an entity's boundary."""
    # An offset at or after `ends[i]`, and before the next edit's end, moves by `shifts[i]`.
    pieces, ends, shifts = [], [0], [0]
    for start, end, new in edits:
        pieces += [document.text[ends[-1] : start], new]
        ends.append(end)
        shifts.append(shifts[-1] + len(new) - (end - start))

    def moved(offset: int) -> int:
        return offset + shifts[bisect_right(ends, offset) - 1]

    entities = [Entity(moved(e.start), moved(e.end), e.label) for e in document.entities]
    text = "".join(pieces) + document.text[ends[-1] :]
    return _with_text(replace(document, entities=entities), text)


def _with_text(document: Document, text: str) -> Document:
    """Replaces a document's text, and updates each entity's `text` to match."""
    entities = [replace(e, text=text[e.start : e.end]) for e in document.entities]
    return replace(document, text=text, entities=entities)
