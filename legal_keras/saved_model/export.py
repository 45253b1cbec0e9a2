"""Writes a graph as the next numbered version of a model, and checks it first."""

import errno
import shutil
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

from legal_keras.errors import ModelError, first_line
from legal_keras.saved_model.allowed_ops import unsupported_ops
from legal_keras.saved_model.session import (
    WARM_UP_FILE,
    SessionModel,
    read_meta_graph,
    version_folders,
)
from legal_keras.saved_model.signature import SIGNATURE, TASK_PREFIX

Batch = Mapping[str, tf.Tensor]
Signatures = Mapping[str, tuple[Any, Sequence[Batch]]]  # each name's graph and warm-up batches


def check_backend() -> None:
    """Raises a `ModelError` unless Keras runs on TensorFlow."""
    if keras.backend.backend() != "tensorflow":
        raise ModelError("an export needs KERAS_BACKEND=tensorflow; save, then export there")


def export_version(
    folder: Path,
    graph: Any,
    resources: Sequence[Any],
    warm_up: Sequence[Batch],
    task: str | None = None,
    *,
    others: Signatures | None = None,
) -> Path:
    """Exports `graph`. No numbered folder appears unless it is whole and has passed the checks.

    Args:
        folder: The model's folder, which holds its versions.
        graph: A concrete `tf.function`, from a dict of named tensors to another.
        resources: The lookup tables that it uses, or modules that hold them. Its variables are
            found.
        warm_up: Batches of inputs. The export is checked on them, and the server warms up on them.
        task: The name of the task whose graph it is, if any.
        others: Further signatures by name, each as a graph and its warm-up batches. They use no
            variables but those of `graph`.
    """
    checked = {SIGNATURE: (graph, warm_up), **(others or {})}
    signatures = {name: function for name, (function, _) in checked.items()}
    signatures |= {TASK_PREFIX + task: graph} if task else {}
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f".draft-{uuid.uuid4().hex[:8]}"  # servers look at integer names alone
    try:
        root = tf.Module()
        # Tracking the Keras model itself would write each weight twice, and miss its seed states.
        root.used_variables, root.resources = list(graph.variables), list(resources)
        options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
        tf.saved_model.save(root, str(draft), signatures=signatures, options=options)
        _check_ops(draft)
        _check_answers(draft, checked)
        _write_warm_up(draft, folder.name, checked)
        return _publish(draft, folder)
    except tf.errors.OpError as error:  # TensorFlow's own file errors, such as for a full disk
        cause = first_line(error.message.rpartition("; ")[2].partition(" [Op:")[0])
        raise ModelError(f"{folder}: not exported: {cause}") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _check_ops(draft: Path) -> None:
    if refused := unsupported_ops(read_meta_graph(draft)):
        raise ModelError(f"not exported: TensorFlow Serving cannot run {', '.join(refused)}")


def _check_answers(draft: Path, signatures: Signatures) -> None:
    try:
        model = SessionModel(draft)
        answers = [
            (graph, batch, model.run(signature, {name: x.numpy() for name, x in batch.items()}))
            for signature, (graph, batches) in signatures.items()
            for batch in batches
        ]
    except tf.errors.OpError as error:
        raise ModelError(f"not exported: it fails in a Session: {first_line(error)}") from error
    for graph, batch, served in answers:
        rows = next(iter(batch.values())).shape[0]
        for name, tensor in graph(batch).items():
            local = np.asarray(tensor)
            if local.shape[:1] != (rows,):
                raise ModelError(f"not exported: the output {name} has no batch dimension")
            if not _same(local, served[name]):
                raise ModelError(f"not exported: the output {name} differs in a Session")


def _same(local: Any, served: Any) -> bool:
    if local.dtype.kind == "f" and local.shape == served.shape:
        # Optimised graphs add in another order, so rounding grows with the size of the values.
        relative = max(1e-5, 10 * float(np.finfo(local.dtype).eps))
        tolerance = 1e-4 + relative * np.abs(local[np.isfinite(local)]).max(initial=0)
        return bool(np.allclose(local, served, rtol=0, atol=tolerance, equal_nan=True))
    return bool(np.array_equal(local, served))


def _write_warm_up(draft: Path, name: str, signatures: Signatures) -> None:
    requests = [(signature, x) for signature, (_, batches) in signatures.items() for x in batches]
    (draft / WARM_UP_FILE).parent.mkdir()
    with tf.io.TFRecordWriter(str(draft / WARM_UP_FILE)) as writer:
        for signature, batch in requests:
            log = prediction_log_pb2.PredictionLog()
            request = log.predict_log.request
            request.model_spec.name, request.model_spec.signature_name = name, signature
            for key, tensor in batch.items():
                request.inputs[key].CopyFrom(tf.make_tensor_proto(tensor.numpy(), tensor.dtype))
            writer.write(log.SerializeToString())


def _publish(draft: Path, folder: Path) -> Path:
    while True:
        version = folder / str(max(version_folders(folder), default=0) + 1)
        try:
            return draft.rename(version)
        except OSError as error:  # another export may have taken the number first
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
