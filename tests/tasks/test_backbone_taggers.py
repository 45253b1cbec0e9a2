"""The Legal_try models, on tiny backbones."""

import json
import shutil

import huggingface_hub.constants
import keras
import keras_nlp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer

import legal_keras as lk
from legal_keras.backbones.feature_cache import FeatureCache
from legal_keras.errors import ModelError
from legal_keras.tasks.entities.training import predict_from_cache

from ..backbones import POSITIONS, WIDTH, tokenizer_of, write_backbone
from ..samples import AWKWARD, JUDGMENT, assert_same_answers, interrupter, spans, toy_documents

TRAIN, DEV = toy_documents(60), toy_documents(12, seed=1)
SMALL = {"units": 8, "fusion_units": 16}


def create(architecture, folder, **options):
    return lk.EntityTagger.create(architecture, TRAIN, backbone=folder, **SMALL | options)


@pytest.fixture
def computed(monkeypatch):
    """The rows that have gone through a frozen backbone into a cache."""
    rows, compute = [], FeatureCache._compute
    monkeypatch.setattr(FeatureCache, "_compute", lambda *x: [compute(*x), rows.extend(x[1])])
    return rows


@pytest.mark.parametrize("family", ["bert", "albert", "roberta"])
def test_the_head_gets_the_backbones_state_at_each_first_subword(family, tiny):
    text, folder = " The Patna High Court rewarded 987", tiny(family)
    tagger = create("roberta-idcnn", folder, frozen=True, word_features=False)
    [(features, _)] = tagger.dataset([lk.Document(text)], batch_size=1)
    assert sorted(features) == ["gaps", "layer_01", "layer_02", "layer_03"]

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    encoding = tokenizer.encode(text, add_special_tokens=False)
    opening, closing = ("<s>", "</s>") if family == "roberta" else ("[CLS]", "[SEP]")
    ids = np.array(
        [[tokenizer.token_to_id(opening), *encoding.ids, tokenizer.token_to_id(closing)]]
    )
    whole = keras_nlp.models.Backbone.from_preset(str(folder))
    inputs = {"token_ids": ids, "padding_mask": ids * 0 + 1, "segment_ids": ids * 0}
    last = keras.tree.flatten(whole({name: inputs[name] for name in whole.input}))[-1]
    firsts = 1 + np.unique(encoding.word_ids, return_index=True)[1]
    assert_allclose(features["layer_03"][0, :6], np.array(last)[0, firsts], atol=3e-3)
    assert not np.allclose(features["layer_02"], features["layer_03"], atol=0.05)


@pytest.mark.every_backend
def test_plain_fit_moves_the_backbone_slowly_and_lowers_the_loss(tiny, tmp_path):
    tagger = create("albert-idcnn", tiny("albert"), layers=[1])
    backbone, crf = tagger.model.get_layer("backbone"), tagger.model.crf
    before, dataset = [backbone.get_weights(), crf.get_weights()], tagger.dataset(TRAIN)
    assert next(iter(dataset))[1].shape[0] == 4
    losses = tagger.model.fit(dataset, epochs=3, shuffle=False, verbose=0).history["loss"]
    assert losses[-1] < 0.7 * losses[0]

    def moved(layer, old):
        return max(abs(a - b).max() for a, b in zip(layer.get_weights(), old, strict=True))

    steps = 3 * len(dataset)
    assert 1e-5 < moved(backbone, before[0]) < 3e-5 * steps < moved(crf, before[1])

    tagger.model.save(tmp_path / "checkpoint.keras")
    reloaded = keras.saving.load_model(tmp_path / "checkpoint.keras")
    assert [*map(len, (x.variables for x in reloaded.optimizer.optimizers))] == [
        len(x.variables) for x in tagger.model.optimizer.optimizers
    ]


def test_fine_tuning_resumes_and_is_whole_without_the_backbones_folder(tiny, tmp_path):
    folder = shutil.copytree(tiny("bert"), tmp_path / "bert")
    tagger = create("roberta-idcnn", folder, layers=[1])
    assert not any("transformer_layer_1" in weight.path for weight in tagger.model.weights)
    tagger.add_labels(["NEW"])
    options = {"epochs": 2, "checkpoint": tmp_path / "state.zip", "verbose": 0}
    with pytest.raises(KeyboardInterrupt):
        tagger.fit(TRAIN, DEV, callbacks=[interrupter(before_epoch=2)], **options)
    first, second = tagger.fit(TRAIN, DEV, callbacks=[interrupter(before_epoch=1)], **options)
    assert second["loss"] < first["loss"]
    tagger.save(tmp_path / "saved")
    shutil.rmtree(folder)

    texts, reloaded = ["", JUDGMENT, AWKWARD], lk.load(tmp_path / "saved")
    local = tagger.predict(texts)
    assert any(document.entities for document in local)
    assert_same_answers(reloaded.predict(texts), local)
    reloaded.export(tmp_path / "served" / "model")
    with (
        lk.serving.Server(tmp_path / "served", port=0) as server,
        lk.serving.Client(server.address, "model") as client,
    ):
        assert_same_answers(client.predict(texts), local)


@pytest.mark.every_backend
def test_a_frozen_tagger_learns_and_reads_a_text_of_many_windows(frozen_tagger):
    assert frozen_tagger.evaluate(DEV).overall.f1 == 1
    text, want = "", []
    for document in toy_documents(60, seed=2):
        want += [(len(text) + a, len(text) + b, label) for a, b, label in spans(document)]
        text += f"{document.text} "
    assert len(text.split()) > 5 * POSITIONS
    got = spans(frozen_tagger.predict([text])[0])
    assert len(set(got) ^ set(want)) <= 0.1 * len(want)


def test_cached_and_uncached_features_give_the_same_answers(frozen_tagger, tmp_path):
    documents = [*DEV, lk.Document(JUDGMENT), lk.Document("")]
    pipeline, cache = frozen_tagger._pipeline, frozen_tagger._cache(tmp_path)
    cached = predict_from_cache(pipeline, frozen_tagger.labels, documents, cache)(documents)
    direct = frozen_tagger.predict(documents)
    assert [*map(spans, cached)] == [*map(spans, direct)]
    scores = [[entity.score for x in found for entity in x.entities] for found in (cached, direct)]
    assert_allclose(*scores, atol=2e-3)  # the cache has half precision


def test_a_cache_is_resumed_and_is_never_stale(tmp_path, computed):
    def newly_computed(documents, **options):
        computed.clear()
        tagger = create("roberta-idcnn", tmp_path / "backbone", frozen=True, **options)
        tagger.dataset(documents, cache=tmp_path / "cache")
        return len(computed)

    write_backbone(tmp_path / "backbone", "roberta")
    one, two = lk.Document("The first text."), lk.Document("The second text.")
    assert newly_computed([one], layers=[2]) == 1
    assert newly_computed([one, two], layers=[2]) == 1
    assert newly_computed([two, one], layers=[2]) == 0
    assert newly_computed([one, two], layers=[1, 2]) == 2
    next((tmp_path / "cache").glob("*/layer_01/*")).write_bytes(b"cut short")
    assert newly_computed([one, two], layers=[1, 2]) == 1
    write_backbone(tmp_path / "backbone", "roberta", seed=1)
    assert newly_computed([one, two], layers=[2]) == 2


def test_a_frozen_backbone_is_stored_by_name_and_must_be_the_same(tmp_path, monkeypatch):
    folder = write_backbone(tmp_path / "mine", "roberta")
    tagger = create("roberta-idcnn", folder, frozen=True, layers=[3])
    tagger.save(tmp_path / "saved")
    assert not any("transformer" in weight.path for weight in tagger.model.weights)

    (tmp_path / "copies").mkdir()
    moved = folder.rename(tmp_path / "copies" / "mine")
    with pytest.raises(ModelError, match=r"no such folder.*DIR/mine and set LEGAL_KERAS_BACKBONES"):
        lk.load(tmp_path / "saved", allow=[folder])
    monkeypatch.setenv("LEGAL_KERAS_BACKBONES", str(tmp_path / "copies"))
    assert lk.load(tmp_path / "saved").labels == tagger.labels
    tokenizer_of("bert").save(str(moved / "tokenizer.json"))
    with pytest.raises(ModelError, match="no longer has the tokenizer"):
        lk.load(tmp_path / "saved")
    write_backbone(moved, "roberta", seed=1)
    with pytest.raises(ModelError, match="no longer has the weights"):
        lk.load(tmp_path / "saved")


def test_without_a_network_the_error_names_the_backbone(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(ModelError, match=r"albert/albert-base-v2 is needed.*DIR/albert-base-v2"):
        lk.EntityTagger.create("albert-bilstm", TRAIN)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.safetensors", None, r"no model\.safetensors.*save_pretrained"),
        ("model.safetensors", "cut short", "not usable as a backbone"),
        ("tokenizer.json", "{", "not usable as a backbone"),
        ("config.json", json.dumps({"model_type": "gpt2"}), "of the type gpt2"),
        ("config.json", json.dumps({"model_type": "bert", "hidden_act": "relu"}), "act is relu"),
    ],
)
def test_a_folder_that_is_no_backbone(file, content, message, tiny, tmp_path):
    path = shutil.copytree(tiny("bert"), tmp_path / "bert") / file
    path.unlink() if content is None else path.write_text(content)
    with pytest.raises(ModelError, match=message):
        create("albert-bilstm", path.parent)


def test_a_bert_with_a_vocabulary_file_alone(tiny, tmp_path):
    folder = shutil.copytree(tiny("bert"), tmp_path / "bert")
    Tokenizer.from_file(str(folder / "tokenizer.json")).model.save(str(folder))
    (folder / "tokenizer.json").unlink()
    ours, theirs = (
        next(iter(create("albert-idcnn", x).dataset(DEV)))[0] for x in (folder, tiny("bert"))
    )
    assert ours["subwords"].numpy().tolist() == theirs["subwords"].numpy().tolist()


@pytest.mark.parametrize("family", ["bert", "albert", "roberta"])
def test_other_checkpoints_of_the_same_network(family, tiny, tmp_path):
    """With no prefix or pooler; and for RoBERTa, with part of each position in its token type."""
    folder = write_backbone(shutil.copytree(tiny(family), tmp_path / "a"), family, bare=True)
    if family == "roberta":
        weights, offset = load_file(folder / "model.safetensors"), np.arange(WIDTH, dtype="float32")
        weights["embeddings.token_type_embeddings.weight"] += offset
        weights["embeddings.position_embeddings.weight"] -= offset
        save_file(weights, folder / "model.safetensors")
    ours, theirs = (
        next(iter(create("albert-idcnn", x, frozen=True).dataset(DEV[:1])))[0]["layer_03"]
        for x in (folder, tiny(family))
    )
    assert_allclose(ours, theirs, atol=3e-3)


def test_layers_out_of_range(tiny):
    with pytest.raises(ModelError, match=r"layers 1 to 3, not \[0, 3\]"):
        create("roberta-bilstm", tiny("roberta"), layers=[0, 3], frozen=True)


@pytest.mark.downloads
def test_fine_tuning_real_roberta_moves_it_and_lowers_the_loss():
    tagger = lk.EntityTagger.create("roberta-idcnn", TRAIN, layers=[1, 2])
    kernel = tagger.model.get_layer("backbone").trainable_weights[-2]
    before, dataset = kernel.numpy(), tagger.dataset(TRAIN[:8])
    losses = tagger.model.fit(dataset, epochs=4, shuffle=False, verbose=0).history["loss"]
    assert losses[-1] < 0.7 * losses[0]
    assert 1e-5 < abs(kernel.numpy() - before).max() < 1e-3
