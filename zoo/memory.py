"""The process's memory allocator. The command tunes it for training; importing the library never does."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8  # from glibc's malloc.h


def keep_freed_memory() -> None:
    """Speeds up training on a Linux CPU. Call it before JAX first computes.

    XLA allocates a step's scratch space afresh each time. glibc hands blocks that large back to the system,
    and faulting their pages in again can take a third of the step.
    """
    if platform.libc_ver()[0] == "glibc":
        for option, value in ((_ARENA_MAX, 1), (_MMAP_MAX, 0), (_TRIM_THRESHOLD, -1)):
            ctypes.CDLL(None).mallopt(option, value)
