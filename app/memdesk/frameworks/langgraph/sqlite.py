"""A SQLite file of LangGraph's. An application may give the same one to its store and to its checkpointer."""

from __future__ import annotations

from memdesk.formats.databases import DatabaseFormat
from memdesk.formats.format import Match
from memdesk.formats.hosts import Host
from memdesk.formats.probe import Probe
from memdesk.formats.repairs import Flaw, Flaws
from memdesk.formats.tenants import TenantsMedium, present
from memdesk.frameworks.langgraph.store import ItemTables
from memdesk.frameworks.langgraph.threads import ThreadTables
from memdesk.storage.databases.database import Database


class LangGraphSqlite(Host[Database], DatabaseFormat, Flaws):
    name = "langgraph-sqlite"
    framework = "LangGraph"
    why_vacant = "has no table of LangGraph's store or checkpoints"

    def __init__(self) -> None:
        self._items = ItemTables(self.name, "")
        super().__init__([self._items, ThreadTables(self.name, "thread:")])
        self.medium = TenantsMedium(self.tenants)

    def detect(self, probe: Probe) -> Match:
        return Match.LIKELY if present(self.tenants, probe.tables) else Match.NO

    def flaws(self, location: str) -> list[Flaw]:
        with self.connect(location, write=False) as database:
            return self._items.flaws_in(database)
