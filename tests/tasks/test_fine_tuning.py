"""A trained model learns from a few examples, and keeps what it knew."""

import re

import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy.special import log_softmax, logsumexp

import legal_keras as lk
from legal_keras.data.background import negative_examples
from legal_keras.data.records import filter_entities
from legal_keras.tasks.charges.inference.calibration import NUM_SIGNALS, Calibrator
from legal_keras.tasks.entities.batches import ANY_OLD_TAG
from legal_keras.tasks.entities.fine_tuning import FineTuning

from ..samples import found, interrupter, marked, names, toy_cases, toy_documents

SMALL = {"width": 24, "units": 12, "dilations": (1,), "dropout": 0.0, "word_dropout": 0.0}
OLD, OLD_DEV = toy_documents(120), toy_documents(12, seed=1)
DAYS = [marked(f"A fine of Rs {7 * n} was paid on [day {n}|DAY].") for n in range(10, 40)]
WEATHER = "后天有阵雨，气温略有下降，请注意添衣。"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    tagger = lk.EntityTagger.create("compact", OLD, **SMALL)
    tagger.fit(OLD, OLD_DEV, epochs=4, learning_rate=0.01, augment=False, verbose=0)
    tagger.save(folder := tmp_path_factory.mktemp("tagger"))
    return folder


def assert_has_learned_days_and_kept_the_rest(tagger):
    [document] = tagger.predict(["A fine of Rs 321 was paid on day 77."])
    assert found(document) == [("AMOUNT", "Rs 321"), ("DAY", "day 77")]
    old = filter_entities(tagger.predict(OLD_DEV), ["AMOUNT", "COURT"])
    assert [*map(found, old)] == [*map(found, OLD_DEV)]


@pytest.mark.every_backend
def test_labels_that_the_data_never_marks_are_kept(saved):
    tagger = lk.load(saved)
    history = tagger.fit(DAYS[:24], DAYS[24:], epochs=8, augment=False, verbose=0)
    assert history[-1]["dev_f1"] == 1  # the amounts that it finds there are no mistakes
    assert_has_learned_days_and_kept_the_rest(tagger)


def test_background_sentences_lack_what_the_new_label_is_made_of():
    sums = [marked("The tenant paid [Rs. 900|SUM] to the landlord for 2 years.")] * 200
    with_sums, without = (
        " ".join(document.text for document in negative_examples({label}, sums, seed=0))
        for label in ("DAY", "SUM")
    )
    assert "Rs. 45,000" in with_sums and not re.search(r"\bRs\b", without)
    assert all(text in without for text in ("Ex.P-14", "seven years", "Cases Referred:\n"))


def test_background_sentences_do_not_swamp_a_few_documents():
    *others, _ = (len(document.text) for document in negative_examples({"DAY"}, DAYS, seed=0))
    assert 0 < sum(others) < sum(len(document.text) for document in DAYS)


def test_a_correction_of_an_old_label_overrules_the_teacher(saved):
    tagger = lk.load(saved)
    corrected = [marked(f"A fine of Rs [{7 * n}|AMOUNT] was paid.") for n in range(10, 40)]
    assert found(tagger.predict(corrected)[0]) == [("AMOUNT", "Rs 70")]
    # This is the rate that docs/entities.md gives for overturning a habit.
    tagger.fit(corrected[:24], corrected[24:], learning_rate=0.005, augment=False, verbose=0)
    [document] = tagger.predict(["A fine of Rs 321 was paid."])
    assert found(document) == [("AMOUNT", "321")]
    assert document.entities[0].score > 0.8  # a teacher that still counted would hold it near 0.6


def test_plain_fit_keeps_them_too(saved):
    tagger = lk.load(saved)
    tagger.add_labels(["DAY"])
    tagger.model.fit(tagger.dataset(DAYS, training=True, seed=0), epochs=8, verbose=0)
    assert_has_learned_days_and_kept_the_rest(tagger)


def test_an_interrupted_tagger_goes_on_with_the_teacher_that_it_began_with(saved, tmp_path):
    def fit(tagger, **options):
        history = tagger.fit(DAYS[:8], DAYS[8:10], epochs=2, augment=False, verbose=0, **options)
        return [epoch["loss"] for epoch in history]

    tagger, whole = lk.load(saved), fit(lk.load(saved))
    with pytest.raises(KeyboardInterrupt):
        fit(tagger, checkpoint=tmp_path / "state", callbacks=[interrupter(before_epoch=2)])
    assert fit(tagger, checkpoint=tmp_path / "state") == pytest.approx(whole, rel=1e-4)


@pytest.mark.every_backend
def test_the_loss_agrees_with_enumeration():
    """The tags are O, two of an unmarked label, two of a marked one, and two of a new one."""
    rng, tags = np.random.default_rng(0), np.array([[0, 3, 0, 5, ANY_OLD_TAG, 0]], "int32")
    potentials, taught = rng.normal(size=(2, 1, 6, 7)).astype("float32")
    mask = np.array([[True] * 5 + [False]])
    crf = lk.layers.CRF(7, use_kernel=False)
    crf.build(potentials.shape)
    crf.transitions.assign(transitions := rng.normal(size=(7, 7)))
    taught_tags = np.array([[1, 3, 4, 0, 3, 0]], "int32")  # the marks correct the 4
    teacher = {"potentials": taught, "tags": taught_tags}
    tuning = FineTuning(lambda inputs, training: teacher, np.arange(7) > 4, np.arange(7) < 3, 0.25)
    outputs = {"potentials": potentials, "mask": keras.ops.convert_to_tensor(mask)}
    [loss] = np.array(tuning.row_losses(crf, None, tags, outputs))

    paths = np.array(list(np.ndindex(7, 7, 7, 7, 7)))
    scores = potentials[0, range(5), paths].sum(1) + transitions[paths[:, :-1], paths[:, 1:]].sum(1)
    agrees = (paths[:, [0, 2]] < 3).all(axis=1) & (paths[:, [1, 3]] == [3, 5]).all(axis=1)
    agrees &= paths[:, 4] < 5

    def divergence(steps, count):
        p, q = (log_softmax(x[0, steps, :count] / 2, axis=1) for x in (taught, potentials))
        return 4 * np.sum(np.exp(p) * (p - q))

    distillation = 0.25 * divergence([0, 2], 3) + 0.75 * divergence([0, 1], 5) + divergence([4], 3)
    assert loss == pytest.approx(logsumexp(scores) - logsumexp(scores[agrees]) + distillation, 1e-5)


def test_calibrating_on_easy_cases_keeps_several_charges_and_caution():
    predictor = lk.load("chinese_charges")
    both = "被告人某甲多次向他人贩卖甲基苯丙胺共计3克。"
    both += "另查明，某甲多次容留他人在其家中吸食甲基苯丙胺。"
    before = [names(answer.charges) for answer in predictor.predict([both, WEATHER])]
    assert [len(charges) for charges in before] == [2, 0]
    predictor.calibrate([case for case in toy_cases(500) if len(case.charges) == 1])
    assert [names(answer.charges) for answer in predictor.predict([both, WEATHER])] == before


CASES, DEV_CASES = toy_cases(160), toy_cases(40, seed=1)
SINGLE = [case for case in toy_cases(30, seed=2) if len(case.charges) == 1]
THROWN = [lk.Case(f"被告人于{n}月从楼上抛下花盆。", ["高空抛物"]) for n in range(1, 13)]


@pytest.fixture(scope="module")
def saved_cnn(tmp_path_factory):
    predictor = lk.ChargePredictor.create("cnn", CASES, word_dim=16, units=16)
    predictor.fit(CASES, DEV_CASES, epochs=12, learning_rate=0.01, verbose=0)
    predictor.save(folder := tmp_path_factory.mktemp("cnn"))
    return folder


def test_ngrams_from_single_charges_keep_the_decisions_on_several(saved_cnn):
    predictor = lk.load(saved_cnn)
    predictor.add_ngrams(SINGLE[:15], SINGLE[15:])
    report = predictor.evaluate(DEV_CASES)
    assert min(report.single_set_f1, report.multiple_set_f1) > 0.9  # one charge of two gives 0.67


def test_a_model_of_ones_own_keeps_its_rule_for_a_further_charge(saved_cnn):
    trained = lk.load(saved_cnn)
    predictor = lk.ChargePredictor(trained.model, trained.labels, trained.vocabulary)
    predictor.calibrate(DEV_CASES)
    before = predictor.evaluate(DEV_CASES).multiple_set_f1
    predictor.calibrate(SINGLE)
    assert predictor.evaluate(DEV_CASES).multiple_set_f1 == before > 0.9


def test_a_charge_that_plain_fit_has_learned_is_kept_by_later_fine_tuning(saved_cnn):
    predictor = lk.load(saved_cnn)
    predictor.add_labels(["高空抛物"])
    batches = predictor.dataset(SINGLE + THROWN[:8], training=True, seed=0)
    predictor.model.fit(batches, epochs=30, shuffle=False, verbose=0)
    predictor.calibrate(SINGLE + THROWN[8:])
    assert predictor.evaluate(THROWN).accuracy == 1
    predictor.fit(SINGLE, DEV_CASES, epochs=6, verbose=0)
    assert predictor.evaluate(THROWN).accuracy == 1


def test_repeating_a_finished_run_gives_its_history(tmp_path):
    predictor = lk.ChargePredictor.create("cnn", SINGLE, word_dim=4, units=4)
    options = {"epochs": 1, "checkpoint": tmp_path / "state", "verbose": 0}
    assert predictor.fit(SINGLE, SINGLE, **options) == predictor.fit(SINGLE, SINGLE, **options)


def test_an_svm_keeps_its_charges_when_it_is_given_a_few_cases():
    predictor = lk.ChargePredictor.create("tfidf-svm", CASES)
    predictor.fit(CASES, DEV_CASES)
    before = [names(answer.charges) for answer in predictor.predict(DEV_CASES)]
    predictor.fit(SINGLE[:2], SINGLE[2:6])
    assert [names(answer.charges) for answer in predictor.predict(DEV_CASES)] == before


def test_enough_cases_overrule_an_earlier_calibration():
    rng = np.random.default_rng(0)
    logits, together = rng.normal(0, 2, (2000, 4)).astype("float32"), np.zeros((4, 4), "float32")
    truth = logits >= np.sort(logits)[:, -2:-1]  # each case has its two likeliest charges
    earlier = Calibrator(first=(-3.0, *[0.0] * 6), threshold=1.0)
    signals = np.pad(logits[..., None], [(0, 0), (0, 0), (0, NUM_SIGNALS - 1)])

    def counts(cases):
        dev = signals[:cases], truth[:cases], together
        refitted = earlier.with_first_refitted(*dev, prior_size=200).with_others_refitted(*dev)
        return refitted.decide(refitted.log_odds(tf.constant(signals), together)).numpy().sum(1)

    assert counts(10).max() == 0
    assert (counts(2000) == 2).mean() > 0.8
