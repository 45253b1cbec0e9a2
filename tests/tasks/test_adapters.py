"""Taggers with low-rank adapters, on tiny backbones."""

import shutil
import zipfile

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import load_file, save_file

import legal_keras as lk
from legal_keras.errors import ModelError
from legal_keras.saving.folder import read_folder, write_folder

from ..backbones import WIDTH
from ..samples import AWKWARD, JUDGMENT, assert_same_answers, spans, toy_documents

TRAIN, DEV = toy_documents(120), toy_documents(12, seed=1)
TEXTS = ["", JUDGMENT, AWKWARD, *(document.text for document in DEV)]


def create(folder, **options):
    small = {"units": 8, "fusion_units": 16, "lora_rank": 2}
    return lk.EntityTagger.create("roberta-idcnn", TRAIN, backbone=folder, **small | options)


def projections(tagger):
    layers = tagger.model.get_layer("adapters").layers
    return [layer for layer in layers if isinstance(layer, lk.layers.LoRADense)]


@pytest.fixture(scope="module")
def tagger(tiny):
    tagger = create(tiny("roberta"))
    tagger.fit(TRAIN, DEV, epochs=3, learning_rate=0.01, augment=False, verbose=0)
    return tagger


def test_the_layer_follows_its_formula_and_merges():
    layer, rng = lk.layers.LoRADense(4, rank=2, activation="tanh"), np.random.default_rng(0)
    x = rng.normal(size=(3, 5)).astype("float32")
    layer.build(x.shape)
    a, b, kernel, bias = (rng.normal(0, 0.3, weight.shape) for weight in layer.weights)
    layer.set_weights([a, b, kernel, bias])
    want = np.tanh(x @ (kernel + a @ b) + bias)
    for outputs in (layer(x), layer.merged()(x)):
        assert_allclose(keras.ops.convert_to_numpy(outputs), want, atol=1e-5)


@pytest.mark.parametrize(("family", "adapted"), [("bert", 3), ("albert", 2), ("roberta", 1)])
def test_new_adapters_give_the_states_of_keras_nlp(family, adapted, tiny, tmp_path):
    folder = shutil.copytree(tiny(family), tmp_path / family)
    rng, weights = np.random.default_rng(1), load_file(folder / "model.safetensors")
    for name in sorted(weights):  # so that no bias or norm can be taken for another
        weights[name] += rng.normal(0, 0.2, weights[name].shape).astype("float32")
    save_file(weights, folder / "model.safetensors")

    tagger = create(folder, layers=[3], lora_layers=adapted)
    adapters, network = tagger.model.get_layer("adapters"), tagger._backbone.network
    features, _ = next(iter(tagger.dataset(DEV, batch_size=4)))
    assert (features["subwords"].numpy() == 0).any()
    got = adapters({name: features[name] for name in adapters.input})["layer_03"]
    want = network({name: features[name] for name in network.input})["layer_03"]
    is_token = features["firsts"].numpy() > 0
    assert_allclose(got.numpy()[is_token], want.numpy()[is_token], atol=5e-3)  # a float16 cache
    tagger.model.save(tmp_path / "model.keras")
    with zipfile.ZipFile(tmp_path / "model.keras") as archive:  # so it loads without keras-nlp
        assert b"keras_hub" not in archive.read("config.json")
    assert len(projections(tagger)) == 6 * (1 if family == "albert" else adapted)


def test_a_batch_is_no_longer_than_its_longest_row(tagger):
    def rows(batch_size):
        batches = [  # without the masked rows that fill a batch
            x["subwords"].numpy()[x["gaps"].numpy().any(axis=1)]
            for x, _ in tagger.dataset(DEV, batch_size=batch_size)
        ]
        assert all(subwords[:, -1].any() for subwords in batches)
        return sorted(row[row > 0].tolist() for batch in batches for row in batch)

    assert rows(batch_size=3) == rows(batch_size=1)


@pytest.mark.every_backend
def test_training_moves_the_adapters_and_not_the_backbone(tagger, tiny):
    assert tagger.evaluate(DEV).overall.f1 == 1
    for trained, new in zip(projections(tagger), projections(create(tiny("roberta"))), strict=True):
        assert_array_equal(trained.kernel.numpy(), new.kernel.numpy())
        assert trained.lora_b.numpy().any()


def test_a_folder_holds_the_adapters_and_the_head_alone(tagger, tiny, tmp_path):
    tagger.save(tmp_path)
    saved = read_folder(tmp_path)
    assert saved.details["adapters"] == {"rank": 2, "num_frozen": 1}
    assert not any(isinstance(layer, keras.Model) for layer in saved.model.layers)
    assert (WIDTH, WIDTH) not in [values.shape for values in saved.arrays.values()]

    reloaded, local = lk.load(tmp_path, allow=[tiny("roberta")]), tagger.predict(TEXTS)
    assert_same_answers(reloaded.predict(TEXTS), local)
    reloaded.add_labels(["NEW"])
    assert [*map(spans, reloaded.predict(DEV))] == [*map(spans, local[3:])]
    before = projections(reloaded)[0].lora_b.numpy()
    reloaded.fit(TRAIN[:20], DEV, epochs=1, augment=False, verbose=0)
    assert not np.array_equal(projections(reloaded)[0].lora_b.numpy(), before)


@pytest.mark.parametrize("setting", [{"rank": 10**9}, {"num_frozen": 2}, {"num_frozen": 9}])
def test_a_folder_whose_settings_are_not_its_adapters(setting, tagger, tiny, tmp_path):
    tagger.save(tmp_path, half_precision=True)
    saved = read_folder(tmp_path)
    saved.details["adapters"] |= setting
    write_folder(tmp_path, saved)
    with pytest.raises(ModelError, match="does not describe its model"):
        lk.load(tmp_path, allow=[tiny("roberta")])


def test_an_export_merges_the_adapters_and_gives_the_local_answers(tagger, frozen_tagger, tmp_path):
    ensemble = lk.EntityEnsemble([tagger, frozen_tagger])
    version = ensemble.export(tmp_path / "model")
    shapes = [shape for _, shape in tf.train.list_variables(str(version / "variables/variables"))]
    assert [WIDTH, WIDTH] in shapes
    assert [WIDTH, 2] not in shapes
    with (
        lk.serving.Server(tmp_path, port=0) as server,
        lk.serving.Client(server.address, "model") as client,
    ):
        assert_same_answers(client.predict(TEXTS), ensemble.predict(TEXTS))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lora_layers": 4}, "from 1 to 3 layers can have adapters, not 4"),
        ({"lora_layers": 0}, "from 1 to 3 layers can have adapters, not 0"),
        ({"lora_rank": 0}, "a rank of at least 1"),
        ({"frozen": True}, "a backbone that is not frozen"),
    ],
)
def test_impossible_settings(options, message, tiny):
    with pytest.raises(ModelError, match=message):
        create(tiny("roberta"), **options)
