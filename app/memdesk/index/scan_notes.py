"""What the scans noted besides stores: the files that they skipped, and the links that they followed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from memdesk.index.database import IndexDatabase
from memdesk.model.skipped import Remedy, Skipped

# One that the user has added since, as a file or a folder, or that is read through a link, is no longer skipped.
_STILL_SKIPPED = """path NOT IN (SELECT location FROM stores)
    AND path NOT IN (SELECT target FROM links JOIN stores ON location = links.path)
    AND (remedy = 'none' OR NOT EXISTS (SELECT 1 FROM seen WHERE seen.source = skipped.path))"""


class Link(NamedTuple):
    source: str
    path: str
    target: str


class ScanNotes:
    def __init__(self, database: IndexDatabase) -> None:
        self._database = database

    def skipped(self) -> list[Skipped]:
        """Each path once, though several sources may hold it."""
        return self._skipped(f"{_STILL_SKIPPED} GROUP BY path ORDER BY path")

    def count_skipped(self) -> int:
        return int(self._database.rows(f"SELECT count(DISTINCT path) FROM skipped WHERE {_STILL_SKIPPED}")[0][0])

    def skipped_in(self, source: str) -> dict[str, Skipped]:
        """All that the source's scans noted, also what has been added since."""
        return {each.location: each for each in self._skipped("source = ?", source)}

    def _skipped(self, condition: str, *values: str) -> list[Skipped]:
        sql = f"SELECT path, reason, remedy, format, source FROM skipped WHERE {condition}"
        return [
            Skipped(path, reason, Remedy(remedy), name, source)
            for path, reason, remedy, name, source in self._database.rows(sql, *values)
        ]

    def note_skipped(self, source: str, changes: Mapping[str, Skipped | None]) -> None:
        """None stands for a path that is no longer skipped."""
        if not changes:
            return
        with self._database.writing() as connection:
            for path, each in changes.items():
                if each:
                    row = (source, path, each.reason, str(each.remedy), each.format)
                    connection.exec_driver_sql("INSERT OR REPLACE INTO skipped VALUES (?, ?, ?, ?, ?)", row)
                else:
                    connection.exec_driver_sql("DELETE FROM skipped WHERE source = ? AND path = ?", (source, path))

    def links(self) -> list[Link]:
        return [Link(*row) for row in self._database.rows("SELECT source, path, target FROM links")]

    def note_links(self, source: str, links: Mapping[str, str]) -> None:
        """Replace the source's links, given the target of each."""
        with self._database.writing(visible=False) as connection:
            connection.exec_driver_sql("DELETE FROM links WHERE source = ?", (source,))
            if links:
                rows = [(source, path, target) for path, target in links.items()]
                connection.exec_driver_sql("INSERT INTO links VALUES (?, ?, ?)", rows)
