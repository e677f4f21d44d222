"""Shared by the agents that keep their sessions in a private SQLite database, beside things that must not be copied."""

from __future__ import annotations

import sqlite3
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from memdesk.formats.databases import DatabaseFormat
from memdesk.formats.media import DatabaseMedium
from memdesk.formats.pieces import Piece
from memdesk.formats.read_only import ReadOnlyDocument
from memdesk.formats.recall import Recall
from memdesk.model.errors import StoreError
from memdesk.model.previews import Preview, Question
from memdesk.model.records import Record
from memdesk.model.values import Fields, shown
from memdesk.storage.databases.database import Database, open_database, quoted
from memdesk.storage.databases.tables import Row
from memdesk.storage.files import zstandard


def text_in(content: Any) -> str:
    """A message's content, which is a text or a list of blocks. A block without text is named by its type."""
    if isinstance(content, list):
        return "\n".join(map(text_in, content))
    if isinstance(content, dict):
        return shown(content["text"]) if "text" in content else f"[{shown(content.get('type', 'part'))}]"
    return shown(content or "")


class SessionsMedium(DatabaseMedium):
    """A copy is a new database with only the listed columns, so no credential can get into it."""

    packs_values = True

    def __init__(self, copied: Mapping[str, Sequence[str]]) -> None:
        """`copied` gives the columns for each table."""
        self._copied = copied

    def plain(self, location: str, row: Row) -> Row:
        """A row with its packed values unpacked, so that redaction and Forget can read the copy."""
        return row

    def copy_to(self, location: str, target: Path) -> None:
        with (
            open_database(location, write=False, patience=5) as database,
            database.at_one_moment(),
            closing(sqlite3.connect(target)) as copy,
            copy,
        ):
            for table in (table for table in self._copied if table in database.tables):
                names = [name for name in self._copied[table] if name in database.tables[table]]
                copy.execute(f"CREATE TABLE {quoted(table)} ({', '.join(map(quoted, names))})")
                marks = ", ".join("iif(?, CAST(? AS TEXT), ?)" for _ in names)
                rows = (self.plain(location, row) for row in database.rows(table))
                copy.executemany(
                    f"INSERT INTO {quoted(table)} VALUES ({marks})",
                    ([part for name in names for part in _bound(row[name])] for row in rows),
                )

    def values(self, location: str, scratch: Path) -> Iterator[bytes]:
        with open_database(location, write=False, patience=5) as database:
            for value in database.values():
                yield value
                if zstandard.is_packed(value):
                    with suppress(StoreError):  # a vector can start like that by chance
                        yield zstandard.unpacked(location, value)


def _bound(value: Any) -> tuple[bool, bytes | None, Any]:
    """Text travels as bytes, since it may not be valid UTF-8."""
    return (True, value.encode("utf-8", "surrogateescape"), None) if isinstance(value, str) else (False, None, value)


class SessionsFormat(DatabaseFormat):
    read_only = "holds sessions in a format that is private to its agent"

    def with_text(self, record: Record, text: str) -> Fields:
        raise self.refusal(record.store)


class SessionsDocument(ReadOnlyDocument[Database], Recall):
    @abstractmethod
    def pieces(self) -> list[Piece]: ...

    def records(self) -> Iterator[Record]:
        return (record for piece in self.pieces() for record in piece.records())

    def preview(self, question: Question) -> Preview:
        return Preview(
            notes=["A new session is given nothing of this, but the agent can search it. Resuming brings it back."],
            unknown="it depends on whether the session is resumed",
        )
