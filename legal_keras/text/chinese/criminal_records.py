"""Removes earlier convictions from Chinese facts, since they are no charges of the present case."""

import tensorflow as tf

from legal_keras.data.names import SURNAMES
from legal_keras.text.chinese.matching import (
    covered,
    drop_characters,
    find_all,
    read_patterns,
    without_spaces,
)
from legal_keras.text.folding import Folded

# A full name such as 王小明, a masked one such as 张某某 or 甲, or a pronoun.
_NAME = rf"[{SURNAMES}]\pL{{0,2}}|\pL{{0,2}}某[某甲乙丙丁]?|[甲乙丙丁我他她]"


def without_criminal_records(facts: Folded) -> Folded:
    """Returns the facts without passages such as 曾因犯抢劫罪被判处有期徒刑三年.

    An earlier administrative penalty stays, since it is an element of some offences. So does a
    conviction that is all that a text tells, since the text is then about that offence.
    """
    compact, patterns = without_spaces(facts), read_patterns("verdicts.toml")
    texts, size = compact.strings(), tf.size(compact.origins)
    rest = tf.strings.regex_replace(texts, patterns["record"], ",")
    only_a_name = rf"\PL*{patterns['accused']}?(?:{_NAME})?(?:\PL|[于在年月日了])*"
    tells_more = ~tf.strings.regex_full_match(rest, only_a_name)
    texts = tf.where(tells_more, texts, tf.strings.regex_replace(texts, "(?s).", ","))
    in_record, is_known = (
        covered(*find_all(texts, patterns[x]), size) for x in ("record", "knowledge")
    )
    return drop_characters(facts, in_record & ~is_known)
