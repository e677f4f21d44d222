"""The items of LangGraph's long-term store as records. A namespace is a collection."""

from __future__ import annotations

import json
import uuid
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from memdesk.formats.document import Document
from memdesk.formats.pieces import Piece, row_pieces
from memdesk.formats.recall import Recall
from memdesk.formats.tenants import Tenant
from memdesk.frameworks.langgraph.vectors import Vectors
from memdesk.model.changes import Create, Step
from memdesk.model.errors import InvalidEditError
from memdesk.model.previews import Fate, Preview, Question, mark
from memdesk.model.records import Collection, Kind, Part, Record
from memdesk.model.times import parse_time
from memdesk.model.values import (
    ABSENT,
    FieldPath,
    Fields,
    as_lines,
    leaves,
    object_in,
    shown,
    value_at,
    with_value,
)
from memdesk.storage.databases.database import Database
from memdesk.storage.databases.tables import ROWID, Row, Tables, pack_row, unpack_row
from memdesk.storage.json import splice as json_splice

ITEMS = "store"
# Where LangMem, the templates and the tutorials keep an item's text.
_TEXT_PATHS: tuple[FieldPath, ...] = (("content", "content"), ("content",), ("text",), ("memory",), ("data",))
_MOST_QUERIES = 200  # for more namespaces, one scan is quicker
_NO_VECTOR = (
    "LangGraph's search by meaning will not find the new text until an agent puts the item again: "
    "only the agent has the model that makes its vectors"
)
RENEWED = "An item whose lifetime had run out was given that lifetime anew, or LangGraph would have swept it at once"


def text_path(value: Fields) -> FieldPath | None:
    """Where an item has its text: in a usual place, or as its only value."""
    paths = [path for path, _ in leaves(value)]
    candidates = (*_TEXT_PATHS, *paths) if len(paths) == 1 else _TEXT_PATHS
    return next((path for path in candidates if isinstance(value_at(value, path), str)), None)


def with_time_to_live(item: Row) -> Row:
    """An item that has expired gets its whole lifetime again, as when LangGraph reads it, and at least a minute."""
    now, expiry = datetime.now(UTC), parse_time(item.get("expires_at"), zone=UTC)
    if expiry is None or expiry > now:
        return item
    minutes = max(1.0, float(item.get("ttl_minutes") or 0))
    return {**item, "expires_at": (now + timedelta(minutes=minutes)).isoformat(" ", "seconds")}


def as_text(stored: Any) -> str:
    return stored.decode(errors="replace") if isinstance(stored, bytes) else str(stored)


class ItemsDocument(Document[Tables], Recall):
    def __init__(self, owner: Tenant, backing: Tables) -> None:
        """A collection's name is the tenant's lead and a namespace."""
        super().__init__(owner, backing)
        self._lead = owner.lead
        self._vectors = Vectors(backing)
        self._text_paths: dict[str, FieldPath] = {}  # by namespace

    def records(self) -> Iterator[Record]:
        return self._items()

    def _items(self, **where: Any) -> Iterator[Record]:
        return filter(None, map(self._record, self.backing.rows(ITEMS, **where)))

    def pieces(self) -> list[Piece]:
        return row_pieces(self.backing, ITEMS, lambda row: filter(None, [self._record(row)]), stable=False)

    def _record(self, row: Row) -> Record | None:
        namespace, key, value = shown(row["prefix"]), shown(row["key"]), object_in(row["value"])
        if value is None:
            self.warn(f"the item “{key}” in {namespace} is not a JSON object and was skipped")
            return None
        path = text_path(value)
        return self.record(
            Kind.ENTRY,
            self._lead + namespace,
            key,
            title=key,
            text=value_at(value, path) if path else as_lines(value),
            keywords="\n".join([namespace, as_lines(with_value(value, path, ABSENT)) if path else ""]),
            time=self.time(row["updated_at"], f"the item “{key}”", zone=self.backing.zone),
            fields=value,
            key=key,
            extra=pack_row({name: each for name, each in row.items() if name not in (ROWID, "value")}),
        )

    def collection(self, name: str) -> Collection:
        return Collection(name, Kind.ENTRY, name.removeprefix(self._lead).replace(".", " / "))

    def preview(self, question: Question) -> Preview:
        namespace, limit = (question.collection or "").removeprefix(self._lead), question.number("limit", "Items", 10)
        below = [name for name in self.backing.distinct(ITEMS, "prefix") if _is_within(name, namespace)]
        if len(below) > _MOST_QUERIES:
            items = [item for item in self._items() if _is_within(item.extra["prefix"], namespace)]
        else:
            items = [item for name in below for item in self._items(prefix=name)]
        items.sort(key=lambda item: -item.time.timestamp() if item.time else 0)
        marks = [mark(item, Fate.GIVEN) for item in items[:limit]]
        marks += [mark(item, Fate.LEFT_OUT, f"{limit} others were put later") for item in items[limit:]]
        note = (
            "This is what a search of the namespace returns without a query. "
            "LangGraph gives it to the agent only if your application does."
        )
        text = "\n".join(f"{item.key}: {shown(item.fields)}" for item in items[:limit])
        # Without an index of vectors, LangGraph ignores the query.
        has_vectors = self._vectors.has_any()
        unknown = "LangGraph ranks these by vectors, and only your application has the model" if has_vectors else ""
        return Preview(text, marks, [note], unknown=unknown)

    def neighbours(self, added: Sequence[Record]) -> dict[str, list[str]]:
        namespaces = {record.extra["prefix"] for record in added}
        return self.oldest_beside(added, (item for name in namespaces for item in self._items(prefix=name)))

    def _row(self, place: Fields) -> Row | None:
        return next(self.backing.rows(ITEMS, prefix=place["prefix"], key=place["key"]), None)

    def find(self, wanted: Sequence[Record]) -> list[Record | None]:
        return [self._find(record) for record in wanted]

    def _find(self, record: Record) -> Record | None:
        row = self._row(record.extra)
        if record.part is Part.OTHER:
            return None if row else self._record_of_vectors(record.extra)
        return self._record(row) if row else None

    def vectors_without_item(self) -> list[Record]:
        """For each key that has only vectors, a record by which they can be deleted. It is in no list."""
        return list(filter(None, map(self._record_of_vectors, self._vectors.places_without_item(ITEMS))))

    def _record_of_vectors(self, place: Fields) -> Record | None:
        if not (rows := self._vectors.of(place)):
            return None
        key, names = shown(place["key"]), [shown(row["field_name"]) for row in rows]
        vectors = [pack_row({name: each for name, each in row.items() if name != ROWID}) for row in rows]
        return self.record(
            Kind.ENTRY,
            self._lead + shown(place["prefix"]),
            f"{key}\0vectors",
            title=key,
            text=f"The vector of a deleted item's {', '.join(names)}",
            fields={"key": key, "vectors_of": names},
            key=key,
            part=Part.OTHER,
            extra={"prefix": place["prefix"], "key": place["key"], "vectors": vectors},
        )

    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        return [step for current, fields in updates for step in self._replace(current, fields)]

    def _replace(self, current: Record, fields: Fields) -> list[Step]:
        row = self._row(current.extra)
        assert row is not None
        text = json_splice.rewrite(as_text(row["value"]), current.fields, fields, escape=False)
        has_lost_one = self._vectors.drop_outdated(row, current.fields, fields)
        if has_lost_one or (self._vectors.has_table and not self._vectors.of(row)):
            self.advise(_NO_VECTOR)
        value = text.encode() if isinstance(row["value"], bytes) else text
        return [Step(current, self._record(self.backing.update(ITEMS, row[ROWID], {"value": value})))]

    def remove(self, records: Sequence[Record]) -> list[Step]:
        for record in records:
            self._vectors.drop(record.extra)
            if row := self._row(record.extra):
                self.backing.delete(ITEMS, row[ROWID])
        return [Step(record, None) for record in records]

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        return [step for record in records for step in self._restore(record)]

    def _restore(self, record: Record) -> list[Step]:
        if record.part is Part.OTHER:
            if self._row(record.extra):
                raise InvalidEditError(f"“{record.key}” is an item again, and the old vectors do not describe it")
            for vector in record.extra["vectors"]:
                self._vectors.insert(unpack_row(vector))
            return [Step(None, record)]
        columns = {name: value for name, value in record.extra.items() if name in self.backing.tables[ITEMS]}
        renewed = with_time_to_live(columns)
        if renewed != columns:
            self.advise(RENEWED)
        return self._insert(unpack_row(renewed), record.fields)

    def create(self, request: Create) -> list[Step]:
        of_user = f"memories.{request.user.replace('.', '_')}" if request.user else ""
        namespace = (request.collection or of_user).removeprefix(self._lead)
        labels = namespace.split(".")
        if not all(labels) or labels[0] == "langgraph":
            raise InvalidEditError("name the namespace as the collection, with dots between its parts: memories.ana")
        if not (request.text.strip() or request.details):
            raise InvalidEditError("the text is empty")
        details = dict(request.details)
        columns = {"prefix": namespace, "key": request.key or str(uuid.uuid4())}
        if request.time:
            created = parse_time(details.get("created_at"), zone=UTC) if "created_at" in details else request.time
            if created:
                details.pop("created_at", None)
            columns |= {
                "created_at": self._time_as_stored(created or request.time),
                "updated_at": self._time_as_stored(request.time),
            }
        value = self._new_value(namespace, request.text, details)
        self.format.check(Kind.ENTRY, value)
        return self._insert(columns, value)

    def _new_value(self, namespace: str, text: str, details: Fields) -> Fields:
        """The text may be a JSON object. The details are added to it, and replace none of its fields."""
        if details and not text.strip():
            return details
        value = object_in(text) or with_value({}, self._usual_text_path(namespace), text)
        return {**value, **{name: each for name, each in details.items() if name not in value}}

    def _usual_text_path(self, namespace: str) -> FieldPath:
        """Plain text takes the shape of its neighbours, since the application looks for it under one name."""
        if namespace not in self._text_paths:
            shapes = (text_path(item.fields) for item in self._items(prefix=namespace))
            self._text_paths[namespace] = next(filter(None, shapes), ("text",))
        return self._text_paths[namespace]

    def _time_as_stored(self, time: datetime) -> str:
        """As LangGraph's own rows have it, by which it sorts them as text."""
        in_utc = time.astimezone(UTC)
        return f"{in_utc:%Y-%m-%d %H:%M:%S}" if isinstance(self.backing, Database) else in_utc.isoformat(" ")

    def _insert(self, columns: Row, value: Fields) -> list[Step]:
        if self._row(columns):
            raise InvalidEditError(f"{self.location} already has “{columns['key']}” there; edit that record instead")
        self._vectors.drop(columns)  # in SQLite, LangGraph's own delete leaves them behind
        if self._vectors.has_table:
            self.advise(_NO_VECTOR)
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        stored = text.encode() if isinstance(self.backing, Database) else text
        return [Step(None, self._record(self.backing.insert(ITEMS, {**columns, "value": stored})))]


def _is_within(prefix: str, namespace: str) -> bool:
    return f"{prefix}.".startswith(f"{namespace}.")
