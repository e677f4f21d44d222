"""A value as the text of a cell, and typed text as a value of the type that its column holds."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from memdesk.features.tables.named_fields import NamedFields
from memdesk.index.cells import Cell, Type, cell_in_text, cell_of, unit_name
from memdesk.index.columns import column_named, holder_of
from memdesk.model.counts import first_few
from memdesk.model.errors import InvalidEditError
from memdesk.model.records import clip
from memdesk.model.units import UNIT, conversion, unit_meant
from memdesk.model.values import ABSENT, container_in, editable, is_number, parse_like, same
from memdesk.workspace.workspace import Workspace

TYPES = ("number", "text", "boolean", "list")
_YES_AND_NO = {"true": True, "yes": True, "false": False, "no": False}
_DIGITS = re.compile(r"[-+]?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_MOST_DIGITS = 15  # a longer whole number is a code, which a float would round


@dataclass(frozen=True)
class Habit:
    """What a column usually holds."""

    type: Type | None = None  # None for a column without values
    unit: str = ""
    has_bare_numbers: bool = True
    has_objects: bool = False  # with `value` and `unit`


def habit_in_index(workspace: Workspace, name: str) -> Habit:
    column = column_named(workspace.index, name)
    filled = [variant for variant in column.variants if variant.type is not Type.NULL]
    if not filled:
        return Habit()
    usual = Type.NUMBER if column.is_numeric else max(filled, key=lambda variant: variant.size).type
    holders = workspace.records(holder_of(workspace.index, column.with_units[0])) if column.with_units else []
    has_objects = any(isinstance(NamedFields(record).get(name), dict) for record in holders)
    return Habit(usual, column.unit, bool(column.bare) or not column.with_units, has_objects)


def habit_of_texts(texts: Sequence[str]) -> Habit:
    """For a new column. Among mostly words, `1.10` stays text."""
    filled = [text.strip() for text in texts if text.strip() not in ("", "null")]
    are_typed = sum(bool(_measured(text)) or text.lower() in ("true", "false") or text[0] in "[{" for text in filled)
    return Habit(Type.TEXT if 2 * are_typed < len(filled) else None)


def spelled(value: Any) -> str:
    if _is_measurement(value):
        return f"{editable(value['value'])} {value['unit']}".strip()
    return editable(value)


def changes_in(fields: NamedFields) -> str:
    """What has been changed, in one line for a plan."""
    old, said = NamedFields(fields.record), []
    for name in dict.fromkeys([*old.names, *fields.names]):
        if not same(old.get(name), fields.get(name)):
            before, after = (clip(spelled(each.get(name)), 30) or "none" for each in (old, fields))
            said.append(f"{name}: {before} → {after}")
    return first_few(said, 3)


def says_the_same(text: str, value: Any) -> bool:
    """Whether a cell says what is stored, also after a spreadsheet has respelled it."""
    stored = spelled(value)
    if _plain(text) == _plain(stored):
        return True
    cell, old = cell_in_text(text.strip()), cell_in_text(stored)
    is_typed = not isinstance(value, str) or (old is not None and old.type is not Type.NUMBER)
    return cell is not None and cell == old and is_typed


def value_from_text(text: str, old: Any, habit: Habit, name: str) -> Any:
    """Raises InvalidEditError if the text cannot be of the old value's type. In quotation marks it is always text."""
    text = text.replace("\r\n", "\n")
    typed = text.strip()
    text = text if "\n" in typed else typed
    is_empty = old is None or old is ABSENT
    is_number_as_text = isinstance(old, str) and (was := _measured(old)) is not None and not was.unit
    holds_text = habit.type in (Type.TEXT, Type.DATE) or (habit.type is None and not is_empty)
    if typed == "null":
        return None
    if is_number_as_text or (holds_text and (is_empty or isinstance(old, str))):
        return text
    if len(typed) > 1 and typed[0] == typed[-1] == '"':
        with suppress(ValueError):
            return json.loads(typed)
    if isinstance(old, list) or (is_empty and habit.type is Type.LIST):
        return _list_in(typed, name)
    is_boolean = isinstance(old, bool) or habit.type is Type.BOOLEAN
    if typed.lower() in (_YES_AND_NO if is_boolean else ("true", "false")) and not is_number(old):
        return _YES_AND_NO[typed.lower()]
    if (cell := _measured(typed)) and not isinstance(old, bool):
        return _number_as_usual(cell, typed, old, habit)
    if habit.type is Type.NUMBER and re.fullmatch(r"[-+−]?\d+,\d+", typed):
        raise InvalidEditError(f"write “{typed}” with a decimal point, or in quotation marks to store it as text")
    if is_empty or isinstance(old, str):
        return text if (container := container_in(typed)) is None else container
    return parse_like(text, 0 if _is_measurement(old) else old, name)


def require_unit(text: str, old: Any, habit: Habit) -> None:
    """The table shows a value in its column's unit and an editor in its own, so a bare number could be in either."""
    new, was = _measured(text), _measured(spelled(old))
    if new and was and not new.unit and was.unit and habit.unit and was.unit != habit.unit:
        raise InvalidEditError(f"this value is in {was.unit} and its column in {habit.unit}; type the unit too")


def is_respelled(text: str, value: Any) -> bool:
    """Whether a cell is what a spreadsheet makes of digits that are stored as text, such as 7 for “007”."""
    new, was = _DIGITS.fullmatch(text.strip()), _DIGITS.fullmatch(value) if isinstance(value, str) else None
    return bool(new and was and float(new[0]) == float(was[0]) and len(new[0]) < len(was[0]))


def _number_as_usual(cell: Cell, typed: str, old: Any, habit: Habit) -> Any:
    """A bare number is in the column's usual unit, in which the table shows it."""
    number: Any = cell.key
    if _is_measurement(old) or (habit.has_objects and not is_number(old)):
        return {"value": number, "unit": cell.unit or habit.unit or old["unit"]}
    if not cell.unit and not habit.has_bare_numbers and habit.unit:
        return f"{typed} {habit.unit}"
    if cell.unit:
        to_usual = conversion(cell.unit, habit.unit) if habit.unit and habit.has_bare_numbers else None
        if to_usual is None or isinstance(old, str):
            return typed
        number = to_usual.of(number)
    return float(number) if isinstance(old, float) else number


def converted(value: Any, to: str, habit: Habit) -> Any:
    """The value as one of TYPES, or in a unit. Raises InvalidEditError, saying why it cannot be."""
    text = spelled(value)
    if to == "text":
        return text
    if to == "list":
        return value if isinstance(value, list) else _list_in(text, "it")
    if to == "boolean":
        if (answer := {**_YES_AND_NO, "1": True, "0": False}.get(text.strip().lower())) is None:
            raise InvalidEditError(f"“{clip(text, 40)}” is neither true nor false")
        return answer
    cell = cell_of(value) if not isinstance(value, str) else _measured(value)
    if cell is None or cell.type is not Type.NUMBER or not isinstance(cell.key, int | float):
        raise InvalidEditError(f"“{clip(text, 40)}” is not a plain number")
    source, target = cell.unit or habit.unit, habit.unit if to == "number" else to
    if source != target and not (source and target):
        lacking = "its unit is not known" if target else f"the column has no usual unit to convert {source} to"
        raise InvalidEditError(lacking)
    if (factor := conversion(source, target)) is None:
        raise InvalidEditError(f"{source} cannot be converted to {target}")
    number = factor.of(cell.key) if source == target else float(f"{factor.of(cell.key):.15g}")
    if to != "number" and _is_measurement(value):
        return value if source == target else {"value": number, "unit": target}
    if to == "number" or (target == habit.unit and habit.has_bare_numbers):
        return number
    return value if cell.unit == target else f"{number} {target}"


def target_meant(typed: str, habit: Habit) -> str:
    """One of TYPES, or a unit. `eV` stands for a column's `eV/atom`."""
    typed = typed.strip()
    if typed.lower() in TYPES:
        return typed.lower()
    unit = unit_meant(typed, [habit.unit]) if re.fullmatch(UNIT, typed) else None
    if not unit:
        raise InvalidEditError(f"“{typed}” is no known unit, and none of {', '.join(TYPES)}")
    numerator, slash, denominator = habit.unit.partition("/")
    return f"{unit}/{denominator}" if slash and "/" not in unit and conversion(unit, numerator) else unit


def is_unchanged(new: Any, old: Any) -> bool:
    return same(new, old) or (is_number(new) and is_number(old) and new == old)


def _measured(text: str) -> Cell | None:
    """The number that a text is, with its unit. None also where a number could not hold all that the text says."""
    cell = cell_in_text(text.strip())
    has_more = re.search(rf"±|\+/-|,|^\s*[-+]?\d{{{_MOST_DIGITS + 1},}}(?![.\d])", text)
    return cell if cell and cell.type is Type.NUMBER and not has_more else None


def _is_measurement(value: Any) -> bool:
    return isinstance(value, dict) and unit_name(value) == "unit"


def _list_in(typed: str, name: str) -> Any:
    if typed.startswith("["):
        return parse_like(typed, [], name)
    # Among words, a comma between two digits belongs to a name, as in 1,2-dichloroethane.
    comma = r",(?!\d)|(?<!\d)," if re.search(r"[^\W\d]", typed) else ","
    separator = ";" if ";" in typed else comma
    items = [item.strip() for item in re.split(separator, typed) if item.strip()]
    cells = list(map(_measured, items))
    return [cell.key for cell in cells if cell] if all(cell and not cell.unit for cell in cells) else items


def _plain(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()
