"""The OpenAI Agents SDK's SQLiteSession and SQLAlchemySession: one Responses API item a row, in tables of any name."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from memdesk.formats import response_items
from memdesk.formats.base import Format, Match
from memdesk.formats.chat_messages import SUMMARY_OPENING
from memdesk.formats.document import Document
from memdesk.formats.media import DatabaseFormat
from memdesk.formats.pieces import NEWEST, Piece, row_pieces
from memdesk.formats.probe import Probe
from memdesk.model.changes import Create, Edit, Restore, Step, Template
from memdesk.model.companions import with_companions
from memdesk.model.errors import InvalidEditError, StoreError
from memdesk.model.previews import Preview, Question, replayed
from memdesk.model.records import Collection, Kind, Record, Shape
from memdesk.model.values import Fields, object_in, printable
from memdesk.storage import json_splice
from memdesk.storage.database import Database
from memdesk.storage.tables import ROWID, Row, Tables, pack_row, unpack_row

T = TypeVar("T", bound=Tables)
SESSION_COLUMNS = ("id", "session_id", "message_data", "created_at")
_ROLES = ("user", "assistant", "system", "developer")


class SessionRules:
    """What holds for a session's items wherever they are stored."""

    framework: ClassVar[str] = "OpenAI Agents SDK"
    templates: ClassVar[tuple[Template, ...]] = (Template(Kind.MESSAGE, "Message", collection="Session", roles=_ROLES),)

    def with_text(self, record: Record, text: str) -> Fields:
        return response_items.with_text(record.fields, text)

    def summary_edit(self, earlier: Sequence[Record], middle: Sequence[Record], text: str) -> Edit:
        return Restore(replace(middle[0], fields={"content": SUMMARY_OPENING + text, "role": "system"}))

    def faults(self, kind: Kind, fields: Fields) -> list[str]:
        return response_items.faults(fields)


class AgentsSession(SessionRules, DatabaseFormat):
    name = "agents-session"
    grows_by_rows = True

    def detect(self, probe: Probe) -> Match:
        return Match.LIKELY if probe.has_table(*SESSION_COLUMNS) else Match.NO

    def parse(self, backing: Database) -> SessionDocument[Database]:
        return SessionDocument(self, backing)


class SessionDocument(Document[T]):
    def __init__(self, owner: Format[T], database: T) -> None:
        super().__init__(owner, database)
        self._tables = database.tables_with(*SESSION_COLUMNS)
        if not self._tables:
            cause = "has no table of session messages" if database.tables else "is empty"
            raise StoreError(self.location, cause)

    def records(self) -> Iterator[Record]:
        for table in self._tables:
            yield from self._messages(table)

    def pieces(self) -> list[Piece]:
        def read(table: str, row: Row) -> Iterator[Record]:
            return filter(None, [self._record(table, row)])

        return [piece for table in self._tables for piece in row_pieces(self.backing, table, partial(read, table))]

    def newest(self) -> Iterable[Record]:
        return filter(None, (self._record(t, row) for t in self._tables for row in self.backing.last_rows(t, NEWEST)))

    def _messages(self, table: str, **where: Any) -> Iterator[Record]:
        return filter(None, (self._record(table, row) for row in self.backing.rows(table, **where)))

    def _record(self, table: str, row: Row) -> Record | None:
        item = object_in(row["message_data"])
        if item is None:
            self.warn(f"row {row['id']} of {table} is not a JSON object and was skipped")
            return None
        seen = response_items.describe(item)
        session = str(row["session_id"])
        return self.record(
            Kind.MESSAGE,
            session if table == self._tables[0] else f"{session} ({table})",
            # A cleared database counts from 1 again; the time tells the new row from the old.
            f"{row['id']} {row['created_at']}",
            **seen._asdict(),
            time=self.time(row["created_at"], f"row {row['id']} of {table}", zone=self.backing.zone),
            fields=item,
            key=table,
            position=row[ROWID],
            extra=pack_row({name: value for name, value in row.items() if name not in (ROWID, "message_data")}),
        )

    def collection(self, name: str) -> Collection:
        return Collection(name, Kind.MESSAGE, name, Shape.CONVERSATION)

    def session(self, name: str | None) -> list[Record]:
        identifiers = {name, *((name or "").removesuffix(f" ({table})") for table in self._tables)}
        found = (r for table in self._tables for each in identifiers for r in self._messages(table, session_id=each))
        return [record for record in found if record.collection == name]

    def preview(self, question: Question) -> Preview:
        return replayed(self.session(question.collection), "Every item of the session is sent again at each turn.")

    def neighbours(self, added: Sequence[Record]) -> dict[str, list[str]]:
        return self.oldest_beside(added, (r for name in {r.collection for r in added} for r in self.session(name)))

    def find(self, wanted: Sequence[Record]) -> list[Record | None]:
        return [self._find(record) for record in wanted]

    def _find(self, wanted: Record) -> Record | None:
        row = self.backing.row(wanted.key, wanted.position) if wanted.key in self._tables else None
        found = self._record(wanted.key, row) if row else None
        return found if found and found.id == wanted.id else None

    def replace(self, current: Record, fields: Fields) -> list[Step]:
        if current.call and response_items.describe(fields).call != current.call:
            raise InvalidEditError("call_id ties a tool call to its result and cannot be changed")
        row = self.backing.row(current.key, current.position)
        assert row is not None
        stored = row["message_data"]
        text = stored if isinstance(stored, str) else stored.decode(json.detect_encoding(stored))
        data = json_splice.rewrite(text, current.fields, fields)
        row = self.backing.update(current.key, current.position, {"message_data": data})
        return [Step(current, self._record(current.key, row))]

    def remove(self, records: Sequence[Record]) -> list[Step]:
        chosen: dict[tuple[str, str], set[str]] = defaultdict(set)
        for record in records:
            chosen[record.key, record.extra["session_id"]].add(record.id)
        steps = []
        for (table, session), ids in chosen.items():
            for record in with_companions(list(self._messages(table, session_id=session)), ids):
                self.backing.delete(table, record.position)
                steps.append(Step(record, None))
            if sessions := self._sessions_table(table):
                # Looked up first, which on a server keeps an agent from adding a message meanwhile.
                own = list(self.backing.rows(sessions, session_id=session))
                for row in () if any(self.backing.rows(table, session_id=session)) else own:
                    self.backing.delete(sessions, row[ROWID])
        return steps

    def restore(self, record: Record) -> list[Step]:
        """In a database that was started anew, where another message has its id, it goes to the end."""
        table = record.key if record.key in self._tables else self._tables[0]
        columns = set(self.backing.tables[table]) - ({"id"} if self.backing.row(table, record.position) else set())
        values = {name: value for name, value in unpack_row(record.extra).items() if name in columns}
        return self._insert(table, {**values, "message_data": json.dumps(record.fields)})

    def create(self, request: Create) -> list[Step]:
        some = self.session(request.collection)[:1] if request.collection else self.records()
        known = {record.collection: (record.key, record.extra["session_id"]) for record in some}
        name = request.collection or (Path(self.location).stem if not known else None)
        if name is None and len(known) > 1:
            raise InvalidEditError(f"name the session as the collection, one of: {', '.join(list(known)[:10])}")
        name = printable(name or next(iter(known)))
        table, session = known.get(name, (self._tables[0], name))
        item = {"content": request.text, "role": request.role or "user"}
        self.format.check(Kind.MESSAGE, item)
        return self._insert(table, {"session_id": session, "message_data": json.dumps(item)})

    def _insert(self, table: str, values: Row) -> list[Step]:
        sessions = self._sessions_table(table)
        if sessions and not any(self.backing.rows(sessions, session_id=values["session_id"])):
            self.backing.insert(sessions, {"session_id": values["session_id"]})
        return [Step(None, self._record(table, self.backing.insert(table, values)))]

    def _sessions_table(self, messages: str) -> str | None:
        candidates = self.backing.tables_with("session_id", "created_at", "updated_at")
        return next((table for table in self.backing.references(messages) if table in candidates), None)
