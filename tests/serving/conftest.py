import shutil
import socket
import subprocess
from types import SimpleNamespace

import pytest

from .support import wait_for


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="session", params=["embedded", "tensorflow_model_server"])
def either_server(request, exported):
    if request.param == "embedded":
        yield request.getfixturevalue("server")
        return
    if not shutil.which(request.param):
        pytest.skip("tensorflow_model_server is not on PATH")
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        port, rest_port = a.getsockname()[1], b.getsockname()[1]
    flags = [f"--port={port}", f"--rest_api_port={rest_port}", "--model_name=indian_ner"]
    flags += [f"--model_base_path={exported.parent}", "--grpc_max_threads=32"]
    with subprocess.Popen([request.param, *flags]) as process:
        try:
            wait_for(lambda: is_open(rest_port))
            yield SimpleNamespace(
                address=f"127.0.0.1:{port}", rest_address=f"127.0.0.1:{rest_port}"
            )
        finally:
            process.terminate()
