"""Scores what a brief reads from a judgment's heading: its court, date, number and first parties.

python -m benchmarks.brief_heading --data DATA --split dev [--errors]

The registry's references are the Supreme Court's own listing. A report's are the lines that it
prints at fixed places on its first page, which are read with pdfium and not with our reader.
"""

import argparse
import datetime
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pypdfium2
from rapidfuzz import fuzz

import legal_keras as lk
from benchmarks.brief_data import read_rows, report_paths
from legal_keras.data.formats.headers_footers import mask_headers_footers
from legal_keras.linking import Brief, link

COURT = "Supreme Court of India"
# The kind's first two words, the first number and the year of "(Civil Appeals No. 60-61 of 2017)".
PRINTED_NUMBER = re.compile(r"(?m)^\(?(\w+ \w+?)s?\b.*\bNo\D*(\d+).*?(?:of|/)\s*(\d{4})")
MIN_SIMILARITY = 85
# The listing and the judgment differ freely in these words.
IGNORED_WORDS = r"\b(?:the|m/s|smt|shri|sri|mrs?|ms|dr|and|ors|anr|etc)\b"
SHORT_FORMS = {"limited": "ltd", "private": "pvt", "company": "co", "corporation": "corp"}
# What the listing adds to a name: a relative, a representative, or a note that the party has died.
DESCRIPTION = r"""(?x)
    \b(?:[sdw]/o|through|thr|rep|represented|dead|died|deceased|since|by[ ]lrs)\b.*
    | \((?:d\)|formerly|previously|now|in[ ]liquidation).*
"""

# A field, whether it is right, the answer and the reference.
Check = tuple[str, bool, object, object]


def party_key(name: str) -> str:
    bare = re.sub(DESCRIPTION, "", name.lower())
    words = re.findall(r"[a-z0-9]+", re.sub(IGNORED_WORDS, " ", bare))
    return "".join(SHORT_FORMS.get(word, word) for word in words)


def is_same_party(name: str, listed: str) -> bool:
    """Whole names are compared, so one that is cut short or runs on into an address is wrong."""
    return fuzz.ratio(party_key(name), party_key(listed)) >= MIN_SIMILARITY


def has_number(brief: Brief, number: int, year: str) -> bool:
    """Whether a case number of that year is this number, or a range that has it."""
    for item in brief["case_numbers"]:
        found = re.search(rf"(\d+)(?:-(\d+))? of {year}$", item["name"])
        if found and int(found[1]) <= number <= int(found[2] or found[1]):
            return True
    return False


def check_name(brief: Brief, key: str, reference: str) -> Check:
    item = brief["court"] if key == "court" else brief["date"]
    name = item["name"] if item else None
    return key, name == reference, name, reference


def check_registry(brief: Brief, row: dict[str, Any]) -> Iterator[Check]:
    yield check_name(brief, "court", COURT)
    yield check_name(brief, "date", row["date"])
    sides = {"petitioner": brief["petitioners"], "respondent": brief["respondents"]}
    first = {side: items[0]["name"] if items else "" for side, items in sides.items()}
    right = {side: is_same_party(name, row[side]) for side, name in first.items()}
    for side, name in first.items():
        yield f"first {side}", right[side], name, row[side]
    yield "both first parties", all(right.values()), None, None
    # The registry numbers many appeals only after the judgment, which then leaves a blank.
    listed = re.search(r"-0*(\d+)(?:-\d+)? - (\d{4})", row["case_number"])
    if listed and re.search(rf"(?<!\d)0*{listed[1]}(?!\d)", brief["text"][:3000]):
        is_found = has_number(brief, int(listed[1]), listed[2])
        names = [x["name"] for x in brief["case_numbers"]]
        yield "case number, where printed", is_found, names[:3], row["case_number"]


def check_report(brief: Brief, path: Path) -> Iterator[Check]:
    """The date is the line above the bench's bracket, and the case number is in the lines above."""
    with pypdfium2.PdfDocument(path) as pdf:
        page = pdf[0].get_textpage().get_text_bounded()
    printed = re.search(r"(?s)(.*?)\n(\d\d? \w+),? (\d{4})\s*\n\[", page)
    if not printed:
        yield "date", False, brief["date"], "a line above the bench"
        return
    date = datetime.datetime.strptime(f"{printed[2]} {printed[3]}", "%d %B %Y").date()
    yield check_name(brief, "court", COURT)
    yield check_name(brief, "date", date.isoformat())
    number = PRINTED_NUMBER.search(printed[1])
    if not number:
        yield "case number", False, brief["case_numbers"], "a line above the date"
        return
    first = brief["case_numbers"][0]["name"] if brief["case_numbers"] else ""
    pattern = rf"{number[1]}\b.* Nos?\. {number[2]}(?:-\d+)? of {number[3]}"
    yield "case number", bool(re.fullmatch(pattern, first)), first, number[0]


def report(title: str, checks: Iterable[tuple[object, Iterable[Check]]], *, errors: bool) -> None:
    results = defaultdict(list)
    for name, document_checks in checks:
        for field, is_right, answer, reference in document_checks:
            results[field].append(is_right)
            if errors and not is_right and reference is not None:
                print(f"{name}: {field} is {answer!r}, not {reference!r}")
    for field, rights in results.items():
        print(f"{title}, {field}: {sum(rights)} of {len(rights)}, {sum(rights) / len(rights):.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--split", choices=["dev", "test"], required=True)
    parser.add_argument("--errors", action="store_true", help="Prints each wrong answer.")
    args = parser.parse_args()

    tagger = lk.load("indian_ner")

    def brief_of(text: str) -> Brief:
        [tagged] = tagger.predict([mask_headers_footers(text)])
        return link(lk.Document(text, tagged.entities))

    rows = read_rows(args.data / "briefs/registry.jsonl.gz", args.split)
    checks = ((row["id"], check_registry(brief_of(row["text"]), row)) for row in rows)
    report("Registry", checks, errors=args.errors)
    paths = report_paths(args.data / "briefs/reports", args.split)
    texts = (x.text for path in paths for x in lk.data.read_documents(path))
    checks = (
        (x.stem, check_report(brief_of(text), x)) for x, text in zip(paths, texts, strict=True)
    )
    report("Reports", checks, errors=args.errors)


if __name__ == "__main__":
    main()
