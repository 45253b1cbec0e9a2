"""What a single tagger and an ensemble share."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import tensorflow as tf

from legal_keras.data.files import PathLike
from legal_keras.data.records import Document, validate_documents
from legal_keras.evaluation import EntityReport, score_entities
from legal_keras.saved_model.signature import Text
from legal_keras.tasks.base import Task
from legal_keras.tasks.entities.graph import Pipeline, entity_graph, span_finder
from legal_keras.tasks.entities.spec import ENTITIES
from legal_keras.text.spans import Spans
from legal_keras.text.tokens import Tokens


class BaseTagger(Task):
    """Finds entities with one model or several, each of which is in a `Pipeline`."""

    name = ENTITIES.name
    _warm_up_text = "Held under Section 302 of the Indian Penal Code by the High Court of Delhi.\n"

    def predict(self, texts: Iterable[Text]) -> list[Document]:
        """Returns each text with its entities. A `Document` keeps its id."""
        return super().predict(texts)

    def evaluate(self, documents: Iterable[Document]) -> EntityReport:
        """Returns the strict precision, recall and F1 against the entities of `documents`."""
        gold = validate_documents(documents)
        return score_entities(gold, self.predict(gold))

    def export(self, folder: PathLike) -> Path:
        """Writes the next numbered version for TensorFlow Serving, and returns its path.

        Any adapters are merged into the backbone there, so they add nothing to its time.
        """
        has_adapters = any(pipeline.has_adapters for pipeline in self._pipelines())
        return Task.export(self._merged() if has_adapters else self, folder)

    @abstractmethod
    def _merged(self) -> Self:
        """Returns a tagger with the same answers, whose adapters are merged into their kernels."""

    @abstractmethod
    def _pipelines(self) -> Sequence[Pipeline]:
        """Returns the pipeline of every model that the answer depends on."""

    @abstractmethod
    def _combine_spans(self, found: Mapping[Pipeline, Spans]) -> Spans:
        """Returns the final spans, given those that each pipeline found."""

    def _graph_parts(self) -> Sequence[Any]:
        return [pipeline.model for pipeline in self._pipelines()]

    def _build_graph(self) -> Callable[[tf.Tensor], dict[str, tf.Tensor]]:
        pipelines = list(dict.fromkeys(self._pipelines()))
        find_each = span_finder(pipelines)

        def find_spans(tokens: Tokens) -> Spans:
            return self._combine_spans(dict(zip(pipelines, find_each(tokens), strict=True)))

        return entity_graph(find_spans, self.labels)

    def _lookup_tables(self) -> Sequence[tf.Module]:
        return [table for pipeline in self._pipelines() for table in pipeline.lookup_tables()]
