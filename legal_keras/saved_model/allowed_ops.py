"""Which ops the stock TensorFlow Serving binary can run on a CPU."""

import re

import tensorflow as tf
from tensorflow.core.protobuf import meta_graph_pb2

# The kernels of tensorflow-text that the server links, less those it lacked before 2.20.
_TEXT_OPS = {
    "CaseFoldUTF8",
    "FastBertNormalize",
    "FastWordpieceTokenizeWithOffsets",
    "FindSourceOffsets",
    "NormalizeUTF8",
    "NormalizeUTF8WithOffsetsMap",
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


def refused_ops(meta_graph: meta_graph_pb2.MetaGraphDef) -> list[str]:
    """The ops of a graph that the server cannot run. A function that must be compiled is one."""
    library = meta_graph.graph_def.library.function
    nodes = [*meta_graph.graph_def.node, *(n for function in library for n in function.node_def)]
    functions = {function.signature.name for function in library}
    refused = {
        op
        for op in {node.op for node in nodes} - functions - _TEXT_OPS
        if not hasattr(tf.raw_ops, op) or _NEEDS_PYTHON_OR_A_DEVICE.search(op)
    }
    if any("_XlaMustCompile" in x.attr and x.attr["_XlaMustCompile"].b for x in (*nodes, *library)):
        refused.add("_XlaMustCompile (jit_compile=True)")
    return sorted(refused)
