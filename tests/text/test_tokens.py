import re

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from legal_keras.text import feature_ids as ids
from legal_keras.text import tokens as t
from legal_keras.text.feature_ids import FIRST_WORD, UNKNOWN
from legal_keras.text.features import Featurizer, frequent_words, split_words
from legal_keras.text.spans import spans_to_tags


def tokenize(*texts):
    return t.tokenize(tf.constant([text.encode() for text in texts], tf.string))


def words(text):
    return [word.decode() for word in tokenize(text).words.numpy()]


@given(st.lists(st.text("aZé9०.₹😀\xad \t\r\n\xa0", max_size=12), max_size=4))  # noqa: RUF001
def test_tokens_agree_with_a_regular_expression(texts):
    tokens = tokenize(*texts)
    splits = tokens.row_splits.numpy()
    assert len(splits) == len(texts) + 1
    pattern = r"[^\W\d]+|\d+|(?P<mark>\S)(?<=(?P=mark){2})(?P=mark)*|\S"
    for text, first, last in zip(texts, splits, splits[1:], strict=False):
        columns = (part[first:last].numpy() for part in (tokens.starts, tokens.ends, tokens.words))
        want = [(*match.span(), match[0].encode()) for match in re.finditer(pattern, text)]
        assert list(zip(*columns, strict=True)) == want


@pytest.mark.parametrize(
    ("text", "want"),
    [
        ("u/s 120-B(ii)", ["u", "/", "s", "120", "-", "B", "(", "ii", ")"]),
        ("Ltd......Appellant", ["Ltd", ".", ".....", "Appellant"]),
        ("न्यायालय ने", ["न्यायालय", "ने"]),
        ("\ufeff盗窃A", ["盗", "窃", "A"]),
    ],
)
def test_words(text, want):
    assert words(text) == want


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_gaps_do_not_depend_on_the_kind_of_line_end(newline):
    text = " a.b c  d\ne\n    f\n \ng\th".replace("\n", newline)
    assert tokenize(text).gaps.numpy().tolist() == [
        *(ids.TEXT_START, ids.GLUED, ids.GLUED, ids.ONE_SPACE, ids.WIDE),
        *(ids.NEW_LINE, ids.INDENTED_LINE, ids.BLANK_LINE, ids.WIDE),
    ]


def test_invalid_utf8_is_refused():
    with pytest.raises(tf.errors.InvalidArgumentError):
        t.tokenize(tf.constant([b"caf\xe9 au lait"]))


def test_spellings_of_one_word_share_an_id_but_not_a_shape():
    features = Featurizer(["court", "-"])(tokenize("court Court COURT \xad \u2013 other"))
    assert features["words"].numpy().tolist() == [FIRST_WORD] * 3 + [FIRST_WORD + 1] * 2 + [UNKNOWN]
    assert len(set(features["shapes"].numpy()[:3])) == 3
    assert len({tuple(row) for row in features["affixes"].numpy()[:3]}) == 1


def test_the_vocabulary_is_made_of_the_same_words():
    assert list(split_words(["The “Act”", ""])) == [["the", '"', "act", '"'], []]
    assert frequent_words(["b a c a", "A B"], limit=5) == ["a", "b"]


def test_spans_become_tags_and_misaligned_ones_are_counted():
    tokens = tokenize("ab cd ef gh ij")
    spans = [(0, 5, 0), (6, 8, 0), (10, 13, 1)]
    tags, misaligned = spans_to_tags(np.array(tokens.starts), np.array(tokens.ends), spans)
    assert (tags.tolist(), misaligned) == ([1, 2, 1, 3, 4], 1)
