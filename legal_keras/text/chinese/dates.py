"""Tells when the events of a Chinese case took place, which decides the law that applies."""

import tensorflow as tf

from legal_keras.text.chinese.matching import CUT
from legal_keras.text.folding import Folded

UNDATED = -1

# In order, these write a date such as 二〇一九年十一月 in digits, and remove any spaces.
_IN_DIGITS = {
    " ": "",
    r"[\x{3007}\x{25CB}零o]": "0",
    "年[元正]月": "年1月",
    "年十([一二])月": r"年1\1月",
    "年十月": "年10月",
    **{numeral: str(digit) for digit, numeral in enumerate("一二三四五六七八九", start=1)},
}
_DATE = r"((?:19|20)\d\d)(?:年(?:(\d\d?)月)?|[-/.](\d\d?)[-/.]\d)"
# An earlier sentence, as in 因盗窃被判刑 ("sentenced for theft"). A clause that tells of the
# police (警), of a grievance (不满, 不服) or of a scene (时) belongs to the present case.
_WORDS = "[^,.;警满服时]"
_PUNISHED = f"判[处刑]|,?被(?:[^,.;告害]{_WORDS}{{0,20}})?(?:判|处罚|拘留|教养)"
_EARLIER_SENTENCE = f"[^.;警]{{0,12}}因{_WORDS}{{1,30}}(?:{_PUNISHED}){_WORDS}*(?:[,.;]|$)"
# The date of a birth, of such a sentence, or of a release from prison.
_BIOGRAPHY = rf"生于\d{{4}}年|\d{{4}}年[\d月日]*(?:出?生|{_EARLIER_SENTENCE}|[^,.;]*释放)"
# A date of the proceedings, as in 2021年4月2日,被告人到公安机关投案 ("gave himself up").
# A clause that goes on with 时 ("when") only sets the scene for an event.
_AFTERMATH = (
    r"\d{4}年[^,.;]*,?[^,.;]*"
    "(?:抓获|投案|归案|到案|赔偿|谅解|鉴定|拘留|逮捕|取保|立案|公诉|起诉|开庭|审理)"
    "[^,.;时]*(?:[,.;]|$)"
)
_POLICE = "(?:[民辅交协干]警|警[察官员])"
_VIOLENCE = (
    "(?:[殴推击拍厮]打|打[伤了]|[踢踹咬拳撞袭砍扇掐刺捅砸]|推[搡倒]|抓伤|撕扯|拖[行拽]|掌掴|暴力)"
)
_ATTACK = f"(?:{_POLICE}[^.;]{{0,30}}{_VIOLENCE}|{_VIOLENCE}[^.;]{{0,15}}{_POLICE})"
# Its first group runs from the last date before an attack on the police to that attack's end.
_DATED_ATTACK = f"^.*({_DATE}.*{_ATTACK}[^.;]*).*"


def latest_months(facts: Folded) -> tf.Tensor:
    """Returns the month of each text's last event, as 12 * year + month, or else `UNDATED`.

    If a text tells of a dated attack on the police, that is its last event, whatever follows.

    The dates of the arrest and the trial count only in a text that has no other, and those of a
    birth or an earlier sentence never do. A year with no month stands for its December.
    """
    texts = facts.strings()
    for pattern, rewrite in _IN_DIGITS.items():
        texts = tf.strings.regex_replace(texts, pattern, rewrite)
    texts = tf.strings.regex_replace(texts, _BIOGRAPHY, ",")
    texts = tf.strings.regex_replace(texts, _DATED_ATTACK, r"\1")
    of_events = _latest(tf.strings.regex_replace(texts, _AFTERMATH, ","))
    months = tf.where(of_events == UNDATED, _latest(texts), of_events)
    # 次年6月 is June of the year after the last date.
    month = tf.strings.regex_replace(texts, r"^.*[次翌]年(\d\d?)月[^年]*$", r"\1")
    in_next_year = (month != texts) & (months != UNDATED)
    month = tf.strings.to_number(tf.where(in_next_year, month, "0"), tf.int32)
    return tf.where(in_next_year, (months + 11) // 12 * 12 + month, months)


def _latest(texts: tf.Tensor) -> tf.Tensor:
    marked = tf.strings.regex_replace(texts, _DATE, rf"{CUT}\1{CUT}0\2\3{CUT}")
    pieces = tf.raw_ops.StringSplitV2(input=marked, sep=CUT)
    rows, places = tf.unstack(pieces.indices, 2, axis=1)
    years, months = (tf.strings.to_number(pieces.values[places % 3 == n], tf.int32) for n in (1, 2))
    dates = 12 * years + tf.where(months == 0, 12, tf.minimum(months, 12))
    latest = tf.math.unsorted_segment_max(dates, rows[places % 3 == 1], tf.size(texts))
    return tf.maximum(latest, UNDATED)
