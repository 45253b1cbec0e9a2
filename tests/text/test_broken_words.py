"""Words that are hyphenated at a line's end, in the graph and in Python."""

import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from legal_keras.data import hyphenation
from legal_keras.text.broken_words import join_broken_words
from legal_keras.text.tokens import tokenize

PARTS = ["Proce", "dure", "PROCE", "DURE", "Income", "tax", "non", "Zor", "amabi", "120", "B", "é"]
SEPARATORS = ["-\n", "-\r\n", "- \n  ", "\xad\n", "\u2010\n\f", "-", " -\n", "\n", " ", "--\n"]
TEXTS = st.lists(st.tuples(st.sampled_from(PARTS), st.sampled_from(SEPARATORS)), max_size=5).map(
    lambda pairs: "".join(part + separator for part, separator in pairs)
)


@tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
def joined_tokens(texts):
    return join_broken_words(tokenize(texts))


@tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
def plain_tokens(texts):
    return tokenize(texts)


def words_of(tokens):
    return tf.RaggedTensor.from_row_splits(tokens.words, tokens.row_splits).to_list()


def without_breaks(text):
    for start, end in reversed(list(hyphenation.word_breaks(text))):
        text = text[:start] + text[end:]
    return text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Criminal Proce-\ndure", "Criminal Procedure"),
        ("CRIMINAL PROCE-\r\n  DURE", "CRIMINAL PROCEDURE"),
        ("Consti\xad\ntution", "Constitution"),
        ("there-\nfore", "therefore"),
        ("Zor-\namabi", "Zoramabi"),
        ("the Income-\ntax Act", "the Income-tax Act"),
        ("non-\ncognizable", "non-cognizable"),
        ("Section 120-\nB", "Section 120-B"),
        ("pre-\nand post-trial", "pre-\nand post-trial"),
        ("Present-\nMr. Rao", "Present-\nMr. Rao"),
        ("Rs. 500/-\nonly", "Rs. 500/-\nonly"),
        ("as follows -\nthe appeal", "as follows -\nthe appeal"),
    ],
)
def test_a_hyphen_goes_only_if_it_broke_a_word(text, expected):
    assert without_breaks(text) == expected


@given(st.lists(TEXTS, max_size=3))
def test_the_graph_joins_what_python_does(texts):
    expected = plain_tokens(tf.constant([without_breaks(text) for text in texts], tf.string))
    assert words_of(joined_tokens(tf.constant(texts, tf.string))) == words_of(expected)


def test_a_joined_token_covers_its_parts_in_the_users_text():
    texts = ["😀 Proce-\r\n  dure, 1973", "Con-\nsti-\ntution"]
    tokens = joined_tokens(tf.constant(texts))
    assert words_of(tokens) == [["😀".encode(), b"Procedure", b",", b"1973"], [b"Constitution"]]
    assert tokens.starts.numpy().tolist() == [0, 2, 16, 18, 0]
    assert tokens.ends.numpy().tolist() == [1, 16, 17, 22, 16]


def test_no_word_is_joined_across_two_texts():
    assert words_of(joined_tokens(tf.constant(["Proce-", "\ndure"]))) == [
        [b"Proce", b"-"],
        [b"dure"],
    ]
