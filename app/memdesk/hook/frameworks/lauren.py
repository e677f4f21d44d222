"""lauren-ai's stores of conversations and of facts."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from datetime import datetime, timezone
from types import ModuleType
from typing import Any, ClassVar

from .. import merging
from ..calls import Call
from ..follower import follow, follower_of, followers, opens_with
from ..recording import TELL, record
from ..reports import Found, Retrieval, spelled
from ..stepping import adds_or_removes, keep_in_step
from ..table_mirror import Row, TableMirror, as_json, as_text

_NO_MESSAGES = ('{"messages": []}', "")


def conversation_row(messages: Sequence[Any], summary: Any, known: Row | None) -> Row:
    """The time is that of the last change."""
    text = as_json({"messages": messages, "summary": summary})
    return known if known and known[0] == text else (text, datetime.now(timezone.utc).isoformat())


def _parsed(row: Row | None) -> tuple[list[str], Any]:
    """The messages, each as JSON, and the summary."""
    snapshot = json.loads((row or _NO_MESSAGES)[0])
    return list(map(as_json, snapshot["messages"])), snapshot.get("summary")


class ConversationsMirror(TableMirror):
    pattern = "lauren-conversations-{}.db"
    table = "conversations"
    writes_copies_back = True
    columns = {"conversation_id": "TEXT PRIMARY KEY", "snapshot_json": "TEXT", "updated_at": "TEXT"}  # noqa: RUF012

    def items(self) -> Mapping[Any, Any]:
        return self.store._histories  # type: ignore[no-any-return]

    def stored_form(self, key: Any, snapshot: Any) -> Row:
        if not isinstance(key, str):
            raise TypeError(f"the conversation's id {key!r} is not text")
        return conversation_row(snapshot.get("messages", []), snapshot.get("summary"), self.known.get(key))

    def put(self, key: Any, old: Row | None, new: Row | None) -> None:
        if new is None:
            self.store._histories.pop(key, None)
            return
        snapshot = self.store._histories.setdefault(key, {})
        # A message may hold bytes or objects, of which the row has only a text.
        own = {as_json(json.loads(as_json(message))): message for message in snapshot.get("messages", [])}
        messages, snapshot["summary"] = _parsed(new)
        snapshot["messages"] = [own.pop(text) if text in own else json.loads(text) for text in messages]

    def with_edit(self, written: Row, before: Row | None, after: Row | None) -> Row | None:
        """A run loads its conversation at the start, and saves all of it at the end."""
        (own, own_summary), (old, old_summary), (new, new_summary) = map(_parsed, (written, before, after))
        messages = list(map(json.loads, merging.with_edit(own, old, new)))
        return conversation_row(messages, new_summary if own_summary == old_summary else own_summary, written)


class FactsMirror(TableMirror):
    pattern = "lauren-facts-{}.db"
    table = "user_memory_facts"
    columns = {  # noqa: RUF012
        "memory_id": "TEXT PRIMARY KEY",
        **dict.fromkeys(("user_id", "content", "topics_json"), "TEXT"),
        "confidence": "REAL",
        **dict.fromkeys(("created_at", "last_seen_at", "source_conversation_id"), "TEXT"),
    }
    fact_class: ClassVar[Any]

    def items(self) -> Mapping[Any, Any]:
        return self.store._facts  # type: ignore[no-any-return]

    def stored_form(self, key: Any, fact: Any) -> Row:
        if not isinstance(key, str):
            raise TypeError(f"the fact's id {key!r} is not text")
        source = fact.source_conversation_id
        return (
            as_text(fact.user_id),
            as_text(fact.content),
            as_json(fact.topics),
            fact.confidence if fact.confidence == fact.confidence else None,  # SQLite has no NaN
            fact.created_at.astimezone(timezone.utc).isoformat(),
            fact.last_seen_at.astimezone(timezone.utc).isoformat(),
            None if source is None else as_text(source),
        )

    def put(self, key: Any, old: Row | None, new: Row | None) -> None:
        """The agent may hold the fact itself, so it is changed in place."""
        facts = self.store._facts
        if new is None:
            facts.pop(key, None)
            return
        if key not in facts:
            facts[key], old = self.fact_class(key, "", ""), None
        for name, value in self.changed_columns(old, new).items():
            if name == "topics_json":
                name, value = "topics", json.loads(value)
            elif name.endswith("_at"):
                moment = datetime.fromisoformat(value)
                value = moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)
            object.__setattr__(facts[key], name, value)


def hook_conversations(module: ModuleType) -> None:
    store = module.InMemoryConversationStore
    follow(store, ConversationsMirror)
    keep_in_step(store, "save", writes=lambda call: [call.conversation_id])
    keep_in_step(store, "delete", "clear", writes=adds_or_removes)
    keep_in_step(store, "load", reads=lambda call, _: [call.conversation_id])
    keep_in_step(store, "list_conversations", "__len__", "__contains__")
    record(store, "load", _loaded)


def hook_facts(module: ModuleType) -> None:
    store, FactsMirror.fact_class = module.InMemoryUserMemoryStore, module.MemoryFact
    follow(store, FactsMirror)
    keep_in_step(store, "add", writes=lambda call: [call.fact.memory_id])
    keep_in_step(store, "update", writes=lambda call: [call.memory_id])
    keep_in_step(store, "delete", "clear", writes=adds_or_removes)
    keep_in_step(store, "get", "search", "list", "__len__")
    _record_facts(store)
    module.MemoryFact.__setattr__ = _set_and_show


def _set_and_show(fact: Any, name: str, value: Any) -> None:
    """The store hands out its own facts, so `reinforce`, or any assignment, changes memory without a call to it."""
    key = fact.__dict__.get("memory_id")
    for mirror in followers(FactsMirror):
        if isinstance(key, str) and (store := mirror.store) is not None and store._facts.get(key) is fact:
            mirror.step(lambda: object.__setattr__(fact, name, value), lambda: [key])
    object.__setattr__(fact, name, value)


def hook_databases(module: ModuleType) -> None:
    opens_with(
        module.SQLiteStoreBackend, "ensure_schema", lambda own: TELL.opened(own.config.database_path, "lauren-ai")
    )
    record(module.SQLiteConversationStore, "load", _loaded)
    _record_facts(module.SQLiteUserMemoryStore)
    record(module.SQLiteVectorStore, "search", _documents)


def _location(store: Any) -> str | None:
    if follower := follower_of(store):
        return follower.location if follower.is_hooked else None
    config = store._backend.config
    return None if config.uri or config.database_path == ":memory:" else spelled(config.database_path)


def _loaded(call: Call, snapshot: Any) -> Retrieval | None:
    if (location := _location(call.self)) is None:
        return None
    messages = snapshot.get("messages", []) if isinstance(snapshot, dict) else snapshot
    excerpts = [each.get("content", "") if isinstance(each, dict) else each for each in messages[-5:]]
    found = [Found(call.conversation_id)] if messages else []
    return Retrieval(location, f"conversation {call.conversation_id}", found, len(messages), excerpts)


def _record_facts(store: type) -> None:
    def describe(call: Call, query: str, facts: Sequence[Any]) -> Retrieval | None:
        if (location := _location(call.self)) is None:
            return None
        found = Found(f"facts:{call.user_id}", keys=[fact.memory_id for fact in facts])
        return Retrieval(location, query, [found], len(facts), [fact.content for fact in facts[:5]])

    record(store, "get", lambda call, fact: describe(call, call.memory_id, [fact] if fact else []))
    record(store, "search", lambda call, facts: describe(call, call.query, facts))
    record(store, "list", lambda call, facts: describe(call, call.topic or f"all of {call.user_id}", facts))


def _documents(call: Call, results: Sequence[Any]) -> Retrieval | None:
    if (location := _location(call.self)) is None:
        return None
    found = Found(f"documents:{call.self._table_name()}", keys=[result.id for result in results])
    return Retrieval(location, call.query, [found], len(results), [result.content for result in results[:5]])
