"""Every kind of export, in a Session of the TensorFlow version that the pinned image has.

`make stock` installs that version in .venv-stock and runs this file, which `make test` leaves out.
"""

import json
import os
import re
import subprocess
from functools import cache

import numpy as np
import pytest
from tokenizers import normalizers

import legal_keras as lk
from legal_keras.saved_model import allowed_ops
from legal_keras.saved_model.signature import as_documents

from ..backbones import tokenizer_of, write_backbone
from ..role_samples import roughly, toy_judgments
from ..samples import (
    AWKWARD,
    CASE,
    JUDGMENT,
    ROOT,
    THEFT,
    assert_same_answers,
    assert_same_predictions,
    toy_cases,
    toy_documents,
)
from . import stock_session

[VERSION] = re.findall(
    r"(?m)^FROM tensorflow/serving:(\S+)", (ROOT / "serving/Dockerfile").read_text()
)
UNNORMALIZED = (
    "Vie\u0302\u0323t \ufb01rm \u1112\u1161\u11ab\uae00 \uff29\uff30\uff23 Stra\xdfe \u3220"
)
JUDGMENTS = [JUDGMENT, "", AWKWARD, UNNORMALIZED]
FACTS = [CASE, "", THEFT + UNNORMALIZED, *(case.fact for case in toy_cases(2, seed=1))]
DEFENDANTS = [["某乙", "某甲"], ["某丙"], [], ["桑青禾"]]
CHARGE_ARCHITECTURES = list(lk.catalog.architectures("charges"))

# The head that each family gets, and the normalizer of its tokenizer if that is not the tiny one's.
FAMILIES = {
    "bert": ("roberta-bilstm", None),
    "roberta": ("roberta-idcnn", normalizers.NFKC()),
    "albert": (
        "albert-bilstm",
        normalizers.Sequence(
            [normalizers.NFKD(), normalizers.StripAccents(), normalizers.Lowercase()]
        ),
    ),
}


def in_stock_environment(folder, command, *arguments):
    python, report = ROOT / ".venv-stock/bin/python", folder / "report.json"
    line = [python, stock_session.__file__, command, report, *arguments]
    environment = os.environ | {"PYTHONPATH": ""}  # without the tests' own settings
    done = subprocess.run(line, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(report.read_text())


def read_reply(task, texts, reply):
    """A reply as the objects that `predict` gives."""
    encode = np.frompyfunc(lambda x: x.encode() if isinstance(x, str) else x, 1, 1)
    outputs = {name: encode(np.array(values, object)) for name, values in reply.items()}
    return lk.catalog.get_task(task).read_answers(as_documents(texts), outputs)


def assert_same_roles(got, want):
    assert got == roughly(want)


# For each task, how its answers are compared, and their attribute that has scores.
COMPARISONS = {
    "entities": (assert_same_answers, "entities"),
    "roles": (assert_same_roles, "sentences"),
    "charges": (assert_same_predictions, "ranking"),
}


def assert_stock_answers_are_local(model, texts, folder):
    batches = [texts, texts[:1], [""]]
    requests = [("serving_default", {"text": batch}) for batch in batches]
    if lk.catalog.get_task(model.name).reads_defendants:
        names = [DEFENDANTS[n % len(DEFENDANTS)] for n in range(len(texts))]
        batches.append([{"text": x, "defendants": y} for x, y in zip(texts, names, strict=True)])
        requests.append(("defendants", {"text": texts, "defendants": [*map("\n".join, names)]}))
    (folder / "requests.json").write_text(json.dumps(requests))
    export = model.export(folder / "model")
    report = in_stock_environment(folder, "run", export, folder / "requests.json")
    assert report["unknown_attributes"] == []
    assert set(report["warmed_up"]) == {signature for signature, _ in requests}

    assert_same, scored = COMPARISONS[model.name]
    local = [model.predict(batch) for batch in batches]
    for batch, reply, want in zip(batches, report["replies"], local, strict=True):
        assert_same(read_reply(model.name, batch, reply), want)
    # The comparison would say little if the model answered every text alike.
    found = (getattr(x, scored) for x in local[0])
    assert len({round(item.score, 3) for items in found for item in items}) > 3


def perturbed(task, noise=0.3):
    """Noise on the weights stands in for training, so that no layer is left at zero."""
    rng = np.random.default_rng(0)
    for weight in task.model.trainable_weights:
        weight.assign(weight.numpy() + rng.normal(0, noise, weight.shape))
    return task


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    @cache
    def folder_of(family):
        folder, tokenizer = tmp_path_factory.mktemp(family), tokenizer_of(family)
        tokenizer.normalizer = FAMILIES[family][1] or tokenizer.normalizer
        tokenizer.save(str(folder / "tokenizer.json"))
        return write_backbone(folder, family)

    return folder_of


def compact_tagger():
    return perturbed(lk.EntityTagger.create("compact", toy_documents(30), width=16, units=8))


def backbone_tagger(backbone, family, frozen):
    options = {"backbone": backbone(family), "frozen": frozen, "units": 8}
    return perturbed(lk.EntityTagger.create(FAMILIES[family][0], toy_documents(30), **options))


def charge_network(architecture, space="", **options):
    cases = toy_cases(60, space=space)
    return perturbed(lk.ChargePredictor.create(architecture, cases, units=8, **options))


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    return in_stock_environment(tmp_path_factory.mktemp("stock"), "describe")


def test_the_environment_has_the_versions_of_the_pinned_image(stock):
    assert stock["tensorflow"] == VERSION
    assert stock["tensorflow_text"].split(".")[:2] == VERSION.split(".")[:2]


def test_export_knows_every_op_and_attribute_that_is_newer(stock):
    """Ops for XLA and TPUs are refused whatever their age."""
    ours, theirs = stock_session.describe()["ops"], stock["ops"]
    ours = {op: set(names) for op, names in ours.items() if not re.search("Xla|TPU", op)}
    assert ours.keys() - theirs.keys() == allowed_ops.NEWER_OPS
    newer = {op: names - set(theirs[op]) for op, names in ours.items() if op in theirs}
    assert {op: names for op, names in newer.items() if names} == allowed_ops.NEWER_ATTRIBUTES


@pytest.mark.parametrize(
    ("name", "texts"),
    [("indian_ner", JUDGMENTS), ("indian_roles", JUDGMENTS), ("chinese_charges", FACTS)],
)
def test_a_default_preset(name, texts, tmp_path):
    assert_stock_answers_are_local(lk.load(name), texts, tmp_path)


def test_a_compact_tagger(tmp_path):
    assert_stock_answers_are_local(compact_tagger(), JUDGMENTS, tmp_path)


@pytest.mark.parametrize("frozen", [True, False], ids=["frozen", "fine-tuned"])
@pytest.mark.parametrize("family", FAMILIES)
def test_a_tagger_on_a_backbone(backbone, family, frozen, tmp_path):
    assert_stock_answers_are_local(backbone_tagger(backbone, family, frozen), JUDGMENTS, tmp_path)


def test_a_tagger_with_adapters(backbone, tmp_path):
    options = {"backbone": backbone("roberta"), "lora_rank": 2, "units": 8}
    tagger = perturbed(lk.EntityTagger.create("roberta-bilstm", toy_documents(30), **options))
    assert_stock_answers_are_local(tagger, JUDGMENTS, tmp_path)


def test_an_ensemble(backbone, tmp_path):
    """It votes by both rules. Untrained members seldom agree, so one vote must be enough."""
    pair = [backbone_tagger(backbone, "roberta", True) for _ in range(2)]
    members = [compact_tagger(), lk.EntityEnsemble(pair, vote="majority")]
    assert_stock_answers_are_local(lk.EntityEnsemble(members, threshold=0), JUDGMENTS, tmp_path)


@pytest.mark.parametrize("architecture", list(lk.catalog.architectures("roles")))
def test_a_role_architecture(architecture, tmp_path):
    tagger = perturbed(lk.RoleTagger.create(architecture, toy_judgments(30), units=8), noise=0.05)
    assert_stock_answers_are_local(tagger, [*JUDGMENTS, "word " * 600], tmp_path)


@pytest.mark.parametrize("architecture", CHARGE_ARCHITECTURES)
def test_a_charge_architecture(architecture, tmp_path):
    if architecture == "tfidf-svm":
        predictor = lk.ChargePredictor.create(architecture, toy_cases(60))
        predictor.fit(toy_cases(60), toy_cases(12, seed=1), verbose=0)
    else:
        predictor = charge_network(architecture, word_dim=8)
    assert_stock_answers_are_local(predictor, FACTS, tmp_path)


def test_a_charge_model_with_ngrams(tmp_path):
    predictor = charge_network("cnn", word_dim=8)
    predictor.add_ngrams(toy_cases(60), toy_cases(12, seed=1))
    assert_stock_answers_are_local(predictor, FACTS, tmp_path)


def test_a_charge_model_of_segmented_words(tmp_path):
    predictor = charge_network("sattcaps", space=" ", segmented=True, word_dim=8)
    texts = [case.fact for case in toy_cases(5, seed=1, space=" ")]
    assert_stock_answers_are_local(predictor, [*texts, "", UNNORMALIZED], tmp_path)


def test_a_charge_model_on_a_backbone(backbone, tmp_path):
    predictor = charge_network("sattcaps", backbone=backbone("bert"))
    assert_stock_answers_are_local(predictor, [*FACTS, JUDGMENT], tmp_path)
