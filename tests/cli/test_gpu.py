import os

import pytest
import tensorflow as tf

from legal_keras.cli.gpu import unusable_gpu_warning


@pytest.mark.parametrize(
    ("listing", "is_hidden", "is_used", "warns"),
    [
        ("GPU 0: A card (UUID: GPU-0)", False, False, True),
        ("GPU 0: A card (UUID: GPU-0)", False, True, False),
        ("GPU 0: A card (UUID: GPU-0)", True, False, False),
        ("No devices were found", False, False, False),
        (None, False, False, False),
    ],
)
@pytest.mark.skipif(os.name == "nt", reason="the mock of nvidia-smi is a shell script")
def test_a_gpu_that_is_not_used_is_named(listing, is_hidden, is_used, warns, tmp_path, monkeypatch):
    if listing:
        (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{listing}'\n")
        (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1" if is_hidden else "0")
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: [kind] * is_used)
    assert ("tensorflow[and-cuda]" in (unusable_gpu_warning() or "")) == warns
