"""A lab's PostgreSQL database, which may hold both the Agents SDK's sessions and LangGraph's store."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import ClassVar, TypeVar
from urllib.parse import quote, urlencode

from memdesk.formats.chat.messages import removes_a_call
from memdesk.formats.chat.summaries import Summaries
from memdesk.formats.databases import DatabaseFormat, ServerFormat
from memdesk.formats.document import Document
from memdesk.formats.format import Format, Match
from memdesk.formats.media import ServerMedium
from memdesk.formats.pieces import Piece
from memdesk.formats.probe import Probe
from memdesk.formats.recall import Recall, preview_of
from memdesk.frameworks.agents_sdk.sessions import SessionDocument, SessionRules
from memdesk.frameworks.agents_sdk.table import SESSION_COLUMNS
from memdesk.frameworks.langgraph import ItemRules, ItemsDocument, ItemsMedium, has_items, replay_items
from memdesk.model.changes import Create, Edit, Step, Template
from memdesk.model.errors import InvalidEditError, MemdeskError, StoreError
from memdesk.model.previews import Preview, Question
from memdesk.model.records import Collection, Kind, Record
from memdesk.model.values import FieldPath, Fields
from memdesk.storage.backing import Patch
from memdesk.storage.copies import copy_tables
from memdesk.storage.databases import postgres_connection
from memdesk.storage.databases.database import Database
from memdesk.storage.databases.postgres import Postgres, open_postgres
from memdesk.storage.databases.postgres_connection import PASSWORD_VARIABLE, TLS_OPTIONS
from memdesk.storage.databases.servers import Address, parse_address
from memdesk.storage.databases.tables import Tables

T = TypeVar("T", bound=Tables)
_ITEMS = "store:"
_SHARED_FILE = "sessions-and-store"
_SESSIONS, _STORE = SessionRules(), ItemRules()


class _Rules:
    """Each record follows the rules of its own framework."""

    framework: str = "PostgreSQL"
    renewed: ClassVar[tuple[str, ...]] = ItemRules.renewed
    templates: tuple[Template, ...] = (*SessionRules.templates, *ItemRules.templates)

    def with_text(self, record: Record, text: str) -> Fields:
        return (_SESSIONS if record.kind is Kind.MESSAGE else _STORE).with_text(record, text)

    def faults(self, kind: Kind, fields: Fields) -> list[str]:
        return (_SESSIONS if kind is Kind.MESSAGE else _STORE).faults(kind, fields)

    def new_field(self, record: Record, name: str) -> FieldPath | None:
        return None if record.kind is Kind.MESSAGE else _STORE.new_field(record, name)

    def summary_edit(self, earlier: Sequence[Record], middle: Sequence[Record], text: str) -> Edit:
        return _SESSIONS.summary_edit(earlier, middle, text)


class _PostgresMedium(ServerMedium):
    copy_format = _SHARED_FILE
    copy_name = "memory.sqlite"

    def copy_to(self, location: str, target: Path) -> None:
        """Copy only the memory, whatever else the database holds."""
        with PostgresServer().connect(location, write=False) as server:
            messages = server.tables_with(*SESSION_COLUMNS)
            copy_tables(server, [*messages, *(["store"] if has_items(server.tables) else [])], target)


class PostgresServer(_Rules, ServerFormat[Postgres], Summaries):
    name = "postgresql"
    schemes = ("postgresql",)
    aliases: ClassVar[dict[str, str]] = {"postgres": "postgresql"}
    default_port = 5432
    password_variable = PASSWORD_VARIABLE
    example = "postgresql://user@localhost:5432/database"
    medium = _PostgresMedium()
    users_have_passwords = False

    def location_at(self, address: Address) -> str:
        options = {"sslmode" if name == "ssl" else name: value for name, value in address.options.items()}
        if not address.path or "/" in address.path or options.keys() - {"schema", *TLS_OPTIONS}:
            known = ", ".join(["schema", *TLS_OPTIONS])
            raise MemdeskError(f"a PostgreSQL URL names a database, as in {self.example}. Its options are: {known}")
        query = urlencode(sorted(options.items()), quote_via=quote, safe="/")
        return f"{address.account}/{address.path}{query and '?'}{query}"

    def accepts(self, address: Address, password: str) -> bool | None:
        return postgres_connection.accepts(parse_address(self.location_at(address), self.default_port), password)

    def connect(self, location: str, *, write: bool) -> AbstractContextManager[Postgres]:
        return open_postgres(location, parse_address(location, self.default_port), write=write, renewed=self.renewed)

    def parse(self, backing: Postgres) -> SharedDocument[Postgres]:
        return SharedDocument(self, backing)

    def replay(self, backing: Postgres, patch: Patch, steps: Sequence[Step]) -> bool:
        return not removes_a_call(steps) and replay_items(backing, patch)


class SharedFile(_Rules, DatabaseFormat, Summaries):
    """Sessions and LangGraph's store in one SQLite file, which is how a bundle holds a server."""

    name = _SHARED_FILE
    medium = ItemsMedium()
    framework = "Agents SDK and LangGraph"

    def detect(self, probe: Probe) -> Match:
        return Match.CERTAIN if has_items(probe.tables) and probe.has_table(*SESSION_COLUMNS) else Match.NO

    def parse(self, backing: Database) -> SharedDocument[Database]:
        return SharedDocument(self, backing)

    def replay(self, backing: Database, patch: Patch, steps: Sequence[Step]) -> bool:
        def is_sound() -> bool:
            return not backing.tables_with(*SESSION_COLUMNS) or SessionDocument(self, backing).is_sound(patch, steps)

        return not removes_a_call(steps) and replay_items(backing, patch, is_sound)


class SharedDocument(Document[T], Recall):
    def __init__(self, owner: Format[T], backing: T) -> None:
        super().__init__(owner, backing)
        self._parts: dict[Kind, Document[T]] = {}
        if backing.tables_with(*SESSION_COLUMNS):
            self._parts[Kind.MESSAGE] = SessionDocument(owner, backing)
        if has_items(backing.tables):
            self._parts[Kind.ENTRY] = ItemsDocument(owner, backing, _ITEMS)
        if not self._parts:
            raise StoreError(
                self.location,
                "has no table of Agents SDK sessions or of LangGraph's store that this user may read. "
                "For another schema, add ?schema=NAME to the URL",
            )
        for part in self._parts.values():
            part.warn = self.warn  # type: ignore[method-assign]

    def _part(self, kind: Kind) -> Document[T]:
        if kind not in self._parts:
            raise InvalidEditError(f"{self.location} has no table for this kind of record; its agent makes that")
        return self._parts[kind]

    def _kind_in(self, collection: str | None) -> Kind:
        if len(self._parts) == 1:
            return next(iter(self._parts))
        return Kind.ENTRY if (collection or "").startswith(_ITEMS) else Kind.MESSAGE

    def _by_part(self, records: Sequence[Record]) -> Iterator[tuple[Document[T], list[Record]]]:
        return ((part, own) for kind, part in self._parts.items() if (own := [r for r in records if r.kind is kind]))

    def records(self) -> Iterator[Record]:
        return (record for part in self._parts.values() for record in part.records())

    def pieces(self) -> list[Piece]:
        return [piece for part in self._parts.values() for piece in part.pieces() or ()]

    def collection(self, name: str) -> Collection:
        return self._part(self._kind_in(name)).collection(name)

    def standing_collections(self) -> list[str]:
        return [name for part in self._parts.values() for name in part.standing_collections()]

    def preview(self, question: Question) -> Preview:
        return preview_of(self._part(self._kind_in(question.collection)), question)

    def find(self, wanted: Sequence[Record]) -> list[Record | None]:
        found = {record.id: record for part, own in self._by_part(wanted) for record in part.find(own) if record}
        return [found.get(record.id) for record in wanted]

    def neighbours(self, added: Sequence[Record]) -> dict[str, list[str]]:
        return {name: ids for part, own in self._by_part(added) for name, ids in part.neighbours(own).items()}

    def replace(self, current: Record, fields: Fields) -> list[Step]:
        return self._part(current.kind).replace(current, fields)

    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        steps = []
        for kind, part in self._parts.items():
            steps += part.replace_all([(current, fields) for current, fields in updates if current.kind is kind])
        return steps

    def remove(self, records: Sequence[Record]) -> list[Step]:
        return [step for part, own in self._by_part(records) for step in part.remove(own)]

    def restore(self, record: Record) -> list[Step]:
        return self._part(record.kind).restore(record)

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        steps = []
        for kind in dict.fromkeys(record.kind for record in records):
            steps += self._part(kind).restore_all([record for record in records if record.kind is kind])
        return steps

    def create(self, request: Create) -> list[Step]:
        return self._part(request.kind or self._kind_in(request.collection)).create(request)

    def flush(self) -> None:
        self.advice = [sentence for part in self._parts.values() for sentence in part.advice]
