"""A file under examination. Each look at it is taken once, and only if some format asks."""

from __future__ import annotations

import json
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from memdesk.model.errors import StoreBusyError, StoreError
from memdesk.model.limits import LONGEST_LINE
from memdesk.model.values import ABSENT, Fields, object_in
from memdesk.storage.databases.database import open_database
from memdesk.storage.files.encoding import decode
from memdesk.storage.files.settled import read_settled
from memdesk.storage.files.sharing import open_shared
from memdesk.storage.json import splice as json_splice

_HEAD_BYTES = 16384
_SQLITE_PAGE = 512


class Probe:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = path.name.lower()
        self.suffix = path.suffix.lower()
        # Why the file could not be read as what it seems to be.
        self.problem: StoreError | None = None

    @property
    def is_locked(self) -> bool:
        """Whether a lock hides what this database is. The lock can go without the file changing."""
        return isinstance(self.problem, StoreBusyError) and self.suffix != ".json"

    def inside(self, *folders: str) -> bool:
        """Whether one of the three nearest folders has one of these names."""
        return any(part in folders for part in self.path.parts[-4:-1])

    @cached_property
    def tables(self) -> dict[str, list[str]]:
        """Each table with its columns. Empty unless the file is a SQLite database.

        Only SQLite opens it: closing a descriptor of our own would drop the locks that this process holds on it.
        """
        with suppress(OSError):
            size = self.path.stat().st_size
            if size and (size % _SQLITE_PAGE == 0 or self.suffix in (".db", ".sqlite", ".sqlite3")):
                try:
                    with open_database(str(self.path), write=False, patience=0.2, tables_only=True) as database:
                        return database.tables
                except StoreError as error:
                    self.problem = error
        return {}

    @property
    def is_damaged(self) -> bool:
        """Whether the file is named like a database, but SQLite cannot read it."""
        return not self.tables and self.problem is not None and not self.is_locked

    def holds(self, word: str) -> bool:
        """Whether the text has this anywhere, for a mark that a long first value can push past the head."""
        return word in self.head or (self.json is not ABSENT and word in json.dumps(self.json))

    def has_table(self, *columns: str) -> bool:
        return any(set(columns) <= set(present) for present in self.tables.values())

    @cached_property
    def head(self) -> str:
        """How the text starts; empty if it is not text."""
        if not self.tables:
            with suppress(OSError, ValueError), open_shared(self.path) as file:
                data = file.read(_HEAD_BYTES)
                with suppress(ValueError):
                    return decode(data)[0]
                return decode(data[:-1])[0]  # UTF-16 that was cut off
        return ""

    @cached_property
    def lines(self) -> list[Fields]:
        """The JSON objects among its first lines."""
        return [line for line in map(object_in, self.head.split("\n")) if line]

    @cached_property
    def long_first_line(self) -> str:
        """The first line, if the head does not hold all of it. Otherwise it is empty."""
        if self.head.lstrip().startswith("{") and "\n" not in self.head.lstrip():
            with suppress(OSError, ValueError), open_shared(self.path) as file:
                data = file.read(_HEAD_BYTES) + file.readline(LONGEST_LINE)
                data += file.read(-len(data) % 4) if b"\0" in data[:8] else b""  # the rest of a wide line end
                return decode(data)[0].lstrip().partition("\n")[0] if len(data) > _HEAD_BYTES else ""
        return ""

    @cached_property
    def json(self) -> Any:
        """The whole file as JSON, or ABSENT if it does not parse."""
        if self.tables:
            return ABSENT
        try:
            return json_splice.parse(decode(read_settled(self.path, 0.1).data)[0])
        except StoreError as error:
            self.problem = error
        except ValueError as error:
            if self.suffix == ".json":
                self.problem = StoreError(str(self.path), str(error))
        return ABSENT
