"""What lies beside a list of records: more such lists, or the other columns or rows of a table."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from typing import Any

from memdesk.formats.mapped.json_tables import looks_like_table
from memdesk.formats.mapped.paths import matches, members
from memdesk.model.mappings import BARE
from memdesk.model.values import FieldPath, value_at

_LOOKED_AT = 50
# Lists of texts that are all this long, or longer, are hardly equal in length by chance.
_NO_CHANCE = 3


def is_part_of_table(top: Any, path: FieldPath) -> bool:
    """Whether the items at this path are tied to other values by their position, so that none can go alone."""
    own = value_at(top, path)
    if not path or not own or not isinstance(own, dict | list):
        return False
    around = value_at(top, path[:-1])
    others = [item for key, item in members(around) if key != path[-1] and item and isinstance(item, type(own))]
    if isinstance(own, dict):
        has_same_keys = any(set(each) == set(own) for each in others)
        is_numbered = all(map(str.isdecimal, own))
        return has_same_keys and not _are_objects(own) and (is_numbered or looks_like_table(around))
    alike = [each for each in others if len(each) == len(own)]
    if isinstance(around, list):
        return not _are_objects(own) and (len(alike) == len(others) or not _are_prose(own))
    if not alike or 2 * (len(alike) + 1) <= len(others) + 1:
        return False
    is_sure = len(alike) == len(others) and len(own) >= _NO_CHANCE
    if _are_objects(own):
        return is_sure and not all(map(_are_objects, alike))
    return is_sure or len(set(map(_are_prose, [own, *alike]))) > 1


def like_lists(top: Any, path: FieldPath, text: str) -> list[str]:
    """The names of the lists beside this one whose items have a text in the same field."""
    around = value_at(top, path[:-1])
    if not path or not text or not isinstance(around, dict) or is_part_of_table(top, path):
        return []
    lists = {name: item for name, item in around.items() if name != path[-1] and item and isinstance(item, dict | list)}
    if text == BARE:
        return [name for name, item in lists.items() if _are_prose(item)]
    return [name for name, item in lists.items() if any(matches(each, text) for each in _first(item))]


def _first(container: Any) -> Iterable[Any]:
    return (item for _, item in islice(members(container), _LOOKED_AT))


def _are_objects(container: Any) -> bool:
    return any(isinstance(item, dict) for item in _first(container))


def _are_prose(container: Any) -> bool:
    items = list(_first(container))
    return 2 * sum(isinstance(item, str) and (" " in item or not item.isascii()) for item in items) > len(items)
