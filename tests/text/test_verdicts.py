"""Every text here is invented, with its people, places and case numbers."""

import re
from typing import get_args

import pytest
import tensorflow as tf

from legal_keras.data.cases import Verdict
from legal_keras.text.chinese.verdicts import separate_verdicts
from legal_keras.text.folding import fold

THEFT = "2021年4月2日凌晨，被告人某甲在青禾县某小区车棚内窃得电动自行车三辆，价值7500.5元。"

# In these texts, what stands between « and » is the court's and must go, and the rest must stay.
FIRST_INSTANCE = f"""青禾县人民法院
刑 事 判 决 书
（2021）青0101刑初12号
公诉机关青禾县人民检察院。
被告人某甲，男，1990年1月1日出生。曾因犯抢夺罪于2012年被判处有期徒刑一年。
因«涉嫌盗窃罪»于2021年4月5日被刑事拘留。
青禾县人民检察院指控被告人某甲«犯盗窃罪»、被告人某乙«犯掩饰、隐瞒犯罪所得罪»，向本院提起公诉。
公诉机关指控：{THEFT}
公诉机关认为，某甲的行为已构成犯罪，建议判处有期徒刑一年。辩护人请求宣告某乙无罪。
经审理查明，被告人某乙于次日收购了上述车辆。另查明，同案人某丙因犯盗窃罪已被本院判处拘役三个月。
上述事实，有被害人陈述等证据证实，足以认定
«本院认为，被告人某甲秘密窃取他人财物，其行为已构成盗窃罪。辩护人提出某乙无罪的意见不予采纳。
2021年4月5日某甲主动投案，系自首。依照《中华人民共和国刑法》第二百六十四条之规定，判决如下：
一、被告人某甲犯盗窃罪，判处有期徒刑八个月，并处罚金二千元。
（刑期从判决执行之日起计算。）
二、被告人某乙犯掩饰、隐瞒犯罪所得罪，免予刑事处罚。
如不服本判决，可在接到判决书的第二日起十日内提出上诉。
审判员 某丁
二〇二一年七月一日»"""
SUMMARY_PROCEDURE = f"""本院适用速裁程序审理了本案。公诉机关指控，{THEFT}
被告人某甲对指控的事实、罪名及量刑建议没有异议。
«本院认为，公诉机关的指控成立，量刑建议适当。依照《中华人民共和国刑法》第二百六十四条的规定，判决如下：
被告人某甲犯盗窃罪，单处罚金三千元。»"""
APPEAL = f"""青禾县人民法院审理青禾县人民检察院指控原审被告人某甲«犯盗窃罪»一案。
«该院于2021年7月1日作出（2021）青0101刑初12号刑事判决，一审以盗窃罪判处某甲有期徒刑八个月。»
原判认定：{THEFT}
«原审法院认为，被告人某甲的行为已构成盗窃罪。依照《中华人民共和国刑法》第二百六十四条之规定，判决：
被告人某甲犯盗窃罪，判处有期徒刑八个月。
上诉人某甲上诉称，原判量刑过重。»
经二审审理查明的事实与一审相同，车辆已发还被害人。
«本院认为，RULING»"""
PROCEDURE_LAW = "依照《中华人民共和国刑事诉讼法》第二百三十六条之规定，"
REFUSAL = (
    "2019年3月，青禾县人民法院就某乙诉某甲民间借贷纠纷一案作出民事判决，判决如下：某甲偿还某乙20万元。"
    "某甲上诉后，中级人民法院作出（2019）青01民终8号民事判决书，判决如下：驳回上诉，维持原判。"
    "判决生效后，被告人某甲将名下房屋赠与他人，致使判决无法执行。"
)
WITH_A_VERDICT = {
    "first instance": (FIRST_INSTANCE, "conviction"),
    "summary procedure": (SUMMARY_PROCEDURE, "conviction"),
    "self-defence": (
        "公诉机关指控被告人某甲«犯故意伤害罪»。经审理查明：某乙持刀闯入某甲家中，某甲夺刀时将其划伤。"
        "«本院认为，某甲属正当防卫，不负刑事责任。判决如下：被告人某甲无罪。»",
        "acquittal",
    ),
    "one of two acquitted": (
        f"{THEFT}«本院认为，某乙并不知情。判决如下：一、被告人某甲犯盗窃罪，判处拘役五个月；"
        "二、被告人某乙无罪。»",
        "mixed",
    ),
    "appeal dismissed": (
        APPEAL.replace("RULING", f"原判正确。{PROCEDURE_LAW}裁定如下：\n驳回上诉，维持原判。"),
        "other",
    ),
    "retrial ordered": (
        APPEAL.replace(
            "RULING",
            f"原判事实不清。{PROCEDURE_LAW}裁定如下：一、撤销（2021）青0101刑初12号刑事判决；"
            "二、发回青禾县人民法院重新审判。",
        ),
        "other",
    ),
    "acquitted on appeal": (
        APPEAL.replace(
            "RULING",
            f"证据不足。{PROCEDURE_LAW}判决如下：一、撤销（2021）青0101刑初12号刑事判决，"
            "即“被告人某甲犯盗窃罪，判处有期徒刑八个月。”二、上诉人某甲无罪。",
        ),
        "acquittal",
    ),
    "sentence cut on appeal": (
        APPEAL.replace(
            "RULING",
            f"量刑过重。{PROCEDURE_LAW}判决如下：1.撤销原判的量刑部分；"
            "2.上诉人某甲犯盗窃罪，判处拘役四个月。",
        ),
        "conviction",
    ),
    "prosecution withdrawn": (
        f"{THEFT}«本院认为，撤诉符合法律规定。裁定如下：准许青禾县人民检察院撤回起诉。»",
        "other",
    ),
    "reasons that convict": (f"{THEFT}«本院认为，某甲的行为已构成盗窃罪。»", "conviction"),
    "reasons that acquit": (f"{THEFT}«本院认为，指控某甲犯盗窃罪不能成立。»", "acquittal"),
    "reasons that doubt": (f"{THEFT}«本院认为，证据不足以证明某甲构成盗窃罪。»", "acquittal"),
    "another offence": (f"{THEFT}«本院认为，某甲不构成盗窃罪，而构成侵占罪。»", "conviction"),
    "no full stops": (f"{THEFT}«判决如下：\n被告人某甲无罪\n如不服本判决，可上诉»", "acquittal"),
    "news in the passive": (f"{THEFT}«某甲因盗窃罪被法院判处有期徒刑一年。»", "conviction"),
    "a ruling without reasons": (f"{THEFT}«被告人某甲犯盗窃罪，判处拘役五个月。»", "conviction"),
    "a ruling before the facts": (f"«判决如下：被告人某甲无罪。»{THEFT}", "acquittal"),
    "nothing but a ruling": ("«被告人某甲犯盗窃罪，判处有期徒刑一年。»", "conviction"),
    "nothing but an acquittal": ("«被告人某甲无罪»", "acquittal"),
    "a refusal to obey a judgment": (
        f"{REFUSAL}«本院认为，某甲构成拒不执行判决罪。判决如下：某甲犯拒不执行判决罪，判处拘役六个月。»",
        "conviction",
    ),
    "news that ends with it": (
        f"{THEFT}«青禾县法院以盗窃罪判处某甲有期徒刑八个月。宣判后，某甲表示服判。"
        "法官提醒：车辆应当上锁。切勿心存侥幸。»",
        "conviction",
    ),
    "news that starts with it": (
        f"«近日，某甲因犯盗窃罪被青禾县法院判处有期徒刑八个月。»{THEFT}",
        "conviction",
    ),
    "one sentence": ("某甲窃得电动自行车三辆，«法院以盗窃罪判处其拘役五个月。»", "conviction"),
    "one sentence, and no court": ("某店对外售出仿冒运动鞋，«经营者被判刑。»", "conviction"),
    "one sentence, in three steps": (
        "某甲窃得电动自行车三辆，«某甲的行为构成盗窃罪，被判处拘役五个月。»",
        "conviction",
    ),
    "a plea that is rejected": (
        f"{THEFT}«本院认为，某甲构成盗窃罪。辩护人提出某甲无罪，不予采纳。»",
        "conviction",
    ),
    "news of a reversal": (
        f"{THEFT}«一审法院以盗窃罪判处某甲有期徒刑八个月。»某甲不服。«二审法院改判某甲无罪。»",
        "acquittal",
    ),
}
WITHOUT_A_VERDICT = {
    "facts": THEFT,
    "a charge": f"公诉机关指控被告人某甲犯盗窃罪。{THEFT}",
    "a record before": f"被告人某甲曾因犯盗窃罪被青禾县人民法院判处有期徒刑一年。{THEFT}",
    "a record after": f"{THEFT}另查明，2015年青禾县人民法院以盗窃罪判处某甲有期徒刑一年。",
    "a bare record": f"{THEFT}某甲2015年因犯盗窃罪被青禾县人民法院判处有期徒刑一年。",
    "an accomplice": f"{THEFT}法院已以盗窃罪判处同案人某丙有期徒刑一年。",
    "a civil judgment": REFUSAL,
    "civil reasons": "判决载明：本院认为，借款应还。判决如下：某甲还款。被告人某甲拒不履行。",
    "the prosecutor": f"{THEFT}公诉机关认为，某甲的行为已构成盗窃罪，提请本院判处有期徒刑一年。",
    "an indictment": f"{THEFT}本院认为，某甲已构成盗窃罪。现提起公诉，请依法判处。此致青禾县法院",
    "counsel": f"{THEFT}辩护人提出，本案证据不足。被告人某甲无罪。",
    "a supposition": f"{THEFT}如法院认为某甲构成盗窃罪，其系初犯。",
    "a ruling on evidence": f"{THEFT}本院认为，上述证据来源合法，予以采信。",
    "an escape": "2019年，法院以抢劫罪判处某甲有期徒刑五年。同年6月，被告人某甲跳车逃走。",
    "a question": f"{THEFT}法院会不会以盗窃罪判处他有期徒刑？",
    "a question with no mark": "我把邻居打成了轻伤会被判刑吗",
    "a question of length": "他偷了三辆电动车，被判刑的话判几年",
    "a fear": "我拿了公司三万元货款没交，现在很怕被判刑。",
    "English": "The court held that the accused was guilty. He is sentenced to one year.",
    "nothing": "",
}


def graph(keep_spaces):
    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
    def separate(texts):
        facts, verdicts = separate_verdicts(fold(texts, keep_spaces=keep_spaces))
        return facts.strings(), verdicts, facts.origins

    return separate


separate = graph(keep_spaces=False)


def strings(tensor):
    return [each.decode() for each in tensor.numpy()]


def folded(text):
    return strings(fold(tf.constant([text])).strings())[0]


def whole(marked):
    return re.sub("[«»]", "", marked)


def facts_of(marked):
    return re.sub("«[^»]*»", "", marked)


@pytest.mark.parametrize("name", WITH_A_VERDICT)
def test_a_verdict_is_told_and_only_the_facts_are_left(name):
    marked, kind = WITH_A_VERDICT[name]
    facts, verdicts, _ = separate([whole(marked)])
    assert (strings(facts), strings(verdicts)) == ([folded(facts_of(marked))], [kind])


@pytest.mark.parametrize("name", WITHOUT_A_VERDICT)
def test_a_text_without_a_verdict_is_unchanged(name):
    text = WITHOUT_A_VERDICT[name]
    facts, verdicts, _ = separate([text])
    assert (strings(facts), strings(verdicts)) == ([folded(text)], [""])


def test_the_kinds_are_those_of_the_record():
    verdicts = separate([whole(marked) for marked, _ in WITH_A_VERDICT.values()])[1]
    assert set(strings(verdicts)) == set(get_args(Verdict))


def test_a_text_does_not_depend_on_its_batch():
    texts = [whole(marked) for marked, _ in WITH_A_VERDICT.values()]
    texts = sorted([*texts, *WITHOUT_A_VERDICT.values(), ""], key=lambda text: len(text) % 7)
    for output in (0, 1):
        alone = [strings(separate([text])[output])[0] for text in texts]
        assert strings(separate(texts)[output]) == alone
    assert strings(separate(tf.constant([], tf.string))[1]) == []


def test_origins_still_index_the_users_text():
    marked = ["«被告人某甲无罪。»", FIRST_INSTANCE]
    text = whole("".join(marked))
    origins = separate([whole(each) for each in marked])[2].numpy()
    assert "".join(text[i] for i in origins) == "".join(facts_of(FIRST_INSTANCE).split())


def test_wrapped_lines_and_segmented_words_read_as_plain_text():
    wrapped = "\r\n".join(re.findall(r"(?s).{1,7}", whole(SUMMARY_PROCEDURE)))
    for each in (separate, graph(keep_spaces=True)):
        facts, verdicts, _ = each([wrapped])
        assert strings(verdicts) == ["conviction"]
        assert strings(facts)[0].replace(" ", "") == folded(facts_of(SUMMARY_PROCEDURE))
