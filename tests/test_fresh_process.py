"""What shows only in a new Python process. Each costs seconds, so there are few."""

import pkgutil
import re
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import keras
import numpy as np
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
def test_a_model_reloads_and_goes_on_training_after_a_bare_import(tmp_path):
    tokens, x = keras.Input((None,), dtype="int32"), np.arange(9)[None]
    states = lk.layers.IDCNN(4, dilations=[1], iterations=1)(keras.layers.Embedding(9, 4)(tokens))
    model = lk.models.CRFModel(tokens, lk.layers.CRF(3)(states))
    model.compile("adam", metrics=[lk.metrics.EntityF1(["O", "B-X", "I-X"])], run_eagerly=True)
    model.train_on_batch(x, x % 3)
    model.save(tmp_path / "my_crf.keras")
    order = "legal_keras, keras" if keras.backend.backend() == "jax" else "keras, legal_keras"
    script = f"""
import numpy as np, {order}
model, x = keras.saving.load_model("my_crf.keras"), np.arange(9)[None]
tags = np.array(model(x)["tags"])
model.train_on_batch(x, tags)
print(tags.tolist(), int(model.optimizer.iterations.numpy()))
"""
    want = np.array(model(x)["tags"]).tolist()
    assert python("-c", script, cwd=tmp_path).stdout == f"{want} 2\n"


def test_the_demo_runs_the_commands_without_chatter(tmp_path):
    done = python(ROOT / "examples/demo.py", cwd=tmp_path)
    assert "[DEVIKA RAO|PETITIONER]" in done.stdout
    assert re.search(r"\* +\d+\.\d%  盗窃  \(Article 264\)", done.stdout)
    assert done.stderr == ""
    assert re.search(r"(?is)brief.*Karnataka High Court.*ANAND V. HEGDE", done.stdout)
    assert 'title="DEVIKA RAO">' in (tmp_path / "demo.html").read_text(encoding="utf-8")
