"""Taggers that vote."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

import tensorflow as tf

from legal_keras.data.files import PathLike
from legal_keras.errors import ModelError
from legal_keras.saving.folder import write_ensemble
from legal_keras.saving.manifest import MAX_NESTING, is_ensemble, read_manifest
from legal_keras.tasks.entities.base import BaseTagger
from legal_keras.tasks.entities.graph import Pipeline
from legal_keras.tasks.entities.tagger import EntityTagger
from legal_keras.text import voting
from legal_keras.text.spans import Spans


class EntityEnsemble(BaseTagger):
    """Taggers that vote on spans (Zhao et al., 2023). It works wherever a single tagger does.

    A candidate is a span, with its label, that some member found. Its score is the members' mean
    probability for it, where a member that did not find it gives 0. Candidates are taken best
    first, and one that overlaps a taken one is dropped. A tie in votes goes to the higher score,
    and a tie in score to the earlier member. Members on one frozen backbone run it once.

    Args:
        members: Taggers or ensembles with the same labels, in any order.
        vote: With "majority", a candidate needs the votes of at least half of the members, and more
            votes are better. With "probability", it needs a score of at least `threshold`, and a
            higher score is better.
        threshold: The lowest score that passes the vote by probability.

    Attributes:
        members: The taggers, as a tuple.
    """

    def __init__(
        self,
        members: Iterable["EntityTagger | EntityEnsemble"],
        *,
        vote: Literal["majority", "probability"] = "probability",
        threshold: float = 0.35,
    ) -> None:
        self.members = tuple(members)
        if not self.members or not all(isinstance(member, BaseTagger) for member in self.members):
            kinds = [type(member).__name__ for member in self.members]
            raise TypeError(f"Expected taggers, such as `legal_keras.load` gives; got {kinds}.")
        if vote not in ("majority", "probability"):
            raise ValueError(f"Expected the vote 'majority' or 'probability', got {vote!r}.")
        if not 0 <= threshold <= 1:
            raise ValueError(f"Expected a threshold from 0 to 1, got {threshold}.")
        inner = [member._nesting for member in self.members if isinstance(member, EntityEnsemble)]
        self._nesting: int = 1 + max(inner, default=0)
        if self._nesting > MAX_NESTING:
            raise ValueError(f"Expected ensembles nested at most {MAX_NESTING} deep.")
        super().__init__(self.members[0].labels)
        self._vote: Literal["majority", "probability"] = vote
        self._threshold = float(threshold)
        self._check_labels()

    def save(self, folder: PathLike, *, half_precision: bool = False) -> None:
        """Writes each member, and the rule, to a folder. `half_precision` rounds the weights."""
        self._check_labels()
        savers = [partial(member.save, half_precision=half_precision) for member in self.members]
        rule = {"vote": self._vote, "threshold": self._threshold}
        write_ensemble(folder, self.name, self.labels, savers, rule)

    @classmethod
    def _from_folder(cls, folder: Path) -> Self:
        if not is_ensemble(folder):
            raise ModelError(f"{folder}: not an ensemble; open it with legal_keras.load")
        manifest = read_manifest(folder)
        paths = [folder / name for name in manifest["members"]]
        members = [(cls if is_ensemble(path) else EntityTagger).load(path) for path in paths]
        if set(manifest["labels"]) != set(members[0].labels):
            raise ValueError("The manifest's labels are not the members'.")
        return cls(members, **manifest["rule"])

    def _check_labels(self) -> None:
        for number, member in enumerate(self.members, start=1):
            if unshared := sorted(set(member.labels) ^ set(self.labels)):
                raise ModelError(f"member {number} differs from the first in the labels {unshared}")

    def _merged(self) -> Self:
        members = (member._merged() for member in self.members)
        return type(self)(members, vote=self._vote, threshold=self._threshold)

    def _pipelines(self) -> Sequence[Pipeline]:
        return [pipeline for member in self.members for pipeline in member._pipelines()]

    def _build_graph(self) -> Any:
        self._check_labels()  # a member may have been given more
        return super()._build_graph()

    def _combine_spans(self, found: Mapping[Pipeline, Spans]) -> Spans:
        ballots = []
        for member in self.members:
            spans = member._combine_spans(found)
            label_ids = [self.labels.index(label) for label in member.labels]
            ballots.append(spans._replace(labels=tf.gather(label_ids, spans.labels)))
        return voting.vote(ballots, by_majority=self._vote == "majority", threshold=self._threshold)
