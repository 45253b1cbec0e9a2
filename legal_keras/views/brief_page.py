"""Renders briefs as one self-contained HTML page, with each brief beside its judgment."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from legal_keras.linking.items import Brief
from legal_keras.views import markup
from legal_keras.views.pages import generate


@dataclass
class _Entry:
    """An item of a brief, with the HTML ids of its highlighted mentions in `marks`."""

    id: str
    item: Any
    colour: str
    provisions: list["_Entry"] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)


def briefs_html(briefs: Iterable[Brief]) -> str:
    """Renders briefs as a self-contained HTML page, with each brief beside its judgment.

    Each item links to its mentions in the text, and each mention links back to its item.

    Args:
        briefs: The briefs to show.

    Returns:
        The page's HTML, which contains no JavaScript.
    """
    return "".join(html_chunks(briefs))


def html_chunks(briefs: Iterable[Brief]) -> Iterator[str]:
    """Yields the page of `briefs_html` in chunks, so that many briefs can be streamed."""
    return generate(
        "briefs.html", {}, briefs=(_template_values(x, n) for n, x in enumerate(briefs, 1))
    )


def _template_values(brief: Brief, number: int) -> dict[str, Any]:
    """Returns a brief's title, its parts, and its text split into plain and marked pieces."""
    entries: list[_Entry] = []

    def add_entry(item: Any, label: str) -> _Entry:
        provisions = [add_entry(x, "PROVISION") for x in item.get("provisions", ())]
        entries.append(_Entry(f"i{number}-{len(entries)}", item, markup.colour(label), provisions))
        return entries[-1]

    parts = [
        (part.title, [add_entry(x, part.label) for x in items])
        for part, items in markup.brief_parts(brief)
    ]
    mentions = [(start, end, x) for x in entries for start, end in x.item["mentions"]]
    pieces: list[tuple[str, _Entry | None, str]] = []
    position = 0
    for start, end, owner in sorted(mentions, key=lambda x: (x[0], -x[1])):
        # A mention that overlaps the previous highlight links to that one, and gets no new one.
        if start >= position:
            pieces.append((brief["text"][position:start], None, ""))
            pieces.append((brief["text"][start:end], owner, f"m{number}-{start}"))
            position = end
        owner.marks.append(pieces[-1][2])
    pieces.append((brief["text"][position:], None, ""))
    title = f"Judgment {number}" if brief["id"] is None else brief["id"]
    return {"title": title, "parts": parts, "pieces": pieces}
