"""The table of offences agrees with the statute's text, and corrects what cases cite."""

import re
from datetime import date

import pytest

from legal_keras.data import law
from legal_keras.data.law.bundled import read_lines

# A term of the statute for each name whose words are not in its paragraph, or are in a neighbour.
TERMS = {
    "妨害公务": "阻碍国家机关工作人员",
    "袭警": "袭击正在依法执行职务的人民警察",
    "危险驾驶": "醉酒驾驶",
    "危险作业": "现实危险",
    "侵占": "代为保管",
    "洗钱": "来源和性质",
    "逃税": "逃避缴纳税款",
    "遗弃": "拒绝扶养",
    "伪证": "虚假证明、鉴定",
    "失火": "过失放火",
    "利用影响力受贿": "近亲属",
    "对有影响力的人行贿": "近亲属",
    "虚假诉讼": "提起民事诉讼",
    "负有照护职责人员性侵": "特殊职责",
    "金融凭证诈骗": "银行结算凭证",
    "虚开发票": "以外的其他发票",
    "非法出售发票": "非法出售第三款规定以外",
    "非法制造、出售非法制造的发票": "前款规定以外",
    "编造、故意传播虚假信息": "险情",
    "组织卖淫": "组织、强迫他人卖淫",
    "重大劳动安全事故": "安全生产设施",
    "重大责任事故": "安全管理的规定，因而发生",
    "走私废物": "固体废物",
    "对单位行贿": "给予国家机关、国有公司",
    "帮助信息网络犯罪活动": "支付结算等帮助",
    "非法进行节育手术": "节育",
}


def likeness(name, text):
    """The share of a name's characters, and of its pairs of characters, that are in a text."""
    parts = [name[i : i + n] for n in (1, 2) for i in range(len(name) - n + 1)]
    parts = [part for part in parts if "、" not in part]
    return sum(part in text for part in parts) / len(parts)


def test_each_offence_is_in_its_paragraphs_and_in_no_neighbour_more():
    """The neighbours are every paragraph with the same number: 133, 133之一 and 133之二."""
    statute, wrong = law.paragraphs_by_article(), []
    for name, offence in law.offences().items():
        numbers = {article.partition("之")[0] for article in offence.articles}
        near = [x for key in statute if key.partition("之")[0] in numbers for x in statute[key]]
        if name in TERMS:
            is_right = TERMS[name] in offence.definition
        else:
            best = max([0.35, *(likeness(name, paragraph) for paragraph in near)])
            is_right = likeness(name, offence.definition) >= best
        wrong += [] if is_right else [name]
    assert wrong == ["经济犯"]  # which is no offence


def test_the_articles_are_the_whole_statute_in_its_order():
    articles = list(law.paragraphs_by_article())
    assert [x for x in articles if x.isdigit()] == [*map(str, range(102, 452))]
    lines = [line for article in articles for line in law.article_text(article).splitlines()]
    assert lines == [re.sub(r"^第\S+条(之.)?\s", "", x) for x in read_lines("criminal_law.txt")]
    assert "（二）醉酒驾驶机动车的；" in law.article_text("133之一").splitlines()
    assert "醉酒" not in law.article_text("133")
    assert law.article_text("133之九") is law.article_text("67") is None


def test_a_definition_has_no_penalty_and_no_other_offences_paragraph():
    offences = law.offences()
    assert not [x.name for x in offences.values() if re.search("徒刑|罚金|规定处罚", x.definition)]
    assert offences["高空抛物"].definition == "从建筑物或者其他高空抛掷物品，情节严重的。"
    assert "袭击" not in offences["妨害公务"].definition
    assert "逃避处罚" in offences["帮助犯罪分子逃避处罚"].definition


def test_the_amendments_offences_have_their_dates():
    offences = law.offences()
    assert offences["帮助信息网络犯罪活动"].in_force_since == date(2015, 11, 1)
    assert offences["袭警"].in_force_since == date(2021, 3, 1)
    assert offences["盗窃"].in_force_since is None
    assert {len(values) for values in law.attributes_of_charges().values()} == {10}


@pytest.mark.parametrize(
    ("label", "articles", "current_name"),
    [
        ("危险驾驶罪", ("133之一",), None),
        ("[走私、贩卖、运输、制造]毒品", ("347",), None),
        ("贩卖、运输毒品罪", ("347",), None),
        ("容留卖淫", ("359",), None),
        ("骗取贷款", ("175之一",), None),
        ("偷越国(边)境", ("322",), None),
        ("隐匿会计账簿", ("162之一",), None),
        ("非法获取公民个人信息", ("253之一",), "侵犯公民个人信息"),
        ("侵犯公民个人信息罪", ("253之一",), None),
        ("非法收购珍贵、濒危野生动物", ("341",), "危害珍贵、濒危野生动物"),
        ("销售假药", ("141",), None),
    ],
)
def test_an_offence_is_found_by_any_of_its_names(label, articles, current_name):
    offence = law.find_offence(label)
    assert (offence.articles, offence.current_name) == (articles, current_name)


@pytest.mark.parametrize(
    "label", ["运输", "非法持有", "危险物质", "合同纠纷", "theft", "(.+)*", ""]
)
def test_a_label_that_names_no_one_offence_finds_none(label):
    assert law.find_offence(label) is None


@pytest.mark.parametrize(
    ("cited", "want"),
    [
        ({"危险驾驶": []}, {"危险驾驶": ["133之一"]}),
        ({"危险驾驶": ["67"], "other": ["5"]}, {"危险驾驶": ["133之一"], "other": ["5"]}),
        (
            {"盗窃": ["264"], "诈骗": ["266"], "行贿": ["390"]},
            {"盗窃": ["264"], "诈骗": ["266"], "行贿": ["389"]},
        ),
        (  # Taiwan's
            {"詐欺": ["339"], "侵占": ["335"], "重婚": []},
            {"詐欺": ["339"], "侵占": ["335"], "重婚": []},
        ),
        ({"危险驾驶": ["133"], "侵占": ["335"]}, {"危险驾驶": ["133之一"], "侵占": ["335"]}),
    ],
)
def test_the_statute_wins_unless_the_cases_follow_another_law(cited, want):
    assert law.with_statute_articles(cited, cited) == want
