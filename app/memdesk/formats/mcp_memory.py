"""The MCP reference memory server: a graph in JSON lines. Each entity is a collection, with its own relations."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from memdesk.formats import repairs
from memdesk.formats.base import Format, Match
from memdesk.formats.document import Document
from memdesk.formats.line_files import BY_LINE
from memdesk.formats.probe import Probe
from memdesk.model.changes import Create, Delete, Step, Template
from memdesk.model.errors import InvalidEditError
from memdesk.model.previews import Fate, Preview, Question, mark
from memdesk.model.records import Collection, FormField, Kind, Part, Record, clip, content_keys
from memdesk.model.review import Check, Flaw
from memdesk.model.values import ABSENT, Fields, canonical, parse_object, pretty, shown, with_value
from memdesk.storage.json_lines import JsonLines
from memdesk.storage.textfile import TextFile

_ENDS = ("from", "relationType", "to")
_ARROW = re.compile(r"\s*(?:→|->)\s*")
_OTHER = "(other lines)"
# An entity comes before its observations, and those before its relations.
_RELATIONS_FROM = 10**6
_IN_NPX = ".npm/_npx/*/node_modules/@modelcontextprotocol/server-memory/dist/memory.json*"


def _is_entity(line: Fields) -> bool:
    observations = line.get("observations")
    named = line.get("type") == "entity" and all(isinstance(line.get(name), str) for name in ("name", "entityType"))
    return named and isinstance(observations, list) and all(isinstance(each, str) for each in observations)


def _is_relation(line: Fields) -> bool:
    return line.get("type") == "relation" and all(isinstance(line.get(name), str) for name in _ENDS)


def _relation_in(text: str) -> Fields:
    ends = _ARROW.split(text.strip())
    if len(ends) != len(_ENDS) or not all(ends):
        raise InvalidEditError("write a relation as: from -> relation -> to")
    return {"from": ends[0], "to": ends[2], "relationType": ends[1]}


class McpMemory(Format[TextFile]):
    name = "mcp-memory"
    framework = "MCP memory"
    suffixes = (".jsonl", ".json")
    previews_as_a_whole = True
    has_flaws = True
    templates = (
        Template(Kind.FACT, "Observation", collection="Entity"),
        Template(Kind.ENTRY, "Entity", text="Type", key="Name"),
        Template(Kind.ENTRY, "Relation", hint="Ana -> works on -> LiCoO2"),
    )

    def usual_places(self) -> list[tuple[str, Path]]:
        named = [Path(chosen)] if os.path.isabs(chosen := os.environ.get("MEMORY_FILE_PATH", "")) else []  # noqa: PTH117
        found = [*named, *sorted(Path.home().glob(_IN_NPX))]
        return [("MCP memory server", path) for path in found if path.suffix != ".tmp"]

    def detect(self, probe: Probe) -> Match:
        if probe.suffix not in self.suffixes:
            return Match.NO
        # A first line that is longer than the head cannot be parsed, but the server always starts it the same way.
        is_graph = re.match(r'{"type":"entity","name":".*","entityType":"', probe.head)
        return (
            Match.CERTAIN
            if is_graph or any(_is_entity(line) or _is_relation(line) for line in probe.lines)
            else Match.NO
        )

    def connect(self, location: str, *, write: bool) -> AbstractContextManager[TextFile]:
        return nullcontext(TextFile(location, replace(BY_LINE, grows=False), write=write))

    def parse(self, backing: TextFile) -> GraphDocument:
        return GraphDocument(self, backing)

    def mended(self, data: bytes) -> tuple[list[str], bytes]:
        return repairs.whole_lines(data, '{"type"', appended_to=False)

    def start_anew(self, backing: TextFile) -> None:
        backing.exists = True

    def with_text(self, record: Record, text: str) -> Fields:
        if record.kind is Kind.FACT:
            return {"observation": text}
        if record.part is Part.OTHER:
            return parse_object(text, "The text of this line")
        return record.fields | (_relation_in(text) if _is_relation(record.fields) else {"entityType": text})

    def faults(self, kind: Kind, fields: Fields) -> list[str]:
        if kind is Kind.FACT:
            return [] if list(fields) == ["observation"] and _filled(fields["observation"]) else ["it is one text"]
        names = {"entity": ("name", "entityType"), "relation": _ENDS}.get(shown(fields.get("type")), ())
        return [f"{name} must be text, and not empty" for name in names if not _filled(fields.get(name))]

    def form(self, record: Record) -> list[FormField]:
        fields = [each for each in super().form(record) if each.path != ("type",) or record.part is Part.OTHER]
        return [replace(each, prose=True) for each in fields] if record.kind is Kind.FACT else fields


def _filled(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())


class GraphDocument(Document[TextFile]):
    def __init__(self, owner: McpMemory, file: TextFile) -> None:
        super().__init__(owner, file)
        self._lines = JsonLines(file, compact=True)
        self._line_of: dict[str, int] = {}
        for number in self._lines.unreadable():
            self.warn(f"line {number + 1} is not a JSON object, which makes every call to the server fail")

    def _numbered(self) -> Iterator[tuple[int, Record]]:
        """The server can be made to store one entity twice."""
        met: Counter[str] = Counter()
        for number, line in enumerate(self._lines.objects):
            if line is not None:
                name = self._name_of(line)
                met[name] += 1
                yield from ((number, record) for record in self._records_of(line, met[name]))

    def _name_of(self, line: Fields) -> str:
        return canonical(
            [line["name"]] if _is_entity(line) else [line[end] for end in _ENDS] if _is_relation(line) else line
        )

    def _records_of(self, line: Fields, nth: int = 1) -> list[Record]:
        identity, extra = f"{self._name_of(line)} {nth}", {"nth": nth}
        if _is_relation(line):
            said = {"title": line["from"], "text": " → ".join(line[end] for end in _ENDS), "position": _RELATIONS_FROM}
            return [self.record(Kind.ENTRY, line["from"], identity, fields=line, extra=extra, **said)]
        if not _is_entity(line):
            notice = "This line is no whole entity or relation. The server drops it at its next save, or fails on it."
            said = {"title": shown(line.get("type", "")), "text": shown(line), "part": Part.OTHER, "notice": notice}
            return [self.record(Kind.ENTRY, _OTHER, identity, fields=line, extra=extra, **said)]
        name, observations = line["name"], line["observations"]
        own = {key: value for key, value in line.items() if key != "observations"}
        extra |= {"subject": name, "entityType": line["entityType"]}
        return [
            self.record(Kind.ENTRY, name, identity, title=name, text=line["entityType"], fields=own, extra=extra),
            *(
                self.record(
                    Kind.FACT,
                    name,
                    f"{identity} {key}",
                    title=name,
                    text=text,
                    fields={"observation": text},
                    position=place,
                    extra=extra,
                )
                for place, (text, key) in enumerate(zip(observations, content_keys(observations), strict=True), 1)
            ),
        ]

    def records(self) -> list[Record]:
        return [record for _, record in self._numbered()]

    def collection(self, name: str) -> Collection:
        return Collection(name, Kind.FACT, name)

    def preview(self, question: Question) -> Preview:
        if self._lines.unreadable() or self.backing.encoding.bom or self.backing.encoding.codec.startswith("utf-16"):
            return Preview(notes=["The agent is given an error, because the server cannot parse this file."])
        wanted, lines = " ".join(question.messages).lower(), list(filter(None, self._lines.objects))
        entities = [
            {name: line[name] for name in ("name", "entityType", "observations")}
            for line in filter(_is_entity, lines)
            if any(wanted in text.lower() for text in (line["name"], line["entityType"], *line["observations"]))
        ]
        names = {entity["name"] for entity in entities}

        def is_given(relation: Fields) -> bool:
            return _is_relation(relation) and (not wanted or bool({relation["from"], relation["to"]} & names))

        relations = [{end: line[end] for end in ("from", "to", "relationType")} for line in filter(is_given, lines)]
        marks = [
            mark(record, Fate.GIVEN)
            if record.extra.get("subject") in names or is_given(record.fields)
            else mark(record, Fate.LEFT_OUT, record.notice or "nothing in its entity contains the whole query")
            for record in self.records()
        ]
        note = f"The answer of {'search_nodes' if wanted else 'read_graph'}. The agent gets it only if it calls that."
        text = pretty({"entities": entities, "relations": relations})
        return Preview(text, marks, [note], prompt_hint="What the agent searches for")

    def flaws(self) -> Iterator[Flaw]:
        records = self.records()
        names = {record.extra.get("subject") for record in records}
        for record in filter(lambda each: _is_relation(each.fields), records):
            if lacking := [record.fields[end] for end in ("from", "to") if record.fields[end] not in names]:
                reason = f"The relation “{clip(record.text, 90)}” names “{lacking[0]}”, which is no entity"
                yield Flaw(Check.DAMAGED, reason, [record], "Delete the relation", [Delete(record)])

    def find(self, wanted: Sequence[Record]) -> list[Record | None]:
        present = {}
        for number, record in self._numbered():
            present[record.id], self._line_of[record.id] = record, number
        return [present.get(record.id) for record in wanted]

    def _line(self, number: int) -> Fields:
        return self._lines.objects[number] or {}

    def _rewrite(self, number: int, line: Fields, nth: int = 1) -> list[Record]:
        self._lines.replace(number, line)
        return self._records_of(line, nth)

    def _entity_at(self, name: str) -> int | None:
        lines = enumerate(self._lines.objects)
        return next((n for n, line in lines if line and line.get("name") == name and _is_entity(line)), None)

    def _require_new(self, line: Fields) -> None:
        name = self._name_of(line)
        if any(other and self._name_of(other) == name for other in self._lines.objects):
            raise InvalidEditError(f"{self.location} already has “{self._records_of(line)[0].label}”")

    def replace(self, current: Record, fields: Fields) -> list[Step]:
        number, nth = self._line_of[current.id], current.extra["nth"]  # edits are applied before lines come or go
        line = self._line(number)
        if current.kind is Kind.FACT:
            line = with_value(line, ("observations", current.position - 1), fields["observation"])
            return [Step(current, self._rewrite(number, line, nth)[current.position])]
        if current.part is not Part.OTHER and (fields.get("type") != line["type"] or "observations" in fields):
            raise InvalidEditError("the type is fixed, and each observation is a record of its own")
        new = fields
        if _is_entity(line):
            new = {key: line[key] for key in line if key in fields or key == "observations"} | fields
        if self._name_of(new) == self._name_of(line):
            return [Step(current, self._rewrite(number, new, nth)[0])]
        self._require_new(new)
        before, after = self._records_of(line, nth), self._rewrite(number, new)
        if _is_entity(line) and nth == 1:
            for place, old in self._relations_of({line["name"]}):
                ends = {end: new["name"] for end in ("from", "to") if old[end] == line["name"]}
                before, after = before + self._records_of(old), after + self._rewrite(place, old | ends)
        return [
            Step(current, after[0]),
            *(Step(*pair, derived=True) for pair in zip(before[1:], after[1:], strict=False)),
        ]

    def _relations_of(self, names: set[str]) -> list[tuple[int, Fields]]:
        lines = enumerate(self._lines.objects)
        return [(n, line) for n, line in lines if line and _is_relation(line) and {line["from"], line["to"]} & names]

    def remove(self, records: Sequence[Record]) -> list[Step]:
        """As in the server, an entity takes its observations and relations with it."""
        ids, numbered = {record.id for record in records}, list(self._numbered())
        lines = {number for number, record in numbered if record.id in ids and record.kind is not Kind.FACT}
        names = {
            record.extra["subject"] for number, record in numbered if number in lines and "subject" in record.extra
        }
        names -= {record.extra.get("subject") for number, record in numbered if number not in lines}
        lines |= {number for number, _ in self._relations_of(names)}
        doomed = [(number, record) for number, record in numbered if number in lines or record.id in ids]
        for number, record in reversed(doomed):
            if number not in lines:
                self._lines.replace(
                    number, with_value(self._line(number), ("observations", record.position - 1), ABSENT)
                )
            elif record.kind is not Kind.FACT:
                self._lines.remove(number)
        return [Step(record, None) for _, record in doomed]

    def restore(self, record: Record) -> list[Step]:
        if record.kind is Kind.FACT:
            return self._observe(record.extra["subject"], record.extra["entityType"], record.fields, record.position)
        return self._add(record.fields | ({"observations": []} if "subject" in record.extra else {}))

    def create(self, request: Create) -> list[Step]:
        name = (request.key or "").strip()
        if (request.kind or (Kind.FACT if request.collection else Kind.ENTRY)) is Kind.FACT:
            if not (entity := request.collection or name):
                raise InvalidEditError("name the entity as the collection")
            number = self._entity_at(entity)
            if number is not None and request.text in self._line(number)["observations"]:
                raise InvalidEditError(f"“{entity}” already has that observation")
            return self._observe(entity, "thing", {"observation": request.text}, _RELATIONS_FROM)
        line: Fields = {"type": "entity", "name": name, "entityType": request.text, "observations": []}
        line = line if name else {"type": "relation", **_relation_in(request.text)}
        self.format.check(Kind.ENTRY, line)
        self._require_new(line)
        return self._add(line)

    def _observe(self, name: str, entity_type: str, fields: Fields, position: int) -> list[Step]:
        made = []
        if (number := self._entity_at(name)) is None:
            made = self._add({"type": "entity", "name": name, "entityType": entity_type, "observations": []})
            number = self._entity_at(name) or 0
        observations = list(self._line(number)["observations"])
        observations.insert(place := min(position - 1, len(observations)), fields["observation"])
        return [
            Step(None, self._rewrite(number, self._line(number) | {"observations": observations})[place + 1]),
            *made,
        ]

    def _add(self, line: Fields) -> list[Step]:
        """The server keeps the entities before the relations."""
        relations = (n for n, other in enumerate(self._lines.objects) if other and _is_relation(other))
        self._lines.insert(next(relations, None) if _is_entity(line) else None, line)
        return [Step(None, self._records_of(line)[0])]

    def flush(self) -> None:
        self._lines.flush()
