"""Records that lie inside a row: the items of a list, or the members of an object."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from memdesk.formats.mapped.paths import EVERY, matches, members
from memdesk.formats.mapped.rows import Row
from memdesk.model.mappings import ABOVE, GROUP
from memdesk.model.records import digest
from memdesk.model.values import FieldPath, Fields, canonical

# An object with more members than this is a collection of things, and they are not fields of what it holds.
_MOST_FIELDS = 60


class Holder(NamedTuple):
    """One list or object of records."""

    row: int
    path: FieldPath
    value: dict[str, Any] | list[Any]
    outer: Fields  # the fields that its records have by lying here

    def marks(self) -> list[str]:
        """A digest of each member, by which one that comes back finds its old neighbours."""
        return [digest(key if isinstance(key, str) else canonical(item)) for key, item in members(self.value)]


def holders_in(row: Row, dotted: str, *, is_numbered: bool) -> Iterator[Holder]:
    """`is_numbered` says that the row is one of many, so that its number tells its records from those of others."""
    named = set(dotted.split(".")) - {EVERY}
    for path, value in matches(row.value, dotted):
        if isinstance(value, dict | list):
            steps = [step + 1 if isinstance(step, int) else step for step in path if step not in named]
            way = [row.number, *steps] if is_numbered else steps
            group = "/".join(map(str, way)) if EVERY in dotted or is_numbered else ""
            yield Holder(row.number, path, value, _fields_above(row.value, path) | ({GROUP: group} if group else {}))


def _fields_above(value: Any, path: FieldPath) -> Fields:
    """The single values of the objects around a holder. Of two with one name, the nearer counts."""
    found: Fields = {}
    for step in path:
        if isinstance(value, dict) and len(value) <= _MOST_FIELDS:
            found |= {ABOVE + name: item for name, item in value.items() if not isinstance(item, dict | list)}
        value = value[step]
    return found
