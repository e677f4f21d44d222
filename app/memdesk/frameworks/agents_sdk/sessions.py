"""The OpenAI Agents SDK's sessions in a database: one Responses API item a row, in tables of any name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from memdesk.formats.chat import response_items
from memdesk.formats.chat.messages import SUMMARY_OPENING, removes_a_call
from memdesk.formats.chat.summaries import Summaries
from memdesk.formats.databases import DatabaseFormat
from memdesk.formats.document import Document
from memdesk.formats.format import Format, Match
from memdesk.formats.pieces import Piece
from memdesk.formats.probe import Probe
from memdesk.formats.recall import Recall
from memdesk.formats.tenants import Layout, Replay, Tenant
from memdesk.frameworks.agents_sdk import encryption
from memdesk.frameworks.agents_sdk.branches import NOT_GIVEN, BranchedTable, has_branches, is_on_no_branch
from memdesk.frameworks.agents_sdk.table import SESSION_COLUMNS, MessageTable
from memdesk.model.changes import Create, Edit, Restore, Step, Template
from memdesk.model.errors import InvalidEditError, StoreError
from memdesk.model.previews import Fate, Preview, Question, mark, replayed
from memdesk.model.records import Collection, Kind, Record, Shape
from memdesk.model.values import Fields, printable
from memdesk.storage.backing import Patch
from memdesk.storage.databases.database import Database
from memdesk.storage.databases.tables import Tables

T = TypeVar("T", bound=Tables)
_ROLES = ("user", "assistant", "system", "developer")


class SessionRules:
    """What holds for a session's items wherever they are stored."""

    framework: str = "OpenAI Agents SDK"
    templates: tuple[Template, ...] = (Template(Kind.MESSAGE, "Message", collection="Session", roles=_ROLES),)

    def with_text(self, record: Record, text: str) -> Fields:
        encryption.refuse_encrypted([record.fields])
        return response_items.with_text(record.fields, text)

    def summary_edit(self, earlier: Sequence[Record], middle: Sequence[Record], text: str) -> Edit:
        encryption.refuse_encrypted(record.fields for record in middle)
        return Restore(replace(middle[0], fields={"content": SUMMARY_OPENING + text, "role": "system"}))

    def faults(self, kind: Kind, fields: Fields) -> list[str]:
        return response_items.faults(fields)


class AgentsSession(SessionRules, DatabaseFormat, Summaries):
    name = "agents-session"
    grows_by_rows = True

    def detect(self, probe: Probe) -> Match:
        return Match.LIKELY if probe.has_table(*SESSION_COLUMNS) else Match.NO

    def parse(self, backing: Database) -> SessionDocument[Database]:
        return SessionDocument(self, backing)

    def replay(self, backing: Database, patch: Patch, steps: Sequence[Step]) -> bool:
        return not removes_a_call(steps) and backing.replay(patch, lambda: self.parse(backing).is_sound(patch, steps))


class SessionTables(SessionRules, Tenant, Summaries):
    def tables_in(self, layout: Layout) -> list[str]:
        return [table for table, columns in layout.items() if set(SESSION_COLUMNS) <= set(columns)]

    def has_collection(self, backing: Tables, name: str) -> bool:
        return bool(self.parse(backing).session(name))

    def parse(self, backing: Tables) -> SessionDocument[Tables]:
        return SessionDocument(self, backing)

    def replay_through(self, backing: Tables, patch: Patch, steps: Sequence[Step], replay: Replay) -> bool:
        return not removes_a_call(steps) and replay(patch)

    def is_sound(self, backing: Tables, patch: Patch, steps: Sequence[Step]) -> bool:
        return self.parse(backing).is_sound(patch, steps)


def preview_of_session(session: Sequence[Record]) -> Preview:
    if any(encryption.is_encrypted(record.fields) for record in session):
        return Preview(
            notes=["Only EncryptedSession, which has the key and the lifetime, knows what is given."],
            unknown="the session is encrypted",
        )
    return replayed(session, "Every item of the session is sent again at each turn.")


class SessionDocument(Document[T], Recall):
    def __init__(self, owner: Format[T], database: T) -> None:
        super().__init__(owner, database)
        self._tables: dict[str, MessageTable] = {}
        for name in database.tables_with(*SESSION_COLUMNS):
            kind = BranchedTable if has_branches(database, name) else MessageTable
            self._tables[name] = kind(self, name, f" ({name})" if self._tables else "")
        if not self._tables:
            cause = "has no table of session messages" if database.tables else "is empty"
            raise StoreError(self.location, cause)
        self._first = next(iter(self._tables.values()))

    def records(self) -> Iterator[Record]:
        return (record for table in self._tables.values() for record in table.records())

    def pieces(self) -> list[Piece]:
        return [piece for table in self._tables.values() for piece in table.pieces()]

    def newest(self) -> Iterable[Record]:
        return (record for table in self._tables.values() for record in table.newest())

    def collection(self, name: str) -> Collection:
        return Collection(name, Kind.MESSAGE, name, Shape.CONVERSATION)

    def standing_collections(self) -> list[str]:
        return [printable(name) for table in self._tables.values() for name in table.empty_collections()]

    def session(self, name: str | None) -> list[Record]:
        return [record for table in self._tables.values() for record in table.session(name or "")]

    def preview(self, question: Question) -> Preview:
        session = self.session(question.collection)
        if session and is_on_no_branch(session[0]):
            return Preview("", [mark(record, Fate.LEFT_OUT, "it is on no branch") for record in session], [NOT_GIVEN])
        return preview_of_session(session)

    def neighbours(self, added: Sequence[Record]) -> dict[str, list[str]]:
        return self.oldest_beside(added, (r for name in {r.collection for r in added} for r in self.session(name)))

    def find(self, wanted: Sequence[Record]) -> list[Record | None]:
        return [self._tables[record.key].find(record) if record.key in self._tables else None for record in wanted]

    def is_sound(self, patch: Patch, steps: Sequence[Step]) -> bool:
        """Whether a patch that is staged has kept the branches whole."""
        return all(table.is_sound(patch, steps) for table in self._tables.values() if isinstance(table, BranchedTable))

    def _by_table(self, records: Iterable[Record]) -> dict[MessageTable, list[Record]]:
        groups = defaultdict(list)
        for record in records:
            groups[self._tables.get(record.key, self._first)].append(record)
        return groups

    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        steps = []
        for name, table in self._tables.items():
            steps += table.replace_all([(current, fields) for current, fields in updates if current.key == name])
        return steps

    def remove(self, records: Sequence[Record]) -> list[Step]:
        return [step for table, own in self._by_table(records).items() for step in table.remove(own)]

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        return [step for table, own in self._by_table(records).items() for step in table.restore_all(own)]

    def create(self, request: Create) -> list[Step]:
        name = printable(request.collection or self._only_session())
        present = self.session(name)
        owner = (table for table in self._tables.values() if name in table.empty_collections())
        table = self._tables[present[0].key] if present else next(owner, self._first)
        # A session without messages is taken to be encrypted if its neighbours are.
        encryption.refuse_encrypted(record.fields for record in present or table.newest())
        item = {"content": request.text, "role": request.role or "user"}
        self.format.check(Kind.MESSAGE, item)
        return table.append(name, item)

    def _only_session(self) -> str:
        names = list(dict.fromkeys(record.collection for record in self.records()))
        if len(names) > 1:
            raise InvalidEditError(f"name the session as the collection, one of: {', '.join(names[:10])}")
        return names[0] if names else Path(self.location).stem
