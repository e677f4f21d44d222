"""The folders and files that the user added."""

from __future__ import annotations

from pathlib import Path

from sqlalchemy import delete, select

from memdesk.history.database import HistoryDatabase
from memdesk.history.settings import Settings
from memdesk.history.statements import ROWID, upsert
from memdesk.history.tables import SOURCES
from memdesk.model.stores import Source

_ALL = select(SOURCES.c.location, SOURCES.c.format).order_by(ROWID)


class Sources:
    def __init__(self, database: HistoryDatabase) -> None:
        self._database = database

    def all(self) -> list[Source]:
        return [Source(*row) for row in self._database.rows(_ALL)]

    def add(self, source: Source) -> None:
        if not self.all():
            Settings(self._database).note_first_source()
        self._database.run(upsert(SOURCES), location=source.location, format=source.format)

    def remove(self, location: str) -> bool:
        return bool(self._database.run(delete(SOURCES).where(SOURCES.c.location == location)))

    def around(self, path: Path) -> list[Path]:
        """The sources that are this path or a folder above it. The path need not exist."""
        return [Path(source.location) for source in self.all() if path.is_relative_to(source.location)]

    def cover(self, folder: Path) -> bool:
        """Whether the folder is a source, or lies in one that is scanned for every format."""
        above = [source for source in self.all() if folder.is_relative_to(source.location)]
        return any(source.location == str(folder) or not source.format for source in above)
