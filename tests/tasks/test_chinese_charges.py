"""The shipped preset, on invented texts."""

import subprocess
import sys
from itertools import permutations

import grpc
import pytest

import legal_keras as lk
from legal_keras import presets
from legal_keras.saving.model_card import CARD

from ..samples import CASE, ROOT, THEFT, assert_same_predictions, names, toy_cases
from ..serving.support import predict, request

FILLER = "上述事实，有书证、证人证言、被告人的供述等证据证实，足以认定。"


def test_it_is_small_and_its_card_says_what_it_is_for(charge_preset):
    folder = presets.locate("chinese_charges")
    assert sum(file.stat().st_size for file in folder.iterdir()) <= 20 * 2**20
    assert "decides nothing about a person" in (folder / CARD).read_text(encoding="utf-8")
    assert len(charge_preset.labels) == 230
    assert [x for x, articles in charge_preset.articles.items() if not articles] == ["经济犯"]


@pytest.mark.every_backend
def test_one_charge_and_several(charge_preset):
    drugs = (
        "被告人某甲两次以每包200元的价格向某乙贩卖甲基苯丙胺共1.2克。"
        "同月，被告人某甲在其租住的房屋内，三次容留某丙、某丁吸食甲基苯丙胺。"
    )
    one, two, sample = charge_preset.predict([THEFT, drugs, CASE])
    assert [(charge.name, charge.articles) for charge in one.charges] == [("盗窃", ["264"])]
    assert one.charges[0].score > 0.8
    assert set(names(two.charges)) == {"走私、贩卖、运输、制造毒品", "容留他人吸毒"}
    assert set(names(sample.charges)) == {"盗窃", "容留他人吸毒"}


def test_each_of_two_unrelated_offences_is_decided(charge_preset):
    acts = {
        "盗窃": "被告人某甲在商场内趁人不备，窃取他人手机一部，价值5200元。",
        "危险驾驶": "被告人某甲醉酒后驾驶小型轿车，血液中乙醇含量为182mg/100ml。",
        "故意伤害": "被告人某甲因琐事持木棍殴打某乙，致其轻伤一级。",
        "诈骗": "被告人某甲虚构投资项目，骗取某丙人民币8万元。",
    }
    pairs = list(permutations(acts, 2))
    answers = charge_preset.predict([acts[a] + acts[b] for a, b in pairs])
    assert [set(names(x.charges)) for x in answers] == [*map(set, pairs)]


def test_a_thief_and_a_receiver_get_their_own_charges(charge_preset):
    facts = (
        "被告人某甲在某小区车棚内，采用撬锁的方式窃得电动自行车三辆，价值人民币7500元。"
        "次日，被告人某乙明知上述车辆系某甲犯罪所得，仍以人民币1500元的价格予以收购并转卖。"
    )
    [answer] = charge_preset.predict([facts])
    want = [("某甲", ["盗窃"]), ("某乙", ["掩饰、隐瞒犯罪所得、犯罪所得收益"])]
    assert [(x.name, names(x.charges)) for x in answer.defendants] == want


def test_todays_offences_and_their_articles(charge_preset):
    police = "民警到某烧烤店处置纠纷，被告人某甲拒不配合，拳击正在执行职务的民警面部，致其轻微伤。"
    cards = "被告人某甲明知他人利用信息网络实施犯罪，仍将四张银行卡提供给他人用于支付结算。"
    driving = "被告人某甲饮酒后驾驶轿车被查获，其血液中乙醇含量为156mg/100ml。"
    texts = [f"2022年6月1日，{police}", f"2016年6月1日，{police}", cards, driving]
    assert [[(c.name, *c.articles) for c in x.charges] for x in charge_preset.predict(texts)] == [
        [("袭警", "277")],
        [("妨害公务", "277")],
        [("帮助信息网络犯罪活动", "287之二")],
        [("危险驾驶", "133之一")],
    ]


def test_a_civil_case_gets_no_charge(charge_preset):
    divorce = "某甲与某乙于2012年登记结婚，因性格不合经常争吵，自2019年起分居。某甲请求判决离婚。"
    loan = "被告某乙向原告借款20万元，到期后经多次催要未还。请求判令被告偿还本金及利息。"
    answers = charge_preset.predict([divorce, loan])
    assert [(x.charges, x.reason) for x in answers] == [([], "civil_or_administrative")] * 2


def test_a_lawful_story_in_the_words_of_a_crime_gets_no_charge(charge_preset):
    texts = [
        "某甲在出租车后座捡到一个钱包，内有现金三千元，当天就交到了派出所。",
        "昨晚聚餐喝了半斤白酒，我把车留在饭店，打车回的家。",
        "消防队在商场举行灭火演练，点燃油盆后教员工使用灭火器。",
    ]
    assert [x.charges for x in charge_preset.predict(texts)] == [[]] * len(texts)


def test_drunk_driving_that_kills_is_the_graver_offence(charge_preset):
    drunk = "被告人某甲醉酒后驾驶小型轿车，血液中乙醇含量为171mg/100ml，"
    endings = ["撞倒行人某乙，致其死亡，负事故全部责任。", "撞坏路边护栏，负事故全部责任。"]
    answers = charge_preset.predict([drunk + ending for ending in endings])
    assert [names(x.charges) for x in answers] == [["交通肇事"], ["危险驾驶"]]


def test_drunk_driving_keeps_its_charge_beside_a_fatal_crash_on_another_day(charge_preset):
    case = (
        "2019年1月3日，被告人某甲醉酒后驾驶小型轿车被民警查获，血液中乙醇含量为171mg/100ml。"
        "2019年5月8日，某甲驾驶货车超速行驶，撞倒行人某乙，致其死亡，负事故全部责任。"
    )
    assert set(names(charge_preset.predict([case])[0].charges)) == {"危险驾驶", "交通肇事"}


def test_a_criminal_record_is_no_charge(charge_preset):
    record = "被告人某甲曾因犯抢劫罪于2015年被判处有期徒刑三年。"
    [answer] = charge_preset.predict([record + THEFT])
    assert (names(answer.charges), answer.verdict) == (["盗窃"], None)


def test_an_appeal_keeps_the_defendants_whom_only_its_verdict_calls_so(charge_preset):
    appeal = (
        "原审判决：被告人王青禾犯盗窃罪，判处有期徒刑一年；被告人李长川犯盗窃罪，判处拘役五个月。"
        "经二审审理查明，王青禾、李长川夜间撬锁进入仓库，窃得电缆两卷，价值8000元。"
    )
    [answer] = charge_preset.predict([appeal])
    want = [("王青禾", ["盗窃"]), ("李长川", ["盗窃"])]
    assert [(x.name, names(x.charges)) for x in answer.defendants] == want


def test_two_old_names_of_one_offence_are_one_charge(charge_preset):
    [answer] = charge_preset.predict(["被告人某甲非法采伐国家重点保护植物红豆杉三株。"])
    assert [x.current_name for x in answer.charges] == ["危害国家重点保护植物"]


def test_traditional_characters_give_the_same_scores(charge_preset):
    traditional = THEFT.translate(str.maketrans("无机场内窃经鉴盗价币", "無機場內竊經鑑盜價幣"))
    assert_same_predictions(*(charge_preset.predict([text]) for text in (THEFT, traditional)))


def test_width_and_wrapping_do_not_matter(charge_preset):
    other = THEFT.replace("3000", "３０００").replace("，", ", ").replace("手机", "手\r\n机")  # noqa: RUF001
    assert_same_predictions(*(charge_preset.predict([text]) for text in (THEFT, other)))


def test_the_end_of_a_long_case_is_read(charge_preset):
    driving = "被告人某甲醉酒后驾驶小型轿车在道路上行驶，血液中乙醇含量为190毫克/100毫升。"
    long = charge_preset.predict([FILLER * 150 + ending * 2 for ending in (THEFT, driving)])
    assert [prediction.ranking[0].name for prediction in long] == ["盗窃", "危险驾驶"]


def test_what_is_no_criminal_case_gets_no_confident_charge(charge_preset):
    texts = [
        "",
        "嗯",
        "周末我们去山里看红叶，顺路买了些苹果。",
        "The train leaves at noon.",
        "%%% 42",
    ]
    for prediction in charge_preset.predict(texts):
        assert all(charge.score < 0.3 for charge in prediction.ranking)


def test_served_answers_are_the_local_ones(charge_preset, charge_server):
    texts = ["", THEFT, "a", CASE * 8, lk.Document(CASE, id="x")]
    with lk.serving.Client(charge_server.address, "chinese_charges") as client:
        assert_same_predictions(client.predict(texts), charge_preset.predict(texts))


def test_the_signature_ranks_every_label(charge_server):
    outputs = predict(charge_server.address, request([THEFT, ""], "chinese_charges")).outputs
    shapes = {name: [d.size for d in x.tensor_shape.dim] for name, x in outputs.items()}
    most = shapes["defendants"][1]
    assert shapes == {
        **{x: [2, 230] for x in ("charges", "articles", "scores")},
        **{x: [2] for x in ("count", "reason", "verdict")},
        **{x: [2, most] for x in ("defendants", "defendant_count")},
        **{f"defendant_{x}": [2, most, 20] for x in ("charges", "articles", "scores")},
    }
    scores = outputs["scores"].float_val[:230]
    assert scores == sorted(scores, reverse=True)
    assert (outputs["articles"].string_val[0], outputs["count"].int_val) == (b"264", [1, 0])


@pytest.mark.parametrize("text", [b"\xff", b"a" * 200_001], ids=["not UTF-8", "too long"])
def test_a_bad_request_is_refused_and_the_server_goes_on(text, charge_server):
    with pytest.raises(grpc.RpcError) as refusal:
        predict(charge_server.address, request([text], "chinese_charges"))
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert predict(charge_server.address, request([THEFT], "chinese_charges")).outputs


def test_the_bare_client(charge_server):
    options = ["--server", charge_server.address, "--model", "chinese_charges", "", THEFT]
    command = [sys.executable, ROOT / "serving/client.py", *options, "--defendant", "某甲"]
    lines = [line.split("\t") for line in subprocess.check_output(command, text=True).splitlines()]
    assert [line[:2] + line[3:] for line in lines] == [
        ["1", "盗窃", "264"],
        ["0", "no charge: no_text"],
        ["1", "盗窃", "264", "某甲"],
    ]


def test_fine_tuning_on_a_few_charges_keeps_the_others_and_the_caution(charge_preset):
    tuned = lk.load("chinese_charges")
    tuned.fit(toy_cases(30), toy_cases(9, seed=1), epochs=1, learning_rate=1e-3, verbose=0)
    texts = [
        (ROOT / "examples/case.txt").read_text(encoding="utf-8"),
        "今天天气很好，我们去公园散步。",
    ]
    (case, walk), [before, _] = tuned.predict(texts, top_k=2), charge_preset.predict(texts, top_k=2)
    assert [x.name for x in case.ranking] == [x.name for x in before.ranking]
    assert case.ranking[0].score < 0.999 and walk.charges == []
    assert len(tuned.model.trainable_weights) == len(charge_preset.model.trainable_weights)
