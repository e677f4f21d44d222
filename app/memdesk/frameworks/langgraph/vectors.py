"""The vectors of the items in LangGraph's store. Memdesk cannot make one, since only the agent has the model."""

from __future__ import annotations

import re

from memdesk.model.values import (
    ABSENT,
    Fields,
    same,
)
from memdesk.storage.databases.tables import ROWID, Row, Tables

_TABLE = "store_vectors"


class Vectors:
    """A row for each embedded field of an item. A `place` is anything with an item's `prefix` and `key`."""

    def __init__(self, database: Tables) -> None:
        self._database = database

    @property
    def has_table(self) -> bool:
        """A store that is not set up for search by meaning has none."""
        return _TABLE in self._database.tables

    def has_any(self) -> bool:
        return self.has_table and next(self._database.rows(_TABLE), None) is not None

    def of(self, place: Fields) -> list[Row]:
        return list(self._database.rows(_TABLE, prefix=place["prefix"], key=place["key"])) if self.has_table else []

    def places_without_item(self, items_table: str) -> list[Fields]:
        if not self.has_table:
            return []
        places = dict.fromkeys((row["prefix"], row["key"]) for row in self._database.rows(_TABLE))
        for row in self._database.rows(items_table):
            places.pop((row["prefix"], row["key"]), None)
        return [{"prefix": prefix, "key": key} for prefix, key in places]

    def insert(self, row: Row) -> None:
        self._database.insert(_TABLE, row)

    def drop(self, place: Fields) -> None:
        for row in self.of(place):
            self._database.delete(_TABLE, row[ROWID])

    def drop_outdated(self, place: Fields, old: Fields, new: Fields) -> bool:
        """Delete the vectors of the fields that an edit changes. Returns whether there were any."""
        outdated = [row for row in self.of(place) if not _is_untouched(row["field_name"], old, new)]
        for row in outdated:
            self._database.delete(_TABLE, row[ROWID])
        return bool(outdated)


def _is_untouched(field_name: str, old: Fields, new: Fields) -> bool:
    """A vector is named by a path, perhaps with wildcards. It still holds if the path's top field is unchanged."""
    top = re.split(r"[.\[]", field_name)[0]
    return top in old and same(old[top], new.get(top, ABSENT))
