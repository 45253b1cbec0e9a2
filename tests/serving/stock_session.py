"""Runs an export in the stock server's version of TensorFlow, for `stock_exports.py`.

    python stock_session.py describe REPORT
    python stock_session.py run REPORT EXPORT REQUESTS

It writes JSON to REPORT. REQUESTS is a JSON list of signatures, each with its inputs. Nothing of
legal-keras is imported, and the export is opened by TensorFlow's own loader, with the graph
optimiser on.
"""

import json
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf
import tensorflow_text
from tensorflow_serving.apis import prediction_log_pb2


def attributes_of(op):
    return [attribute.name for attribute in tf.Graph().op_def_for_type(op).attr]


def describe():
    return {
        "tensorflow": tf.__version__,
        "tensorflow_text": tensorflow_text.__version__,
        "ops": {op: attributes_of(op) for op in dir(tf.raw_ops) if op[0].isupper()},
    }


def unknown_attributes(graph):
    """TensorFlow would only log these, and then ignore them."""
    functions = {function.signature.name for function in graph.library.function}
    nodes = [*graph.node, *(node for x in graph.library.function for node in x.node_def)]
    used = {(node.op, name) for node in nodes if node.op not in functions for name in node.attr}
    return sorted(
        f"{op}.{name}" for op, name in used if name[0] != "_" and name not in attributes_of(op)
    )


def warm_up_requests(export):
    records = tf.data.TFRecordDataset(f"{export}/assets.extra/tf_serving_warmup_requests")
    logs = (prediction_log_pb2.PredictionLog.FromString(record.numpy()) for record in records)
    return [log.predict_log.request for log in logs]


def encoded(strings):
    return np.array([string.encode() for string in strings], object)


def run(export, requests):
    warm_up = warm_up_requests(export)
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        meta_graph = tf.compat.v1.saved_model.load(session, ["serve"], export)

        def predict(signature_name, inputs):
            signature = meta_graph.signature_def[signature_name]
            feeds = {signature.inputs[name].name: values for name, values in inputs.items()}
            return session.run({name: x.name for name, x in signature.outputs.items()}, feeds)

        for request in warm_up:
            inputs = {name: tf.make_ndarray(x) for name, x in request.inputs.items()}
            predict(request.model_spec.signature_name, inputs)
        replies = [
            predict(signature, {name: encoded(strings) for name, strings in inputs.items()})
            for signature, inputs in json.loads(Path(requests).read_text())
        ]
    return {
        "unknown_attributes": unknown_attributes(meta_graph.graph_def),
        "warmed_up": sorted({request.model_spec.signature_name for request in warm_up}),
        "replies": [{name: x.tolist() for name, x in reply.items()} for reply in replies],
    }


if __name__ == "__main__":
    command, report, *arguments = sys.argv[1:]
    result = {"describe": describe, "run": run}[command](*arguments)
    Path(report).write_text(json.dumps(result, default=bytes.decode))
