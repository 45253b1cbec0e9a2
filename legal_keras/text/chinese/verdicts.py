"""Finds the verdict in a Chinese criminal text, and separates the facts from it.

A text is read sentence by sentence. Set phrases open the parts of a judgment: the facts, the
court's reasons and its ruling. A part counts as a verdict only if the court decides a criminal
matter in it, so a civil judgment that the facts quote stays among the facts. `verdicts.toml` holds
the phrases.
"""

from typing import NamedTuple

import tensorflow as tf

from legal_keras.text.chinese.matching import (
    CUT,
    any_in_part,
    contains,
    covered,
    drop_characters,
    find_all,
    lengths,
    read_patterns,
    without_spaces,
)
from legal_keras.text.folding import Folded
from legal_keras.text.tokens import previous


class Separated(NamedTuple):
    """A batch of texts without their verdicts, and what those said."""

    facts: Folded  # A text that holds no verdict is unchanged.
    verdicts: tf.Tensor  # string[texts], a `data.cases.Verdict`, or "" for none


def separate_verdicts(folded: Folded) -> Separated:
    """Removes the courts' reasons and rulings from a batch of texts, and tells their kinds.

    A text that holds a verdict also loses the offences that its heading names, as in
    指控被告人某甲犯盗窃罪. The kind is that of the last ruling, which in an appeal is its own.
    """
    compact = without_spaces(folded)
    texts = compact.strings()
    sentences = _Sentences(texts)
    is_verdict = _verdict_sentences(sentences)
    has_verdict = sentences.in_text(is_verdict)

    # With a verdict in the text, any other sentence that passes one is a recital of it.
    is_dropped = is_verdict | (has_verdict & _passes_judgment(sentences))
    court_sentences = tf.where(is_dropped, sentences.strings + ".", "")  # Some end in no stop.
    is_heading = has_verdict & sentences.have("states_charge")
    size = tf.size(compact.origins)
    in_heading = covered(sentences.starts[is_heading], sentences.ends[is_heading], size)
    in_charge = covered(*find_all(texts, _pattern("charge")), size)
    lead_ins = tf.where(previous(is_dropped, False) & ~sentences.is_first, "", court_sentences)
    starts = sentences.starts + _lead_in_lengths(lead_ins)
    in_verdict = covered(starts[is_dropped], sentences.ends[is_dropped], size)
    is_removed = in_verdict | (in_heading & in_charge)

    court_texts = tf.strings.unsorted_segment_join(court_sentences, sentences.rows, tf.size(texts))
    return Separated(drop_characters(folded, is_removed), _kinds(court_texts))


def _pattern(name: str) -> str:
    return read_patterns("verdicts.toml")[name]


class _Sentences:
    """The sentences of a batch of texts, in one vector. Every text has at least one."""

    def __init__(self, texts: tf.Tensor) -> None:
        marked = tf.strings.regex_replace(texts, _pattern("sentence_end"), rf"\0{CUT}")
        marked = tf.strings.regex_replace(marked, _pattern("opening"), rf"{CUT}\0")
        marked = tf.strings.regex_replace(marked, f"^{CUT}|{CUT}$|({CUT}){CUT}", r"\1")
        pieces = tf.raw_ops.StringSplitV2(input=marked, sep=CUT)
        self.strings = pieces.values
        self.ends = tf.cumsum(lengths(self.strings))
        self.starts = previous(self.ends, 0)
        self.rows = tf.cast(pieces.indices[:, 0], tf.int32)
        self.is_first = pieces.indices[:, 1] == 0
        self._matches: dict[str, tf.Tensor] = {}

    def have(self, name: str) -> tf.Tensor:
        """Returns whether each sentence has a match of the named pattern."""
        if name not in self._matches:
            self._matches[name] = contains(self.strings, _pattern(name))
        return self._matches[name]

    def in_text(self, flags: tf.Tensor) -> tf.Tensor:
        """Returns whether any sentence of each sentence's text is flagged."""
        return self.in_part(flags, self.is_first)

    def in_part(self, flags: tf.Tensor, opens_part: tf.Tensor) -> tf.Tensor:
        """Returns whether any sentence of each sentence's part is flagged."""
        parts = tf.cumsum(tf.cast(opens_part | self.is_first, tf.int32))
        return any_in_part(flags, parts)

    def later(self, flags: tf.Tensor) -> tf.Tensor:
        """Returns whether a later sentence of the same text is flagged."""
        so_far = tf.cumsum(tf.cast(flags, tf.int32))
        return tf.gather(tf.math.segment_max(so_far, self.rows), self.rows) > so_far

    def between(self, opens: tf.Tensor, closes: tf.Tensor) -> tf.Tensor:
        """Flags the sentences from each that opens up to the next that closes in its text."""
        return self.in_part(opens, opens | closes)


def _passes_judgment(sentences: _Sentences) -> tf.Tensor:
    """Flags the sentences in which a court convicts or acquits someone in the present case."""
    have = sentences.have
    by_a_court = have("court") | have("ruling") | have("ruling_item")
    by_a_court |= have("news") | have("recital") | have("passive")
    is_elsewhere = have("other_case") | (have("passive") & have("past") & ~have("news"))
    return (have("convicts") | have("acquits")) & by_a_court & ~have("plea") & ~is_elsewhere


def _verdict_sentences(sentences: _Sentences) -> tf.Tensor:
    """Flags the sentences of a court's reasons and ruling, and of a report of them."""
    have = sentences.have
    is_quoted = (have("cited") | have("civil")) & ~have("criminal_code")
    opens_ruling = have("ruling") & ~is_quoted & (have("criminal_code") | ~have("plea"))
    opens_reasons = have("reasons") & ~have("cited") & ~have("other_case")
    opens_reasons |= tf.strings.regex_full_match(sentences.strings, _pattern("reasons") + ".*")
    opens = opens_ruling | opens_reasons
    # Reasons may recall dated events, but they go on until their ruling.
    resumes_story = have("dated") & ~have("aftermath") & ~sentences.later(opens_ruling)
    opens_facts = (have("facts") | resumes_story) & ~opens
    in_ruling = sentences.between(opens_ruling, opens_reasons | opens_facts)
    in_court_part = sentences.between(opens, opens_facts)

    passes_judgment = _passes_judgment(sentences)
    rules = have("convicts") | have("acquits") | (have("disposes") & ~is_quoted)
    finds = have("finds_guilty") | have("finds_innocent")
    is_courts_own = opens | ~(have("plea") | have("other_case"))
    decides = in_court_part & (passes_judgment | (is_courts_own & (finds | (in_ruling & rules))))
    opens_verdict = opens_reasons & sentences.in_part(decides, opens_reasons | opens_facts)
    is_indictment = sentences.in_part(have("indicts"), opens_reasons | opens_facts)
    opens_verdict &= ~is_indictment | sentences.later(opens_ruling)
    opens_verdict |= opens_ruling & sentences.in_part(decides, opens | opens_facts)

    # A report has no set phrase. Its verdict is marked as news, or else no facts follow it.
    in_comment = sentences.between(have("comment"), opens_facts)
    is_story = ~(passes_judgment | have("aftermath") | in_comment | in_court_part)
    # A bare 被告人某甲无罪 may be the end of counsel's plea.
    continues_plea = previous(have("plea"), False) & ~sentences.is_first & ~have("court")
    is_stated = passes_judgment & (have("convicts") | ~continues_plea)
    closes_text = is_stated & ~sentences.later(is_story)
    is_marked = have("news") | have("recital") | (sentences.is_first & have("ruling_item"))

    is_verdict = sentences.between(opens_verdict | closes_text, opens_facts)
    is_verdict |= is_stated & is_marked
    return is_verdict | (in_comment & sentences.in_text(is_verdict))


def _lead_in_lengths(strings: tf.Tensor) -> tf.Tensor:
    """Returns the length of the facts that each sentence tells before it turns to the court."""
    lead_ins = tf.strings.regex_replace(strings, _pattern("lead_in"), r"\1", replace_global=False)
    names = "court", "penalty", "guilty_of", "recital", "criminal_code", "news"
    is_the_courts = contains(lead_ins, f"(?:{'|'.join(map(_pattern, names))})")
    tells_facts = contains(lead_ins, _pattern("phrase")) & ~is_the_courts
    return tf.where(tells_facts, lengths(lead_ins), 0)


def _kinds(court_texts: tf.Tensor) -> tf.Tensor:
    """Returns the kind of verdict in what the courts said in each text, or "" for nothing."""
    ruling = tf.strings.regex_replace(court_texts, _pattern("before_last_ruling"), "")
    has_ruling = ruling != court_texts
    for name in ("set_aside", "opinion"):
        ruling = tf.strings.regex_replace(ruling, _pattern(name), "")
    ruling = tf.strings.regex_replace(ruling, _pattern("before_retrial"), r"\1")
    convicts, acquits = (contains(ruling, _pattern(name)) for name in ("convicts", "acquits"))

    # If the text stops short of the ruling, the reasons tell what it is.
    by_reasons = ~(has_ruling | convicts | acquits)
    affirmed = tf.strings.regex_replace(ruling, _pattern("denial"), "")
    convicts |= by_reasons & contains(affirmed, _pattern("finds_guilty"))
    acquits |= by_reasons & ~convicts & contains(ruling, _pattern("finds_innocent"))
    index = tf.cast(convicts, tf.int32) + 2 * tf.cast(acquits, tf.int32)
    kinds = tf.gather(["other", "conviction", "acquittal", "mixed"], index)
    return tf.where(court_texts == "", "", kinds)
