"""The files in serving/, for the stock image."""

import inspect
import json
import re
import shutil
import subprocess

import pytest
import typer
import yaml
from google.protobuf import text_format
from tensorflow_serving.config import model_server_config_pb2

from legal_keras import presets
from legal_keras.analyses import analyses
from legal_keras.cli import make_app
from legal_keras.data import Document
from legal_keras.saved_model.signature import request_batches
from legal_keras.serving import Client

from ..samples import ROOT

FOLDER = ROOT / "serving"
COMPOSED, COMPOSED_APP = yaml.safe_load((FOLDER / "compose.yaml").read_text())["services"].values()
DEPLOYMENT, SERVICE, SCALER, APP, APP_SERVICE = yaml.safe_load_all(
    (FOLDER / "kubernetes.yaml").read_text()
)
[CONTAINER] = DEPLOYMENT["spec"]["template"]["spec"]["containers"]
DOCKERFILE = (FOLDER / "Dockerfile").read_text()
IN_IMAGE = json.loads(re.search(r"(?m)^CMD (.*)", DOCKERFILE)[1])


def flags_of(arguments):
    return dict(argument.removeprefix("--").split("=", 1) for argument in arguments)


def served():
    config = model_server_config_pb2.ModelServerConfig()
    text_format.Parse((FOLDER / "models.config").read_text(), config)
    return {model.name: model.base_path for model in config.model_config_list.config}


def test_the_models_are_presets_where_export_puts_them():
    needed = [x.task.default_model for x in analyses().values() if x.task.default_model]
    assert served() == {name: f"/models/{name}" for name in needed}
    assert served().keys() <= presets.PRESETS.keys()
    volumes = (volume.split(":") for volume in COMPOSED["volumes"])
    mounts = {target: (FOLDER / source).resolve() for source, target, _ in volumes}
    assert mounts == {"/models": ROOT / "saved_models", "/config": FOLDER}


def test_each_way_to_start_it_names_the_same_image_and_files():
    assert f"FROM {COMPOSED['image']}\n" in DOCKERFILE
    assert set(IN_IMAGE) <= set(COMPOSED["command"]) & set(CONTAINER["args"])
    to_batch = (FOLDER / "batching.config").read_text()
    names = re.findall(r"=/config/(\S+)", " ".join([*IN_IMAGE, to_batch]))
    assert names == re.findall(r"serving/(\S+\.config)", DOCKERFILE)
    assert [(FOLDER / name).exists() for name in names] == [True, True]


@pytest.mark.parametrize("arguments", [IN_IMAGE, COMPOSED["command"], CONTAINER["args"]])
def test_the_flags_lift_the_servers_limits_and_keep_requests_apart(arguments):
    flags, timeout = flags_of(arguments), inspect.signature(Client).parameters["timeout"].default
    assert int(flags["rest_api_timeout_in_ms"]) >= 1000 * timeout
    assert int(flags["grpc_max_threads"]) > 4 * int(CONTAINER["resources"]["requests"]["cpu"])
    assert "enable_batching" not in flags


def test_a_batch_holds_the_clients_largest_request():
    """tensorflow-serving-api lacks the proto of these parameters."""
    text = re.sub("#.*", "", (FOLDER / "batching.config").read_text())
    values = dict(
        re.fullmatch(r"(\w+) \{ value: (\d+) \} *", x).groups() for x in text.split("\n") if x
    )
    assert int(values["max_batch_size"]) >= len(next(request_batches([Document("")] * 10_000)))


def test_the_kubernetes_objects_refer_to_each_other():
    labels = DEPLOYMENT["spec"]["template"]["metadata"]["labels"]
    assert labels == DEPLOYMENT["spec"]["selector"]["matchLabels"] == SERVICE["spec"]["selector"]
    assert SCALER["spec"]["scaleTargetRef"]["name"] == DEPLOYMENT["metadata"]["name"]
    ports = {port["name"] for port in CONTAINER["ports"]}
    assert {port["targetPort"] for port in SERVICE["spec"]["ports"]} == ports
    for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
        assert CONTAINER[probe]["tcpSocket"]["port"] in ports


def test_a_pod_listens_for_grpc_alone():
    """The image's entrypoint opens REST, so the pod must start the server itself."""
    flags = flags_of(CONTAINER["args"])
    assert CONTAINER["command"] == ["tensorflow_model_server"]
    assert "rest_api_port" not in flags
    assert [port["containerPort"] for port in CONTAINER["ports"]] == [int(flags["port"])]


def test_a_stopping_pod_outlives_its_clients_connections():
    """gRPC varies a connection's age by a tenth, and it and CoreDNS each keep a name for 30 s."""
    channel = flags_of(flags_of(CONTAINER["args"])["grpc_channel_arguments"].split(","))
    oldest = 1.1 * int(channel["grpc.max_connection_age_ms"]) / 1000
    _, pause = CONTAINER["lifecycle"]["preStop"]["exec"]["command"]
    grace = DEPLOYMENT["spec"]["template"]["spec"]["terminationGracePeriodSeconds"]
    assert oldest + 30 + 30 < int(pause) < grace


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="docker-compose is not on PATH")
def test_docker_compose_reads_its_file():
    command = ["docker-compose", "-f", FOLDER / "compose.yaml", "--profile=app", "config"]
    services = yaml.safe_load(subprocess.check_output(command))["services"]
    assert services["serving"]["command"] == COMPOSED["command"]
    assert services["app"]["build"]["context"] == str(ROOT)


def test_the_app_is_started_with_its_own_flags_and_finds_its_server():
    dockerfile = (ROOT / COMPOSED_APP["build"]["dockerfile"]).read_text()
    _, name, *in_image = json.loads(re.search(r"(?m)^ENTRYPOINT (.*)", dockerfile)[1])
    command = typer.main.get_command(make_app()).commands[name]
    [container] = APP["spec"]["template"]["spec"]["containers"]
    composed = command.make_context(name, in_image + COMPOSED_APP["command"]).params
    assert composed["server"] == "serving:8500"
    assert COMPOSED_APP["ports"] == [f"127.0.0.1:8000:{composed['port']}"]
    in_pod = command.make_context(name, in_image + container["args"]).params
    assert in_pod["server"] == f"{SERVICE['metadata']['name']}:8500"
    assert in_pod["port"] == container["ports"][0]["containerPort"]
    assert APP_SERVICE["metadata"]["name"] in in_pod["allow_host"]
    assert APP_SERVICE["spec"]["selector"] == APP["spec"]["template"]["metadata"]["labels"]
