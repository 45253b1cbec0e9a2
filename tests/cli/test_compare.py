import json
import re
from pathlib import Path

import numpy as np
import pytest

import legal_keras as lk
from legal_keras.comparison import report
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
        results.add(row, 0, found, [])
    answers = [lk.Prediction([], [lk.Charge(x, 1.0)] if x else []) for x in poor]
    theirs = lk.evaluation.score_charges(train, answers, counts)
    expected = [theirs.accuracy, theirs.macro_precision, theirs.macro_recall, theirs.macro_f1]
    [scores] = results.scores("capsule-bilstm")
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
    assert text.count("| not run |") == 4
    assert "| SAttCaps, 4 capsules | 50.0 ±" in text and "Table" not in text
    assert [x.name for x in tmp_path.glob("*.png")] == re.findall(r"\((\w+\.png)\)", text)


def test_compare_goes_on_from_the_runs_that_it_has(run):
    rows = ({"fact": x.fact, "charges": x.charges} for x in toy_cases(60))
    Path("a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    command = ["compare", *(f"--{x}=a.jsonl" for x in ("train", "dev", "test")), "--out=out"]
    command += ["--epochs=1", "--units=4", "--only=tfidf-svm"]
    assert "| TF-IDF SVM, character n-grams | 100.0 ± 0.0 |" in run(*command).out
    status, out, err = run(*command, "--only=cnn")
    assert (status, err.count("Run "), out) == (0, 1, Path("out/README.md").read_text("utf-8"))
    assert "Run 1 of 1: cnn" in err and Path("out/models.png").exists()
    status, _, err = run(*command, "--epochs=2")
    assert status == 2 and "differ in epochs" in err
