"""A run over a corpus goes on past bad inputs, and after an interruption."""

import json
import os
import shutil
import signal
from dataclasses import dataclass
from pathlib import Path

import pytest

import legal_keras as lk
from legal_keras.briefs import assembly
from legal_keras.cli.corpus import answers, documents
from legal_keras.cli.corpus.fingerprints import code_fingerprint
from legal_keras.cli.corpus.progress_file import ProgressFile
from legal_keras.errors import InputError, ServingError
from legal_keras.serving import client

from ..documents import SCAN, write_pdf
from ..samples import THEFT
from ..saved_folders import copy_of, replace_file, write_ensemble_of
from .conftest import ids_in, room_for, start, write_rows

COMMAND = ("ner", "in.jsonl", "--out", "r.jsonl")
OUT, PROGRESS = Path("r.jsonl"), Path("r.jsonl.progress")


def files():
    return sorted(os.listdir())


@pytest.fixture
def interrupted(run, model):
    """Leaves a run over 2,000 rows that has finished two batches, and returns their rows."""
    write_rows("in.jsonl", 2000)
    model.stop_at(3)
    assert run(*COMMAND).status == 130
    finished = model.rows
    model.stop_at(None)
    return finished


@pytest.mark.parametrize("others", [[], ["b.txt"]])
@pytest.mark.parametrize("to_file", [False, True])
def test_a_bad_row_is_reported_and_every_other_has_its_result(others, to_file, run, model):
    write_rows("in.jsonl", 1200, {600: None})
    Path("b.txt").write_text("Section 9")
    status, out, err = run("ner", "in.jsonl", *others, "--format=jsonl", *COMMAND[2:] * to_file)
    assert (status, err.count("\n")) == (2, 1) and "in.jsonl, line 600" in err
    assert ids_in(OUT.read_text() if to_file else out) == [
        *range(1, 600),
        *range(601, 1201),
        *others,
    ]


def test_an_unreadable_folder_is_reported_and_the_rest_go_on(run, model, monkeypatch):
    Path("empty").mkdir()
    for name in "abc":
        Path("in", name).mkdir(parents=True)
        Path("in", name, "x.txt").write_text("Section 9")

    def refusing(list_folder):  # since a folder's mode does not stop root
        def refuse(path="."):
            if str(path) == "in/b":
                raise PermissionError(13, "Permission denied", str(path))
            return list_folder(path)

        return refuse

    for name in ("listdir", "scandir"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    status, out, err = run("ner", "empty", "in", "--format=jsonl")
    assert (status, ids_in(out)) == (2, ["in/a/x.txt", "in/c/x.txt"])
    assert err == "error: empty: the folder has no documents\nerror: in/b: Permission denied\n"


def test_a_document_that_the_model_or_the_linker_refuses_spares_its_batch(run, model, monkeypatch):
    def refuse(number, batch):
        if any(x.id == 3 for x in batch):
            raise InputError("too many entities")

    link = assembly.link
    monkeypatch.setattr(assembly, "link", lambda x: 1 / 0 if x.id == 8 else link(x))
    model.before_batch = refuse
    write_rows("in.jsonl", 9)
    status, out, err = run("brief", "in.jsonl", "--format=jsonl")
    assert (status, ids_in(out)) == (2, [1, 2, 4, 5, 6, 7, 9])
    assert err == "error: 3: too many entities\nerror: 8: ZeroDivisionError: division by zero\n"


def test_a_run_that_is_killed_twice_ends_with_the_file_of_an_unbroken_one(run, model):
    write_rows("in.jsonl", 10_000, {5000: None})
    assert run(*COMMAND).status == 2
    unbroken = OUT.read_bytes()
    OUT.write_text("an earlier result")

    killed = start(*COMMAND, signal=signal.SIGKILL, at_batch=6)
    assert (killed.communicate()[1], killed.returncode) == ("", -signal.SIGKILL)
    os.truncate(PROGRESS, PROGRESS.stat().st_size - 100)  # as if in the middle of a write
    ended = start(*COMMAND, signal=signal.SIGTERM, at_batch=10)
    err = ended.communicate()[1]
    assert ended.returncode == 143
    assert f"which holds {sum(map(len, model.batches[:4])):,} results" in err
    assert f"Interrupted. Finished work is kept in {PROGRESS.resolve()}" in err
    assert (files(), OUT.read_text()) == (
        ["in.jsonl", OUT.name, PROGRESS.name],
        "an earlier result",
    )

    still_to_do, model.batches = model.batches[4 + 9 :], []
    status, _, err = run(*COMMAND)
    assert (status, model.batches) == (2, still_to_do) and "in.jsonl, line 5000" in err
    assert (files(), unbroken.count(b"\n")) == (["in.jsonl", OUT.name], 9999)
    assert OUT.read_bytes() == unbroken


@pytest.mark.parametrize("suffix", ["txt", "html", "csv", "xlsx", "json", "jsonl.gz"])
@pytest.mark.parametrize("command", ["ner", "brief"])
def test_every_format_is_resumed(command, suffix, run, model, monkeypatch):
    monkeypatch.setattr("legal_keras.saved_model.signature.MAX_REQUEST_ROWS", 4)
    write_rows("in.jsonl", 12, {2: "\ud83d Section 5\r\n\u2028जुर्माना"})
    assert run(command, "in.jsonl", f"--out=unbroken.{suffix}").status == 0
    model.stop_at(3)
    assert run(command, "in.jsonl", f"--out=r.{suffix}").status == 130
    model.stop_at(None)
    assert run(command, "in.jsonl", f"--out=r.{suffix}").status == 0
    assert model.batches == [[9, 10, 11, 12]]
    assert Path(f"r.{suffix}").read_bytes() == Path(f"unbroken.{suffix}").read_bytes()


@pytest.fixture
def press_ctrl_c(monkeypatch):
    """Makes batches small, and returns a function that stops a run after its first."""
    monkeypatch.setattr("legal_keras.saved_model.signature.MAX_REQUEST_ROWS", 4)
    stable_batches = answers.stable_batches

    def first_alone(corpus):
        yield next(stable_batches(corpus))
        raise KeyboardInterrupt

    def interrupt(run, *arguments):
        with monkeypatch.context() as patch:
            patch.setattr("legal_keras.cli.corpus.run.stable_batches", first_alone)
            assert run(*arguments).status == 130

    return interrupt


@pytest.mark.parametrize("is_served", [False, True])
@pytest.mark.parametrize("name", ["ner", "brief", "charge"])
def test_a_real_model_is_resumed(name, is_served, run, loaded_once, press_ctrl_c, request):
    command = [name, "in.jsonl"]
    if is_served:
        server = request.getfixturevalue("charge_server" if name == "charge" else "server")
        command += ["--server", server.address]
    write_rows("in.jsonl", 10, {6: None} if name == "brief" else {1: THEFT, 6: None})
    unbroken = run(*command, "--format=jsonl").out
    press_ctrl_c(run, *command, "--out", OUT)
    status, _, err = run(*command, "--out", OUT)
    assert status == 2 and "holds 4 results" in err and "in.jsonl, line 6" in err
    assert OUT.read_text("utf-8") == unbroken and len(ids_in(unbroken)) == 9


def test_another_option_starts_over(run, loaded_once, press_ctrl_c):
    write_rows("in.jsonl", 6, {1: THEFT})
    press_ctrl_c(run, "charge", *COMMAND[1:], "--top-k=1")
    assert "Starting over" in run("charge", *COMMAND[1:], "--top-k=2").err
    assert len(json.loads(OUT.read_text("utf-8").splitlines()[0])["ranking"]) == 2


def test_another_length_of_summary_starts_over(run, model, press_ctrl_c):
    write_rows("in.jsonl", 6)
    press_ctrl_c(run, "brief", *COMMAND[1:], "--summary-words=50")
    assert "Starting over" in run("brief", *COMMAND[1:], "--summary-words=2").err
    assert json.loads(OUT.read_text("utf-8").splitlines()[0])["summary"] == []


def test_an_edit_to_the_input_costs_only_the_work_near_it(run, model, monkeypatch):
    monkeypatch.setattr("legal_keras.saved_model.signature.MAX_REQUEST_ROWS", 16)
    monkeypatch.setattr(answers, "_SECTION_ROWS", 64)
    write_rows("in.jsonl", 400)
    model.stop_at(20)
    run(*COMMAND)
    saved = model.rows
    write_rows("in.jsonl", 400, {0: "A new first row.", 9: "Now under Section 999."})
    model.stop_at(None)
    assert "The input has changed" in run(*COMMAND).err
    assert model.rows < 400 - saved / 2
    assert OUT.read_text() == run("ner", "in.jsonl", "--format=jsonl").out


def test_other_weights_under_the_same_name_start_over(run, model):
    write_rows("in.jsonl", 600)
    name = f"member-{'0' * 16}"
    member = copy_of("compact", write_ensemble_of(Path("ensemble"), [name]) / name)
    model.stop_at(2)
    assert run(*COMMAND, "--model", "ensemble").status == 130
    replace_file(member, "model", b"other weights")
    model.stop_at(None)
    assert "Starting over" in run(*COMMAND, "--model", "ensemble").err
    assert model.rows == 600


def test_another_release_starts_over(interrupted, run, model, monkeypatch):
    monkeypatch.setattr(lk, "__version__", "99")
    monkeypatch.setattr("legal_keras.cli.corpus.run.code_fingerprint", code_fingerprint.__wrapped__)
    assert "Starting over" in run(*COMMAND).err
    assert model.rows == 2000


def test_a_mistaken_command_that_is_stopped_loses_nothing(interrupted, run, model):
    assert run(*COMMAND, "--model=missing").status == 2
    model.stop_at(2)
    assert "Starting over" in run("brief", *COMMAND[1:]).err
    model.stop_at(None)
    assert run(*COMMAND).status == 0
    assert model.rows == 2000 - interrupted


def test_another_served_version_starts_over(run, press_ctrl_c, server, exported):
    shutil.copytree(exported, "newer/indian_ner/2")
    write_rows("in.jsonl", 6)
    press_ctrl_c(run, *COMMAND, "--server", server.address)
    with lk.serving.Server("newer", port=0) as newer:
        assert "Starting over" in run(*COMMAND, "--server", newer.address).err


def test_other_weights_under_one_served_version_start_over(run, press_ctrl_c, server, monkeypatch):
    def other_weights(reply, arrays=client._arrays):
        outputs = arrays(reply)
        return {**outputs, "scores": outputs["scores"] - 0.001}

    write_rows("in.jsonl", 6)
    press_ctrl_c(run, *COMMAND, "--server", server.address)
    monkeypatch.setattr(client, "_arrays", other_weights)
    status, _, err = run(*COMMAND, "--server", server.address)
    assert (status, "Starting over" in err) == (0, True)


def test_a_lost_server_ends_the_run_and_blames_no_document(run, model):
    def lose_server(number, batch):
        if number == 2:
            raise ServingError("UNAVAILABLE")

    write_rows("in.jsonl", 600)
    model.before_batch = lose_server
    status, _, err = run(*COMMAND)
    assert (status, err.count("\n"), files()) == (2, 1, ["in.jsonl", PROGRESS.name])
    assert err.startswith("error: UNAVAILABLE. Finished work is kept in")


def test_a_page_of_charges_is_resumed_with_its_shading(run, loaded_once, press_ctrl_c):
    write_rows("in.jsonl", 5, {1: THEFT, 2: "", 3: " \n", 4: "\ud83d"})
    assert run("charge", "in.jsonl", "--out=unbroken.html").status == 0
    press_ctrl_c(run, "charge", "in.jsonl", "--out=r.html")
    assert "holds 4 results" in run("charge", "in.jsonl", "--out=r.html").err
    assert Path("r.html").read_bytes() == Path("unbroken.html").read_bytes()
    assert Path("r.html").read_bytes().count(b"<article>") == 5


def test_a_file_is_read_again_only_if_it_has_changed(run, model, press_ctrl_c, monkeypatch):
    Path("in").mkdir()
    for name in "abcdef":
        write_pdf(f"in/{name}.pdf", [["Under Section 1 of the Act."], *[[SCAN]] * (name == "a")])
    press_ctrl_c(run, "ner", "in", "--out", OUT)
    times = os.stat("in/b.pdf")
    write_pdf("in/b.pdf", [["Under Section 2 of the Act."]])
    os.utime("in/b.pdf", ns=(times.st_atime_ns, times.st_mtime_ns))
    read, names = documents.read_documents, []
    monkeypatch.setattr(documents, "read_documents", lambda x, **k: names.append(x) or read(x, **k))
    assert "warning: in/a.pdf" in run("ner", "in", "--out", OUT).err
    assert names == ["in/b.pdf", "in/f.pdf"]
    assert "Section 2" in OUT.read_text().splitlines()[1]


def test_a_second_run_on_the_same_output_is_refused(run, model):
    write_rows("in.jsonl", 600)
    second = []
    model.before_batch = lambda number, _: number == 2 and second.append(run(*COMMAND))
    assert run(*COMMAND).status == 0
    assert second[0].status == 2 and "another run is using it" in second[0].err
    assert ids_in(OUT.read_text()) == [*range(1, 601)]


def test_a_damaged_line_is_done_again(interrupted, run, model):
    PROGRESS.write_bytes(PROGRESS.read_bytes().replace(b"Appeal 99 is", b"Appeal 00 is"))
    assert run(*COMMAND).status == 0
    assert 1 in model.batches[0] and model.rows < 2000
    assert OUT.read_text() == run("ner", "in.jsonl", "--format=jsonl").out


def test_a_file_of_the_users_is_not_taken_for_progress(run, model):
    write_rows("in.jsonl", 1)
    PROGRESS.write_text("my notes")
    assert "a run needs this name" in run(*COMMAND).err
    assert PROGRESS.read_text() == "my notes"


def test_a_long_run_names_its_progress_file_once(run, model, monkeypatch):
    monkeypatch.setattr(answers, "_SECONDS_BEFORE_NOTICE", -1)
    write_rows("in.jsonl", 1200)
    assert run(*COMMAND).err.count(f"Finished work is kept in {PROGRESS.resolve()}") == 1


def test_a_full_disk_is_one_line_and_the_run_goes_on_later(run, model):
    write_rows("in.jsonl", 2000)
    with room_for(300_000):
        status, _, err = run(*COMMAND)
    assert (status, err.count("\n"), files()) == (2, 1, ["in.jsonl", PROGRESS.name])
    assert "File too large. Finished work is kept in" in err
    assert "Resuming" in run(*COMMAND).err
    assert OUT.read_text() == run("ner", "in.jsonl", "--format=jsonl").out


@dataclass(frozen=True)
class Verdict:
    counts: tuple


class Plain:
    def to_dict(self):
        return vars(self)


def test_a_plugins_answers_come_back_as_they_were_and_no_other_class_does(tmp_path):
    plain = Plain()
    plain.id = {"class": ["os", "system"], 1: None}
    file = ProgressFile(tmp_path / "a")
    file.put("key", [Verdict((1, 0.1 + 0.2, True)), plain])
    verdict, back = file.get("key")
    assert verdict == Verdict((1, 0.1 + 0.2, True))
    assert (type(back), back.to_dict()) == (Plain, plain.to_dict())
    with pytest.raises(TypeError, match="a set is neither"):
        file.put("key", {1})
    file.put("key", type("Popen", (Plain,), {"__module__": "subprocess"})())
    assert file.get("key") is None
    file.close()
