import io
from typing import NamedTuple

import pytest

from legal_keras import presets
from legal_keras.cli import main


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
