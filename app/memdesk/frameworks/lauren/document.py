"""One open database of lauren-ai's, as records: its conversations, its facts and its documents."""

from __future__ import annotations

import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import partial

from memdesk.formats.document import Document
from memdesk.formats.format import Format
from memdesk.formats.pieces import Piece, row_pieces
from memdesk.formats.recall import Recall
from memdesk.formats.rows import RecordTable
from memdesk.frameworks.lauren import conversations, facts
from memdesk.frameworks.lauren.conversations import Conversation
from memdesk.model.changes import Create, Step
from memdesk.model.errors import InvalidEditError, StoreError
from memdesk.model.previews import Preview, Question
from memdesk.model.records import Collection, Kind, Record, Shape
from memdesk.model.values import Fields, as_lines, printable, shown
from memdesk.storage.databases.database import Database
from memdesk.storage.databases.tables import Row

COLUMNS = {
    Kind.MESSAGE: conversations.COLUMNS,
    Kind.FACT: facts.COLUMNS,
    Kind.DOCUMENT: ("document_id", "content", "metadata_json", "created_at"),
}
# How the names of their collections start.
_FACTS, _DOCUMENTS = "facts:", "documents:"


class LaurenDocument(Document[Database], Recall):
    def __init__(self, owner: Format[Database], database: Database) -> None:
        super().__init__(owner, database)
        self._tables_of = {kind: database.tables_with(*columns) for kind, columns in COLUMNS.items()}
        if not any(self._tables_of.values()):
            raise StoreError(self.location, "has none of lauren-ai's tables" if database.tables else "is empty")
        self._tables: dict[str, RecordTable] = {}  # those with a record in each row
        for name in self._tables_of[Kind.FACT]:
            self._tables[name] = RecordTable(self, name, "memory_id", {"topics_json": list}, self._fact)
        for name in self._tables_of[Kind.DOCUMENT]:
            self._tables[name] = RecordTable(self, name, "document_id", {"metadata_json": dict}, self._document)
        self._opened: dict[str, Conversation] = {}
        self._saved_at: dict[str, datetime | None] = {}

    def _qualified(self, kind: Kind, table: str, name: str) -> str:
        """A collection's name tells its table only where the file has several of the kind."""
        return printable(name if len(self._tables_of[kind]) == 1 else f"{name} ({table})")

    def _unqualified(self, kind: Kind, collection: str) -> tuple[str, str]:
        """A collection's table, and its name without that."""
        named = next((table for table in self._tables_of[kind] if collection.endswith(f" ({table})")), "")
        table = self._table_for(kind, named)
        return table, collection.removesuffix(f" ({table})")

    def _table_for(self, kind: Kind, wanted: str) -> str:
        """The wanted table, if the file has it for this kind of record. Otherwise its first one for that kind."""
        if not self._tables_of[kind]:
            raise InvalidEditError(f"{self.location} has no table for a {kind}")
        return wanted if wanted in self._tables_of[kind] else self._tables_of[kind][0]

    def _fact(self, table: str, fields: Fields) -> Record:
        user = shown(fields["user_id"])
        return self.record(
            Kind.FACT,
            self._qualified(Kind.FACT, table, _FACTS + user),
            shown(fields["memory_id"]),
            title=", ".join(map(shown, fields["topics_json"] or ())),
            text=shown(fields["content"]),
            time=self.time(fields["last_seen_at"], f"the fact “{fields['memory_id']}”", zone=UTC),
            user=user,
            fields=fields,
        )

    def _document(self, table: str, fields: Fields) -> Record:
        return self.record(
            Kind.DOCUMENT,
            _DOCUMENTS + table,
            shown(fields["document_id"]),
            title=shown(fields["document_id"]),
            text=shown(fields["content"]),
            time=self.time(fields["created_at"], f"the document “{fields['document_id']}”", zone=UTC),
            fields=fields,
            keywords=as_lines(fields["metadata_json"] or {}),
        )

    def _conversation_in(self, table: str, row: Row) -> Conversation | None:
        name = self._qualified(Kind.MESSAGE, table, str(row["conversation_id"]))
        try:
            return Conversation(self, table, name, row)
        except ValueError as error:
            self.warn(f"the conversation “{name}” was skipped: its snapshot {error}")
            return None

    def _conversation(self, name: str, *, create: bool = False) -> Conversation | None:
        if name not in self._opened:
            table, identifier = self._unqualified(Kind.MESSAGE, name)
            row = next(self.backing.rows(table, conversation_id=identifier), None)
            if row is None and create:
                row = self.backing.insert(table, Conversation.empty_row(identifier))
            if conversation := row and self._conversation_in(table, row):
                self._opened[name] = conversation
        return self._opened.get(name)

    def _writable(self, name: str) -> Conversation:
        if conversation := self._conversation(name, create=True):
            return conversation
        raise StoreError(self.location, f"has a damaged conversation “{name}”, which is not written over")

    def records(self) -> Iterator[Record]:
        return (record for piece in self.pieces() for record in piece.records())

    def pieces(self) -> list[Piece]:
        of_messages = [
            piece
            for table in self._tables_of[Kind.MESSAGE]
            for piece in row_pieces(self.backing, table, partial(self._messages, table), size=8, stable=False)
        ]
        return of_messages + [piece for table in self._tables.values() for piece in table.pieces()]

    def _messages(self, table: str, row: Row) -> list[Record]:
        if conversation := self._conversation_in(table, row):
            self._saved_at[conversation.name] = conversation.saved
        return conversation.records() if conversation else []

    def collection(self, name: str) -> Collection:
        if name not in self._saved_at and name.startswith(_FACTS):
            user = self._unqualified(Kind.FACT, name)[1].removeprefix(_FACTS)
            return Collection(name, Kind.FACT, f"Facts about {user}", user=user)
        if name not in self._saved_at and name.startswith(_DOCUMENTS):
            return Collection(name, Kind.DOCUMENT, "Documents")
        return Collection(name, Kind.MESSAGE, name, Shape.CONVERSATION, time=self._saved_at.get(name))

    def preview(self, question: Question) -> Preview:
        name = question.collection or ""
        if self._tables_of[Kind.MESSAGE] and (conversation := self._conversation(name)):
            return conversation.preview(question)
        if not name.startswith(_FACTS):
            return Preview(
                notes=["Documents reach the agent only if your application searches them."],
                unknown="your application decides how the documents are searched",
            )
        table, user = self._unqualified(Kind.FACT, name)
        own = question.once("facts", lambda: list(self._tables[table].records(user_id=user.removeprefix(_FACTS))))
        return facts.preview(own, question)

    def find(self, wanted: Sequence[Record]) -> list[Record | None]:
        names = {record.collection for record in wanted if record.kind is Kind.MESSAGE}
        opened = filter(None, map(self._conversation, names))
        messages = {record.id: record for conversation in opened for record in conversation.records()}
        return [self._tables[r.key].find(r) if r.key in self._tables else messages.get(r.id) for r in wanted]

    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        groups: dict[Conversation | RecordTable, list[tuple[Record, Fields]]] = defaultdict(list)
        for current, fields in updates:
            groups[self._holder(current)].append((current, fields))
        return [step for holder, own in groups.items() for step in holder.replace_all(own)]

    def remove(self, records: Sequence[Record]) -> list[Step]:
        return [step for holder, members in self._by_holder(records).items() for step in holder.remove(members)]

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        return [step for holder, members in self._by_holder(records).items() for step in holder.restore_all(members)]

    def _by_holder(self, records: Sequence[Record]) -> dict[Conversation | RecordTable, list[Record]]:
        groups = defaultdict(list)
        for record in records:
            groups[self._holder(record)].append(record)
        return groups

    def _holder(self, record: Record) -> Conversation | RecordTable:
        if record.kind is Kind.MESSAGE:
            return self._writable(record.collection)
        return self._tables[self._table_for(record.kind, record.key)]

    def create(self, request: Create) -> list[Step]:
        named = request.collection or ""
        kind = request.kind or self._implied_kind(request)
        now = (request.time or datetime.now(UTC)).astimezone(UTC).isoformat()
        if kind is Kind.MESSAGE and named:
            return self._writable(named).append(request.role or "user", request.text)
        if kind is Kind.DOCUMENT:
            table, fields = self._new_document(request)
        elif kind is Kind.FACT and (request.user or named):
            table, fields = self._new_fact(request, now)
        else:
            raise InvalidEditError(
                "name a conversation as the collection, a user (--user) for a fact, or the kind document"
            )
        columns = [name for name in self.backing.tables[table] if name not in ("content", "user_id")]
        fields = {**fields, "content": request.text, "created_at": now, **request.details_for(columns)}
        self.format.check(kind, fields)
        return self._tables[table].insert(fields)

    def _implied_kind(self, request: Create) -> Kind | None:
        if request.collection:
            return self.collection(request.collection).kind
        return Kind.FACT if request.user else None

    def _new_document(self, request: Create) -> tuple[str, Fields]:
        """Its table, and the fields that only a document has."""
        table = self._table_for(Kind.DOCUMENT, (request.collection or "").removeprefix(_DOCUMENTS))
        no_metadata = ("document_id", "metadata", "metadata_json", "embedding", "embedding_json", "created_at")
        metadata = {name: value for name, value in request.details.items() if name not in no_metadata}
        return table, {"document_id": request.key or str(uuid.uuid4()), "metadata_json": metadata}

    def _new_fact(self, request: Create, now: str) -> tuple[str, Fields]:
        """Its table, and the fields that only a fact has."""
        table, name = self._unqualified(Kind.FACT, request.collection or "")
        if name and request.user not in (None, name.removeprefix(_FACTS)):
            raise InvalidEditError(f"the collection {name} is not {request.user}'s")
        return table, {
            "memory_id": request.key or str(uuid.uuid4()),
            "user_id": request.user or name.removeprefix(_FACTS),
            "topics_json": [],
            "confidence": 1.0,
            "last_seen_at": now,
        }

    def flush(self) -> None:
        for conversation in self._opened.values():
            conversation.flush()
