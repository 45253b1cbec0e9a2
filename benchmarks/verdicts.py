"""Counts the texts in which a verdict is found, in files that should hold only facts.

    python -m benchmarks.verdicts DATA/charges/dev.jsonl.gz DATA/charges/not_criminal_dev.jsonl.gz

Some published facts were cut badly and do hold a court's reasons or ruling, so read the hits, which
`--show` prints, before counting them as errors.
"""

import argparse
import gzip
import json
from pathlib import Path

import tensorflow as tf

from legal_keras.text.chinese.verdicts import separate_verdicts
from legal_keras.text.folding import fold
from legal_keras.text.vocabularies import string_batches


@tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
def separate(texts: tf.Tensor) -> tf.Tensor:
    """Returns a row for each text, with the folded text, its facts and its verdict."""
    folded = fold(texts)
    facts, verdicts = separate_verdicts(folded)
    return tf.stack([folded.strings(), facts.strings(), verdicts], axis=1)


def main() -> None:
    """Prints the count for each file."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="gzipped JSON Lines with a `fact`")
    parser.add_argument("--show", action="store_true", help="print the start of what is removed")
    args = parser.parse_args()
    for path in args.files:
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            texts = [json.loads(line)["fact"] for line in lines]
        rows = (row for batch in string_batches(texts) for row in separate(batch).numpy())
        hits = [[x.decode() for x in row] for row in rows if row[2]]
        print(f"{path.name}: a verdict in {len(hits):,} of {len(texts):,} texts")
        for text, facts, verdict in hits if args.show else []:
            start = next((i for i, x in enumerate(facts) if x != text[i]), len(facts))
            print(f"  {verdict}: {text[start : start + 100]}")


if __name__ == "__main__":
    main()
