"""For a store that reads its JSON file once, and would write that copy back over an edit."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from typing import Any, NamedTuple

from .follower import Follower
from .locks import FolderLocks
from .recording import TELL
from .reports import spelled
from .signals import raise_if_the_programs


class Version(NamedTuple):
    inode: int
    size: int
    modified: int
    changed: int


def version_of(path: str) -> Version | None:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise_if_the_programs(error)
        return None
    return Version(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


class FreshFile(Follower):
    """Reads the file again when someone else has changed it. The framework writes it as ever, under Memdesk's lock."""

    # Memdesk's name for the file's records.
    collection: str

    def __init__(self, store: Any) -> None:
        super().__init__(store)
        self._locks = FolderLocks()
        self._version: Version | None = None
        self._last_path = os.path.abspath(self.path())

    def path(self) -> str | os.PathLike[str]:
        raise NotImplementedError

    def tell_opened(self) -> None:
        raise NotImplementedError

    def use(self, content: dict[str, Any]) -> None:
        """Give the store this content of its file."""
        raise NotImplementedError

    @property
    def location(self) -> str:
        return spelled(self.path())

    def lock(self) -> None:
        self._locks.take([os.path.dirname(os.path.realpath(self.path()))])

    def unlock(self) -> None:
        self._locks.release()

    def is_edited(self) -> bool:
        """After `chdir`, a relative path names another file. That is no edit, and the store keeps its copy."""
        path = os.path.abspath(self.path())
        return path == self._last_path and version_of(path) != self._version

    def take_edits(self) -> None:
        """If the file has gone or is damaged, the store keeps its copy, as it would without the hook."""
        version, content = version_of(os.fspath(self.path())), None
        try:
            with open(self.path(), "rb") as file:
                content = json.loads(file.read())
        except (OSError, ValueError) as error:
            raise_if_the_programs(error)
        if isinstance(content, dict):
            self.use(content)
            self.edits_taken += 1
        self._version = version
        self.tell_opened()

    def write_out(self, keys: Iterable[Any]) -> None:
        self._last_path = os.path.abspath(self.path())
        self._version = version_of(self._last_path)
        self.tell_opened()
        for key in keys:
            TELL.written(self.location, self.collection, key)
