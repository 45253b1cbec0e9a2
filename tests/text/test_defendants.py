"""Every name here is invented."""

import random

import pytest
import tensorflow as tf
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from legal_keras.text.chinese.defendants import find_defendants
from legal_keras.text.folding import fold
from recipes.invented_names import rewrite
from recipes.train_defendant_names import make_batch

CASES = {
    "被告人张三来到某商场，窃得手机一部。": ["张三"],
    "被告人张某、李某某和王五共同盗窃电缆。": ["张某", "李某某", "王五"],
    "被告人某甲窃得车辆。次日，被告人某乙明知系某甲犯罪所得，仍予收购。": ["某甲", "某乙"],
    "被告人张某甲、张某、张某某在河道内电鱼。": ["张某甲", "张某", "张某某"],
    "被告人张某1、张某2于2021年3月销售假酒。": ["张某1", "张某2"],
    "被告人林青来到店里。林青与店主争吵，后林青逃走。": ["林青"],
    "被告人林青来持刀入室。林青来与店主争吵，后林青来逃走。": ["林青来"],
    "上诉人（原审被告人）王某峰醉酒驾驶小型轿车。": ["王某峰"],
    "犯罪嫌疑人张××持刀威胁被害人李××。": ["张××"],
    "被告人：欧阳某某，男，1990年出生。": ["欧阳某某"],
    "被告人甲、乙共谋窃取丙的财物。": ["甲", "乙"],
    "被告人阿里木·卡德尔（绰号“小黑”）、吐尔洪·热合曼贩卖毒品。": [
        "阿里木·卡德尔",
        "吐尔洪·热合曼",
    ],
    "被告人John Doe携带毒品入境，John Doe被当场查获。": ["John Doe"],
    "被告单位青禾县柳溪化工有限公司（以下简称柳溪公司）排污，被告人某甲系被告单位柳溪公司经理。": [
        "青禾县柳溪化工有限公司",
        "某甲",
    ],
    "某乙先到现场。被告人某甲随后赶来，与被告人某乙一同行窃。": ["某乙", "某甲"],
    # Other people
    "被告人某甲与某乙发生争执，将某乙打伤。": ["某甲"],
    "被告人张某和被害人李某争吵，证人王某在场。": ["张某"],
    "被告人张某、李某（另案处理）窃得电缆。": ["张某"],
    "被告人张某伙同李某、王某（均已判刑）窃得电缆。": ["张某"],
    # No names
    "上述事实有被告人供述为证，二被告人均无异议。": [],
    "被告人明知是赃物。被告人于2020年投案。被告人向被害人道歉。": [],
    "原告某甲与被告某乙签订了借款合同。": [],
    "上诉人某甲因与被上诉人某乙离婚纠纷一案提起上诉。": [],
    "The defendant John Doe stole a car.": [],
    "被告人": [],
    "某甲、某乙和": [],
    "": [],
    # The names are as the user wrote them.
    "被告人張三來到商場，張三竊得手機。": ["張三"],
    "被 告 人 张 某\r\n某、李某Ａ盗窃电缆。": ["张 某\r\n某", "李某Ａ"],
}


def finder(keep_spaces):
    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
    def graph(texts):
        folded = fold(texts, keep_spaces=keep_spaces)
        names = find_defendants(folded)
        firsts, lasts = (tf.gather(folded.origins, x) for x in (names.starts, names.ends - 1))
        return firsts, lasts, names.strings(folded)

    def find(texts):
        firsts, lasts, _ = graph(tf.constant(texts, tf.string))
        rows = zip(firsts.to_list(), lasts.to_list(), strict=True)
        return [["".join(texts)[a : b + 1] for a, b in zip(*row, strict=True)] for row in rows]

    find.graph = graph
    return find


find = finder(keep_spaces=False)


@pytest.mark.parametrize("text", CASES)
def test_the_defendants_are_found_in_order_of_first_mention(text):
    assert find([text]) == [CASES[text]]


def test_a_batch_gives_each_text_its_own_names():
    assert find(list(CASES)) == list(CASES.values())
    assert find([]) == []


def test_the_folded_names_can_be_read():
    names = find.graph(["被告人張三、李某Ａ盜竊電纜。", ""])[2].to_list()
    assert names == [["张三".encode(), "李某a".encode()], []]


def test_segmented_words_give_the_same_names():
    assert finder(keep_spaces=True)(["被告人 张某 、 李 某某 盗窃 电缆 。"]) == [
        ["张某", "李 某某"]
    ]


def test_a_long_list_is_read_to_its_end():
    names = [f"{surname}某{stem}" for surname in "张王李赵陈刘" for stem in "甲乙丙丁"]
    assert find([f"被告人{'、'.join(names)}聚众斗殴。"]) == [names]


PIECES = ["被告人", "被告", "原告", "张", "某", "甲", "、", "和", "(", ")", "(另案处理)", "。", "a"]


@seed(0)
@settings(max_examples=60, deadline=None, database=None)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=8).map("".join), max_size=4))
def test_no_text_depends_on_its_neighbours(texts):
    assert find(texts) == [find([text])[0] for text in texts]


def test_training_labels_the_listed_names_and_ignores_unlisted_defendants():
    text = "被告人张某某、李某盗窃。被告人供述属实。"
    candidates, labels, weights = make_batch([(text, ["张某某"])], words=set())
    starts = candidates.starts.numpy()
    spans = zip(starts[candidates.mentions], candidates.lengths.numpy(), labels, strict=True)
    assert [text[start : start + length] for start, length, label in spans if label] == ["张某某"]
    assert dict(zip((text[i] for i in starts), weights.numpy(), strict=True)) == {
        "张": 1,
        "李": 0,
        "供": 1,
    }


def test_a_rewritten_case_holds_its_new_names_and_not_the_old():
    rng = random.Random(0)
    for _ in range(50):
        text, names = rewrite("被告人柳青禾、禾柳溪殴打王某。", ["柳青禾", "禾柳溪"], rng)
        assert len(set(names)) == len(names) >= 2
        assert all(name in text for name in names)
        assert "柳青禾" not in text
