"""Reads the app's files and runs its models, one job at a time."""

import asyncio
import logging
import warnings
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from legal_keras.analyses import Analysis
from legal_keras.catalog import TaskSpec, resolve
from legal_keras.data.records import Document, check_length
from legal_keras.errors import LegalKerasError
from legal_keras.views.writers import Result

logger = logging.getLogger(__name__)

Value = TypeVar("Value")


class Worker:
    """Holds the models, and the one thread that uses them.

    There is only one, since PDFium and Python's capture of warnings are not thread-safe. TensorFlow
    spreads a job over the cores itself.

    Args:
        open_model: Returns the model or the client for a task. It is called on first use.
    """

    def __init__(self, open_model: Callable[[TaskSpec], Any]) -> None:
        self._open_model = open_model
        self._models: dict[str, Any] = {}
        self._thread = ThreadPoolExecutor(1)

    async def run(self, job: Callable[[], Value]) -> tuple[Value, list[str]]:
        """Waits for the thread to run a job, and returns its value and its warnings."""

        def with_warnings() -> tuple[Value, list[str]]:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", UserWarning)
                value = job()
            return value, [str(x.message) for x in caught if x.category is UserWarning]

        return await asyncio.wrap_future(self._thread.submit(with_warnings))

    def analyse(self, analysis: Analysis, document: Document, options: Mapping[str, Any]) -> Result:
        """Returns the result for one document. Call it from a job."""
        place = "the text" if document.id is None else str(document.id)
        check_length(len(document.text), place, analysis.task.max_characters)
        model = self._model(analysis.task)
        others = {keyword: self._model(task) for keyword, task in analysis.other_models.items()}
        [answer] = resolve(analysis.answer)(model, [document], **others, **options)
        return Result(document, answer, model)

    def warm_up(self, analyses: Iterable[Analysis]) -> None:
        """Starts to try the models while the user is still choosing a file, and logs any error."""

        def try_model(analysis: Analysis) -> None:
            try:
                self.analyse(analysis, Document("The appeal is allowed."), {})
            except LegalKerasError as error:
                logger.warning("warning: %s", error)

        for analysis in analyses:
            self._thread.submit(try_model, analysis)

    def stop(self) -> None:
        """Drops the jobs that have not started."""
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _model(self, task: TaskSpec) -> Any:
        if task.name not in self._models:
            self._models[task.name] = self._open_model(task)
        return self._models[task.name]
