"""What a store is kept in: a file, a database or a server. It gives a store's version and folder, and copies it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path

from memdesk.storage.copies import Changer, change_database, change_file, copy_database, database_values
from memdesk.storage.databases.database import why_database_read_only
from memdesk.storage.files import sharing
from memdesk.storage.files.settled import read_settled
from memdesk.storage.files.swap import why_not_replaceable
from memdesk.storage.files.versions import UNSURE, database_version, file_version, why_read_only


class Medium(ABC):
    # The name of the format that reads a copy, if that is not the store's own format.
    copy_format: str | None = None

    @abstractmethod
    def version(self, location: str) -> str:
        """A text that changes whenever the store's content may have. It costs far less than reading the store."""

    @abstractmethod
    def why_read_only(self, location: str) -> str | None:
        """Why this store cannot be written, or None if it can."""

    @abstractmethod
    def copy_to(self, location: str, target: Path) -> None:
        """Write a consistent copy of the store to one file."""

    def folder(self, location: str) -> Path | None:
        """The folder to lock for writing and to watch for changes."""
        return sharing.resolved(Path(location)).parent

    def change_copy(self, path: Path, change: Changer) -> None:
        """Pass every text of a copy through `change`. Call it on the medium of the format that reads the copy."""
        change_file(path, change)


class FileMedium(Medium):
    def __init__(self, *, copy_wait: float = 5) -> None:
        """`copy_wait` is how many seconds a copy waits for a writer to finish."""
        self._copy_wait = copy_wait

    def version(self, location: str) -> str:
        return file_version(location)

    def why_read_only(self, location: str) -> str | None:
        if sharing.OPEN_FILES_ARE_PINNED:  # counting its links would open it, so that is left to an edit
            return why_read_only(Path(location))
        return why_read_only(Path(location)) or why_not_replaceable(Path(location))

    def copy_to(self, location: str, target: Path) -> None:
        target.write_bytes(read_settled(Path(location), self._copy_wait, grows=True).data)


class DatabaseMedium(Medium):
    """A SQLite file."""

    # Whether some values are compressed, so that a text can be in it without being in its bytes.
    packs_values = False

    def values(self, location: str, scratch: Path) -> Iterator[bytes]:
        """Every text and blob that it holds now. `scratch` is a private folder. Raises StoreError."""
        copy_database(location, copy := scratch / "copy.db")
        return database_values(copy)

    def version(self, location: str) -> str:
        return database_version(location)

    def why_read_only(self, location: str) -> str | None:
        return why_database_read_only(Path(location))

    def copy_to(self, location: str, target: Path) -> None:
        copy_database(location, target)

    def change_copy(self, path: Path, change: Changer) -> None:
        change_database(path, change)


class ServerMedium(Medium):
    """A server has no cheap version, so it is polled. Each kind of server says how it is copied."""

    # The path of the copy inside a bundle.
    copy_name: str

    def version(self, location: str) -> str:
        return UNSURE

    def why_read_only(self, location: str) -> str | None:
        return None

    def folder(self, location: str) -> Path | None:
        return None
