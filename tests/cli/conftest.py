import io
import json
import os
import resource
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest

from legal_keras import presets
from legal_keras.cli import main

from ..samples import ROOT
from .stand_in import RoleStandIn, StandIn


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Runs a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments, stdin=b""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Result(stopped.value.code, *capsys.readouterr())

    return run_command


@pytest.fixture
def loaded_once(request, monkeypatch):
    """Spares a command the seconds that it takes to open and trace a preset, unless it trains."""
    load, fixtures = presets.load, {"indian_ner": "preset", "chinese_charges": "charge_preset"}
    shared = {presets.locate(name): request.getfixturevalue(x) for name, x in fixtures.items()}
    monkeypatch.setattr(presets, "load", lambda name: shared.get(name) or load(name))


@pytest.fixture
def model(monkeypatch):
    """Gives `ner` and `brief` a stand-in for whichever local model they name."""
    stand_in = StandIn()
    monkeypatch.setattr("legal_keras.cli.corpus.run.load_model", lambda name: stand_in)
    monkeypatch.setattr("legal_keras.briefs._load_preset", lambda name: RoleStandIn())
    return stand_in


def write_rows(name, count, changes=None):
    """Writes invented rows with the ids 1 to `count`. `changes` replaces or adds some texts."""
    texts = {n: f"Appeal {n} is under Section {n % 500}." for n in range(1, count + 1)}
    rows = ({"id": n, "text": text} for n, text in sorted((texts | (changes or {})).items()))
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


def ids_in(json_lines):
    return [json.loads(line)["id"] for line in json_lines.splitlines()]


def start(*arguments, signal=0, at_batch=0, **options):
    """Starts a command with the stand-in, in a process of its own."""
    command = [sys.executable, "-m", "tests.cli.stand_in", int(signal), at_batch, *arguments]
    path = os.pathsep.join([str(ROOT), os.environ["PYTHONPATH"]])
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONUNBUFFERED"}
    return subprocess.Popen(
        [*map(str, command)],
        env=environment | {"PYTHONPATH": path},
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


@contextmanager
def room_for(size):
    """Makes a write fail beyond `size` bytes of any file, as a full disk does."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
