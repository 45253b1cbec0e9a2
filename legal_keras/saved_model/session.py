"""Runs a SavedModel through a graph Session, as TensorFlow Serving does."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from tensorflow.core.protobuf import config_pb2, meta_graph_pb2, saved_model_pb2
from tensorflow_serving.apis import prediction_log_pb2

from legal_keras.errors import ModelError
from legal_keras.saved_model.allowed_ops import text_ops
from legal_keras.saved_model.interruption import ON_THIS_THREAD, Interrupter
from legal_keras.saved_model.signature import SIGNATURE
from legal_keras.saved_model.text_kernels import import_tensorflow_text

WARM_UP_FILE = Path("assets.extra", "tf_serving_warmup_requests")

# Only the loader of TensorFlow 1 runs a model as the server does, so its deprecation is no news.
tf.get_logger().addFilter(lambda record: "saved_model.loader_impl" not in record.getMessage())


def version_folders(folder: Path) -> dict[int, Path]:
    """Returns the versions in a model's folder, oldest first."""
    numbered = (child for child in folder.iterdir() if child.name.isdecimal() and child.is_dir())
    return dict(sorted((int(child.name), child) for child in numbered))


def read_meta_graph(path: Path) -> meta_graph_pb2.MetaGraphDef:
    """Returns an export's graph for serving, as it is on disk."""
    saved = saved_model_pb2.SavedModel.FromString((path / "saved_model.pb").read_bytes())
    for meta_graph in saved.meta_graphs:
        if list(meta_graph.meta_info_def.tags) == [tf.saved_model.SERVING]:
            return meta_graph
    raise ModelError(f"{path}: saved_model.pb has no graph for serving")


def _load_text_kernels(path: Path) -> None:
    """Loads tensorflow-text's kernels, which TensorFlow Serving links, if the export uses any."""
    try:
        ops = text_ops(read_meta_graph(path))
    except (OSError, DecodeError, ModelError):
        return  # TensorFlow's loader says what is wrong with the file.
    if ops:
        import_tensorflow_text(f"its op {ops[0]}")


class SessionModel:
    """One loaded version. It may be called from many threads, and is freed when none holds it."""

    def __init__(self, path: Path) -> None:
        _load_text_kernels(path)
        self._path = path
        self._callables: dict[str, Callable[..., list[Any]]] = {}
        # The server optimises its graphs, whatever options this process has set for its own.
        config = tf.compat.v1.ConfigProto(
            intra_op_parallelism_threads=tf.config.threading.get_intra_op_parallelism_threads(),
        )
        self._session = tf.compat.v1.Session(graph=tf.Graph(), config=config)
        with self._session.graph.as_default():
            meta_graph = tf.compat.v1.saved_model.load(
                self._session, [tf.saved_model.SERVING], str(path)
            )
            self.signatures = dict(meta_graph.signature_def)
            self._interrupter = Interrupter(self._session, self.signatures)

    def warm_up(self) -> None:
        """Runs the version's own warm-up requests, so that its first user does not wait."""
        path = self._path / WARM_UP_FILE
        for record in tf.data.TFRecordDataset(str(path)) if path.exists() else ():
            log = prediction_log_pb2.PredictionLog.FromString(record.numpy())
            if log.HasField("predict_log"):
                request = log.predict_log.request
                inputs = {name: tf.make_ndarray(x) for name, x in request.inputs.items()}
                self.run(request.model_spec.signature_name or SIGNATURE, inputs)

    def run(
        self,
        signature: str,
        inputs: Mapping[str, Any],
        outputs: Sequence[str] = (),
        abandoned: Future[None] | None = None,
    ) -> dict[str, NDArray[Any]]:
        """Returns the named outputs of a signature, or all of them.

        As on the stock server, the inputs' shapes are left for the ops to check. If `abandoned`
        gets its result meanwhile, the run stops early with a `tf.errors.OpError`.
        """
        definition = self.signatures[signature]
        arrays = [
            np.asarray(inputs[name], tf.as_dtype(tensor.dtype).as_numpy_dtype)
            for name, tensor in sorted(definition.inputs.items())
        ]
        if signature not in self._callables:
            self._callables[signature] = self._make_callable(signature)
        with self._interrupter.watch(abandoned or Future()) as guard_values:
            results = self._callables[signature](*arrays, *guard_values)
        values = dict(zip(sorted(definition.outputs), results, strict=True))
        return {name: values[name] for name in outputs or definition.outputs}

    def _make_callable(self, signature: str) -> Callable[..., list[Any]]:
        """Returns a function from the inputs to all the outputs, each in the order of its names."""
        definition = self.signatures[signature]
        inputs = [tensor.name for _, tensor in sorted(definition.inputs.items())]
        options = config_pb2.CallableOptions(
            feed=inputs + self._interrupter.feeds,
            fetch=[tensor.name for _, tensor in sorted(definition.outputs.items())],
            target=self._interrupter.targets[signature],
            run_options=ON_THIS_THREAD,
        )
        # `Session.run` checks shapes in Python. This goes straight to the session in C++.
        function: Callable[..., list[Any]] = self._session._make_callable_from_options(options)
        return function
