"""Finds the citations of the judgment itself, as opposed to those of the cases that it cites."""

import re
from collections.abc import Iterator

from legal_keras.linking.heading.layout import Heading
from legal_keras.linking.normalized_text import MentionGroup, NormalizedText
from legal_keras.linking.precedents.citations import Citation, find_citations

# A publisher's list, such as "Equivalent citations: AIR 1999 SC 1, (1999) 2 SCC 3", to its end.
_LABELLED_LIST = re.compile(
    r"""
    ^[^\w\n]{0,9}(?:equivalent[ ]|neutral[ ])?citations?\b[^\n]*+
    (?:\n(?![\w ]+:)(?=[^\n]*\d)[^\n]*+){0,40}      # the lines that have a number and no label
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_LIST_OF_OTHER_CASES = re.compile(r"(?i)\bcitator\b|\bcases? (?:law )?(?:referred|cited|relied)")
_NEUTRAL = re.compile(r"\d{4}\s?(?:INSC|:)")
_MAX_MARGINS = 4  # The headers and footers of the first pages are enough.


def find_own_citations(judgment: NormalizedText, heading: Heading) -> dict[Citation, MentionGroup]:
    """Maps the first mention of each of the judgment's own citations to all its mentions."""
    found: dict[str, tuple[Citation, MentionGroup]] = {}
    for citation in _in_heading(heading):
        group = MentionGroup(judgment.text_of(citation.span))
        found.setdefault(citation.key, (citation, group))[1].spans.append(citation.span)
    for offset, margin in judgment.margins[:_MAX_MARGINS]:
        for citation in find_citations(margin):
            start, end, _ = citation.span
            if _NEUTRAL.match(margin, start) and citation.key not in found:
                group = MentionGroup(margin[start:end], margins=[(offset + start, offset + end)])
                found[citation.key] = citation, group
    return dict(found.values())


def _in_heading(heading: Heading) -> Iterator[Citation]:
    """Yields the citations above the parties or under a label, and the neutral ones."""
    text = heading.text
    others = _LIST_OF_OTHER_CASES.search(text, 0, heading.end)
    end = others.start() if others else heading.end
    parties = heading.versus_spans[0].start if heading.versus_spans else end
    lists = [x.span() for x in _LABELLED_LIST.finditer(text, 0, end)]
    for citation in find_citations(text, 0, end):
        start = citation.span.start
        is_listed = any(first <= start < last for first, last in lists)
        is_on_top = citation.is_known and (start < parties or _NEUTRAL.match(text, start))
        if is_listed or (is_on_top and not heading.is_about_another_case(start)):
            yield citation
