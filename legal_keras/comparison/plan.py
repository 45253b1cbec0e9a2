"""The experiments in the paper's tables, their published scores on Criminal-S, and its claims."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from legal_keras.errors import InputError
from legal_keras.tasks.charges.spec import Loss


class Row(NamedTuple):
    """One experiment, which is one row of a table.

    Attributes:
        title: The name that the report shows.
        architecture: The name of the architecture to train.
        paper: The paper's accuracy, macro precision, macro recall and macro F1, if it gives them.
        options: Extra arguments for `ChargePredictor.create`.
        loss: The loss, if it is not the architecture's own.
        ends_with_sgd: Whether SGD runs the last sixth of the epochs. Otherwise Adam runs them.
        branches_from: A row whose checkpoint, from before that last sixth, this row goes on from.
        is_deterministic: Whether every seed gives the same result, so that one run is enough.
    """

    title: str
    architecture: str
    paper: tuple[float, ...] = ()
    options: Mapping[str, Any] = {}
    loss: Loss | None = None
    ends_with_sgd: bool = False
    branches_from: str | None = None
    is_deterministic: bool = False


class Claim(NamedTuple):
    """A claim of the paper: that the row `better` scores above the row `worse` on `measure`.

    With `at_last_epoch`, the rows are scored as training left them, whichever epoch dev chose.
    """

    title: str
    better: str
    worse: str
    measure: str = "F1"
    at_last_epoch: bool = False


# The hyperparameter sweep of figure 4. The middle value of each is the paper's default.
SWEEP = {"num_capsules": (4, 8, 16), "capsule_dim": (8, 16, 32)}
_TITLES = {"num_capsules": "SAttCaps, {} capsules", "capsule_dim": "SAttCaps, capsules of size {}"}

ROWS = {
    "tfidf-svm-words": Row(
        "TF-IDF SVM, 2,000 words",
        "tfidf-svm",
        (85.8, 49.7, 41.9, 43.5),
        {"max_words": 2000},
        is_deterministic=True,
    ),
    "tfidf-svm": Row("TF-IDF SVM, character n-grams", "tfidf-svm", is_deterministic=True),
    "cnn": Row("CNN", "cnn", (91.9, 50.5, 44.9, 46.1)),
    "lstm": Row("LSTM", "lstm", (93.5, 59.4, 58.6, 57.3)),
    "cnn-capsule": Row("CNN-Capsule", "cnn-capsule", (93.3, 61.8, 61.0, 59.8)),
    "fact-law-attention": Row("Fact-Law Attention", "fact-law-attention", (92.8, 57.0, 53.9, 53.4)),
    "attribute-attentive": Row(
        "Attribute-Attentive", "attribute-attentive", (93.4, 66.7, 69.2, 64.9)
    ),
    "secaps": Row("SECaps", "secaps", (94.8, 71.3, 70.3, 69.4)),
    "sattcaps": Row("SAttCaps", "sattcaps", (95.1, 74.2, 72.4, 72.2), ends_with_sgd=True),
    "capsule-lstm": Row(
        "Capsule, LSTM", "capsule-lstm", (94.8, 68.7, 70.0, 68.3), ends_with_sgd=True
    ),
    "sattcaps-lstm": Row(
        "SAttCaps, LSTM", "sattcaps-lstm", (94.9, 71.0, 70.5, 69.8), ends_with_sgd=True
    ),
    "capsule-bilstm": Row(
        "Capsule, BiLSTM", "capsule-bilstm", (94.9, 70.4, 71.3, 69.6), ends_with_sgd=True
    ),
    "cross-entropy-adam": Row(
        "SAttCaps, cross-entropy and Adam",
        "sattcaps",
        (95.1, 72.4, 72.5, 71.3),
        loss="cross-entropy",
    ),
    "focal-adam": Row(
        "SAttCaps, focal loss and Adam",
        "sattcaps",
        (95.1, 72.6, 72.7, 71.5),
        branches_from="sattcaps",
    ),
    **{
        f"{option}-{size}": Row(
            _TITLES[option].format(size), "sattcaps", options={option: size}, ends_with_sgd=True
        )
        for option, sizes in SWEEP.items()
        for size in sizes[::2]
    },
}
# Table 2 compares the models.
TABLE_2 = [*ROWS][:9]
# Table 3 splits F1 by frequency band. These are the paper's values, with the rarest charges first.
TABLE_3 = {
    "attribute-attentive": (49.7, 60.0, 85.2),
    "secaps": (53.8, 65.5, 89.0),
    "sattcaps": (59.5, 67.8, 89.4),
}
# Table 4 has the ablations.
TABLE_4 = [*[*ROWS][9:14], "sattcaps"]
# These two rows share their first epochs, and then finish with SGD and with Adam.
FINISHES = ("sattcaps", "focal-adam")
CLAIMS = [
    Claim("Self-attentive routing beats plain routing", "sattcaps", "capsule-bilstm"),
    Claim("The focal loss beats cross-entropy", "focal-adam", "cross-entropy-adam"),
    Claim("The SGD finish helps", *FINISHES),
    Claim("The SGD finish helps, at the last epoch", *FINISHES, at_last_epoch=True),
    Claim("SAttCaps beats SECaps on rare charges", "sattcaps", "secaps", "F1, 10 or fewer"),
]


def runs(seeds: int, claim_seeds: int, only: Sequence[str] | None) -> list[tuple[str, int]]:
    """Returns the (row, seed) pairs to run. Every row runs once before any row runs twice.

    Args:
        seeds: The number of seeds for every row.
        claim_seeds: The number of seeds for the rows that a claim compares, if that is larger.
        only: The names of the rows to run, or None for all of them.
    """
    if unknown := sorted(set(only or ()) - set(ROWS)):
        raise InputError(f"{unknown[0]}: no such row; there are {', '.join(ROWS)}")
    claimed = {row for claim in CLAIMS for row in (claim.better, claim.worse)}
    return [
        (name, seed)
        for seed in range(max(seeds, claim_seeds))
        for name in only or ROWS
        if (seed < seeds or name in claimed) and not (seed and ROWS[name].is_deterministic)
    ]
