"""Keeping a process light around the reading of a large store."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


def give_back_memory() -> None:
    """Return freed memory to the system. glibc keeps it unless asked."""
    import ctypes

    gc.collect()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


@contextmanager
def without_collecting() -> Iterator[None]:
    """Pause the garbage collector. During a large parse it finds nothing, and doubles the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def importing() -> Iterator[None]:
    """For the imports at a process's start. The collector would go through them again and again, and find nothing."""
    with without_collecting():
        yield
        gc.freeze()
