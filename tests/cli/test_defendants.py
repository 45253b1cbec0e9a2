"""`legal-keras charge` with defendants' names. The cases are invented."""

import json
from pathlib import Path
from unittest.mock import Mock

import pytest

from legal_keras.cli.corpus import run as corpus_run

pytestmark = pytest.mark.usefixtures("loaded_once")

FACTS = "被告人某甲窃取他人手机一部。被告人某乙明知是赃物而予以收购。"


def write_rows(*defendants):
    rows = ({"id": n, "fact": FACTS, "defendants": x} for n, x in enumerate(defendants))
    Path("in.jsonl").write_text("\n".join(map(json.dumps, rows)))


def names_in(json_lines):
    return [[x["name"] for x in json.loads(row)["defendants"]] for row in json_lines.splitlines()]


@pytest.mark.parametrize("served", [False, True], ids=["local", "served"])
def test_files_name_their_defendants_and_a_bad_row_spares_the_rest(served, run, charge_server):
    write_rows(["某乙", "某甲"], [7], [{"name": "某乙"}])
    Path("in.csv").write_text(f"案情,被告人\n{FACTS},某乙、某丙\n", encoding="utf-8")
    server = ["--server", charge_server.address] * served
    status, out, err = run("charge", "in.jsonl", "in.csv", "--format=jsonl", *server)
    assert names_in(out) == [["某乙", "某甲"], ["某乙"], ["某乙", "某丙"]]
    assert (status, err) == (2, "error: 1: expected a defendant's name, as a string; got 7\n")


def test_the_flag_names_the_defendants_of_one_case(run):
    flags = ["--defendant", "某乙", "--defendant", "某甲、某丙", "--format=jsonl"]
    out = run("charge", "-", *flags, stdin=FACTS.encode()).out
    assert names_in(out) == [["某乙", "某甲", "某丙"]]
    write_rows(None, None)
    status, out, err = run("charge", "in.jsonl", *flags)
    assert (status, out) == (2, "") and "--defendant is for one case" in err


def test_a_resumed_run_reuses_an_answer_only_for_the_same_names(run, monkeypatch):
    def interrupted_before_writing(*arguments):
        with monkeypatch.context() as patch:
            patch.setattr(corpus_run, "open_output", Mock(side_effect=KeyboardInterrupt))
            assert run(*arguments).status == 130

    command = ("charge", "in.jsonl", "--out", "r.jsonl")
    for names, is_reused in ((["某乙", "某甲"], True), (["某甲"], False)):
        write_rows(["某乙", "某甲"])
        interrupted_before_writing(*command)
        if not is_reused:
            write_rows(names)
        status, _, err = run(*command)
        assert (status, "Resuming" in err, "not used" not in err) == (0, True, is_reused)
        assert names_in(Path("r.jsonl").read_text(encoding="utf-8")) == [names]
