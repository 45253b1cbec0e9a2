"""`legal-keras serve` in a process of its own, and that process's memory. Linux."""

import re
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import legal_keras as lk


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def served(folder: Path, name: str, log: Path, rest_port: int = 0) -> Iterator[tuple[str, int]]:
    """The address and the process id, once the model `name` answers."""
    port = free_port()
    command = ["legal_keras", "serve", folder, f"--port={port}", f"--rest-port={rest_port}"]
    with (
        log.open("w") as file,
        subprocess.Popen([sys.executable, "-m", *command], stderr=file) as process,
    ):
        try:
            with lk.serving.Client(f"127.0.0.1:{port}", name, retries=30) as client:
                client.predict(["Ready?"])
            yield f"127.0.0.1:{port}", process.pid
        finally:
            process.terminate()


def memory_mib(process: int, field: str = "VmRSS") -> float:
    """What is resident now, or with `VmHWM`, at the peak."""
    status = Path(f"/proc/{process}/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) / 1024
