"""Infers the statute of a provision that is cited without one, from the rest of the judgment.

A wrong statute misleads, where an unpaired provision does not. So the weaker steps also need the
statutes that are named around the provision to agree. benchmarks/brief_provisions.py measures
each step.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from legal_keras.linking.statutes.index import Law, StatuteIndex
from legal_keras.linking.statutes.provisions import Provision, ProvisionList

# The statute that a kind of provision belongs to, unless the judgment suggests another.
_DEFAULT_STATUTES = {"Article": "Constitution of India", "Order": "Code of Civil Procedure"}
# The kinds of statute that each kind of provision can be assigned to without a direct "of".
_COMPATIBLE_STATUTE_KINDS = {
    "Section": ("Act", "Code", ""),
    "Article": ("Constitution",),
    "Order": ("Code",),
    "Rule": ("Rules",),
    "Regulation": ("Regulations",),
}
# The main statute has at least this share, and this number, of the explicit pairings of a kind.
_MAIN_SHARE = 0.9
_MAIN_MIN_COUNT = 3
# Nearly every statute, treaty and contract has the numbers up to this one.
_MAX_COMMON_NUMBER = 12
_MAX_PASSAGE_CHARACTERS = 1000  # A statute that is named this close is the subject of the passage.


@dataclass
class Reference:
    """A list of provisions, and what the words next to it say about its statute.

    Attributes:
        provision_list: The provisions.
        law: Their statute, if the words next to them identify it.
        is_attributed: Whether those words say what the provisions belong to. That may be something
            other than a known statute, such as a contract, so `law` can still be None.
        law_kind: The kind of statute that those words give, such as "Code" for "of the Code".
        says_the_code: Whether those words are "the Code", and the judgment does not define it.
    """

    provision_list: ProvisionList
    law: Law | None = None
    is_attributed: bool = False
    law_kind: str = ""
    says_the_code: bool = False

    def can_belong_to(self, law_kind: str) -> bool:
        """Returns whether this kind of provision is normally found in that kind of statute."""
        return law_kind in _COMPATIBLE_STATUTE_KINDS.get(self.provision_list.kind, ())


class Guess(NamedTuple):
    """A provision's inferred statute, if it has one, and the name of the step that decided."""

    law: Law | None
    step: str


class _Context(NamedTuple):
    """The statutes that are named just before and just after a provision, and could contain it.

    Attributes:
        before: The earlier ones, which are one or none. None stands for another document.
        after: The later ones, likewise.
        distance: The number of characters back to the earlier one.
    """

    before: list[Law | None]
    after: list[Law | None]
    distance: int

    def follows(self, law: Law | None) -> bool:
        return all(other is law for other in self.before)

    def is_amid(self, law: Law | None) -> bool:
        return all(other is law for other in self.before + self.after)


class StatuteResolver:
    """Infers the statute of a provision from the provisions that are paired explicitly.

    Args:
        references: The judgment's lists of provisions.
        statutes: The judgment's statutes.
        named: The offset of each mention of a statute, with that statute.
    """

    def __init__(
        self, references: list[Reference], statutes: StatuteIndex, named: Iterable[tuple[int, Law]]
    ) -> None:
        self._statutes = statutes
        # In all these tables, the second part of a key is the kind of statute, or "" for all kinds.
        # The first two count the explicit pairings of each provision, and of each kind.
        self._by_base: dict[tuple[str, str], Counter[Law | None]] = defaultdict(Counter)
        self._by_kind: dict[tuple[str, str], Counter[Law | None]] = defaultdict(Counter)
        # Where the statutes and other documents that have a kind of provision are named.
        self._named: dict[tuple[str, str], list[tuple[int, Law | None]]] = defaultdict(list)
        for reference in references:
            kind, law = reference.provision_list.kind, reference.law
            for law_kind in {"", law.kind if law else ""} if law or reference.is_attributed else ():
                self._by_kind[kind, law_kind][law] += 1
                self._named[kind, law_kind].append((reference.provision_list.span.start, law))
                for provision in reference.provision_list.provisions if law else ():
                    self._by_base[provision.base, law_kind][law] += 1
        for position, law in named:
            for kind in _kinds_in(law):
                for law_kind in {"", law.kind}:
                    self._named[kind, law_kind].append((position, law))
        for places in self._named.values():
            places.sort(key=lambda place: place[0])
        self._main_by_base = {key: _main_law(x, min_count=1) for key, x in self._by_base.items()}
        self._main_by_kind = {
            key: _main_law(x, _MAIN_MIN_COUNT) for key, x in self._by_kind.items()
        }

        # The statutes that can contain a kind of provision, or a well-known section.
        self._possible_laws: dict[tuple[str, str], list[Law]] = defaultdict(list)
        for law in statutes.laws:
            for name in (*_kinds_in(law), *law.well_known_sections):
                for law_kind in {"", law.kind}:
                    self._possible_laws[name, law_kind].append(law)

    def resolve(self, provision: Provision, reference: Reference) -> Guess:
        """Returns the statute of one provision of `reference`, which is None if it is in doubt."""
        if reference.is_attributed:
            return Guess(None, "another document")
        kind, law_kind = reference.provision_list.kind, reference.law_kind
        context = self._context(reference)
        number = re.search(r"\d+", provision.base)
        is_common = kind in ("Rule", "Regulation") or (
            kind != "Order" and number and int(number[0]) <= _MAX_COMMON_NUMBER
        )

        if paired := self._by_base.get((provision.base, law_kind)):
            law = self._main_by_base[provision.base, law_kind]
            if len(paired) > 1:
                return Guess(law if context.is_amid(law) else None, "mostly paired")
            return Guess(law if not is_common or context.follows(law) else None, "paired elsewhere")

        if kind in _DEFAULT_STATUTES:
            law = self._statutes.known_law(_DEFAULT_STATUTES[kind])
            others = self._by_kind[kind, ""]
            has_rival = len(others) > (law in others)
            # A low article may be a treaty's or a contract's, and a bare "order 21" a court's.
            is_vague = is_common or (kind == "Order" and "Rule" not in provision.base)
            is_sure = (
                law_kind in ("", law.kind)
                and (not has_rival or (bool(context.before) and context.is_amid(law)))
                and (not is_vague or context.before == [law])
            )
            return Guess(law if is_sure else None, "default")

        candidates = self._possible_laws[provision.base if kind == "Section" else kind, law_kind]
        if len(candidates) == 1:
            [law] = candidates
            if kind == "Section":
                # A tax case that names the Penal Code in passing has its own Section 147.
                counts = self._by_kind[kind, ""]
                is_rivalled = any(
                    x and x.kind == "Act" and counts[x] > counts[law] for x in context.before
                )
                return Guess(None if is_rivalled else law, "well-known section")
            if context.before == [law] and context.distance < _MAX_PASSAGE_CHARACTERS:
                return Guess(law, "only rules")

        # A criminal judgment moves between several well-known codes without saying so.
        law = self._main_by_kind.get((kind, law_kind))
        is_criminal = law and law.well_known_sections and not law_kind
        return Guess(law if context.is_amid(law) and not is_criminal else None, "main statute")

    def _context(self, reference: Reference) -> _Context:
        places = self._named[reference.provision_list.kind, reference.law_kind]
        start = reference.provision_list.span.start
        index = bisect_left(places, start, key=lambda place: place[0])
        before, after = places[max(index - 1, 0) : index], places[index : index + 1]
        distance = start - before[0][0] if before else start
        return _Context([law for _, law in before], [law for _, law in after], distance)


def _kinds_in(law: Law) -> list[str]:
    """Returns the kinds of provision that a statute normally has."""
    return [kind for kind, fit in _COMPATIBLE_STATUTE_KINDS.items() if law.kind in fit]


def _main_law(counts: Counter[Law | None], min_count: int) -> Law | None:
    """Returns the statute that has nearly all the counts, or None if there is no such statute.

    It also needs `min_count` of them, unless the judgment defines it as "the Act".
    """
    [(law, count)] = counts.most_common(1)
    if not law or count < _MAIN_SHARE * counts.total():
        return None
    return law if count >= min_count or law.is_defined_as_the_act else None
