"""Making a new record for a mapped store, in the manner of those that it has."""

from __future__ import annotations

import re
import uuid
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from memdesk.formats.mapped.reading import Entry, role_of, time_in
from memdesk.model.changes import Create, Template
from memdesk.model.errors import InvalidEditError
from memdesk.model.mappings import ABOVE, GROUP, KEY, PARTS, TOP, FieldMap, FileType, Zone
from memdesk.model.records import Kind, clip, is_made_up_key
from memdesk.model.values import Fields, is_number, parse_like, shown

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d(:\d\d)?(\.\d+)?(Z|[+-]\d\d:?\d\d)?)?")
_UUID_DIGITS = 32
_NUMBERED = re.compile(r"(\D*)(\d{1,18})")


def templates_of(mapping: FieldMap) -> tuple[Template, ...]:
    """Empty unless a new record has one place to go, has its parts at its top, and needs no vector or copy."""
    in_one_place = {
        FileType.JSON: "*" not in mapping.records,
        FileType.SQLITE: "." not in mapping.records,
    }.get(mapping.file_type, mapping.records == TOP)
    mapping = _without_outer_parts(mapping)
    paths = [getattr(mapping, part) for part in PARTS]
    if mapping.stale or not in_one_place or any("." in path for path in paths):
        return ()
    is_message = mapping.kind is Kind.MESSAGE
    template = Template(
        mapping.kind,
        mapping.kind.capitalize(),
        key="Id" if mapping.id else "",
        collection=("Session" if is_message else "Collection") if mapping.collection else "",
        user="User" if mapping.user else "",
        roles=("user", "assistant", "system") if mapping.role else (),
    )
    return (template,)


def _without_outer_parts(mapping: FieldMap) -> FieldMap:
    """A record has those by lying in its list."""
    outer: dict[str, Any] = {part: "" for part in PARTS if getattr(mapping, part).startswith((ABOVE, GROUP))}
    return replace(mapping, **outer)


class NewRecords:
    def __init__(
        self, mapping: FieldMap, present: Sequence[Entry], columns: Sequence[str], own: Collection[str]
    ) -> None:
        """`own` are the columns that the store fills itself if they are left out."""
        self._mapping, self._present, self._own = _without_outer_parts(mapping), present, own
        self._names = list(columns or (present[-1].fields if present else ()))
        self._ids = {entry.label(mapping.id) for entry in present}
        self._last_id = self._example(mapping.id)
        self._highest = max((int(found[2]) for found in map(_NUMBERED.fullmatch, self._ids) if found), default=0)

    def fields_for(self, request: Create) -> Fields:
        """Only those for which there is a value. With `id=(key)`, the key is among them."""
        mapping = self._mapping
        fields = request.details_for(self._names)
        given_id = fields.pop(mapping.id, None)
        role = request.role or ("user" if mapping.kind is Kind.MESSAGE else None)
        if mapping.collection and mapping.kind is Kind.MESSAGE and not request.collection:
            raise InvalidEditError("name the session that the message is for")
        if mapping.user and request.user:
            fields[mapping.user] = self._like_the_others(mapping.user, request.user)
        if mapping.collection and request.collection:
            fields[mapping.collection] = self._like_the_others(mapping.collection, request.collection)
        if mapping.role and role:
            stored = (
                entry.value(mapping.role) for entry in self._present if role_of(entry.label(mapping.role)) == role
            )
            fields[mapping.role] = next(stored, role)
        if mapping.time and (request.time or not (mapping.time in fields or mapping.time in self._own)):
            fields[mapping.time] = _time_like(self._example(mapping.time), request.time or datetime.now(UTC), mapping)
        if mapping.id and (mapping.id not in self._own or (request.key or "").isdecimal()):
            fields[mapping.id] = self.new_id(request.key or (given_id if isinstance(given_id, str) else None))
        return fields | {mapping.text: request.text}

    def filled_up(self, fields: Fields) -> Fields:
        """For JSON: with every field that the last record has, since its program may count on them."""
        last = self._present[-1].fields if self._present else {}
        empty = {name: type(value)() if isinstance(value, dict | list) else None for name, value in last.items()}
        return empty | {name: value for name, value in fields.items() if name != KEY}

    def is_id_in(self, field: str) -> bool:
        """Whether the last record repeats its id in this field."""
        return any(entry.label(field) == entry.label(self._mapping.id) for entry in self._present[-1:])

    def _example(self, field: str) -> Any:
        return next((entry.value(field) for entry in reversed(self._present) if entry.label(field)), None)

    def _like_the_others(self, field: str, text: str) -> Any:
        example = self._example(field)
        if isinstance(example, dict | list):
            raise InvalidEditError(f"{field} holds more than a name, so Memdesk cannot fill it")
        return parse_like(text, example, field) if is_number(example) else text

    def new_id(self, wanted: str | None) -> Any:
        """The wanted one, or else the next of their kind. Where the ids are numbers, only a number will do."""
        last = shown(self._last_id) if self._last_id is not None else ""
        numbered = _NUMBERED.fullmatch(last)
        if wanted and wanted in self._ids:
            raise InvalidEditError(f"the store already has a record with the id “{wanted}”")
        if wanted and (wanted.isdecimal() or not last.isdecimal()):
            new = wanted
        elif numbered and not is_made_up_key(last):
            new = f"{numbered[1]}{self._highest + 1:0{len(numbered[2])}}"
        else:
            new = uuid.uuid4().hex if len(last) == _UUID_DIGITS else str(uuid.uuid4())
        self._ids.add(new)
        if found := _NUMBERED.fullmatch(new):
            self._highest = max(self._highest, int(found[2]))
        return int(new) if is_number(self._last_id) and new.isdecimal() else new


def _time_like(example: Any, moment: datetime, mapping: FieldMap) -> Any:
    """The moment, spelled as the example is. The store's program may read no other spelling."""
    if example is None:
        return moment.isoformat(timespec="seconds")
    if iso := _ISO.fullmatch(shown(example)):
        separator, seconds, fraction, zone = iso.groups()
        is_utc = zone in ("Z", "+00:00", "+0000") or (not zone and mapping.zone is Zone.UTC)
        moment = moment.astimezone(UTC if is_utc else None)
        spelled = f"{moment:%Y-%m-%d}"
        if separator:
            spelled += separator + moment.strftime("%H:%M:%S" if seconds else "%H:%M")
        if fraction:
            spelled += f".{moment:%f}"[: len(fraction)]
        if zone:
            spelled += zone if is_utc else moment.isoformat()[-6:]
        return spelled
    if (then := time_in(example)) and re.fullmatch(r"\d{9,}(\.\d+)?", shown(example)):
        number = moment.timestamp() * round(float(example) / then.timestamp())
        stamp = number if "." in shown(example) else int(number)
        return stamp if is_number(example) else str(stamp)
    raise InvalidEditError(f"Memdesk cannot write a time like “{clip(shown(example), 40)}”, as {mapping.time} has")
