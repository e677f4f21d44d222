"""Locks that keep Memdesk's processes and hooked agents from racing on a store, without putting a file beside it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from memdesk.hook.locks import lock_folder
from memdesk.model.errors import StoreBusyError

_PATIENCE = 30.0


@contextmanager
def lock_folders(folders: Iterable[Path]) -> Iterator[None]:
    """Lock folders for writing. They are locked in sorted order, so that two holders never wait for each other."""
    with ExitStack() as stack:
        for folder in _distinct(sorted(set(folders))):
            try:
                stack.enter_context(lock_folder(str(folder), _PATIENCE))
            except TimeoutError:
                raise StoreBusyError(str(folder), "is locked by another Memdesk process; try again") from None
        yield


def _distinct(folders: list[Path]) -> Iterable[Path]:
    """One path for each folder. Locking ~/Lab and then ~/lab, on a disk that ignores case, would wait on itself."""
    by_identity: dict[object, Path] = {}
    for folder in folders:
        identity: object = folder
        with suppress(OSError):
            if (status := folder.stat()).st_ino:  # some network drives number no file
                identity = (status.st_dev, status.st_ino)
        by_identity.setdefault(identity, folder)
    return by_identity.values()
