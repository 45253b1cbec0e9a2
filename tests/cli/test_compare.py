import inspect
import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import legal_keras as lk
from legal_keras.cli.compare import compare
from legal_keras.comparison import plan, report
from legal_keras.comparison.plan import ROWS
from legal_keras.comparison.results import Budget, Results

from ..samples import toy_cases

BUDGET = Budget(6, 8, 100, segmented=False, has_vectors=False)


def test_scores_are_those_of_evaluate_and_claims_follow_the_intervals(tmp_path):
    rng, labels = np.random.default_rng(0), [*"abcdef"]
    counts = dict(zip(labels, (3, 9, 20, 50, 150, 200), strict=True))
    train = [lk.Case("", [x]) for x, count in counts.items() for _ in range(count)]
    results, true = Results(tmp_path, BUDGET, train, train, train), [x.charges[0] for x in train]

    def guesses(share):
        return [x if rng.random() < share else rng.choice([*labels, None]) for x in true]

    good, poor = guesses(0.9), guesses(0.3)
    rows = {
        "sattcaps": good,
        "capsule-bilstm": poor,
        "focal-adam": good,
        "cross-entropy-adam": true,
    }
    for row, found in rows.items():
        results.add(row, 0, found, [{"epoch": 1, "dev_accuracy": 0.5}])
    answers = [lk.Prediction([], [lk.Charge(x, 1.0)] if x else []) for x in poor]
    theirs = lk.evaluation.score_charges(train, answers, counts)
    expected = [theirs.accuracy, theirs.macro_precision, theirs.macro_recall, theirs.macro_f1]
    [scores] = results.scores("capsule-bilstm").values()
    np.testing.assert_allclose(scores[0] / 100, [*expected, *theirs.bands.values()])
    binomial = np.sqrt(theirs.accuracy * (1 - theirs.accuracy) / len(train))
    assert scores[1:, 0].std() / 100 == pytest.approx(binomial, rel=0.1)
    text = report.write(results)
    verdicts = [x.split()[-2] for x in text.splitlines() if "| F1 | +" in x or "| F1 | -" in x]
    assert verdicts == ["holds", "fails", "open"]
    assert "2, 2 and 2 charges, and 12, 70 and 350 test cases" in text


def test_a_partial_report_names_what_is_not_run_and_has_no_empty_part(tmp_path):
    cases = [lk.Case("", [x]) for x in "ab"]
    results = Results(tmp_path, BUDGET, cases, cases, cases)
    results.add("num_capsules-4", 0, ["a", "a"], [])
    text = report.write(results)
    [missing] = [line for line in text.splitlines() if line.startswith("**Not run")]
    assert set(re.findall("`(.*?)`", missing)) == set(ROWS) - {"num_capsules-4"}
    assert text.count("| not run |") == 5
    assert "| SAttCaps, 4 capsules | 50.0 ±" in text and "Table" not in text
    assert [x.name for x in tmp_path.glob("*.png")] == re.findall(r"\((\w+\.png)\)", text)


def test_by_default_the_rows_behind_the_claims_get_three_seeds():
    defaults = inspect.signature(compare).parameters
    runs = plan.runs(defaults["seeds"].default, defaults["claim_seeds"].default, None)
    repeated = {row: n for row, n in Counter(row for row, _ in runs).items() if n > 1}
    claimed = ["sattcaps", "focal-adam", "cross-entropy-adam", "capsule-bilstm", "secaps"]
    assert repeated == dict.fromkeys(claimed, 3)


def test_the_finishes_are_compared_seed_by_seed_and_at_the_last_epoch_too(tmp_path):
    true = [*"ab"] * 100
    cases = [lk.Case("", [x]) for x in true]
    results = Results(tmp_path, BUDGET, cases, cases, cases)

    def answers(wrong):
        return [{"a": "b", "b": "a"}[x] for x in true[:wrong]] + true[wrong:]

    def history(*scores):
        return [{"epoch": n, "dev_accuracy": x} for n, x in enumerate(scores, start=1)]

    # Dev chooses an epoch before the branch, and the seeds differ by more than the finishes do.
    for seed, wrong in enumerate([0, 60]):
        results.add("sattcaps", seed, true, history(0.5, 0.9, 0.8), answers(wrong))
        results.add("focal-adam", seed, true, history(0.5, 0.9, 0.7), answers(wrong + 20))
    lines = report.write(results).splitlines()
    at_best, at_last = (x for x in lines if x.startswith("| The SGD finish helps"))
    assert "| +0.0 ± 0.0 |" in at_best and at_best.endswith("| open |")
    assert "| +10.0 ± " in at_last and at_last.endswith("| holds |")
    assert "| 1 | 2 | 90.00 (epoch 2) | 90.00 (epoch 2) | 80.00 | 70.00 |" in lines


def test_compare_goes_on_from_the_runs_that_it_has(run):
    rows = ({"fact": x.fact, "charges": x.charges} for x in toy_cases(60))
    Path("a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    command = ["compare", *(f"--{x}=a.jsonl" for x in ("train", "dev", "test")), "--out=out"]
    command += ["--epochs=3", "--units=4", "--claim-seeds=1", "--only=tfidf-svm"]
    assert "| TF-IDF SVM, character n-grams | 100.0 ± 0.0 |" in run(*command).out
    status, out, err = run(*command, "--only=focal-adam")
    assert (status, err.count("Run "), out) == (0, 1, Path("out/README.md").read_text("utf-8"))
    assert "Run 1 of 1: focal-adam" in err and Path("out/models.png").exists()
    # The Adam row trains the SGD row first, and goes on from its checkpoint before the switch.
    assert re.findall(r"Epoch (\d)/3", err) == ["1", "2", "3", "3"]
    assert err.count("to SGD") == 1 and err.index("to SGD") < err.index("Resuming after epoch 2")
    sgd, adam = (json.loads(Path(f"out/runs/{x}.0.json").read_bytes()) for x in plan.FINISHES)
    assert sgd["history"][:2] == adam["history"][:2] and sgd["history"][2] != adam["history"][2]
    assert len(sgd["at_last_epoch"]) == len(adam["at_last_epoch"]) == len(sgd["first_charges"])
    assert not list(Path("out").glob("*.zip"))
    status, _, err = run(*command, "--epochs=2")
    assert status == 2 and "differ in epochs" in err
