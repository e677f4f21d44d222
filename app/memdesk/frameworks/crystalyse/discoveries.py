"""discoveries.json: nested as the library writes it, or flat as its documentation shows."""

from __future__ import annotations

import re
from datetime import datetime
from pathlib import Path
from typing import Any

from memdesk.formats.format import Match
from memdesk.formats.json.files import JsonFormat, MembersDocument
from memdesk.formats.probe import Probe
from memdesk.formats.recall import Recall, RecallRules
from memdesk.frameworks.crystalyse import context
from memdesk.model.changes import Create, Step, Template
from memdesk.model.errors import InvalidEditError
from memdesk.model.previews import Preview, Question
from memdesk.model.records import Collection, FormField, Kind, Record
from memdesk.model.times import parse_time
from memdesk.model.values import ABSENT, FieldPath, Fields, as_lines, leaves, parse_object, path_name, shown
from memdesk.storage.files.textfile import TextFile

_BOOKKEEPING = ("formula", "timestamp", "cached_at")
_NESTED = re.compile(r'"properties"\s*:.*"cached_at"\s*:|"cached_at"\s*:.*"properties"\s*:', re.DOTALL)
_COLLECTION = "discoveries"
_FLAT = "Crystalyse's tools show no properties for a flat entry like this."


class Discoveries(JsonFormat, RecallRules):
    name = "crystalyse-discoveries"
    framework = "Crystalyse"
    escapes = False
    previews_as_a_whole = True
    templates = (
        Template(Kind.DISCOVERY, "Discovery", text="Properties", key="Formula", hint='{"formation_energy": -2.14}'),
    )

    def __init__(self, family: context.Family) -> None:
        self.family = family

    def usual_places(self) -> list[tuple[str, Path]]:
        return [(self.framework, Path.home() / ".crystalyse")]

    def detect(self, probe: Probe) -> Match:
        named = probe.name == "discoveries.json"
        if named and probe.inside(".crystalyse"):
            return Match.CERTAIN
        if probe.suffix != ".json" or not (named or _NESTED.search(probe.head)):
            return Match.NO
        if probe.json is ABSENT or probe.json == {}:
            return Match.LIKELY if named else Match.NO
        entries = [e for e in probe.json.values() if isinstance(e, dict)] if isinstance(probe.json, dict) else []
        if any({"formula", "properties"} <= entry.keys() or (named and "timestamp" in entry) for entry in entries):
            return Match.CERTAIN
        return Match.POSSIBLE if named else Match.NO

    def keeps_stale_copy(self, record: Record) -> bool:
        return True

    def parse(self, backing: TextFile) -> DiscoveriesDocument:
        return DiscoveriesDocument(self, backing)

    def with_text(self, record: Record, text: str) -> Fields:
        if not text.lstrip().startswith("{"):
            raise InvalidEditError(
                "a discovery holds properties, not text: set one field, or give all properties as a JSON object"
            )
        properties = parse_object(text, "The properties")
        if "properties" in record.fields:
            return {**record.fields, "properties": properties}
        return {**properties, **{name: record.fields[name] for name in _BOOKKEEPING if name in record.fields}}

    def faults(self, kind: Kind, fields: Fields) -> list[str]:
        faults = [f"{name} must be text" for name in _BOOKKEEPING if not isinstance(fields.get(name, ""), str)]
        if isinstance(fields.get("timestamp"), str) and parse_time(fields["timestamp"]) is None:
            faults.append("timestamp must be a time such as 2026-03-02T09:15:00")
        return faults

    def form(self, record: Record) -> list[FormField]:
        return [
            FormField(path, path_name(path[1:] if path[0] == "properties" and path[1:] else path), value)
            for path, value in leaves(record.fields)
            if path[0] not in _BOOKKEEPING and value != {}
        ]

    def key_field(self, record: Record) -> str | None:
        return "formula" if record.fields.get("formula") == record.key else None

    def details_of(self, record: Record) -> Fields:
        others = {name: value for name, value in record.fields.items() if name not in _BOOKKEEPING}
        return {**others.pop("properties"), **others} if isinstance(others.get("properties"), dict) else others

    def column_name(self, path: str) -> str | None:
        return None if path.partition(".")[0] in _BOOKKEEPING else path.removeprefix("properties.")

    def new_field(self, record: Record, name: str) -> FieldPath | None:
        if "properties" not in record.fields:
            return (name,)
        return ("properties", name) if isinstance(record.fields["properties"], dict) else None


class DiscoveriesDocument(MembersDocument, Recall):
    format: Discoveries
    key_field = "formula"

    def member(self, key: str, fields: Fields) -> Record:
        others = {name: value for name, value in fields.items() if name not in (*_BOOKKEEPING, "properties")}
        parts = [as_lines(fields["properties"]) if "properties" in fields else "", as_lines(others)]
        formula = shown(fields.get("formula", key))
        return self.record(
            Kind.DISCOVERY,
            _COLLECTION,
            key,
            title=key,
            text="\n".join(filter(None, parts)),
            time=self.time(fields.get("timestamp"), f"“{key}”"),
            fields=fields,
            key=key,
            keywords=formula if formula != key else "",
            notice="" if "properties" in fields else _FLAT,
        )

    def collection(self, name: str) -> Collection:
        return Collection(name, Kind.DISCOVERY, "Discoveries")

    def preview(self, question: Question) -> Preview:
        return context.preview(self.format.family, self.backing.path.parent, question.user, question)

    def create(self, request: Create) -> list[Step]:
        formula, text = (request.key or "").strip(), request.text.strip()
        if text.startswith("{"):
            properties = parse_object(text, "The properties")
        elif text:
            properties = {"note": text}
        else:
            properties = {}
        return self.add(formula, new_entry(formula, {**properties, **request.details}, request.time))


def new_entry(formula: str, properties: Any, time: datetime | None = None) -> Fields:
    # Without a zone: Crystalyse leaves any other time out of its insights.
    now = time.astimezone().replace(tzinfo=None) if time else datetime.now()
    return {
        "formula": formula,
        "properties": properties,
        "timestamp": now.isoformat(),
        "cached_at": f"{now:%Y-%m-%d %H:%M:%S}",
    }
