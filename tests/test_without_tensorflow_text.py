"""tensorflow-text has no wheel for Windows, so all but the backbones must work without it."""

import tensorflow as tf
import tensorflow_text as tf_text

from .samples import ROOT
from .test_fresh_process import python

SCRIPT = """
import importlib, pathlib, pkgutil, sys
sys.modules["tensorflow_text"] = None  # so that importing it fails

import pytest
import legal_keras as lk
from legal_keras.backbones.backbone import Backbone
from legal_keras.saved_model.session import SessionModel
from tests.samples import CASE, toy_cases

folder = pathlib.Path(sys.argv[1])
for package in ("backbones", "tasks", "text", "training"):
    path = importlib.import_module(f"legal_keras.{package}").__path__
    for module in pkgutil.walk_packages(path, f"legal_keras.{package}."):
        importlib.import_module(module.name)

assert lk.brief(pathlib.Path("examples/judgment.txt").read_text())["summary"]
assert lk.load("chinese_charges").predict([CASE])[0].charges

cases = toy_cases(40)
predictor = lk.ChargePredictor.create("tfidf-svm", cases)
predictor.fit(cases, cases, verbose=0)
predictor.export(folder / "trained")
with lk.serving.Server(folder, port=0) as server:
    [served] = lk.serving.Client(server.address, "trained").predict([cases[0].fact])
assert {charge.name for charge in served.charges} == set(cases[0].charges), served

with pytest.raises(lk.errors.ModelError, match="backbone needs .* install tensorflow-text"):
    Backbone.open("tests/fixtures/format_1/backbones/tiny-albert", frozen=True)

del sys.modules["tensorflow_text"]  # now the server must load the kernels itself
assert SessionModel(folder / "words/1").run("serving_default", {"text": ["a b"]})["count"] == [2]
"""


def test_only_backbones_and_exports_with_its_ops_need_tensorflow_text(tmp_path):
    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
    def count_words(text):
        return {"count": tf_text.regex_split(text, " ").row_lengths()}

    tf.saved_model.save(tf.Module(), tmp_path / "words/1", signatures=count_words)
    run = python("-c", SCRIPT, tmp_path, cwd=ROOT)
    assert "does not load: its op RegexSplitWithOffsets needs tensorflow-text" in run.stderr
