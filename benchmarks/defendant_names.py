"""Scores the finder of defendants' names, on cases that list their defendants.

    python -m benchmarks.defendant_names DATA/charges/defendants_dev.jsonl.gz \
        DATA/charges/dev.jsonl.gz

A name is right only if it is spelled as listed, after folding. Many cases list only some of the
people whom their facts call 被告人, so the precision and the share of whole cases are lower bounds.
"""

import argparse
import time
from pathlib import Path

import tensorflow as tf

from legal_keras.evaluation import Score
from legal_keras.text.chinese.defendants import find_defendants
from legal_keras.text.folding import fold
from legal_keras.text.vocabularies import string_batches
from recipes.train_defendant_names import read_examples


@tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
def found_names(texts: tf.Tensor) -> tf.RaggedTensor:
    """Returns each text's defendants, folded."""
    folded = fold(texts)
    return find_defendants(folded).strings(folded)


def is_titled(name: bytes, text: bytes) -> bool:
    """Returns whether the text has the name right after a defendant's title."""
    return any(
        title.encode() + name in text for title in ("被告人", "被告人)", "被告单位", "上诉人")
    )


def report(path: Path) -> str:
    """Returns the scores on one file, and the CPU time with that of folding."""
    examples = read_examples(path)
    listed = fold(tf.constant(["|".join(names) for _, names in examples])).strings()
    true = [set(names.split(b"|")) for names in listed.numpy()]
    found_names([""])  # Tracing is not timed.
    start = time.process_time()
    batches = [found_names(batch) for batch in string_batches([text for text, _ in examples])]
    milliseconds = 1000 * (time.process_time() - start) / len(examples)
    found = [set(names) for batch in batches for names in batch.to_list()]

    pairs = list(zip(true, found, strict=True))
    score = Score(sum(len(a & b) for a, b in pairs), sum(map(len, found)), sum(map(len, true)))
    lines = [
        f"{path.name}: {len(pairs):,} cases, {score.support:,} defendants, "
        f"{milliseconds:.2f} ms a case",
        f"  recall {score.recall:.1%}, precision {score.precision:.1%}, "
        f"whole cases right {sum(a == b for a, b in pairs) / len(pairs):.1%}",
    ]
    texts = fold(tf.constant([text for text, _ in examples])).strings().numpy()
    alone = [(text, a, b) for text, (a, b) in zip(texts, pairs, strict=True) if len(a) == 1]
    if alone:
        more = [(text, b - a) for text, a, b in alone if len(b) > 1]
        # An unlisted name right after a title is nearly always a defendant's all the same.
        doubtful = sum(any(not is_titled(x, text) for x in extra) for text, extra in more)
        lines.append(
            f"  of {len(alone):,} cases that list one defendant, {len(more) / len(alone):.1%} get "
            f"more, and {doubtful / len(alone):.1%} get one that never follows a title"
        )
    return "\n".join(lines)


def main() -> None:
    """Prints a report for each file."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="gzipped JSON Lines")
    for path in parser.parse_args().files:
        print(report(path))


if __name__ == "__main__":
    main()
