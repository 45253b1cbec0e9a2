"""Lets answers and reports show themselves in a notebook, and long work show its progress."""

import pkgutil
import sys
from collections.abc import Iterable, Iterator, Sized
from typing import Any, Generic, TypeVar

Answer = TypeVar("Answer")
Batch = TypeVar("Batch", bound=Sized)

_SECONDS_BEFORE_PROGRESS = 2


class Displayable:
    """Gives a class the method by which Jupyter asks for its HTML."""

    def _repr_html_(self) -> str | None:
        render = pkgutil.resolve_name("legal_keras.views.notebook:notebook_html")
        html: str | None = render(self)
        return html


class Answers(Displayable, list[Answer], Generic[Answer]):
    """The list that `predict` returns. A notebook shows its first answers."""


class DisplayableBrief(Displayable, dict[str, Any]):
    """The dictionary that `brief` returns. A notebook shows it beside its judgment."""


def with_progress(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Yields batches of documents. If they are slow, a terminal or a notebook shows a bar."""
    batches = list(batches)
    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if len(batches) < 2 or not is_watched:
        yield from batches
        return
    from tqdm import tqdm

    total = sum(map(len, batches))
    with tqdm(total=total, unit=" documents", delay=_SECONDS_BEFORE_PROGRESS, leave=False) as bar:
        for batch in batches:
            yield batch
            bar.update(len(batch))
