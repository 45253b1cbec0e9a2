"""Tells when the events of a Chinese case took place, which decides the law that applies."""

import tensorflow as tf

from legal_keras.text.chinese.matching import CUT
from legal_keras.text.folding import Folded

UNDATED = -1

# In order, these write a date such as 二〇一九年十一月 in digits, and remove any spaces.
_IN_DIGITS = {
    " ": "",
    r"[\x{3007}\x{25CB}零]": "0",
    "年十([一二])月": r"年1\1月",
    "年十月": "年10月",
    **{numeral: str(digit) for digit, numeral in enumerate("一二三四五六七八九", start=1)},
}
_DATE = r"((?:19|20)\d\d)(?:年(?:(\d\d?)月)?|[-/.](\d\d?)[-/.]\d)"
# A date of the proceedings, as in 2021年4月2日,被告人到公安机关投案 ("gave himself up").
_AFTERMATH = (
    r"(?:19|20)\d\d年[^,.;]*,?[^,.;]*"
    "(?:抓获|投案|归案|到案|赔偿|谅解|鉴定|拘留|逮捕|取保|立案|公诉|起诉|开庭|审理)"
)


def latest_months(facts: Folded) -> tf.Tensor:
    """Returns the month of each text's last event, as 12 * year + month, or else `UNDATED`.

    The dates of the arrest and the trial count only in a text that has no other. A year with no
    month stands for its December.
    """
    texts = facts.strings()
    for pattern, rewrite in _IN_DIGITS.items():
        texts = tf.strings.regex_replace(texts, pattern, rewrite)
    of_events = _latest(tf.strings.regex_replace(texts, _AFTERMATH, ","))
    return tf.where(of_events == UNDATED, _latest(texts), of_events)


def _latest(texts: tf.Tensor) -> tf.Tensor:
    marked = tf.strings.regex_replace(texts, _DATE, rf"{CUT}\1{CUT}0\2\3{CUT}")
    pieces = tf.raw_ops.StringSplitV2(input=marked, sep=CUT)
    rows, places = tf.unstack(pieces.indices, 2, axis=1)
    years, months = (tf.strings.to_number(pieces.values[places % 3 == n], tf.int32) for n in (1, 2))
    dates = 12 * years + tf.where(months == 0, 12, tf.minimum(months, 12))
    latest = tf.math.unsorted_segment_max(dates, rows[places % 3 == 1], tf.size(texts))
    return tf.maximum(latest, UNDATED)
