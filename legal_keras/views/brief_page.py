"""Renders briefs as one self-contained HTML page, with each brief beside its judgment."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from legal_keras.data.sentences import Sentence
from legal_keras.linking.items import Brief
from legal_keras.views import markup
from legal_keras.views.reflow import ReflowedText, Span
from legal_keras.views.role_page import count_roles, judgments_page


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

    Each passage and item links to its place in the text, and each mention links back to its item.
    The roles are marked in the text's margin, and checkboxes show only the chosen ones.

    Args:
        briefs: The briefs to show. A part that is missing, null or empty is left out.

    Returns:
        The page's HTML, which contains no JavaScript.
    """
    return "".join(html_chunks(briefs))


def html_chunks(briefs: Iterable[Brief]) -> Iterator[str]:
    """Yields the page of `briefs_html` in chunks, with only one brief in memory at a time."""
    articles = (_article(brief, number) for number, brief in enumerate(briefs, 1))
    return judgments_page("briefs.html", "brief_articles.html", articles)


def _article(brief: Brief, number: int) -> dict[str, Any]:
    """Returns the values that `brief_articles.html` needs for one brief."""
    entries: list[_Entry] = []

    def add_entry(item: Any, label: str) -> _Entry:
        in_order = sorted(item.get("provisions", ()), key=markup.by_number)
        provisions = [add_entry(x, "PROVISION") for x in in_order]
        entries.append(_Entry(f"i{number}-{len(entries)}", item, markup.colour(label), provisions))
        return entries[-1]

    parts = list(markup.brief_parts(brief))
    listed = {x.key: [add_entry(y, x.label) for y in items] for x, items in parts if x.label}
    passages = [y for x, items in parts if x.key in markup.PASSAGE_KEYS for y in items]
    sentences = [Sentence(x["start"], x["end"], x["label"]) for x in brief.get("sentences") or ()]
    cuts = [edge for x in passages for edge in (x["start"], x["end"])]
    if not sentences:  # An outcome or a treatment leads to its sentence, or else to its own words.
        findings = [brief.get("outcome"), *(x.get("treatment") for x in brief["precedents"])]
        cuts += [edge for x in findings if x for mention in x["mentions"] for edge in mention]

    text = ReflowedText(brief["text"], sentences)
    runs = text.runs(_mark_mentions(entries, number), cuts)
    starts = [clause.start for _, clauses in runs for clause in clauses]

    def place(offset: int) -> str:
        return f"s{number}-{starts[bisect_right(starts, text.next_word(offset)) - 1]}"

    source = f"Judgment {number}" if brief["id"] is None else brief["id"]
    return {
        "title": brief.get("title") or source,
        "brief": brief,
        "is_empty": not parts,
        "parts": [part for part, _ in parts],
        "entries": listed,
        "order": _order(brief, text),
        "passage": text.passage,
        "place": place,
        "roles": count_roles(sentences),
        "runs": runs,
    }


def _mark_mentions(entries: list[_Entry], number: int) -> list[Span]:
    """Returns the mentions to highlight, and gives each entry the ids of its own."""
    mentions = [Span(start, end, x) for x in entries for start, end in x.item["mentions"]]
    marked: list[Span] = []
    for mention in sorted(mentions, key=lambda x: (x.start, -x.end)):
        # A mention that overlaps the previous highlight links to that one, and gets no new one.
        if not marked or mention.start >= marked[-1].end:
            marked.append(mention)
        mention.value.marks.append(f"m{number}-{marked[-1].start}")
    return marked


def _order(brief: Brief, text: ReflowedText) -> str | None:
    """Returns the words that the outcome rests on, unless its name and the holding tell them."""
    outcome = brief.get("outcome")
    if not outcome or not outcome["mentions"]:
        return None
    start, end = outcome["mentions"][0]
    is_shown = any(x["start"] < end and start < x["end"] for x in brief.get("holding") or ())
    return None if is_shown and outcome["name"] != "other" else text.passage(start, end)
