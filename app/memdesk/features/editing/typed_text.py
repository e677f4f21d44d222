"""Turning what the user typed over a record into its new fields."""

from __future__ import annotations

import json
import re
from typing import Any

from memdesk.features.tables.cell_texts import Habit, habit_in_index, require_unit, value_from_text
from memdesk.frameworks.all import registry
from memdesk.index.cells import Type
from memdesk.model.changes import NEW, RAW, TEXT, Draft
from memdesk.model.errors import InvalidEditError
from memdesk.model.merging import hunks
from memdesk.model.records import Record
from memdesk.model.values import (
    ABSENT,
    FieldPath,
    Fields,
    escape_surrogates,
    parse_like,
    parse_object,
    path_name,
    printable,
    unescaped,
    value_at,
    with_value,
)
from memdesk.workspace.workspace import Workspace

_REPLACEMENT = "\ufffd"
# Each is shown as the replacement character.
_REPLACED = re.compile("([\ud800-\udfff\ufffd])")


def fields_of(workspace: Workspace, draft: Draft) -> Fields:
    record = draft.base
    store_format = registry.named(record.format)
    if RAW in draft.typed:
        return parse_object(draft.typed[RAW], "The raw text")
    if TEXT in draft.typed:
        return fields_with_text(record, draft.typed[TEXT])
    fields = record.fields
    for name, typed in draft.typed.items():
        path = store_format.new_field(record, name[1:]) if name.startswith(NEW) else tuple(json.loads(name))
        if path is None:
            raise InvalidEditError(f"{store_format.framework_of(record)} takes no other fields in this {record.kind}")
        old = value_at(record.fields, path)
        value = None if old in (None, ABSENT) and not typed.strip() else parse_like(typed, old, path_name(path[-1:]))
        fields = with_value(fields, path, value)
        if isinstance(old, str):
            fields = _typed_like_its_column(workspace, record, fields, path, old)
    return fields


def _typed_like_its_column(workspace: Workspace, record: Record, fields: Fields, path: FieldPath, old: str) -> Fields:
    """In a column of numbers, `1.1` over "N/A" is a number, unless the framework takes only text there."""
    store_format, typed = registry.named(record.format), value_at(fields, path)
    name = store_format.column_name(path_name(path))
    habit = habit_in_index(workspace, name) if name and old != record.text else Habit()
    if habit.type not in (Type.NUMBER, Type.BOOLEAN):
        return fields
    require_unit(typed, old, habit)
    like_column = with_value(fields, path, value_from_text(typed, old, habit, str(name)))
    is_usable = store_format.faults(record.kind, like_column) == store_format.faults(record.kind, fields)
    return like_column if is_usable else fields


def fields_with_text(record: Record, text: str) -> Fields:
    """A record's text shows a lone surrogate as U+FFFD. Those that the user left in it become surrogates again."""
    fields = registry.named(record.format).with_text(record, text)
    return _with_surrogates(fields, record.fields) if _REPLACEMENT in text else fields


def _with_surrogates(new: Any, old: Any) -> Any:
    if isinstance(new, dict) and isinstance(old, dict):
        stored_keys = {printable(key): key for key in old}
        keys = [key if key in old else stored_keys.get(key, key) for key in new]
        return {key: _with_surrogates(value, old.get(key)) for key, value in zip(keys, new.values(), strict=True)}
    if isinstance(new, list) and isinstance(old, list):
        same_reading = {printable(item): item for item in old if isinstance(item, str)}
        return [
            same_reading[item]
            if isinstance(item, str) and item in same_reading and item not in old
            else _with_surrogates(item, value_at(old, (place,)))
            for place, item in enumerate(new)
        ]
    if not (isinstance(new, str) and isinstance(old, str)) or new == old:
        return new
    if unescaped(old) != old:  # JSON in a string, where they are written as escapes
        return escape_surrogates(_text_with_surrogates(new, unescaped(old)))
    return _text_with_surrogates(new, old)


def _text_with_surrogates(new: str, old: str) -> str:
    old_pieces, pieces = _REPLACED.split(old), _REPLACED.split(new)
    if len(pieces) == len(old_pieces):
        pieces[1::2] = old_pieces[1::2]
        return "".join(pieces)
    kept, done = [], 0
    for hunk in hunks(list(map(printable, old_pieces)), list(map(printable, pieces))):
        kept += [*old_pieces[done : hunk.start], *pieces[hunk.new_start : hunk.new_end]]
        done = hunk.end
    return "".join([*kept, *old_pieces[done:]])
