"""Renders entities, roles, briefs and charges as text for a terminal."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any

from rich.color import ColorSystem
from rich.style import Style

from legal_keras.data.cases import Charge, Prediction
from legal_keras.data.records import Document
from legal_keras.data.sentences import RoleDocument
from legal_keras.linking.items import Brief
from legal_keras.views import charge_wording, markup
from legal_keras.views.escaping import printable
from legal_keras.views.reflow import ReflowedText


def entities_text(document: Document, *, colour: bool = False) -> str:
    """Renders a document's text with its entities marked.

    Args:
        document: The tagged document.
        colour: Whether to highlight entities with ANSI colours. Otherwise, each one is written as
            `[Section 302|PROVISION]`.

    Returns:
        The marked text, with control characters replaced so that it is safe to print.
    """
    parts = []
    for text, entity in markup.split_at_entities(document):
        text = printable(text)
        if entity is None:
            parts.append(text)
        elif colour:
            style = Style(color="#000000", bgcolor=markup.colour(entity.label))
            parts.append(_apply_style(text, style))
            parts.append(_apply_style(f"‹{printable(entity.label)}›", Style(dim=True)))
        else:
            parts.append(f"[{text}|{printable(entity.label)}]")
    return "".join(parts)


def roles_text(document: RoleDocument, *, colour: bool = False) -> str:
    """Renders a document's sentences with their rhetorical roles.

    Args:
        document: The document, whose sentences may have any labels.
        colour: Whether to colour the roles with ANSI codes.

    Returns:
        One line for each sentence, which starts with its role. Hard wraps and page headers are
            left out, and control characters are replaced so that it is safe to print.
    """
    text = ReflowedText(document.text)
    roles = {x.label: markup.role(x.label) for x in document.sentences}
    width = max((len(x.name) for x in roles.values()), default=0)
    lines = []
    for sentence in document.sentences:
        role = roles[sentence.label]
        name = printable(role.name).ljust(width)
        if colour:
            name = _apply_style(name, Style(color="#ffffff", bgcolor=role.colour))
        lines.append(f"{name}  {printable(text.passage(sentence.start, sentence.end))}")
    return "\n".join(lines) or "No sentences were found."


def brief_text(brief: Brief) -> str:
    """Renders a brief as plain text.

    Args:
        brief: The brief to show.

    Returns:
        A heading for each part that is not empty, followed by one line for each of its items or
            passages. A provision with a heading or a counterpart also has a line of its own.
    """
    text, lines = ReflowedText(brief["text"]), []
    for part, values in markup.brief_parts(brief):
        lines.append(part.title)
        for value in values:
            if part.key == "title":
                lines.append(f"  {value}")
            elif part.key in markup.PASSAGE_KEYS:
                role = "" if part.key == "issues" else f"{markup.role(value['role']).name}: "
                lines.append(f"  - {role}{text.passage(value['start'], value['end'])}")
            elif part.key == "outcome":
                order = "".join(f': "{text.passage(*x)}"' for x in value["mentions"][:1])
                lines.append(f"  {markup.format_outcome(value['name'])}{order}")
            else:
                lines += _item_lines(value)
        if part.key == "statutes" and (note := markup.counterparts_note(brief)):
            lines.append(f"  ({note})")
    return printable("\n".join(lines)) or "Nothing was found."


def charges_text(prediction: Prediction, *, articles: bool = False) -> str:
    """Renders a prediction as plain text.

    Args:
        prediction: The prediction to show.
        articles: Whether to end with the Criminal Law's text for the charges that were decided on.

    Returns:
        A sentence on any verdict in the text, and on why there is no charge. Then one line for each
            ranked charge, with its probability and its articles, and then each defendant's own
            charges. A star marks the charges that the model decided on.
    """
    lines, ranking = charge_wording.notices(prediction), charge_wording.listed_charges(prediction)
    if ranking and not prediction.charges:
        lines.append(f"{charge_wording.NEAREST}:")
    lines += [_charge_line(x, is_decided=x in prediction.charges) for x in ranking]
    if name := charge_wording.sole_defendant(prediction):
        lines.append(f"Defendant: {name}")
    for defendant in charge_wording.listed_defendants(prediction):
        own = [_charge_line(x, is_decided=True) for x in defendant.charges]
        lines.append(f"Defendant: {defendant.name}")
        lines += [f"  {line}" for line in own or [charge_wording.why_undecided(defendant)]]
    if articles:
        for article in charge_wording.statute_articles(charge_wording.decided_charges(prediction)):
            lines += ["", article.title, textwrap.indent(article.text, "  ")]
    return printable("\n".join(lines))


def _charge_line(charge: Charge, *, is_decided: bool) -> str:
    renamed = f", now {charge.current_name}" if charge.current_name else ""
    articles = f"  ({markup.format_articles(charge.articles)})" if charge.articles else ""
    return f"{'*' if is_decided else ' '} {charge.score:6.1%}  {charge.name}{renamed}{articles}"


def _item_lines(item: Any) -> Iterator[str]:
    provisions = item.get("provisions", ())
    details = [x["name"] for x in provisions] or item.get("citations", ())
    details = [x for x in details if x != item["name"]]
    suffix = f": {'; '.join(details)}" if details else ""
    treatment = f" [{item['treatment']['name']}]" if item.get("treatment") else ""
    yield f"  {item['name']}{suffix}{treatment}"
    for provision in provisions:
        heading = f": {provision['heading']}" if provision.get("heading") else ""
        counterparts = markup.format_counterparts(provision.get("counterparts", ()))
        if heading or counterparts:
            compare = f" (compare {counterparts})" if counterparts else ""
            yield f"    {provision['name']}{heading}{compare}"


def _apply_style(text: str, style: Style) -> str:
    """Styles each line separately, so that the indentation of a wrapped entity is not coloured."""

    def paint(line: re.Match[str]) -> str:
        return style.render(line[0], color_system=ColorSystem.EIGHT_BIT)

    return re.sub(r"\S(.*\S)?", paint, text)
