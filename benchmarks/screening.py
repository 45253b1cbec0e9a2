"""How often does the screen for crimes pass a text that tells of none, or stop one that does?

    python -m benchmarks.screening --data DATA [--folds 3]

It scores the weights that ship on the dev cases, as they are and with the parties' titles changed.
Those weights have seen the invented rows, so `--folds` trains new ones to cross-validate on them.
"""

import argparse
import random
import re
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import tensorflow as tf

import legal_keras as lk
from legal_keras.data.law import unrelated_texts
from legal_keras.text.chinese.screening import Weights, screen
from legal_keras.text.chinese.verdicts import separate_verdicts
from legal_keras.text.folding import fold
from legal_keras.text.vocabularies import string_batches
from recipes.charge_data import INVENTED, civil_facts, invented_rows
from recipes.screen_examples import sentences, without_titles
from recipes.train_screen import kind_of, train, training_cases


def dev_sets(data: Path) -> dict[str, list[str]]:
    """Returns sets of texts that no training has seen, by name."""
    rng, civil, unrelated = random.Random(0), civil_facts(data, "dev"), unrelated_texts()
    crimes = [case.fact for case in lk.data.read_cases(data / "dev.jsonl.gz")]
    bare = [without_titles(text) for text in crimes]
    short = [text for text in bare if len(text) <= 150]

    return {
        "civil": civil,
        "civil, names for titles": [
            x.replace("原告", "张某").replace("被告", "李某") for x in civil
        ],
        "civil, 被告人 for 被告": [x.replace("被告", "被告人") for x in civil],
        "civil, as a prosecutor's": [
            "公诉机关指控：" + x.replace("被告", "被告人").replace("原告", "被害人") for x in civil
        ],
        "civil, first 100 characters, no titles": [without_titles(x)[:100] for x in civil],
        "unrelated": unrelated,
        "unrelated, 20 joined": ["".join(rng.sample(unrelated, 20)) for _ in range(100)],
        "criminal": crimes,
        "criminal, no titles or headings": bare,
        "criminal, as a plaintiff's": [
            re.sub("被害人", "原告", x.replace("被告人", "被告")) for x in crimes
        ],
        "criminal, two joined": [a + b for a, b in zip(bare[::2], bare[1::2], strict=False)],
        "criminal, short, in unrelated text": [inside(x, rng.sample(unrelated, 30)) for x in short],
        "criminal, short, in a civil case": [
            inside(x, sentences(rng.choice(civil))) for x in short
        ],
    }


def inside(text: str, parts: list[str]) -> str:
    """Joins the parts, with the text in their middle."""
    return "".join([*parts[: len(parts) // 2], text, *parts[len(parts) // 2 :]])


def reasons(texts: Sequence[str], weights: Weights | None = None) -> Counter[str]:
    """Counts the screen's reasons. As in a prediction, any verdict is removed first."""
    facts = (separate_verdicts(fold(batch)).facts for batch in string_batches(texts))
    return Counter(x.decode() for each in facts for x in screen(each, weights).reasons.numpy())


def cross_validate(data: Path, folds: int) -> dict[str, Counter[str]]:
    """Counts the reasons for held-out invented rows, by their file and their kind."""
    rows = [
        (f"{path.stem}, {kind_of(label)}", kind_of(label), text)
        for path in sorted(INVENTED.glob("*.tsv"))
        for label, text in invented_rows(path.name)
    ]
    rng = random.Random(0)
    rng.shuffle(rows)
    cases, civil = training_cases(data), civil_facts(data, "train")
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for number in range(folds):
        weights = train(cases, civil, [x[1:] for i, x in enumerate(rows) if i % folds != number])
        for name in sorted({name for name, _, _ in rows}):
            counts[name] += reasons([x[2] for x in rows[number::folds] if x[0] == name], weights)
        offences = [x[2] for x in rows[number::folds] if x[0] == "one_sentence, crime"]
        hidden = [inside(text, rng.sample(unrelated_texts(), 20)) for text in offences]
        counts["one_sentence, crime, in unrelated text"] += reasons(hidden, weights)
    return counts


def milliseconds_per_case(texts: Sequence[str]) -> float:
    """Returns the CPU time that the screen's graph takes for a folded text, in batches of 64."""
    batches = [fold(tf.constant(texts[i : i + 64])) for i in range(0, len(texts), 64)]
    graph = tf.function(screen, reduce_retracing=True, autograph=False)
    for _ in range(2):  # The first round traces the graph.
        start = time.process_time()
        for batch in batches:
            graph(batch)
    return 1000 * (time.process_time() - start) / len(texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--folds", type=int, default=0)
    args = parser.parse_args()
    sets = dev_sets(args.data)
    results = {name: reasons(texts) for name, texts in sets.items()}
    if args.folds:
        results |= cross_validate(args.data, args.folds)
    print("| Texts | Number | Pass | Civil | No offence |\n|---|---:|---:|---:|---:|")
    for name, counts in results.items():
        shares = (counts[x] / counts.total() for x in ("", "civil_or_administrative", "no_offence"))
        print(f"| {name} | {counts.total()} |", *(f"{share:.1%} |" for share in shares))
    print(f"\n{milliseconds_per_case(sets['criminal']):.3f} ms of CPU time for a criminal case")


if __name__ == "__main__":
    main()
