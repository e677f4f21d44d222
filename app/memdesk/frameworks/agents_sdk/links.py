"""The tables in which AdvancedSQLiteSession lists the messages of each branch, with their turns and their usage.

A link is a row of message_structure: it puts one message on one branch. Ids of links are never used twice, and
rise along a branch, so a link's id still tells its place after the agent has used its other numbers again.
"""

from __future__ import annotations

import heapq
from collections.abc import Container, Sequence
from datetime import UTC, datetime
from operator import itemgetter

from memdesk.model.values import Fields, shown
from memdesk.storage.databases.database import Database
from memdesk.storage.databases.tables import ROWID, Row

LINKS, USAGE, BRANCHES = "message_structure", "turn_usage", "branch_reservations"
LINK_COLUMNS = ("id", "session_id", "message_id", "branch_id", "sequence_number", "user_turn_number")
_GENERATIONS = "session_clear_generations"
_NAMED_BY_TYPE = (
    "computer_call",
    "file_search_call",
    "web_search_call",
    "code_interpreter_call",
    "shell_call",
    "apply_patch_call",
)


def labels_of(item: Fields) -> Row:
    """What a link says about its message, as the SDK works it out."""
    role = item.get("role")
    message_type = role if role in ("user", "assistant") else shown(item.get("type") or "other")
    return {"message_type": message_type, "tool_name": _tool_name(item)}


def _tool_name(item: Fields) -> str | None:
    kind = item.get("type")
    if kind in _NAMED_BY_TYPE:
        return str(kind)
    if kind in ("tool_search_call", "tool_search_output"):
        return "tool_search"
    name = item.get("name")
    if kind in ("mcp_call", "mcp_approval_request"):
        parts = [item.get("server_label"), name]
    elif name and item.get("namespace") != name:
        parts = [item.get("namespace"), name]
    else:
        parts = [name]
    return ".".join(shown(part) for part in parts if part) or None


def turn_of(link: Row) -> int:
    return int(link["user_turn_number"] or 0)


def _renumbered(links: Sequence[Row], taken: Container[int] = ()) -> list[Row]:
    """The links with their numbers raised as far as this order needs. No turn is moved to a number that is `taken`."""
    result = []
    sequence = turn = highest_old_turn = 0
    for link in links:
        sequence = max(link["sequence_number"], sequence + 1)
        if link["message_type"] == "user" or turn_of(link) > highest_old_turn:
            turn = max(turn_of(link), turn + 1)
            while turn != turn_of(link) and turn in taken:
                turn += 1
        highest_old_turn = max(highest_old_turn, turn_of(link))
        turns = {name: link[name] for name in ("user_turn_number", "branch_turn_number") if link.get(name) is not None}
        raised = {name: number + turn - turn_of(link) for name, number in turns.items()}
        result.append({**link, "sequence_number": sequence, **raised})
    return result


class Branch:
    """One branch of one session."""

    def __init__(self, database: Database, session: str, name: str) -> None:
        self._database = database
        self._place = {"session_id": session, "branch_id": name}

    def links(self) -> list[Row]:
        """The branch's links, in the order in which the agent is given their messages."""
        return sorted(self._rows(LINKS), key=itemgetter("sequence_number"))

    def _rows(self, table: str) -> list[Row]:
        return list(self._database.rows(table, **self._place)) if table in self._database.tables else []

    def _usage(self) -> dict[int, Row]:
        return {turn_of(row): row for row in self._rows(USAGE)}

    def exists(self) -> bool:
        """Whether the SDK lists the branch: one that was emptied is still there, and one that was deleted is not."""
        is_emptied = any(
            r.get("is_empty") and r["clear_generation"] == self._generation() for r in self._rows(BRANCHES)
        )
        return is_emptied or any(self._database.rows(LINKS, **self._place))

    def _generation(self) -> int:
        """How often the agent has cleared the session."""
        if _GENERATIONS not in self._database.tables:
            return 0
        rows = self._database.rows(_GENERATIONS, session_id=self._place["session_id"])
        return int(next((row["generation"] for row in rows), 0))

    def append(self, messages: Sequence[tuple[int, Fields]]) -> list[Row]:
        """Link each message, given as its id and its item, at the end."""
        self._mark_filled()
        sequence = self._database.largest(LINKS, "sequence_number", session_id=self._place["session_id"])
        turn = self._database.largest(LINKS, "user_turn_number", **self._place)
        links = []
        for message_id, item in messages:
            sequence += 1
            if item.get("role") == "user":
                turn += 1
            numbers = {"sequence_number": sequence, "user_turn_number": turn, "branch_turn_number": turn}
            links.append(self._insert(LINKS, {**self._place, "message_id": message_id, **labels_of(item), **numbers}))
        return links

    def put_back(self, returning: Sequence[tuple[Row, Row | None]]) -> list[Row]:
        """Store deleted links again, each with any usage that was deleted with it. Returns them in the same order.

        If one's id has been taken, as in a database that was started anew, they all go to the end.
        """
        self._mark_filled()
        links = [link for link, _ in returning]
        if any(self._database.row(LINKS, link["id"]) for link in links):
            first_free = self._database.largest(LINKS, "id") + 1
            links = [{**link, "id": number} for number, link in enumerate(links, first_free)]
        stored = self.renumber(sorted(links, key=itemgetter("id")))
        counted = set(self._usage())
        for link, (_, usage) in zip(links, returning, strict=True):
            turn = turn_of(stored[link["id"]])
            if usage and turn not in counted and USAGE in self._database.tables:
                counted.add(turn)
                free_id = None if self._database.row(USAGE, usage["id"]) else usage["id"]
                self._insert(USAGE, {**usage, "id": free_id, "user_turn_number": turn})
        return [stored[link["id"]] for link in links]

    def renumber(self, new_links: Sequence[Row] = ()) -> dict[int, Row]:
        """Store the new links among the others, which move up as far as they must. Returns the new ones by id."""
        present, usage = self.links(), self._usage()
        merged = list(heapq.merge(present, new_links, key=itemgetter("id")))
        taken = usage.keys() - set(map(turn_of, merged))
        stored, new_turns = {}, dict[int, int]()
        for old, new in zip(merged, _renumbered(merged, taken), strict=True):
            if ROWID not in old:
                stored[old["id"]] = self._insert(LINKS, new)
                continue
            new_turns.setdefault(turn_of(old), turn_of(new))
            if changed := {name: value for name, value in new.items() if value != old[name]}:
                self._database.update(LINKS, old[ROWID], changed)
        for turn in sorted(usage.keys() & new_turns.keys(), reverse=True):
            if new_turns[turn] not in usage:
                moved = {"user_turn_number": new_turns[turn]}
                usage[new_turns[turn]] = self._database.update(USAGE, usage.pop(turn)[ROWID], moved)
        return stored

    def unlink(self, links: Sequence[Row]) -> dict[int, Row]:
        """Delete links, and the usage past the last turn left, whose numbers the agent reuses. Returns that usage."""
        for link in links:
            self._database.delete(LINKS, link["id"])
        left = self.links()
        dropped = self._usage_past(left)
        for row in dropped.values():
            self._database.delete(USAGE, row[ROWID])
        if not left:  # as the SDK's pop_item does, so that an agent on this branch can go on
            for row in self._rows(BRANCHES):
                if "is_empty" in row:
                    self._database.update(BRANCHES, row[ROWID], {"is_empty": 1})
        return dropped

    def _usage_past(self, links: Sequence[Row]) -> dict[int, Row]:
        last = max(map(turn_of, links), default=-1)
        return {turn: row for turn, row in self._usage().items() if turn > last}

    def is_sound(self) -> bool:
        """Whether its order, its turns, its usage and its listing are as the SDK itself would keep them."""
        links = self.links()
        is_in_order = links == sorted(links, key=itemgetter("id")) and links == _renumbered(links)
        return is_in_order and not self._usage_past(links) and not (links and self._listing_changes())

    def _listing_changes(self) -> Row:
        """What the branch's row must be given for the SDK to list it as one with messages."""
        if "is_empty" not in self._database.tables.get(BRANCHES, ()):
            return {}
        row, generation = next(iter(self._rows(BRANCHES)), {}), self._generation()
        if row.get("active_since") and row["clear_generation"] == generation:
            return {"is_empty": 0} if row["is_empty"] else {}
        return {"active_since": f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S}", "clear_generation": generation, "is_empty": 0}

    def _mark_filled(self) -> None:
        """List the branch as having messages. The SDK's trigger would do that too, but outside our patch and undo."""
        if changes := self._listing_changes():
            if rows := self._rows(BRANCHES):
                self._database.update(BRANCHES, rows[0][ROWID], changes)
            else:
                self._insert(BRANCHES, {**self._place, **changes})

    def _insert(self, table: str, values: Row) -> Row:
        columns = self._database.tables[table]
        return self._database.insert(table, {name: value for name, value in values.items() if name in columns})
