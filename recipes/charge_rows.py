"""The rows of token ids that `charge_network` trains on, and each epoch's draw from them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray

import legal_keras as lk
from legal_keras.tasks.charges.batches import multi_hot
from legal_keras.tasks.charges.case_rows import training_rows
from legal_keras.tasks.charges.encoder import Encoder
from legal_keras.tasks.charges.inference.evidence import Scorer
from legal_keras.text.chinese.mentions import OTHER_DEFENDANT, THIS_DEFENDANT
from legal_keras.text.feature_ids import FIRST_WORD

BATCH_SIZE = 64
# A batch holds rows whose lengths lie between two of these, and a row is cropped to the last.
LENGTHS = (48, 80, 112, 144, 192, 240, 304, 384)
JOINED_SHARE, CROPPED_SHARE = 0.1, 0.15
MAX_CIVIL_CHARACTERS = 500
# How often a row is drawn in an epoch. Where all the defendants have the same charges, they share
# one draw.
INVENTED, INVENTED_NO_CRIME, CIVIL, DIFFERING_DEFENDANT, SOLE_DEFENDANT = 1.0, 0.6, 0.3, 1.5, 0.3
SHARE_OF_SOLE_DEFENDANTS = 0.4

Array = NDArray[Any]


class Rows:
    """A row for each case, each labelled defendant, and each text that tells of no crime.

    Attributes:
        tokens: The ids of each row.
        targets: Each row's distribution over the charges. It is uniform where there is no crime.
        draws: How often a row is drawn in an epoch, on average.
        is_marked: Whether a row is about one defendant.
        has_charge: Whether a row tells of a crime.
        markers: The ids of that defendant's marker and of the others'.
        characters: The characters of each piece, as ids that are padded with 0.
    """

    def __init__(
        self,
        predictor: lk.ChargePredictor,
        real: list[lk.Case],
        invented: list[lk.Case],
        civil: list[str],
    ) -> None:
        rng, encoder = np.random.default_rng(0), Encoder(predictor.vocabulary)
        scorer = Scorer(predictor.model, encoder, predictor.labels, True, None)
        real = [replace(_with_sole_defendant(x, rng), id=number) for number, x in enumerate(real)]
        wholes, defendants = training_rows(scorer, real, marks_sole_defendants=True)
        rows = [(case, 1.0, False) for case in wholes]
        rows += [(row, _draws_of_a_defendant(real[row.id]), True) for row in defendants]
        rows += [(x, INVENTED if x.charges else INVENTED_NO_CRIME, False) for x in invented]
        rows += [(lk.Case(_retitled(text, rng), []), CIVIL, False) for text in civil]
        cases, draws, is_marked = zip(*rows, strict=True)

        self.tokens = [ids["tokens"] for ids in encoder.encode([case.fact for case in cases])]
        self.draws = np.where([*map(len, self.tokens)], draws, 0)
        self.is_marked = np.array(is_marked)
        labels = multi_hot(cases, predictor.labels)
        self.has_charge = labels.any(axis=1)
        labels |= ~self.has_charge[:, None]
        self.targets = (labels / labels.sum(axis=1, keepdims=True)).astype("float32")

        pieces = [""] * FIRST_WORD + [piece for piece, _ in predictor.vocabulary["pieces"]]
        alphabet = {x: number for number, x in enumerate(sorted(set("".join(pieces))), start=1)}
        self.markers = [pieces.index(THIS_DEFENDANT), pieces.index(OTHER_DEFENDANT)]
        self.characters = _padded([[alphabet[x] for x in piece] for piece in pieces])

    def epoch(self, rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
        """Yields the batches of one epoch."""
        counts = (self.draws + rng.random(len(self.draws))).astype(int)
        drawn = rng.permutation(np.repeat(np.arange(len(counts)), counts))
        rows = [(self._cropped(i, LENGTHS[-1], rng), self.targets[i]) for i in drawn]
        for kind in (self.is_marked, ~self.is_marked & self.has_charge):
            own = drawn[kind[drawn]]
            pairs = rng.choice(own, (int(JOINED_SHARE * len(own)), 2))
            rows += [self._joined(first, second, rng) for first, second in pairs]
        rows.sort(key=lambda row: np.searchsorted(LENGTHS, len(row[0])) + rng.random())
        for start in rng.permutation(range(len(rows) % BATCH_SIZE, len(rows), BATCH_SIZE)):
            tokens, targets = zip(*rows[start : start + BATCH_SIZE], strict=True)
            yield _padded(tokens), np.stack(targets)

    def _cropped(self, row: int, size: int, rng: np.random.Generator) -> Array:
        tokens = self.tokens[row]
        if len(tokens) > 60 and not self.is_marked[row] and rng.random() < CROPPED_SHARE:
            size = min(size, int(len(tokens) * rng.uniform(0.4, 1)))
        start = (
            rng.integers(len(tokens) - size + 1) if len(tokens) > size and rng.integers(2) else 0
        )
        return tokens[start : start + size]

    def _joined(self, first: int, second: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Joins two cases into one with the charges of both, or a defendant with a stranger."""
        parts = [self._cropped(row, LENGTHS[-1] // 2, rng) for row in (first, second)]
        target = (self.targets[first] + self.targets[second]) / 2
        if self.is_marked[first]:
            parts[1] = np.where(parts[1] == self.markers[0], self.markers[1], parts[1])
            target = self.targets[first]
        return np.concatenate(parts[:: rng.choice([1, -1])]), target


def _padded(rows: Any) -> Array:
    return keras.utils.pad_sequences(rows, padding="post")


def _with_sole_defendant(case: lk.Case, rng: np.random.Generator) -> lk.Case:
    """Labels some cases of one defendant by name, since they too show what the marker means."""
    if len(case.defendants) != 1 or rng.random() > SHARE_OF_SOLE_DEFENDANTS:
        return case
    return replace(case, charges_by_defendant={case.defendants[0]: case.charges})


def _draws_of_a_defendant(case: lk.Case) -> float:
    own = [frozenset(charges) for charges in case.charges_by_defendant.values()]
    if len(own) == 1:
        return SOLE_DEFENDANT
    return DIFFERING_DEFENDANT if len(set(own)) > 1 else 1 / len(own)


def _retitled(text: str, rng: np.random.Generator) -> str:
    """Varies the parties' titles in a civil case, which would otherwise give its kind away."""
    text = text[:MAX_CIVIL_CHARACTERS]
    if rng.random() < 0.4:
        return text
    return text.replace("原告", "王某").replace("被告", rng.choice(["被告人", "李某"]))
