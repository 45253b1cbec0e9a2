"""Writes the tables of section headings, and of the sections that the criminal codes share.

python -m recipes.section_tables --data LAW --out legal_keras/linking/statutes

`LAW` is a folder with `section_headings.jsonl.gz` and `section_map.jsonl.gz`. The headers below
name their sources. Only the rows that can be trusted are written.
"""

import argparse
import gzip
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HEADINGS_HEADER = """\
# Statute, section and heading. recipes/section_tables.py writes this file, and mends typing errors.
# The headings of the two codes of criminal procedure are from the National Crime Records Bureau.
# The others are from the copy in github.com/PrgAhmad/Legal-Help at 72eb72d2aa73.
# No lawyer has checked them.
"""
COUNTERPARTS_HEADER = """\
# Old code, its section, new code and its section. recipes/section_tables.py writes this file.
# Two tables agree on the sections in each row: that of the Bureau of Police Research and
# Development, and that of the Uttar Pradesh Police (for the Penal Code) or the National Crime
# Records Bureau. The sub-sections are from the first alone. No lawyer has checked them.
# Sections that correspond may differ in their content and their punishment.
"""

# The Divorce Act and the Railways Act are left out, since nothing confirms their numbering.
UNCHECKED_ACTS = ("DA", "RA")
# Sections whose heading is another section's, is cut short, or fits only some judgments.
LEFT_OUT = {
    "COI": "252",
    "IPC": "492",
    "ITA": "52A",
    "NIA": "2 81A 103",
    # Chapter XI was renumbered in 2019, and judgments cite it by both numberings.
    "MVA": "149 150 151 152 153 154 159 162 163 164 164A 164B 164C 164D",
}
# Typing errors, each with the right words.
CORRECTIONS = {
    "hous-ebreaking": "house-breaking",
    "phycically": "physically",
    "holdiay": "holiday",
    "excluds": "excludes",
    "dishnour": "dishonour",
    "else where": "elsewhere",
    "out side": "outside",
    "Not with standing": "notwithstanding",
    "interState": "inter-State",
    "Baron suit": "Bar on suit",
    "chapterition": "Partition",
    "chapterial": "Partial",
    "chapter to apply": "Part to apply",
    " 1 electronic": " electronic",
    "copies.P": "copies",
    "126 to apply": "Section 126 to apply",
    "Dishonesty making": "Dishonestly making",
    "harm cause": "harm caused",
    "such right to causing": "such right extends to causing",
    "illegal to an act": "illegal act",
    "commit and offence": "commit an offence",
    "fear or accusation": "fear of accusation",
    "intent destroy": "intent to destroy",
    "use it genuine": "use it as genuine",
    "conducing public": "conducing to public",
    "otherwise, provided": "otherwise provided",
    "the assault committed": "the assault is committed",
    "Opinion or relationship": "Opinion on relationship",
    "fact to public": "fact of public",
    "varying term of": "varying terms of",
    "Question tending": "Questions tending",
    "evidence for certain facts": "evidence of certain facts",
    "Type of approval": "Type-approval",
    "insufficient ground": "insufficient grounds",
}
# The tables give the Penal Code's 158 all of the new 189, though it is only a small part of it.
LEFT_UNMAPPED = {("IPC", "158")}
MAX_SUBSECTIONS = 3  # A section that maps to more sub-sections maps to their whole section.


def read_rows(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def clean(heading: str) -> str:
    """Returns a heading without typing errors, quotation marks or stray spaces."""
    for wrong, right in CORRECTIONS.items():
        heading = re.sub(rf"{re.escape(wrong)}\b", right, heading)
    heading = re.sub(r'["\u201c\u201d\\]', "", heading).replace("\u2019", "'").replace(" -- ", " ")
    heading = re.sub(r"\s(?=[,.)])|(?<=[(-])\s|\s(?=-\s)", "", heading)
    heading = re.sub(r"\betc\b\.?", "etc.", heading)
    return heading[0].upper() + heading[1:]


def heading_rows(rows: list[dict[str, Any]]) -> Iterator[tuple[str, ...]]:
    for row in rows:
        is_left_out = row["section"] in LEFT_OUT.get(row["act"], "").split()
        is_repealed = re.match(r"\W*(?:Repealed|Omitted|Rep\.)", row["heading"])
        if not (row["act"] in UNCHECKED_ACTS or is_left_out or is_repealed):
            yield row["act_name"], row["section"], clean(row["heading"])


def counterpart_rows(
    rows: list[dict[str, Any]], names: dict[str, str]
) -> Iterator[tuple[str, ...]]:
    for row in rows:
        if row["status"] != "agree" or (row["old_act"], row["old_section"]) in LEFT_UNMAPPED:
            continue
        for section in row["new_sections"]:
            parts = [x for x in row["bprd"] if x.partition("(")[0] == section]
            for part in parts if 0 < len(parts) <= MAX_SUBSECTIONS else [section]:
                yield names[row["old_act"]], row["old_section"], names[row["new_act"]], part


def write_table(path: Path, header: str, rows: Iterator[tuple[str, ...]]) -> None:
    path.write_text(header + "".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()

    headings = read_rows(args.data / "section_headings.jsonl.gz")
    names = {row["act"]: row["act_name"] for row in headings}
    counterparts = counterpart_rows(read_rows(args.data / "section_map.jsonl.gz"), names)
    write_table(args.out / "headings.tsv", HEADINGS_HEADER, heading_rows(headings))
    write_table(args.out / "counterparts.tsv", COUNTERPARTS_HEADER, counterparts)


if __name__ == "__main__":
    main()
