"""A JSON object in a file that many processes read and write at once."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from memdesk.model.errors import StoreBusyError, StoreError
from memdesk.model.values import Fields
from memdesk.storage.backing import StoreMovedError
from memdesk.storage.files.locks import lock_folders
from memdesk.storage.files.permissions import Permissions, make_folders
from memdesk.storage.files.textfile import TextFile
from memdesk.storage.files.versions import UNSURE, file_version, unchanged
from memdesk.storage.home import find_home, keep_file
from memdesk.storage.json.file import JsonFile, by_value

_PATIENCE = 10.0

log = logging.getLogger("memdesk.agents")


class SharedJson:
    """A JSON object in a file that several processes change.

    A missing or empty file is an empty object. A damaged one raises StoreError, and is never written over.
    """

    def __init__(self, path: Path, *, escape: bool) -> None:
        self.path = path
        self._escape = escape
        # Waiting for a writer that has not yet opened the old file would hold the lock against every other agent.
        self._merging = replace(by_value(escape=escape), grace=0)
        self._cached: tuple[str, Fields] = (UNSURE, {})

    def read(self) -> Fields:
        """The object as it is on disk now. It is shared between calls, so do not change it."""
        version, cached = file_version(str(self.path)), self._cached
        if not unchanged(version, cached[0]):
            file, content = self._open(write=False)
            cached = self._cached = (UNSURE if file.unsettled else version, content.value)
        return cached[1]

    def change(self, edit: Callable[[Fields], object]) -> None:
        """Apply `edit` to the object as it is on disk, under the lock that Memdesk takes too."""
        try:
            make_folders(self.path.parent)
        except OSError as error:
            raise StoreError(str(self.path), f"cannot be written: {error.strerror}") from error
        with lock_folders([self.path.resolve().parent]):
            deadline = time.monotonic() + _PATIENCE
            while time.monotonic() < deadline:
                file, content = self._open(write=True)
                edit(content.value)
                content.flush()
                try:
                    warnings = file.commit(partial(keep_file, find_home(), str(self.path))) if file.patch() else []
                except StoreMovedError:
                    continue
                for warning in warnings:
                    log.warning("%s", warning)
                return
        raise StoreBusyError(str(self.path), "is being written without a pause by another program")

    def _open(self, *, write: bool) -> tuple[TextFile, JsonFile]:
        file = TextFile(str(self.path), self._merging, write=write)
        if not (file.text.strip() or file.unsettled):
            if not file.exists:
                file.permissions = Permissions(mode=0o600)
            file.text, file.exists = "{}", True
        return file, JsonFile(file, dict, escape=self._escape)
