"""Finds people's full names in training cases, so that they can be kept out of vocabularies."""

import re
from collections import Counter
from collections.abc import Iterable

from legal_keras.data.cases import HAN, Case
from legal_keras.data.traditional import simplify

SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许邓韩冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏吕丁"
    "任卢姚沈钟姜崔谭陆范汪廖石金韦贾夏付方邹熊白孟秦邱侯江尹薛闫雷段龙黎史陶贺毛郝顾龚邵万覃武钱戴严"
    "莫孔向常汤康易乔赖文施洪辛柯庄温芦俞章鲁葛伍申尤毕聂焦柳邢路岳齐梅涂谷祁舒耿牟卜詹关苗凌费纪靳盛"
    "童欧甄项曲成游阳裴席卫查屈鲍霍翁隋植甘景薄单包司柏宁阮桂闵解强柴华车冉房边吉饶刁瞿戚丘古米池滕晋"
    "苑邬臧宫苟褚廉简娄盖符奚穆党燕郎邸冀谈姬屠连郜晏栾郁商蒙计喻揭窦迟宇敖鄢冷卓花仇艾蓝都巩稽井练仲"
    "乐虞卞封竺冼原官衣楚佟栗匡宗应台巫鞠僧桑荆谌银扬明沙伏岑习胥蔺傅萧阎倪殷翟安颜牛尚樊兰庞左祝季"
)
# A surname and a given name of one or two characters.
_NAME = f"[{SURNAMES}][{HAN}]{{1,2}}"
# A name after "defendant", "appellant", "suspect" or "victim".
_AFTER_A_ROLE = re.compile(f"(?:被告人|上诉人|嫌疑人|被害人)({_NAME})")
_ANYWHERE = re.compile(f"(?=({_NAME}))")
# An ordinary word can look like a name after a role, as 明知 ("knowingly") does. A candidate is
# such a word if it occurs anywhere in over this many times as many cases as it does after a role.
_COMMON_WORD_RATIO = 10
# The placeholders in a name that is already anonymized, such as 张某.
_PLACEHOLDER = re.compile("[某甲乙丙丁\u00d7*]")
_MAX_NAME_CHARACTERS = 12


class PersonNames:
    """The full names of the people in some Chinese cases.

    These are the listed defendants, and any words that start with a surname and follow a role such
    as 被告人 ("defendant").
    """

    def __init__(self, cases: Iterable[Case]) -> None:
        found: set[str] = set()
        after_a_role, anywhere = Counter[str](), Counter[str]()
        for case in cases:
            found.update("".join(simplify(name).casefold().split()) for name in case.defendants)
            for pattern, counts in ((_AFTER_A_ROLE, after_a_role), (_ANYWHERE, anywhere)):
                names = pattern.findall(simplify(case.fact).replace(" ", ""))
                # It is not known where a name ends, so its first two characters count too.
                counts.update({*names, *(name[:2] for name in names)})
        found.update(
            name for name, n in after_a_role.items() if anywhere[name] <= _COMMON_WORD_RATIO * n
        )
        self._names = {name for name in found if name and not _PLACEHOLDER.search(name[1:])}

    def found_in(self, entry: str) -> bool:
        """Returns whether a vocabulary entry contains one of the names."""
        entry = simplify(entry)
        return any(
            entry[start:end] in self._names
            for start in range(len(entry))
            for end in range(start + 2, min(len(entry), start + _MAX_NAME_CHARACTERS) + 1)
        )
