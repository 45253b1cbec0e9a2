"""Writes the rows of token ids that `charge_network` trains on."""

from dataclasses import replace
from pathlib import Path

import numpy as np

import legal_keras as lk
from legal_keras.tasks.charges.batches import multi_hot
from legal_keras.tasks.charges.case_rows import training_rows
from legal_keras.tasks.charges.encoder import Encoder
from legal_keras.tasks.charges.inference.evidence import Scorer
from legal_keras.text.chinese.mentions import OTHER_DEFENDANT, THIS_DEFENDANT
from legal_keras.text.feature_ids import FIRST_WORD

MAX_TOKENS, MAX_CIVIL_CHARACTERS = 1536, 500
# How often a row is drawn in an epoch. Where all the defendants have the same charges, they share
# one draw.
INVENTED, INVENTED_NO_CRIME, CIVIL, DIFFERING_DEFENDANT, SOLE_DEFENDANT = 1.5, 0.7, 0.4, 1.5, 0.4
SHARE_OF_SOLE_DEFENDANTS = 0.4


def write_rows(
    path: Path,
    predictor: lk.ChargePredictor,
    real: list[lk.Case],
    invented: list[lk.Case],
    civil: list[str],
) -> None:
    """Writes a row for each case, each labelled defendant, and each text that tells of no crime."""
    rng, encoder = np.random.default_rng(0), Encoder(predictor.vocabulary)
    scorer = Scorer(predictor.model, encoder, predictor.labels, True, None)
    real = [replace(_with_sole_defendant(x, rng), id=number) for number, x in enumerate(real)]
    wholes, defendants = training_rows(scorer, real, marks_sole_defendants=True)
    rows = [(case, 1.0, False) for case in wholes]
    rows += [(row, _draws_of_a_defendant(real[row.id]), True) for row in defendants]
    rows.sort(key=lambda row: row[0].id)  # so that the file compresses well
    rows += [(case, INVENTED if case.charges else INVENTED_NO_CRIME, False) for case in invented]
    rows += [(lk.Case(_retitled(text, rng), []), CIVIL, False) for text in civil]

    cases, draws, is_marked = zip(*rows, strict=True)
    tokens = [ids["tokens"][:MAX_TOKENS] for ids in encoder.encode([case.fact for case in cases])]
    lengths = np.array([*map(len, tokens)])
    pieces = [""] * FIRST_WORD + [piece for piece, _ in predictor.vocabulary["pieces"]]
    alphabet = {x: number for number, x in enumerate(sorted(set("".join(pieces))), start=1)}
    width = max(map(len, pieces))
    np.savez(
        path,
        tokens=np.concatenate(tokens).astype("uint16"),
        lengths=lengths,
        labels=multi_hot(cases, predictor.labels),
        draws=np.where(lengths > 0, draws, 0),
        is_marked=is_marked,
        markers=[pieces.index(THIS_DEFENDANT), pieces.index(OTHER_DEFENDANT)],
        characters=[[alphabet[x] for x in piece] + [0] * (width - len(piece)) for piece in pieces],
    )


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
