"""A task and an architecture that one module registers work everywhere, with no other edit."""

import inspect
import json
import sys
from pathlib import Path

import keras
import numpy as np
import pytest

import legal_keras as lk
from legal_keras import catalog
from legal_keras.analyses import analyses
from legal_keras.cli.predict import predict_command
from legal_keras.cli.train import train_command
from legal_keras.errors import ModelError
from legal_keras.tasks.options import UNITS

from ..samples import toy_cases
from ..tasks.test_own_models import classifier


@pytest.fixture
def plugin(tmp_path_factory, monkeypatch):
    """Starts from an empty catalog, with a package installed that names `tests.plugin`."""
    info = tmp_path_factory.mktemp("site") / "toy-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: toy\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[legal_keras]\ntoy = tests.plugin\n")
    monkeypatch.syspath_prepend(info.parent)
    monkeypatch.delitem(sys.modules, "tests.plugin", raising=False)
    for name, value in {"_tasks": {}, "_architectures": {}, "_is_loaded": False}.items():
        monkeypatch.setattr(catalog, name, value)
    return info


def local_and_served(run, command, *inputs):
    assert run("export", "mine").status == 0
    arguments = [command, *inputs, "--model=mine", "--format=jsonl"]
    with lk.serving.Server("saved_models", port=0) as server:
        outputs = [run(*arguments).out, run(*arguments, "--server", server.address).out]
        with lk.serving.Client(server.address, "mine") as client:
            from_client = client.predict([Path(name).read_text("utf-8") for name in inputs])
    return *([*map(json.loads, out.splitlines())] for out in outputs), from_client


def test_a_third_task(plugin, run):
    rows = [f"Appeal {n} is {x}.,{x}" for n in range(9) for x in ("allowed", "dismissed")]
    Path("a.csv").write_text("\n".join(["text,label", *rows]))
    Path("won.txt").write_text("The appeal is allowed.")
    Path("lost.txt").write_text("It is dismissed.")
    assert "outcomes: averaged embeddings" in run("models").out
    assert "Tell how appeals ended." in run("--help").out
    status, _, err = run(
        "train", "bag-of-words", "--train=a.csv", "--dev=a.csv", "--out=mine", "--units=3"
    )
    assert (status, err.count("Epoch ")) == (0, 3)
    assert lk.load("mine").model.layers[1].output_dim == 3
    assert json.loads(run("evaluate", "mine", "a.csv", "--format=json").out)["f1"] == 1
    assert run("outcome", "lost.txt", "--model=mine").out == "lost.txt was dismissed\n"
    assert "use `legal-keras outcome`" in run("ner", "won.txt", "--model=mine").err

    local, served, from_client = local_and_served(run, "outcome", "won.txt", "lost.txt")
    want = [{"id": "won.txt", "outcome": "allowed"}, {"id": "lost.txt", "outcome": "dismissed"}]
    assert local == served == want
    assert [answer.outcome for answer in from_client] == ["allowed", "dismissed"]


def test_a_new_architecture_whose_batch_statistics_are_refreshed(plugin, run):
    cases = [case for case in toy_cases(90) if len(case.charges) == 1]
    rows = (json.dumps({"fact": case.fact, "charges": case.charges}) for case in cases)
    Path("a.jsonl").write_text("\n".join(rows))
    Path("theft.txt").write_text(
        next(x.fact for x in cases if x.charges == ["盗窃"]), encoding="utf-8"
    )
    data = ["--train=a.jsonl", "--dev=a.jsonl", "--out=mine"]
    assert "--gates is for gated-capsules" in run("train", "cnn", *data, "--gates=3").err
    flags = ["--gates=3", "--epochs=4", "--learning-rate=0.02", "--tensorboard=logs"]
    assert run("train", "gated-capsules", *data, *flags).status == 0

    predictor = lk.load("mine")
    model = predictor.model
    assert model.get_layer("gates").units == 24
    [layer] = [x for x in model.layers if isinstance(x, keras.layers.BatchNormalization)]
    [(batch, _)] = predictor.dataset(cases, batch_size=len(cases))
    capsules = keras.Model(model.input, layer.input)(batch).numpy()
    np.testing.assert_allclose(layer.moving_mean, capsules.mean(axis=0), atol=1e-5)
    np.testing.assert_allclose(layer.moving_variance, capsules.var(axis=0), rtol=0.01)

    history = json.loads(Path("mine/history.json").read_text())
    assert [epoch["epoch"] for epoch in history] == [1, 2, 3, 4]
    assert logged_scalars("logs/train", "epoch_dev_accuracy") == pytest.approx(
        [epoch["dev_accuracy"] for epoch in history]
    )
    [local], [served], [from_client] = local_and_served(run, "charge", "theft.txt")
    assert local["charges"][0]["name"] == served["charges"][0]["name"] == "盗窃"
    assert from_client.charges[0].score == pytest.approx(local["charges"][0]["score"], abs=1e-4)


def logged_scalars(folder, tag):
    import tensorflow as tf
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    events = EventAccumulator(folder).Reload().Tensors(tag)
    return [float(tf.make_ndarray(event.tensor_proto)) for event in events]


def test_a_name_is_taken_once_and_an_architecture_needs_its_task():
    with pytest.raises(ModelError, match="already has another spec"):
        catalog.register(catalog.Architecture("cnn", "charges", "mine", print))
    with pytest.raises(
        ModelError, match="no task is named 'verdicts'; there are entities, charges"
    ):
        catalog.register(catalog.Architecture("new", "verdicts", "mine", print))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"options": [catalog.Option("units", float, "")]}, "another option named units"),
        ({"options": [catalog.Option("seed", int, "")]}, "already use the name seed"),
        ({"fit_defaults": {"epochs": 3}}, "cannot set epochs; for charges it can set loss and opt"),
    ],
)
def test_a_spec_that_would_break_the_commands_is_refused_whole(mistake, message):
    good = catalog.Architecture("good", "charges", "mine", print)
    with pytest.raises(ModelError, match=message):
        catalog.register(good, catalog.Architecture("bad", "charges", "mine", print, **mistake))
    assert not {"good", "bad"} & set(catalog.architectures())


def test_the_reserved_names_are_those_of_the_commands():
    commands = [train_command(), *map(predict_command, analyses().values())]
    names = {name for command in commands for name in inspect.signature(command).parameters}
    options = {x.name for analysis in analyses().values() for x in analysis.options}
    assert names - options - set(catalog.train_options()) < catalog.RESERVED_OPTION_NAMES


def test_a_broken_plugin_is_left_out_whole(plugin):
    (plugin / "entry_points.txt").write_text("[legal_keras]\nbroken = broken_plugin\n")
    (plugin.parent / "broken_plugin.py").write_text(
        "from legal_keras.catalog import Architecture, register\n"
        "register(Architecture('half', 'charges', 'mine', print))\n"
        "import a_missing_module\n"
    )
    with pytest.warns(UserWarning, match="broken_plugin is left out: No module named 'a_missing"):
        names = set(catalog.architectures())
    assert "sattcaps" in names
    assert "half" not in names


def test_a_registered_function_is_checked_and_its_refusal_is_one_line(plugin, run):
    def build(vocabulary_size, num_charges, units=4):
        if units % 2:
            raise ValueError("Expected an even number of units.")
        return classifier(vocabulary_size, num_charges, activation="softmax")

    catalog.register(catalog.Architecture("soft", "charges", "mine", build, [UNITS]))
    Path("a.csv").write_text("text,label\nHe took it.,theft\nHe lied.,fraud\n")
    command = ["train", "soft", "--train=a.csv", "--dev=a.csv", "--out=mine"]
    assert "logits" in run(*command).err.splitlines()[-1]
    assert run(*command, "--units=3").err.endswith("soft: Expected an even number of units.\n")


def test_a_folder_of_an_unknown_task_says_what_is_missing(tmp_path):
    manifest = json.loads(
        (Path(lk.__file__).parent / "presets/indian_ner/manifest.json").read_text()
    )
    (tmp_path / "manifest.json").write_text(json.dumps(manifest | {"task": "verdicts"}))
    with pytest.raises(ModelError, match=r"no task is named 'verdicts'.*package that registers it"):
        lk.load(tmp_path)


def test_every_option_is_an_argument_of_the_function_that_gets_it():
    for architecture in catalog.architectures().values():
        task = catalog.get_task(architecture.task)
        functions = [architecture.model, architecture.builder or task.builder]
        taken = {x for f in functions for x in inspect.signature(catalog.resolve(f)).parameters}
        assert {option.name for option in architecture.options} <= taken, architecture.name
        fit = inspect.signature(catalog.resolve(task.task_class).fit).parameters
        assert {option.name for option in task.fit_options} <= set(fit)
