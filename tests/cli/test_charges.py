import json
import re
from pathlib import Path

import pytest

import legal_keras as lk

from ..samples import CASE_FILE, THEFT, names, toy_cases

pytestmark = pytest.mark.usefixtures("loaded_once")


def write_csv(name, cases):
    rows = "".join(f"{case.fact},{';'.join(case.charges)}\n" for case in cases)
    Path(name).write_text(f"fact,charge\n{rows}", encoding="gbk")


@pytest.mark.filterwarnings("always:.* read as")
def test_text_from_standard_input_in_gbk(run):
    status, out, err = run("charge", "-", "--top-k", 2, stdin=THEFT.encode("gbk"))
    assert (status, err) == (0, "warning: -: read as GB18030; if that is wrong, use --encoding\n")
    _, first, second, defendant = out.strip().splitlines()
    assert defendant == "Defendant: 某甲"
    assert (first[0], first.split("%")[1], second[0]) == ("*", "  盗窃  (Article 264)", " ")


def test_json_lines(run):
    Path("a.jsonl").write_text(json.dumps({"fact": THEFT}))
    Path("empty.txt").touch()
    out = run("charge", "a.jsonl", "empty.txt", "--format", "jsonl").out
    theft, empty = map(json.loads, out.splitlines())
    score = pytest.approx(0.9, abs=0.1)
    assert theft["charges"] == [
        {"name": "盗窃", "score": score, "articles": ["264"], "current_name": None}
    ]
    assert (theft["id"], len(theft["ranking"])) == ("a.jsonl:1", 5)
    nothing = {"charges": [], "ranking": [], "defendants": [], "verdict": None}
    assert empty == {"id": "empty.txt", "reason": "no_text"} | nothing


def test_a_local_page_is_shaded_and_a_served_one_is_not(run, charge_server):
    local = run("charge", CASE_FILE, "--format", "html").out
    served = run("charge", CASE_FILE, "--format", "html", "--server", charge_server.address).out
    assert "The phrases that point to the charge" in local
    assert "<span" not in served
    assert "容留他人吸毒" in served


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("charge long.txt", "long.txt: 200,001 characters is over the limit of 200,000"),
        ("charge good.txt --model indian_ner", "not charges; use `legal-keras ner`"),
        ("ner good.txt --model chinese_charges", "not entities; use `legal-keras charge`"),
        ("ner good.txt --model chinese_charges --server {}", "use `legal-keras charge`"),
        ("evaluate chinese_charges good.txt", "good.txt: expected CAIL2018's JSON"),
        ("train compact --train a --dev a --out m --ngrams", "is for all models for charges"),
        ("train chinese_charges --train a --dev a --out m --segmented", "are fixed; leave out"),
    ],
)
def test_a_bad_input_exits_2_with_one_line(arguments, message, run, charge_server):
    Path("good.txt").write_text(THEFT, encoding="utf-8")
    Path("long.txt").write_text("a" * 200_001)
    status, out, err = run(*arguments.format(charge_server.address).split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_train_and_evaluate_on_a_csv(run):
    write_csv("train.csv", toy_cases(60))
    write_csv("dev.csv", toy_cases(20, seed=1))
    command = "train sattcaps --train train.csv --dev dev.csv --out mine --epochs 4 --ngrams"
    status, out, err = run(*command.split(), "--optimizer=adam-sgd")
    assert status == 0
    assert "Epoch 4: switching from Adam to SGD" in err
    assert "Macro F1" in out
    report = json.loads(run("evaluate", "mine", "dev.csv", "--format", "json").out)
    assert (report["accuracy"], report["multiple_cases"]) == (1, 2)


def test_fine_tuning_learns_a_new_charge_and_keeps_the_old(run):
    new = [lk.Case(f"被告人某甲在选举中撕毁{n}张选票，砸坏票箱。", ["破坏选举"]) for n in range(40)]
    write_csv("train.csv", toy_cases(40) + new[:30])
    write_csv("dev.csv", toy_cases(10, seed=1) + new[30:])
    command = "train chinese_charges --train train.csv --dev dev.csv --out mine --epochs 4"
    status, out, err = run(*command.split())
    assert status == 0
    assert "New labels: 破坏选举" in err
    assert re.search(r"Agreement with chinese_charges on dev.csv: .* of the 10 cases", out)
    answers = lk.load("mine").predict(["被告人某乙在选举时撕毁选票。", THEFT])
    assert [names(answer.charges) for answer in answers] == [["破坏选举"], ["盗窃"]]
