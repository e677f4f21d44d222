"""The folder of one run. Its stores lie at the top, beside these:

.run                    the program's name, on one line
.processes/PID          locked for as long as that process lives
.owners/STORE           the PID whose RAM that store shows; it goes when the process lets go of the store
.owners/STORE.failed    that file, renamed, if the hook could not go on
"""

from __future__ import annotations

import os
from contextlib import suppress
from itertools import count

from .locks import hold, is_held

RUNS = "runs"
_FAILED = ".failed"


class RunFolder:
    def __init__(self, path: str) -> None:
        self.path = path
        self.home = os.path.dirname(os.path.dirname(path))
        self._processes, self._owners = os.path.join(path, ".processes"), os.path.join(path, ".owners")
        self._about = os.path.join(path, ".run")

    def make(self, program: str) -> int:
        """It counts as running until the descriptor that is returned is closed."""
        for folder in (self._processes, self._owners):
            os.mkdir(folder, 0o700)
        descriptor = self.mark_running("first")
        try:
            write_private(self._about, program.encode("utf-8", "replace"))
        except OSError:
            os.close(descriptor)
            raise
        return descriptor

    def is_run(self) -> bool:
        return os.path.basename(os.path.dirname(self.path)) == RUNS and os.path.exists(self._about)

    def program(self) -> str:
        with open(self._about, encoding="utf-8", errors="replace") as file:
            return file.read()

    def started(self) -> float:
        return os.stat(self._about).st_mtime

    def mark_running(self, process: str) -> int:
        """Until the descriptor that is returned is closed."""
        return hold(os.path.join(self._processes, process))

    def unmark(self, process: str) -> None:
        with suppress(OSError):
            os.unlink(os.path.join(self._processes, process))

    def is_running(self) -> bool:
        try:
            return any(is_held(os.path.join(self._processes, name)) for name in os.listdir(self._processes))
        except OSError:
            return False

    def has_stores(self) -> bool:
        try:
            return any(not name.startswith(".") for name in os.listdir(self.path))
        except OSError:
            return False

    def claim(self, pattern: str, process: str) -> str:
        """The first free name for a store, with a number in place of the pattern's {}."""
        taken = set(os.listdir(self.path))
        for name in map(pattern.format, count(1)):
            if name not in taken:
                with suppress(FileExistsError):
                    write_private(os.path.join(self._owners, name), process.encode())
                    return name
        raise AssertionError("the numbers do not end")

    def let_go(self, store: str, *, has_failed: bool) -> None:
        owner = os.path.join(self._owners, store)
        with suppress(OSError):
            if has_failed:
                os.rename(owner, owner + _FAILED)  # which works on a full disk too
            else:
                os.unlink(owner)

    def has_failed(self, store: str) -> bool:
        return os.path.exists(os.path.join(self._owners, store + _FAILED))

    def is_live(self, store: str) -> bool:
        """Whether a process still follows the file or folder of this name."""
        try:
            with open(os.path.join(self._owners, store), encoding="ascii") as file:
                return is_held(os.path.join(self._processes, file.read() or "none"))
        except (OSError, ValueError):
            return False


def run_of(path: str) -> RunFolder | None:
    """The run that this file or folder lies in."""
    parts = path.split(os.sep)
    runs = (RunFolder(os.sep.join(parts[: place + 2])) for place, name in enumerate(parts[:-2]) if name == RUNS)
    return next((run for run in runs if run.is_run()), None)


def why_ended(path: str) -> str | None:
    """For a store of a run that no process follows any more: why it may not be written."""
    run = run_of(path)
    if run is None or run.is_live(store := os.path.relpath(path, run.path).split(os.sep)[0]):
        return None
    if run.has_failed(store):
        return "is as it was when the hook failed, and lacks what its program stored later"
    return "is a run's last memory, which stays as it is until the run is removed"


def write_private(path: str, data: bytes) -> None:
    """Make a file that only its owner can read. Raises FileExistsError."""
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(data)


def is_over(store: str, home: str | os.PathLike[str]) -> bool:
    """Whether it is a run's store that no program follows any more, or whose run has been removed."""
    is_of_a_run = store.startswith(os.path.join(os.path.realpath(home), RUNS, ""))
    return is_of_a_run and (run_of(store) is None or why_ended(store) is not None)
