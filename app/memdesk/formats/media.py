"""The formats whose store is no plain file."""

from __future__ import annotations

from abc import abstractmethod
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import ClassVar

from memdesk.formats.document import B, Document
from memdesk.formats.format import Format, Match, Medium
from memdesk.formats.probe import Probe
from memdesk.storage.copies import Changer, change_database, copy_database
from memdesk.storage.databases import remote_database
from memdesk.storage.databases.database import Database, open_database, why_database_read_only
from memdesk.storage.databases.servers import Address
from memdesk.storage.files.versions import UNSURE, database_version


class DatabaseFormat(Format[Database]):
    medium = Medium.DATABASE
    # Whether its documents open without reading any row, and have `newest`.
    grows_by_rows: ClassVar[bool] = False
    # Columns that the agent writes when it merely reads a row.
    renewed: ClassVar[tuple[str, ...]] = ()

    def connect(self, location: str, *, write: bool) -> AbstractContextManager[Database]:
        return open_database(location, write=write, renewed=self.renewed)

    def peek(self, location: str) -> AbstractContextManager[Document[Database] | None]:
        opens_at_once = self.grows_by_rows and not remote_database.needs_copy(Path(location))
        return self.open(location) if opens_at_once else nullcontext()

    def why_read_only(self, location: str) -> str | None:
        return self.read_only or why_database_read_only(Path(location))

    def copy_to(self, location: str, target: Path) -> None:
        copy_database(location, target)

    def change_copy(self, path: Path, change: Changer) -> None:
        change_database(path, change)

    def version(self, location: str) -> str:
        return database_version(location)


class ServerFormat(Format[B]):
    """A store that is added by its URL, and polled."""

    schemes: ClassVar[tuple[str, ...]]
    aliases: ClassVar[dict[str, str]] = {}
    default_port: ClassVar[int]
    password_variable: ClassVar[str]
    example: ClassVar[str]
    medium = Medium.SERVER
    # Where its copy lies in a bundle.
    copy_name: ClassVar[str]
    # Whether a URL that names a user must come with a password.
    users_have_passwords: ClassVar[bool] = True

    @abstractmethod
    def location_at(self, address: Address) -> str:
        """The one spelling of the URL, without its password."""

    @abstractmethod
    def accepts(self, address: Address, password: str) -> bool | None:
        """Whether the server takes this password; None if it cannot be asked now."""

    def detect(self, probe: Probe) -> Match:
        return Match.NO

    def version(self, location: str) -> str:
        return UNSURE

    def why_read_only(self, location: str) -> str | None:
        return None

    def folder(self, location: str) -> Path | None:
        return None
