"""Scores a judgment's sentences for its summary, by the head, their roles and the decision."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

from legal_keras.briefs.decision import Decision
from legal_keras.briefs.decision.prose import Span, blank_quotations
from legal_keras.briefs.summary.head import load_head
from legal_keras.briefs.summary.ngrams import find_ngrams
from legal_keras.briefs.summary.wording import Wording, judge_wording, tells_a_result
from legal_keras.data.sentences import Sentence

_OUTSIDE_THE_BODY = ("PREAMBLE", "NONE")
_MIN_WORDS_OF_RELIEF = 5  # fewer are a reporter's note, such as "Appeal allowed."

# What is added to the head's scores, whose standard deviation is about a half. The head knows only
# what headnotes draw on. A summary is read alone, so it also needs the start of the story, and a
# sentence from an argument, a precedent or a quotation may pass there for the court's own finding.
_ROLE_BONUSES = {
    "STA": -0.2,
    "PRE_RELIED": -0.15,
    "PRE_NOT_RELIED": -0.4,
    "ARG_PETITIONER": -0.15,
    "ARG_RESPONDENT": -0.15,
    "RPC": -0.4,  # Those that matter are in the decision.
}
_QUOTATION_BONUS = -0.3
_DECISION_BONUS = 0.35
_RELIEF_BONUS = 1.0
_RESULT_BELOW_BONUS = 0.4
_OPENING_BONUS, _OPENING_DECAY = 0.5, 0.88  # for the first fact, and from each fact to the next


class Candidates:
    """The sentences of a judgment's body. The methods name a sentence by its index.

    The issues, the reasons and the ruling are those of the decision, so that a brief agrees with
    itself. Where the decision has none, the sentences' roles serve.

    Attributes:
        sentences: The sentences, without those of the heading and the signatures.
        lengths: The number of words in each.
        pairs: The ids of each one's pairs of adjacent words.
        scores: How much each deserves a place in the summary.
    """

    def __init__(self, text: str, sentences: Sequence[Sentence], decision: Decision) -> None:
        decided = {x.start for x in (*decision.issues, *decision.holding)}
        self.sentences = [
            x for x in sentences if x.label not in _OUTSIDE_THE_BODY or x.start in decided
        ]
        self._texts = [text[x.start : x.end] for x in self.sentences]
        self.lengths = [len(x.split()) for x in self._texts]
        words, pairs = find_ngrams(self._texts)
        self.pairs = pairs.by_sentence()

        unquoted = blank_quotations(text)
        self._is_quoted = [unquoted[x.start + 1 : x.end][:12].isspace() for x in self.sentences]
        self._issues = self._at((x.start, x.end) for x in decision.issues)
        self._reasons = self._at((x.start, x.end) for x in decision.holding if x.label == "RATIO")
        self._ruling = self._find_ruling(decision)
        self._wordings = dict.fromkeys([*self._issues, *self._ruling], Wording.WHOLE)
        self.scores: list[float] = []
        if self.sentences:
            self.scores = (load_head().score(words, pairs) + self._bonuses()).tolist()

    def wording(self, index: int) -> Wording:
        """Tells how a sentence reads alone."""
        if index not in self._wordings:
            wording = judge_wording(self._texts[index], self.sentences[index].label)
            if wording is Wording.CONTINUING and index in self._reasons:
                wording = Wording.WHOLE  # "We therefore hold that" needs no more
            self._wordings[index] = wording
        return self._wordings[index]

    def essentials(self) -> list[list[int]]:
        """Returns the sentences that could give the ruling, the issue and the facts, best first."""
        return [
            self._ruling or self._best_of("RPC"),
            self._issues or self._best_of("ISSUE"),
            self._best_of("FAC"),
        ]

    def _find_ruling(self, decision: Decision) -> list[int]:
        """Returns the order that ends the case, and then the relief that it grants."""
        ruling = self._at((x.start, x.end) for x in decision.holding if x.label == "RPC")
        mentions = decision.outcome["mentions"] if decision.outcome else []
        orders = self._at((start, end) for start, end in mentions)
        ruling.sort(key=lambda index: index not in orders)
        return ruling[:1] + [x for x in ruling[1:] if self.lengths[x] >= _MIN_WORDS_OF_RELIEF]

    def _bonuses(self) -> list[float]:
        bonuses = [
            _ROLE_BONUSES.get(sentence.label, 0) + _QUOTATION_BONUS * is_quoted
            for sentence, is_quoted in zip(self.sentences, self._is_quoted, strict=True)
        ]
        for number, index in enumerate(self._with_role("FAC")):
            bonuses[index] += _OPENING_BONUS * _OPENING_DECAY**number
        for index in self._with_role("RLC"):
            bonuses[index] += _RESULT_BELOW_BONUS * tells_a_result(self._texts[index])
        for index in (*self._issues, *self._reasons, *self._ruling):
            bonuses[index] = _DECISION_BONUS
        for index in self._ruling[1:2]:
            bonuses[index] = _RELIEF_BONUS
        return bonuses

    def _best_of(self, role: str) -> list[int]:
        """Ranks a role's sentences that read alone, or if none does, those that say something."""
        found = self._with_role(role)
        usable = [x for x in found if self.wording(x) > Wording.DEPENDENT]
        usable = usable or [x for x in found if self.wording(x) is Wording.DEPENDENT]
        return sorted(usable, key=lambda x: (self.wording(x), self.scores[x]), reverse=True)

    def _with_role(self, role: str) -> list[int]:
        """Returns the sentences of a role in order, without the quoted ones if there are others."""
        found = [index for index, x in enumerate(self.sentences) if x.label == role]
        return [index for index in found if not self._is_quoted[index]] or found

    def _at(self, spans: Iterable[Span]) -> list[int]:
        """Returns the sentences that overlap some spans."""
        return [
            index
            for start, end in spans
            for index in range(
                bisect_right(self.sentences, start, key=lambda x: x.end),
                bisect_left(self.sentences, end, key=lambda x: x.start),
            )
        ]
