"""`train` on two processes on loopback, beside one. Each start of JAX takes long."""

import json
import os
import socket
import subprocess
import sys

import numpy as np
import pytest

import legal_keras as lk

from ..conftest import JAX_XLA_FLAGS
from ..samples import toy_cases, toy_documents

STILL = {"dropout": 0.0, "word_dropout": 0.0, "units": 4}


def tagger():
    documents = toy_documents(45)  # in batches of 5
    return lk.EntityTagger.create("compact", documents, width=8, **STILL), [
        x.to_dict() for x in documents
    ]


def predictor():
    cases = toy_cases(43)  # in batches of 8, and one of 3
    rows = [{"fact": x.fact, "charges": x.charges} for x in cases]
    return lk.ChargePredictor.create("sattcaps", cases, word_dim=8, **STILL), rows


@pytest.mark.parametrize("make", [tagger, predictor])
def test_they_reach_the_weights_of_one_and_the_result_exports(make, tmp_path):
    model, rows = make()
    model.save(tmp_path / "start")
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        team = [f"--coordinator=127.0.0.1:{probe.getsockname()[1]}", "--processes=2", "--out=two"]
    command = [sys.executable, "-m", "legal_keras", "train", "./start", "--train=a.jsonl"]
    command += ["--dev=a.jsonl", "--epochs=2", "--no-augment"]
    environment = os.environ | {"KERAS_BACKEND": "jax", "XLA_FLAGS": JAX_XLA_FLAGS}
    processes = [
        subprocess.Popen([*command, *flags], cwd=tmp_path, env=environment)
        for flags in (["--out=one"], team, [*team, "--process-id=1"])
    ]
    try:
        assert [process.wait(900) for process in processes] == [0, 0, 0]
    finally:
        for process in processes:
            process.kill()
    one, two = (lk.load(tmp_path / name) for name in ("one", "two"))
    start, alone, shared = (
        np.concatenate([*map(np.ravel, x.model.get_weights())]) for x in (model, one, two)
    )
    assert np.linalg.norm(shared - alone) < 1e-3 * np.linalg.norm(alone - start)
    assert two.export(tmp_path / "served").name == "1"
