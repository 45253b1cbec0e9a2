"""Rewrites cases with invented names and other titles, to train the finder of defendants' names.

Published cases have few minority, foreign and company names, and nearly always the title 被告人.
"""

import random
import re
from collections.abc import Sequence

from legal_keras.data.names import SURNAMES


def _split(choices: str) -> list[str]:
    return choices.split("|")


# In the template of a name, each of these letters stands for one of its choices.
PARTS: dict[str, Sequence[str]] = {
    "S": SURNAMES + 8 * SURNAMES[:40],  # The first are the commonest.
    "C": _split("欧阳|司马|上官|诸葛|皇甫|令狐|司徒|夏侯|慕容|东方"),
    "G": "伟芳娜敏静丽强磊军洋勇艳杰娟涛明超秀霞平刚桂英华玉萍红玲芬燕彬鹏辉建国志文小大海金"
    "春永林成龙德忠福生兴云东飞亮波宁贵峰俊浩宇欣怡子轩梓涵晨雪梅兰凤家荣光天长新正学立庆"
    "安喜来会有才向发同祥博亚利元友世民中",
    "N": "二三三四四五五六七八九",
    "H": "甲乙丙丁戊己",
    "A": "ABCD",
    "D": "123",
    "X": "××X*",
    "M": "阿布都热合曼买提艾力克木尔孜古丽努依斯拉吐逊江卡德巴特扎西次仁卓玛"
    "格日勒吉约翰史密夫娃维奇",
    "O": "····•.",
    "L": _split("an|bo|chi|da|el|fer|gu|har|is|jo|ka|li|mo|ny|son|th|w|v|p|z"),
    "P": _split("青禾县|柳溪市|某市|某某|北京|上海|深圳市|浙江|广州|××|"),
    "T": _split("贸易|科技|建材|化工|食品|物流|电子商务|建筑工程|投资管理|某某|"),
    "F": _split("有限公司|有限公司|有限责任公司|股份有限公司|公司|(集团)有限公司|厂|合作社"),
}
# Each style of name has its templates, and a weight.
STYLES = {
    "SG|SGG|SGG": 6,
    "SN": 2,
    "某H": 3,
    "H": 1,
    "H某|H某某|A某": 1,
    "小S|老S|阿G": 1,
    "SH|S某H|S某某|S某": 2,
    "S某G|SXG": 2,
    "SX|S××|SXD|Sxx|S**": 2,
    "CG|CGG|C某|C某某": 1,
    "MMM|MMMM|MMMMM|MMMMMM": 1,
    "MMOMMM|MMMOMM|MMMOMMM|MMMMMOMMMM|MMMMMMOMMMMMMM|MM·MM·MMM|M某O某M": 3,
    "LL LL|LLL LL|LL LL LLL|LLL": 1,
}
COMPANIES = "PGGTF|PGGTF|P某某TF|P某TF|A公司|H公司"
TITLES = _split("犯罪嫌疑人|犯罪嫌疑人|嫌疑人|上诉人|原审被告人|被告|嫌犯|被不起诉人")
FIRST_TITLES = ["上诉人(原审被告人)", "被告人:"]
ASIDES = ["(绰号“{}”)", "(又名{})", "(曾用名{})", "(化名)", "(男,31岁)", "(外号{},另有前科)"]
NOTES = ["(另案处理)", "(已判刑)", "(已判决)", "(在逃)", "(已另案处理)"]
# Anyone whose name a court has masked: 张某, 李某某, 王某甲, 赵某1.
MASKED = f"[{SURNAMES}][1-9]?某+(?:[甲乙丙丁戊己庚辛]|[1-9](?![0-9]))?"


def invent(templates: str, rng: random.Random) -> str:
    """Returns a name after one of the templates, which are separated by "|"."""
    return "".join(rng.choice(PARTS.get(x, x)) for x in rng.choice(_split(templates)))


def rewrite(text: str, names: list[str], rng: random.Random) -> tuple[str, list[str]]:
    """Returns a variant of a case and its defendants' names.

    Victims and witnesses are renamed too, so that a style of name does not mark a defendant.
    """
    if rng.random() < 0.6:  # In a short text, a name does not recur.
        sentences = [x for x in re.findall("[^。]+。?", text) if "被告人" in x]
        text = rng.choice(sentences or [text])
    style = "|".join(rng.choices(list(STYLES), list(STYLES.values()), k=rng.choice([1, 1, 3])))
    people = "|".join([*map(re.escape, sorted(names, key=len, reverse=True)), MASKED])
    new: dict[str, str] = {}
    for old in dict.fromkeys(re.findall(people, text)):
        unused = (x for x in (invent(style, rng) for _ in range(20)) if x not in new.values())
        new[old] = next(unused, old)
    if (first := names[0]) in new and rng.random() < 0.1:
        new[first] = invent(COMPANIES, rng)
        text = text.replace(f"被告人{first}", f"被告单位{first}")
    text = re.sub(people, lambda old: new[old[0]], text)
    names = [new[name] for name in names if name in new]

    if names and rng.random() < 0.15:  # The others of a long list may never be named again.
        others = [invent(style, rng) for _ in range(rng.randint(1, 10))]
        others = [x for x in dict.fromkeys(others) if x not in text]
        first_in_list = f"(?<=被告人{re.escape(names[0])})(?![(（])"
        text, count = re.subn(first_in_list, "".join(f"、{x}" for x in others), text, count=1)
        names += others if count else []
    if names and rng.random() < 0.3 and (other := invent(style, rng)) not in text:
        name, accomplice = rng.choice(names), rng.choice("、与和") + other + rng.choice(NOTES)
        addition = rng.choice([rng.choice(ASIDES).format(other), accomplice])
        not_before = "(（" if addition != accomplice else "(（、"
        text = re.sub(f"(?<={re.escape(name)})(?![{not_before}])", addition, text, count=1)
    if len(names) > 1 and rng.random() < 0.3:  # The last name of a list follows "and".
        any_name = "|".join(map(re.escape, names))
        text = re.sub(f"、(?=(?:{any_name})[^、])", rng.choice("和和及与，"), text)
    if rng.random() < 0.1:
        text = text.replace("被告人", rng.choice(FIRST_TITLES), 1)
    elif rng.random() < 0.3:
        text = text.replace("被告人", rng.choice(TITLES))
    return text, names
