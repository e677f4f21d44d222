"""A SQLite file of Agents SDK sessions.

A store never changes its format. So if another framework adds its tables to the file, this format must show them too.
"""

from __future__ import annotations

from memdesk.formats.document import Document
from memdesk.formats.format import Match
from memdesk.formats.probe import Probe
from memdesk.formats.tenants import present
from memdesk.frameworks.agents_sdk.sessions import AgentsSession, SessionDocument
from memdesk.frameworks.postgres import SharedFile
from memdesk.model.records import Kind
from memdesk.model.values import Fields
from memdesk.storage.databases.database import Database

_ALONE = AgentsSession()


class SessionsFile(SharedFile):
    name = _ALONE.name
    framework = _ALONE.framework
    grows_by_rows = True

    def __init__(self) -> None:
        super().__init__()
        self.templates = _ALONE.templates

    def detect(self, probe: Probe) -> Match:
        return _ALONE.detect(probe)

    def parse(self, backing: Database) -> Document[Database]:
        is_shared = any(tenant.lead for tenant in present(self.tenants, backing.tables))
        return super().parse(backing) if is_shared else SessionDocument(self, backing)

    def faults(self, kind: Kind, fields: Fields) -> list[str]:
        return _ALONE.faults(kind, fields) if kind is Kind.MESSAGE else super().faults(kind, fields)
