"""Renders the Jinja templates, with all the text that came from a user escaped."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import jinja2
from markupsafe import Markup, escape

from legal_keras.views.escaping import as_character_references


def generate(
    template: str, filters: Mapping[str, Callable[..., Any]], **values: Any
) -> Iterator[str]:
    """Renders a template with the given extra filters and values, and yields it in chunks."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("legal_keras.views", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters.update(filters, shown=_show_soft_hyphens, lines=_wrap_lines_in_spans)
    chunks = environment.get_template(template).generate(**values)
    return (as_character_references(str(chunk)) for chunk in chunks)


def _show_soft_hyphens(text: str) -> Markup:
    """Escapes text and makes its soft hyphens visible, since judgments use them as real hyphens."""
    return escape(text).replace("\xad", Markup('<span class="hyphen">\xad</span>'))


def _wrap_lines_in_spans(text: str) -> Markup:
    """Puts each line in a span, so that the indentation of a wrapped entity is not coloured."""
    lines = re.sub(
        r"\S([^\r\n]*\S)?", r'<span class="ink">\g<0></span>', str(_show_soft_hyphens(text))
    )
    return Markup(lines)
