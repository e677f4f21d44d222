"""The folders and files that the user added."""

from __future__ import annotations

from pathlib import Path

from memdesk.history.database import HistoryDatabase
from memdesk.model.stores import Source


class Sources:
    def __init__(self, database: HistoryDatabase) -> None:
        self._database = database

    def all(self) -> list[Source]:
        return [Source(*row) for row in self._database.rows("SELECT location, format FROM sources ORDER BY rowid")]

    def add(self, source: Source) -> None:
        self._database.run(
            "INSERT INTO sources VALUES (?, ?) ON CONFLICT DO UPDATE SET format = excluded.format",
            source.location,
            source.format,
        )

    def remove(self, location: str) -> bool:
        return bool(self._database.run("DELETE FROM sources WHERE location = ?", location))

    def around(self, path: Path) -> list[Path]:
        """The folders and files among them that hold this path, or would if it were there."""
        return [Path(source.location) for source in self.all() if path.is_relative_to(source.location)]
