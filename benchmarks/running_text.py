"""A tagger's strict F1 on pages of whole judgments, whether or not their sentences have entities.

    python -m benchmarks.running_text --data DATA

`running_text.jsonl` has the pages and their model-labelled entities, as offsets into held-out
judgments. The tagger reads each page with the text before and after it.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import legal_keras as lk
from recipes.judgments import read_judgments

CONTEXT = 1000  # characters on each side of a page


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", default="indian_ner")
    args = parser.parse_args()

    texts = {x.id: x.text for x in read_judgments(args.data, held_out=True)}
    pages, bounds = [], []
    for page in map(json.loads, Path(__file__).with_suffix(".jsonl").read_text().splitlines()):
        origin = max(page["start"] - CONTEXT, 0)
        entities = [lk.Entity(a - origin, b - origin, label) for a, b, label in page["entities"]]
        pages.append(lk.Document(texts[page["id"]][origin : page["end"] + CONTEXT], entities))
        bounds.append(range(page["start"] - origin, page["end"] - origin))
    found = [
        replace(document, entities=[x for x in document.entities if x.start in page])
        for document, page in zip(lk.load(args.model).predict(pages), bounds, strict=True)
    ]
    print(lk.evaluation.score_entities(pages, found))


if __name__ == "__main__":
    main()
