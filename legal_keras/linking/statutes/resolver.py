"""Infers the statute of a provision that is cited without one, from the rest of the judgment."""

from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass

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
# A provision with no stated statute is assigned to the statute that has at least this share, and
# this number, of the explicitly paired provisions of its kind.
_DOMINANT_SHARE = 0.75
_DOMINANT_MIN_COUNT = 3
_MAX_PASSAGE_CHARACTERS = 4000  # Two references that are closer than this are in one passage.


@dataclass
class Reference:
    """A list of provisions, and what the words next to it say about its statute.

    Attributes:
        provision_list: The provisions.
        law: Their statute, if the words next to them identify it.
        is_attributed: Whether those words say what the provisions belong to. That may be something
            other than a known statute, such as a contract, so `law` can still be None.
        law_kind: The kind of statute that those words give, such as "Code" for "of the Code".
    """

    provision_list: ProvisionList
    law: Law | None = None
    is_attributed: bool = False
    law_kind: str = ""

    def can_belong_to(self, law_kind: str) -> bool:
        """Returns whether this kind of provision is normally found in that kind of statute."""
        return law_kind in _COMPATIBLE_STATUTE_KINDS.get(self.provision_list.kind, ())


class StatuteResolver:
    """Infers the statute of a provision from the provisions that are paired explicitly."""

    def __init__(self, references: list[Reference], statutes: StatuteIndex) -> None:
        self._statutes = statutes
        # These count the explicit pairings for each provision, and for each kind of provision. The
        # second part of a key is the kind of statute that is counted, or "" for all kinds.
        by_base: dict[tuple[str, str], Counter[Law | None]] = defaultdict(Counter)
        by_kind: dict[tuple[str, str], Counter[Law | None]] = defaultdict(Counter)
        self._attributed_by_kind: dict[str, list[Reference]] = defaultdict(list)
        for reference in references:
            kind, law = reference.provision_list.kind, reference.law
            if law or reference.is_attributed:
                self._attributed_by_kind[kind].append(reference)
                for law_kind in {"", law.kind if law else ""}:
                    by_kind[kind, law_kind][law] += 1
                    for provision in reference.provision_list.provisions if law else ():
                        by_base[provision.base, law_kind][law] += 1
        self._counts_by_kind = by_kind
        self._dominant_by_base = {key: _dominant_law(x, min_count=1) for key, x in by_base.items()}
        self._dominant_by_kind = {
            key: _dominant_law(x, _DOMINANT_MIN_COUNT) for key, x in by_kind.items()
        }

        # The statutes that can contain a kind of provision, or a well-known section. The second
        # part of a key is as above.
        self._possible_laws: dict[tuple[str, str], list[Law]] = defaultdict(list)
        for law in statutes.laws:
            kinds = [kind for kind, fit in _COMPATIBLE_STATUTE_KINDS.items() if law.kind in fit]
            for name in (*kinds, *law.well_known_sections):
                for law_kind in {"", law.kind}:
                    self._possible_laws[name, law_kind].append(law)

    def resolve(self, provision: Provision, reference: Reference) -> Law | None:
        """Returns the statute of one provision of `reference`, or None if it is unclear."""
        if reference.is_attributed:
            return None
        kind = reference.provision_list.kind

        # The same provision is paired with a statute elsewhere in the judgment.
        if (key := (provision.base, reference.law_kind)) in self._dominant_by_base:
            return self._dominant_by_base[key] or self._surrounding_law(reference)

        # An article or an order has a default statute, which holds unless another competes.
        if kind in _DEFAULT_STATUTES:
            default = self._statutes.known_law(_DEFAULT_STATUTES[kind])
            has_other_law = any(law is not default for law in self._counts_by_kind[kind, ""])
            if has_other_law or reference.law_kind not in ("", default.kind):
                return self._dominant_or_surrounding_law(reference)
            return default

        # Only one of the statutes that the judgment names can contain the provision.
        name = provision.base if kind == "Section" else kind
        candidates = self._possible_laws[name, reference.law_kind]
        if len(candidates) == 1:
            return candidates[0]

        law = self._dominant_or_surrounding_law(reference)
        # A criminal judgment switches between several well-known codes without saying so, which
        # makes this guess unsafe for them.
        if law and law.well_known_sections and not reference.law_kind:
            return None
        return law

    def _dominant_or_surrounding_law(self, reference: Reference) -> Law | None:
        """Returns the statute of most provisions of this kind, or else of the neighbouring ones."""
        dominant = self._dominant_by_kind.get((reference.provision_list.kind, reference.law_kind))
        return dominant or self._surrounding_law(reference)

    def _surrounding_law(self, reference: Reference) -> Law | None:
        """Returns the statute of the references just before and after this one, if they agree."""
        attributed = self._attributed_by_kind[reference.provision_list.kind]
        span = reference.provision_list.span
        index = bisect_left(attributed, span, key=lambda x: x.provision_list.span)
        if not 0 < index < len(attributed):
            return None
        before, after = attributed[index - 1], attributed[index]
        distance = after.provision_list.span.start - before.provision_list.span.end
        law = before.law
        agree = law and law is after.law and reference.law_kind in ("", law.kind)
        return law if distance < _MAX_PASSAGE_CHARACTERS and agree else None


def _dominant_law(counts: Counter[Law | None], min_count: int) -> Law | None:
    """Returns the statute that has nearly all the counts, or None if there is no such statute.

    It also needs `min_count` of them, unless the judgment defines it as "the Act".
    """
    [(law, count)] = counts.most_common(1)
    if not law or count < _DOMINANT_SHARE * counts.total():
        return None
    return law if count >= min_count or law.is_defined_as_the_act else None
