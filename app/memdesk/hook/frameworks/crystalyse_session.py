"""Crystalyse's SessionMemory: a list of exchanges, shown as a session of messages."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from datetime import datetime, timezone
from types import ModuleType
from typing import Any

from ..calls import Call
from ..follower import follow, follower_of
from ..recording import record
from ..reports import Found, Retrieval, start_of
from ..stepping import adds_or_removes, keep_in_step
from ..table_mirror import Row, TableMirror, as_json

_SESSION = "Session memory"
_ROLES = ("user", "assistant")
_TIME = "%Y-%m-%d %H:%M:%S"

# The query, the response and the time.
Exchange = tuple[str, str, datetime]


class SessionMirror(TableMirror):
    """An exchange has no key, so the mirror numbers its two messages. Memdesk numbers those that the user adds."""

    pattern = "crystalyse-session-{}.db"
    table = "session_memory"
    columns = {  # noqa: RUF012
        "id": "INTEGER PRIMARY KEY AUTOINCREMENT",
        "session_id": "TEXT",
        "message_data": "TEXT",
        "created_at": "TIMESTAMP DEFAULT CURRENT_TIMESTAMP",
    }

    def __init__(self, store: Any) -> None:
        super().__init__(store)
        # By each exchange's id: the exchange, which keeps that id in use, and its rows by their numbers.
        self._rows_of: dict[int, tuple[Exchange, dict[int, Row]]] = {}
        self._last_number = 0

    def items(self) -> Mapping[Any, Any]:
        history = self.store.history
        self._rows_of = {id(each): self._rows_of.get(id(each)) or (each, self._new_rows(each)) for each in history}
        return {number: row for _, rows in self._rows_of.values() for number, row in rows.items()}

    def _new_rows(self, exchange: Exchange) -> dict[int, Row]:
        *texts, moment = exchange
        stamp, first = moment.astimezone(timezone.utc).strftime(_TIME), self._last_number + 1
        self._last_number += 2
        messages = (as_json({"content": text, "role": role}) for text, role in zip(texts, _ROLES, strict=True))
        return {number: (_SESSION, message, stamp) for number, message in enumerate(messages, first)}

    def stored_form(self, key: Any, value: Row) -> Row:
        return value

    def write_out(self, keys: Any) -> None:
        present = self.items()
        changes = {number: present.get(number) for number in present.keys() ^ self.known.keys()}
        self.write(dict(sorted(changes.items())))

    def take_edits(self) -> None:
        self.known = self.load()
        self._last_number = max(self._last_number, *self.known, 0)
        earlier = {min(rows): (exchange, rows) for exchange, rows in self._rows_of.values()}
        exchanges = []
        for rows in _grouped(self.known):
            old, old_rows = earlier.get(min(rows), (None, None))
            exchanges.append((old if old and rows == old_rows else _exchange_of(list(rows.values()), old), rows))
        self._rows_of = {id(exchange): (exchange, rows) for exchange, rows in exchanges}
        self.store.history[:] = [exchange for exchange, _ in exchanges]
        self.note_loaded()


def _message(row: Row) -> dict[str, Any]:
    return dict(json.loads(row[1]))


def _grouped(rows: Mapping[int, Row]) -> list[dict[int, Row]]:
    """Each query with the replies after it."""
    groups: list[dict[int, Row]] = []
    for number, row in rows.items():
        if not groups or _message(row).get("role") == "user":
            groups.append({})
        groups[-1][number] = row
    return groups


def _exchange_of(rows: Sequence[Row], old: Exchange | None) -> Exchange:
    messages = list(map(_message, rows))
    query = "\n".join(str(each.get("content", "")) for each in messages if each.get("role") == "user")
    response = "\n".join(str(each.get("content", "")) for each in messages if each.get("role") != "user")
    stored = datetime.strptime(rows[0][2][:19], _TIME).replace(tzinfo=timezone.utc)
    return query, response, old[2] if old else stored.astimezone().replace(tzinfo=None)


def hook_session(module: ModuleType) -> None:
    def given(call: Call, query: str, exchanges: Sequence[Exchange]) -> Retrieval | None:
        follower = follower_of(call.self)
        if not (follower and follower.is_hooked):
            return None
        texts = [start_of(text) for exchange in exchanges for text in exchange[:2]]
        return Retrieval(follower.location, query, [Found(_SESSION, texts=[("", t) for t in texts])], len(texts), texts)

    session = module.SessionMemory
    hook_adding(session)
    keep_in_step(session, "clear", writes=adds_or_removes)
    keep_in_step(session, "get_context", "get_session_summary", "search_history")
    record(session, "get_context", lambda call, _: given(call, "", call.self.history[-call.last_n :]))
    record(session, "search_history", lambda call, found: given(call, call.query, found))


def hook_adding(session: type) -> None:
    follow(session, SessionMirror)
    keep_in_step(session, "add_interaction", writes=adds_or_removes)
