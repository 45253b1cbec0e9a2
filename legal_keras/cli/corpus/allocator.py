"""Keeps the C library's allocator from holding more and more free memory during a long run."""

import ctypes
import os
import platform

_M_ARENA_MAX = -8  # from glibc's <malloc.h>


def share_one_arena() -> None:
    """Makes the threads that start later share one heap, unless the user has set a number.

    By default, glibc gives each of TensorFlow's threads a heap of its own, which it calls an arena.
    No thread reuses another's free memory, so each arena in turn grows to hold the largest tensors.
    """
    is_set = "MALLOC_ARENA_MAX" in os.environ or "arena_max" in os.getenv("GLIBC_TUNABLES", "")
    if platform.libc_ver()[0] == "glibc" and not is_set:
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
