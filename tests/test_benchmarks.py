import subprocess
import sys
from pathlib import Path

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"
RUN_BY_A_PEER = {"spacy_contender"}


def test_every_benchmark_finds_what_it_imports():
    """They need data that tests lack, so nothing else would notice a helper that has moved."""
    names = sorted({path.stem for path in BENCHMARKS.glob("*.py")} - RUN_BY_A_PEER)
    command = [sys.executable, "-c", f"import {', '.join(names)}"]
    done = subprocess.run(command, cwd=BENCHMARKS, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
