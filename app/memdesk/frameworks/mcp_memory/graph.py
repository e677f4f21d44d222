"""One open file of the MCP memory server, as records."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from memdesk.formats.document import Document
from memdesk.formats.format import Format
from memdesk.formats.links import link_key
from memdesk.formats.recall import Recall
from memdesk.formats.repairs import Flaw
from memdesk.model.changes import Create, Step
from memdesk.model.errors import InvalidEditError
from memdesk.model.previews import Fate, Preview, Question, mark
from memdesk.model.records import Collection, Kind, Part, Record, clip, content_keys, is_made_up_key
from memdesk.model.review import Check
from memdesk.model.values import Fields, canonical, pretty, shown
from memdesk.storage.files.textfile import TextFile
from memdesk.storage.json.lines import JsonLines

ENDS = ("from", "relationType", "to")
UNKNOWN_TYPE = "thing"
_ARROW = re.compile(r"\s*(?:→|->)\s*")
_OTHER = "(other lines)"
# An entity comes before its observations, and those before its relations.
_RELATIONS_FROM = 10**6
_LAST = _RELATIONS_FROM  # as the position of an observation


def is_entity(line: Fields) -> bool:
    observations = line.get("observations")
    named = line.get("type") == "entity" and all(isinstance(line.get(name), str) for name in ("name", "entityType"))
    return named and isinstance(observations, list) and all(isinstance(each, str) for each in observations)


def is_relation(line: Fields) -> bool:
    return line.get("type") == "relation" and all(isinstance(line.get(name), str) for name in ENDS)


def relation_in(text: str) -> Fields:
    ends = _ARROW.split(text.strip())
    if len(ends) != len(ENDS) or not all(ends):
        raise InvalidEditError("write a relation as: from -> relation -> to")
    return {"from": ends[0], "to": ends[2], "relationType": ends[1]}


def _new_entity(name: str, entity_type: str) -> Fields:
    return {"type": "entity", "name": name, "entityType": entity_type, "observations": []}


def _is_next_copy(old: Record, now: Record) -> bool:
    """When a later copy of an entity goes, the one after it gets its id. Only another type tells them apart."""
    return bool(old.extra["nth"] > 1 and old.extra.get("entityType") != now.extra.get("entityType"))


def _relations_to_nothing(records: Sequence[Record]) -> Iterator[Flaw]:
    names = {shown(record.fields.get("name")) for record in records if record.fields.get("type") == "entity"}
    spellings = sorted((f"{link_key(name)}-", name) for name in names)
    for record in filter(lambda each: is_relation(each.fields), records):
        if lacking := [record.fields[end] for end in ("from", "to") if record.fields[end] not in names]:
            reason = f"The relation “{clip(record.text, 90)}” names “{lacking[0]}”, which is no entity"
            if meant := next(filter(None, (_meant_by(name, spellings) for name in lacking)), None):
                yield Flaw(Check.DAMAGED, reason, [record], detail=f"It may mean “{meant}”. If so, correct the name.")
                continue
            # The server deletes an entity with its relations, so this one was likely never made.
            detail = "The agent finds nothing when it opens that name. If the relation no longer holds, delete it."
            entity = Create(store=record.store, format=record.format, kind=Kind.ENTRY, text=UNKNOWN_TYPE)
            adding = [replace(entity, key=name) for name in dict.fromkeys(lacking)]
            can_add = all(name and name == name.strip() for name in lacking)
            yield Flaw(Check.DAMAGED, reason, [record], "Add the entity" if can_add else "", adding, detail)


def _meant_by(name: str, spellings: Sequence[tuple[str, str]]) -> str | None:
    """The entity that is spelled alike, or else the only one whose name starts with these words."""
    key = f"{link_key(name)}-"
    first = bisect_left(spellings, (key, ""))
    near = [each for each in spellings[first : first + 2] if each[0].startswith(key)]
    return near[0][1] if len(near) == 1 or (near and near[0][0] == key) else None


class GraphDocument(Document[TextFile], Recall):
    def __init__(self, owner: Format[TextFile], file: TextFile) -> None:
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
            [line["name"]] if is_entity(line) else [line[end] for end in ENDS] if is_relation(line) else line
        )

    def _records_of(self, line: Fields, nth: int = 1) -> list[Record]:
        identity, extra = f"{self._name_of(line)} {nth}", {"nth": nth}
        if is_relation(line):
            said = {"title": line["from"], "text": " → ".join(line[end] for end in ENDS), "position": _RELATIONS_FROM}
            return [self.record(Kind.ENTRY, line["from"], identity, fields=line, extra=extra, **said)]
        if not is_entity(line):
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
        encoding = self.backing.encoding
        if question.once("unreadable", self._lines.unreadable) or encoding.bom or encoding.codec.startswith("utf-16"):
            return Preview(notes=["The agent is given an error, because the server cannot parse this file."])
        wanted, lines = " ".join(question.messages).lower(), self._lines.objects
        searched = question.once("entities", lambda: [(_searched_text(e), e) for e in lines if e and is_entity(e)])
        links = question.once("relations", lambda: [line for line in lines if line and is_relation(line)])
        records = question.once("records", lambda: list(self.records()))
        entities = [
            {name: line[name] for name in ("name", "entityType", "observations")}
            for text, line in searched
            if wanted in text
        ]
        names = {entity["name"] for entity in entities}

        def is_given(relation: Fields) -> bool:
            return not wanted or relation["from"] in names or relation["to"] in names

        relations = [{end: line[end] for end in ("from", "to", "relationType")} for line in filter(is_given, links)]
        subjects = question.once("subjects", lambda: [(r.extra.get("subject"), r.id) for r in records])
        linking = question.once("linking", lambda: [record for record in records if is_relation(record.fields)])
        ranked = [identifier for subject, identifier in subjects if subject in names]
        ranked += (record.id for record in linking if is_given(record.fields))
        given = set(ranked)
        marks = [
            mark(record, Fate.GIVEN)
            if record.id in given
            else mark(record, Fate.LEFT_OUT, record.notice or "nothing in its entity contains the whole query")
            for record in question.to_mark(records)
        ]
        note = f"The answer of {'search_nodes' if wanted else 'read_graph'}. The agent gets it only if it calls that."
        text = pretty({"entities": entities, "relations": relations})
        return Preview(text, marks, [note], prompt_hint="What the agent searches for", ranked=ranked)

    def flaws(self) -> Iterator[Flaw]:
        records = self.records()
        if not self._lines.unreadable():  # a line that cannot be read may hold the entity
            yield from _relations_to_nothing(records)
        for record in filter(lambda each: each.part is Part.OTHER, records):
            kind = shown(record.fields.get("type"))
            needed = {"entity": ("name",), "relation": ENDS}.get(kind, ())
            if lacking := [name for name in needed if not isinstance(record.fields.get(name), str)]:
                reason = f"This {kind} has no “{lacking[0]}”: {clip(record.text, 90)}"
                detail = "The server fails when it is asked for the graph. Complete the line, or delete it."
                yield Flaw(Check.DAMAGED, reason, [record], detail=detail)
        entities: dict[str, list[Record]] = defaultdict(list)
        for record in records:
            if record.kind is Kind.ENTRY and "subject" in record.extra:
                entities[record.extra["subject"]].append(record)
        for copies in entities.values():
            if len(types := dict.fromkeys(copy.text for copy in copies)) > 1:
                reason = f"The type of the entity “{clip(copies[0].title, 60)}”: {clip(' against '.join(types), 120)}"
                yield Flaw(Check.CONFLICT, reason, copies)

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
                        parts[copy.id].append(replace(record, id="", position=_LAST, extra=kept.extra))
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
    def _places(self) -> dict[str, list[int]]:
        """The numbers of the lines, by `_name_of`. Drop it with `_lines_moved` when lines come or go."""
        places = defaultdict(list)
        for number, line in enumerate(self._lines.objects):
            if line is not None:
                places[self._name_of(line)].append(number)
        return places

    def _lines_moved(self) -> None:
        self.__dict__.pop("_places", None)

    def _entities_named(self, name: str) -> list[int]:
        return self._places[canonical([name])]

    def _require_new(self, line: Fields) -> None:
        if self._places[self._name_of(line)]:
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
        naming = self._relations_by_entity()
        return steps + [step for current, fields in others for step in self._replace_line(current, fields, naming)]

    def _replace_observations(self, number: int, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        texts = list(self._line(number)["observations"])
        for current, fields in updates:
            texts[current.position - 1] = fields["observation"]
        written = self._rewrite(number, self._line(number) | {"observations": texts}, updates[0][0].extra["nth"])
        return [Step(current, written[current.position]) for current, _ in updates]

    def _replace_line(self, current: Record, fields: Fields, naming: dict[str, list[int]]) -> list[Step]:
        """`naming` has the relations that name each entity. They follow when it is renamed."""
        number, nth = self._line_of[current.id], current.extra["nth"]
        line = self._line(number)
        if current.part is not Part.OTHER and (fields.get("type") != line["type"] or "observations" in fields):
            raise InvalidEditError("the type is fixed, and each observation is a record of its own")
        new = fields
        if is_entity(line):
            new = {key: line[key] for key in line if key in fields or key == "observations"} | fields
        if self._name_of(new) == self._name_of(line):
            return [Step(current, self._rewrite(number, new, nth)[0])]
        self._require_new(new)
        before, after = self._records_of(line, nth), self._rename(number, new)
        if is_entity(line) and nth == 1:
            for place in naming.get(line["name"], ()):
                old = self._line(place)
                before += self._records_of(old)
                after += self._rename(place, old | {e: new["name"] for e in ("from", "to") if old[e] == line["name"]})
        return [
            Step(current, after[0]),
            *(Step(*pair, derived=True) for pair in zip(before[1:], after[1:], strict=False)),
        ]

    def _rename(self, number: int, line: Fields) -> list[Record]:
        self._places[self._name_of(self._line(number))].remove(number)
        self._places[self._name_of(line)].append(number)
        return self._rewrite(number, line)

    def _relations_by_entity(self) -> dict[str, list[int]]:
        naming = defaultdict(list)
        for number, line in enumerate(self._lines.objects):
            if line and is_relation(line):
                for name in {line["from"], line["to"]}:
                    naming[name].append(number)
        return naming

    def remove(self, records: Sequence[Record]) -> list[Step]:
        """As in the server, an entity takes its observations and relations with it."""
        ids, numbered = {record.id for record in records}, list(self._numbered())
        lines = {number for number, record in numbered if record.id in ids and record.kind is not Kind.FACT}
        names = {
            record.extra["subject"] for number, record in numbered if number in lines and "subject" in record.extra
        }
        names -= {record.extra.get("subject") for number, record in numbered if number not in lines}
        naming = self._relations_by_entity()
        lines |= {number for name in names for number in naming.get(name, ())}
        removed = [(number, record) for number, record in numbered if number in lines or record.id in ids]
        positions: dict[int, set[int]] = defaultdict(set)
        for number, record in removed:
            if number not in lines:
                positions[number].add(record.position)
        for number, gone in positions.items():
            line = self._line(number)
            texts = [text for position, text in enumerate(line["observations"], 1) if position not in gone]
            self._lines.replace(number, line | {"observations": texts})
        for number in sorted(lines, reverse=True):
            self._lines.remove(number)
        self._lines_moved()
        return [Step(record, None) for _, record in removed]

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        """An observation whose entity has gone brings that back too."""
        observations = [record for record in records if record.kind is Kind.FACT]
        lines: list[Fields] = [
            record.fields | ({"observations": []} if "subject" in record.extra else {})
            for record in records
            if record.kind is not Kind.FACT
        ]
        steps = self._add(lines)
        lacking = {
            record.extra["subject"]: _new_entity(record.extra["subject"], record.extra["entityType"])
            for record in observations
            if not self._entities_named(record.extra["subject"])
        }
        made = self._add(list(lacking.values()))
        by_line: dict[int, list[tuple[int, str]]] = defaultdict(list)
        for record in observations:
            by_line[self._home_of(record)].append((record.position, record.fields["observation"]))
        return steps + [step for number, texts in by_line.items() for step in self._observe(number, texts)] + made

    def _home_of(self, observation: Record) -> int:
        """Of an entity's copies: the one that it came from, else the last of that type, else the first."""
        copies = self._entities_named(observation.extra["subject"])
        alike = [number for number in copies if self._line(number)["entityType"] == observation.extra["entityType"]]
        nth: int = observation.extra["nth"]
        if nth <= len(copies) and copies[nth - 1] in alike:
            return copies[nth - 1]
        return alike[-1] if alike else copies[0]

    def create(self, request: Create) -> list[Step]:
        name = (request.key or "").strip()
        if (request.kind or (Kind.FACT if request.collection else Kind.ENTRY)) is Kind.FACT:
            if not (entity := request.collection or request.user or ("" if is_made_up_key(name) else name)):
                raise InvalidEditError("name the entity as the collection")
            made = [] if self._entities_named(entity) else self._add([_new_entity(entity, UNKNOWN_TYPE)])
            number = self._entities_named(entity)[0]
            if request.text in self._line(number)["observations"]:
                raise InvalidEditError(f"“{entity}” already has that observation")
            return self._observe(number, [(_LAST, request.text)]) + made
        line = _new_entity(name, request.text) if name else {"type": "relation", **relation_in(request.text)}
        self.format.check(Kind.ENTRY, line)
        self._require_new(line)
        return self._add([line])

    def _nth(self, number: int) -> int:
        return sorted(self._places[self._name_of(self._line(number))]).index(number) + 1

    def _observe(self, number: int, added: Sequence[tuple[int, str]]) -> list[Step]:
        """Add texts to an entity. Each comes with its position, and they come in order."""
        texts, places = list(self._line(number)["observations"]), list[int]()
        for position, text in added:
            earliest = places[-1] + 1 if places else 0
            places.append(min(max(position - 1, earliest), len(texts)))
            texts.insert(places[-1], text)
        written = self._rewrite(number, self._line(number) | {"observations": texts}, self._nth(number))
        return [Step(None, written[place + 1]) for place in places]

    def _add(self, lines: Sequence[Fields]) -> list[Step]:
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


def _searched_text(entity: Fields) -> str:
    return "\0".join([entity["name"], entity["entityType"], *entity["observations"]]).lower()
