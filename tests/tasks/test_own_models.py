"""A function of the user's own in place of an architecture, and callbacks in `fit`."""

import csv
import logging

import keras
import numpy as np
import pytest
from keras import layers

import legal_keras as lk
from legal_keras.errors import InputError, ModelError
from legal_keras.training import checkpoints

from ..samples import AWKWARD, assert_same_answers, names, toy_cases, toy_documents

TRAIN, DEV = toy_documents(60), toy_documents(12, seed=1)
CASES = toy_cases(80)


def ids(name, length=None):
    return keras.Input((length,), dtype="int32", name=name)


def crf_on(inputs, x, tag_names):
    return lk.models.CRFModel(inputs, lk.layers.CRF(len(tag_names), tag_names=tag_names)(x))


def tagger_model(vocabulary_size, tag_names, *, width=16):
    words = ids("words")
    x = layers.Embedding(vocabulary_size, width, mask_zero=True)(words)
    return crf_on(
        {"words": words}, lk.layers.IDCNN(width, dilations=[1], iterations=1)(x), tag_names
    )


def classifier(vocabulary_size, num_charges, *, activation=None, mask_zero=True, name="tokens"):
    return keras.Sequential(
        [
            ids(name),
            layers.Embedding(vocabulary_size, 8, mask_zero=mask_zero),
            layers.GlobalAveragePooling1D(),
            layers.Dense(num_charges, activation),
        ]
    )


@pytest.mark.every_backend
def test_a_tagger_trains_with_callbacks_and_reloads(tmp_path):
    tagger = lk.EntityTagger.create(tagger_model, TRAIN, width=12)
    switch, log = lk.callbacks.AdamToSGD(4), tmp_path / "log.csv"
    callbacks = [switch, keras.callbacks.CSVLogger(log)]
    history = tagger.fit(TRAIN, DEV, epochs=5, learning_rate=0.03, callbacks=callbacks, verbose=0)
    assert switch.switched_at == 4
    with log.open() as file:
        logged = [(float(row["loss"]), float(row["dev_f1"])) for row in csv.DictReader(file)]
    assert logged == [(epoch["loss"], epoch["dev_f1"]) for epoch in history]
    assert tagger.evaluate(DEV).overall.f1 == max(epoch["dev_f1"] for epoch in history) > 0.9
    tagger.save(tmp_path / "saved")
    texts = [*DEV, AWKWARD, ""]
    assert_same_answers(lk.load(tmp_path / "saved").predict(texts), tagger.predict(texts))


def test_a_classifier_trains_and_gains_a_label_though_its_layers_have_no_names(tmp_path):
    predictor = lk.ChargePredictor.create(classifier, CASES)
    predictor.fit(CASES, CASES, epochs=12, learning_rate=0.05, verbose=0)
    assert predictor.evaluate(CASES).accuracy == 1 and not predictor.can_explain
    predictor.add_labels(["抢劫"])
    predictor.save(tmp_path)
    [answer] = lk.load(tmp_path).predict(CASES[1:2])
    assert names(answer.ranking)[0] == CASES[1].charges[0] and len(answer.ranking) == 4


@pytest.mark.every_backend
@pytest.mark.parametrize("by_constructor", [False, True])
def test_a_classifier_with_no_mask_answers_the_same_in_any_batch(by_constructor, tmp_path):
    def text_cnn(size, num_charges):
        first, *rest = classifier(size, num_charges, mask_zero=False).layers
        return keras.Sequential([ids("tokens"), first, layers.Conv1D(8, 5), *rest])

    made = lk.ChargePredictor.create("cnn" if by_constructor else text_cnn, CASES)
    if by_constructor:  # with a vocabulary that was learned for a model with a mask
        model = text_cnn(made.model.get_layer("word").input_dim, len(made.labels))
        made = lk.ChargePredictor(model, made.labels, made.vocabulary)
    made.save(tmp_path / "saved")
    predictor, texts = lk.load(tmp_path / "saved"), ["某", CASES[0].fact, CASES[1].fact * 12]
    together = predictor.predict(texts)
    for text, answer in zip(texts, together, strict=True):
        as_trained, _ = next(
            predictor.dataset([lk.Case(text, CASES[0].charges)]).as_numpy_iterator()
        )
        logits = predictor.model.predict_on_batch(as_trained)[0]
        expected = sorted(np.exp(logits) / np.exp(logits).sum(), reverse=True)
        assert [x.score for x in answer.ranking] == pytest.approx(expected, abs=1e-6)
    if keras.backend.backend() == "tensorflow":
        predictor.export(tmp_path / "served")


def test_a_checkpoint_resumes_the_callbacks_too(tmp_path):
    def fit(name, stop_at=None):
        def stop(epoch, logs):
            if epoch == stop_at:
                raise KeyboardInterrupt

        never_better = {"monitor": "dev_accuracy", "mode": "max", "min_delta": 2}
        callbacks = [
            keras.callbacks.LambdaCallback(on_epoch_begin=stop),
            keras.callbacks.ReduceLROnPlateau(patience=2, **never_better),
            keras.callbacks.EarlyStopping(patience=5, **never_better),
            keras.callbacks.CSVLogger(tmp_path / f"{name}.csv"),
        ]
        keras.utils.set_random_seed(0)
        predictor = lk.ChargePredictor.create(classifier, CASES[:16])
        options = {"callbacks": callbacks, "checkpoint": tmp_path / name, "verbose": 0}
        return predictor.fit(CASES[:16], CASES[:8], epochs=9, optimizer="adam", **options)

    whole = fit("whole")
    with pytest.raises(KeyboardInterrupt):
        fit("resumed", stop_at=2)
    assert len(whole) == 6 and fit("resumed") == whole
    assert fit("resumed") == whole  # a run that has stopped early stays stopped
    assert (tmp_path / "resumed.csv").read_text() == (tmp_path / "whole.csv").read_text()


def test_a_callback_that_monitors_what_is_not_logged_is_refused():
    tagger = lk.EntityTagger.create(wrong_tagger, DEV)
    with pytest.raises(ValueError, match=r"EarlyStopping monitors 'val_loss'.*dev_f1"):
        tagger.fit(DEV, DEV, callbacks=[keras.callbacks.EarlyStopping()])


def test_callbacks_see_one_run_and_can_stop_it_or_set_its_rate(tmp_path, caplog):
    predictor, events = lk.ChargePredictor.create(classifier, CASES), []
    watcher = keras.callbacks.LambdaCallback(
        on_train_begin=lambda logs: events.append("begin"),
        on_epoch_end=lambda epoch, logs: events.append(round(logs["learning_rate"], 4)),
        on_train_end=lambda logs: events.append("end"),
    )
    callbacks = [
        keras.callbacks.LearningRateScheduler(lambda epoch: 0.01 / (epoch + 1)),
        keras.callbacks.EarlyStopping("dev_accuracy", min_delta=1, patience=1, mode="max"),
        keras.callbacks.ModelCheckpoint(tmp_path / "last.keras"),
        lk.callbacks.AdamToSGD(20),
        watcher,
    ]
    with caplog.at_level(logging.INFO, "legal_keras"):
        assert len(predictor.fit(CASES, CASES, epochs=2 * 6, callbacks=callbacks, verbose=0)) == 2
    assert events == ["begin", 0.01, 0.005, "end"]
    assert keras.saving.load_model(tmp_path / "last.keras").output_shape == (None, 3)


def test_keras_backup_resumes_fit_and_leaves_a_later_one_whole(tmp_path):
    def stop(epoch, logs):
        if epoch == 2:
            raise KeyboardInterrupt

    def fit(*callbacks):
        backup = keras.callbacks.BackupAndRestore(tmp_path / "backup")
        return predictor.fit(CASES, CASES, epochs=3, callbacks=[backup, *callbacks], verbose=0)

    predictor = lk.ChargePredictor.create(classifier, CASES)
    with pytest.raises(KeyboardInterrupt):
        fit(keras.callbacks.LambdaCallback(on_epoch_begin=stop))
    assert [epoch["epoch"] for epoch in fit()] == [3]
    assert predictor.model.fit(predictor.dataset(CASES), shuffle=False, verbose=0).epoch == [0]


def test_a_checkpoint_resumes_a_rebuilt_model_but_not_one_with_other_settings(tmp_path):
    def fit(activation):
        def build(size, num_charges):
            *first, last = classifier(size, num_charges).layers
            return keras.Sequential([ids("tokens"), *first, layers.Activation(activation), last])

        predictor = lk.ChargePredictor.create(build, CASES)
        return predictor.fit(CASES, CASES[:8], epochs=1, checkpoint=tmp_path / "a.zip", verbose=0)

    assert fit("relu") == fit("relu")
    with pytest.raises(ModelError, match="other data or settings"):
        fit("tanh")


def test_an_untrained_predictor_is_still_untrained_after_saving(tmp_path):
    predictor = lk.ChargePredictor.create(classifier, CASES)
    predictor.save(tmp_path)
    rates = [float(x.model.optimizer.learning_rate) for x in (predictor, lk.load(tmp_path))]
    assert rates == pytest.approx([0.003, 0.003])


def test_a_refused_fit_leaves_the_labels_as_they_were():
    tagger = lk.EntityTagger.create(tagger_model, TRAIN)
    predictor = lk.ChargePredictor.create(classifier, CASES)
    for task, example in [
        (tagger, lambda label: lk.Document("Pune", [lk.Entity(0, 4, label, "Pune")])),
        (predictor, lambda label: lk.Case("He lied.", [label])),
    ]:
        labels, new, other = task.labels, [example("NEW")], [example("OTHER")]
        with pytest.raises(InputError, match="none of the model's labels"):
            task.fit(new, other)
        with pytest.raises(InputError, match="a learning rate above 0"):
            task.fit(new, new, learning_rate=0)
        assert task.labels == labels


def test_a_checkpoint_of_fine_tuning_is_a_plain_model(tmp_path):
    tagger = lk.EntityTagger.create(tagger_model, TRAIN[:9], width=4)
    tagger.model.crf.transitions.assign(np.random.default_rng(0).normal(size=(5, 5)))  # as trained
    saver = keras.callbacks.ModelCheckpoint(tmp_path / "a.keras")
    tagger.fit(TRAIN[:9], DEV, epochs=1, callbacks=[saver], verbose=0)
    saved = keras.saving.load_model(tmp_path / "a.keras")
    assert type(saved) is lk.models.CRFModel
    assert all(map(np.array_equal, saved.get_weights(), tagger.model.get_weights()))


def wrong_tagger(size, tag_names, *, name="words", length=None, step=None, crf=None, kind=None):
    words = ids(name, length)
    x = layers.Embedding(size, 4, mask_zero=True)(words)
    outputs = (crf or lk.layers.CRF(len(tag_names), tag_names=tag_names))(step(x) if step else x)
    return (kind or lk.models.CRFModel)(words, outputs)


@pytest.mark.filterwarnings("ignore:.*does not support masking")
@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: {"name": "tokens"}, "named 'tokens', but can be given only 'words', 'affixes'"),
        (lambda: {"name": None}, r"name it as in keras.Input\(\(None,\), .* name=\"words\"\)"),
        (lambda: {"length": 50}, r"shape \(None, None\).*got \(None, 50\)"),
        (lambda: {"name": "affixes"}, r"shape \(None, None, 3\)"),
        (lambda: {"kind": keras.Model}, "expected a CRFModel"),
        (lambda: {"crf": lk.layers.CRF(5)}, r"tag_names \['O', 'B-AMOUNT'.*got None"),
        (lambda: {"step": layers.Conv1D(4, 3, padding="same")}, "no mask of the padding"),
        (lambda: {"step": layers.Conv1D(4, 3)}, "one tag for each token"),
        (lambda: {"kind": lambda *_: None}, "wrong_tagger to return a Keras model, got NoneType"),
    ],
)
def test_a_tagger_that_breaks_the_contract_is_told_what_is_expected(mistake, message):
    with pytest.raises(ModelError, match=message):
        lk.EntityTagger.create(wrong_tagger, DEV, **mistake())


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda size, count: classifier(size, count, name="words"), "can be given only 'tokens'"),
        (lambda size, count: classifier(size, count + 1), r"3 logits.*got the shape \(None, 4\)"),
        (lambda size, count: classifier(size, count, activation="softmax"), "expected logits"),
        (lambda size, count: classifier(size - 1, count), "a row for every id"),
        (lambda size, count: keras.Sequential([layers.Dense(count)]), "expected a functional"),
    ],
)
def test_a_classifier_that_breaks_the_contract_is_told_what_is_expected(build, message):
    with pytest.raises(ModelError, match=message):
        lk.ChargePredictor.create(build, CASES[:9])


@pytest.mark.every_backend
def test_a_tagger_whose_embedding_is_one_row_short_is_refused():
    with pytest.raises(ModelError, match="a row for every id"):
        lk.EntityTagger.create(lambda size, tag_names: wrong_tagger(size - 1, tag_names), DEV)


def test_what_is_no_such_function_is_refused():
    with pytest.raises(TypeError, match="a function that builds a model.*got CRFModel"):  # noqa: RUF043
        lk.EntityTagger.create(tagger_model(9, ["O"]), DEV)
    with pytest.raises(TypeError, match=r"built as <lambda>\(vocabulary_size, tag_names\)"):
        lk.EntityTagger.create(lambda size: None, DEV)
    with pytest.raises(TypeError, match=r"tagger_model\(vocabulary_size, tag_names, vectors_shape"):
        lk.EntityTagger.create(tagger_model, DEV, vectors={"a": [1.0]})


def test_a_model_that_would_not_reload_gets_a_warning_and_its_layer_is_named(tmp_path):
    class Unregistered(layers.Identity):
        pass

    with pytest.warns(UserWarning, match="Could not locate class 'Unregistered'"):
        lk.EntityTagger.create(wrong_tagger, DEV, step=Unregistered()).save(tmp_path)
    with pytest.raises(ModelError, match=r"register_keras_serializable.*'Unregistered'"):
        lk.load(tmp_path)
    doubled = layers.Lambda(lambda x: 2 * x, mask=lambda x, mask: mask)
    with pytest.warns(UserWarning, match="not opened again after `save`"):
        lk.EntityTagger.create(wrong_tagger, DEV, step=doubled)


@pytest.mark.every_backend
def test_a_run_resumes_within_an_epoch_as_if_it_had_never_stopped(tmp_path, monkeypatch, caplog):
    def run(stop_at=None, **options):
        keras.utils.set_random_seed(0)
        tagger, steps = lk.EntityTagger.create(tagger_model, TRAIN), []

        def count_step(batch, logs):
            if len(steps) == stop_at:
                raise KeyboardInterrupt
            steps.append(batch)

        callbacks = [keras.callbacks.LambdaCallback(on_train_batch_begin=count_step)]
        history = tagger.fit(TRAIN, DEV, epochs=2, callbacks=callbacks, verbose=0, **options)
        return [epoch["loss"] for epoch in history], tagger.model.get_weights(), len(steps)

    losses, weights, steps = run()
    monkeypatch.setattr(checkpoints, "SAVE_INTERVAL", 0)
    with pytest.raises(KeyboardInterrupt):
        run(stop_at=3, checkpoint=tmp_path / "a.zip")
    with caplog.at_level(logging.INFO, "legal_keras"):
        resumed_losses, resumed_weights, resumed_steps = run(checkpoint=tmp_path / "a.zip")
    assert f"Resuming in epoch 1 of 2, after batch 3 of {steps // 2}" in caplog.text
    assert resumed_steps == steps - 3
    assert resumed_losses == pytest.approx(losses, rel=1e-4)
    for resumed, expected in zip(resumed_weights, weights, strict=True):
        np.testing.assert_allclose(resumed, expected, atol=1e-5)
