"""A second process that reads half of many new stores, since one Python process can parse on only one core.

It is an indexer like any other, and takes the same locks. Whatever it does not get to, the first one reads.
"""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from memdesk.index.catalog import StoreState
from memdesk.storage.processes import own_program
from memdesk.sync.indexing_locks import lock_name

# Less than this is read before a new process has started.
_LEAST_BYTES, _LEAST_STORES = 8_000_000, 20
_BYTES_A_STORE = 10_000  # opening a store takes as long as parsing this much


def share_for_second(stores: Sequence[StoreState], sizes: Sequence[int]) -> list[str]:
    """The locations of about half of the stores, or none if that is not worth it. The halves share no lock."""
    work = sum(sizes) + _BYTES_A_STORE * len(stores)
    if len(stores) < _LEAST_STORES or work < _LEAST_BYTES or (os.cpu_count() or 1) < 2:
        return []
    return [store.location for store in stores if int(lock_name(store.location), 16) % 2]


@contextmanager
def second_indexer(home: Path, locations: Sequence[str]) -> Iterator[None]:
    """It works until the block ends, and then writes what it has read. It also ends if this process is killed."""
    try:
        process = subprocess.Popen(
            [*own_program("indexer"), str(home)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError:
        yield
        return
    assert process.stdin
    try:
        with suppress(OSError):
            process.stdin.write(json.dumps(locations).encode() + b"\n")
            process.stdin.flush()
        yield
    finally:
        with suppress(OSError):
            process.stdin.close()
        process.wait()
