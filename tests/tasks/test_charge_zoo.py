"""Every architecture of a charge model."""

import keras
import numpy as np
import pytest
import tensorflow as tf

import legal_keras as lk
from legal_keras.data import law
from legal_keras.errors import InputError
from legal_keras.saved_model.export import export_version
from legal_keras.saved_model.session import SessionModel
from legal_keras.tasks.base import text_function
from legal_keras.tasks.charges.encoder import Encoder
from legal_keras.tasks.charges.inference.logits import model_logits

from ..samples import CASE, assert_same_predictions, names, toy_cases

NETWORKS = [name for name in lk.catalog.architectures("charges") if name != "tfidf-svm"]
OPTIONS = {name: {"units": 16, "word_dim": 16} for name in NETWORKS} | {"tfidf-svm": {}}
TRAIN, DEV = toy_cases(240), [x for x in toy_cases(30, seed=1) if len(x.charges) == 1]


def assert_served_logits_are_local(predictor, texts, folder):
    """The rest of a charge export is the same for every architecture, and is slow to write."""
    encoder = Encoder(predictor.vocabulary)
    graph = text_function(lambda x: {"logits": model_logits(predictor.model, encoder(x), True)})
    batch = {"text": tf.constant(texts)}
    served = SessionModel(export_version(folder, graph, [encoder], [batch]))
    got = served.run("serving_default", {"text": batch["text"].numpy()})
    np.testing.assert_allclose(got["logits"], graph(batch)["logits"], atol=1e-3)


@pytest.mark.parametrize("name", OPTIONS)
def test_it_learns_and_is_the_same_reloaded_and_served(name, tmp_path):
    predictor = lk.ChargePredictor.create(name, TRAIN, **OPTIONS[name])
    predictor.fit(TRAIN, DEV, epochs=6, learning_rate=0.01, verbose=0)
    assert predictor.evaluate(DEV).accuracy > 0.9
    texts = ["", *DEV[:3], CASE * 3]
    local = predictor.predict(texts)
    predictor.save(tmp_path / "saved")
    reloaded = lk.load(tmp_path / "saved")
    assert type(reloaded.model.loss) is type(predictor.model.loss)
    assert_same_predictions([reloaded.predict([text])[0] for text in texts], local)
    assert_served_logits_are_local(reloaded, ["", DEV[0].fact, CASE * 3], tmp_path / "served")


@pytest.mark.filterwarnings("error:.*does not support masking")
@pytest.mark.parametrize("name", NETWORKS)
def test_padding_and_other_rows_change_nothing_nor_does_a_new_label(name):
    predictor = lk.ChargePredictor.create(name, TRAIN[:30], **OPTIONS[name])
    [(batch, _)] = predictor.dataset(DEV[:3]).as_numpy_iterator()
    together = predictor.model(batch).numpy()
    predictor.add_labels(["抢劫"])
    alone = predictor.model({key: np.r_[ids[0][ids[0] > 0], 0][None] for key, ids in batch.items()})
    np.testing.assert_allclose(alone[0, :3], together[0], atol=1e-5)


def test_fit_leaves_the_capsules_normalised_for_the_weights_that_it_keeps():
    predictor = lk.ChargePredictor.create("cnn-capsule", TRAIN[:40], **OPTIONS["cnn-capsule"])
    predictor.fit(TRAIN[:40], DEV, epochs=1, augment=False, verbose=0)
    model = predictor.model
    [layer] = [x for x in model.layers if isinstance(x, keras.layers.BatchNormalization)]
    [(batch, _)] = predictor.dataset(TRAIN[:40], batch_size=40).as_numpy_iterator()
    capsules = keras.Model(model.input, layer.input)(batch).numpy()
    np.testing.assert_allclose(layer.moving_mean, capsules.mean(axis=0), atol=1e-5)
    np.testing.assert_allclose(layer.moving_variance, capsules.var(axis=0), rtol=0.01)


def test_the_attribute_loss_is_the_mean_cross_entropy_of_those_that_apply():
    table = {"盗窃": [True, None, False], "诈骗": [None] * 3, "故意伤害": [False, True, True]}
    predictor = lk.ChargePredictor.create(
        "attribute-attentive", TRAIN[:30], attributes=table, units=4
    )
    [(batch, _)] = predictor.dataset(DEV[:6]).as_numpy_iterator()
    inner = keras.Model(
        {"tokens": predictor.model.input["tokens"]}, predictor.model.get_layer("attributes").output
    )
    pairs = inner({"tokens": batch["tokens"]}).numpy().reshape(6, 3, 2)
    surprises = [
        [
            -np.log(p[1 - value])
            for p, value in zip(row, table[case.charges[0]], strict=True)
            if value is not None
        ]
        for row, case in zip(pairs, DEV, strict=False)
    ]
    predictor.model(batch)
    assert float(sum(predictor.model.losses)) == pytest.approx(
        np.mean([np.mean(x or [0]) for x in surprises]), 1e-4
    )


def test_the_first_stage_picks_a_cases_own_article_with_or_without_citations():
    uncited = [lk.Case(x.fact, x.charges) for x in TRAIN[:60]]
    for cases in (TRAIN[:60], uncited):
        predictor = lk.ChargePredictor.create("fact-law-attention", cases, units=4, word_dim=4)
        [(batch, _)] = predictor.dataset(cases[1:7]).as_numpy_iterator()
        best = np.argmax(predictor.model.get_layer("articles")(batch["tokens"]), axis=1)
        assert [[[234, 264, 266][n]] for n in best] == [x.articles for x in TRAIN[1:7]]
        assert (batch["hints"][:, 0] == best + 1).all()


@pytest.mark.parametrize("name", ["attribute-attentive", "fact-law-attention"])
def test_a_model_that_needs_the_law_refuses_other_labels(name):
    with pytest.raises(InputError, match="no attributes are known|no articles or charges"):  # noqa: RUF043
        lk.ChargePredictor.create(name, [lk.Case("a b", ["spam"]), lk.Case("c d", ["ham"])])


def test_the_weak_svm_is_scikit_learns():
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.svm import LinearSVC

    cases = [x for x in toy_cases(60, space=" ") if len(x.charges) == 1]
    cases = [lk.Case(" ".join(x.fact.split()[5:-1]), x.charges) for x in cases]
    predictor = lk.ChargePredictor.create("tfidf-svm", cases, segmented=True, max_words=8)
    predictor.fit(cases, cases)
    words = TfidfVectorizer(
        vocabulary=predictor.vocabulary["words"][:8], analyzer=str.split, sublinear_tf=True
    )
    matrix = words.fit_transform(x.fact for x in cases)
    theirs = LinearSVC().fit(matrix, [x.charges[0] for x in cases]).decision_function(matrix)
    ours = predictor.model.predict(predictor.dataset(cases), verbose=0)
    np.testing.assert_allclose(ours / 8, theirs, atol=0.02)


def test_the_law_has_every_article_of_the_presets_charges(charge_preset):
    offences = law.offences()
    assert charge_preset.articles == {x: [*offences[x].articles] for x in charge_preset.labels}
    assert charge_preset.articles["危险驾驶"] == ["133之一"]


def test_sattcaps_fine_tunes_a_backbone_and_reads_past_its_window(tiny, tmp_path):
    cases = [lk.Case(f"The {x} was heard.", [x]) for x in ("petition", "appeal") * 40]
    predictor = lk.ChargePredictor.create("sattcaps", cases, backbone=tiny("bert"), units=8)
    texts = [cases[0].fact, cases[1].fact, "the court " * 200, "the court " * 200 + "appeal", ""]
    without, with_tail = predictor.predict(texts[2:4])  # once trained, both scores round to 1
    assert without.ranking != with_tail.ranking
    before = predictor.model.get_layer("backbone").get_weights()[0]
    predictor.fit(cases, cases[:4], epochs=4, learning_rate=0.01, verbose=0)
    assert (predictor.model.get_layer("backbone").get_weights()[0] != before).any()
    local = predictor.predict(texts)
    assert [names(x.charges) for x in local[:2]] == [["petition"], ["appeal"]]
    predictor.save(tmp_path / "saved")
    reloaded = lk.load(tmp_path / "saved")
    assert_same_predictions([x for text in texts for x in reloaded.predict([text])], local)
    assert_served_logits_are_local(reloaded, texts, tmp_path / "served")
