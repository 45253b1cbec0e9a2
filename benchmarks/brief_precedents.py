"""Scores a brief's precedents: which are found, their treatments, and their keys.

python -m benchmarks.brief_precedents --data DATA --split dev [--errors]

The references for the first two are the lists that the Supreme Court Reports print under "Case Law
Cited", which are read here by splitting at their punctuation. Each report is scored whole, and
again with its notes cut out, when only the court's own words are left.

The keys are scored on the registry's judgments. Two precedents of different judgments are one case
if they share a citation, and two cases if one series reports them in different places.
"""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations
from pathlib import Path

from rapidfuzz import fuzz

import legal_keras as lk
from benchmarks.brief_data import read_rows, report_paths
from legal_keras.data import Document
from legal_keras.data.formats.headers_footers import mask_headers_footers
from legal_keras.linking import Precedent, link
from legal_keras.linking.precedents.citations import find_citations

LIST = re.compile(r"(?s)Case Law Cited(.*?)\n(?:List of Acts|List of Keywords|Books and)")
NOTES = re.compile(r"(?s)Issue for Consideration.*?(?=Judgment / Order of the Supreme Court)")
LABEL = re.compile(r"\s\u2013\s([A-Za-z][a-z ]+)(?:\.|$)")
# The labels that a brief gives under another name.
SYNONYMS = {"not a binding precedent": "not followed"}
MIN_SIMILARITY = 90


def tag(texts: Iterable[str]) -> Iterator[Document]:
    """Yields each text with the entities of `indian_ner`."""
    tagger = lk.load("indian_ner")
    for text in texts:
        [tagged] = tagger.predict([mask_headers_footers(text)])
        yield Document(text, tagged.entities)


def listed_cases(text: str) -> Iterator[tuple[str, str]]:
    """Yields each entry of a report's list, with its label."""
    found = LIST.search(mask_headers_footers(text))
    parts = LABEL.split(" ".join(found[1].split())) if found else []
    for group, label in zip(parts[::2], parts[1::2], strict=False):
        for entry in re.split(r";|(?<=\d),(?= [A-Z][a-z]+ .* v\. )", group):
            if re.search(r"(?i)\b(?:vs?|re)\b", entry):
                yield entry.strip(), SYNONYMS.get(label.lower(), label.lower())


def find_case(entry: str, precedents: list[Precedent]) -> Precedent | None:
    """Returns the precedent that has one of an entry's citations, or else its name."""

    def squeezed(text: str) -> str:
        return re.sub(r"\W|(?:and|&)\s(?:ors|anr|others|another)", "", text.lower())

    for case in precedents:
        if any(re.search(rf"{squeezed(x)}(?!\d\d?\D)", squeezed(entry)) for x in case["citations"]):
            return case
    scores = [fuzz.partial_ratio(squeezed(x["name"]), squeezed(entry)) for x in precedents]
    is_found = max(scores, default=0) >= MIN_SIMILARITY
    return precedents[scores.index(max(scores))] if is_found else None


def score_lists(reports: Iterable[tuple[str, Document]], *, errors: bool) -> Counter[str]:
    """Counts the listed cases and what the briefs say of them, given each list and a document."""
    counts: Counter[str] = Counter()
    for text, document in reports:
        precedents = link(document)["precedents"]
        for entry, label in listed_cases(text):
            case = find_case(entry, precedents)
            treatment = case["treatment"]["name"] if case and case["treatment"] else None
            counts.update(listed=1, found=bool(case), treated=bool(treatment))
            counts.update(agreeing=treatment == label)
            if errors and (not case or treatment not in (None, label)):
                print(f"{entry}: {label}, but {treatment if case else 'not found'}")
    return counts


def score_keys(documents: Iterable[Document]) -> Counter[str]:
    """Counts pairs of precedents from different judgments, by their citations and their keys."""
    by_citation, by_key = defaultdict(list), defaultdict(list)
    for number, document in enumerate(documents):
        for case in link(document)["precedents"]:
            citations = [x for written in case["citations"] for x in find_citations(written)]
            if citations and not case["key"].startswith("@"):
                keys, series = ({x.key for x in citations}, {x.reporter for x in citations})
                row = number, case["key"], frozenset(keys), frozenset(series)
                by_key[case["key"]].append(row)
                for key in keys:
                    by_citation[key].append(row)
    same = {(a, b) for x in by_citation.values() for a, b in combinations(x, 2) if a[0] != b[0]}
    equal = [(a, b) for x in by_key.values() for a, b in combinations(x, 2)]
    return Counter(
        same_case=len(same),
        same_case_and_key=sum(a[1] == b[1] for a, b in same),
        other_case_same_key=sum(bool(a[3] & b[3]) and not a[2] & b[2] for a, b in equal),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--split", choices=["dev", "test"], required=True)
    parser.add_argument("--errors", action="store_true", help="Prints each wrong answer.")
    args = parser.parse_args()

    paths = report_paths(args.data / "briefs/reports", args.split)
    whole = [x.text for path in paths for x in lk.data.read_documents(path)]
    for name, texts in (("Whole", whole), ("Without notes", [NOTES.sub("", x) for x in whole])):
        counts = score_lists(zip(whole, tag(texts), strict=True), errors=args.errors)
        print(name, dict(counts))
    rows = read_rows(args.data / "briefs/registry.jsonl.gz", args.split)
    print("Pairs", dict(score_keys(tag(row["text"] for row in rows))))


if __name__ == "__main__":
    main()
