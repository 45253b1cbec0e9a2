"""Infers the statute of a provision that is cited without one, from the rest of the judgment."""

from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass

from legal_keras.linking.provisions import Provision, ProvisionList
from legal_keras.linking.statutes import Law, StatuteIndex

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
        # These count the explicit pairings for each provision, and for each kind of provision.
        self._counts_by_base: dict[str, Counter[Law | None]] = defaultdict(Counter)
        self._counts_by_kind: dict[str, Counter[Law | None]] = defaultdict(Counter)
        self._attributed_by_kind: dict[str, list[Reference]] = defaultdict(list)
        for reference in references:
            kind = reference.provision_list.kind
            if reference.law or reference.is_attributed:
                self._counts_by_kind[kind][reference.law] += 1
                self._attributed_by_kind[kind].append(reference)
            if reference.law:
                for provision in reference.provision_list.provisions:
                    self._counts_by_base[provision.base][reference.law] += 1

    def resolve(self, provision: Provision, reference: Reference) -> Law | None:
        """Returns the statute of one provision of `reference`, or None if it is unclear."""
        if reference.is_attributed:
            return None
        kind = reference.provision_list.kind

        # The same provision is paired with a statute elsewhere in the judgment.
        if counts := _filter_by_law_kind(self._counts_by_base[provision.base], reference):
            return _dominant_law(counts, min_count=1) or self._surrounding_law(reference)

        # An article or an order has a default statute, which holds unless another competes.
        if kind in _DEFAULT_STATUTES:
            default = self._statutes.known_law(_DEFAULT_STATUTES[kind])
            has_other_law = any(law is not default for law in self._counts_by_kind[kind])
            if has_other_law or reference.law_kind not in ("", default.kind):
                return self._dominant_or_surrounding_law(reference)
            return default

        # Only one of the statutes that the judgment names can contain the provision.
        candidates = [
            law
            for law in self._statutes.laws
            if reference.can_belong_to(law.kind)
            and reference.law_kind in ("", law.kind)
            and (kind != "Section" or provision.base in law.well_known_sections)
        ]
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
        counts = _filter_by_law_kind(self._counts_by_kind[reference.provision_list.kind], reference)
        return _dominant_law(counts, _DOMINANT_MIN_COUNT) or self._surrounding_law(reference)

    def _surrounding_law(self, reference: Reference) -> Law | None:
        """Returns the statute of the references just before and after this one, if they agree."""
        attributed = self._attributed_by_kind[reference.provision_list.kind]
        span = reference.provision_list.span
        index = bisect_left(attributed, span, key=lambda x: x.provision_list.span)
        if not 0 < index < len(attributed):
            return None
        before, after = attributed[index - 1], attributed[index]
        distance = after.provision_list.span.start - before.provision_list.span.end
        agree = before.law is after.law and _filter_by_law_kind(Counter([before.law]), reference)
        return before.law if distance < _MAX_PASSAGE_CHARACTERS and agree else None


def _filter_by_law_kind(counts: Counter[Law | None], reference: Reference) -> Counter[Law | None]:
    """Keeps only the statutes of the kind that the reference gives, as "of the Code" does."""
    kind = reference.law_kind
    return Counter({law: n for law, n in counts.items() if not kind or (law and law.kind == kind)})


def _dominant_law(counts: Counter[Law | None], min_count: int) -> Law | None:
    """Returns the statute that has nearly all the counts, or None if there is no such statute.

    It also needs `min_count` of them, unless the judgment defines it as "the Act".
    """
    if not counts:
        return None
    [(law, count)] = counts.most_common(1)
    if not law or count < _DOMINANT_SHARE * counts.total():
        return None
    return law if count >= min_count or law.is_defined_as_the_act else None
