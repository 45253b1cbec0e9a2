"""Renders answers and reports for a notebook's cell, from the pages that the commands write."""

from collections.abc import Callable, Sequence
from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup

from legal_keras.data.cases import Prediction
from legal_keras.data.records import Document
from legal_keras.data.sentences import RoleDocument
from legal_keras.display import Answers, DisplayableBrief
from legal_keras.views.brief_page import briefs_html
from legal_keras.views.charge_page import charges_html
from legal_keras.views.entity_page import entities_html
from legal_keras.views.role_page import roles_html

# A notebook stores what it shows, so a cell shows only this much.
_MAX_ANSWERS, _MAX_CHARACTERS = 10, 500_000
_MAX_HEIGHT = 640  # in pixels, as the others are
_LEGEND_HEIGHT, _TITLE_HEIGHT, _LINE_HEIGHT, _RANKING_HEIGHT = 130, 100, 26, 260
_LINE_CHARACTERS = 70

_PAGES: dict[type, Callable[[Sequence[Any]], str]] = {
    Document: entities_html,
    RoleDocument: roles_html,
    DisplayableBrief: briefs_html,
    Prediction: lambda predictions: charges_html(predictions, [""] * len(predictions)),
}
# A frame keeps the page's styles and links apart from the notebook's, and runs no script.
_FRAME = Markup(
    '<iframe sandbox title="legal-keras" srcdoc="{page}" '
    'style="width: 100%; height: {height}px; border: 1px solid #d8d4ca; resize: vertical"></iframe>'
)
_OWN_LINKS = '<head><base href="about:srcdoc">'  # or "#place" would open the notebook in the frame


def notebook_html(value: Any) -> str | None:
    """Returns the HTML of an answer, a list of answers or a report, or None if it has none."""
    if isinstance(value, Answers):
        return _answers_html(value)
    if isinstance(value, tuple(_PAGES)):
        return _answers_html([value])
    # A report prints as Markdown. With only these rules on, a label cannot become a link or a tag.
    return str(MarkdownIt("zero").enable("table").render(str(value)))


def _answers_html(answers: Sequence[Any]) -> str | None:
    kind = next((x for x in _PAGES if all(isinstance(answer, x) for answer in answers)), None)
    if not answers or kind is None:
        return None
    shown, characters = [], 0
    for answer in answers[:_MAX_ANSWERS]:
        if (characters := characters + len(_text_of(answer))) > _MAX_CHARACTERS:
            break
        shown.append(answer)
    note = Markup("<p>Showing {:,} of {:,}. <code>legal_keras.views</code> writes whole pages.</p>")
    html = note.format(len(shown), len(answers)) if len(shown) < len(answers) else Markup()
    if shown:
        page = _PAGES[kind](shown).replace("<head>", _OWN_LINKS, 1)
        height = min(_LEGEND_HEIGHT + sum(map(_height_of, shown)), _MAX_HEIGHT)
        html += _FRAME.format(page=page, height=height)
    return str(html)


def _text_of(answer: Any) -> str:
    return str(answer["text"] if isinstance(answer, dict) else getattr(answer, "text", ""))


def _height_of(answer: Any) -> int:
    """Estimates the room that an answer needs, since a frame does not grow to fit its page."""
    if isinstance(answer, DisplayableBrief):
        return _MAX_HEIGHT
    if isinstance(answer, Prediction):
        return _RANKING_HEIGHT + 2 * _LINE_HEIGHT * len(answer.defendants)
    lines = sum(1 + len(line) // _LINE_CHARACTERS for line in answer.text.splitlines())
    return _TITLE_HEIGHT + _LINE_HEIGHT * lines
