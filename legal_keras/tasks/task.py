"""What every task shares: one graph from strings to answers, which it runs and exports."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import keras
import tensorflow as tf

from legal_keras.data.files import PathLike
from legal_keras.data.manifest import task_of
from legal_keras.data.signature import Outputs
from legal_keras.errors import InputError, ModelError
from legal_keras.saved_model.export import export_version


class Task(ABC):
    name: ClassVar[str]  # in the manifest
    _warm_up_text: ClassVar[str]

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = list(labels)
        self._traced: tuple[Sequence[Any], Any] | None = None

    @classmethod
    def load(cls, folder: PathLike) -> Self:
        """Opens a folder that `save` wrote."""
        if (found := task_of(folder)) != cls.name:
            raise ModelError(f"{folder}: a model of {found}, not of {cls.name}")
        try:
            return cls._read(Path(folder))
        except ModelError:
            raise
        except (TypeError, ValueError) as error:  # the manifest alone has no checksum
            raise ModelError(f"{folder}: its manifest does not describe its model") from error

    @abstractmethod
    def save(self, folder: PathLike, *, half_precision: bool = False) -> None: ...

    def export(self, folder: PathLike) -> Path:
        """Writes the next numbered version for TensorFlow Serving, and returns its path."""
        if keras.backend.backend() != "tensorflow":
            raise ModelError("an export needs KERAS_BACKEND=tensorflow; save, then export there")
        warm_up = [[self._warm_up_text], ["", "A", self._warm_up_text * 50]]
        return export_version(Path(folder), self._graph(), self._tables(), warm_up)

    def _expect_known(self, dev_labels: Sequence[str]) -> None:
        if set(dev_labels).isdisjoint(self.labels):
            raise InputError(
                f"the dev data has none of the model's labels: {dev_labels[0]!r} and the like, "
                f"not {self.labels[0]!r}"
            )

    def _run(self, texts: list[bytes]) -> Outputs:
        return run_graph(self._graph(), texts)

    def _graph(self) -> Any:
        parts = self._graph_parts()
        if self._traced is None or [*map(id, self._traced[0])] != [*map(id, parts)]:
            self._traced = parts, self._trace()
        return self._traced[1]

    @classmethod
    @abstractmethod
    def _read(cls, folder: Path) -> Self: ...

    @abstractmethod
    def _graph_parts(self) -> Sequence[Any]:
        """What the graph is made from. It is traced again when one of them is replaced."""

    @abstractmethod
    def _trace(self) -> Any: ...

    @abstractmethod
    def _tables(self) -> Sequence[tf.Module]:
        """What holds the graph's lookup tables."""


def run_graph(graph: Any, texts: list[bytes]) -> Outputs:
    return {name: values.numpy() for name, values in graph(tf.constant(texts)).items()}
