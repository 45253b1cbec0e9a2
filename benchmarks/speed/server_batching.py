"""What TensorFlow Serving's batching could gain: requests run side by side, or joined into one.

    python -m benchmarks.speed.server_batching --ner NER --charges CHARGES

Each export runs in a graph Session, as on the server. The cost is processor time, which is what
limits a busy server. The joined case is the best that batching can do: every batch is full, and
neither the wait for it nor the work of joining and splitting is counted.
"""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from statistics import median

import legal_keras as lk
from legal_keras.saved_model.session import SessionModel
from legal_keras.saved_model.signature import INPUT, SIGNATURE
from recipes.judgments import read_judgments

CLIENTS, ROUNDS = 16, 3


def processor_seconds(model: SessionModel, requests: list[list[str]], threads: int) -> float:
    began = time.process_time()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda texts: model.run(SIGNATURE, {INPUT: texts}), requests))
    return time.process_time() - began


def compare(name: str, model: SessionModel, texts: list[str]) -> None:
    alone = [[text] for text in texts]
    joined = [texts[start : start + CLIENTS] for start in range(0, len(texts), CLIENTS)]
    rounds = [
        (processor_seconds(model, alone, CLIENTS), processor_seconds(model, joined, 2))
        for _ in range(ROUNDS)
    ]
    without, batched = (1000 * median(column) / len(texts) for column in zip(*rounds, strict=True))
    size = sum(map(len, texts)) / len(texts)
    print(f"| {name} | {size:,.0f} | {without:.1f} | {batched:.1f} | {without / batched:.1f} |")


def first_texts(path: Path, count: int) -> list[str]:
    return [document.text for document in islice(lk.data.read_documents(path), count)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ner", type=Path, required=True)
    parser.add_argument("--charges", type=Path, required=True)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        names = ("indian_ner", "chinese_charges")
        tagger, predictor = (SessionModel(lk.load(x).export(Path(folder, x))) for x in names)
        tagger.warm_up()
        predictor.warm_up()
    judgments = [x.text for x in read_judgments(args.ner, held_out=True)[: 2 * CLIENTS]]
    print("| A request holds | Characters | Without batching, ms | With, ms | Gain |")
    compare("One judgment", tagger, judgments)
    compare("One sentence", tagger, first_texts(args.ner / "dev.jsonl.gz", 8 * CLIENTS))
    compare("One case's facts", predictor, first_texts(args.charges / "dev.jsonl.gz", 8 * CLIENTS))


if __name__ == "__main__":
    main()
