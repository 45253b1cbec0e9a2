"""Reads the orders in one sentence, such as "We allow the appeal", by their subjects and verbs."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from legal_keras.briefs.decision.lexicon import (
    AUXILIARIES,
    DETERMINERS,
    FILLERS,
    INCIDENTAL,
    INTRANSITIVE,
    NOUNS,
    PARTICIPLES,
    PAST_OR_NEGATIVE,
    PHRASES,
    PREPOSITIONS,
    PRONOUNS,
    TRANSITIVE,
    VERBS,
)

_MAX_CLAUSE_WORDS = 70
_MAX_TERSE_WORDS = 9  # in the subject of a note such as "Civil Appeal No. 12 of 2019 allowed"
_LINKING_WORDS = FILLERS | AUXILIARIES
_RELATIVES = frozenset({"which", "whereof", "whereby", "wherein"})
# As in "we allow", "we have no hesitation in allowing" and "while allowing the appeal, we".
_BEFORE_OWN_VERB = frozenset({"we", "i", "hesitation", "constrained", "inclined", "while"})
_MAIN_CASES = ("appeal", "petition", "application")

# After one of these, all up to the next "we" is a condition, a prayer or another court's order.
_NOT_THE_COURTS_WORD = re.compile(
    r"""\b(?:
        (?<!,\ )if(?!\ any|\ indeed) | unless | when(?:ever)? | in\ case(?!\ no) | in\ default
        | in\ the\ event(?!\ of\ (?:\w+\ )?arrest) | failing\ which | (?:was|were)\ inclined
        | ^(?:\d+\ )?had | pray(?:s|ed|ing)
        | according\ to\ (?:the\ )?(?:him|her|them|learned|counsel|state|prosecution|accused|revenue
            | (?:appellant|respondent|petitioner|applicant|plaintiff|defendant|assessee)s?)
        | (?:prayer|submission|contention|argument)\ (?:\S+\ ){0,6}(?:is|was)\ that
        | (?:submit(?:s|ted)?|contend(?:s|ed|ing)|(?:argu|urg|opin)(?:es|ed|ing)|pleaded|pressed)
          \ (?:,\ )?that
        | (?<!\bbe\ )(?<!\bis\ )(?<!\bhave\ )(?<!hereby\ )(?:held|observed|directed|ordered)\ that
    )\b .*? (?=\ we\ |$)""",
    re.VERBOSE,
)
# As in "the appeal is, for these reasons, dismissed". An insertion that limits the order stays.
_INSERTION = re.compile(
    r"(?:(?<=\bis)|(?<=\bare)|(?<=\bwe)) ,(?: (?!part|extent|not?\b)\w+){2,10} ,"
)
# After a verb, these show that it orders nothing: "allowed to withdraw", "disposed of afresh".
_NO_ORDER = re.compile(
    r"to (?!.*extent)|(?:of )?(?:by (?!consent|way|setting|this)|within|expeditiously|afresh)"
)
# After a noun, as in "application(s), if any" and "the order as to costs".
_ASIDE = re.compile(r"(?:s )?(?:, )?if any|(?:as to|for|of|regarding) costs")
_THE_REST = re.compile(r"\b(?:rest of the (?:appeal|petition)|other respects (?:, )?the)\b")
_PARTLY = re.compile(r"\b(?:partly|partially|in part|(?:to|that|this) (?:\w+ ){0,2}extent)\b")


class Order(NamedTuple):
    """What a clause orders.

    Attributes:
        result: An outcome's name, or another key of the verbs and phrases in orders.toml.
        subject: A kind of case, or else "decision", "plea" or "incidental".
        words: The words from the subject on, which tell connected cases apart.
    """

    result: str
    subject: str
    words: tuple[str, ...] = ()


def read_orders(words: list[str], previous: list[str]) -> Iterator[Order]:
    """Yields the orders in a sentence's words. A pronoun may point to the `previous` sentence's."""
    sentence = _NOT_THE_COURTS_WORD.sub(";", _INSERTION.sub("", " ".join(words)))
    words = sentence.split()
    for phrase in PHRASES.finditer(sentence):
        yield Order(str(phrase.lastgroup), "decision")
    for index, verb in enumerate(words):
        if verb not in VERBS:
            continue
        before = words[max(index - _MAX_CLAUSE_WORDS, 0) : index]
        is_leave = verb == "granted" and "leave" in before[-3:]  # It only admits the appeal.
        if is_leave or (verb == "absolute" and "rule" not in before):
            continue
        after = words[index + 1 : index + _MAX_CLAUSE_WORDS]
        active = list(_active(before, verb, after, previous))
        for order in active or _passive(before, verb, after, previous):
            is_partial = _is_partial(order.result, before, after)
            yield order._replace(result="partly allowed") if is_partial else order


def _is_partial(result: str, before: list[str], after: list[str]) -> bool:
    """Tells "allowed in part", and "the rest of the appeal is dismissed"."""
    if result in ("allowed", "dismissed") and _THE_REST.search(" ".join(before[-9:])):
        return True
    near = [*before[-4:], "|", *_up_to_a_verb(after)[:14], "|", *after[:3]]
    return result == "allowed" and bool(_PARTLY.search(" ".join(near)))


def _passive(
    before: list[str], verb: str, after: list[str], previous: list[str]
) -> Iterator[Order]:
    """Reads "the appeal is dismissed", "the appeal fails" and a reporter's "Appeal dismissed"."""
    result = PARTICIPLES.get(verb) or INTRANSITIVE.get(verb)
    subject, link = _split_off_link(before)
    if after[:3] == ["to", "be", "withdrawn"]:
        result, after = "other", []
    if not result or _NO_ORDER.match(" ".join(after[:8])) or _is_past(subject, link):
        return
    if verb in PARTICIPLES and AUXILIARIES.isdisjoint(link):
        is_terse = len(subject) <= _MAX_TERSE_WORDS and PAST_OR_NEGATIVE.isdisjoint(subject)
        if not is_terse or DETERMINERS.intersection(after[:1]):
            return
    if not subject or subject[-1] in PRONOUNS:
        yield from _antecedent(result, subject, previous)
        return
    clause = _up_to_a_verb(subject[::-1])[::-1]
    nouns = _free_nouns(clause)
    if not nouns and _RELATIVES.intersection(subject):  # "The appeal, which is late, fails."
        clause, nouns = subject, _free_nouns(subject)[:1]
    for index in nouns:
        naming = (*_naming(clause, index), ";", *_up_to_a_verb(after)[:6])
        yield Order(result, _kind(clause, index), naming)


def _active(before: list[str], verb: str, after: list[str], previous: list[str]) -> Iterator[Order]:
    """Reads "we allow the appeal", also as a later part of "we set aside the order and ..."."""
    subject, link = _split_off_link(before)
    if verb not in TRANSITIVE or {"we", "i"}.isdisjoint(before + after) or link[-1:] == ["the"]:
        return
    is_own = not subject or subject[-1] in _BEFORE_OWN_VERB
    # In a list, "dismissed" and "dismissing" would more likely describe the order of a court below.
    is_listed = "," in link or not {"and", "but", ";"}.isdisjoint(subject[-1:])
    is_joined = is_listed and not verb.endswith(("ed", "ing"))
    if not (is_own or is_joined) or "not" in subject[-2:] or _is_past(subject, link):
        return
    target = _up_to_a_verb(after[after[:1] == ["of"] :])
    if target[:1] in (["it"], ["them"]) or target[:2] == ["the", "same"]:
        yield from _antecedent(TRANSITIVE[verb], subject, previous)
        return
    for index in _free_nouns(target[:9]):
        yield Order(TRANSITIVE[verb], _kind(target, index), _naming(target, index))


def _naming(words: list[str], noun: int) -> tuple[str, ...]:
    """Returns the words from a noun on. "Cross-appeal" and "State's appeal" are "appeal of ..."."""
    is_qualified = noun > 0 and words[noun - 1] in ("cross", "s")
    owner = ("of", *words[max(noun - 2, 0) : noun]) if is_qualified else ()
    return (words[noun], *owner, *words[noun + 1 :])


def _antecedent(result: str, *candidates: list[str]) -> Iterator[Order]:
    """Yields the order whose subject is a pronoun, from the first of some words that has a noun."""
    for words in candidates:
        nouns = _nouns(words)
        cases = [index for index in nouns if NOUNS[words[index]] in _MAIN_CASES]
        # In "we see no merit in this appeal, and it is dismissed", the subject follows "in".
        lacks_merit = not {"merit", "merits", "substance", "force"}.isdisjoint(words)
        for index in ((lacks_merit and cases) or _free_nouns(words) or nouns)[-1:]:
            yield Order(result, _kind(words, index), tuple(_up_to_a_verb(words[index:])))
            return


def _split_off_link(before: list[str]) -> tuple[list[str], list[str]]:
    """Parts the words before a verb into its subject, and a link such as "is, therefore,"."""
    end = len(before)
    while end and before[end - 1] in _LINKING_WORDS:
        end -= 1
    return before[:end], before[end:]


def _is_past(subject: list[str], link: list[str]) -> bool:
    is_perfect = not {"has", "have"}.isdisjoint(link) and not {"to", "is", "are"} & set(link)
    return is_perfect or not PAST_OR_NEGATIVE.isdisjoint(subject[-1:])


def _up_to_a_verb(words: list[str]) -> list[str]:
    for index, word in enumerate(words):
        if word in (";", "that") or word in AUXILIARIES or (word in VERBS and word not in NOUNS):
            return words[:index]
    return words


def _nouns(words: list[str]) -> list[int]:
    """Returns the place of each known noun. In "bail application", that is the last word's."""
    following = [*words[1:], ""]
    return [i for i, word in enumerate(words) if word in NOUNS and following[i] not in NOUNS]


def _free_nouns(words: list[str]) -> list[int]:
    """Returns the places of the nouns that can be a subject or an object."""
    return [index for index in _nouns(words) if not _follows_a_preposition(words, index)]


def _follows_a_preposition(words: list[str], noun: int) -> bool:
    for index in reversed(range(max(noun - 6, 0), noun)):
        word, earlier = words[index], words[index - 1] if index else ""
        if word in PREPOSITIONS:
            return earlier not in ("each", "both", "all", "rest")
        if word in ("and", "or") and NOUNS.get(earlier) == "decision" and index == noun - 1:
            continue  # as in "against the judgment and order"
        if word in (";", ":", "and", "that") or word in FILLERS - DETERMINERS:
            return False
        if word in DETERMINERS and earlier not in PREPOSITIONS | DETERMINERS:
            return earlier.endswith("ing") and earlier not in ("foregoing", "following")
    return False


def _kind(words: list[str], noun: int) -> str:
    kind = NOUNS[words[noun]]
    after = " ".join(words[noun + 1 : noun + 6])
    purpose = after.split() if after.startswith(("for", "seeking", "of", "pending")) else []
    is_incidental = INCIDENTAL.intersection([*words[max(noun - 3, 0) : noun], *purpose[:3]])
    return "incidental" if kind != "appeal" and (is_incidental or _ASIDE.match(after)) else kind
