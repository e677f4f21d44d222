"""deepcrew's map of strings as entries, episodes and strategies, whichever provider holds it."""

from __future__ import annotations

import json
import marshal
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, MutableMapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import Any

from memdesk.formats.document import B, Document
from memdesk.formats.format import Format
from memdesk.formats.pieces import Piece, digest_of, runs
from memdesk.formats.recall import Recall, RecallRules
from memdesk.frameworks.deepcrew import logs, recall
from memdesk.model.changes import Create, Step, Template
from memdesk.model.errors import InvalidEditError
from memdesk.model.previews import Preview, Question
from memdesk.model.records import Collection, FormField, Kind, Record, content_keys
from memdesk.model.values import Fields, canonical, object_in, parse_object, same, shown, unescaped
from memdesk.storage.json import splice as json_splice

_ENTRIES = "entries"
_FEWEST_FOR_PIECES = 500
_LOG_PREFIXES = tuple(logs.PREFIXES.values())
_TEXT_FIELD = {Kind.ENTRY: "value", Kind.EPISODE: "response", Kind.STRATEGY: "content"}
_PROSE = ("value", "query", "response", "reflection", "content")


class PairsFormat(Format[B], RecallRules):
    framework = "deepcrew"
    previews_as_a_whole = True
    templates: tuple[Template, ...] = (
        Template(Kind.ENTRY, "Entry", text="Value", key="Key"),
        Template(Kind.EPISODE, "Episode", text="Response", key="Query", collection="Namespace"),
        Template(Kind.STRATEGY, "Strategy", collection="Playbook", hint="Start with “Avoid:” for a harmful one"),
    )

    def with_text(self, record: Record, text: str) -> Fields:
        return {**record.fields, _TEXT_FIELD[record.kind]: text}

    def faults(self, kind: Kind, fields: Fields) -> list[str]:
        if kind is not Kind.ENTRY:
            return logs.faults(kind, fields)
        return [] if list(fields) == ["value"] and isinstance(fields["value"], str) else ["its one value must be text"]

    def details_of(self, record: Record) -> Fields:
        return {} if record.kind is Kind.ENTRY else super().details_of(record)

    def text_to_create(self, record: Record) -> str:
        return shown(record.fields["value"]) if record.kind is Kind.ENTRY else record.text

    def is_slot(self, record: Record) -> bool:
        return record.kind is not Kind.ENTRY

    def form(self, record: Record) -> list[FormField]:
        return [
            FormField((name,), name, unescaped(value) if isinstance(value, str) else value, prose=name in _PROSE)
            for name, value in record.fields.items()
        ]


class PairsDocument(Document[B], Recall):
    def __init__(self, owner: Format[B], backing: B, pairs: MutableMapping[str, Any]) -> None:
        super().__init__(owner, backing)
        self._pairs = pairs

    def records(self) -> list[Record]:
        return self._read()

    def pieces(self) -> list[Piece] | None:
        """Runs of entries, and each log as a whole, since a slot's id depends on the others."""
        if len(self._pairs) < _FEWEST_FOR_PIECES:
            return None
        entries, by_log = [], defaultdict[str, list[str]](list)
        for key in self._pairs:
            if key.startswith(_LOG_PREFIXES):
                by_log[key.rpartition(":")[0]].append(key)
            else:
                entries.append(key)
        marks = array("I", (zlib.crc32(key.encode("utf-8", "surrogatepass")) for key in entries))
        groups = [*(entries[run] for run in runs(marks)), *by_log.values()]
        return [Piece(partial(self._digest, keys), partial(self._records_at, keys), False) for keys in groups]

    @cached_property
    def _previous(self) -> dict[str, str | None]:
        """The key before each. Only for a document that is read, and not changed."""
        return dict(zip(self._pairs, [None, *self._pairs], strict=False))

    def _digest(self, keys: Sequence[str]) -> str:
        return digest_of(marshal.dumps([(self._previous[key], key, self._pairs[key]) for key in keys], 2))

    def _records_at(self, keys: Sequence[str]) -> list[Record]:
        return self._read(keys)

    def _read(self, keys: Iterable[str] | None = None) -> list[Record]:
        entries = []
        slots: dict[tuple[str, Kind], dict[int, Fields]] = {}
        for key in self._pairs if keys is None else keys:
            slot, value = logs.slot_of(key), self._pairs[key]
            if slot is None or (fields := object_in(value)) is None:
                entries.append(self._entry(key, value))
            elif slot.number is not None:  # a meta key is no record
                slots.setdefault((slot.log, slot.kind), {})[slot.number] = fields
        return [*entries, *(record for (log, kind), found in slots.items() for record in self._log(log, kind, found))]

    def _entry(self, key: str, value: Any) -> Record:
        notice = ""
        if not isinstance(value, str):
            notice = "This value is not text, which makes deepcrew's search fail."
        elif logs.slot_of(key):
            notice = "deepcrew skips this key: its value is not a JSON object."
        text = unescaped(shown(value))
        return self.record(
            Kind.ENTRY, _ENTRIES, key, title=key, text=text, fields={"value": value}, key=key, notice=notice
        )

    def _log(self, log: str, kind: Kind, slots: dict[int, Fields]) -> list[Record]:
        meta = logs.read_meta(self._pairs, log, kind)
        numbers = sorted(slots)
        # A strategy keeps its id when the agent counts another use. A leftover never shares one with a live slot.
        contents = [
            canonical(slots[n].get("content") if kind is Kind.STRATEGY else slots[n])
            + ("" if n < meta.size else "stale")
            for n in numbers
        ]
        return [
            self._slot(log, kind, number, slots[number], identity, meta)
            for number, identity in zip(numbers, content_keys(contents), strict=True)
        ]

    def _slot(self, log: str, kind: Kind, number: int, fields: Fields, identity: str, meta: logs.Meta) -> Record:
        key, notice = f"{log}:{number}", ""
        if number >= meta.size:
            notice = "A leftover: deepcrew no longer recalls this slot, though its plain search still finds the text."
        elif not logs.is_loadable(kind, fields):
            notice = f"deepcrew skips this {kind}: {'; '.join(logs.faults(kind, fields))}."
        named = ("reflection", "tags", "tools_used", "outcome", "agent_id", "kind")
        return self.record(
            kind,
            log,
            identity,
            title=shown(fields.get("query", "")),
            text=shown(fields.get(_TEXT_FIELD[kind], "")),
            time=self.time(fields.get("timestamp"), f"“{key}”", zone=UTC),
            fields=fields,
            key=key,
            position=(number - meta.next) % meta.size if number < meta.size else number,
            keywords="\n".join(shown(fields[name]) for name in named if fields.get(name)),
            notice=notice,
        )

    def collection(self, name: str) -> Collection:
        for kind, label in ((Kind.EPISODE, "Episodes"), (Kind.STRATEGY, "Playbook")):
            if name.startswith(logs.PREFIXES[kind]):
                return Collection(name, kind, f"{label}: {name.removeprefix(logs.PREFIXES[kind])}")
        return Collection(name, Kind.ENTRY, "Entries")

    def preview(self, question: Question) -> Preview:
        return recall.preview(self._pairs, question.once("records", self.records), question)

    def _at(self, keys: Iterable[str]) -> dict[str, Record]:
        """The records of those keys that have one. A slot's id depends on its whole log, so ask once for many."""
        present = [key for key in keys if key in self._pairs]
        if not any(map(logs.slot_of, present)):
            return {key: self._entry(key, self._pairs[key]) for key in present}
        records = {record.key: record for record in self._read()}
        return {key: records[key] for key in present if key in records}

    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        for current, fields in updates:
            if current.kind is Kind.ENTRY:
                self._pairs[current.key] = fields["value"]
            else:
                self._pairs[current.key] = json_splice.rewrite(self._pairs[current.key], current.fields, fields)
        after = self._at(current.key for current, _ in updates)
        return [Step(current, after.get(current.key)) for current, _ in updates]

    def _filled_logs(self) -> set[str]:
        return {slot.log for slot in map(logs.slot_of, self._pairs) if slot and slot.number is not None}

    def remove(self, records: Sequence[Record]) -> list[Step]:
        """deepcrew skips gaps, so the meta key stays right as it is, and goes only with a log's last record."""
        stored = [self._pairs.pop(record.key) for record in records]
        emptied = {record.collection for record in records if record.kind is not Kind.ENTRY} - self._filled_logs()
        metas = {log: self._pairs.pop(f"{log}:{logs.META}", None) for log in emptied}
        steps = []
        for record, value in zip(records, stored, strict=True):
            extra = {} if record.kind is Kind.ENTRY else {"stored": value, "meta": metas.get(record.collection)}
            steps.append(Step(replace(record, extra=record.extra | extra), None))
        return steps

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        """The first steps are those of these records, in this order. Any that they displace follow."""
        slots = [record for record in records if record.kind is not Kind.ENTRY]
        before = {record.key: record for record in self._read()} if slots else {}
        filled = self._filled_logs()
        for record in slots:
            if record.extra.get("meta") and record.collection not in filled:
                self._pairs.setdefault(f"{record.collection}:{logs.META}", record.extra["meta"])
        # A ring that these records fill may have more room, and they must not push each other out.
        full = {r.collection for r in slots if logs.read_meta(self._pairs, r.collection, r.kind).full}
        keys = [self._put_back(record, record.collection in full) for record in records]
        if len(set(keys)) < len(keys):
            raise InvalidEditError(f"a log of {self.location} has no room for all these episodes; bring back fewer")
        after = self._at(keys)
        steps = [Step(None, replace(after[key], extra=old.extra)) for key, old in zip(keys, records, strict=True)]
        return steps + [Step(before[key], None) for key in keys if key in before]

    def _put_back(self, record: Record, is_full: bool) -> str:
        """Put one record back, and return the key that it now has."""
        if record.kind is Kind.ENTRY:
            self._add_entry(record.key, record.fields["value"])
            return record.key
        meta, key = logs.read_meta(self._pairs, record.collection, record.kind), record.key
        is_live = int(key.rpartition(":")[2]) < meta.size
        is_leftover = bool(record.notice) and logs.is_loadable(record.kind, record.fields)
        stored = record.extra.get("stored")
        value = stored if stored and same(object_in(stored), record.fields) else json.dumps(record.fields)
        if key in self._pairs or not (is_live or is_leftover):
            return self._append(record.collection, record.kind, value, meta._replace(full=is_full))
        self._pairs[key] = value
        return key

    def create(self, request: Create) -> list[Step]:
        named = request.collection or ""
        kind = request.kind or self.collection(named).kind
        if kind is Kind.ENTRY:
            if named not in ("", _ENTRIES):
                raise InvalidEditError("the collection is entries, episodic:NAMESPACE or procedural:TAG")
            if not request.key or logs.slot_of(request.key):
                raise InvalidEditError("an entry needs a key, and not one of an episode's or a playbook's")
            return self._add_entry(request.key, request.text or shown(request.details.get("value", "")))
        name = named.removeprefix(logs.PREFIXES[kind]) or ("default" if kind is Kind.EPISODE else "")
        if not name:
            raise InvalidEditError("name the playbook: usually the agent's name")
        fields = _new_fields(kind, request)
        self.format.check(kind, fields)
        log, before = logs.PREFIXES[kind] + name, {record.key: record for record in self._read()}
        key = self._append(log, kind, json.dumps(fields), logs.read_meta(self._pairs, log, kind))
        return [Step(None, self._at([key])[key]), *([Step(before[key], None)] if key in before else [])]

    def _add_entry(self, key: str, value: Any) -> list[Step]:
        if key in self._pairs:
            raise InvalidEditError(f"{self.location} already has “{key}”; edit that record instead")
        self._pairs[key] = value
        return [Step(None, self._entry(key, value))]

    def _append(self, log: str, kind: Kind, value: str, meta: logs.Meta) -> str:
        """Add a record to the end of a log, and return the key of its slot."""
        number, new_meta = logs.meta_after_adding(meta, kind)
        self._pairs[f"{log}:{number}"] = value
        self._pairs[f"{log}:{logs.META}"] = json.dumps(new_meta)
        return f"{log}:{number}"


def _new_fields(kind: Kind, request: Create) -> Fields:
    text = request.text
    if kind is Kind.STRATEGY:
        harmful = text.lower().startswith("avoid")
        fields: Fields = {"content": text, "kind": "harmful" if harmful else "helpful", "uses": 0, "last_score": None}
    else:
        fields = {
            "query": request.key or text,
            "response": text,
            "outcome": "unknown",
            "score": None,
            "tools_used": [],
            "reflection": None,
            "tags": [],
            "timestamp": (request.time or datetime.now(UTC)).astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            "agent_id": "",
        }
    fields |= request.details_for(name for name in fields if name != _TEXT_FIELD[kind])
    given = object_in(text) or {}
    return {**fields, **parse_object(text, "The text")} if _TEXT_FIELD[kind] in given else fields
