"""mem0's memories as records, in whichever vector store they lie."""

from __future__ import annotations

import hashlib
import json
import os
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TypeVar

from memdesk.formats.document import Document
from memdesk.formats.format import Format, form_of
from memdesk.formats.pieces import Piece
from memdesk.formats.recall import Recall
from memdesk.frameworks.mem0.points import Point, Points, is_memory
from memdesk.model.changes import Create, Delete, Edit, Leftover, Restore, Step, Template, Update
from memdesk.model.errors import InvalidEditError
from memdesk.model.previews import Fate, Preview, Question, mark
from memdesk.model.records import VECTOR, Collection, FormField, Kind, Record
from memdesk.model.values import FieldPath, Fields, as_lines, same, shown
from memdesk.storage.databases.tables import Tables
from memdesk.storage.embedder import EmbedderError, Vector, likeness

T = TypeVar("T", bound=Tables)

FRAMEWORK = "mem0"
# They follow from the text, so they are no fields: each write makes them anew.
_DERIVED = ("hash", "text_lemmatized")
_SCOPE = ("user_id", "agent_id", "run_id")
_OWN = ("data", "created_at", "updated_at", *_SCOPE)
# How many memories are embedded to test a model. Some may have been edited without one.
_TESTED = 8
_SAME_MODEL = 0.98
_KEPT_VECTOR = "An edited record keeps the vector of its old text"
_HOW_TO_SET = "Set the agent's model under Tools, or with: memdesk settings --embedder STORE URL NAME"


def own_folder() -> Path:
    return Path(os.environ.get("MEM0_DIR") or Path.home() / ".mem0")


def history_files(*folders: Path) -> list[Path]:
    """Where mem0's history may be. Nothing on disk links a vector store to it."""
    return [folder / "history.db" for folder in (*folders, own_folder())]


def with_copies(payload: Fields) -> Fields:
    """The payload with the hash by which mem0 skips duplicates, and the copy that it searches for keywords."""
    if "linked_memory_ids" in payload:  # an entity has neither
        return payload
    text = payload["data"]
    hashed = hashlib.md5(text.encode("utf-8", "replace"), usedforsecurity=False).hexdigest()
    return {**payload, "hash": hashed, "text_lemmatized": text}


def _fields_of(payload: Fields) -> Fields:
    return {"data": payload["data"], **{name: value for name, value in payload.items() if name not in _DERIVED}}


def _expiry(fields: Fields) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(str(fields.get("expiration_date")))
    return None


class MemoryRules:
    """What holds for a memory wherever it is stored."""

    framework: str = FRAMEWORK
    has_vectors: bool = True
    templates: tuple[Template, ...] = (Template(Kind.FACT, "Memory", user="User"),)

    def with_text(self, record: Record, text: str) -> Fields:
        return {**record.fields, "data": text}

    def faults(self, kind: Kind, fields: Fields) -> list[str]:
        text, found = fields.get("data"), []
        if not (isinstance(text, str) and text.strip()):
            found.append("its data must be a text that is not empty")
        if fields.get("expiration_date") and not _expiry(fields):
            found.append("its expiration_date must be YYYY-MM-DD")
        found += [f"{name} follows from its text, and cannot be set" for name in _DERIVED if name in fields]
        found += [f"{name} must be a text" for name in _OWN[1:] if not isinstance(fields.get(name), str | None)]
        try:
            json.dumps(fields, ensure_ascii=False, allow_nan=False).encode()
        except ValueError:
            found.append("it may hold neither NaN, an infinity nor half a character")
        return found

    def form(self, record: Record) -> list[FormField]:
        details = [field for field in form_of(record.fields) if field.path != ("data",)]
        return [FormField(("data",), "data", record.fields.get("data"), prose=True), *details]

    def new_field(self, record: Record, name: str) -> FieldPath | None:
        return (name,)


class MemoriesDocument(Document[T], Recall):
    """A collection is one owner's memories in one of mem0's collections."""

    def __init__(
        self, owner: Format[T], backing: T, points: Callable[[Callable[[str], None]], Points], lead: str = ""
    ) -> None:
        """`points` is given the function to warn with. A collection's name starts with `lead`."""
        super().__init__(owner, backing)
        self._points, self._lead = points(lambda warning: self.warn(warning)), lead
        self._samples = cache(self._read_samples)

    # Reading

    def _record(self, point: Point) -> Record:
        fields = _fields_of(point.payload)
        scope = next((name for name in _SCOPE if fields.get(name)), None)
        owner = shown(fields[scope]) if scope else "(no owner)"
        owner = f"{scope.removesuffix('_id')} {owner}" if scope in _SCOPE[1:] else owner
        expiry, saved = _expiry(fields), fields.get("updated_at") or fields.get("created_at")
        return self.record(
            Kind.FACT,
            f"{self._lead}{point.table}/{owner}",
            point.id,
            text=fields["data"],
            keywords=as_lines({name: value for name, value in fields.items() if name not in _OWN[:3]}),
            time=self.time(saved, f"the memory {point.id}", zone=UTC),
            user=shown(fields["user_id"]) if fields.get("user_id") else None,
            notice=f"mem0 hides this memory after {expiry}, without deleting it" if expiry else "",
            fields=fields,
            key=point.id,
            extra={"table": point.table},
        )

    def _with_vector(self, point: Point, kept: str | None = None) -> Record:
        record, kept = self._record(point), kept or self._points.kept(point)
        return replace(record, extra={**record.extra, VECTOR: kept}) if kept else record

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
        expired = {record.id for record in own if (_expiry(record.fields) or today) < today}
        marks = [mark(r, Fate.LEFT_OUT, "it has expired") if r.id in expired else mark(r, Fate.GIVEN) for r in own]
        note = (
            "These are the memories that a search can return. mem0 gives the agent nothing by itself: "
            "your application searches, and by default gets the 20 nearest."
        )
        text = "\n".join(record.text for record in own if record.id not in expired)
        return Preview(text, marks, [note], unknown="mem0 ranks these by vectors, for a query of your application's")

    # Vectors

    def _read_samples(self, table: str) -> list[tuple[str, Vector]]:
        pairs = ((point.payload["data"], self._points.kept(point)) for point in self._all(table))
        vectors = ((text, self._points.vector_in(kept)) for text, kept in pairs if kept)
        return list(islice((pair for pair in vectors if pair[1]), _TESTED))

    def _vectors(self, table: str, texts: Sequence[str]) -> list[Vector]:
        """The store does not name its model, so the endpoint must first reproduce a stored vector."""
        samples = self._samples(table)
        size = len(samples[0][1]) if samples else self._points.size(table)
        if self.embedder is None:  # a rehearsal, of which nothing is written
            return [[1.0] * (size or 1) for _ in texts]
        again = self.embedder.vectors([text for text, _ in samples], size)
        if samples and all(likeness(new, old) < _SAME_MODEL for new, (_, old) in zip(again, samples, strict=True)):
            raise EmbedderError(f"{self.embedder.name} is not the one that made this store's vectors")
        return self.embedder.vectors(texts, size)

    def embed_ahead(self, edits: Sequence[Edit]) -> None:
        texts = defaultdict(list)
        for edit in edits:
            if isinstance(edit, Create):
                texts[self._place_for(edit)[0]].append(edit.text)
            elif text := _text_to_embed(edit):
                texts[edit.expected.extra["table"]].append(text)
        for table in texts.keys() & self._points.tables():
            self._vectors(table, texts[table])

    def _vector_after_edit(self, current: Record, point: Point, text: str) -> str | None:
        """None if the old one stays."""
        if (earlier := _vector_before(self.taken_back.get(current.id), text)) is not None:
            return earlier
        try:
            (vector,) = self._vectors(point.table, [text])
        except EmbedderError as error:
            self.advise(f"{_KEPT_VECTOR}, so mem0 finds it by its old words: {error}. {_HOW_TO_SET}", Leftover.VECTOR)
            return None
        if place := self._points.where_old_vector_stays(point):
            self.advise(f"{_KEPT_VECTOR} {place}. Search by meaning goes by the new one", Leftover.VECTOR)
        return self._points.keep(vector, point)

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
        if moved := [name for name in _SCOPE if not same(fields.get(name), current.fields.get(name))]:
            raise InvalidEditError(f"mem0 never changes a memory's {moved[0]}; move the memory to that owner instead")
        payload = {name: value for name, value in point.payload.items() if name in fields or name in _DERIVED} | fields
        kept = None
        if fields["data"] != current.fields["data"]:
            payload = self._checked(with_copies(payload))
            kept = self._vector_after_edit(current, point, fields["data"])
        before = self._with_vector(point) if kept else current
        self._points.update(point, self._checked(payload), kept)
        self._advise_after_write(vectors_changed=kept is not None)
        written = point._replace(payload=payload)
        return [Step(before, self._with_vector(written, kept) if kept else self._record(written))]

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
        tables = self._points.tables()
        usual = [table for table in tables if not table.endswith("_entities")] or tables
        table, slash, owner = (request.collection or "").removeprefix(self._lead).partition("/")
        if not (slash and table in tables):
            if len(usual) != 1 and table not in tables:
                raise InvalidEditError(f"name the collection as NAME/USER, where NAME is one of: {', '.join(usual)}")
            table, owner = (table, "") if table in tables else (usual[0], request.collection or "")
        kind, _, name = owner.partition(" ")
        scope = {f"{kind}_id": name} if kind in ("agent", "run") and name else {"user_id": owner}
        if request.user:
            scope["user_id"] = request.user
        if not all(scope.values()):
            raise InvalidEditError("name the user: mem0 finds only the memories that have an owner")
        return table, scope

    def create(self, request: Create) -> list[Step]:
        table, scope = self._place_for(request)
        saved = (request.time or datetime.now(UTC)).astimezone(UTC).isoformat()
        details = {name: value for name, value in request.details.items() if name not in _DERIVED}
        fields = {"created_at": saved, **details, "data": request.text, **scope, "updated_at": saved}
        self.format.check(Kind.FACT, fields)
        return self._insert(Point(table, str(uuid.uuid4()), with_copies(fields)), None)

    def _insert(self, point: Point, kept: str | None) -> list[Step]:
        self._checked(point.payload)
        try:
            kept = kept or self._points.keep(self._vectors(point.table, [point.payload["data"]])[0], None)
        except EmbedderError as error:
            raise InvalidEditError(
                f"mem0 cannot find a memory without its vector, and {error}. {_HOW_TO_SET}"
            ) from error
        self._points.insert(point, kept)
        self._advise_after_write(vectors_changed=True)
        return [Step(None, self._with_vector(point, kept))]


def _vector_before(step: Step | None, text: str) -> str | None:
    """The vector that a step replaced, if it is of this text."""
    is_known = step and step.before and step.before.fields.get("data") == text
    return step.before.extra.get(VECTOR) if is_known and step and step.before else None


def _text_to_embed(edit: Update | Delete | Restore) -> str | None:
    old = edit.expected
    if isinstance(edit, Restore):
        return None if VECTOR in old.extra else old.text
    text = edit.fields.get("data") if isinstance(edit, Update) else None
    return text if isinstance(text, str) and text != old.text and not _vector_before(edit.undoes, text) else None
