"""mem0's memories as records, in whichever vector store they lie."""

from __future__ import annotations

import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import TypeVar

from memdesk.formats.document import Document
from memdesk.formats.format import Format
from memdesk.formats.pieces import Piece
from memdesk.formats.recall import Recall
from memdesk.frameworks.mem0.embedding import Embedding, text_to_embed, vector_before
from memdesk.frameworks.mem0.points import Point, Points, is_memory
from memdesk.frameworks.mem0.rules import DERIVED, FRAMEWORK, SCOPE, TIMES, expiry_of, fields_of, with_copies
from memdesk.model.changes import Create, Edit, Leftover, Step
from memdesk.model.errors import InvalidEditError
from memdesk.model.previews import Fate, Preview, Question, mark
from memdesk.model.records import VECTOR, Collection, Kind, Record
from memdesk.model.values import Fields, as_lines, same, shown
from memdesk.storage.databases.tables import Tables
from memdesk.storage.embedder import EmbedderError

T = TypeVar("T", bound=Tables)

_KEPT_VECTOR = "An edited record keeps the vector of its old text"
_HOW_TO_SET = "Set the agent's model under Tools, or with: memdesk settings --embedder STORE URL NAME"


def _owner_of(fields: Fields) -> str:
    """As it stands in a collection's name: "ana", "agent planner" or "run 7"."""
    scope = next((name for name in SCOPE if fields.get(name)), None)
    if scope is None:
        return "(no owner)"
    owner = shown(fields[scope])
    return owner if scope == "user_id" else f"{scope.removesuffix('_id')} {owner}"


class MemoriesDocument(Document[T], Recall):
    """A collection is one owner's memories in one of mem0's collections."""

    def __init__(
        self, owner: Format[T], backing: T, points: Callable[[Callable[[str], None]], Points], lead: str = ""
    ) -> None:
        """`points` is given the function to warn with. A collection's name starts with `lead`."""
        super().__init__(owner, backing)
        self._points, self._lead = points(lambda warning: self.warn(warning)), lead
        self._embedding = Embedding(self._points, self._all)

    # Reading

    def _record(self, point: Point) -> Record:
        fields = fields_of(point.payload)
        expiry, written = expiry_of(fields), fields.get("updated_at") or fields.get("created_at")
        return self.record(
            Kind.FACT,
            f"{self._lead}{point.table}/{_owner_of(fields)}",
            point.id,
            text=fields["data"],
            keywords=as_lines({name: value for name, value in fields.items() if name not in ("data", *TIMES)}),
            time=self.time(written, f"the memory {point.id}", zone=UTC),
            user=shown(fields["user_id"]) if fields.get("user_id") else None,
            notice=f"mem0 hides this memory after {expiry}, without deleting it" if expiry else "",
            fields=fields,
            key=point.id,
            extra={"table": point.table},
        )

    def _with_vector(self, point: Point, saved: str | None = None) -> Record:
        record, saved = self._record(point), saved or self._points.saved_vector(point)
        return replace(record, extra={**record.extra, VECTOR: saved}) if saved else record

    def _is_shown(self, point: Point) -> bool:
        if not is_memory(point.payload):
            self.warn(f"the collection {point.table} has entries that mem0 did not write, which are not shown")
        return is_memory(point.payload)

    def _all(self, table: str) -> Iterator[Point]:
        return filter(self._is_shown, self._points.all(table))

    def records(self) -> Iterator[Record]:
        """With their vectors, so that a snapshot can bring them back. The index is made from `pieces`, without."""
        return (self._with_vector(point) for table in self._points.tables() for point in self._all(table))

    def pieces(self) -> list[Piece]:
        return self._points.pieces(lambda point: [self._record(point)] if self._is_shown(point) else [])

    def collection(self, name: str) -> Collection:
        table, _, owner = name.removeprefix(self._lead).partition("/")
        return Collection(name, Kind.FACT, owner if table == FRAMEWORK else f"{owner} ({table})")

    def _point(self, record: Record) -> Point | None:
        table = record.extra["table"]
        point = self._points.get(table, record.key) if table in self._points.tables() else None
        return point if point and is_memory(point.payload) else None

    def find(self, wanted: Sequence[Record]) -> list[Record | None]:
        return [self._record(point) if point else None for point in map(self._point, wanted)]

    def neighbours(self, added: Sequence[Record]) -> dict[str, list[str]]:
        tables = {record.extra["table"] for record in added}
        return self.oldest_beside(added, (self._record(point) for table in tables for point in self._all(table)))

    def preview(self, question: Question) -> Preview:
        table = (question.collection or "").removeprefix(self._lead).partition("/")[0]
        records = map(self._record, self._all(table) if table in self._points.tables() else ())
        own, today = [r for r in records if r.collection == question.collection], datetime.now(UTC).date()
        expired = {record.id for record in own if (expiry_of(record.fields) or today) < today}
        marks = [mark(r, Fate.LEFT_OUT, "it has expired") if r.id in expired else mark(r, Fate.GIVEN) for r in own]
        note = (
            "These are the memories that a search can return. mem0 gives the agent nothing by itself: "
            "your application searches, and by default gets the 20 nearest."
        )
        text = "\n".join(record.text for record in own if record.id not in expired)
        return Preview(text, marks, [note], unknown="mem0 ranks these by vectors, for a query of your application's")

    # Vectors

    def embed_ahead(self, edits: Sequence[Edit]) -> None:
        texts = defaultdict(list)
        for edit in edits:
            if isinstance(edit, Create):
                texts[self._place_for(edit)[0]].append(edit.text)
            elif text := text_to_embed(edit):
                texts[edit.expected.extra["table"]].append(text)
        for table in texts.keys() & self._points.tables():
            self._embedding.vectors(self.embedder, table, texts[table])

    def _vector_after_edit(self, current: Record, point: Point, text: str) -> str | None:
        """The saved form of the vector for a new text. None if the old vector has to stay."""
        if (earlier := vector_before(self.taken_back.get(current.id), text)) is not None:
            return earlier
        try:
            (vector,) = self._embedding.vectors(self.embedder, point.table, [text])
        except EmbedderError as error:
            self.advise(f"{_KEPT_VECTOR}, so mem0 finds it by its old words: {error}. {_HOW_TO_SET}", Leftover.VECTOR)
            return None
        if place := self._points.where_old_vector_stays(point):
            self.advise(f"{_KEPT_VECTOR} {place}. Search by meaning goes by the new one", Leftover.VECTOR)
        return self._points.saved_form(vector, point)

    # Writing

    def _advise_after_write(self, *, vectors_changed: bool) -> None:
        if advice := self._points.advice(vectors_changed=vectors_changed):
            self.advise(advice.sentence, advice.leftover)

    def _checked(self, payload: Fields) -> Fields:
        if fault := self._points.fault_in(payload):
            raise InvalidEditError(fault)
        return payload

    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        return [step for current, fields in updates for step in self._replace(current, fields)]

    def _replace(self, current: Record, fields: Fields) -> list[Step]:
        point = self._point(current)
        assert point is not None
        if moved := [name for name in SCOPE if not same(fields.get(name), current.fields.get(name))]:
            raise InvalidEditError(f"mem0 never changes a memory's {moved[0]}; move the memory to that owner instead")
        payload = {name: value for name, value in point.payload.items() if name in fields or name in DERIVED} | fields
        saved = None
        if fields["data"] != current.fields["data"]:
            payload = self._checked(with_copies(payload))
            saved = self._vector_after_edit(current, point, fields["data"])
        before = self._with_vector(point) if saved else current
        self._points.update(point, self._checked(payload), saved)
        self._advise_after_write(vectors_changed=saved is not None)
        written = point._replace(payload=payload)
        return [Step(before, self._with_vector(written, saved) if saved else self._record(written))]

    def remove(self, records: Sequence[Record]) -> list[Step]:
        points = list(filter(None, map(self._point, records)))
        steps = [Step(self._with_vector(point), None) for point in points]
        if any(VECTOR not in step.record.extra for step in steps):
            self.advise("A deleted memory had no vector that could be read, so its undo may need an embedding model")
        for point in points:
            self._points.delete(point)
        self._advise_after_write(vectors_changed=True)
        return steps

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        return [step for record in records for step in self._restore(record)]

    def _restore(self, record: Record) -> list[Step]:
        table = record.extra["table"]
        if table not in self._points.tables():
            raise InvalidEditError(f"{self.location} no longer has the collection {table}; only mem0 makes one")
        if self._points.get(table, record.key):
            raise InvalidEditError(f"{self.location} has another entry with the id {record.key} by now")
        return self._insert(Point(table, record.key, with_copies(record.fields)), record.extra.get(VECTOR))

    def _place_for(self, request: Create) -> tuple[str, Fields]:
        """The table and the scope of a new memory."""
        table, owner = self._table_and_owner(request.collection or "")
        kind, _, name = owner.partition(" ")
        scope = {f"{kind}_id": name} if kind in ("agent", "run") and name else {"user_id": owner}
        if request.user:
            scope["user_id"] = request.user
        if not all(scope.values()):
            raise InvalidEditError("name the user: mem0 finds only the memories that have an owner")
        return table, scope

    def _table_and_owner(self, collection: str) -> tuple[str, str]:
        """A collection may be named as TABLE/OWNER, or, where the memories have only one table, as OWNER."""
        tables = self._points.tables()
        table, _, owner = collection.removeprefix(self._lead).partition("/")
        if table in tables:
            return table, owner
        usual = [name for name in tables if not name.endswith("_entities")] or tables
        if len(usual) != 1:
            raise InvalidEditError(f"name the collection as NAME/USER, where NAME is one of: {', '.join(usual)}")
        return usual[0], collection

    def create(self, request: Create) -> list[Step]:
        table, scope = self._place_for(request)
        now = (request.time or datetime.now(UTC)).astimezone(UTC).isoformat()
        details = {name: value for name, value in request.details.items() if name not in DERIVED}
        fields = {"created_at": now, **details, "data": request.text, **scope, "updated_at": now}
        self.format.check(Kind.FACT, fields)
        return self._insert(Point(table, str(uuid.uuid4()), with_copies(fields)), None)

    def _insert(self, point: Point, saved: str | None) -> list[Step]:
        self._checked(point.payload)
        try:
            if not saved:
                (vector,) = self._embedding.vectors(self.embedder, point.table, [point.payload["data"]])
                saved = self._points.saved_form(vector, None)
        except EmbedderError as error:
            raise InvalidEditError(
                f"mem0 cannot find a memory without its vector, and {error}. {_HOW_TO_SET}"
            ) from error
        self._points.insert(point, saved)
        self._advise_after_write(vectors_changed=True)
        return [Step(None, self._with_vector(point, saved))]
