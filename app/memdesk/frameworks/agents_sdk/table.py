"""One table of the Agents SDK's messages. A session is its rows, in the order of their ids."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from memdesk.formats.document import Document
from memdesk.formats.pieces import NEWEST, Piece, row_pieces
from memdesk.frameworks.agents_sdk import encryption
from memdesk.model.changes import Step
from memdesk.model.companions import with_companions
from memdesk.model.errors import InvalidEditError
from memdesk.model.records import Kind, Record
from memdesk.model.values import Fields, object_in
from memdesk.storage.databases.tables import ROWID, Row, Tables, pack_row, unpack_row
from memdesk.storage.json import splice as json_splice

SESSION_COLUMNS = ("id", "session_id", "message_data", "created_at")


class MessageTable:
    def __init__(self, document: Document[Any], name: str, suffix: str) -> None:
        """`suffix` ends the names of its collections, to tell them from those of another table."""
        self._document = document
        self._database: Tables = document.backing
        self.name = name
        self._suffix = suffix
        self._has_named_encryption = False

    def records(self) -> Iterator[Record]:
        return self._messages()

    def pieces(self) -> list[Piece]:
        return row_pieces(self._database, self.name, lambda row: filter(None, [self._record(row)]))

    def newest(self) -> Iterable[Record]:
        return filter(None, map(self._record, self._database.last_rows(self.name, NEWEST)))

    def empty_collections(self) -> list[str]:
        return []

    def session(self, collection: str) -> list[Record]:
        found = self._messages(session_id=collection.removesuffix(self._suffix))
        return [record for record in found if record.collection == collection]

    def _messages(self, **where: Any) -> Iterator[Record]:
        return filter(None, map(self._record, self._database.rows(self.name, **where)))

    def _record(self, row: Row, ending: str = "") -> Record | None:
        """`ending` follows the session in the name of the collection."""
        item = object_in(row["message_data"])
        if item is None:
            self._document.warn(f"row {row['id']} of {self.name} is not a JSON object and was skipped")
            return None
        # Only once, since a piece that warns is parsed again at every reading.
        if encryption.is_encrypted(item) and not self._has_named_encryption:
            self._document.warn(f"{self.name} has messages of an EncryptedSession, which cannot be read or changed")
            self._has_named_encryption = True
        return self._document.record(
            Kind.MESSAGE,
            f"{row['session_id']}{ending}{self._suffix}",
            # A cleared database counts from 1 again; the time tells the new row from the old.
            f"{row['id']} {row['created_at']}",
            **encryption.describe(item)._asdict(),
            time=self._document.time(row["created_at"], f"row {row['id']} of {self.name}", zone=self._database.zone),
            fields=item,
            key=self.name,
            position=row[ROWID],
            extra=pack_row({name: value for name, value in row.items() if name not in (ROWID, "message_data")}),
        )

    def find(self, wanted: Record) -> Record | None:
        row = self._database.row(self.name, wanted.position)
        found = self._record(row) if row else None
        return found if found and found.id == wanted.id else None

    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        return [Step(old, self._record(self._rewrite(old.position, old, fields))) for old, fields in updates]

    def _rewrite(self, rowid: int, current: Record, fields: Fields) -> Row:
        encryption.refuse_encrypted([current.fields, fields])
        if current.call and encryption.describe(fields).call != current.call:
            raise InvalidEditError("call_id ties a tool call to its result and cannot be changed")
        row = self._database.row(self.name, rowid)
        assert row is not None
        stored = row["message_data"]
        text = stored if isinstance(stored, str) else stored.decode(json.detect_encoding(stored))
        data = json_splice.rewrite(text, current.fields, fields)
        return self._database.update(self.name, rowid, {"message_data": data})

    def remove(self, records: Sequence[Record]) -> list[Step]:
        chosen: dict[str, set[str]] = defaultdict(set)
        for record in records:
            chosen[record.extra["session_id"]].add(record.id)
        steps = []
        for session, ids in chosen.items():
            for record in to_remove(list(self._messages(session_id=session)), ids):
                self._database.delete(self.name, record.position)
                steps.append(Step(record, None))
            self._drop_session_if_empty(session)
        return steps

    def _drop_session_if_empty(self, session: str) -> None:
        if self._sessions_table is None:
            return
        # Looked up first, which on a server keeps an agent from adding a message meanwhile.
        own = list(self._database.rows(self._sessions_table, session_id=session))
        if not any(self._database.rows(self.name, session_id=session)):
            for row in own:
                self._database.delete(self._sessions_table, row[ROWID])

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        """In a database that was started anew, a message whose id is taken goes to the end, and the rest after it."""
        moved: set[str] = set()
        steps = []
        for record in records:
            if self._database.row(self.name, record.extra["id"]):
                moved.add(record.collection)
            steps.append(Step(None, self._record(self._put_back(record, with_id=record.collection not in moved))))
        return steps

    def _put_back(self, record: Record, *, with_id: bool) -> Row:
        columns = {name for name in self._database.tables[self.name] if with_id or name != "id"}
        values = unpack_row({name: value for name, value in record.extra.items() if name in columns})
        return self._insert({**values, "message_data": json.dumps(record.fields)})

    def append(self, collection: str, item: Fields) -> list[Step]:
        row = self._insert({"session_id": collection.removesuffix(self._suffix), "message_data": json.dumps(item)})
        return [Step(None, self._record(row))]

    def _insert(self, values: Row) -> Row:
        sessions = self._sessions_table
        if sessions and not any(self._database.rows(sessions, session_id=values["session_id"])):
            self._database.insert(sessions, {"session_id": values["session_id"]})
        return self._database.insert(self.name, values)

    @cached_property
    def _sessions_table(self) -> str | None:
        candidates = self._database.tables_with("session_id", "created_at", "updated_at")
        return next((table for table in self._database.references(self.name) if table in candidates), None)


def to_remove(session: Sequence[Record], chosen: set[str]) -> list[Record]:
    """The records to delete, with the calls and results that belong to them.

    Those are not known for encrypted messages, which can therefore only be deleted all together.
    """
    going = with_companions(session, chosen)
    encrypted = {record.id for record in session if encryption.is_encrypted(record.fields)}
    if not encrypted <= chosen:
        encryption.refuse_encrypted(record.fields for record in going)
    return going
