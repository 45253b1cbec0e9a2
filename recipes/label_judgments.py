"""Has some presets vote on whole judgments, for `indian_ner` to learn from.

    python -m recipes.label_judgments --data DATA --work WORK --out labelled.jsonl

A backbone's outputs go to WORK, 2 kB a word and layer, so that an interrupted run goes on.
"""

import argparse
import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import legal_keras as lk
from recipes.answers import cached_answers, write_answers
from recipes.choose_vote import MEMBERS, poll
from recipes.judgments import read_judgments

TEACHERS = [*MEMBERS[2:], "indian_ner"]  # RoBERTa's pair is better, and takes twice as long
VOTE = {"vote": "probability", "threshold": 0.35}
LONGEST = 6000  # words; short judgments have more preambles, courts and names for the same cost
PASSAGE, FIRST_PASSAGE = 600, 1500  # the fewest characters; the first is to hold the preamble
PREAMBLE = re.compile(r"(?m)^\W*(.*\b(COURT|TRIBUNAL)\b|.{0,20}High Court.{0,40}$|PETITIONER:)")
SENTENCE_END = re.compile(r"(?<=[a-z]{5}\.)\s+(?=(\d+\.\s+)?[A-Z][a-z]*\s+[a-z])")


def chosen(judgments: list[lk.Document], words: int) -> Iterator[lk.Document]:
    """Those with a preamble; first the few that are not the Supreme Court's, then the latest."""

    def rank(judgment: lk.Document) -> tuple[bool, bool, str]:
        opening = judgment.text[:FIRST_PASSAGE]
        year = max(re.findall(r"\b(?:19|20)\d\d\b", opening), default="")
        return bool(PREAMBLE.search(opening[:500])), "supreme" not in opening.lower(), year

    for judgment in sorted(judgments, key=rank, reverse=True):
        if words > 0 and (size := len(judgment.text.split())) <= LONGEST:
            words -= size
            yield judgment


def cuts(text: str) -> list[int]:
    """Where passages start. Windows would overlap, and cost the backbone a third more."""
    starts = [0]
    while end := SENTENCE_END.search(text, starts[-1] + (PASSAGE if starts[-1] else FIRST_PASSAGE)):
        starts.append(end.end())
    return starts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--data", "--work", "--out"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--teachers", nargs="+", default=TEACHERS)
    parser.add_argument("--words", type=int, default=2_000_000)
    args = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s", force=True)
    logging.getLogger("legal_keras").setLevel(logging.INFO)

    judgments = list(chosen(read_judgments(args.data, held_out=False), args.words))
    places, passages = [], []
    for judgment in judgments:
        starts = cuts(judgment.text)
        for start, end in zip(starts, [*starts[1:], None], strict=True):
            places.append((judgment, start))
            passages.append(lk.Document(judgment.text[start:end]))
    print(f"{len(judgments):,} judgments in {len(passages):,} passages", flush=True)

    teachers = [*map(lk.load, args.teachers)]
    ballots = [cached_answers(teacher, passages, args.work / "features") for teacher in teachers]
    for (judgment, at), found in zip(places, poll(ballots, teachers[0].labels, VOTE), strict=True):
        judgment.entities.extend(
            replace(x, start=x.start + at, end=x.end + at) for x in found.entities
        )
    write_answers(args.out, judgments)


if __name__ == "__main__":
    main()
