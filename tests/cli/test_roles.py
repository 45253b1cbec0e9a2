"""The commands on a tiny role model, from `train` to a server."""

import csv
import json
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import lxml.html
import pytest
from python_calamine import CalamineWorkbook

from legal_keras import presets
from legal_keras.data import read_roles

from ..role_samples import toy_judgments, write_judgments

JUDGMENTS = toy_judgments(3, seed=1)
SENTENCES = [(x.text[y.start : y.end], y.label) for x in JUDGMENTS for y in x.sentences]


@pytest.fixture
def roles(run, role_folder, toy_role_tagger, monkeypatch):
    """Runs `roles` on some judgments, with the model that is already open."""
    monkeypatch.setattr(presets, "load", lambda name: toy_role_tagger)
    write_judgments(Path("in.jsonl"), JUDGMENTS)
    return lambda *arguments: run("roles", "in.jsonl", "--model", role_folder, *arguments)


def test_a_trained_model_is_evaluated_on_its_own_output_and_on_the_truth(run, roles, role_folder):
    history = json.loads((role_folder / "history.json").read_text())
    assert max(epoch["dev_f1"] for epoch in history) == 1
    assert roles("--out=out.jsonl").status == 0
    report = json.loads(run("evaluate", role_folder, "out.jsonl", "--format=json").out)
    assert (report["weighted_f1"], report["support"]) == (1, len(SENTENCES))

    first = JUDGMENTS[0].sentences[0]
    wrong = replace(
        JUDGMENTS[0], sentences=[first, replace(JUDGMENTS[0].sentences[-1], label="FAC")]
    )
    table = run("evaluate", role_folder, write_judgments(Path("wrong.jsonl"), [wrong])).out
    assert "accuracy 50.0, on 2 sentences" in table


def test_json_lines_hold_the_sentences_with_scores(roles):
    rows = [json.loads(line) for line in roles("--format=jsonl").out.splitlines()]
    scores = [sentence.pop("score") for row in rows for sentence in row["sentences"]]
    assert rows == [x.to_dict() for x in JUDGMENTS]
    assert all(1 / 3 < score <= 1 for score in scores)


def test_the_text_and_the_page_show_every_sentence(roles):
    assert roles("--out=a.html").status == 0
    page = lxml.html.parse("a.html").getroot().text_content()
    for shown in (roles("--format=text").out, page):
        for text, label in SENTENCES:
            assert shown.count(text) >= SENTENCES.count((text, label))


def test_the_tables_have_a_row_for_each_sentence(roles):
    assert roles("--out=a.csv").status == roles("--out=a.xlsx").status == 0
    lines = Path("a.csv").read_text("utf-8-sig").splitlines()
    sheet = CalamineWorkbook.from_path("a.xlsx").get_sheet_by_index(0).to_python()
    for header, *rows in (csv.reader(lines), sheet):
        text, label = header.index("text"), header.index("label")
        assert [(row[text], row[label]) for row in rows] == SENTENCES


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_an_interrupted_run_goes_on_to_the_same_file(name, roles, toy_role_tagger, monkeypatch):
    write_judgments(Path("in.jsonl"), toy_judgments(1200))
    assert roles(f"--out=whole-{name}").status == 0
    sizes = []

    def predict(documents):
        sizes.append(len(documents))
        if len(sizes) == 3:
            raise KeyboardInterrupt
        return toy_role_tagger.predict(documents)

    monkeypatch.setattr(presets, "load", lambda name: SimpleNamespace(predict=predict))
    assert roles(f"--out={name}").status == 130
    assert roles(f"--out={name}").status == 0
    assert sum(sizes[3:]) < 1200
    assert Path(name).read_bytes() == Path(f"whole-{name}").read_bytes()


def test_a_server_gives_the_local_answers(run, roles, role_server):
    assert roles("--out=local.jsonl").status == 0
    served = ("--model=toy_roles", "--server", role_server.address, "--out=served.jsonl")
    assert run("roles", "in.jsonl", *served).status == 0
    assert read_roles("served.jsonl") == read_roles("local.jsonl") == JUDGMENTS


def test_a_model_of_the_other_task_is_an_error(run, role_folder, role_server, server):
    Path("a.txt").write_text("We allow this appeal.")
    served_roles = ("--model=toy_roles", "--server", role_server.address)
    for command, model, advice in [
        ("ner", ("--model", role_folder), "roles, not entities; use `legal-keras roles`"),
        ("ner", served_roles, "roles, not entities; use `legal-keras roles`"),
        ("brief", served_roles, "roles, not entities"),
        ("roles", ("--model=indian_ner", "--server", server.address), "entities, not roles"),
    ]:
        status, out, err = run(command, "a.txt", *model)
        assert (status, out, err.count("\n")) == (2, "", 1)
        assert f"this model predicts {advice}" in err


def test_fine_tuning_adds_a_label_and_reports_the_agreement(run, role_folder):
    def with_costs(document):
        marked = [
            replace(x, label="COSTS") if "costs" in document.text[x.start : x.end] else x
            for x in document.sentences
        ]
        return replace(document, sentences=marked)

    data = write_judgments(Path("costs.jsonl"), map(with_costs, toy_judgments(8)))
    status, out, err = run(
        "train", role_folder, "--train", data, "--dev", data, "--out=tuned", "--epochs=1"
    )
    assert status == 0 and "New labels: COSTS" in err
    assert "Weighted F1" in out and "sentences with no new label" in out
    assert json.loads(Path("tuned/manifest.json").read_text())["labels"][-1] == "COSTS"
