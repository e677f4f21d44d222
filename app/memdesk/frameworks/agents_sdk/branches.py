"""AdvancedSQLiteSession's messages. Each branch is a collection, and a message is a record on each of its branches."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from operator import attrgetter
from typing import Any

from memdesk.formats.pieces import NEWEST, Piece, digest_of
from memdesk.frameworks.agents_sdk.links import BRANCHES, LINK_COLUMNS, LINKS, USAGE, Branch, labels_of, turn_of
from memdesk.frameworks.agents_sdk.table import MessageTable, to_remove
from memdesk.model.changes import Step
from memdesk.model.errors import InvalidEditError
from memdesk.model.records import Record
from memdesk.model.values import Fields, object_in, same
from memdesk.storage.backing import Patch
from memdesk.storage.databases.database import Database
from memdesk.storage.databases.tables import ALL_ROWS, ROWID, Row, Tables, pack_row, unpack_row

NOT_GIVEN = "AdvancedSQLiteSession never gives this message to the agent: it is on none of the session's branches."
_MAIN = "main"
_NO_BRANCH = " (on no branch)"
_ROWS_A_PIECE = 512


def has_branches(database: Tables, table: str) -> bool:
    is_advanced = isinstance(database, Database) and LINKS in database.tables_with(*LINK_COLUMNS)
    return is_advanced and table in database.references(LINKS)


def is_on_no_branch(record: Record) -> bool:
    return "link" in record.extra and record.extra["link"] is None


def _ending(branch: str) -> str:
    return "" if branch == _MAIN else f" (branch {branch})"


def _stored(row: Row) -> Fields:
    return dict(pack_row({name: value for name, value in row.items() if name != ROWID}))


class BranchedTable(MessageTable):
    """A record's `extra` has the row that puts it on its branch as `link`. That is None if it is on no branch.

    A record without the key `link` is of a plain SQLiteSession in the same file, or was stored by release 0.1.
    """

    _database: Database

    @cached_property
    def _branched_sessions(self) -> set[str]:
        tables = [table for table in (LINKS, BRANCHES) if table in self._database.tables]
        return {session for table in tables for session in self._database.distinct(table, "session_id")}

    def records(self) -> Iterator[Record]:
        found = (record for piece in self.pieces() for record in piece.records())
        return iter(sorted(found, key=attrgetter("position")))

    def pieces(self) -> list[Piece]:
        spans = self._database.spans(self.name, _ROWS_A_PIECE)
        return [Piece(partial(self._digest, span), partial(self._records_in, span)) for span in spans]

    def _digest(self, span: range) -> str:
        database = self._database
        plain = sorted(map(str, set(database.distinct(self.name, "session_id", span)) - self._branched_sessions))
        rows = database.spelling(self.name, span) + database.spelling(LINKS, span, by="message_id")
        return digest_of(repr((self.name, database.tables, plain)).encode() + rows)

    def newest(self) -> Iterable[Record]:
        last = self._database.last_rows(self.name, NEWEST)
        return self._records_in(range(last[0][ROWID], ALL_ROWS.stop)) if last else []

    def _records_in(self, span: range) -> list[Record]:
        links = defaultdict(list)
        with self._database.at_one_moment():
            rows = list(self._database.rows(self.name, span))
            for link in self._database.rows_by(LINKS, "message_id", span):
                links[link["session_id"], link["message_id"]].append(link)
        return [record for row in rows for record in self._records_of(row, links[row["session_id"], row["id"]])]

    def _links_of(self, row: Row) -> list[Row]:
        return list(self._database.rows(LINKS, message_id=row["id"], session_id=row["session_id"]))

    def _records_of(self, row: Row, links: Sequence[Row]) -> list[Record]:
        if links:
            return list(filter(None, (self._linked(row, link) for link in links)))
        if row["session_id"] not in self._branched_sessions:
            return list(filter(None, [self._record(row)]))
        record = self._record(row, _NO_BRANCH)
        return [replace(record, notice=NOT_GIVEN, extra={**record.extra, "link": None})] if record else []

    def _linked(self, row: Row, link: Row) -> Record | None:
        record = self._record(row, _ending(link["branch_id"]))
        if record is None:
            return None
        return replace(record, position=link["sequence_number"], extra={**record.extra, "link": _stored(link)})

    def _records_at(self, message_id: int) -> list[Record]:
        row = self._database.row(self.name, message_id)
        return self._records_of(row, self._links_of(row)) if row else []

    def empty_collections(self) -> list[str]:
        if "is_empty" not in self._database.tables.get(BRANCHES, ()):
            return []
        places = [(row["session_id"], row["branch_id"]) for row in self._database.rows(BRANCHES, is_empty=1)]
        return [
            f"{session}{_ending(branch)}{self._suffix}"
            for session, branch in places
            if branch != _MAIN and Branch(self._database, session, branch).exists()
        ]

    def _place_of(self, collection: str) -> tuple[str, str | None]:
        """A collection's session and branch. The branch is None for the messages that are on none."""
        name = collection.removesuffix(self._suffix)
        if name in self._branched_sessions:
            return name, _MAIN
        if name.removesuffix(_NO_BRANCH) in self._branched_sessions:
            return name.removesuffix(_NO_BRANCH), None
        for mark in re.finditer(r" \(branch (?=.*\)\Z)", name, re.DOTALL):
            if name[: mark.start()] in self._branched_sessions:
                return name[: mark.start()], name[mark.end() : -1]
        return name, None

    def session(self, collection: str) -> list[Record]:
        return [record for record in self._members(*self._place_of(collection)) if record.collection == collection]

    def _members(self, session: str, branch: str | None) -> list[Record]:
        if branch is None:
            with self._database.at_one_moment():
                linked = {link["message_id"] for link in self._database.rows(LINKS, session_id=session)}
                rows = [row for row in self._database.rows(self.name, session_id=session) if row["id"] not in linked]
            return [record for row in rows for record in self._records_of(row, [])]
        records = []
        for link in Branch(self._database, session, branch).links():
            row = self._database.row(self.name, link["message_id"])
            if row and row["session_id"] == session:
                records += self._records_of(row, [link])
        return records

    def find(self, wanted: Record) -> Record | None:
        found = self._records_at(wanted.extra["id"])
        exact = next((record for record in found if record.id == wanted.id), None)
        if exact or "link" in wanted.extra:
            return exact
        identity = ("session_id", "created_at")
        return next((each for each in found if all(each.extra[name] == wanted.extra[name] for name in identity)), None)

    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        """Edit messages. A message is stored once, so it changes on all its branches."""
        wanted: dict[int, tuple[Record, Fields]] = {}
        for current, fields in updates:
            if not same(wanted.setdefault(current.extra["id"], (current, fields))[1], fields):
                raise InvalidEditError(f"“{current.label}” is one message on several branches, and takes one edit")
        asked = {current.id for current, _ in updates}
        before = [record for message_id in wanted for record in self._records_at(message_id)]
        to_renumber = set()
        for message_id, (current, fields) in wanted.items():
            row = self._rewrite(message_id, current, fields)
            if labels_of(fields) != labels_of(current.fields):
                for link in self._links_of(row):
                    self._database.update(LINKS, link[ROWID], labels_of(fields))
                    to_renumber.add((link["session_id"], link["branch_id"]))
        for session, branch in to_renumber:
            Branch(self._database, session, branch).renumber()
        self._tell_of_other_branches("The edit also shows in", [record for record in before if record.id not in asked])
        return [Step(record, self.find(record)) for record in sorted(before, key=lambda each: each.id not in asked)]

    def _tell_of_other_branches(self, opening: str, others: Sequence[Record]) -> None:
        if names := sorted({f"“{record.collection}”" for record in others}):
            self._document.advice.append(f"Branches share their earlier messages. {opening} {', '.join(names)}")

    def remove(self, records: Sequence[Record]) -> list[Step]:
        """Take messages off their branch only. A message's row is deleted with its last link."""
        chosen: dict[tuple[str, str | None], set[str]] = defaultdict(set)
        for record in records:
            link = record.extra.get("link")
            chosen[record.extra["session_id"], link["branch_id"] if link else None].add(record.id)
        removed = []
        for (session, branch), ids in chosen.items():
            going = to_remove(self._members(session, branch), ids)
            removed += going if branch is None else self._unlink(Branch(self._database, session, branch), going)
        staying = []
        for message_id in dict.fromkeys(record.extra["id"] for record in removed):
            row = self._database.row(self.name, message_id)
            assert row is not None
            if links := self._links_of(row):
                staying += self._records_of(row, links)
            else:
                self._database.delete(self.name, message_id)
        tables = [table for table in (LINKS, USAGE) if table in self._database.tables]
        for session in dict.fromkeys(session for session, _ in chosen):
            if not any(any(self._database.rows(table, session_id=session)) for table in tables):
                self._drop_session_if_empty(session)
        self._tell_of_other_branches("What was deleted here is still in", staying)
        return [Step(record, None) for record in removed]

    def _unlink(self, branch: Branch, records: Sequence[Record]) -> list[Record]:
        """Take records off a branch. Returns them, each with the usage row that was deleted with its turn."""
        dropped = branch.unlink([record.extra["link"] for record in records])
        usages = [dropped.get(turn_of(record.extra["link"])) for record in records]
        return [
            replace(record, extra={**record.extra, "usage": _stored(usage)}) if usage else record
            for record, usage in zip(records, usages, strict=True)
        ]

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        copies: dict[tuple[int, str], Row] = {}
        by_branch: dict[tuple[str, str], list[tuple[Record, Row]]] = defaultdict(list)
        linked = [record for record in records if record.extra.get("link")]
        # Those whose ids are free go first, before another can be given one of those ids.
        for record in sorted(linked, key=lambda each: bool(self._database.row(self.name, each.extra["id"]))):
            key = record.extra["id"], json.dumps(record.fields)
            if key not in copies:
                copies[key] = self._row_for(record)
        for record in linked:
            row = copies[record.extra["id"], json.dumps(record.fields)]
            by_branch[row["session_id"], record.extra["link"]["branch_id"]].append((record, row))
        restored = []
        for (session, branch), members in by_branch.items():
            links = Branch(self._database, session, branch).put_back([_link_and_usage(*member) for member in members])
            restored += [self._linked(row, link) for (_, row), link in zip(members, links, strict=True)]
        unlinked = [record for record in records if not record.extra.get("link")]
        return [Step(None, record) for record in (*restored, *self._restore_unlinked(unlinked))]

    def _row_for(self, record: Record) -> Row:
        """The row that another branch has kept, if it still reads the same. Otherwise a row of its own."""
        row = self._database.row(self.name, record.extra["id"])
        if row and _holds(row, record):
            return row
        return self._put_back(record, with_id=row is None)

    def _restore_unlinked(self, records: Sequence[Record]) -> list[Record]:
        """Release 0.1 kept no link. Where it left none in the database either, the message goes to the end of main."""
        gone = [record for record in records if self.find(record) is None]
        restored = [step.record for step in super().restore_all(gone)]
        for_main = defaultdict(list)
        for old, new in zip(gone, restored, strict=True):
            session = new.extra["session_id"]
            if "link" not in old.extra and session in self._branched_sessions and not self._links_of(new.extra):
                for_main[session].append((new.extra["id"], new.fields))
        for session, messages in for_main.items():
            Branch(self._database, session, _MAIN).append(messages)
        return [record for new in restored for record in self._records_at(new.extra["id"])]

    def append(self, collection: str, item: Fields) -> list[Step]:
        session, name = self._place_of(collection)
        if name is None and session in self._branched_sessions:
            raise InvalidEditError(f"the agent is never given these messages; add to “{session}” or to a branch of it")
        if name is None and any(self._database.rows(self.name, session_id=session)):
            return super().append(collection, item)
        branch = Branch(self._database, session, name or _MAIN)
        if name not in (None, _MAIN) and not branch.exists():
            raise InvalidEditError(f"the session “{session}” has no branch “{name}”; only its agent makes branches")
        row = self._insert({"session_id": session, "message_data": json.dumps(item)})
        (link,) = branch.append([(row["id"], item)])
        self._branched_sessions.add(session)
        return [Step(None, self._linked(row, link))]

    def is_sound(self, patch: Patch, steps: Sequence[Step]) -> bool:
        """Whether a staged patch made just these steps, and left its branches as the SDK keeps them."""
        if not any("link" in step.record.extra for step in steps):
            return True
        expected = {step.after.id: step.after.fields for step in steps if step.after and step.after.key == self.name}
        shown = [self.find(step.after) for step in steps if step.after and step.after.id in expected]
        places = set()
        for (table, rowid), before, after in patch:
            if table == self.name:
                shown += self._records_at(rowid)
            elif table in (LINKS, USAGE, BRANCHES):
                places.add(((after or before)["session_id"], (after or before)["branch_id"]))
        is_as_told = all(record and same(record.fields, expected.get(record.id)) for record in shown)
        return is_as_told and all(Branch(self._database, *place).is_sound() for place in places)


def _holds(row: Row, record: Record) -> bool:
    is_same_row = all(row[name] == record.extra[name] for name in ("session_id", "created_at"))
    return is_same_row and same(object_in(row["message_data"]), record.fields)


def _link_and_usage(record: Record, row: Row) -> tuple[Row, Row | None]:
    """A restored message's link and usage. A summary has the link of the first message that it replaced."""
    link: dict[str, Any] = {**unpack_row(record.extra["link"]), "message_id": row["id"], **labels_of(record.fields)}
    return link, unpack_row(record.extra["usage"]) if "usage" in record.extra else None
