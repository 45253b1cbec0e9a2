"""Checks that the stock TensorFlow Serving binary can run all of a graph's ops on a CPU."""

import re

import tensorflow as tf
from tensorflow.core.framework import node_def_pb2
from tensorflow.core.protobuf import meta_graph_pb2

# The tensorflow-text ops that are linked into the server and need no data from ICU, the Unicode
# library.
_TEXT_OPS = {
    "FastBertNormalize",
    "FastWordpieceTokenizeWithOffsets",
    "RegexSplitWithOffsets",
    "SentencepieceDetokenizeOp",
    "SentencepieceIdToStringOp",
    "SentencepieceOp",
    "SentencepieceStringToIdOp",
    "SentencepieceTokenizeOp",
    "SentencepieceTokenizeWithOffsetsOp",
    "SentencepieceVocabSizeOp",
    "TFText>FastSentencepieceDetokenize",
    "TFText>FastSentencepieceTokenize",
    "TFText>FastWordpieceDetokenize",
    "TFText>NgramsStringJoin",
    "TFText>WhitespaceTokenizeWithOffsetsV2",
    "UnicodeScriptTokenizeWithOffsets",
    "WhitespaceTokenizeWithOffsets",
    "WordpieceTokenizeWithOffsets",
}
_NEEDS_PYTHON_OR_A_DEVICE = re.compile("PyFunc|Cudnn|Xla|TPU|Nccl")

# The server links ICU without its data files. Case mapping, character properties and the UTF-8
# converter are compiled into ICU itself, so StringLower, UnicodeScript and the like still work.
_NEEDS_ICU_DATA = {
    "CaseFoldUTF8",
    "FindSourceOffsets",  # It reads the output of NormalizeUTF8WithOffsetsMap.
    "NormalizeUTF8",
    "NormalizeUTF8WithOffsetsMap",
}
_DECODERS = {"UnicodeDecode", "UnicodeDecodeWithOffsets", "UnicodeTranscode"}
_UTF8_NAMES = {"UTF-8", "UTF8"}

# The ops and attributes that our required TensorFlow has, but the server's older TensorFlow lacks.
# `make stock` checks both lists.
NEWER_OPS = {"DecodeJxl"}
NEWER_ATTRIBUTES = {
    "BatchFunction": {
        "enable_batching_task_lazy_cancellation",
        "enable_priority_aware_batch_scheduler",
        "enable_priority_aware_batch_scheduler_resplit",
        "num_warmup_batch_threads",
        "per_criticality_batch_timeout_micros",
    },
    "TensorListGetItem": {"Tshape"},
}


def unsupported_ops(meta_graph: meta_graph_pb2.MetaGraphDef) -> list[str]:
    """Returns a sorted description of each op in the graph that the server cannot run.

    A function that must be compiled with XLA is reported too.
    """
    library, nodes = meta_graph.graph_def.library.function, _nodes(meta_graph)
    functions = {function.signature.name for function in library}
    reasons = (_unsupported_reason(node) for node in nodes if node.op not in functions)
    refused = {reason for reason in reasons if reason}
    if any("_XlaMustCompile" in x.attr and x.attr["_XlaMustCompile"].b for x in (*nodes, *library)):
        refused.add("_XlaMustCompile (jit_compile=True)")
    return sorted(refused)


def text_ops(meta_graph: meta_graph_pb2.MetaGraphDef) -> list[str]:
    """Returns the sorted names of the graph's ops that come from tensorflow-text."""
    return sorted({node.op for node in _nodes(meta_graph)} & (_TEXT_OPS | _NEEDS_ICU_DATA))


def _nodes(meta_graph: meta_graph_pb2.MetaGraphDef) -> list[node_def_pb2.NodeDef]:
    """Returns the nodes of the graph and of its functions."""
    library = meta_graph.graph_def.library.function
    return [*meta_graph.graph_def.node, *(n for function in library for n in function.node_def)]


def _unsupported_reason(node: node_def_pb2.NodeDef) -> str | None:
    """Returns None if the server can run a node, and otherwise its op with any explanation."""
    op = str(node.op)
    if op in _NEEDS_ICU_DATA:
        return f"{op} (it lacks ICU's data; legal_keras.text.unicode does the same without)"
    if (
        op in _DECODERS
        and (name := node.attr["input_encoding"].s.decode().upper()) not in _UTF8_NAMES
    ):
        return f"{op} from {name} (it lacks ICU's data for most encodings; use UTF-8)"
    if op in NEWER_OPS:
        return f"{op} (its TensorFlow is older than this op)"
    # A SavedModel leaves out an attribute that has its default value.
    if newer := sorted(name for name in NEWER_ATTRIBUTES.get(op, ()) if name in node.attr):
        return f"{op} with {newer[0]} (its TensorFlow is older than this attribute)"
    is_linked = op in _TEXT_OPS or hasattr(tf.raw_ops, op)
    return None if is_linked and not _NEEDS_PYTHON_OR_A_DEVICE.search(op) else op
