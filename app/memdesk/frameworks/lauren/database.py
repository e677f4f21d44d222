"""lauren-ai's SQLite stores. They may share a file, and their tables may have any prefix, so they go by columns."""

from __future__ import annotations

import re
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from memdesk.formats.chat.summaries import Summaries
from memdesk.formats.databases import DatabaseFormat
from memdesk.formats.document import Document
from memdesk.formats.format import Match
from memdesk.formats.pieces import Piece, row_pieces
from memdesk.formats.probe import Probe
from memdesk.formats.recall import Recall, RecallRules
from memdesk.formats.rows import RecordTable
from memdesk.frameworks.lauren import conversations
from memdesk.frameworks.lauren.conversations import Conversation
from memdesk.model.changes import Create, Edit, Restore, Step, Template, Update
from memdesk.model.errors import InvalidEditError, StoreError
from memdesk.model.previews import Fate, Preview, Question, mark
from memdesk.model.records import Collection, FormField, Kind, Part, Record, Shape, digest
from memdesk.model.values import Fields, as_lines, is_number, printable, shown
from memdesk.storage.databases.database import Database
from memdesk.storage.databases.tables import Row

_COLUMNS = {
    Kind.MESSAGE: conversations.COLUMNS,
    Kind.FACT: ("memory_id", "user_id", "content", "topics_json", "confidence", "created_at", "last_seen_at"),
    Kind.DOCUMENT: ("document_id", "content", "metadata_json", "created_at"),
}
_TABLE_NAMES = {Kind.MESSAGE: "conversations", Kind.FACT: "user_memory_facts", Kind.DOCUMENT: "memory_documents"}
_EDITED = ("content", "topics_json", "confidence", "user_id", "metadata_json")
_FACTS, _DOCUMENTS = "facts:", "documents:"


class Lauren(DatabaseFormat, RecallRules, Summaries):
    name = "lauren-ai"
    framework = "lauren-ai"
    has_window = True
    conversation_field = "source_conversation_id"
    templates: tuple[Template, ...] = (
        Template(Kind.MESSAGE, "Message", collection="Conversation", roles=(*conversations.ROLES, "summary")),
        Template(Kind.FACT, "Fact", user="User"),
        Template(Kind.DOCUMENT, "Document"),
    )

    def detect(self, probe: Probe) -> Match:
        found = [
            (name, kind)
            for kind, columns in _COLUMNS.items()
            for name, has in probe.tables.items()
            if {*columns} <= {*has}
        ]
        if any(name.endswith(_TABLE_NAMES[kind]) for name, kind in found):
            return Match.CERTAIN
        return Match.POSSIBLE if found else Match.NO

    def summary_edit(self, earlier: Sequence[Record], middle: Sequence[Record], text: str) -> Edit:
        if earlier:
            return Update(earlier[0], {"summary": text})
        return Restore(replace(middle[0], id=digest(text), part=Part.SUMMARY, fields={"summary": text}))

    def keeps_stale_copy(self, record: Record) -> bool:
        return record.kind is Kind.MESSAGE

    def saved_at(self, record: Record) -> datetime | None:
        """A fact's own time is when it was last seen."""
        created = record.fields.get("created_at")
        if not _is_time(created):
            return record.time
        time = datetime.fromisoformat(str(created))
        return time if time.tzinfo else time.replace(tzinfo=UTC)

    def conversation_id(self, collection: str) -> str:
        return re.sub(rf" \(\w*{_TABLE_NAMES[Kind.MESSAGE]}\)$", "", collection)

    def parse(self, backing: Database) -> LaurenDocument:
        return LaurenDocument(self, backing)

    def with_text(self, record: Record, text: str) -> Fields:
        return (
            conversations.with_text(record, text) if record.kind is Kind.MESSAGE else {**record.fields, "content": text}
        )

    def faults(self, kind: Kind, fields: Fields) -> list[str]:
        if kind is Kind.MESSAGE:
            return conversations.faults(fields)
        checks = {"content must be text": isinstance(fields.get("content"), str)}
        if kind is Kind.DOCUMENT:
            checks["metadata_json must be an object"] = isinstance(fields.get("metadata_json"), dict)
        else:
            topics, confidence = fields.get("topics_json"), fields.get("confidence", -1)
            checks |= {
                "topics_json must be a list of text": isinstance(topics, list)
                and all(isinstance(t, str) for t in topics),
                "confidence must be from 0 to 1": is_number(confidence) and 0 <= confidence <= 1,
                "user_id must be text": isinstance(fields.get("user_id"), str),
                **{f"{name} must be an ISO 8601 time": _is_time(fields.get(name)) for name in _COLUMNS[kind][-2:]},
            }
        return [fault for fault, holds in checks.items() if not holds]

    def form(self, record: Record) -> list[FormField]:
        return [
            FormField(
                (name,), name.removesuffix("_json"), record.fields[name], prose=name in ("content", "metadata_json")
            )
            for name in _EDITED
            if name in record.fields
        ]


def _recalled(facts: list[Record], question: Question) -> Preview:
    top_k, wanted = question.number("top_k", "Facts recalled", 10), "\n".join(question.messages).lower()
    searched = question.once("searched", lambda: [(_searched_text(fact), fact) for fact in facts])
    matching = [fact for text, fact in searched if wanted in text]
    matching.sort(key=lambda fact: -fact.fields["confidence"] if is_number(fact.fields["confidence"]) else 0)
    matched, crowded_out = {fact.id for fact in matching}, f"{top_k} other matches come first by confidence"
    missed = "neither it nor a topic contains the whole prompt"
    marks = {f.id: mark(f, Fate.LEFT_OUT, crowded_out if f.id in matched else missed) for f in question.to_mark(facts)}
    marks |= {f.id: mark(f, Fate.GIVEN) for f in matching[:top_k]}
    note = "This is what a search of the facts returns. lauren-ai gives it to the agent only if your application does."
    text = "\n".join(f"- {fact.text}" for fact in matching[:top_k])
    return Preview(
        text,
        list(marks.values()),
        [note],
        prompt_hint="What your application searches the facts for",
        ranked=[fact.id for fact in matching[:top_k]],
    )


def _searched_text(fact: Record) -> str:
    return "\0".join(map(shown, (fact.text, *(fact.fields["topics_json"] or ())))).lower()


def _is_time(value: object) -> bool:
    try:
        return bool(datetime.fromisoformat(value))  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return False


class LaurenDocument(Document[Database], Recall):
    def __init__(self, owner: Lauren, database: Database) -> None:
        super().__init__(owner, database)
        self._names = {kind: database.tables_with(*columns) for kind, columns in _COLUMNS.items()}
        if not any(self._names.values()):
            raise StoreError(self.location, "has none of lauren-ai's tables" if database.tables else "is empty")
        self._tables = {
            name: RecordTable(self, name, _COLUMNS[kind][0], json_columns, describe)
            for kind, json_columns, describe in (
                (Kind.FACT, {"topics_json": list}, self._fact),
                (Kind.DOCUMENT, {"metadata_json": dict}, self._document),
            )
            for name in self._names[kind]
        }
        self._opened: dict[str, Conversation] = {}
        self._saved: dict[str, datetime | None] = {}

    def _qualified(self, kind: Kind, table: str, name: str) -> str:
        """A collection's name tells its table only where the file has several of the kind."""
        return printable(name if len(self._names[kind]) == 1 else f"{name} ({table})")

    def _unqualified(self, kind: Kind, collection: str) -> tuple[str, str]:
        if not self._names[kind]:
            raise InvalidEditError(f"{self.location} has no table for a {kind}")
        table = next((name for name in self._names[kind] if collection.endswith(f" ({name})")), self._names[kind][0])
        return table, collection.removesuffix(f" ({table})")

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

    def _parsed(self, table: str, row: Row) -> Conversation | None:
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
            if conversation := row and self._parsed(table, row):
                self._opened[name] = conversation
        return self._opened.get(name)

    def _writable(self, name: str) -> Conversation:
        if conversation := self._conversation(name, create=True):
            return conversation
        raise StoreError(self.location, f"has a damaged conversation “{name}”, which is not written over")

    def records(self) -> Iterator[Record]:
        return (record for piece in self.pieces() for record in piece.records())

    def pieces(self) -> list[Piece]:
        talks = [
            piece
            for table in self._names[Kind.MESSAGE]
            for piece in row_pieces(self.backing, table, partial(self._messages, table), size=8, stable=False)
        ]
        return talks + [piece for table in self._tables.values() for piece in table.pieces()]

    def _messages(self, table: str, row: Row) -> list[Record]:
        if conversation := self._parsed(table, row):
            self._saved[conversation.name] = conversation.saved
        return conversation.records() if conversation else []

    def collection(self, name: str) -> Collection:
        if name not in self._saved and name.startswith(_FACTS):
            user = self._unqualified(Kind.FACT, name)[1].removeprefix(_FACTS)
            return Collection(name, Kind.FACT, f"Facts about {user}", user=user)
        if name not in self._saved and name.startswith(_DOCUMENTS):
            return Collection(name, Kind.DOCUMENT, "Documents")
        return Collection(name, Kind.MESSAGE, name, Shape.CONVERSATION, time=self._saved.get(name))

    def preview(self, question: Question) -> Preview:
        name = question.collection or ""
        if self._names[Kind.MESSAGE] and (conversation := self._conversation(name)):
            return conversation.preview(question)
        if not name.startswith(_FACTS):
            return Preview(
                notes=["Documents reach the agent only if your application searches them."],
                unknown="your application decides how the documents are searched",
            )
        table, user = self._unqualified(Kind.FACT, name)
        facts = question.once("facts", lambda: list(self._tables[table].records(user_id=user.removeprefix(_FACTS))))
        return _recalled(facts, question)

    def find(self, wanted: Sequence[Record]) -> list[Record | None]:
        names = {record.collection for record in wanted if record.kind is Kind.MESSAGE}
        messages = {
            r.id: r for conversation in filter(None, map(self._conversation, names)) for r in conversation.records()
        }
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
        return self._tables[self._unqualified(record.kind, f" ({record.key})")[0]]

    def create(self, request: Create) -> list[Step]:
        named, now = request.collection or "", (request.time or datetime.now(UTC)).astimezone(UTC).isoformat()
        kind = request.kind or (self.collection(named).kind if named else Kind.FACT if request.user else None)
        if kind is Kind.DOCUMENT:
            table = self._unqualified(kind, f" ({named.removeprefix(_DOCUMENTS)})")[0]
            fields: Fields = {"document_id": request.key or str(uuid.uuid4()), "metadata_json": {}}
            own = ("document_id", "metadata", "metadata_json", "embedding", "embedding_json", "created_at")
            fields["metadata_json"] = {name: value for name, value in request.details.items() if name not in own}
        elif kind is Kind.FACT and (request.user or named):
            table, name = self._unqualified(kind, named)
            if name and request.user not in (None, name.removeprefix(_FACTS)):
                raise InvalidEditError(f"the collection {name} is not {request.user}'s")
            fields = {
                "memory_id": request.key or str(uuid.uuid4()),
                "user_id": request.user or name.removeprefix(_FACTS),
            }
            fields |= {"topics_json": [], "confidence": 1.0, "last_seen_at": now}
        elif kind is Kind.MESSAGE and named:
            return self._writable(named).append(request.role or "user", request.text)
        else:
            raise InvalidEditError(
                "name a conversation as the collection, a user (--user) for a fact, or the kind document"
            )
        columns = [name for name in self.backing.tables[table] if name not in ("content", "user_id")]
        fields = {**fields, "content": request.text, "created_at": now, **request.details_for(columns)}
        self.format.check(kind, fields)
        return self._tables[table].insert(fields)

    def flush(self) -> None:
        for conversation in self._opened.values():
            conversation.flush()
