import unicodedata

import sentencepiece
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from legal_keras.tasks.charges.encoder import Encoder, _piece_model
from legal_keras.text import vocabularies
from legal_keras.text.folding import fold

from ..samples import CASE, toy_cases


def folded(*texts, **options):
    return vocabularies.folded_texts(texts, **options)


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
    reference = sentencepiece.SentencePieceProcessor(model_proto=_piece_model(pieces))
    texts += ["", "龘 🙂"]
    got = Encoder({"pieces": pieces})(tf.constant(texts))["tokens"].to_list()
    assert got == reference.encode(folded(*texts))


def test_words_and_ngrams_stay_within_their_text():
    encoder = Encoder({"words": ["ab", "c"], "ngrams": ["a", "ab", "b c", "ca", "𠀀"]})
    features = encoder(tf.constant(["AB  c", "", "a 𠀀"]))
    assert features["tokens"].to_list() == [[2, 3], [], [1, 1]]
    assert [[*filter(None, row)] for row in features["ngrams"].to_list()] == [[1, 2, 3], [], [1, 5]]
