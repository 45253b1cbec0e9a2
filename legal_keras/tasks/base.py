"""What every task shares: one graph from strings to answers, which it runs and exports."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import keras
import tensorflow as tf

from legal_keras import catalog
from legal_keras.data.files import PathLike
from legal_keras.errors import InputError, ModelError, first_line
from legal_keras.saved_model.export import check_backend, export_version
from legal_keras.saved_model.signature import DEFENDANTS, INPUT, Outputs, Text
from legal_keras.saving.access import Allow, allowing
from legal_keras.saving.manifest import model_files, read_manifest

Plan = TypeVar("Plan")
Graph = Callable[..., dict[str, tf.Tensor]]  # takes a `string[batch]` for each input

_SHOWN_LABELS = 14


class Task(ABC):
    """The base class of `EntityTagger`, `EntityEnsemble`, `ChargePredictor` and `RoleTagger`.

    To add a task, subclass it and register a `catalog.TaskSpec`, as CONTRIBUTING.md describes. A
    subclass also has `create`, `fit` and `evaluate`, whose arguments differ from task to task.

    Attributes:
        labels: What the model can answer.
    """

    name: ClassVar[str]  # that of the task's spec
    _warm_up_text: ClassVar[str] = "The appeal is allowed."  # an export is checked on it too
    _warm_up_defendants: ClassVar[str] = "A"  # the names in that text, for a task that reads them

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = list(labels)
        self._traced: dict[str, tuple[Sequence[Any], Any]] = {}
        self._plans: dict[Path, Any] = {}

    def __repr__(self) -> str:
        labels = ", ".join(self.labels[:_SHOWN_LABELS])
        if len(self.labels) > _SHOWN_LABELS:
            labels += ", ..."
        return f"<{type(self).__name__}: {self._describe()}; {len(self.labels)} labels: {labels}>"

    @classmethod
    def load(cls, folder: PathLike, *, allow: Allow = ()) -> Self:
        """Opens a folder that `save` wrote. `legal_keras.load` does so for any task.

        Args:
            folder: The saved folder.
            allow: The hub names and the paths that it may use, as for `legal_keras.load`.
        """
        with allowing(allow):
            if (found := read_manifest(Path(folder))["task"]) != cls.name:
                raise ModelError(f"{folder}: this model predicts {found}, not {cls.name}")
            try:
                model_files(Path(folder))  # checks a whole ensemble before any member is loaded
                return cls._from_folder(Path(folder))
            except (ModelError, ImportError, MemoryError):
                raise
            except OSError as error:
                raise ModelError(f"{folder}: it cannot be read ({error})") from error
            except Exception as error:  # a checksum does not show that `save` wrote the file
                raise ModelError(
                    f"{folder}: its manifest does not describe its model ({first_line(error)})"
                ) from error

    @abstractmethod
    def save(self, folder: PathLike, *, half_precision: bool = False) -> None:
        """Writes all but the optimizer to a folder. `half_precision` rounds the weights."""

    def predict(self, texts: Iterable[Text]) -> list[Any]:
        """Returns the answer for each text."""
        spec = catalog.get_task(self.name)
        return spec.answers(spec.documents(texts), self._run)

    def export(self, folder: PathLike) -> Path:
        """Writes the next numbered version for TensorFlow Serving, and returns its path."""
        check_backend()
        batches = [[self._warm_up_text], ["", "A", self._warm_up_text * 50]]
        warm_up = [{INPUT: tf.constant(batch)} for batch in batches]
        graph, others = self._graph(), {}
        if catalog.get_task(self.name).reads_defendants:
            names = [[self._warm_up_defendants], ["A", "", f"{self._warm_up_defendants}\nB"]]
            named = [x | {DEFENDANTS: tf.constant(y)} for x, y in zip(warm_up, names, strict=True)]
            others[DEFENDANTS] = graph, named
            # The default signature calls the same function, so the export holds it only once.
            graph = text_function(lambda text: _call_graph(self._graph(), text))
        return export_version(
            Path(folder), graph, self._lookup_tables(), warm_up, self.name, others=others
        )

    @classmethod
    @abstractmethod
    def _from_folder(cls, folder: Path) -> Self:
        """Opens a saved folder whose manifest names this task."""

    @abstractmethod
    def _build_graph(self) -> Graph:
        """Returns a function in TensorFlow ops, from the spec's `inputs` to its outputs."""

    @abstractmethod
    def _graph_parts(self) -> Sequence[Any]:
        """Returns what the graph is made from. It is traced again when one of them is replaced."""

    def _describe(self) -> str:
        """Returns a phrase for `repr`, such as "compact, 1,200 parameters"."""
        models = (part for part in self._graph_parts() if isinstance(part, keras.Model))
        return " and ".join(f"{x.name}, {x.count_params():,} parameters" for x in models)

    def _lookup_tables(self) -> Sequence[tf.Module]:
        """Returns the modules that hold the graph's lookup tables, which an export must save."""
        return []

    def _run(self, text: list[bytes], **others: list[bytes]) -> Outputs:
        return run_graph(self._graph(), text, **others)

    def _graph(self) -> Any:
        inputs = catalog.get_task(self.name).inputs
        return self._traced_once("whole", lambda: text_function(self._build_graph(), inputs))

    def _traced_once(self, name: str, trace: Callable[[], Any]) -> Any:
        """Returns what `trace` gave, and calls it again if one of the graph's parts is replaced."""
        parts = self._graph_parts()
        if name not in self._traced or [*map(id, self._traced[name][0])] != [*map(id, parts)]:
            self._traced[name] = parts, trace()
        return self._traced[name][1]

    @classmethod
    def _architecture(cls, given: str | Callable[..., keras.Model]) -> catalog.Architecture:
        """Returns the architecture that the first argument of `create` stands for."""
        known = catalog.architectures(cls.name)
        if isinstance(given, str):
            if given not in known:
                raise ModelError(f"{given}: no such architecture; use one of {[*known]}")
            return known[given]
        if isinstance(given, keras.Layer) or not callable(given):
            raise TypeError(
                "Expected the name of an architecture, or a function that builds a model once the "
                f"size of the vocabulary is known; got {type(given).__name__}."
            )
        return catalog.Architecture("custom", cls.name, "a model of your own", model=given)

    def _check_dev_labels(self, dev_labels: Sequence[str], added: Sequence[str] = ()) -> None:
        """Refuses dev data that has none of the model's labels, nor of those about to be added."""
        if set(dev_labels).isdisjoint([*self.labels, *added]):
            raise InputError(
                f"the dev data has none of the model's labels: {dev_labels[0]!r} and the like, "
                f"not {self.labels[0]!r}"
            )

    def _plan_once(self, checkpoint: Path | None, make_plan: Callable[[], Plan]) -> Plan:
        """Returns the plan for a run of `fit`, or the one that an interrupted run began with.

        After an interruption this object holds half-trained weights, and a new plan would take the
        rest of the run for fine-tuning.
        """
        if checkpoint in self._plans and checkpoint.exists():
            plan: Plan = self._plans[checkpoint]
        else:
            plan = make_plan()
        self._plans = {checkpoint: plan} if checkpoint else {}
        return plan


def text_function(function: Graph, names: Sequence[str] = (INPUT,)) -> Any:
    """Traces a function of a `string[batch]` for each name. The graph sees later weights too."""
    signature = [{name: tf.TensorSpec([None], tf.string, name=name) for name in names}]
    return tf.function(
        lambda inputs: function(*(inputs[name] for name in names)),
        input_signature=signature,
        autograph=False,
    ).get_concrete_function()


def run_graph(graph: Any, text: list[bytes] | tf.Tensor, **others: list[bytes]) -> Outputs:
    """Runs what `text_function` gave, and returns its outputs as arrays."""
    return {name: values.numpy() for name, values in _call_graph(graph, text, **others).items()}


def _call_graph(graph: Any, text: Any, **others: Any) -> dict[str, tf.Tensor]:
    """Calls what `text_function` gave. An input that is left out is "" for each text."""
    given = {
        name: tf.convert_to_tensor(x, tf.string) for name, x in {INPUT: text, **others}.items()
    }
    [names], _ = graph.structured_input_signature
    return dict(graph(dict.fromkeys(names, tf.fill(tf.shape(given[INPUT]), "")) | given))
