"""The shipped preset, on invented texts."""

import subprocess
import sys

import grpc
import pytest

import legal_keras as lk
from legal_keras import presets

from ..samples import CASE, ROOT, THEFT, assert_same_predictions, names, toy_cases
from ..serving.support import predict, request

FILLER = "上述事实，有书证、证人证言、被告人的供述等证据证实，足以认定。"


def test_it_is_small_and_its_card_says_what_it_is_for(charge_preset):
    folder = presets.locate("chinese_charges")
    assert sum(file.stat().st_size for file in folder.iterdir()) <= 15 * 2**20
    assert "decides nothing about a person" in (folder / presets.CARD).read_text(encoding="utf-8")
    assert len(charge_preset.labels) == 202
    assert all(charge_preset.articles.values())


@pytest.mark.every_backend
def test_one_charge_and_several(charge_preset):
    drugs = (
        "被告人某甲两次以每包200元的价格向某乙贩卖甲基苯丙胺共1.2克。"
        "同月，被告人某甲在其租住的房屋内，三次容留某丙、某丁吸食甲基苯丙胺。"
    )
    one, two, sample = charge_preset.predict([THEFT, drugs, CASE])
    assert [(charge.name, charge.articles) for charge in one.charges] == [("盗窃", [264])]
    assert one.charges[0].score > 0.8
    assert set(names(two.charges)) == {"走私、贩卖、运输、制造毒品", "容留他人吸毒"}
    assert names(sample.ranking[:2]) == ["盗窃", "容留他人吸毒"]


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
        **{x: [2, 202] for x in ("charges", "articles", "scores")},
        **{x: [2] for x in ("count", "reason", "verdict")},
        **{x: [2, most] for x in ("defendants", "defendant_count")},
        **{f"defendant_{x}": [2, most, 20] for x in ("charges", "articles", "scores")},
    }
    scores = outputs["scores"].float_val[:202]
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
