"""Fills a template, in which whatever a user wrote stays text."""

from collections.abc import Callable, Mapping
from typing import Any

import jinja2


def render(template: str, filters: Mapping[str, Callable[..., Any]], **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("legal_keras.views", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters.update(filters)
    return environment.get_template(template).render(**values)
