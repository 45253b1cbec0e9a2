"""Compares the in-graph subword tokenizers with the `tokenizers` library."""

import json
from functools import cache

import numpy as np
import pytest
import tensorflow as tf
from huggingface_hub import hf_hub_download
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, normalizers

from legal_keras.backbones.subwords import Subwords
from legal_keras.text.tokens import tokenize

from ..backbones import tokenizer_of
from ..samples import JUDGMENT

REAL = ["FacebookAI/roberta-base", "albert/albert-base-v2", "google-bert/bert-base-uncased"]
ODD = "M/s. Rao's ''firm'' ``paid`` ₹5,000/- (रामलाल) 被告人 😀 co\xadaccused Café ½ ....."


@cache
def pair(name):
    is_real = name in REAL
    path = is_real and hf_hub_download(name, "tokenizer.json")
    reference = Tokenizer.from_file(path) if is_real else tokenizer_of(name)
    subwords = Subwords(json.loads(reference.to_str()), per_token=128)
    signature = [tf.TensorSpec([None], tf.string)]
    graph = tf.function(lambda texts: subwords(tokenize(texts)), signature, autograph=False)
    return reference, subwords, graph


def assert_same_ids(name, texts):
    reference, _, graph = pair(name)
    pieces = graph(tf.constant(texts, tf.string)).numpy()
    spaced = ("".join(f" {word}" for word in text.split()) for text in texts)
    want = [i for text in spaced for i in reference.encode(text, add_special_tokens=False).ids]
    assert (pieces[pieces > 0] - 1).tolist() == want


@pytest.mark.downloads
@pytest.mark.parametrize("name", REAL)
def test_real_tokenizers(name):
    assert_same_ids(name, [JUDGMENT, "", ODD, JUDGMENT.upper()])
    assert_same_ids(name, [])


@pytest.mark.parametrize("family", ["roberta", "bert"])
@given(st.lists(st.text("aaeehst'.-1 \né被₹", max_size=40), max_size=3))
def test_any_text(family, texts):
    assert_same_ids(family, texts)


@pytest.mark.parametrize("family", ["roberta", "bert", "albert"])
def test_each_token_is_read_at_the_first_subword_that_starts_in_it(family):
    reference, subwords, graph = pair(family)
    text = " The Quixotic High Court, Zanzibar, awarded 98765 as costs"
    encoding = reference.encode(text, add_special_tokens=False)
    pieces = graph(tf.constant([text]))
    packed = subwords.pack(tf.pad(pieces, [[0, 1], [0, 0]])[None], [[True] * len(pieces) + [False]])

    ids, firsts = packed["subwords"][0].numpy() - 1, packed["firsts"][0].numpy()
    assert ids[1:-1].tolist() == encoding.ids
    assert [*map(reference.id_to_token, ids[[0, -1]])] in (["<s>", "</s>"], ["[CLS]", "[SEP]"])
    ends = tokenize(tf.constant([text])).ends.numpy()
    starts = [start for start, _ in encoding.offsets]
    assert firsts.tolist() == [*(1 + np.searchsorted(starts, [0, *ends[:-1]])), 0]


@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKC", "NFKD"])
def test_a_normalization_form_applies_to_whole_tokens(form):
    """Byte-level BPE has no unknown piece, so any wrong character changes the ids."""
    reference = Tokenizer.from_str(pair("roberta")[0].to_str())
    reference.normalizer = getattr(normalizers, form)()
    text = " Vie\u0302\u0323t Vi\u1ec7t \ufb01rm \u1112\u1161\u11ab\uae00 \u0958 \xbd \u212b"
    pieces = Subwords(json.loads(reference.to_str()), per_token=32)(tokenize(tf.constant([text])))
    want = reference.encode(text, add_special_tokens=False).ids
    assert (pieces[pieces > 0] - 1).numpy().tolist() == want


def test_junk_is_bounded_and_loses_no_token():
    *_, graph = pair("roberta")
    pieces = graph(tf.constant(["e" * 100_000 + " " + ".-" * 2000])).numpy()
    assert len(pieces) == 4001
    assert 0 < np.count_nonzero(pieces[0]) <= 101


def test_added_tokens_get_a_warning():
    reference = Tokenizer.from_str(tokenizer_of("bert").to_str())
    reference.add_tokens(["certiorari"])
    with pytest.warns(UserWarning, match="1 added tokens, such as 'certiorari'"):
        Subwords(json.loads(reference.to_str()), per_token=8)
