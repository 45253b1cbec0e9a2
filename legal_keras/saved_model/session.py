"""Runs a SavedModel through a graph Session, as TensorFlow Serving does."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf
import tensorflow_text  # noqa: F401  # its kernels, which TensorFlow Serving links
from numpy.typing import NDArray
from tensorflow.core.protobuf import meta_graph_pb2, saved_model_pb2
from tensorflow_serving.apis import prediction_log_pb2

from legal_keras.data.signature import SIGNATURE
from legal_keras.errors import ModelError

WARM_UP_FILE = Path("assets.extra", "tf_serving_warmup_requests")
_INIT_OP = "__saved_model_init_op"


def version_folders(folder: Path) -> dict[int, Path]:
    """The versions in a model's folder, oldest first."""
    numbered = (child for child in folder.iterdir() if child.name.isdecimal() and child.is_dir())
    return dict(sorted((int(child.name), child) for child in numbered))


def read_meta_graph(path: Path) -> meta_graph_pb2.MetaGraphDef:
    saved = saved_model_pb2.SavedModel.FromString((path / "saved_model.pb").read_bytes())
    for meta_graph in saved.meta_graphs:
        if list(meta_graph.meta_info_def.tags) == [tf.saved_model.SERVING]:
            return meta_graph
    raise ModelError(f"{path}: saved_model.pb has no graph for serving")


class SessionModel:
    """One loaded version. It may be called from many threads, and is freed when none holds it."""

    def __init__(self, path: Path) -> None:
        self._path, meta_graph = path, read_meta_graph(path)
        self.signatures = dict(meta_graph.signature_def)
        with tf.Graph().as_default() as graph:
            tf.import_graph_def(meta_graph.graph_def, name="")
        # The server optimises its graphs, whatever options this process has set for its own.
        config = tf.compat.v1.ConfigProto(
            intra_op_parallelism_threads=tf.config.threading.get_intra_op_parallelism_threads(),
            inter_op_parallelism_threads=tf.config.threading.get_inter_op_parallelism_threads(),
        )
        self._session = tf.compat.v1.Session(graph=graph, config=config)

        # The server's own steps: restore the variables, then fill the tables.
        assets = {
            asset.tensor_info.name: str(path / "assets" / asset.filename)
            for asset in meta_graph.asset_file_def
        }
        saver, variables = meta_graph.saver_def, str(path / "variables" / "variables")
        if saver.restore_op_name:
            self._session.run(
                saver.restore_op_name, assets | {saver.filename_tensor_name: variables}
            )
        if _INIT_OP in self.signatures:
            self._session.run(self.signatures[_INIT_OP].outputs[_INIT_OP].name, assets)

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
        """The named outputs of a signature, or all of them."""
        definition = self.signatures[signature]
        fetches = {name: definition.outputs[name].name for name in outputs or definition.outputs}
        feeds = {definition.inputs[name].name: values for name, values in inputs.items()}
        return dict(self._session.run(fetches, feeds))
