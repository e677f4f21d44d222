"""A lab's PostgreSQL database, which may hold the memory of several frameworks, and the same in a SQLite file."""

from __future__ import annotations

from contextlib import AbstractContextManager
from pathlib import Path
from typing import ClassVar

from memdesk.formats.databases import DatabaseFormat, ServerFormat
from memdesk.formats.format import Match
from memdesk.formats.hosts import Host
from memdesk.formats.media import ServerMedium
from memdesk.formats.probe import Probe
from memdesk.formats.remains import Remains
from memdesk.formats.tenants import Tenant, TenantsMedium, present
from memdesk.frameworks.agents_sdk.sessions import SessionTables
from memdesk.frameworks.langgraph.store import ItemTables
from memdesk.frameworks.langgraph.threads import ThreadTables
from memdesk.frameworks.mem0.pgvector import MemoryTables
from memdesk.frameworks.mem0.rules import history_files
from memdesk.frameworks.pydantic_deep.postgres import NotebookTables
from memdesk.storage.copies import copy_tables
from memdesk.storage.databases import postgres_connection
from memdesk.storage.databases.database import Database
from memdesk.storage.databases.postgres import Postgres, open_postgres
from memdesk.storage.databases.postgres_connection import PASSWORD_VARIABLE
from memdesk.storage.databases.servers import Address, query_of

_SHARED_FILE = "sessions-and-store"


def _tenants(host: str) -> list[Tenant]:
    """A framework that keeps memory in PostgreSQL gets a line here. It must also read its tables' copy in SQLite."""
    return [
        SessionTables(host, ""),
        ItemTables(host, "store:"),
        ThreadTables(host, "thread:"),
        NotebookTables(host, "notebook:"),
        MemoryTables(host, "memories:"),
    ]


class _PostgresMedium(ServerMedium):
    copy_format = _SHARED_FILE
    copy_name = "memory.sqlite"

    def copy_to(self, location: str, target: Path) -> None:
        """Copy only the memory, whatever else the database holds."""
        host = PostgresServer()
        with host.connect(location, write=False) as server:
            copy_tables(server, [table for each in host.tenants for table in each.tables_in(server.tables)], target)


class PostgresServer(Host[Postgres], ServerFormat[Postgres], Remains):
    name = "postgresql"
    framework = "PostgreSQL"
    schemes = ("postgresql",)
    aliases: ClassVar[dict[str, str]] = {"postgres": "postgresql"}
    default_port = 5432
    password_variable = PASSWORD_VARIABLE
    example = "postgresql://user@localhost:5432/database"
    medium = _PostgresMedium()
    users_have_passwords = False

    def __init__(self) -> None:
        super().__init__(_tenants(self.name))
        known = ", ".join(dict.fromkeys(tenant.framework for tenant in self.tenants))
        self.why_vacant = (
            f"has no table of memory ({known}) that this user may read. For another schema, add ?schema=NAME to the URL"
        )

    def address_of(self, url: str) -> Address:
        return postgres_connection.settled(super().address_of(url), self.default_port)

    def location_at(self, address: Address) -> str:
        return f"{address.start}/{address.path}{query_of(address.options, '/')}"

    def files_with_copies(self, location: str) -> list[Path]:
        return history_files()

    def accepts(self, address: Address, password: str) -> bool | None:
        return postgres_connection.accepts(address, password)

    def connect(self, location: str, *, write: bool) -> AbstractContextManager[Postgres]:
        return open_postgres(location, self.address_of(location), write=write, renewed=self.renewed)


class SharedFile(Host[Database], DatabaseFormat):
    """Several frameworks' tables in one SQLite file, which is also how a bundle holds a server."""

    name = _SHARED_FILE
    framework = "Shared database"
    why_vacant = "has no table of memory"

    def __init__(self) -> None:
        super().__init__(_tenants(self.name))
        self.medium = TenantsMedium(self.tenants)

    def detect(self, probe: Probe) -> Match:
        """One framework's tables alone are left to its own format, if it has one for SQLite."""
        frameworks = {tenant.framework for tenant in present(self.tenants, probe.tables)}
        if not frameworks:
            return Match.NO
        return Match.CERTAIN if len(frameworks) > 1 else Match.LIKELY
