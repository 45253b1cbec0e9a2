"""Compares the lookup tables with ICU (through tensorflow-text) and the `tokenizers` library."""

import random
import unicodedata
from functools import cache

import numpy as np
import pytest
import tensorflow as tf
import tensorflow_text as tf_text
from hypothesis import example, given
from hypothesis import strategies as st
from tokenizers import normalizers

from legal_keras.text import unicode
from legal_keras.text.tokens import encode

CODES = np.r_[:0xD800, 0xE000:0x110000].astype(np.int32)
# Letters and marks of several classes; Hangul; vowel signs that compose although they are starters;
# characters that decompose to marks, or never compose again; and compatibility forms.
OLD_CHARACTERS = (
    "aeosuA<\u03b1\u03c9 \x00\u0300\u0301\u0302\u0307\u0308\u0313\u031b\u0323\u0327\u0334\u0338"
    "\u0345\u1e69\u1ec7\u1100\u1161\u11a7\u11a8\uac00\uac01\u3131\u314f\u0b47\u0b3e\u0dd9\u0dcf"
    "\u0dca\u0344\u0f71\u0f73\u0915\u093c\u0958\u212b\ufb01\ufdfa\uff76\uff9e\u1e9b\xa8\U0001d15e"
)
# Unicode 16.0 added vowel signs that compose with themselves.
NEW_CHARACTERS = "\U00016d63\U00016d67\U00016d68\U0001611e\U0001611f\U000113c2\U000113c5\U000113b8"


@cache
def every_character():
    return encode(CODES, tf.range(len(CODES) + 1))


@cache
def graph(form):
    signature = [tf.TensorSpec([None], tf.string)]
    return tf.function(lambda texts: unicode.normalize(texts, form), signature, autograph=False)


def assert_as_icu(texts, form):
    texts = tf.convert_to_tensor(texts, tf.string)
    got, want = graph(form)(texts), tf_text.normalize_utf8(texts, form)
    assert got.shape == want.shape
    assert [ascii(text.decode()) for text in texts[got != want][:5].numpy()] == []


def random_texts(alphabet, count=20_000):
    rng = random.Random(0)
    groups = (rng.sample(alphabet, rng.randint(1, 6)) for _ in range(count))
    return ["".join(rng.choices(group, k=rng.randint(0, 8))) for group in groups]


def test_every_code_point_folds_as_in_icu():
    want = tf_text.normalize_utf8(tf_text.case_fold_utf8(every_character()), "NFKD")
    assert CODES[unicode.case_fold(CODES) != want].tolist() == []


@pytest.mark.parametrize("form", unicode.FORMS)
def test_every_code_point_is_normalized_as_in_icu(form):
    assert_as_icu(every_character(), form)


def test_every_code_point_has_the_combining_class_that_icu_gives_it():
    """Marks of the highest and the lowest class swap unless a starter stands between them."""
    probes = "\u0345" + every_character() + "\u0334"
    assert_as_icu(probes, "NFD")
    is_mark = tf.strings.regex_full_match(tf_text.normalize_utf8(probes, "NFD"), "\u0334.*")
    marks = "".join(map(chr, CODES[is_mark]))
    assert len(marks) > 900
    assert_as_icu([marks, marks[::-1]], "NFD")


@pytest.mark.parametrize("form", unicode.FORMS)
def test_strings_that_reorder_and_compose(form):
    assert_as_icu(random_texts(OLD_CHARACTERS), form)
    assert_as_icu(random_texts(NEW_CHARACTERS + "\u0301", 2000), form)


@pytest.mark.parametrize("form", unicode.FORMS)
@given(
    st.lists(st.text(st.sampled_from(OLD_CHARACTERS) | st.characters(exclude_categories=["Cs"])))
)
@example([])
@example(["", ""])
@example(["e", "\u0301", "", "\u0323\u1100", "\u1161"])  # nothing crosses from one to the next
def test_any_batch(form, texts):
    assert_as_icu(texts, form)


@pytest.mark.parametrize("form", unicode.FORMS)
def test_it_agrees_with_the_tokenizers_library(form):
    """The library has an older Unicode, so it is asked only about characters of Unicode 3.2."""
    category = unicodedata.ucd_3_2_0.category
    texts = [x for x in map(chr, range(0x30000)) if category(x) not in ("Cn", "Co", "Cs")]
    texts += random_texts(OLD_CHARACTERS, 5000)
    reference = getattr(normalizers, form)()
    got = [text.decode() for text in graph(form)(tf.constant(texts)).numpy()]
    assert got == [reference.normalize_str(text) for text in texts]


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match="got 'NFX'"):
        unicode.normalize(tf.constant(["a"]), "NFX")
    with pytest.raises(tf.errors.InvalidArgumentError):
        unicode.normalize(tf.constant([b"caf\xe9 au lait"]), "NFC")
