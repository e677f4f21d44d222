"""A SQLite file is one store in one format, though a second framework may have its tables there too."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import Any

from memdesk.formats.databases import DatabaseFormat
from memdesk.formats.document import Document
from memdesk.formats.format import Format, Match
from memdesk.formats.hosts import Host
from memdesk.formats.probe import Probe
from memdesk.formats.tenants import Layout, present
from memdesk.frameworks.agents_sdk.sessions import AgentsSession
from memdesk.frameworks.all import registry
from memdesk.storage.databases.database import Database


def warn_of_unshown(document: Document[Any]) -> None:
    """Name each framework whose tables the file has, and which the store's format does not read."""
    if not (isinstance(document.format, DatabaseFormat) and isinstance(document.backing, Database)):
        return
    layout = tuple((table, tuple(columns)) for table, columns in document.backing.tables.items())
    for warning in _warnings(document.location, document.format, layout):
        document.warn(warning)


@lru_cache(1024)
def _warnings(location: str, own: Format[Any], layout: tuple[tuple[str, tuple[str, ...]], ...]) -> list[str]:
    """A store is read at each change of a row, but the answer changes only with its tables."""
    probe = Probe(Path(location))
    probe.tables = {table: list(columns) for table, columns in layout}
    shown, found = _frameworks(own, probe.tables), []
    for other in registry.values():
        unshown = _frameworks(other, probe.tables) - shown if isinstance(other, DatabaseFormat) else set()
        if unshown and registry.detect(probe, at_least=Match.LIKELY, only=other.name):
            shown |= unshown
            found.append(
                f"it also has tables of {' and '.join(sorted(unshown))}, which are not shown. "
                f"To see those instead, add the file with the format {other.name}"
            )
    return found


def _frameworks(store_format: Format[Any], tables: Layout) -> set[str]:
    if isinstance(store_format, Host):
        return {tenant.framework for tenant in present(store_format.tenants, tables)}
    # Crystalyse's sessions are the Agents SDK's tables.
    return {AgentsSession.framework if isinstance(store_format, AgentsSession) else store_format.framework}
