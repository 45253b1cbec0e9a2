"""A tagger's answers: from cached features, and on disk with their scores."""

import json
from collections.abc import Iterable
from pathlib import Path

import legal_keras as lk
from legal_keras.data.files import atomic_write
from legal_keras.tasks.entities.training import predict_from_cache


def cached_answers(
    tagger: lk.EntityTagger | lk.EntityEnsemble, documents: list[lk.Document], cache: Path
) -> list[lk.Document]:
    """As `predict`, with any frozen backbone's outputs kept in `cache` for the next head."""
    if isinstance(tagger, lk.EntityTagger) and (features := tagger._cache(cache)):
        return predict_from_cache(tagger._pipeline, tagger.labels, documents, features)(documents)
    return tagger.predict(documents)


def write_answers(path: Path, documents: Iterable[lk.Document]) -> None:
    with atomic_write(path) as draft:
        draft.write_text("".join(f"{json.dumps(x.to_dict())}\n" for x in documents))


def read_answers(path: Path) -> list[lk.Document]:
    rows = map(json.loads, path.read_text().splitlines())
    return [lk.Document(x["text"], [lk.Entity(**e) for e in x["entities"]], x["id"]) for x in rows]
