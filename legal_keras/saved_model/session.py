"""Runs a SavedModel through a graph Session, as TensorFlow Serving does."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf
import tensorflow_text  # noqa: F401  # its kernels, which TensorFlow Serving links
from numpy.typing import NDArray
from tensorflow.core.protobuf import meta_graph_pb2, saved_model_pb2
from tensorflow_serving.apis import prediction_log_pb2

from legal_keras.errors import ModelError
from legal_keras.saved_model.signature import SIGNATURE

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


class SessionModel:
    """One loaded version. It may be called from many threads, and is freed when none holds it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        # The server optimises its graphs, whatever options this process has set for its own.
        config = tf.compat.v1.ConfigProto(
            intra_op_parallelism_threads=tf.config.threading.get_intra_op_parallelism_threads(),
            inter_op_parallelism_threads=tf.config.threading.get_inter_op_parallelism_threads(),
        )
        self._session = tf.compat.v1.Session(graph=tf.Graph(), config=config)
        with self._session.graph.as_default():
            meta_graph = tf.compat.v1.saved_model.load(
                self._session, [tf.saved_model.SERVING], str(path)
            )
        self.signatures = dict(meta_graph.signature_def)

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
        self, signature: str, inputs: Mapping[str, Any], outputs: Sequence[str] = ()
    ) -> dict[str, NDArray[Any]]:
        """Returns the named outputs of a signature, or all of them."""
        definition = self.signatures[signature]
        fetches = {name: definition.outputs[name].name for name in outputs or definition.outputs}
        feeds = {definition.inputs[name].name: values for name, values in inputs.items()}
        return dict(self._session.run(fetches, feeds))
