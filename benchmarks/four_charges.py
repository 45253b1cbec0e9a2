"""Can each architecture learn at all? It trains on 800 cases of four charges, and is then served.

    python -m benchmarks.four_charges --data DATA --work WORK

It runs `legal-keras train` with the defaults, for 8 epochs. Half of those charges' dev cases choose
the epoch, and the other half are scored. Run it again after an interruption, and it goes on.
"""

import argparse
import json
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import legal_keras as lk
from benchmarks.agreement import is_same

NAMES = list(lk.catalog.architectures("charges"))
CHARGES, CASES, EPOCHS = 4, 800, 8


def write_splits(data: Path, work: Path) -> None:
    train, dev = (lk.data.read_cases(data / f"{split}.jsonl.gz") for split in ("train", "dev"))
    common = Counter(case.charges[0] for case in train).most_common(CHARGES)
    wanted = [[name] for name, _ in common]
    train, dev = ([case for case in cases if case.charges in wanted] for cases in (train, dev))
    splits = {"train": random.Random(0).sample(train, CASES), "dev": dev[::2], "scored": dev[1::2]}
    for split, cases in splits.items():
        rows = ({"fact": case.fact, "meta": {"accusation": case.charges}} for case in cases)
        (work / f"{split}.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--data", "--work"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--architectures", nargs="+", choices=NAMES, default=NAMES)
    args = parser.parse_args()

    args.work.mkdir(parents=True, exist_ok=True)
    write_splits(args.data, args.work)
    cases = lk.data.read_cases(args.work / "scored.jsonl")
    print(f"| Architecture | Accuracy on {len(cases)} cases | Served answers that differ |")
    print("|---|---:|---:|")
    for name in args.architectures:
        if not (args.work / name / "manifest.json").exists():
            flags = [f"--{split}={split}.jsonl" for split in ("train", "dev")]
            command = ["legal_keras", "train", name, *flags, f"--epochs={EPOCHS}", f"--out={name}"]
            subprocess.run([sys.executable, "-m", *command], cwd=args.work, stdout=2, check=True)
        model, folder = lk.load(args.work / name), args.work / "served" / name
        model.export(folder / "model")
        with (
            lk.serving.Server(folder, port=0) as server,
            lk.serving.Client(server.address, "model") as client,
        ):
            pairs = zip(client.predict(cases), model.predict(cases), strict=True)
        differ = sum(not is_same(*pair) for pair in pairs)
        print(f"| `{name}` | {100 * model.evaluate(cases).accuracy:.1f} | {differ} |", flush=True)


if __name__ == "__main__":
    main()
