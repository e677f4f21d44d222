"""The bases of the formats whose store is a SQLite database or a server."""

from __future__ import annotations

from abc import abstractmethod
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from memdesk.formats.document import B, Document
from memdesk.formats.format import Format, Match
from memdesk.formats.media import DatabaseMedium, Medium, ServerMedium
from memdesk.formats.probe import Probe
from memdesk.storage.databases import remote_database
from memdesk.storage.databases.database import Database, open_database
from memdesk.storage.databases.servers import Address, parse_address


class DatabaseFormat(Format[Database]):
    medium: Medium = DatabaseMedium()
    # Whether its documents open without reading any row, and have `newest`.
    grows_by_rows: ClassVar[bool] = False
    # Columns that the agent writes when it merely reads a row.
    renewed: tuple[str, ...] = ()

    def connect(self, location: str, *, write: bool) -> AbstractContextManager[Database]:
        if write and self.read_only:
            raise self.refusal(location)
        return open_database(location, write=write, renewed=self.renewed)

    def peek(self, location: str) -> AbstractContextManager[Document[Database] | None]:
        opens_at_once = self.grows_by_rows and not remote_database.needs_copy(Path(location))
        return self.open(location) if opens_at_once else nullcontext()


class ServerFormat(Format[B]):
    """A store that is added by its URL, and polled."""

    schemes: ClassVar[tuple[str, ...]]
    aliases: ClassVar[dict[str, str]] = {}
    default_port: ClassVar[int]
    password_variable: ClassVar[str]
    example: ClassVar[str]
    medium: ServerMedium
    # Whether a URL that names a user must come with a password.
    users_have_passwords: ClassVar[bool] = True

    def address_of(self, url: str) -> Address:
        """Raises MemdeskError."""
        return parse_address(url, self.default_port)

    def stores_at(self, location: str) -> list[str]:
        """For formats that share a kind of server: the `full_location` of each store of this one in that database."""
        return []

    def full_location(self, location: str) -> str:
        """The location with this format's name in it, by which a store is known that is not its source's own."""
        address = self.address_of(location)
        return self.location_at(replace(address, options={**address.options, "format": self.name}))

    @abstractmethod
    def location_at(self, address: Address) -> str:
        """The one spelling of the URL, without its password."""

    @abstractmethod
    def accepts(self, address: Address, password: str) -> bool | None:
        """Whether the server takes this password; None if it cannot be asked now."""

    def detect(self, probe: Probe) -> Match:
        return Match.NO
