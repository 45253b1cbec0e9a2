"""Tells whether the dangerous driving in a Chinese case ended in a grave crash."""

import tensorflow as tf

from legal_keras.text.chinese.matching import CUT, contains, without_spaces
from legal_keras.text.folding import Folded

# Harm that is denied (未造成死亡), is the driver's own (本人重伤), or is an animal's (撞死一只羊).
_NO_HARM_TO_OTHERS = (
    "(?:未|没|无人|险些|差点|不构成|本人|自己|自身)[^,.;]{0,8}(?:死|身亡|重伤)"
    r"|死了?[一二两三几\d]*[条只头]|轻重伤"
)
_DRIVING = "(?:驾|[开骑].{0,8}车)"
# A day, or a word for "another time", and soon after it a drive.
_NEW_DRIVE = rf"(?:\d+月\d+[日号]|另[查于外,]|此外|后来|[天周月年]后).{{0,40}}?{_DRIVING}"
_CRASH = "(?:撞|事故|碾|轧|追尾|[侧倾]翻|翻[车入下倒落覆])"
# A drive, a crash, and then a death or a serious injury, with no attack before it.
_GRAVE_CRASH = f"(?:{_DRIVING}|车).*{_CRASH}[^杀砍捅殴勒掐]{{0,60}}(?:死|身亡|重伤)"
_DANGEROUS_DRIVING = "(?:[酒醉]|乙醇|竞驶|飙车)"
# The first share of the blame that a text states, which is nearly always the defendant's.
_FIRST_BLAME = "^.*?(全部?|主要?|同等|次要?)的?(?:事故)?责.*"


def has_grave_crash(facts: Folded) -> tf.Tensor:
    """Flags the texts in which a crash kills or seriously injures someone.

    A crash does not count if its driver has only an equal or a minor share of the blame. A text is
    not flagged if it also tells of dangerous driving on another day that had no such end.
    """
    texts = without_spaces(facts).strings()
    marked = tf.strings.regex_replace(texts, _NEW_DRIVE, rf"{CUT}\0")
    drives = tf.raw_ops.StringSplitV2(input=marked, sep=CUT)
    harm = tf.strings.regex_replace(drives.values, _NO_HARM_TO_OTHERS, ",")
    blame = tf.strings.regex_replace(drives.values, _FIRST_BLAME, r"\1")
    is_grave = contains(harm, _GRAVE_CRASH) & ~tf.strings.regex_full_match(blame, "同等|次要?")
    is_dangerous = contains(drives.values, _DRIVING) & contains(drives.values, _DANGEROUS_DRIVING)

    def in_any_drive(flags: tf.Tensor) -> tf.Tensor:
        counts = tf.cast(flags, tf.int32)
        return tf.math.unsorted_segment_sum(counts, drives.indices[:, 0], tf.size(texts)) > 0

    return in_any_drive(is_grave) & ~in_any_drive(is_dangerous & ~is_grave)
