"""Tells whether the dangerous driving in a Chinese case ended in a grave crash.

The patterns read folded facts in which `THIS_DEFENDANT` stands for the defendant's name.
"""

import tensorflow as tf

from legal_keras.text.chinese.matching import CUT, contains, without_spaces
from legal_keras.text.chinese.mentions import THIS_DEFENDANT
from legal_keras.text.folding import Folded

_DEFENDANT = f"(?:{THIS_DEFENDANT}|被告人)"
_DRIVING = "(?:驾|[开骑].{0,8}车)"
_DANGEROUS = "(?:[酒醉]|乙醇|竞驶|飙车)"
# A day or a word for "another time", and then a drive that is not being confessed or assessed.
_NEW_DRIVE = (
    rf"(?:\d+月\d+[日号]|另[查于外,]|此外|后来|[天周月年]后)[^供投认鉴检]{{0,40}}?{_DRIVING}"
)
# An earlier offence, which has been dealt with: 曾因酒后驾驶被行政处罚. An arrest for the crash
# itself is not one: 因醉驾撞死某乙被刑事拘留.
_EARLIER_PENALTY = "曾因[^,.;]*|因[^,.;撞轧碾死亡伤]*被[^,.;]*(?:处罚|吊销|暂扣|拘留)"

_CRASH = "(?:撞|碰|事故|肇事|碾|轧|追尾|[侧倾]翻|翻[车入下倒落覆])"
_HARM = "(?:死[亡了]|[撞轧碾压致]死|身亡|丧生|重伤)"
_NO_HARM_TO_OTHERS = "|".join(
    [
        # It is denied: 未造成人员死亡, 无重伤、死亡后果.
        f"(?:(?:未|没有?)(?:造成|致|发生|导致|达|构成|撞|人)|无人|险些|差点|不构成)[^,.;]{{0,8}}{_HARM}",
        "无(?:重伤|死亡|[、或及和])+|轻重伤",
        # It is the driver's own: 致其本人重伤.
        f"(?:本人|自己|自身)[^,.;]{{0,8}}{_HARM}|{THIS_DEFENDANT}受?重伤",
        # It is an animal's: 撞死路边一条狗, 致两只羊死亡.
        r"死[^,.;]{0,4}[一二两三几\d][条只头匹]|[条只头匹][^,.;]?[狗犬羊牛猪鸡猫马][^,.;]{0,2}死",
    ]
)
_ATTACKS = "杀砍捅殴勒掐"
# A crash, and harm in the same sentence or as its medical outcome, with no attack in between.
_GRAVE_CRASH = (
    f"(?:{_DRIVING}|车).*(?:[撞轧碾]死|{_CRASH}"
    f"(?:[^.{_ATTACKS}]{{0,60}}|[^{_ATTACKS}]{{0,60}}(?:[救医致伤因系于]|当场|鉴定)[^.]{{0,20}}){_HARM})"
)
_SHARE = "(全部?|主要?|同等|次要?)的?(?:事故)?责"
_OWN_SHARE = f"{_DEFENDANT}[^,.;]*?(?:{_SHARE}|(无|不负|不承担)[^,.;全主]{{0,5}}责)"
# With three deaths, an equal share of the blame is enough.
_THREE_OR_MORE = r"(?:[三四五六七八九十3-9]|\d\d|十[一二])人"
_THREE_DEATHS = f"(?:{_THREE_OR_MORE}(?:当场)?死亡|死亡{_THREE_OR_MORE}[,.;、])"


def has_grave_crash(facts: Folded) -> tf.Tensor:
    """Flags the texts in which a crash kills or seriously injures someone.

    A crash does not count if the defendant is not mainly to blame. A text is not flagged if it also
    tells of dangerous driving on another day that had no such end.
    """
    texts = tf.strings.regex_replace(without_spaces(facts).strings(), _EARLIER_PENALTY, "")
    marked = tf.strings.regex_replace(texts, _NEW_DRIVE, rf"{CUT}\0")
    drives = tf.raw_ops.StringSplitV2(input=marked, sep=CUT)
    harm = tf.strings.regex_replace(drives.values, _NO_HARM_TO_OTHERS, ",")
    is_grave = contains(harm, _GRAVE_CRASH)
    is_dangerous = contains(drives.values, _DRIVING) & contains(drives.values, _DANGEROUS)

    def in_any_drive(flags: tf.Tensor) -> tf.Tensor:
        counts = tf.cast(flags, tf.int32)
        return tf.math.unsorted_segment_sum(counts, drives.indices[:, 0], tf.size(texts)) > 0

    return in_any_drive(is_grave) & _is_to_blame(texts) & ~in_any_drive(is_dangerous & ~is_grave)


def _is_to_blame(texts: tf.Tensor) -> tf.Tensor:
    """Reads the share of the blame that follows the defendant's name, or else the first one."""
    share = tf.strings.regex_replace(texts, f"^.*?{_OWN_SHARE}.*", r"\1\2")
    share = tf.strings.regex_replace(share, f"^.*?{_SHARE}.*", r"\1")
    is_lesser = tf.strings.regex_full_match(share, "次要?|无|不负|不承担")
    return ~(is_lesser | ((share == "同等") & ~contains(texts, _THREE_DEATHS)))
