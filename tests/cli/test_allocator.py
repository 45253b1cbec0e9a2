import os
import platform
import subprocess
import sys

import pytest

# The model is replaced by threads that each allocate memory. `malloc_stats` then lists the arenas.
RUN = """
import ctypes, os, sys, threading
from legal_keras import cli
from legal_keras.cli.corpus import run

def load_model(name):
    libc, barrier = ctypes.CDLL(None), threading.Barrier(7)
    libc.malloc_stats()
    print("threads", file=sys.stderr, flush=True)
    for _ in range(6):
        threading.Thread(target=lambda: (libc.malloc(5000), barrier.wait())).start()
    barrier.wait()
    libc.malloc_stats()
    os._exit(0)

run.load_model = load_model
cli.main(["brief", "-"])
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="arenas are glibc's")
@pytest.mark.parametrize("setting", [{}, {"MALLOC_ARENA_MAX": "32"}])
def test_the_threads_of_a_run_get_no_heaps_of_their_own_unless_the_user_asks(setting):
    environment = {name: x for name, x in os.environ.items() if name != "MALLOC_ARENA_MAX"}
    done = subprocess.run(
        [sys.executable, "-c", RUN],
        input="A judgment.",
        env=environment | setting,
        capture_output=True,
        text=True,
        check=True,
    )
    before, after = (stats.count("Arena ") for stats in done.stderr.split("threads"))
    assert (after > before) == bool(setting)
