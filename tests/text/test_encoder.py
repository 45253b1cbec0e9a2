import re
import unicodedata

import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from legal_keras.data.cases import Case
from legal_keras.data.names import PersonNames
from legal_keras.data.traditional import simplified_forms
from legal_keras.tasks.charges.encoder import Encoder
from legal_keras.text import vocabularies
from legal_keras.text.feature_ids import UNKNOWN
from legal_keras.text.folding import Folded, fold
from legal_keras.text.tokens import decode

from ..samples import CASE, toy_cases
from .test_unigram import sentencepiece_model


def folded(*texts, **options):
    return vocabularies.folded_texts(texts, **options)


def as_folded(texts):
    splits, codes = decode(tf.constant(texts, tf.string))
    return Folded(tf.RaggedTensor.from_row_splits(codes, splits), tf.range(tf.size(codes)))


def test_width_case_and_spacing_give_one_spelling():
    full, half = (
        "被告人：窃取ｉＰｈｏｎｅ　６，价值３０００元。",  # noqa: RUF001
        "被告人 : 窃取\r\nIPHONE 6, 价值 3000 元.",
    )
    assert folded(full, half, " \n", "") == ["被告人:窃取iphone 6,价值3000元."] * 2 + [""] * 2
    assert folded(" 窃取 \t手机 ", keep_spaces=True) == ["窃取 手机"]


@given(st.lists(st.text("aZ9ÉßＡ７㈠窃 \n", max_size=8), min_size=1, max_size=4))  # noqa: RUF001
def test_folding_agrees_with_unicodedata_and_knows_each_origin(texts):
    def plain(text):
        return unicodedata.normalize("NFKD", text.casefold()).replace("\n", " ")

    assert folded(*texts, keep_spaces=True) == [" ".join(plain(text).split()) for text in texts]
    result = fold(tf.constant(texts))
    for code, origin in zip(result.codes.values.numpy(), result.origins.numpy(), strict=True):
        assert chr(code) in plain("".join(texts)[origin])


def test_pieces_are_repeatable_and_agree_with_sentencepiece():
    texts = [CASE, "He took the car.", *(case.fact for case in toy_cases(50))]
    pieces = vocabularies.learn_pieces(texts, 300)
    assert pieces == vocabularies.learn_pieces(texts, 300)
    assert max(len(piece) for piece, _ in pieces) > 1
    texts += ["", "龘 🙂"]
    got = Encoder({"pieces": pieces})(tf.constant(texts))["tokens"].to_list()
    assert got == sentencepiece_model(pieces).encode(folded(*texts))


def test_words_and_ngrams_stay_within_their_text():
    encoder = Encoder({"words": ["ab", "c"], "ngrams": ["a", "ab", "b c", "ca", "𠀀"]})
    features = encoder(tf.constant(["AB  c", "", "a 𠀀"]))
    assert features["tokens"].to_list() == [[2, 3], [], [1, 1]]
    assert [[*filter(None, row)] for row in features["ngrams"].to_list()] == [[1, 2, 3], [], [1, 5]]


@given(st.lists(st.text("ab𠀀 ", max_size=8), max_size=4))
def test_words_and_their_offsets_are_those_between_spaces(texts):
    ids = {"a": 2, "ab": 3, "𠀀": 4}
    split = Encoder({"words": [*ids]}).split(as_folded(texts))
    words = [[*re.finditer(r"\S+", text)] for text in texts]
    assert split.ids.to_list() == [[ids.get(x[0], UNKNOWN) for x in row] for row in words]
    assert split.starts.to_list() == [[x.start() for x in row] for row in words]
    assert split.ends.to_list() == [[x.end() for x in row] for row in words]


def test_folded_text_is_not_folded_again():
    encoder = Encoder({"pieces": [["1", -1.0], ["①", -1.0]], "ngrams": ["1", "①"]})
    assert encoder(tf.constant(["①"]))["tokens"].to_list() == [[2]]
    features = encoder.from_folded(as_folded(["①"]))
    assert (features["tokens"].to_list(), features["ngrams"].to_list()) == ([[3]], [[2, 0, 0]])


# An invented case, and what OpenCC's s2t, s2tw and s2hk make of it.
SIMPLIFIED = "被告人拿着项链,在柜台里转账,借口不了解,用干净的家具砸坏卫生间"
TRADITIONAL = [
    "被告人拿着項鍊,在櫃檯裏轉賬,藉口不瞭解,用乾淨的傢俱砸壞衛生間",
    "被告人拿著項鍊,在櫃檯裡轉賬,藉口不瞭解,用乾淨的傢俱砸壞衛生間",
    "被告人拿着項鍊,在櫃枱裏轉賬,藉口不瞭解,用乾淨的傢俱砸壞衞生間",
]


def test_traditional_characters_fold_as_simplified_ones_do():
    assert folded(*TRADITIONAL, SIMPLIFIED) == [SIMPLIFIED] * 4
    assert folded("轉帳", "\uf902") == ["转账", "车"]  # the second is a compatibility form of 車
    assert fold(tf.constant(["盜 竊", "\n車"])).origins.numpy().tolist() == [0, 2, 4]


def test_folding_changes_no_character_twice():
    once = folded("".join(map(chr, simplified_forms())))
    assert folded(*once) == once


def test_a_new_vocabulary_reads_both_scripts_alike():
    texts = [SIMPLIFIED, *TRADITIONAL]
    encoder = Encoder({"pieces": vocabularies.learn_pieces(TRADITIONAL, 100)})
    first, *others = encoder(tf.constant(texts))["tokens"].to_list()
    assert others == [first] * 3
    assert UNKNOWN not in first


@pytest.mark.parametrize(
    "vocabulary", [{"words": ["盜", "窃", "盗"]}, {"pieces": [[x, -1.0] for x in "盜窃盗"]}]
)
def test_a_vocabulary_goes_on_seeing_the_traditional_characters_that_it_has(vocabulary):
    assert Encoder(vocabulary)(tf.constant(["盜 竊 盗"]))["tokens"].to_list() == [[2, 3, 4]]


def test_a_backbone_reads_simplified_characters_if_its_vocabulary_says_so():
    special = [{"content": x, "id": i, "special": True} for i, x in enumerate(["[CLS]", "[SEP]"])]
    model = {"type": "WordPiece", "continuing_subword_prefix": "##", "unk_token": "[UNK]"}
    model["vocab"] = {"[CLS]": 0, "[SEP]": 1, "[UNK]": 2, "盜": 3, "盗": 4}
    stored = {"tokenizer": [{"model": model, "normalizer": None, "added_tokens": special}]}
    for vocabulary, ids in [(stored, [4]), (stored | {"kept_characters": []}, [5])]:
        assert Encoder(vocabulary)(tf.constant(["盜"]))["tokens"].to_list() == [ids]


def test_a_name_in_traditional_characters_is_kept_out_of_vocabularies():
    names = PersonNames([Case("被告人劉雲帆盜竊", ["盗窃"], defendants=["歐陽嵐"])])  # invented
    assert [*filter(names.found_in, ["刘云", "欧阳岚", "劉雲", "盗窃"])] == [
        "刘云",
        "欧阳岚",
        "劉雲",
    ]
