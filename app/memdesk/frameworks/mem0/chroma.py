"""mem0 on Chroma's `PersistentClient`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from memdesk.formats.databases import DatabaseFormat
from memdesk.formats.format import Match
from memdesk.formats.older_versions import OlderVersions
from memdesk.formats.probe import Probe
from memdesk.formats.remains import Remains
from memdesk.frameworks.mem0.chroma_copies import ChromaMedium, change_log, points_in
from memdesk.frameworks.mem0.chroma_points import (
    APPLIED,
    LOG,
    TABLES,
    ChromaPoints,
    why_unknown_schema,
)
from memdesk.frameworks.mem0.memories import MemoriesDocument
from memdesk.frameworks.mem0.rules import MemoryRules, history_files
from memdesk.model.changes import Step
from memdesk.model.errors import StoreError
from memdesk.storage.backing import Patch
from memdesk.storage.databases.database import Database, open_database
from memdesk.storage.finding import TextFinder


class Mem0Chroma(MemoryRules, DatabaseFormat, Remains, OlderVersions):
    name = "mem0-chroma"
    medium = ChromaMedium()

    def detect(self, probe: Probe) -> Match:
        if not set(TABLES) <= probe.tables.keys():
            return Match.NO
        with suppress(StoreError), open_database(str(probe.path), write=False) as database:
            points = points_in(database)
            if any(map(points.holds_memories, points.tables())):
                return Match.CERTAIN
        return Match.BY_FORMAT

    @contextmanager
    def connect(self, location: str, *, write: bool) -> Iterator[Database]:
        with super().connect(location, write=write) as database:
            if write and (cause := why_unknown_schema(database)):
                raise StoreError(location, f"{cause}, so it cannot be edited")
            yield database

    def parse(self, backing: Database) -> MemoriesDocument[Database]:
        return MemoriesDocument(self, backing, lambda warn: ChromaPoints(backing, warn))

    def replay(self, backing: Database, patch: Patch, steps: Sequence[Step]) -> bool:
        """A row of the log may have reached the index, so only a later row can take it back."""
        moves_the_log = any(cell.place[0] == APPLIED for cell in patch)
        return not moves_the_log and backing.replay(patch)

    def files_with_copies(self, location: str) -> list[Path]:
        """Chroma writes the unused room of its index as it found it in RAM, where a memory's text may have been."""
        folder = Path(location).parent
        index_files = (path for header in folder.glob("*/header.bin") for path in header.parent.glob("*"))
        return [*history_files(folder, folder.parent), *index_files]

    def older_places(self, location: str, finder: TextFinder) -> list[str]:
        """The log keeps what mem0 itself has updated or deleted."""
        with self.connect(location, write=False) as database:
            is_held = any(finder.is_in(row.get("metadata") or "") for row in database.rows(LOG))
        return ["holds it in Chroma's log of writes"] if is_held else []

    def forget_in_older(self, location: str, finder: TextFinder) -> bool:
        if not self.older_places(location, finder):
            return False
        with self.connect(location, write=True) as database:
            change_log(database, finder.replace_in_json)
            database.commit(lambda _: "")
        return True
