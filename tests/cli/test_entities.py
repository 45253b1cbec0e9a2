import json
import re
from pathlib import Path

import pytest

import legal_keras as lk
from legal_keras.data.records import filter_entities

from ..samples import JUDGMENT_FILE, SENTENCE, found, spans, toy_documents

pytestmark = pytest.mark.usefixtures("loaded_once")


def write_documents(name, documents):
    Path(name).write_text("".join(json.dumps(d.to_dict()) + "\n" for d in documents))


def test_text_from_standard_input(run):
    status, out, err = run("ner", "-", stdin=SENTENCE.encode())
    assert (status, err) == (0, "")
    assert "under [Section 302|PROVISION] of the [Indian Penal Code|STATUTE]." in out


def test_json_lines_are_in_order_and_are_training_input(run, preset):
    Path("empty.txt").touch()
    Path("lone.jsonl").write_text('{"id": 7, "text": "\\ud83d"}')
    assert run("ner", JUDGMENT_FILE, "empty.txt", "lone.jsonl", "--out", "a/b.jsonl") == (0, "", "")
    judgment, empty, lone = lk.data.read_entities("a/b.jsonl")
    assert spans(judgment) == spans(preset.predict([judgment.text])[0]) != []
    assert (empty, lone.id, lone.text) == (lk.Document("", [], "empty.txt"), 7, "\ud83d")
    report = json.loads(run("evaluate", "indian_ner", "a/b.jsonl", "--format", "json").out)
    assert report["overall"]["f1"] == 1


def test_a_server_gives_the_same_page(run, server):
    local = run("ner", JUDGMENT_FILE, "--format", "html")
    assert "<mark" in local.out
    assert run("ner", JUDGMENT_FILE, "--format", "html", "--server", server.address) == local


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("ner missing.txt", "missing.txt: no such file"),
        ("ner binary.txt --out page.html", "binary.txt: a binary file"),
        ("ner good.txt --out good.txt", "good.txt: this is an input too"),
        ("ner good.txt --model nothing", "nothing: neither a saved folder nor a preset"),
        ("ner good.txt --model damaged", "manifest.json: a damaged manifest"),
        ("evaluate indian_ner missing.jsonl", "missing.jsonl: No such file"),
        ("evaluate indian_ner good.txt", "good.txt, line 1: expected JSON"),
        ("export damaged", "a damaged manifest"),
        ("serve missing --port 0", "missing: no such folder"),
        ("train huge --train toy.jsonl --dev toy.jsonl --out m", "huge: neither a saved folder"),
        ("train compact --train toy.jsonl --dev toy.jsonl --out good.txt", "this is a file"),
        ("train indian_ner_large --train a --dev a --out m", "members: indian_ner_roberta_lora, "),
        ("train compact --train a --dev a --out m --tensorboard good.txt", "needs a folder"),
        ("train compact --train toy.jsonl --dev toy.jsonl --out m --frozen", "is for albert-"),
        ("train albert-idcnn --train toy.jsonl --dev toy.jsonl --out m --lora-layers 2", "-rank;"),
        ("train compact --train toy.jsonl --dev toy.jsonl --out m --cache c", "use with --frozen"),
        ("train tfidf-svm --train toy.jsonl --dev toy.jsonl --out m --units 4", "except tfidf"),
        ("train albert-idcnn --train toy.jsonl --dev toy.jsonl --out m --layers last", "3,6,9,12"),
    ],
)
def test_a_bad_input_exits_2_with_one_line_and_writes_nothing(arguments, message, run):
    Path("good.txt").write_text(SENTENCE)
    Path("binary.txt").write_bytes(bytes(range(256)))
    Path("damaged").mkdir()
    Path("damaged/manifest.json").write_text("{")
    write_documents("toy.jsonl", toy_documents(3))
    before = sorted(Path().rglob("*"))
    status, out, err = run(*arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert sorted(Path().rglob("*")) == before


def test_fine_tuning_learns_a_new_label_and_keeps_those_that_are_never_marked(run):
    write_documents("train.jsonl", filter_entities(toy_documents(60), ["AMOUNT"]))
    write_documents("dev.jsonl", filter_entities(toy_documents(10, seed=1), ["AMOUNT"]))
    command = "train indian_ner --train train.jsonl --dev dev.jsonl --out mine --epochs 6"
    status, out, err = run(*command.split())
    assert status == 0
    assert "New labels: AMOUNT" in err
    assert "Epoch 6/6" in err
    assert re.search(r"\| Overall \| +100.0 \| +100.0 ", out)
    assert "Agreement with indian_ner on dev.jsonl: F1 100.0 on the old labels" in out
    assert not list(Path("mine").glob("*.zip"))
    texts = ["The Patna High Court awarded Rs 321 as costs.", SENTENCE]
    new, old = lk.load("mine").predict(texts)
    assert found(new) == [("COURT", "Patna High Court"), ("AMOUNT", "Rs 321")]
    assert ("PROVISION", "Section 302") in found(old)


def test_training_a_head_leaves_the_model_alone_in_its_folder(run, tiny):
    write_documents("toy.jsonl", toy_documents(10))
    command = "train albert-idcnn --train toy.jsonl --dev toy.jsonl --out mine --epochs 1 --frozen"
    status, out, err = run(*command.split(), "--layers", "1, 3", "--backbone", tiny("bert"))
    assert status == 0
    assert "Running the backbone" in err
    assert "| AMOUNT" in out
    names = sorted(path.name.split("-")[0] for path in Path("mine").iterdir())
    assert names == ["README.md", "details", "history.json", "manifest.json", "model", "vocabulary"]
    head = lk.load("mine", allow=[tiny("bert")]).model
    assert {"layer_01", "layer_02", "layer_03"} - set(head.input) == {"layer_02"}


def test_models_lists_what_can_be_loaded_and_trained(run):
    listed = {line.split()[0] for line in run("models").out.splitlines()}
    assert listed >= {"compact", "roberta-idcnn", "sattcaps", "tfidf-svm"}
    assert listed >= {"indian_ner", "chinese_charges"}


def test_models_gives_an_ensemble_the_size_of_its_members(run):
    sizes = dict(re.findall(r"(indian_ner_\w+) .*\((.*) MiB\)", run("models").out))
    whole = float(sizes.pop("indian_ner_ensemble"))
    adapters = float(sizes.pop("indian_ner_roberta_lora"))
    assert adapters <= 10
    default = lk.presets.mebibytes("indian_ner")
    assert float(sizes.pop("indian_ner_large")) == pytest.approx(adapters + default, abs=0.15)
    assert len(sizes) == 4
    assert whole == pytest.approx(sum(map(float, sizes.values())), abs=0.25)
