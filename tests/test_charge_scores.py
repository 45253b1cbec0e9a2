import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score, precision_recall_fscore_support
from sklearn.preprocessing import MultiLabelBinarizer

from legal_keras import Case, Charge, Prediction
from legal_keras.evaluation import score_charges

LABELS = st.sampled_from("abcde")


def guess(names, score=0.9):
    charges = [Charge(name, score) for name in names]
    return Prediction(charges, charges)


@given(st.lists(st.tuples(LABELS, LABELS), min_size=1))
def test_single_charges_agree_with_scikit_learn(pairs):
    true, found = zip(*pairs, strict=True)
    report = score_charges([Case("", [x]) for x in true], [*map(guess, found)])
    macro = precision_recall_fscore_support(true, found, average="macro", zero_division=0)[:3]
    got = report.accuracy, report.macro_precision, report.macro_recall, report.macro_f1
    assert got == pytest.approx((accuracy_score(true, found), *macro))


@given(st.lists(st.tuples(st.sets(LABELS, min_size=2), st.sets(LABELS)), min_size=1))
def test_set_f1_agrees_with_scikit_learn(pairs):
    true, found = zip(*pairs, strict=True)
    report = score_charges([Case("", sorted(x)) for x in true], [*map(guess, found)])
    tables = map(MultiLabelBinarizer(classes=list("abcde")).fit_transform, (true, found))
    assert report.multiple_set_f1 == pytest.approx(f1_score(*tables, average="samples"))
    assert report.accuracy is None


def test_bands_confusions_and_calibration_on_a_worked_example():
    gold = [Case("", [name]) for name in "aabcd"]
    predicted = [guess("b", 0.5), guess("b", 0.5), guess("b", 0.5), guess("c"), guess("d")]
    report = score_charges(gold, predicted, {"a": 10, "b": 11, "c": 100, "d": 101})
    assert report.bands == {"10 or fewer": 0, "11 to 100": (0.5 + 1) / 2, "over 100": 1}
    assert report.confusions == [("a", "b", 2)]
    assert report.calibration_error == pytest.approx(3 / 5 * (0.5 - 1 / 3) + 2 / 5 * 0.1)
    assert json.loads(json.dumps(report.to_dict()))["accuracy"] == 0.6
    assert "|  60.0 |" in str(report)
