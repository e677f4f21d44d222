"""Removing every trace of a text from the history, and keeping all the rest.

A change in which every record held the text is dropped. In any other entry the text is replaced. A change that loses
its exact patch in this way is undone record by record.
"""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from memdesk.history.damage import set_aside_damage
from memdesk.history.database import HistoryDatabase
from memdesk.history.packing import pack, record_of, unpack
from memdesk.history.scrubbing import BYTES, Scrubber
from memdesk.model.changes import Change
from memdesk.model.values import Fields, same
from memdesk.storage.databases.sqlite import driver

# Columns with only ids, digests and Memdesk's own words, which can spell a short text by chance.
_WITHOUT_USERS_TEXT = {
    *("id", "before_id", "after_id", "before_content", "after_content", "collection", "record", "subject", "handle"),
    *("key", "reapplies", "neighbours", "origin", "status", "format", "kind", "task", "folder"),
}
# The parts that stand for a whole file or its front matter, most of which has nothing to do with the text.
_OF_MANY_LINES = ("whole", "structure")
# Settings that are paths, and would stop working if they were changed.
_PATH_SETTINGS = ("never_reapplied", "meaning")


def purge(database: HistoryDatabase, text: str, own_changes: Sequence[Change]) -> list[str]:
    """`own_changes` are those that took the text out of the stores. Returns where it stays."""
    set_aside_damage(database)
    with database.writing() as connection:
        job = _Purge(driver(connection), text, own_changes)
        job.run()
        left = job.left + list(job.columns_that_hold_it())
    with database.reading() as connection:
        driver(connection).execute("VACUUM")
    is_busy = database.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]
    if is_busy:
        left.append("the history's log may hold it, because another Memdesk is using that; close it and forget again")
    return left


def count_holders(database: HistoryDatabase, text: str) -> int:
    """How many rows hold the text or a part of it. It writes nothing."""
    set_aside_damage(database)
    with database.reading() as connection:
        job = _Purge(driver(connection), text, [], dry_run=True)
        job.run()
    return job.writes


class _Purge:
    def __init__(
        self, database: sqlite3.Connection, text: str, own_changes: Sequence[Change], *, dry_run: bool = False
    ) -> None:
        self._database = database
        self._dry_run = dry_run
        self._scrubber, self._in_tags = Scrubber(text), Scrubber(text.lower())
        self._own = {change.id for change in own_changes}
        # Where an id comes from the content, a record has a new one now, and its earlier changes must lead to that.
        steps = [step for change in own_changes for step in change.steps]
        self._new_ids = {step.before.id: step.after.id for step in steps if step.before and step.after}
        self.left: list[str] = []
        self.writes = 0

    def run(self) -> None:
        for change, is_open in self._rows("SELECT id, open FROM changes"):
            self._change(change, is_open)
        for (number,) in self._rows("SELECT id FROM revisions WHERE change IS NULL"):
            (packed,) = self._rows("SELECT records FROM revisions WHERE id = ?", number)[0]
            self._revision(number, unpack(packed))
        self._watches()
        self._drafts()
        self._annotations()
        self._other_texts()
        if not self._dry_run:
            self._write("UPDATE changes SET undoes = NULL WHERE undoes NOT IN (SELECT id FROM changes)")
            self._write("UPDATE watches SET reapplied_in = NULL WHERE reapplied_in NOT IN (SELECT id FROM changes)")
            self._write(
                "UPDATE kept SET bytes = (SELECT total(length(records) + 250) FROM revisions WHERE change IS NULL)"
            )

    def _rows(self, sql: str, *values: Any) -> list[Any]:
        return self._database.execute(sql, values).fetchall()

    def _write(self, sql: str, *values: Any) -> None:
        self.writes += 1
        if not self._dry_run:
            self._database.execute(sql, values)

    def _change(self, change: int, is_open: bool) -> None:
        sql = "SELECT id, store, derived, records FROM revisions WHERE change = ?"
        steps = [(number, store, derived, unpack(packed)) for number, store, derived, packed in self._rows(sql, change)]
        holders = {number for number, _, _, sides in steps if any(map(self._scrubber.is_in, sides))}
        patches = self._rows("SELECT store, patch FROM parts WHERE change = ?", change)
        inexact = {store for store, patch in patches if self._scrubber.is_in_patch(unpack(patch))}
        inexact |= {store for number, store, _, _ in steps if number in holders}
        main = [(number, sides[0] or sides[1]) for number, _, derived, sides in steps if not derived]
        is_all_about_it = main and all(n in holders and record["part"] not in _OF_MANY_LINES for n, record in main)
        if is_open and inexact:  # its writer, or recovery, still needs the patch
            self.left.append(f"change {change} of the history holds it, and is still being written; forget again")
        elif change in self._own or is_all_about_it:
            self._drop_change(change)
        else:
            # A file's bytes can only come back by their patch.
            lost = {record["store"] for _, record in main if record["collection"] == BYTES} & inexact
            standing = set()
            for number, store, derived, sides in steps:
                if not self._revision(number, sides):
                    inexact.add(store)
                elif not derived:
                    standing.add(store)
            for store in inexact:
                self._part(change, store, keep=store in standing - lost)
            if inexact and not standing - lost:
                self._drop_change(change)

    def _part(self, change: int, store: str, *, keep: bool) -> None:
        which = "WHERE change = ? AND store = ?"
        if keep:
            self._write(f"UPDATE parts SET patch = ?, neighbours = '{{}}' {which}", pack([]), change, store)
        else:
            for table in ("parts", "revisions", "watches"):
                self._write(f"DELETE FROM {table} {which}", change, store)

    def _drop_change(self, change: int) -> None:
        for table, column in (("parts", "change"), ("revisions", "change"), ("watches", "change"), ("changes", "id")):
            self._write(f"DELETE FROM {table} WHERE {column} = ?", change)

    def _revision(self, number: int, sides: list[Fields | None]) -> bool:
        """Returns whether it stays."""
        before, after = new = [self._record(side) for side in sides]
        was_only_about_it = (
            before and after and same(before["fields"], after["fields"]) and any(map(self._scrubber.is_in, sides))
        )
        if was_only_about_it or any(map(self._scrubber.cannot_leave, sides)):
            self._write("DELETE FROM revisions WHERE id = ?", number)
            return False
        if not same(new, sides):
            self._write(
                """UPDATE revisions SET before_id = ?, after_id = ?, before_content = ?, after_content = ?, records = ?
                   WHERE id = ?""",
                *(side and side["id"] for side in new),
                *(side and record_of(side).content for side in new),
                pack(new),
                number,
            )
        return True

    def _record(self, record: Fields | None) -> Fields | None:
        return record and {**self._scrubber.record(record), "id": self._new_ids.get(record["id"], record["id"])}

    def _watches(self) -> None:
        """One on a record that held the text ends, since it could no longer tell that record's versions."""

        def scrubbed(versions: Fields) -> Fields | None:
            records = versions["records"]
            if any(self._scrubber.is_in(record) or self._scrubber.cannot_leave(record) for record in records):
                return None
            return {**versions, "records": [record and self._scrubber.record(record) for record in records]}

        self._rewrite("watches", "id", "versions", scrubbed, unpack, pack)

    def _drafts(self) -> None:
        def scrubbed(draft: Fields) -> Fields | None:
            if self._scrubber.cannot_leave(draft["base"]):
                return None
            return {**draft, "base": self._record(draft["base"]), "typed": self._scrubber.content(draft["typed"])}

        self._rewrite("drafts", "id", "draft", scrubbed, unpack, pack)
        for (old,) in self._rows("SELECT id FROM drafts"):
            if self._new_ids.get(old, old) != old:
                self._write("UPDATE OR REPLACE drafts SET id = ? WHERE id = ?", self._new_ids[old], old)

    def _annotations(self) -> None:
        """Tags are kept in lower case and clipped. One that holds the text goes."""
        sql = "SELECT tag FROM tags UNION SELECT old || new FROM annotation_steps WHERE kind = 'tag'"
        for (tag,) in self._rows(sql):
            if self._in_tags.label(tag) == tag:
                continue
            which = "FROM annotation_steps WHERE kind = 'tag' AND old || new = ?"
            changes = self._rows(f"SELECT DISTINCT id, summary FROM changes WHERE id IN (SELECT change {which})", tag)
            self._write("DELETE FROM tags WHERE tag = ?", tag)
            self._write(f"DELETE {which}", tag)
            for change, summary in changes:
                self._write("UPDATE changes SET summary = ? WHERE id = ?", self._in_tags.label(summary), change)
                rest = "SELECT 1 FROM annotation_steps WHERE change = ?1 UNION SELECT 1 FROM parts WHERE change = ?1"
                if not self._rows(rest, change):
                    self._drop_change(change)
        self._rewrite("comments", "record", "text", self._scrubber.finder.replace)
        for column in ("old", "new"):
            self._rewrite("annotation_steps", "rowid", column, self._scrubber.finder.replace, only="kind = 'comment'")

    def _other_texts(self) -> None:
        label, content = self._scrubber.label, self._scrubber.finder.replace_in_json
        self._rewrite("changes", "id", "summary", label)
        self._rewrite("changes", "id", "warnings", lambda texts: list(map(label, texts)), json.loads, json.dumps)
        self._rewrite("watches", "id", "reason", label)
        self._rewrite("schedules", "rowid", "failure", label)
        self._rewrite("evidence", "handle", "value", lambda texts: list(map(label, texts)), unpack, pack)
        self._rewrite("parts", "rowid", "neighbours", self._without_held_names, json.loads, json.dumps)
        self._rewrite("settings", "name", "value", content, json.loads, json.dumps, f"name NOT IN {_PATH_SETTINGS}")

    def _without_held_names(self, neighbours: Fields) -> Fields:
        return {name: ids for name, ids in neighbours.items() if not self._scrubber.finder.is_in(name)}

    def _rewrite(
        self,
        table: str,
        key: str,
        column: str,
        change: Callable[[Any], Any],
        load: Callable[[Any], Any] = str,
        dump: Callable[[Any], Any] = str,
        only: str = "1",
    ) -> None:
        """Pass a column's values through `change`. Where that gives None, the row goes."""
        for identifier, stored in self._rows(f"SELECT {key}, {column} FROM {table} WHERE {only}"):
            new = change(old := load(stored))
            if new is None:
                self._write(f"DELETE FROM {table} WHERE {key} = ?", identifier)
            elif not same(new, old):
                self._write(f"UPDATE {table} SET {column} = ? WHERE {key} = ?", dump(new), identifier)

    def columns_that_hold_it(self) -> Iterator[str]:
        """A last look at every text column. What it finds is a path or a name, which has to stay as it is."""
        sql = """SELECT t.name, c.name FROM sqlite_master t JOIN pragma_table_info(t.name) c
                 WHERE t.type = 'table' AND c.type = 'TEXT' AND t.name != 'renumberings'"""
        tables = {
            table: None
            for table, column in self._rows(sql)
            if column not in _WITHOUT_USERS_TEXT
            for (value,) in self._database.execute(f"SELECT DISTINCT {column} FROM {table}")
            if value and self._scrubber.finder.is_in(value)
        }
        if tables:
            yield f"the history still holds it in a path or a name, which it cannot change ({', '.join(tables)})"
