"""The MCP reference memory server: a graph in JSON lines. Each entity is a collection, with its own relations."""

from __future__ import annotations

import os
import re
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from memdesk.formats.format import Format, Match
from memdesk.formats.line_files import BY_LINE
from memdesk.formats.probe import Probe
from memdesk.formats.recall import RecallRules
from memdesk.formats.repairs import Flaw, Flaws, Repairs
from memdesk.frameworks.mcp_memory import mending
from memdesk.frameworks.mcp_memory.graph import GraphDocument
from memdesk.frameworks.mcp_memory.lines import (
    RELATION_FIELDS,
    is_entity,
    is_relation,
    relation_in,
)
from memdesk.model.changes import Template
from memdesk.model.records import FormField, Kind, Part, Record
from memdesk.model.values import Fields, object_in, parse_object, shown
from memdesk.storage.files.textfile import TextFile

# Older servers keep the fields in the order in which the model gave them.
_ENTITY_START = re.compile(r'{"type": ?"entity", ?(?:"name": ?".*", ?)?"(?:entityType": ?"|observations": ?\[)')
_KEYS = ('"entityType"', '"observations"', '"relationType"')
_IN_NPX = ".npm/_npx/*/node_modules/@modelcontextprotocol/server-memory/dist/memory.json*"


class McpMemory(Format[TextFile], Repairs, Flaws, RecallRules):
    name = "mcp-memory"
    framework = "MCP memory"
    suffixes = (".jsonl", ".json")
    previews_as_a_whole = True
    templates = (
        Template(Kind.FACT, "Observation", collection="Entity"),
        Template(Kind.ENTRY, "Entity", text="Type", key="Name"),
        Template(Kind.ENTRY, "Relation", hint="Ana -> works on -> LiCoO2"),
    )

    def usual_places(self) -> list[tuple[str, Path]]:
        chosen = os.environ.get("MEMORY_FILE_PATH", "")
        named = [Path(chosen)] if os.path.isabs(chosen) else []  # noqa: PTH117
        found = [*named, *sorted(Path.home().glob(_IN_NPX))]
        return [("MCP memory server", path) for path in found if path.suffix != ".tmp"]

    def detect(self, probe: Probe) -> Match:
        if probe.suffix not in self.suffixes:
            return Match.NO
        if _ENTITY_START.match(probe.head):  # also a first line that is damaged
            return Match.CERTAIN
        lines = probe.lines or _long_line(probe)
        return Match.CERTAIN if any(is_entity(line) or is_relation(line) for line in lines) else Match.NO

    def text_elsewhere(self, record: Record) -> str:
        """An observation, such as “reaches 1200 C”, is about its entity."""
        is_unnamed = record.kind is Kind.FACT and record.title.casefold() not in record.text.casefold().split()
        return f"{record.title}: {record.text}" if is_unnamed else record.text

    def connect(self, location: str, *, write: bool) -> AbstractContextManager[TextFile]:
        return nullcontext(TextFile(location, replace(BY_LINE, grows=False), write=write))

    def parse(self, backing: TextFile) -> GraphDocument:
        return GraphDocument(self, backing)

    def flaws(self, location: str) -> list[Flaw]:
        with self.connect(location, write=False) as file:
            return list(self.parse(file).flaws()) if file.exists else []

    def mended(self, data: bytes) -> tuple[list[str], bytes]:
        return mending.mended(data)

    def start_anew(self, backing: TextFile) -> None:
        backing.exists = True

    def with_text(self, record: Record, text: str) -> Fields:
        if record.kind is Kind.FACT:
            return {"observation": text}
        if record.part is Part.OTHER:
            return parse_object(text, "The text of this line")
        return record.fields | (relation_in(text) if is_relation(record.fields) else {"entityType": text})

    def faults(self, kind: Kind, fields: Fields) -> list[str]:
        if kind is Kind.FACT:
            return [] if list(fields) == ["observation"] and _is_filled(fields["observation"]) else ["it is one text"]
        names = {"entity": ("name", "entityType"), "relation": RELATION_FIELDS}.get(shown(fields.get("type")), ())
        return [f"{name} must be text, and not empty" for name in names if not _is_filled(fields.get(name))]

    def form(self, record: Record) -> list[FormField]:
        fields = [each for each in super().form(record) if each.path != ("type",) or record.part is Part.OTHER]
        return [replace(each, prose=True) for each in fields] if record.kind is Kind.FACT else fields


def _long_line(probe: Probe) -> list[Fields]:
    """A first line that is longer than the head. A .json file is often one huge line, so its head must have a key."""
    if probe.suffix == ".json" and not any(key in probe.head for key in _KEYS):
        return []
    line = object_in(probe.long_first_line) if any(key in probe.long_first_line for key in _KEYS) else None
    return [line] if line else []


def _is_filled(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())
