import logging
import shutil

import keras
import numpy as np
import pyarrow
import pytest

import legal_keras as lk
from legal_keras.errors import InputError, ModelError
from legal_keras.tasks.entities import training

from ..samples import assert_same_answers, found, marked, toy_documents
from ..saved_folders import edit_manifest

TRAIN, DEV = toy_documents(120), toy_documents(12, seed=1)
SMALL = {"width": 24, "units": 12, "dilations": (1,), "dropout": 0.0}


@pytest.fixture(scope="module")
def trained():
    tagger = lk.EntityTagger.create("compact", TRAIN, **SMALL)
    tagger.model.fit(tagger.dataset(TRAIN, training=True, seed=0), epochs=6, verbose=0)
    return tagger


@pytest.fixture(scope="module")
def saved(trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "toy"
    trained.save(folder)
    return folder


@pytest.fixture
def copy(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "copy")


@pytest.mark.every_backend
def test_plain_fit_learns_and_a_reload_answers_the_same(trained, saved):
    assert trained.labels == ["AMOUNT", "COURT"]
    assert trained.evaluate(DEV).overall.f1 == 1
    assert_same_answers(lk.load(saved).predict(DEV), trained.predict(DEV))


@pytest.mark.every_backend
def test_a_score_is_the_probability_of_the_span():
    document = marked("[a b|X] c [d|Y]")
    tagger = lk.EntityTagger.create("compact", [document], **SMALL)
    tagger.model.crf.bias.assign([0, 1, 1.5, 0, 0])
    [(features, _)] = tagger.dataset([document], batch_size=1).as_numpy_iterator()
    potentials = np.array(tagger.model(features)["potentials"])[:, :4]
    paths = np.array(list(np.ndindex(5, 5, 5, 5)))
    crf = tagger.model.crf
    p = np.exp(np.array(crf.log_likelihood(potentials.repeat(len(paths), 0), paths)))

    entities = tagger.predict([document])[0].entities
    assert any(" " in entity.text for entity in entities)
    for entity in entities:
        first, last = entity.start // 2, entity.end // 2
        begin = tagger.tag_names.index(f"B-{entity.label}")
        has_span = (paths[:, first] == begin) & (paths[:, first + 1 : last + 1] == begin + 1).all(1)
        has_span &= (paths[:, last + 1 : last + 2] != begin + 1).all(1)
        assert entity.score == pytest.approx(p[has_span].sum(), abs=1e-5)


def test_a_long_document_is_learned_from_whole(trained):
    document = marked("[Rs 5|AMOUNT] and " * 400)
    batches = list(trained.dataset([document]).as_numpy_iterator())
    assert sum((features["words"] > 0).sum() for features, _ in batches) == 1200 + 2 * 64
    assert np.isfinite(loss := trained.model.evaluate(trained.dataset([document]), verbose=0))
    assert loss < 10_000  # no window opens with I-


def test_new_labels_keep_what_was_learned(saved):
    tagger = lk.load(saved)
    extra = [marked(f"A fine of [Rs {n}|AMOUNT] was paid on [day {n}|DAY].") for n in range(10, 40)]
    with pytest.raises(InputError, match=r"lacks the labels \['DAY'\]"):
        tagger.dataset(extra)
    tagger.add_labels(["DAY", "COURT"])
    assert tagger.labels == ["AMOUNT", "COURT", "DAY"]
    assert tagger.evaluate(DEV).overall.f1 == 1


def test_fit_resumes_exactly_and_keeps_the_best_epoch(tmp_path, monkeypatch, caplog):
    def run(checkpoint, scores, **options):
        keras.utils.set_random_seed(0)
        tagger = lk.EntityTagger.create("compact", TRAIN[:20], **SMALL | {"dropout": 0.2})
        seen = []

        def score_entities(*_):
            if not scores:
                raise KeyboardInterrupt
            seen.append(tagger.model.get_weights())
            return lk.evaluation.EntityReport(lk.evaluation.Score(scores.pop(0), 10, 10), {})

        monkeypatch.setattr(training, "score_entities", score_entities)
        options = {"epochs": 3, "checkpoint": checkpoint, "verbose": 0} | options
        return tagger.fit(TRAIN[:20], DEV, **options), tagger.model.get_weights(), seen

    whole, best, seen = run(None, [3, 9, 5])
    assert [epoch["dev_f1"] for epoch in whole] == [0.3, 0.9, 0.5]
    assert all(map(np.array_equal, best, seen[1]))

    checkpoint = tmp_path / "state.zip"
    with pytest.raises(KeyboardInterrupt):
        run(checkpoint, [3, 9])
    with pytest.raises(ModelError, match="other data or settings"):
        run(checkpoint, [], epochs=4)
    with caplog.at_level(logging.INFO, "legal_keras"):
        resumed, resumed_best, _ = run(checkpoint, [5])
    assert "Resuming after epoch 2 of 3" in caplog.text
    assert [e["loss"] for e in resumed] == pytest.approx([e["loss"] for e in whole], rel=1e-4)
    assert all(np.allclose(a, b, atol=1e-4) for a, b in zip(resumed_best, best, strict=True))
    checkpoint.write_bytes(checkpoint.read_bytes()[:-99])
    with pytest.raises(ModelError, match="a damaged checkpoint"):
        run(checkpoint, [])


def test_word_vectors_cover_words_that_training_never_saw():
    vectors = {"Kerala": [3.0, 0.0], "delhi": [0.0, 3.0]}
    tagger = lk.EntityTagger.create("compact", TRAIN, vectors=vectors, **SMALL)
    [(features, _)] = tagger.dataset([marked("KERALA Delhi Goa")], batch_size=1)
    rows = tagger.model.get_layer("vectors").get_weights()[0][features["words"][0, :3]]
    assert (rows > 0).tolist() == [[True, False], [False, True], [False, False]]


def test_misuse_is_explained(trained):
    with pytest.raises(TypeError, match=r"pass \[text\]"):
        trained.predict("one text")
    for table in (pyarrow.table({"text": ["a"]}), {"text": ["a"]}):
        with pytest.raises(TypeError, match=r"pass a column|pass its values"):
            trained.predict(table)
    with pytest.raises(TypeError, match="text 1 to be a str"):
        trained.predict(["a", None])
    with pytest.raises(InputError, match=r"text 0: .* over the limit"):
        trained.predict(["a" * (lk.data.MAX_CHARACTERS + 1)])
    with pytest.raises(InputError, match="no entities"):
        lk.EntityTagger.create("compact", [lk.Document("a")])
    with pytest.raises(ModelError, match="no such architecture"):
        lk.EntityTagger.create("huge", TRAIN)


def test_half_precision_is_smaller_and_answers_alike(trained, saved, tmp_path):
    trained.save(tmp_path, half_precision=True)
    half, full = (next(folder.glob("*.keras")).stat().st_size for folder in (tmp_path, saved))
    assert half < 0.6 * full
    assert [found(d) for d in lk.load(tmp_path).predict(DEV)] == [found(d) for d in DEV]


DAMAGE = {
    "no manifest.json": lambda folder: (folder / "manifest.json").unlink(),
    "a damaged manifest": lambda folder: (folder / "manifest.json").write_text("{"),
    "not the manifest": lambda folder: (folder / "manifest.json").write_text("[]"),
    "damaged, or not": lambda folder: edit_manifest(folder, training_size="many"),
    "is missing": lambda folder: next(folder.glob("vocabulary*")).unlink(),
    "fails its checksum": lambda folder: next(folder.glob("*.keras")).write_bytes(b"PK"),
    "by a later legal-keras": lambda folder: edit_manifest(folder, format_version=99),
    "does not describe": lambda folder: edit_manifest(folder, labels=["A"]),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_a_damaged_folder_gets_one_line(message, copy):
    DAMAGE[message](copy)
    with pytest.raises(ModelError, match=message) as caught:
        lk.load(copy)
    assert str(copy) in str(caught.value)
    assert "\n" not in str(caught.value)


def test_saving_over_a_model_is_all_or_nothing(copy, monkeypatch):
    (copy / "notes.txt").write_text("mine")
    other = lk.EntityTagger.create("compact", [marked("[a|NEW]")], **SMALL)
    replace = type(copy).replace

    def fail_on_the_manifest(draft, target):
        if target.name == "manifest.json":
            raise OSError("disk full")
        return replace(draft, target)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="disk full"):
        patch.setattr(type(copy), "replace", fail_on_the_manifest)
        other.save(copy)
    assert lk.load(copy).labels == ["AMOUNT", "COURT"]
    other.save(copy)
    assert lk.load(copy).labels == ["NEW"]
    assert (copy / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("units", [0, 4], ids=["IDCNN", "BiLSTM"])
def test_compact_scores_a_row_the_same_with_any_padding(units):
    model = lk.models.compact(9, ["O", "B-A", "I-A"], width=8, units=units)
    assert any(isinstance(x, lk.layers.Bidirectional) for x in model.layers) == bool(units)
    rng = np.random.default_rng(0)
    row = {k: rng.integers(1, 8, (1, 5, *x.shape[2:])) for k, x in model.input.items()}
    padded = {k: np.concatenate([x, 0 * x], axis=1) for k, x in row.items()}
    short, long = (keras.ops.convert_to_numpy(model(x)["potentials"]) for x in (row, padded))
    np.testing.assert_allclose(long[:, :5], short, atol=1e-5)
