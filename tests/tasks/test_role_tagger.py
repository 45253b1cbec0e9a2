"""`RoleTagger`, on tiny models and invented judgments."""

import itertools
import random
from dataclasses import replace

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import ops

import legal_keras as lk
from legal_keras.errors import InputError, ModelError
from legal_keras.tasks.roles import batches, graph
from legal_keras.tasks.roles.builders import check_custom_model
from legal_keras.tasks.roles.features import position_features
from legal_keras.text.windows import WindowLayout

from ..samples import AWKWARD

WORDINGS = {
    "FACT": ["The accused left the village at night.", "A complaint was lodged under S. 302."],
    "PLEA": ["Counsel submits that there is no proof.", "It is urged that Rao v. State applies."],
    "ORDER": ["The appeal is allowed.", "The petition is dismissed with costs."],
    "COSTS": ["A fee of ten thousand rupees is payable."],
}
SMALL = {"units": 8, "filters": 16, "word_dim": 8, "dropout": 0.0, "word_dropout": 0.0}


def judgments(count, seed=0, labels=("FACT", "PLEA", "ORDER")):
    rng, documents = random.Random(seed), []
    for _ in range(count):
        text, sentences = "", []
        for label in rng.choices(labels, k=rng.randint(5, 9)):
            wording = rng.choice(WORDINGS[label])
            sentences.append(lk.Sentence(len(text), len(text) + len(wording), label))
            text += wording + rng.choice([" ", "\n", "\n\n"])
        documents.append(lk.RoleDocument(text, sentences))
    return documents


def spans(document):
    return [(x.start, x.end, x.label) for x in document.sentences]


def scores(documents):
    return [x.score for document in documents for x in document.sentences]


TRAIN, DEV = judgments(24), judgments(6, seed=1)


@pytest.fixture(scope="module")
def trained():
    tagger = lk.RoleTagger.create("hierarchical-bilstm", TRAIN, **SMALL)
    tagger.fit(TRAIN, DEV, epochs=3, learning_rate=0.02, verbose=0)
    return tagger


@pytest.fixture(scope="module")
def saved(trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "toy"
    trained.save(folder)
    return folder


@pytest.mark.every_backend
def test_it_finds_and_labels_the_sentences_and_is_the_same_reloaded(trained, saved):
    assert trained.labels == ["FACT", "ORDER", "PLEA"]
    predicted = trained.predict(DEV)
    assert list(map(spans, predicted)) == list(map(spans, DEV))
    assert lk.load(saved).predict(DEV) == predicted


def test_the_idcnn_learns_by_plain_fit():
    tagger = lk.RoleTagger.create("hierarchical-idcnn", TRAIN, **SMALL)
    check_custom_model(tagger.model, tagger.vocabulary)
    tagger.model.compile(keras.optimizers.Adam(0.02), metrics=["accuracy"])
    data = tagger.dataset(TRAIN, training=True, batch_size=4, seed=0)
    history = tagger.model.fit(data, epochs=8, shuffle=False, verbose=0).history
    assert history["accuracy"][-1] > 0.95
    assert tagger.evaluate(DEV).weighted_f1 > 0.95


def test_a_score_is_the_marginal_probability_of_the_most_probable_label():
    document = replace(TRAIN[0], text=TRAIN[0].text[: TRAIN[0].sentences[3].end])
    document = replace(document, sentences=TRAIN[0].sentences[:4])
    tagger = lk.RoleTagger.create("hierarchical-bilstm", TRAIN, **SMALL)
    crf = tagger.model.crf
    crf.transitions.assign(np.random.default_rng(0).normal(size=(3, 3)))
    [(features, _)] = tagger.dataset([document]).as_numpy_iterator()
    potentials = np.array(tagger.model(features)["potentials"])[0, :4]
    paths = np.array(list(itertools.product(range(3), repeat=4)))
    transitions = crf.transitions.numpy()[paths[:, :-1], paths[:, 1:]].sum(1)
    weights = np.exp(potentials[range(4), paths].sum(1) + transitions)
    marginals = np.einsum("p,pst->st", weights / weights.sum(), np.eye(3)[paths])

    [predicted] = tagger.predict([document])
    assert [x.label for x in predicted.sentences] == [tagger.labels[i] for i in marginals.argmax(1)]
    assert scores([predicted]) == pytest.approx(marginals.max(1), abs=1e-5)


@pytest.mark.every_backend
def test_an_answer_does_not_depend_on_its_batch(trained):
    texts = ["", DEV[0], "a", " \n", DEV[1].text * 3, lk.Document(AWKWARD, id="x")]
    together, alone = trained.predict(texts), [trained.predict([x])[0] for x in texts]
    assert list(map(spans, together)) == list(map(spans, alone))
    assert scores(together) == pytest.approx(scores(alone), abs=1e-5)
    assert [together[row].sentences for row in (0, 3)] == [[], []]
    assert together[-1].id == "x"
    covered = "".join(AWKWARD[x.start : x.end] for x in together[-1].sentences)
    assert [c for c in covered if c.isalnum()] == [c for c in AWKWARD if c.isalnum()]
    assert trained.predict([]) == []


def test_a_long_judgment_is_labelled_and_learned_in_windows(saved, monkeypatch):
    for module in (graph, batches):
        monkeypatch.setattr(module, "WINDOWS", WindowLayout(128, 48, 512))
    parts = judgments(20, seed=2)
    tagger, text = lk.load(saved), "".join(x.text for x in parts)
    [predicted] = tagger.predict([text])
    assert [(text[start:end], label) for start, end, label in spans(predicted)] == [
        (x.text[start:end], label) for x in parts for start, end, label in spans(x)
    ]
    rows = [x for features, _ in tagger.dataset([predicted]) for x in features["words"].numpy()]
    assert len(rows) > 10
    assert max(np.count_nonzero(row) for row in rows) <= 128


def test_a_batch_has_each_sentences_tokens_and_the_label_that_overlaps_it_most(trained):
    text = "The appeal is allowed. It is urged. No costs."
    document = lk.RoleDocument(text, [lk.Sentence(0, 25, "ORDER"), lk.Sentence(26, 35, "PLEA")])
    [(features, tags)] = trained.dataset([document]).as_numpy_iterator()
    assert tags[0, :3].tolist() == [1, 2, -100]
    assert features["sentence_ids"][0, :13].tolist() == [1] * 5 + [2] * 4 + [3] * 3 + [0]
    assert features["offsets"][0, :13].tolist() == [1, 2, 3, 4, 5, 1, 2, 3, 4, 1, 2, 3, 0]
    words = [trained.vocabulary[i - 2] for i in features["words"][0, :5]]
    assert words == ["the", "appeal", "is", "allowed", "."]
    assert features["positions"][0].any(axis=-1).sum() == 3


def test_positions_are_within_each_text():
    lengths, splits = tf.constant([10, 30, 5, 5, 10]), tf.constant([0, 2, 2, 5])
    positions = position_features(lengths, splits).numpy()
    assert positions[:, 0] / 2 == pytest.approx([5 / 40, 25 / 40, 2.5 / 20, 7.5 / 20, 15 / 20])
    assert positions[:, 1] / 2 == pytest.approx([1 / 4, 3 / 4, 1 / 6, 3 / 6, 5 / 6])


def test_fine_tuning_on_a_new_label_alone_keeps_the_old_ones(saved):
    def only_costs(documents):
        return [
            replace(x, sentences=[s for s in x.sentences if s.label == "COSTS"]) for x in documents
        ]

    train, dev = (judgments(count, seed, list(WORDINGS)) for count, seed in ((24, 3), (8, 4)))
    tagger = lk.load(saved)
    tagger.fit(only_costs(train), only_costs(dev), epochs=8, verbose=0)
    assert tagger.labels == ["FACT", "ORDER", "PLEA", "COSTS"]
    assert tagger.evaluate(dev).weighted_f1 > 0.95


def build(vocabulary_size, num_roles, masked=True):
    words = keras.Input((None,), dtype="int32", name="words")
    ids = keras.Input((None,), dtype="int32", name="sentence_ids")
    positions = keras.Input((None, 8), name="positions")
    mask = ops.any(ops.not_equal(positions, 0), axis=-1)
    x = keras.layers.Embedding(vocabulary_size, 8)(words)
    x = lk.layers.SegmentPooling()([x, ids, mask])
    outputs = lk.layers.CRF(num_roles)(x, mask=mask if masked else ops.ones_like(mask))
    return lk.models.CRFModel([words, ids, positions], outputs)


def test_a_model_of_your_own_learns():
    tagger = lk.RoleTagger.create(build, TRAIN)
    tagger.fit(TRAIN, DEV, epochs=3, learning_rate=0.1, augment=False, verbose=0)
    assert tagger.evaluate(DEV).weighted_f1 > 0.95


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda size, roles: build(size, roles, masked=False), "a mask of their padding"),
        (lambda size, roles: build(size, roles + 1), "a CRF of 3 tags"),
        (lambda size, roles: build(size - 1, roles), "a row for every id"),
    ],
)
def test_a_model_of_the_wrong_form_is_refused(function, message):
    with pytest.raises(ModelError, match=message):
        lk.RoleTagger.create(function, TRAIN)


def test_unusable_data_is_refused(trained):
    unlabelled, foreign = [lk.RoleDocument("It is so.")], judgments(1, labels=["COSTS"])
    with pytest.raises(InputError, match="no labelled sentences"):
        lk.RoleTagger.create("hierarchical-bilstm", unlabelled)
    with pytest.raises(InputError, match="dev documents have no labelled"):
        trained.fit(TRAIN, unlabelled)
    with pytest.raises(InputError, match="none of the model's labels"):
        trained.fit(TRAIN, foreign)
    with pytest.raises(InputError, match="add_labels adds them"):
        trained.dataset(foreign)
    with pytest.raises(TypeError, match="Expected RoleDocuments"):
        trained.evaluate([lk.Document("It is so.")])
