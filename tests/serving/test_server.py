"""The embedded server's own behaviour, and the files for the stock one."""

import shutil

import grpc
import pytest
import yaml
from google.protobuf import text_format
from tensorflow_serving.config import model_server_config_pb2

import legal_keras as lk
from legal_keras import presets
from legal_keras.errors import ServingError

from ..samples import ROOT
from .support import export_toy, predict, request, wait_for


def test_versions_come_and_go_while_it_runs(tmp_path, caplog):
    def answer():
        reply = predict(server.address, request(["abc"], name="toy"))
        return reply.model_spec.version.value, reply.outputs["length"].float_val[0]

    with lk.serving.Server(tmp_path, port=0) as server:
        assert server.address.startswith("127.0.0.1:")
        export_toy(tmp_path / "toy")
        wait_for(lambda: server.models)
        assert answer() == (1, 3)

        (tmp_path / "toy/2").mkdir()
        (tmp_path / "toy/2/saved_model.pb").write_bytes(b"damaged")
        wait_for(lambda: "does not load" in caplog.text)
        assert answer() == (1, 3)

        export_toy(tmp_path / "toy", lambda length: 2 * length)
        wait_for(lambda: answer() == (3, 6))
        shutil.rmtree(tmp_path / "toy/3")
        wait_for(lambda: answer() == (1, 3))

        with pytest.raises(ServingError, match="it gives"):
            lk.serving.Client(server.address, "toy").predict(["a"])
    with pytest.raises(ServingError, match="is a server running there"):
        lk.serving.Client(server.address, "toy").predict(["a"])


def test_a_busy_port_and_a_missing_folder_are_named(server, tmp_path):
    with pytest.raises(ServingError, match="is it in use"):
        lk.serving.Server(tmp_path, port=int(server.address.split(":")[1]))
    with pytest.raises(ServingError, match="no such folder"):
        lk.serving.Server(tmp_path / "missing")


def test_a_shape_without_its_values_is_refused(server):
    message = request()
    message.inputs["text"].tensor_shape.dim[0].size = 10**10
    with pytest.raises(grpc.RpcError, match="1,000,000 elements"):
        predict(server.address, message)


def test_the_stock_servers_files_agree_with_each_other():
    config = text_format.Parse(
        (ROOT / "serving/models.config").read_text(), model_server_config_pb2.ModelServerConfig()
    )
    [service] = yaml.safe_load((ROOT / "serving/compose.yaml").read_text())["services"].values()
    mounts = {
        target: (ROOT / "serving" / source).resolve()
        for source, target, _ in (volume.split(":") for volume in service["volumes"])
    }
    assert mounts == {"/models": ROOT / "saved_models", "/config": ROOT / "serving"}
    assert "--model_config_file=/config/models.config" in service["command"]
    served = {model.name: model.base_path for model in config.model_config_list.config}
    assert served == {name: f"/models/{name}" for name in presets.PRESETS}
