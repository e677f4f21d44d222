"""What SQLite and PostgreSQL share as a store: rows, and a patch of those that were touched."""

from __future__ import annotations

import base64
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import UTC, tzinfo
from functools import cached_property
from typing import Any

from memdesk.model.errors import StoreError
from memdesk.model.values import same
from memdesk.storage.backing import Backing, Cell, Patch

# Columns by name, and under ROWID what finds the row again: a number, or the text of its key.
Row = dict[str, Any]
RowId = int | str
ROWID = "_rowid_"
ALL_ROWS = range(-(2**63), 2**63)
BATCH_OF_ROWS = 1000


def has_tables(present: Mapping[str, Collection[str]], needed: Mapping[str, Collection[str]]) -> bool:
    """Whether each needed table is there, with at least these columns."""
    return all(set(columns) <= set(present.get(table, ())) for table, columns in needed.items())


class UnfitPatchError(Exception):
    """A patch would break something that has been written since."""


class Tables(Backing):
    """The tables of an open database.

    Reads hold no transaction, which could make an agent's write fail. Writes log each row that they touch.
    """

    # Of the times that are stored without one.
    zone: tzinfo = UTC
    # Columns that an agent writes when it merely reads a row, which do not make that row another.
    renewed: Sequence[str] = ()
    # The tables in which a row-level policy applies to this user.
    guarded: Collection[str] = ()
    # Set it if a row was changed after it was read. The commit then has the change made again.
    is_outdated = False

    def __init__(self, location: str) -> None:
        self.location = location
        # The tables that this user may not read, each with its columns. They are not among `tables`.
        self.denied: dict[str, list[str]] = {}
        self._cells: dict[tuple[str, RowId], Cell] = {}
        # What `commit` tells the user.
        self.advice: list[str] = []

    @cached_property
    def tables(self) -> dict[str, list[str]]:
        """The ordinary tables, each with its columns."""
        return self._list_tables()

    @abstractmethod
    def _list_tables(self) -> dict[str, list[str]]: ...

    def tables_with(self, *columns: str) -> list[str]:
        return [table for table, present in self.tables.items() if set(columns) <= set(present)]

    @abstractmethod
    def references(self, table: str) -> list[str]:
        """The tables that its foreign keys lead to."""

    @abstractmethod
    def rows(self, table: str, span: range = ALL_ROWS, /, **where: Any) -> Iterator[Row]:
        """A table's rows in stored order, fetched in short batches."""

    @abstractmethod
    def row(self, table: str, rowid: RowId) -> Row | None: ...

    @abstractmethod
    def distinct(self, table: str, column: str) -> list[Any]: ...

    @abstractmethod
    def greatest(self, table: str, column: str, by: str, /, **where: Any) -> dict[Any, Any]:
        """For each value of the column `by`, the greatest value of `column` in its rows."""

    @abstractmethod
    def last_rows(self, table: str, count: int) -> list[Row]: ...

    @abstractmethod
    def spans(self, table: str, size: int) -> list[range]:
        """Parts of about `size` rows that together hold them all."""

    @abstractmethod
    def spelling(self, table: str, span: range) -> bytes:
        """A fingerprint of these rows. It changes whenever they do, and costs far less than fetching them."""

    @abstractmethod
    def insert(self, table: str, values: Row) -> Row: ...

    @abstractmethod
    def update(self, table: str, rowid: RowId, values: Row) -> Row: ...

    @abstractmethod
    def delete(self, table: str, rowid: RowId) -> None: ...

    @abstractmethod
    def _unless_refused(self) -> AbstractContextManager[None]:
        """Takes back what was done inside it, without raising, at UnfitPatchError or if a key stands in the way."""

    @abstractmethod
    def _leaves_orphans(self, patch: Patch) -> bool:
        """Once the patch is staged: whether a row that it added or left behind refers to one that is gone."""

    def patch(self) -> Patch:
        return [cell for cell in self._cells.values() if not same(cell.before, cell.after)]

    def precedes(self, patch: Patch) -> bool:
        def lasting(row: Row | None) -> Row | None:
            return row and {name: value for name, value in row.items() if name not in self.renewed}

        return all(
            table in self.tables and same(lasting(pack_row(self.row(table, rowid))), lasting(before))
            for (table, rowid), before, _ in patch
        )

    def replay(self, patch: Patch, is_sound: Callable[[], bool] = lambda: True) -> bool:
        """`is_sound` is asked once the patch is staged, about ties between rows that no foreign key declares."""
        if not self.precedes(patch):
            return False
        with self._unless_refused():
            for (table, rowid), before, after in patch:
                if after is None:
                    self.delete(table, rowid)
                elif before is None:
                    self.insert(table, unpack_row(after))
                else:
                    changed = {name: value for name, value in after.items() if not same(value, before[name])}
                    self.update(table, rowid, unpack_row(changed))
            if self._leaves_orphans(patch) or not is_sound():
                raise UnfitPatchError
            return True
        self._cells.clear()
        return False

    def _written(self, table: str, rowid: RowId, before: Row | None) -> Row:
        after = self.row(table, rowid)
        if after is None:
            raise StoreError(self.location, f"has a trigger that removed the row written to {table}")
        self._log(table, rowid, before, after)
        return after

    def _log(self, table: str, rowid: RowId, before: Row | None, after: Row | None) -> None:
        earlier = self._cells.get((table, rowid))
        self._cells[table, rowid] = Cell(
            [table, rowid], earlier.before if earlier else pack_row(before), pack_row(after)
        )


def pack_row(row: Row | None) -> Any:
    """A row as plain JSON."""
    if row is None:
        return None
    return {name: {"blob": base64.b64encode(v).decode()} if isinstance(v, bytes) else v for name, v in row.items()}


def unpack_row(packed: Row) -> Row:
    return {name: base64.b64decode(v["blob"]) if isinstance(v, dict) else v for name, v in packed.items()}
