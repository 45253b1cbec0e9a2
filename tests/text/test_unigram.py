"""Compares the tokeniser in core ops with the `sentencepiece` library."""

import itertools

import sentencepiece
import tensorflow as tf
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sentencepiece import sentencepiece_model_pb2

from legal_keras.text import unigram
from legal_keras.text.unigram import UnigramTokenizer

# Whole scores add up without rounding, and often tie.
PIECES = st.dictionaries(
    st.text("ab窃𠀀▁", min_size=1, max_size=4), st.integers(-4, -1), min_size=1, max_size=12
)
TEXTS = st.lists(st.text("aab窃𠀀 ?", max_size=16), max_size=6)


def sentencepiece_model(pieces):
    model = sentencepiece_model_pb2.ModelProto(
        pieces=[
            {"piece": "<PAD>", "type": "CONTROL"},
            {"piece": "<UNK>", "type": "UNKNOWN"},
            *({"piece": piece, "score": score} for piece, score in pieces),
        ],
        normalizer_spec={"add_dummy_prefix": False, "remove_extra_whitespaces": False},
    )
    return sentencepiece.SentencePieceProcessor(model_proto=model.SerializeToString())


def assert_same_as_sentencepiece(pieces, texts, wrap=lambda function: function):
    tokenizer, reference = UnigramTokenizer(pieces), sentencepiece_model(pieces)
    split = wrap(lambda x: tokenizer(tf.strings.unicode_decode(x, "UTF-8")))
    ids, starts, ends = (part.to_list() for part in split(tf.constant(texts, tf.string)))
    assert ids == [reference.encode(text) for text in texts]
    for text, own_starts, own_ends in zip(texts, starts, ends, strict=True):
        bounds = [0, *itertools.accumulate(map(len, reference.encode(text, out_type=str)))]
        assert (own_starts, own_ends) == (bounds[:-1], bounds[1:])


@settings(max_examples=60)
@given(PIECES, TEXTS)
@example({"a": -1, "aa": -1, "aaaaa": -3}, ["a" * 301, "aaa"])  # a chunk that is a whole text
@example({"ab": -1, "b窃": -1}, ["??a", "b窃?", "", "?ab窃"])  # no character is a piece
@example({"ab": -1}, [])
def test_ids_and_offsets_are_those_of_sentencepiece(pieces, texts):
    assert_same_as_sentencepiece([*pieces.items()], texts)


def test_a_traced_graph_splits_a_batch_in_groups(monkeypatch):
    monkeypatch.setattr(unigram, "_CHARACTERS_AT_ONCE", 4)
    pieces = [["a", -2], ["b", -2], ["ab", -3], ["bab", -3]]
    texts = ["", "aba", "bab?abababa", "?", "?b", "abab", ""]
    trace = tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
    assert_same_as_sentencepiece(pieces, texts, trace)
