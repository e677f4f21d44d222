"""One open file of the MCP memory server, as records.

An entity's line gives one record for the entity, and one for each observation. Their `extra` has the entity's name as
`subject`. The server can be made to store a line twice, so `nth` says which of these copies a record is from.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from memdesk.formats.document import Document
from memdesk.formats.format import Format
from memdesk.formats.recall import Recall
from memdesk.formats.repairs import Flaw
from memdesk.frameworks.mcp_memory import recall
from memdesk.frameworks.mcp_memory.flaws import flaws_in
from memdesk.frameworks.mcp_memory.lines import (
    RELATION_FIELDS,
    UNKNOWN_TYPE,
    is_entity,
    is_relation,
    key_of,
    new_entity,
    relation_in,
)
from memdesk.model.changes import Create, Step
from memdesk.model.errors import InvalidEditError
from memdesk.model.previews import Preview, Question
from memdesk.model.records import Collection, Kind, Part, Record, content_keys, is_made_up_key
from memdesk.model.values import Fields, canonical, shown
from memdesk.storage.files.textfile import TextFile
from memdesk.storage.json.lines import JsonLines

_OTHER = "(other lines)"
# Positions: an entity comes before its observations, and those before its relations.
_RELATION_POSITION = 10**6
_AT_THE_END = 10**6  # for an observation that is added


def _is_next_copy(old: Record, now: Record) -> bool:
    """When a later copy of an entity is deleted, the next copy gets its id. Only another type can give that away."""
    return bool(old.extra["nth"] > 1 and old.extra.get("entityType") != now.extra.get("entityType"))


class GraphDocument(Document[TextFile], Recall):
    def __init__(self, owner: Format[TextFile], file: TextFile) -> None:
        super().__init__(owner, file)
        self._lines = JsonLines(file, compact=True)
        self._line_of: dict[str, int] = {}
        for number in self._lines.unreadable():
            self.warn(f"line {number + 1} is not a JSON object, which makes every call to the server fail")

    def _numbered(self) -> Iterator[tuple[int, Record]]:
        """Each record, with the number of its line."""
        met: Counter[str] = Counter()
        for number, line in enumerate(self._lines.objects):
            if line is not None:
                key = key_of(line)
                met[key] += 1
                yield from ((number, record) for record in self._records_of(line, met[key]))

    def _records_of(self, line: Fields, nth: int = 1) -> list[Record]:
        identity, extra = f"{key_of(line)} {nth}", {"nth": nth}
        if is_relation(line):
            said = {
                "title": line["from"],
                "text": " → ".join(line[end] for end in RELATION_FIELDS),
                "position": _RELATION_POSITION,
            }
            return [self.record(Kind.ENTRY, line["from"], identity, fields=line, extra=extra, **said)]
        if not is_entity(line):
            notice = "This line is no whole entity or relation. The server drops it at its next save, or fails on it."
            said = {"title": shown(line.get("type", "")), "text": shown(line), "part": Part.OTHER, "notice": notice}
            return [self.record(Kind.ENTRY, _OTHER, identity, fields=line, extra=extra, **said)]
        name, texts = line["name"], line["observations"]
        own = {key: value for key, value in line.items() if key != "observations"}
        extra |= {"subject": name, "entityType": line["entityType"]}
        entity = self.record(Kind.ENTRY, name, identity, title=name, text=line["entityType"], fields=own, extra=extra)
        observations = (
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
            for place, (text, key) in enumerate(zip(texts, content_keys(texts), strict=True), 1)
        )
        return [entity, *observations]

    def records(self) -> list[Record]:
        return [record for _, record in self._numbered()]

    def collection(self, name: str) -> Collection:
        return Collection(name, Kind.FACT, name)

    def preview(self, question: Question) -> Preview:
        encoding = self.backing.encoding
        if question.once("unreadable", self._lines.unreadable) or encoding.bom or encoding.codec.startswith("utf-16"):
            return Preview(notes=["The agent is given an error, because the server cannot parse this file."])
        return recall.preview(self._lines.objects, question.once("records", self.records), question)

    def flaws(self) -> Iterator[Flaw]:
        return flaws_in(self.records(), is_all_read=not self._lines.unreadable())

    def parts_to_move(self, copies: Sequence[Record], kept: Record) -> dict[str, list[Record]]:
        """The observations of an entity that is stored more than once."""
        if kept.kind is not Kind.ENTRY or "subject" not in kept.extra:
            return {}
        observations: dict[int, list[Record]] = defaultdict(list)
        for record in self.records():
            if record.kind is Kind.FACT and record.extra["subject"] == kept.extra["subject"]:
                observations[record.extra["nth"]].append(record)
        known = {record.content for record in observations[kept.extra["nth"]]}
        parts: dict[str, list[Record]] = defaultdict(list)
        for copy in copies:
            if copy.kind is Kind.ENTRY and copy.extra.get("subject") == kept.extra["subject"]:
                for record in observations[copy.extra["nth"]]:
                    if record.content not in known:
                        known.add(record.content)
                        parts[copy.id].append(replace(record, id="", position=_AT_THE_END, extra=kept.extra))
        return parts

    def find(self, wanted: Sequence[Record]) -> list[Record | None]:
        present = {}
        for number, record in self._numbered():
            present[record.id], self._line_of[record.id] = record, number
        found = [present.get(record.id) for record in wanted]
        return [None if now and _is_next_copy(old, now) else now for old, now in zip(wanted, found, strict=True)]

    def _line(self, number: int) -> Fields:
        return self._lines.objects[number] or {}

    def _rewrite(self, number: int, line: Fields, nth: int = 1) -> list[Record]:
        self._lines.replace(number, line)
        return self._records_of(line, nth)

    @cached_property
    def _lines_by_key(self) -> dict[str, list[int]]:
        """The numbers of the lines, by `key_of`. Call `_lines_moved` when lines come or go, to drop this."""
        places = defaultdict(list)
        for number, line in enumerate(self._lines.objects):
            if line is not None:
                places[key_of(line)].append(number)
        return places

    def _lines_moved(self) -> None:
        self.__dict__.pop("_lines_by_key", None)

    def _entities_named(self, name: str) -> list[int]:
        return self._lines_by_key[canonical([name])]

    def _require_new(self, line: Fields) -> None:
        if self._lines_by_key[key_of(line)]:
            raise InvalidEditError(f"{self.location} already has “{self._records_of(line)[0].label}”")

    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        """Edits are applied before lines come or go, so `_line_of` still holds. Renaming comes last."""
        observations: dict[int, list[tuple[Record, Fields]]] = defaultdict(list)
        relations, others = [], []
        for current, fields in updates:
            if current.kind is Kind.FACT:
                observations[self._line_of[current.id]].append((current, fields))
            elif is_relation(current.fields):
                relations.append((current, fields))
            else:
                others.append((current, fields))
        steps = [step for current, fields in relations for step in self._replace_line(current, fields, {})]
        steps += [step for number, edits in observations.items() for step in self._replace_observations(number, edits)]
        relations_of = self._relations_by_entity()
        return steps + [
            step for current, fields in others for step in self._replace_line(current, fields, relations_of)
        ]

    def _replace_observations(self, number: int, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        texts = list(self._line(number)["observations"])
        for current, fields in updates:
            texts[current.position - 1] = fields["observation"]
        written = self._rewrite(number, self._line(number) | {"observations": texts}, updates[0][0].extra["nth"])
        return [Step(current, written[current.position]) for current, _ in updates]

    def _replace_line(self, current: Record, fields: Fields, relations_of: dict[str, list[int]]) -> list[Step]:
        """Edit an entity or a relation. A renamed entity is also renamed in its relations, given by `relations_of`."""
        number, nth = self._line_of[current.id], current.extra["nth"]
        line = self._line(number)
        if current.part is not Part.OTHER and (fields.get("type") != line["type"] or "observations" in fields):
            raise InvalidEditError("the type is fixed, and each observation is a record of its own")
        new = fields
        if is_entity(line):
            new = {key: line[key] for key in line if key in fields or key == "observations"} | fields
        if key_of(new) == key_of(line):
            return [Step(current, self._rewrite(number, new, nth)[0])]
        self._require_new(new)
        before, after = self._records_of(line, nth), self._rename(number, new)
        if is_entity(line) and nth == 1:
            for place in relations_of.get(line["name"], ()):
                old = self._line(place)
                before += self._records_of(old)
                renamed_ends = {end: new["name"] for end in ("from", "to") if old[end] == line["name"]}
                after += self._rename(place, old | renamed_ends)
        return [
            Step(current, after[0]),
            *(Step(*pair, derived=True) for pair in zip(before[1:], after[1:], strict=False)),
        ]

    def _rename(self, number: int, line: Fields) -> list[Record]:
        self._lines_by_key[key_of(self._line(number))].remove(number)
        self._lines_by_key[key_of(line)].append(number)
        return self._rewrite(number, line)

    def _relations_by_entity(self) -> dict[str, list[int]]:
        relations_of = defaultdict(list)
        for number, line in enumerate(self._lines.objects):
            if line and is_relation(line):
                for name in {line["from"], line["to"]}:
                    relations_of[name].append(number)
        return relations_of

    def remove(self, records: Sequence[Record]) -> list[Step]:
        """As in the server, an entity takes its observations and relations with it."""
        ids, numbered = {record.id for record in records}, list(self._numbered())
        lines = {number for number, record in numbered if record.id in ids and record.kind is not Kind.FACT}
        lines |= self._relations_that_go_with(lines, numbered)
        removed = [(number, record) for number, record in numbered if number in lines or record.id in ids]
        lone_observations: dict[int, set[int]] = defaultdict(set)  # their positions, by their entity's line
        for number, record in removed:
            if number not in lines:
                lone_observations[number].add(record.position)
        for number, gone in lone_observations.items():
            line = self._line(number)
            texts = [text for position, text in enumerate(line["observations"], 1) if position not in gone]
            self._lines.replace(number, line | {"observations": texts})
        for number in sorted(lines, reverse=True):
            self._lines.remove(number)
        self._lines_moved()
        return [Step(record, None) for _, record in removed]

    def _relations_that_go_with(self, lines: set[int], numbered: Sequence[tuple[int, Record]]) -> set[int]:
        """The lines of the relations that name an entity of which no copy is left without `lines`."""
        subjects = [(number, record.extra["subject"]) for number, record in numbered if "subject" in record.extra]
        going = {name for number, name in subjects if number in lines}
        staying = {name for number, name in subjects if number not in lines}
        relations_of = self._relations_by_entity()
        return {number for name in going - staying for number in relations_of.get(name, ())}

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        """An observation whose entity has gone brings that back too."""
        observations = [record for record in records if record.kind is Kind.FACT]
        lines: list[Fields] = [
            record.fields | ({"observations": []} if "subject" in record.extra else {})
            for record in records
            if record.kind is not Kind.FACT
        ]
        steps = self._add_lines(lines)
        lacking = {
            record.extra["subject"]: new_entity(record.extra["subject"], record.extra["entityType"])
            for record in observations
            if not self._entities_named(record.extra["subject"])
        }
        made = self._add_lines(list(lacking.values()))
        by_line: dict[int, list[tuple[int, str]]] = defaultdict(list)
        for record in observations:
            by_line[self._line_for(record)].append((record.position, record.fields["observation"]))
        for number, texts in by_line.items():
            steps += self._add_observations(number, texts)
        return steps + made

    def _line_for(self, observation: Record) -> int:
        """The copy of its entity to put it back in: the one it came from, else the last of that type, else any."""
        copies = self._entities_named(observation.extra["subject"])
        alike = [number for number in copies if self._line(number)["entityType"] == observation.extra["entityType"]]
        nth: int = observation.extra["nth"]
        if nth <= len(copies) and copies[nth - 1] in alike:
            return copies[nth - 1]
        return alike[-1] if alike else copies[0]

    def create(self, request: Create) -> list[Step]:
        name = (request.key or "").strip()
        kind = request.kind or (Kind.FACT if request.collection else Kind.ENTRY)
        if kind is Kind.FACT:
            entity = request.collection or request.user or ("" if is_made_up_key(name) else name)
            return self._create_observation(entity, request.text)
        line = new_entity(name, request.text) if name else {"type": "relation", **relation_in(request.text)}
        self.format.check(Kind.ENTRY, line)
        self._require_new(line)
        return self._add_lines([line])

    def _create_observation(self, entity: str, text: str) -> list[Step]:
        if not entity:
            raise InvalidEditError("name the entity as the collection")
        made = [] if self._entities_named(entity) else self._add_lines([new_entity(entity, UNKNOWN_TYPE)])
        number = self._entities_named(entity)[0]
        if text in self._line(number)["observations"]:
            raise InvalidEditError(f"“{entity}” already has that observation")
        return self._add_observations(number, [(_AT_THE_END, text)]) + made

    def _nth(self, number: int) -> int:
        """Which copy of its entity or relation a line is, counted from 1."""
        return sorted(self._lines_by_key[key_of(self._line(number))]).index(number) + 1

    def _add_observations(self, number: int, added: Sequence[tuple[int, str]]) -> list[Step]:
        """Add texts to an entity. Each comes with its position, and they come in order."""
        texts, places = list(self._line(number)["observations"]), list[int]()
        for position, text in added:
            earliest = places[-1] + 1 if places else 0
            places.append(min(max(position - 1, earliest), len(texts)))
            texts.insert(places[-1], text)
        written = self._rewrite(number, self._line(number) | {"observations": texts}, self._nth(number))
        return [Step(None, written[place + 1]) for place in places]

    def _add_lines(self, lines: Sequence[Fields]) -> list[Step]:
        """The server keeps the entities before the relations."""
        if not lines:
            return []
        place = next((n for n, other in enumerate(self._lines.objects) if other and is_relation(other)), None)
        numbers = []
        for line in sorted(lines, key=lambda line: not is_entity(line)):
            if is_entity(line) and place is not None:
                numbers.append(self._lines.insert(place, line))
                place += 1
            else:
                numbers.append(self._lines.insert(None, line))
        self._lines_moved()
        return [Step(None, self._records_of(self._line(number), self._nth(number))[0]) for number in numbers]

    def flush(self) -> None:
        self._lines.flush()
