"""The rows of the paper's tables, its figures for them on Criminal-S, and its claims."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from legal_keras.errors import InputError


class Row(NamedTuple):
    title: str
    architecture: str
    paper: tuple[float, ...] = ()  # accuracy, and macro precision, recall and F1
    options: Mapping[str, Any] = {}  # of `create`
    recipe: Mapping[str, Any] = {}  # of `fit`
    is_deterministic: bool = False  # so that a second seed would give the same


class Claim(NamedTuple):
    title: str
    better: str
    worse: str
    measure: str = "F1"


SWEEP = {"num_capsules": (4, 8, 16), "capsule_dim": (8, 16, 32)}  # the middle ones are the paper's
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
    "sattcaps": Row("SAttCaps", "sattcaps", (95.1, 74.2, 72.4, 72.2)),
    "capsule-lstm": Row("Capsule, LSTM", "capsule-lstm", (94.8, 68.7, 70.0, 68.3)),
    "sattcaps-lstm": Row("SAttCaps, LSTM", "sattcaps-lstm", (94.9, 71.0, 70.5, 69.8)),
    "capsule-bilstm": Row("Capsule, BiLSTM", "capsule-bilstm", (94.9, 70.4, 71.3, 69.6)),
    "cross-entropy-adam": Row(
        "SAttCaps, cross-entropy and Adam",
        "sattcaps",
        (95.1, 72.4, 72.5, 71.3),
        recipe={"loss": "cross-entropy", "optimizer": "adam"},
    ),
    "focal-adam": Row(
        "SAttCaps, focal loss and Adam",
        "sattcaps",
        (95.1, 72.6, 72.7, 71.5),
        recipe={"optimizer": "adam"},
    ),
    **{
        f"{option}-{size}": Row(_TITLES[option].format(size), "sattcaps", options={option: size})
        for option, sizes in SWEEP.items()
        for size in sizes[::2]
    },
}
TABLE_2 = [*ROWS][:9]
TABLE_3 = {  # with the paper's F1 in each band
    "attribute-attentive": (49.7, 60.0, 85.2),
    "secaps": (53.8, 65.5, 89.0),
    "sattcaps": (59.5, 67.8, 89.4),
}
TABLE_4 = [*[*ROWS][9:14], "sattcaps"]
CLAIMS = [
    Claim("Self-attentive routing beats plain routing", "sattcaps", "capsule-bilstm"),
    Claim("The focal loss beats cross-entropy", "focal-adam", "cross-entropy-adam"),
    Claim("The SGD finish helps", "sattcaps", "focal-adam"),
    Claim("SAttCaps beats SECaps on rare charges", "sattcaps", "secaps", "F1, 10 or fewer"),
]


def runs(seeds: int, claim_seeds: int, only: Sequence[str] | None) -> list[tuple[str, int]]:
    """Each row and seed. Every row is run once before any is run twice."""
    if unknown := sorted(set(only or ()) - set(ROWS)):
        raise InputError(f"{unknown[0]}: no such row; there are {', '.join(ROWS)}")
    claimed = {row for claim in CLAIMS for row in (claim.better, claim.worse)}
    return [
        (name, seed)
        for seed in range(max(seeds, claim_seeds))
        for name in only or ROWS
        if (seed < seeds or name in claimed) and not (seed and ROWS[name].is_deterministic)
    ]
