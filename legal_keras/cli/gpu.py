"""Notices a GPU that training cannot use."""

import os
import subprocess


def unusable_gpu_warning() -> str | None:
    """A warning if NVIDIA's driver lists a GPU and the Keras backend sees none."""
    import keras

    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):  # the user has hidden it
        return None
    try:
        listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, timeout=10).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    if not listing.startswith(b"GPU "):
        return None
    if keras.backend.backend() == "jax":
        import jax

        backend, package, is_used = "JAX", "jax[cuda12]", jax.default_backend() != "cpu"
    else:
        import tensorflow as tf

        backend, package = "TensorFlow", "tensorflow[and-cuda]"
        is_used = bool(tf.config.list_physical_devices("GPU"))
    if is_used:
        return None
    return (
        f"warning: this machine has a GPU that {backend} cannot use, so training runs on the CPU; "
        f"pip install '{package}' adds the CUDA libraries"
    )
