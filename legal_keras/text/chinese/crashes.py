"""Tells whether a Chinese case has a road crash that is graver than dangerous driving."""

import tensorflow as tf

from legal_keras.text.chinese.matching import contains, without_spaces
from legal_keras.text.folding import Folded

# Harm that is denied (未造成死亡), is the driver's own (本人重伤), or is an animal's (撞死一只羊).
_NO_HARM_TO_OTHERS = (
    "(?:未|没|无人|险些|差点|不构成|本人|自己|自身)[^,.;]{0,8}(?:死|身亡|重伤)"
    r"|死了?[一二两三几\d]*[条只头]|轻重伤"
)
# A crash, and then a death or a serious injury: 与某乙相撞,致其经抢救无效死亡.
_GRAVE_CRASH = "(?:撞|事故|碾|轧|追尾|翻).{0,60}(?:死|身亡|重伤)"
# The first share of the blame that a text states, which is nearly always the defendant's.
_FIRST_BLAME = "^.*?(全部?|主要?|同等|次要?)的?(?:事故)?责.*"


def has_grave_crash(facts: Folded) -> tf.Tensor:
    """Flags the texts in which a crash kills or seriously injures someone.

    A text that gives the driver only an equal or a minor share of the blame is not flagged.
    """
    texts = without_spaces(facts).strings()
    blame = tf.strings.regex_replace(texts, _FIRST_BLAME, r"\1")
    is_grave = contains(tf.strings.regex_replace(texts, _NO_HARM_TO_OTHERS, ","), _GRAVE_CRASH)
    return is_grave & ~tf.strings.regex_full_match(blame, "同等|次要?")
