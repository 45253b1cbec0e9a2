import numpy as np
import pytest
import tensorflow as tf
import tensorflow_text as tf_text
from tensorflow_serving.apis import prediction_log_pb2

from legal_keras.errors import ModelError
from legal_keras.saved_model import export
from legal_keras.saved_model.allowed_ops import unsupported_ops
from legal_keras.saved_model.session import SessionModel, read_meta_graph

from ..samples import AWKWARD, spans
from .support import export_toy


def test_the_signature(exported):
    signature = read_meta_graph(exported).signature_def["serving_default"]

    def described(tensors):
        return {k: (tf.as_dtype(v.dtype), len(v.tensor_shape.dim)) for k, v in tensors.items()}

    assert described(signature.inputs) == {"text": (tf.string, 1)}
    assert described(signature.outputs) == {
        **dict.fromkeys(["starts", "ends"], (tf.int32, 2)),
        **dict.fromkeys(["labels", "texts"], (tf.string, 2)),
        "scores": (tf.float32, 2),
        "count": (tf.int32, 1),
    }


def test_tensorflows_own_loaders_give_the_local_answer(exported, preset):
    want = spans(preset.predict([AWKWARD])[0])
    config = tf.compat.v1.ConfigProto()  # which has the graph optimiser on
    with tf.Graph().as_default(), tf.compat.v1.Session(config=config) as session:
        meta_graph = tf.compat.v1.saved_model.load(session, ["serve"], str(exported))
        signature = meta_graph.signature_def["serving_default"]
        fetches = {name: tensor.name for name, tensor in signature.outputs.items()}
        in_session = session.run(fetches, {signature.inputs["text"].name: [AWKWARD, ""]})
    loaded = tf.saved_model.load(str(exported))
    in_python = loaded.signatures["serving_default"](text=tf.constant([AWKWARD, ""]))
    for outputs in (in_session, in_python):
        assert np.array(outputs["count"]).tolist() == [len(want), 0]
        texts = [text.decode() for text in np.array(outputs["texts"])[0]]
        assert texts == [AWKWARD[start:end] for start, end, _ in want]


def test_an_export_runs_with_the_graph_optimiser_even_if_this_process_has_it_off(tmp_path):
    assert tf.config.optimizer.get_experimental_options()["disable_meta_optimizer"]
    model = SessionModel(export_toy(tmp_path, lambda x: x + x + x))
    signature, metadata = model.signatures["serving_default"], tf.compat.v1.RunMetadata()
    model._session.run(
        signature.outputs["length"].name,
        {signature.inputs["text"].name: ["a"]},
        tf.compat.v1.RunOptions(output_partition_graphs=True),
        metadata,
    )
    ops = {node.op for graph in metadata.partition_graphs for node in graph.node}
    assert "StringLength" in ops  # the optimiser has inlined the function that the signature calls


def test_each_weight_is_written_once(exported, preset):
    size = sum(file.stat().st_size for file in exported.rglob("*") if file.is_file())
    assert size <= 1.2 * sum(weight.nbytes for weight in preset.model.get_weights())


def test_the_warm_up_requests_run(exported):
    model = SessionModel(exported)
    records = list(tf.data.TFRecordDataset(str(exported / export.WARM_UP_FILE)))
    assert 0 < len(records) <= 1000
    for record in records:
        request = prediction_log_pb2.PredictionLog.FromString(record.numpy()).predict_log.request
        texts = tf.make_ndarray(request.inputs["text"])
        assert model.run(request.model_spec.signature_name, {"text": texts})["count"].any()


def test_versions_count_up_past_gaps(tmp_path):
    assert export_toy(tmp_path).name == "1"
    (tmp_path / "1").rename(tmp_path / "9")
    assert [export_toy(tmp_path).name for _ in range(2)] == ["10", "11"]


def test_an_interrupted_export_leaves_nothing(tmp_path, monkeypatch):
    export_toy(tmp_path)

    def interrupt(*_):
        assert [p.name for p in tmp_path.iterdir() if p.name.isdigit()] == ["1"]
        raise KeyboardInterrupt

    monkeypatch.setattr(export, "_write_warm_up", interrupt)
    with pytest.raises(KeyboardInterrupt):
        export_toy(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["1"]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda x: tf.numpy_function(np.negative, [x], tf.float32), "cannot run PyFunc"),
        (tf.function(lambda x: x + 1, jit_compile=True, autograph=False), "jit_compile"),
        (tf.reduce_sum, "no batch dimension"),
        (lambda x: x + tf.cast(tf.timestamp() * 1e3 % 97, tf.float32), "differs in a Session"),
    ],
)
def test_what_would_not_serve_is_refused(step, message, tmp_path):
    with pytest.raises(ModelError, match=message):
        export_toy(tmp_path, step)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (tf_text.case_fold_utf8, "CaseFoldUTF8 .it lacks ICU's data"),
        (tf_text.normalize_utf8, "NormalizeUTF8 .it lacks ICU's data"),
        (lambda x: tf_text.normalize_utf8_with_offsets_map(x)[0], "WithOffsetsMap .it lacks ICU"),
        (lambda x: tf.strings.unicode_transcode(x, "GBK", "UTF-8"), "UnicodeTranscode from GBK"),
    ],
)
def test_what_needs_icus_data_is_refused(step, message, tmp_path):
    with pytest.raises(ModelError, match=message):
        export_toy(tmp_path, lambda x: tf.strings.to_number(step(tf.as_string(x))))
    assert not any(tmp_path.iterdir())


def test_what_is_newer_than_the_server_is_named(exported):
    meta_graph = read_meta_graph(exported)
    meta_graph.graph_def.node.add(op="DecodeJxl")
    meta_graph.graph_def.node.add(op="TensorListGetItem", attr={"Tshape": {"type": "DT_INT64"}})
    named = [refusal.split(" (")[0] for refusal in unsupported_ops(meta_graph)]
    assert named == ["DecodeJxl", "TensorListGetItem with Tshape"]


def test_device_and_unlinked_ops_are_named(exported):
    meta_graph = read_meta_graph(exported)
    for op in ("CudnnRNNV3", "RegexSplitWithOffsets", "Addons>GatherTree"):
        meta_graph.graph_def.library.function[0].node_def.add(op=op)
    assert unsupported_ops(meta_graph) == ["Addons>GatherTree", "CudnnRNNV3"]
