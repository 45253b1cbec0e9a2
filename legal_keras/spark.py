"""Applies a model to the text column of a Spark DataFrame. It needs the extra `spark`.

Every worker needs this package. A saved folder need only be on the driver, which sends it.
"""

import hashlib
import io
import os
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from legal_keras import presets
from legal_keras.briefs import DEFAULT_SUMMARY_WORDS, check_summary_words, make_briefs
from legal_keras.briefs.language import check_english
from legal_keras.data.cases import DEFAULT_TOP_K
from legal_keras.data.defendants import validate_names, with_defendants
from legal_keras.data.fields import defendant_keys, record_defendants
from legal_keras.data.files import PathLike
from legal_keras.data.records import Document, check_length
from legal_keras.errors import InputError, ModelError
from legal_keras.saved_model.signature import DEFENDANTS, request_batches
from legal_keras.saving.access import Allow, allowed, allowing
from legal_keras.saving.manifest import model_files
from legal_keras.tasks.entities.spec import ENTITIES

try:
    import pyarrow
    from pyspark.sql import DataFrame, types
    from pyspark.sql.pandas.types import to_arrow_type
except ImportError as error:
    raise ImportError("legal_keras.spark needs Spark: pip install '.[spark]' in a clone") from error

__all__ = ["brief", "predict"]

_DEFAULT_MODEL = str(ENTITIES.default_model)
_SENT_FOLDER = "saved-model"  # in the archive that a worker gets
_GIVEN_DEFENDANTS = "given_defendants"
_ITEM = "name: string, mentions: array<array<int>>"
_ITEMS = f"array<struct<{_ITEM}>>"
_SPAN = "start: int, end: int"
_PROVISION = f"{_ITEM}, heading: string, counterparts: array<struct<statute: string, name: string>>"
_PRECEDENT = f"{_ITEM}, citations: array<string>, key: string, treatment: struct<{_ITEM}>"
_BRIEF_COLUMNS = {
    "title": "string",
    "citations": _ITEMS,
    **dict.fromkeys(["date", "outcome"], f"struct<{_ITEM}>"),
    **dict.fromkeys(
        ["issues", "holding", "summary"], f"array<struct<{_SPAN}, text: string, role: string>>"
    ),
    "sentences": f"array<struct<{_SPAN}, label: string>>",
    "court": f"struct<{_ITEM}>",
    **dict.fromkeys(["case_numbers", "judges", "petitioners", "respondents"], _ITEMS),
    **dict.fromkeys(["lawyers", "witnesses"], _ITEMS),
    "statutes": f"array<struct<{_ITEM}, provisions: array<struct<{_PROVISION}>>>>",
    "unpaired_provisions": _ITEMS,
    "precedents": f"array<struct<{_PRECEDENT}>>",
}

Job = Callable[[Any, list[Document]], list[Any]]  # gives a model's answers, each as a mapping

_opened: dict[str, Any] = {}  # in a worker, which Spark keeps from one task to the next


def predict(
    frame: DataFrame,
    model: PathLike = _DEFAULT_MODEL,
    *,
    column: str = "text",
    defendants: str | None = None,
    top_k: int = DEFAULT_TOP_K,
    allow: Allow = (),
    **options: Any,
) -> DataFrame:
    """Adds the columns of the model's task, and `error`, which is null unless the row is bad.

    A tagger adds `entities`. A charge model adds `charges`, `ranking`, `defendants`, `reason` and
    `verdict`. If the frame has a column `defendants`, that becomes `given_defendants`. If it has
    one such as `verdict`, the model's goes in `predicted_verdict`.

    Args:
        frame: Its other columns are kept.
        model: A preset's name, or a saved folder.
        column: The column that holds the texts.
        defendants: For a charge model, the column that holds the defendants' names: as an array of
            strings or of structs with a `name`, or in one string. By default it is found as in a
            file, by a name such as `defendants`, 被告人 or `meta.criminals`.
        top_k: The length of a ranking, for a task that gives one.
        allow: The hub names and the paths that a saved folder may use, as for `legal_keras.load`.
        **options: Any other arguments of the model's `predict`.
    """
    with allowing(allow):
        task = presets.task_of(model)
        if not task.spark_columns:
            raise ModelError(f"{model}: the spec of the task {task.name} has no spark_columns")
        sources: dict[str, str] = {}
        if task.reads_defendants:
            frame, sources = _find_defendants(frame, defendants)
        elif defendants is not None:
            raise TypeError(f"A model that predicts {task.name} takes no defendants.")
        # The first column keeps its name, so that a frame's own labels never pass for the answer.
        first, *others = task.spark_columns
        names = {first: first} | _free_names(others, frame, "predicted_")
        job = partial(_predictions, names=names, **task.applicable(top_k=top_k), **options)
        columns = {names[key]: kind for key, kind in task.spark_columns.items()}
        return _add_columns(frame, column, model, job, columns, task.max_characters, sources)


def brief(
    frame: DataFrame,
    model: PathLike = _DEFAULT_MODEL,
    *,
    column: str = "text",
    summary_words: int = DEFAULT_SUMMARY_WORDS,
    allow: Allow = (),
) -> DataFrame:
    """Adds a column for each part of a brief, and `error`, which is null unless the row is bad.

    If the frame has a column of a part's name, such as `date`, that part goes in `brief_date`.

    Args:
        frame: Its other columns are kept.
        model: The entity model, as a preset's name or a saved folder.
        column: The column that holds the judgments, in English.
        summary_words: The most words that a summary may have.
        allow: The hub names and the paths that a saved folder may use, as for `legal_keras.load`.
    """
    check_summary_words(summary_words)
    with allowing(allow):
        if (task := presets.task_of(model)) is not ENTITIES:
            raise ModelError(
                f"{model}: a brief needs a model that predicts entities, not {task.name}"
            )
        names = _free_names(_BRIEF_COLUMNS, frame, "brief_")
        job = partial(_briefs, names=names, summary_words=summary_words)
        columns = {names[part]: kind for part, kind in _BRIEF_COLUMNS.items()}
        return _add_columns(frame, column, model, job, columns, task.max_characters, {})


def _free_names(wanted: Iterable[str], frame: DataFrame, prefix: str) -> dict[str, str]:
    """Maps each new column to its name, which has a prefix if the frame has such a column."""
    taken = {name.lower() for name in frame.columns}
    return {name: prefix + name if name in taken else name for name in wanted}


def _find_defendants(frame: DataFrame, column: str | None) -> tuple[DataFrame, dict[str, str]]:
    """Frees the name `defendants` for the answer, and finds the columns that may name defendants.

    Each of those is returned under the key that it would have in a row of JSON.
    """
    if column is None:
        sources = {name.lower(): name for name in defendant_keys(frame.columns)}
    elif column in frame.columns:
        sources = {DEFENDANTS: column}
    else:
        raise InputError(f"expected a column of names called {column!r}, got {frame.columns}")
    renamed = {name: _GIVEN_DEFENDANTS for name in frame.columns if name.lower() == DEFENDANTS}
    if renamed and _GIVEN_DEFENDANTS in map(str.lower, frame.columns):
        raise InputError(f"the DataFrame has the column {_GIVEN_DEFENDANTS} already; drop it")
    return frame.withColumnsRenamed(renamed), {x: renamed.get(y, y) for x, y in sources.items()}


def _briefs(
    model: Any, documents: list[Document], names: Mapping[str, str], summary_words: int
) -> list[Any]:
    rows: dict[Any, Any] = {}
    for document in documents:
        try:
            check_english(document.text, "the text")
        except InputError as error:
            rows[document.id] = {"error": str(error)}
    if english := [document for document in documents if document.id not in rows]:
        for found in make_briefs(model, english, summary_words):
            rows[found["id"]] = {names[part]: x for part, x in found.items() if part in names}
    return [rows[document.id] for document in documents]


def _predictions(
    model: Any, documents: list[Document], names: Mapping[str, str], **options: Any
) -> list[Any]:
    answers = (answer.to_dict() for answer in model.predict(documents, **options))
    return [{name: answer.get(key) for key, name in names.items()} for answer in answers]


def _add_columns(
    frame: DataFrame,
    column: str,
    model: PathLike,
    job: Job,
    columns: Mapping[str, str],
    limit: int,
    defendant_columns: Mapping[str, str],
) -> DataFrame:
    if dict(frame.dtypes).get(column) != "string":
        raise InputError(f"expected a string column named {column!r}, got {frame.dtypes}")
    columns = {**columns, "error": "string"}
    if taken := sorted(set(columns) & {name.lower() for name in frame.columns}):
        raise InputError(f"the DataFrame has the columns {taken} already; rename or drop them")
    added = [types.StructField(x, types.DataType.fromDDL(kind)) for x, kind in columns.items()]
    kinds = {field.name: to_arrow_type(field.dataType) for field in added}
    name, sent, allow = str(model), None, allowed()
    if not (isinstance(model, str) and model in presets.PRESETS):
        archive = _zipped(presets.locate(model))
        name = hashlib.sha256(archive).hexdigest()
        sent = frame.sparkSession.sparkContext.broadcast(archive)

    def on_a_worker(tables: Iterator[Any]) -> Iterator[Any]:
        for table in tables:
            run = partial(job, _open(name, sent, allow))
            texts = table.column(column).cast("large_binary").to_pylist()
            rows = _rows(
                texts, {x: table.column(y) for x, y in defendant_columns.items()}, run, limit
            )
            for key, kind in kinds.items():
                table = table.append_column(key, pyarrow.array([x.get(key) for x in rows], kind))
            yield table

    return frame.mapInArrow(on_a_worker, types.StructType([*frame.schema, *added]))


def _rows(
    texts: list[bytes | None],
    defendant_columns: Mapping[str, Any],
    run: Callable[[list[Document]], list[Any]],
    limit: int,
) -> list[Any]:
    rows: dict[Any, Any] = {}
    documents = []
    for index, data in enumerate(texts):
        try:
            if data is None:
                raise InputError("the text is null")
            check_length(len(text := data.decode()), "the text", limit)  # Spark checks no encoding
            record = {key: values[index].as_py() for key, values in defendant_columns.items()}
            names = validate_names(record_defendants(record), "the defendants")
            documents.append(with_defendants(Document(text, id=index), names))
        except (InputError, UnicodeDecodeError) as error:
            rows[index] = {"error": str(error)}
    for batch in request_batches(documents):
        rows |= {x.id: answer for x, answer in zip(batch, run(batch), strict=True)}
    return [rows[index] for index in range(len(texts))]


def _zipped(folder: Path) -> bytes:
    """Zips a folder to the same bytes each time, so that a worker knows one that it has opened."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for file in model_files(folder):
            # A member beside the folder, "../name", lies beside it in the archive too.
            name = os.path.normpath(Path(_SENT_FOLDER, file.relative_to(folder)))
            archive.writestr(zipfile.ZipInfo(name), file.read_bytes())
    return buffer.getvalue()


def _open(name: str, sent: Any, allow: list[str]) -> Any:
    if name not in _opened and sent is None:
        _opened[name] = presets.load(name)
    elif name not in _opened:
        with tempfile.TemporaryDirectory() as scratch:
            zipfile.ZipFile(io.BytesIO(sent.value)).extractall(scratch)
            folder = Path(scratch, _SENT_FOLDER)
            members_beside = sorted(set(Path(scratch).iterdir()) - {folder})
            _opened[name] = presets.load(folder, allow=[*allow, *members_beside])
    return _opened[name]
