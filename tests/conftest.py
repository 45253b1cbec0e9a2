import os
import runpy
import sys
from functools import cache
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from .seeding import seed_everything

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")  # each core has a worker of its own
# Compiling takes most of a small test's time. TensorFlow's XLA refuses the flag that JAX adds.
XLA_FLAGS = "--xla_backend_optimization_level=0"
JAX_XLA_FLAGS = f"{XLA_FLAGS} --xla_cpu_use_fusion_emitters=false"
os.environ["XLA_FLAGS"] = JAX_XLA_FLAGS if os.getenv("KERAS_BACKEND") == "jax" else XLA_FLAGS
SITE = Path(__file__).with_name("site")
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(SITE), os.getenv("PYTHONPATH")]))
if not getattr(sys.modules.get("sitecustomize"), "__file__", "").startswith(str(SITE)):
    runpy.run_path(str(SITE / "sitecustomize.py"))

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    for item in items:
        if "keras_parts" in item.path.parts:
            item.add_marker("every_backend")


@pytest.fixture(autouse=True)
def _seed_each_test():
    seed_everything()


class _SeedSharedFixtures:
    """Seeds a fixture that several tests share, since it is set up before `_seed_each_test`."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_fixture_setup(self, fixturedef):
        if fixturedef.scope != "function":
            seed_everything()


def pytest_configure(config):
    # A hook of this file itself would not be called for fixtures of the session's scope.
    config.pluginmanager.register(_SeedSharedFixtures())


@pytest.fixture(scope="session")
def preset():
    import legal_keras as lk

    return lk.load("indian_ner")


@pytest.fixture(scope="session")
def exported(preset, tmp_path_factory):
    """The folder of version 1 of the preset. Copy it before changing anything."""
    return preset.export(tmp_path_factory.mktemp("saved_models") / "indian_ner")


@pytest.fixture(scope="session")
def server(exported):
    import legal_keras as lk

    with lk.serving.Server(exported.parents[1], port=0, rest_port=0) as running:
        yield running


@pytest.fixture(scope="session")
def charge_preset():
    import legal_keras as lk

    return lk.load("chinese_charges")


@pytest.fixture(scope="session")
def charge_server(charge_preset, tmp_path_factory):
    import legal_keras as lk

    folder = tmp_path_factory.mktemp("saved_models")
    charge_preset.export(folder / "chinese_charges")
    with lk.serving.Server(folder, port=0) as running:
        yield running


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of a tiny backbone of a family. Copy it before changing anything."""
    from .backbones import write_backbone

    return cache(lambda family: write_backbone(tmp_path_factory.mktemp(family), family))


@pytest.fixture(scope="session")
def frozen_tagger(tiny):
    import legal_keras as lk

    from .samples import toy_documents

    train, options = toy_documents(120), {"units": 8, "fusion_units": 16, "frozen": True}
    tagger = lk.EntityTagger.create("roberta-idcnn", train, backbone=tiny("roberta"), **options)
    tagger.fit(train, train[:12], epochs=4, learning_rate=0.01, verbose=0)
    return tagger


@pytest.fixture(scope="session")
def role_folder(tmp_path_factory):
    """The folder of a tiny role model that `legal-keras train` made."""
    from legal_keras.cli import main

    from .role_samples import toy_judgments, write_judgments

    folder = tmp_path_factory.mktemp("roles")
    data = write_judgments(folder / "train.jsonl", toy_judgments(40))
    files = [f"--train={data}", f"--dev={data}", f"--out={folder / 'toy_roles'}"]
    with pytest.raises(SystemExit, match=r"^0$"):
        main(
            [
                "train",
                "hierarchical-idcnn",
                *files,
                "--units=8",
                "--epochs=2",
                "--learning-rate=0.02",
            ]
        )
    return folder / "toy_roles"


@pytest.fixture(scope="session")
def toy_role_tagger(role_folder):
    import legal_keras as lk

    return lk.load(role_folder)


@pytest.fixture(scope="session")
def role_server(role_folder):
    """A server with what `legal-keras export` makes of the tiny role model."""
    import legal_keras as lk
    from legal_keras.cli import main

    folder = role_folder.with_name("saved_models")
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["export", str(role_folder), f"--to={folder}"])
    with lk.serving.Server(folder, port=0, rest_port=0) as running:
        yield running
