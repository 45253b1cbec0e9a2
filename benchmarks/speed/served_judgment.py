"""Exports a tagger, serves it and sends it one judgment, with the peak memory of each step. Linux.

    python -m benchmarks.speed.served_judgment indian_ner_ensemble JUDGMENT

It exits with 1 if the served answer is not the local one.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import legal_keras as lk
from benchmarks.agreement import is_same
from benchmarks.speed.servers import memory_mib, served
from legal_keras import presets


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("judgment", type=Path)
    args = parser.parse_args()

    [document] = lk.data.read_documents(args.judgment)
    with tempfile.TemporaryDirectory() as scratch:
        folder, name = Path(scratch, "served"), presets.served_name(args.model)
        command = ["legal_keras", "export", args.model, "--to", folder]
        subprocess.run([sys.executable, "-m", *command], check=True)
        peaks = {"export": resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024}
        with (
            served(folder, name, Path(scratch, "log")) as (address, process),
            lk.serving.Client(address, name) as client,
        ):
            [answer], peaks["serve"] = client.predict([document]), memory_mib(process, "VmHWM")
    [local] = lk.load(args.model).predict([document])
    peaks["predict"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

    print(f"{len(document.text):,} characters and {len(local.entities)} entities")
    print(f"The served answer is {'the same' if is_same(answer, local) else 'different'}")
    print("Peak MiB:", ", ".join(f"{step} {peak:,.0f}" for step, peak in peaks.items()))
    sys.exit(not is_same(answer, local))


if __name__ == "__main__":
    main()
