"""What a single tagger and an ensemble share."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import tensorflow as tf

from legal_keras.data.manifest import ENTITIES
from legal_keras.data.records import Document, all_checked
from legal_keras.data.signature import answers, as_documents
from legal_keras.evaluation import EntityReport, score_entities
from legal_keras.tasks.entity_graph import Pipeline, entity_graph, span_finder
from legal_keras.tasks.task import Task
from legal_keras.text.spans import Spans
from legal_keras.text.tokens import Tokens


class Tagger(Task):
    name = ENTITIES
    _warm_up_text = "Held under Section 302 of the Indian Penal Code by the High Court of Delhi.\n"

    def predict(self, texts: Iterable[str | Document]) -> list[Document]:
        """Each text with its entities. A `Document` keeps its id."""
        return answers(as_documents(texts), self._run)

    def evaluate(self, documents: Iterable[Document]) -> EntityReport:
        """Strict precision, recall and F1 against the entities of `documents`."""
        gold = all_checked(documents)
        return score_entities(gold, self.predict(gold))

    @abstractmethod
    def _pipelines(self) -> Sequence[Pipeline]:
        """Every model that has a say."""

    @abstractmethod
    def _spans(self, found: Mapping[Pipeline, Spans]) -> Spans:
        """The answer, given that of each pipeline."""

    def _graph_parts(self) -> Sequence[Any]:
        return [pipeline.model for pipeline in self._pipelines()]

    def _trace(self) -> Any:
        pipelines = list(dict.fromkeys(self._pipelines()))
        find_each = span_finder(pipelines)

        def find(tokens: Tokens) -> Spans:
            return self._spans(dict(zip(pipelines, find_each(tokens), strict=True)))

        return entity_graph(find, self.labels)

    def _tables(self) -> Sequence[tf.Module]:
        return [table for pipeline in self._pipelines() for table in pipeline.tables()]
