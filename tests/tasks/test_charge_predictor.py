import json
import logging

import keras
import numpy as np
import pytest
import tensorflow as tf

import legal_keras as lk
from legal_keras.errors import InputError, ModelError
from legal_keras.tasks.charges import recipe
from legal_keras.tasks.charges.inference.calibration import NUM_SIGNALS, Calibrator

from ..samples import ACTS, assert_same_predictions, interrupter, names, toy_cases

SMALL = {"word_dim": 16, "units": 8, "num_capsules": 3, "capsule_dim": 4, "window": 40}
TRAIN, DEV = toy_cases(160), toy_cases(40, seed=1)


def small(cases=TRAIN, **options):
    return lk.ChargePredictor.create("sattcaps", cases, **SMALL | options)


@pytest.fixture(scope="module")
def trained():
    predictor = small()
    predictor.fit(TRAIN, DEV, epochs=6, learning_rate=0.01, verbose=0)
    predictor.add_ngrams(TRAIN, DEV)
    return predictor


def test_the_defaults_are_the_papers():
    model = lk.models.sattcaps(10, 3)
    routing = model.get_layer("routing")
    assert model.get_layer("word").output_dim == 100
    assert routing.kernel.shape == (2 * 200, 8 * 16)
    assert (routing.num_capsules, routing.iterations, routing.window) == (8, 3, 500)


@pytest.mark.every_backend
def test_it_learns_one_charge_and_several_with_their_articles(trained):
    report = trained.evaluate(DEV)
    assert report.accuracy == 1
    assert min(report.single_set_f1, report.multiple_set_f1) > 0.8
    assert trained.articles == {charge: [str(article)] for charge, (article, _) in ACTS.items()}


@pytest.mark.every_backend
def test_an_answer_does_not_depend_on_its_batch(trained):
    texts = ["", DEV[0].fact * 9, " \n", "a", lk.Case(DEV[1].fact, [], id=7)]
    together = trained.predict(texts, top_k=2)
    assert_same_predictions(together, [trained.predict([text], top_k=2)[0] for text in texts])
    assert together[0] == together[2] == lk.Prediction([], [], reason="no_text")
    assert (together[-1].id, len(together[-1].ranking)) == (7, 2)


@pytest.mark.every_backend
def test_saving(trained, tmp_path):
    trained.save(tmp_path)
    loaded = lk.load(tmp_path)
    assert_same_predictions(loaded.predict(DEV), trained.predict(DEV))
    assert loaded.evaluate(DEV).bands == trained.evaluate(DEV).bands != {}
    with pytest.raises(ModelError, match="predicts charges, not entities"):
        lk.EntityTagger.load(tmp_path)


def test_a_description_draws_the_texts_that_are_like_it():
    def ranking(**options):
        keras.utils.set_random_seed(0)
        predictor = lk.ChargePredictor.create("cnn", TRAIN, word_dim=4, units=4)
        predictor.add_ngrams(TRAIN, DEV, **options)
        return names(predictor.predict(["被告人"], top_k=len(ACTS))[0].ranking)

    last = ranking()[-1]
    assert ranking(descriptions={last: "被告人"})[0] == last
    with pytest.raises(InputError, match=r"labels that the model lacks: \['x'\]"):
        ranking(descriptions={"x": "被告人"})


def test_no_vocabulary_holds_the_defendants_name(trained):
    entries = [piece for piece, _ in trained.vocabulary["pieces"]] + trained.vocabulary["ngrams"]
    assert "被告人" in entries
    assert not [entry for entry in entries if "桑青" in entry]


@pytest.mark.every_backend
def test_an_explanation_indexes_the_text_as_given(trained):
    text = "㈠  ＡＢ 被告人于3月\r\n盗走现金。"  # noqa: RUF001
    explanation = trained.explain(text)
    assert explanation.routed.shape == (3, len(text))
    assert [bool(x) for x in explanation.routed.sum(axis=0)] == [not c.isspace() for c in text]
    assert text[explanation.weights.argmax()] in "盗走现金"
    assert explanation.ngrams[0][0] in "盗走现金."
    assert trained.explain("").routed.shape == (3, 0)


def test_a_case_past_the_limit_is_refused(trained):
    with pytest.raises(InputError, match="text 1: 200,001 characters is over the limit"):
        trained.predict(["", "a" * 200_001])


def test_plain_fit_as_the_design_shows():
    predictor = small(dropout=0, word_dropout=0)
    switch = lk.callbacks.AdamToSGD(switch_epoch=3)
    data, dev = predictor.dataset(TRAIN, training=True, seed=0), predictor.dataset(DEV)
    predictor.predict(DEV)  # the graph must follow the weights
    history = predictor.model.fit(
        data, validation_data=dev, epochs=4, callbacks=[switch], shuffle=False, verbose=0
    ).history
    assert switch.switched_at == 3
    assert history["val_accuracy"][-1] > 0.7
    assert predictor.evaluate(DEV).accuracy > 0.7


def test_sattcaps_trains_with_adam_alone_by_default(tmp_path):
    small(TRAIN[:9]).save(tmp_path / "model")
    [details] = (tmp_path / "model").glob("details*.json")
    assert json.loads(details.read_bytes())["recipe"] == {"loss": "focal", "optimizer": "adam"}


def test_training_resumes_after_the_switch_to_sgd(tmp_path, monkeypatch, caplog):
    def fit(*callbacks):
        predictor = small(TRAIN[:9])
        options = {"optimizer": "adam-sgd", "checkpoint": tmp_path / "c", "callbacks": callbacks}
        return predictor.fit(TRAIN[:9], DEV[:5], epochs=9, verbose=0, **options)

    monkeypatch.setattr(recipe, "_SHARE_BEFORE_FINISH", 7 / 9)
    with caplog.at_level(logging.INFO, "legal_keras"):
        with pytest.raises(KeyboardInterrupt):
            fit(interrupter(before_epoch=9))
        assert len(fit()) == 9
    assert "Resuming after epoch 8 of 9" in caplog.messages
    assert [m[:8] for m in caplog.messages if "to SGD" in m] == ["Epoch 8:"]


def test_new_labels_leave_the_order_of_the_old_ones(trained, tmp_path):
    trained.save(tmp_path)
    wider = lk.load(tmp_path)
    with pytest.raises(InputError, match=r"lacks the labels \['x'\]"):
        wider.dataset([lk.Case("a", ["x"])])
    wider.add_labels(["x", "盗窃"])
    assert wider.labels == [*trained.labels, "x"]
    for old, new in zip(trained.predict(DEV), wider.predict(DEV), strict=True):
        assert [name for name in names(new.ranking) if name != "x"][0] == old.ranking[0].name  # noqa: RUF015


def test_segmented_words_take_their_vectors_and_raw_text_is_segmented():
    vectors = {"手机": [3.0, 0.0], "现金": [0.0, 3.0], "无关": [1.0, 1.0]}
    predictor = lk.ChargePredictor.create(
        "sattcaps", toy_cases(30, space=" "), vectors=vectors, units=4
    )
    words, [table] = predictor.vocabulary["words"], predictor.model.get_layer("word").get_weights()
    assert "桑青禾" not in words
    rows = table[[2 + words.index(word) for word in ("手机", "现金")]]
    assert rows == pytest.approx(np.eye(2) * 0.3 * 2**0.5, abs=0.06)
    raw, segmented = predictor.predict(["被告人窃取他人手机。", "被告人 窃取 他人 手机 。"])
    assert_same_predictions([raw], [segmented])


def test_calibration_recovers_the_probabilities_that_drew_the_labels():
    rng = np.random.default_rng(0)
    true = rng.normal(0, 2, (4000, 4)).astype("float32")
    truth = (true + rng.gumbel(size=true.shape)).argmax(axis=1)[:, None] == np.arange(4)
    timid, together = true / 3, np.zeros((4, 4), "float32")
    signals = np.pad(timid[..., None], [(0, 0), (0, 0), (0, NUM_SIGNALS - 1)])
    calibrator = Calibrator().with_first_refitted(signals, truth, together)
    calibrator = calibrator.with_others_refitted(signals, truth, together)
    log_odds = calibrator.log_odds(tf.constant(signals), together)
    assert np.abs(tf.sigmoid(log_odds) - tf.nn.softmax(true)).mean() < 0.02
    assert calibrator.decide(log_odds).numpy().sum(axis=1).max() == 1


@pytest.mark.parametrize(
    ("cases", "message"),
    [
        ([], "there are no cases"),
        ([lk.Case("a", ["x"])], "only the label 'x'"),
        ([lk.Case(" ", ["x"]), lk.Case("", ["y"])], "no text"),
    ],
)
def test_data_that_cannot_train_a_model(cases, message):
    with pytest.raises(InputError, match=message):
        small(cases)
