import re
import runpy
from pathlib import Path

import keras
import pytest

from .samples import ROOT


@pytest.fixture
def run_tutorial(tmp_path, monkeypatch, capsys):
    """Runs a tutorial, given its number, in an empty folder, and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(number):
        [script] = (ROOT / "examples").glob(f"{number:02}_*.py")
        runpy.run_path(str(script), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_tag_and_serve(run_tutorial):
    out = run_tutorial(1)
    listed = re.findall(r"(?m)^[A-Z_]+ +\d+%", out)
    assert out.endswith(f"found {len(listed)} entities\n")
    assert Path("judgment.html").read_text(encoding="utf-8").count("<mark") == len(listed) > 9


@pytest.mark.every_backend
def test_your_own_crf(run_tutorial):
    out = run_tutorial(2)
    assert re.findall(r"(?m)^\w+ +([BIO]\S*) +\d\.\d\d$", out) == [
        *("O", "O", "B-COURT", "I-COURT", "I-COURT", "I-COURT"),
        *("O", "O", "O", "O", "O", "B-STATUTE", "I-STATUTE"),
    ]
    served = "under the [High Court of Delhi|COURT] held that an act of [Arms Act|STATUTE]\n"
    assert out.endswith(served) == (keras.backend.backend() == "tensorflow")


def test_build_sattcaps(run_tutorial):
    out = run_tutorial(3)
    assert "Epoch 6: switching from Adam to SGD" in out
    assert re.search(r"\* +\d+\.\d%  盗窃  \(Article 264\)", out)
    assert Path("curves.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.downloads
def test_backbones_and_voting(run_tutorial):
    assert "[Leela Menon|PARTY] was fined [Rs. 250,000|AMOUNT]" in run_tutorial(4)
    assert Path("fusion.png").read_bytes().startswith(b"\x89PNG")


def test_fine_tune_a_preset(run_tutorial):
    out = run_tutorial(6)
    assert re.search(r"still finds (\d\d) of the preset's \1 entities", out)
    assert "[5 April 2022|DATE] she was fined [Rs. 7,500|AMOUNT] under [Section 138|PROV" in out
