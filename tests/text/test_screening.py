"""The screen for crimes. Every text here is invented, and none is among its training texts."""

import random
import re

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf import meta_graph_pb2

from legal_keras.data.cases import Case
from legal_keras.saved_model.allowed_ops import unsupported_ops
from legal_keras.text.chinese import screening
from legal_keras.text.folding import fold
from legal_keras.text.ngrams import ngram_key
from recipes.screen_examples import Examples
from recipes.train_screen import train

THEFT = "张某趁人不备拿走李某的手机"
CRIMES = [
    THEFT,
    "被告某甲持刀将原告某乙捅成重伤。",
    "某甲明知是他人偷来的摩托车，仍低价收购。",
    "公诉机关指控：2021年4月2日凌晨，被告人某甲在某小区车棚内撬锁窃得电动自行车三辆。",
    "2021-10-07 22:15，某甲醉酒驾驶京A8K219号BMW X5 xDrive40i，血液乙醇含量156mg/100ml。",
    "被告人JOHN ALEXANDER SMITH盗窃iPhone 13 Pro Max、MacBook Air各一台。",
    "被告人山田さくら将冰毒藏在行李箱夹层中走私入境。",
]
DISPUTES = [
    "原告某甲与被告某乙于2012年登记结婚，婚后育有一女。因性格不合，双方自2019年起分居至今。"
    "原告请求判决离婚，并依法分割夫妻共同财产。",
    "2020年3月，被告以资金周转为由向原告借款20万元，出具借条。到期后原告多次催要，被告至今未还。",
    "被告驾驶轿车与原告的电动车相撞，致原告受伤住院。原告请求被告及保险公司赔偿医疗费、误工费。",
    "原告不服被告作出的不予认定工伤决定，申请复议后提起诉讼，请求撤销该决定。",
]
UNRELATED = [
    "明天晴转多云，最高气温二十六度，南风二级。",
    "面粉加温水揉成团，醒发半小时后擀成薄饼，小火烙熟。",
    "这本小说的语言很优美，我推荐大家都读一读。",
    "新款耳机支持主动降噪，充电十分钟可以听两小时音乐。",
    "秋天的湖面十分平静，远处的山峰倒映在水中。",
    "研究发现，充足的睡眠有助于提高记忆力。",
]


@tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
def screen(texts):
    """Folds as a model of segmented words does, which keeps spaces and some traditional forms."""
    return screening.screen(fold(texts, keep_spaces=True, keep_characters=frozenset("竊機盜賣")))


def reasons(texts):
    return [reason.decode() for reason in screen(texts).reasons.numpy()]


@pytest.mark.parametrize("text", CRIMES)
def test_a_crime_passes(text):
    assert reasons([text]) == [""]


@pytest.mark.parametrize("text", DISPUTES)
def test_a_dispute_is_stopped_whatever_its_parties_are_called(text):
    variants = [
        text,
        text.replace("原告", "张某").replace("被告", "李某"),
        "公诉机关指控：" + text.replace("被告", "被告人"),
    ]
    assert reasons(variants) == ["civil_or_administrative"] * 3


def test_a_lawful_act_in_a_courts_style_is_stopped():
    text = "经审理查明：2021年3月5日，被告人某甲在某书店购买词典一本，付款后回家。"
    assert reasons([text]) != [""]


def test_unrelated_text_tells_of_no_offence():
    texts = [*UNRELATED, "".join(UNRELATED), "".join(UNRELATED) * 50]
    assert reasons(texts) == ["no_offence"] * len(texts)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "no_text"),
        (" \n", "no_text"),
        ("2021-03-05，……！", "no_text"),
        ("The accused stole a phone from the complainant.", "not_chinese"),
        ("The appellant, Zhang (张某), was convicted of theft (盗窃) by the court.", "not_chinese"),
        ("被告人は被害者の財布を窃取したものである。", "not_chinese"),
        ("피고인은 피해자의 휴대전화를 절취(竊取)하였다.", "not_chinese"),
        ("Подсудимый похитил телефон.", "not_chinese"),
    ],
)
def test_a_text_that_is_not_chinese_has_no_chance(text, reason):
    assert reasons([text]) == [reason]
    assert screen([text]).probabilities.numpy() == [0]


@pytest.mark.parametrize("others", [UNRELATED, DISPUTES])
def test_a_crime_passes_anywhere_in_a_long_text(others):
    long = "".join(others) * 20
    crime = "被告人某甲在某商场内趁人不备，窃取被害人某乙手机一部，价值人民币5200元。"
    assert reasons([long]) != [""]
    assert reasons([crime + long, long + crime + long, long + crime]) == [""] * 3


def test_spaces_digits_punctuation_and_script_make_no_difference():
    text = "某甲于2021年盜竊手機3部，賣得900元。"
    variants = [
        text,
        " ".join(text),
        re.sub("[，。]", "", text),
        "某甲于1998年盗窃手机12部,卖得5元.",
    ]
    assert len(set(screen(variants).probabilities.numpy())) == 1


def test_a_texts_answer_does_not_depend_on_its_batch():
    texts = ["".join(UNRELATED), THEFT, "", "某", *DISPUTES, "hello", "".join(CRIMES)]
    together = screen(texts)
    alone = [screen([text]).probabilities[0] for text in texts]
    np.testing.assert_allclose(together.probabilities, alone, rtol=1e-5)
    np.testing.assert_array_equal(together.reasons == "", together.probabilities > 0.5)
    assert reasons(tf.constant([], tf.string)) == []


def test_the_logits_are_those_of_the_formula():
    rng, size = np.random.default_rng(0), screening.NUM_BUCKETS
    weights = {"whole": rng.normal(size=(size, 2)), "passage": rng.normal(size=size)}
    weights |= {"scale": np.float32([1, 2, 3]), "bias": np.float32([4, 5, 6])}
    texts = ["".join(rng.choice([*"天地玄黄宇宙"], length)) for length in (1, 12, 36, 37, 200)]
    logits = screening.classify(screening.ngram_buckets(fold(tf.constant(texts))), weights)

    for text, got in zip(texts, np.transpose(logits), strict=True):
        buckets = [
            ngram_key(text[i : i + n]) % size if i + n <= len(text) else 0
            for i in range(len(text))
            for n in (1, 2, 3)
        ]
        whole = weights["whole"][[*set(buckets)]].sum(axis=0) / len(set(buckets)) ** 0.5
        starts = range(0, len(buckets) + 1, 36)
        best = max(weights["passage"][buckets[i : i + 108]].sum() for i in starts) / 108**0.5
        expected = np.append(whole, best) * weights["scale"] + weights["bias"]
        np.testing.assert_allclose(got, expected, atol=1e-4)


def test_the_stock_server_has_its_ops():
    graph = screen.get_concrete_function().graph.as_graph_def()
    assert unsupported_ops(meta_graph_pb2.MetaGraphDef(graph_def=graph)) == []


CASES = [
    Case(f"公诉机关指控：被告人某甲无业。被告人某甲{act}。案发后其到案。家属到庭。", [charge])
    for charge, act in {"盗窃": "撬锁窃取财物", "抢劫": "持刀抢劫路人"}.items()
] * 20
CIVIL_FACTS = ["原告某乙出租房屋，被告拖欠租金。"] * 20
INVENTED = [("crime", "放火烧毁仓库"), ("civil", "请求离婚"), ("unrelated", "今天天气晴朗")] * 5


def test_training_examples_keep_the_offence_and_vary_the_titles_on_both_sides():
    examples = Examples(CASES, CIVIL_FACTS, INVENTED, random.Random(0)).make_epoch()
    crimes, civil = ([x for kind, x in examples if kind == own] for own in ("crime", "civil"))
    assert all(re.search("窃|抢劫|放火", text) for text in crimes)
    for texts in (crimes, civil):
        for cue in ("被告人", "原告", "指控"):
            assert 0 < sum(cue in text for text in texts) < len(texts)


def test_the_recipe_gives_weights_that_tell_the_kinds_apart():
    weights = train(CASES, CIVIL_FACTS, INVENTED)
    folded = fold(tf.constant(["撬锁窃取财物", "出租房屋，拖欠租金", "天气晴朗"]))
    got = screening.screen(folded, weights).reasons.numpy()
    assert [*got] == [b"", b"civil_or_administrative", b"no_offence"]
