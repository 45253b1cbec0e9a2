"""What shows only in a new Python process. Each costs seconds, so there are few."""

import pkgutil
import re
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import keras
import pytest

import legal_keras as lk

from .samples import ROOT


def python(*arguments, cwd):
    done = subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done


def test_help_data_and_scores_need_no_tensorflow(tmp_path):
    script = """
import contextlib, sys
import legal_keras as lk
from legal_keras.cli import main
lk.data, lk.evaluation, lk.views, lk.Document
for arguments in ("--help", "train --help", "models", "serve --help", "ner missing.txt"):
    with contextlib.suppress(SystemExit):
        main(arguments.split())
print("imported:", sorted({"keras", "tensorflow", "jax"} & set(sys.modules)))
"""
    assert python("-c", script, cwd=tmp_path).stdout.endswith("imported: []\n")


REGISTERED = "sorted(name for name in keras.saving.get_custom_objects() if '>' in name)"


@pytest.mark.every_backend
@pytest.mark.parametrize("first", ["legal_keras", "legal_keras.layers", "legal_keras.ops.packing"])
def test_any_first_import_registers_every_class_and_jax_needs_no_tensorflow(first, tmp_path):
    for module in pkgutil.walk_packages(lk.__path__, "legal_keras."):
        if "@keras.saving.register" in Path(find_spec(module.name).origin).read_text("utf-8"):
            import_module(module.name)
    ours = [name for name in eval(REGISTERED) if name.startswith(("legal_keras>", "Addons>"))]
    script = f"""
import sys, {first}, keras
legal_keras.layers.CRF, legal_keras.models.compact, legal_keras.callbacks.AdamToSGD
print({REGISTERED}, "tensorflow" in sys.modules)
"""
    on_tensorflow = keras.backend.backend() == "tensorflow"
    assert python("-c", script, cwd=tmp_path).stdout == f"{ours} {on_tensorflow}\n"


@pytest.mark.every_backend
def test_the_crf_tutorial_and_its_model_in_another_process(tmp_path):
    out = python(ROOT / "examples/02_your_own_crf.py", cwd=tmp_path).stdout
    assert re.findall(r"(?m)^\w+ +([BIO]\S*) +\d\.\d\d$", out) == [
        *("O", "O", "B-COURT", "I-COURT", "I-COURT", "I-COURT"),
        *("O", "O", "O", "O", "O", "B-STATUTE", "I-STATUTE"),
    ]
    order = "legal_keras, keras" if keras.backend.backend() == "jax" else "keras, legal_keras"
    script = f"""
import numpy as np, {order}
model, x = keras.saving.load_model("my_crf.keras"), np.arange(20)[None]
tags, steps = model.predict(x, verbose=0)["tags"], int(model.optimizer.iterations.numpy())
model.fit(x, tags, verbose=0)
print(tags.tolist(), steps > 0, int(model.optimizer.iterations.numpy()) - steps)
"""
    want = keras.saving.load_model(tmp_path / "my_crf.keras")(keras.ops.arange(20)[None])["tags"]
    want = keras.ops.convert_to_numpy(want).tolist()
    assert python("-c", script, cwd=tmp_path).stdout == f"{want} True 1\n"


def test_the_serving_tutorial(tmp_path):
    out = python(ROOT / "examples/01_tag_and_serve.py", cwd=tmp_path).stdout
    listed = re.findall(r"(?m)^[A-Z_]+ +\d+%", out)
    assert out.endswith(f"found {len(listed)} entities\n")
    assert (
        (tmp_path / "judgment.html").read_text(encoding="utf-8").count("<mark") == len(listed) > 9
    )


def test_the_sattcaps_tutorial(tmp_path):
    out = python(ROOT / "examples/03_build_sattcaps.py", cwd=tmp_path).stdout
    assert "Epoch 6: switching from Adam to SGD" in out
    assert re.search(r"\* +\d+\.\d%  盗窃  \(Article 264\)", out)
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_the_fine_tuning_tutorial(tmp_path):
    out = python(ROOT / "examples/06_fine_tune_a_preset.py", cwd=tmp_path).stdout
    assert re.search(r"still finds (\d\d) of the preset's \1 entities", out)
    assert "[5 April 2022|DATE] she was fined [Rs. 7,500|AMOUNT] under [Section 138|PROV" in out


def test_the_demo_runs_the_commands_without_chatter(tmp_path):
    done = python(ROOT / "examples/demo.py", cwd=tmp_path)
    assert "[DEVIKA RAO|PETITIONER]" in done.stdout
    assert re.search(r"\* +\d+\.\d%  盗窃  \(Article 264\)", done.stdout)
    assert done.stderr == ""
    assert re.search(r"(?is)brief.*court\W+HIGH COURT OF KARNATAKA.*ANAND V. HEGDE", done.stdout)
    assert 'title="DEVIKA RAO">' in (tmp_path / "demo.html").read_text(encoding="utf-8")


@pytest.mark.downloads
def test_the_backbone_tutorial(tmp_path):
    out = python(ROOT / "examples/04_backbones_and_voting.py", cwd=tmp_path).stdout
    assert "[Leela Menon|PARTY] was fined [Rs. 250,000|AMOUNT]" in out
    assert (tmp_path / "fusion.png").read_bytes().startswith(b"\x89PNG")
