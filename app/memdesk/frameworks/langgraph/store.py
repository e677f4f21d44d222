"""LangGraph's long-term store: a JSON object for each namespace and key, and perhaps vectors of its fields."""

from __future__ import annotations

import json
import re
import uuid
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, ClassVar

from memdesk.formats.document import Document
from memdesk.formats.pieces import Piece, row_pieces
from memdesk.formats.recall import Recall
from memdesk.formats.repairs import Flaw
from memdesk.formats.tenants import Layout, Replay, Tenant
from memdesk.model.changes import Create, Delete, Step, Template
from memdesk.model.errors import InvalidEditError
from memdesk.model.previews import Fate, Preview, Question, mark
from memdesk.model.records import Collection, Kind, Part, Record, clip
from memdesk.model.review import Check
from memdesk.model.times import parse_time
from memdesk.model.values import (
    ABSENT,
    FieldPath,
    Fields,
    as_lines,
    leaves,
    object_in,
    parse_object,
    same,
    shown,
    value_at,
    with_value,
)
from memdesk.storage.backing import Patch
from memdesk.storage.copies import Changer
from memdesk.storage.databases.database import Database
from memdesk.storage.databases.tables import ROWID, Row, Tables, pack_row, unpack_row
from memdesk.storage.json import splice as json_splice

ITEM_COLUMNS = ("prefix", "key", "value", "created_at", "updated_at")
_TABLE, _VECTORS = "store", "store_vectors"
# Where LangMem, the templates and the tutorials keep an item's text.
_TEXT_PATHS: tuple[FieldPath, ...] = (("content", "content"), ("content",), ("text",), ("memory",), ("data",))
_MOST_QUERIES = 200  # for more namespaces, one scan is quicker
_NO_VECTOR = (
    "LangGraph's search by meaning will not find the new text until an agent puts the item again: "
    "only the agent has the model that makes its vectors"
)
_RENEWED = "An item whose lifetime had run out was given that lifetime anew, or LangGraph would have swept it at once"


def _text_path(value: Fields) -> FieldPath | None:
    only = [path for path, _ in leaves(value)]
    candidates = (*_TEXT_PATHS, *(only if len(only) == 1 else ()))
    return next((path for path in candidates if isinstance(value_at(value, path), str)), None)


def _with_time_to_live(item: Row) -> Row:
    """An item that has expired gets its whole lifetime again, as when LangGraph reads it, and at least a minute."""
    now, expiry = datetime.now(UTC), parse_time(item.get("expires_at"), zone=UTC)
    if expiry is None or expiry > now:
        return item
    minutes = max(1.0, float(item.get("ttl_minutes") or 0))
    return {**item, "expires_at": (now + timedelta(minutes=minutes)).isoformat(" ", "seconds")}


class ItemTables(Tenant):
    framework = "LangGraph"
    renewed: ClassVar[tuple[str, ...]] = ("expires_at",)
    templates: tuple[Template, ...] = (
        Template(Kind.ENTRY, "Item", "Value", "Key", "Namespace", hint="Text, or a JSON object"),
    )

    def tables_in(self, layout: Layout) -> list[str]:
        return [_TABLE] if set(ITEM_COLUMNS) <= set(layout.get(_TABLE, ())) else []

    def has_collection(self, backing: Tables, name: str) -> bool:
        return any(backing.rows(_TABLE, prefix=name))

    def parse(self, backing: Tables) -> ItemsDocument:
        return ItemsDocument(self, backing)

    def replay_through(self, backing: Tables, patch: Patch, steps: Sequence[Step], replay: Replay) -> bool:
        """An item that comes back is not left for the next sweep."""
        renewed = [
            cell._replace(after=_with_time_to_live(cell.after))
            if cell.place[0] == _TABLE and cell.before is None
            else cell
            for cell in patch
        ]
        if not replay(renewed):
            return False
        if renewed != patch:
            backing.advice.append(_RENEWED)
        return True

    def with_text(self, record: Record, text: str) -> Fields:
        path = _text_path(record.fields)
        return with_value(record.fields, path, text) if path else parse_object(text, "The text of this item")

    def faults(self, kind: Kind, fields: Fields) -> list[str]:
        try:
            json.dumps(fields, ensure_ascii=False, allow_nan=False).encode()
        except ValueError:
            return ["its JSON may hold neither NaN, an infinity nor half a character"]
        return []

    def new_field(self, record: Record, name: str) -> FieldPath | None:
        return (name,)

    def details_of(self, record: Record) -> Fields:
        path, created = _text_path(record.fields), parse_time(record.extra.get("created_at"), zone=UTC)
        rest = with_value(record.fields, path, ABSENT) if path else record.fields
        own = {name: value for name, value in rest.items() if value not in (None, "", [], {}) or not path}
        return {"created_at": created.isoformat(), **own} if path and created and created != record.time else own

    def text_to_create(self, record: Record) -> str:
        return json.dumps(record.fields, ensure_ascii=False)

    def change_copy(self, copy: Tables, change: Changer) -> None:
        """A vector gives away much of its text, so an item that changes loses its vectors."""
        if _VECTORS not in copy.tables:
            return
        for row in list(copy.rows(_TABLE)):
            text = _as_text(row["value"])
            if change(text) != text:
                self.parse(copy).drop_vectors(row)

    def flaws_in(self, database: Tables) -> list[Flaw]:
        left = self.parse(database).vectors_without_item() if self.tables_in(database.tables) else []
        if not left:
            return []
        named = clip(", ".join(f"“{record.key}” in {record.collection}" for record in left[:20]), 90)
        what = "A vector has lost its item" if len(left) == 1 else f"The vectors of {len(left):,} items outlast them"
        detail = (
            "In SQLite, LangGraph's delete leaves an item's vectors behind. They give away much of the deleted text, "
            "and a new item under that key that is put without a vector is found by the old meaning."
        )
        return [Flaw(Check.DAMAGED, f"{what}: {named}", [], "Delete the vectors", list(map(Delete, left)), detail)]


def _as_text(stored: Any) -> str:
    return stored.decode(errors="replace") if isinstance(stored, bytes) else str(stored)


class ItemsDocument(Document[Tables], Recall):
    def __init__(self, owner: ItemTables, backing: Tables) -> None:
        """A collection's name is the tenant's lead and a namespace."""
        super().__init__(owner, backing)
        self._lead = owner.lead
        self._text_paths: dict[str, FieldPath] = {}  # by namespace

    def records(self) -> Iterator[Record]:
        return self._items()

    def _items(self, **where: Any) -> Iterator[Record]:
        return filter(None, map(self._record, self.backing.rows(_TABLE, **where)))

    def pieces(self) -> list[Piece]:
        return row_pieces(self.backing, _TABLE, lambda row: filter(None, [self._record(row)]), stable=False)

    def _record(self, row: Row) -> Record | None:
        namespace, key, value = shown(row["prefix"]), shown(row["key"]), object_in(row["value"])
        if value is None:
            self.warn(f"the item “{key}” in {namespace} is not a JSON object and was skipped")
            return None
        path = _text_path(value)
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
        below = [name for name in self.backing.distinct(_TABLE, "prefix") if _is_within(name, namespace)]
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
        has_vectors = _VECTORS in self.backing.tables and next(self.backing.rows(_VECTORS), None) is not None
        unknown = "LangGraph ranks these by vectors, and only your application has the model" if has_vectors else ""
        return Preview(text, marks, [note], unknown=unknown)

    def neighbours(self, added: Sequence[Record]) -> dict[str, list[str]]:
        namespaces = {record.extra["prefix"] for record in added}
        return self.oldest_beside(added, (item for name in namespaces for item in self._items(prefix=name)))

    def _row(self, place: Fields) -> Row | None:
        return next(self.backing.rows(_TABLE, prefix=place["prefix"], key=place["key"]), None)

    def find(self, wanted: Sequence[Record]) -> list[Record | None]:
        return [self._find(record) for record in wanted]

    def _find(self, record: Record) -> Record | None:
        row = self._row(record.extra)
        if record.part is Part.OTHER:
            return None if row else self._left_vectors(record.extra)
        return self._record(row) if row else None

    def vectors_without_item(self) -> list[Record]:
        """For each key that has only vectors, a record by which they can be deleted. It is in no list."""
        if _VECTORS not in self.backing.tables:
            return []
        places = dict.fromkeys((row["prefix"], row["key"]) for row in self.backing.rows(_VECTORS))
        for row in self.backing.rows(_TABLE):
            places.pop((row["prefix"], row["key"]), None)
        return list(filter(None, (self._left_vectors({"prefix": prefix, "key": key}) for prefix, key in places)))

    def _left_vectors(self, place: Fields) -> Record | None:
        if not (rows := self._vectors_of(place)):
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
        text = json_splice.rewrite(_as_text(row["value"]), current.fields, fields, escape=False)
        dropped = self.drop_vectors(row, lambda name: _is_untouched(name, current.fields, fields))
        if dropped or self._vectors_of(row) == []:
            self.advise(_NO_VECTOR)
        value = text.encode() if isinstance(row["value"], bytes) else text
        return [Step(current, self._record(self.backing.update(_TABLE, row[ROWID], {"value": value})))]

    def _vectors_of(self, item: Row) -> list[Row] | None:
        """An item's vectors. There are none in a store without a table of vectors."""
        if _VECTORS not in self.backing.tables:
            return None
        return list(self.backing.rows(_VECTORS, prefix=item["prefix"], key=item["key"]))

    def drop_vectors(self, item: Row, spare: Callable[[str], bool] = lambda _: False) -> bool:
        """Delete an item's vectors, and return whether there were any."""
        stale = [row for row in self._vectors_of(item) or () if not spare(row["field_name"])]
        for row in stale:
            self.backing.delete(_VECTORS, row[ROWID])
        return bool(stale)

    def remove(self, records: Sequence[Record]) -> list[Step]:
        for record in records:
            self.drop_vectors(record.extra)
            if row := self._row(record.extra):
                self.backing.delete(_TABLE, row[ROWID])
        return [Step(record, None) for record in records]

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        return [step for record in records for step in self._restore(record)]

    def _restore(self, record: Record) -> list[Step]:
        if record.part is Part.OTHER:
            if self._row(record.extra):
                raise InvalidEditError(f"“{record.key}” is an item again, and the old vectors do not describe it")
            for vector in record.extra["vectors"]:
                self.backing.insert(_VECTORS, unpack_row(vector))
            return [Step(None, record)]
        columns = {name: value for name, value in record.extra.items() if name in self.backing.tables[_TABLE]}
        renewed = _with_time_to_live(columns)
        if renewed != columns:
            self.advise(_RENEWED)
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
            columns |= {"created_at": self._spelled(created or request.time), "updated_at": self._spelled(request.time)}
        value = object_in(request.text) or (details if not request.text.strip() else None)
        if not value:
            value = with_value({}, self._usual_text_path(namespace), request.text)
        value = {**value, **{name: each for name, each in details.items() if name not in value}}
        self.format.check(Kind.ENTRY, value)
        return self._insert(columns, value)

    def _usual_text_path(self, namespace: str) -> FieldPath:
        """Plain text takes the shape of its neighbours, since the application looks for it under one name."""
        if namespace not in self._text_paths:
            shapes = (_text_path(item.fields) for item in self._items(prefix=namespace))
            self._text_paths[namespace] = next(filter(None, shapes), ("text",))
        return self._text_paths[namespace]

    def _spelled(self, time: datetime) -> str:
        """As LangGraph's own rows have it, by which it sorts them as text."""
        in_utc = time.astimezone(UTC)
        return f"{in_utc:%Y-%m-%d %H:%M:%S}" if isinstance(self.backing, Database) else in_utc.isoformat(" ")

    def _insert(self, columns: Row, value: Fields) -> list[Step]:
        if self._row(columns):
            raise InvalidEditError(f"{self.location} already has “{columns['key']}” there; edit that record instead")
        self.drop_vectors(columns)  # in SQLite, LangGraph's own delete leaves them behind
        if _VECTORS in self.backing.tables:
            self.advise(_NO_VECTOR)
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        stored = text.encode() if isinstance(self.backing, Database) else text
        return [Step(None, self._record(self.backing.insert(_TABLE, {**columns, "value": stored})))]


def _is_within(prefix: str, namespace: str) -> bool:
    return f"{prefix}.".startswith(f"{namespace}.")


def _is_untouched(field_name: str, old: Fields, new: Fields) -> bool:
    """A vector is named by a path, perhaps with wildcards. It stands if the field at the top of that is as it was."""
    top = re.split(r"[.\[]", field_name)[0]
    return top in old and same(old[top], new.get(top, ABSENT))
