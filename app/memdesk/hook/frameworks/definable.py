"""Definable's stores, and the `Memory` that reads them."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import Any, ClassVar

from ..calls import Call
from ..follower import follow, follower_of, opens_with, stop_following
from ..recording import TELL, is_inner_call, observe, record, record_nothing_within
from ..reports import Found, Retrieval, spelled
from ..stepping import adds_or_removes, keep_in_step
from ..table_mirror import Row, TableMirror, as_json, as_text

_SEMANTIC = ("lossless_content", "keywords", "entities", "persons", "topic", "importance", "superseded_by", "vector")


class EntriesMirror(TableMirror):
    pattern = "definable-{}.db"
    table = "session_entries"
    columns = {  # noqa: RUF012
        "memory_id": "TEXT PRIMARY KEY",
        "session_id": "TEXT",
        "user_id": "TEXT DEFAULT 'default'",
        "role": "TEXT DEFAULT 'user'",
        "content": "TEXT DEFAULT ''",
        "message_data": "TEXT",
        "created_at": "REAL",
        "updated_at": "REAL",
        "entry_type": "TEXT DEFAULT 'message'",
        "semantic_data": "TEXT",
    }
    writes_copies_back = True
    entry_class: ClassVar[Any]

    def items(self) -> Mapping[Any, Any]:
        return self.store._by_id  # type: ignore[no-any-return]

    def stored_form(self, key: Any, entry: Any) -> Row:
        kind = getattr(entry, "entry_type", "message")  # releases before 0.6 have only messages
        is_semantic = kind != "message" or getattr(entry, "lossless_content", None)
        about = {name: getattr(entry, name) for name in _SEMANTIC} if is_semantic else None
        return (
            *map(as_text, (entry.session_id, entry.user_id, entry.role, entry.content)),
            as_json(entry.message_data) if entry.message_data else None,
            entry.created_at,
            entry.updated_at,
            kind,
            about and as_json({name: value for name, value in about.items() if name != "vector" or value is not None}),
        )

    def put(self, key: Any, old: Row | None, new: Row | None) -> None:
        store = self.store
        entry = store._by_id.get(key)
        was_in = entry and store._key(entry.session_id, entry.user_id)
        if new is None:
            store._by_id.pop(key, None)
        else:
            entry = store._by_id[key] = entry or self.entry_class(session_id=new[0], memory_id=key)
            _set_columns(entry, self.changed_columns(old if was_in else None, new))
        now_in = new and store._key(entry.session_id, entry.user_id)
        if was_in and was_in != now_in:
            store._entries[was_in] = [other for other in store._entries[was_in] if other.memory_id != key]
        if now_in and was_in != now_in:
            store._entries.setdefault(now_in, []).append(entry)

    def write(self, changes: Mapping[Any, Row | None]) -> None:
        """A summary replaces the whole session with what was read before, which lacks what the user has added since."""
        added = {key: edit.after for key, edit in self.pending.items() if edit.before is None and edit.after}
        spared = {key: row for key, row in added.items() if changes.get(key, row) is None and is_inner_call()}
        for key, row in spared.items():
            self.put(key, None, row)
        super().write({key: row for key, row in changes.items() if key not in spared})

    def with_edit(self, written: Row, before: Row | None, after: Row | None) -> Row | None:
        """To summarise, Definable reads a session, asks a model, and then stores what it read anew."""
        if before is None or after is None:
            return after if written == before else written
        return tuple(new if own == old else own for own, old, new in zip(written, before, after, strict=True))


def _set_columns(entry: Any, columns: dict[str, Any]) -> None:
    about = json.loads(columns.pop("semantic_data", None) or "{}")
    if "message_data" in columns:
        columns["message_data"] = json.loads(columns["message_data"] or "null")
    for name, value in {**columns, **{name: about[name] for name in _SEMANTIC if name in about}}.items():
        if hasattr(entry, name):
            setattr(entry, name, value)


def hook_ram(module: ModuleType) -> None:
    store, EntriesMirror.entry_class = module.InMemoryStore, module.MemoryEntry
    follow(store, EntriesMirror)
    keep_in_step(store, "add", "update", writes=lambda call: [call.entry.memory_id])
    keep_in_step(store, "delete", "delete_session", writes=adds_or_removes)
    keep_in_step(store, "get_entries", reads=lambda _, entries: (entry.memory_id for entry in entries))
    keep_in_step(store, "get_entry", reads=lambda call, _: [call.memory_id])
    keep_in_step(store, "count")
    # Closing empties the store, and what it last held is to stay.
    observe(store, "close", lambda call, _: stop_following(call.self))
    _record_reads(store)


def hook_database(module: ModuleType) -> None:
    opens_with(module.SQLiteStore, "initialize", lambda store: TELL.opened(store.db_path, "definable-sqlite"))
    _record_reads(module.SQLiteStore)


def hook_files(module: ModuleType) -> None:
    opens_with(module.FileStore, "initialize", lambda store: TELL.opened(store.base_dir))
    _record_reads(module.FileStore)


def _record_reads(store: type) -> None:
    def one(call: Call, entry: Any) -> Retrieval | None:
        session, user = (entry.session_id, entry.user_id) if entry else ("", "")
        return _retrieval(call.self, session, user, call.memory_id, [entry] if entry else [])

    record(store, "get_entries", lambda call, entries: _of_session(call.self, call, entries))
    record(store, "get_entry", one)


def hook_memory(module: ModuleType) -> None:
    memory = module.Memory
    record_nothing_within(memory, *(name for name in ("add", "update", "consolidate_session") if hasattr(memory, name)))
    for name in ("get_entries", "search"):
        if hasattr(memory, name):
            record(memory, name, lambda call, entries: _of_session(call.self.store, call, entries))


def _of_session(store: Any, call: Call, entries: Sequence[Any]) -> Retrieval | None:
    query = getattr(call, "query", f"session {call.session_id} of {call.user_id}")
    return _retrieval(store, call.session_id, call.user_id, query, entries)


def _retrieval(store: Any, session: str, user: str, query: str, entries: Sequence[Any]) -> Retrieval | None:
    location = _location(store, session, user)
    if location is None:
        return None
    keys: dict[str, list[str]] = defaultdict(list)
    for entry in entries:
        is_fact = entry.role == "atom" or getattr(entry, "entry_type", "") == "atom"
        keys[" (facts)" if is_fact else ""].append(entry.memory_id)
    found = [Found(f"{session}/{user}{ending}", keys=own) for ending, own in keys.items()]
    return Retrieval(location, query, found, len(entries), [entry.content for entry in entries[-5:]])


def _location(store: Any, session: str, user: str) -> str | None:
    if follower := follower_of(store):
        return follower.location if follower.is_hooked else None
    if hasattr(store, "base_dir"):
        return spelled(store._get_file_path(session, user) if session else store.base_dir)
    path = getattr(store, "db_path", ":memory:")
    return None if path == ":memory:" else spelled(path)
