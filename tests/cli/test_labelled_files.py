"""`train`, `evaluate` and `compare` pass `--encoding` and `--text-column` to their readers."""

from pathlib import Path

import pytest

FLAGS = ("--encoding", "cp850", "--text-column", "récit")
FILES = "--train good.csv --dev good.csv --out m"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate chinese_charges bad.csv", "bad.csv, line 3: the case has no charge"),
        ("train sattcaps --train good.csv --dev bad.csv --out m", "bad.csv, line 3: the case has"),
        (f"train sattcaps {FILES} --segmented --vectors v.txt", "v.txt, line 2: expected a word"),
        (f"compare {FILES} --test bad.csv", "bad.csv, line 3: the case has no charge"),
        (f"compare {FILES} --test good.csv --vectors v.txt", "v.txt, line 2: expected a word"),
    ],
)
@pytest.mark.filterwarnings("always:.* read as")
def test_the_files_are_read_as_far_as_their_fault(command, message, run):
    Path("good.csv").write_text("récit,label\nRené took it,theft\n", encoding="cp850")
    Path("bad.csv").write_text("récit,label\nRené took it,theft\nHe lied,\n", encoding="cp850")
    Path("v.txt").write_text("René 1 2\nact 1\n", encoding="cp850")
    status, _, err = run(*command.split(), *FLAGS)
    assert (status, err.count("\n")) == (2, 1)
    assert message in err
