"""Pairs each cited provision with its statute, if the judgment shows which statute that is."""

import re
from bisect import bisect_left
from collections import defaultdict

from legal_keras.linking.items import Item, Provision, Statute
from legal_keras.linking.normalized_text import MentionGroup, NormalizedText
from legal_keras.linking.statutes.index import Law, StatuteIndex
from legal_keras.linking.statutes.names import KNOWN_STATUTES, statute_key
from legal_keras.linking.statutes.provisions import READ_WITH, find_provision_lists
from legal_keras.linking.statutes.resolver import Reference, StatuteResolver
from legal_keras.linking.statutes.section_tables import counterparts, section_heading

_PARENTHETICAL = r"(?:\s?\([^()]{1,60}\))?"
# The words between a provision and its statute, such as " of the " or ", proviso, of the said ".
_PROVISION_TO_STATUTE = re.compile(
    rf"""
    (?:(?<=\))\d\d?)?   # a footnote marker
    {_PARENTHETICAL},?
    # "respectively" or "Explanation 2"
    (?:\s?(?:both|all|respectively|etc\.?|proviso|(?:explanation|(?:sub-)?clause)\s?[\w()]{{0,5}}),?)?
    # "of the First Schedule" or "in Chapter IV"
    (?:\s?(?:of|in|to)\s(?:the\s)?(?:\w+\s)?(?:schedule|chapter|part|list)(?:[\s-]\w{{1,5}})??)*
    # "of the"
    \s?(?:(?:of|in|under|to)\s?)?["']?(?:(?:the|this|that|our)\s?){{0,2}}
    (?:(?:said|aforesaid|same|above|(?:un)?amended|erstwhile|old|new|principal|repealed|then)\s)?
    ["'(]?
    """,
    re.VERBOSE | re.IGNORECASE,
)
# The words between two lists that share a statute, such as " read with " or " and clause (b) of ".
_LIST_TO_LIST = re.compile(
    rf"""
    {_PARENTHETICAL}[,\s]{{0,2}}
    (?:
        (?:
            and/or | and | & | or | / | to | {READ_WITH} | as\swell\sas | also
            | punishable | under | u/
            | (?:(?:sub-?\s?\w+\.?|clause|proviso)\s?(?:\(\w+\)\s?)*(?:of|to))
        )
        [,\s]{{0,2}}
    ){{0,5}}
    """,
    re.VERBOSE | re.IGNORECASE,
)
# The words between a statute and more of its provisions, as in "IPC read with Section 34".
_STATUTE_TO_PROVISION = re.compile(rf"(?i)\.?,?\s?(?:{READ_WITH})\s?")
# What follows a provision of something that is not a statute, such as " of the Lease Deed".
_OF_OTHER_DOCUMENT = re.compile(
    r"""
    \s[A-Z]{3,8}\b(?<!\sAND)(?<!\sPART)(?!\s[A-Z]{2})    # an abbreviation that is not known
    | \s(?i:of|in(?=\sthe\sschedule))\s(?i:the\s|this\s|said\s)*
    (?!(?:[Ss]ection|Article|Rule|Order|Part|Chapter)\b)    # not a larger unit of the same statute
    (?:[A-Z]|agreement|contract|deed|policy)
    """,
    re.VERBOSE,
)
# Documents other than the Constitution that are divided into articles.
_HAS_ARTICLES = re.compile(r"Limitation\sAct|Articles\sof\sAssociation|DTAA|Treaty|Convention")
_CRIMINAL_CODES = ("Indian Penal Code", "Code of Criminal Procedure")
_THEREOF = re.compile(r"\s(?:thereof|ibid)")
_MAX_GAP_CHARACTERS = 150  # The longest text that can join a list to a statute or another list.


def pair_provisions_with_statutes(
    judgment: NormalizedText, decided: int | None = None
) -> tuple[list[Statute], list[Item]]:
    """Finds the cited statutes and provisions, and assigns each provision to a statute.

    Args:
        judgment: The judgment.
        decided: The year of its decision, if that is known.

    Returns:
        Each statute with its provisions, in the order of first mention, and then the provisions
        whose statute could not be determined.
    """
    statutes = StatuteIndex(judgment, decided)
    references = find_references(judgment, statutes)
    resolver = StatuteResolver(references, statutes, statutes.named())
    by_law: dict[Law | None, dict[str, MentionGroup]] = defaultdict(dict)
    for reference in references:
        for provision in reference.provision_list.provisions:
            law = reference.law or resolver.resolve(provision, reference).law
            key = provision.name.replace("-", "").lower()
            by_law[law].setdefault(key, MentionGroup(provision.name)).spans.append(provision.span)

    found: list[Statute] = []
    for law in statutes.laws:
        provisions = list(by_law[law].values())
        is_tagged = any(judgment.label_at(x.end - 1) == "STATUTE" for x in law.group.spans)
        has_year = any(re.search(r"\d{4}", judgment.text_of(x)) for x in law.group.spans)
        if provisions or is_tagged or has_year:
            # A statute that is implied but never named takes the mentions of its provisions.
            law.group.spans = law.group.spans or [x for group in provisions for x in group.spans]
            name = statutes.name_with_year(law) or ""
            items = [_with_heading(name, x) for x in judgment.to_items(provisions)]
            found.append({**judgment.to_item(law.group), "provisions": items})
    found.sort(key=lambda statute: statute["mentions"][0])
    return found, judgment.to_items(by_law[None].values())


def _with_heading(statute: str, provision: Item) -> Provision:
    return {
        **provision,
        "heading": section_heading(statute, provision["name"]),
        "counterparts": counterparts(statute, provision["name"]),
    }


def find_references(judgment: NormalizedText, statutes: StatuteIndex) -> list[Reference]:
    """Returns each list of provisions, with the statute next to it or to a list joined to it."""
    starts = [mention.span.start for mention in statutes.mentions]
    ends = [mention.span.end for mention in statutes.mentions]
    references = [Reference(x) for x in find_provision_lists(judgment, ends)]

    # This pass runs backwards, so that a statute spreads to all the joined lists before it.
    following = None
    for reference in reversed(references):
        index = bisect_left(starts, reference.provision_list.span.end)
        _pair_with_next_statute(judgment, reference, following, statutes, index)
        following = reference

    previous = None
    for reference in references:
        is_unpaired = not (reference.is_attributed or reference.law_kind)
        if reference.provision_list.is_certain and is_unpaired:
            index = bisect_left(starts, reference.provision_list.span.start) - 1
            _pair_with_previous_statute(judgment, reference, previous, statutes, index)
        previous = reference
    references = [x for x in references if x.provision_list.is_certain or x.law]
    _settle_the_code(references, statutes)
    return references


def _settle_the_code(references: list[Reference], statutes: StatuteIndex) -> None:
    """Decides what an undefined "the Code" means in a criminal judgment, from its sections.

    Such a judgment often names only the Penal Code, and means the other by "Section 156 of the
    Code". If the well-known sections point to both, "the Code" says nothing.
    """
    named = [law for law in statutes.laws if law.kind == "Code"]
    if not named or not all(law.group.name.startswith(_CRIMINAL_CODES) for law in named):
        return
    bare = [x for x in references if x.says_the_code]
    sections = {provision.base for x in bare for provision in x.provision_list.provisions}
    meant = [x for x in _CRIMINAL_CODES if sections & KNOWN_STATUTES[statute_key(x)].sections]
    for reference in bare if meant else ():
        if len(meant) > 1:
            reference.law, reference.is_attributed = None, False
        elif not (reference.law and reference.law.group.name.startswith(meant[0])):
            fitting = [law for law in named if law.group.name.startswith(meant[0])]
            reference.law = None if len(fitting) > 1 else statutes.known_law(meant[0])
            reference.is_attributed = reference.law is not None


def _pair_with_next_statute(
    judgment: NormalizedText,
    reference: Reference,
    following: Reference | None,
    statutes: StatuteIndex,
    index: int,
) -> None:
    """Updates `reference` from the words after it, as in "Section 302 of the IPC".

    `index` is the position of the next statute mention in `statutes.mentions`.
    """
    text, end = judgment.text, reference.provision_list.span.end
    kind = reference.provision_list.kind

    def is_joined_to(start: int, joiner: re.Pattern[str]) -> bool:
        return start - end < _MAX_GAP_CHARACTERS and bool(joiner.fullmatch(text, end, start))

    mention = statutes.mentions[index] if index < len(statutes.mentions) else None
    if mention and is_joined_to(mention.span.start, _PROVISION_TO_STATUTE):
        says_of = re.search("(?i)of|schedule", text[end : mention.span.start])
        is_compatible = says_of or reference.can_belong_to(mention.kind)
        if is_compatible and (mention.kind, kind) != ("Constitution", "Section"):
            reference.law, reference.law_kind = statutes.mention_laws[index], mention.kind
            # "Of the Act of 1959" rules out the other statutes, even if that one is never named.
            reference.is_attributed = bool(reference.law or mention.year)
            reference.says_the_code = statutes.is_undefined_code(mention)
    elif following and is_joined_to(following.provision_list.span.start, _LIST_TO_LIST):
        is_same_kind = following.provision_list.kind == kind
        is_compatible = is_same_kind or reference.can_belong_to(following.law_kind or "none")
        if is_compatible and reference.provision_list.is_certain:
            reference.law, reference.is_attributed = following.law, following.is_attributed
            reference.law_kind, reference.says_the_code = (
                following.law_kind,
                following.says_the_code,
            )
    else:
        reference.is_attributed = bool(_OF_OTHER_DOCUMENT.match(text, end))


def _pair_with_previous_statute(
    judgment: NormalizedText,
    reference: Reference,
    previous: Reference | None,
    statutes: StatuteIndex,
    index: int,
) -> None:
    """Updates `reference` from the statute before it.

    This handles "Section 302 IPC read with Section 34", "Section 4 thereof" and "IPC Section 34".
    `index` is the position of the previous statute mention in `statutes.mentions`, or -1.
    """
    text, (start, end, _) = judgment.text, reference.provision_list.span
    if index >= 0 and (law := statutes.mention_laws[index]) and reference.can_belong_to(law.kind):
        statute = statutes.mentions[index].span
        # A statute that closely follows the previous list belongs to that list.
        is_taken = previous and (
            statute.start - previous.provision_list.span.end <= len(" of the said ")
        )
        is_adjacent = start - statute.end < 4 and (
            text[statute.end : start].strip() in ("", ",", ":", "-", "'s")
        )
        is_read_with = _STATUTE_TO_PROVISION.fullmatch(text, statute.end, start)
        is_linked = is_read_with or _THEREOF.match(text, end) or (is_adjacent and not is_taken)
        reference.law = law if is_linked else None
    if (
        reference.provision_list.kind == "Article"
        and not reference.law
        and _HAS_ARTICLES.search(judgment.text_before(start, 200))
    ):
        reference.law_kind = "Act"  # This keeps the article from defaulting to the Constitution.
