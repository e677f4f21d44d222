"""deepcrew's providers, and the episodes and playbooks on them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextvars import ContextVar
from functools import wraps
from operator import attrgetter
from types import ModuleType
from typing import Any

from ..calls import Call
from ..follower import follow, follower_of
from ..fresh_file import FreshFile
from ..recording import TELL, observe, record, record_nothing_within
from ..reports import Found, Retrieval, start_of
from ..stepping import adds_or_removes, keep_in_step
from ..table_mirror import Row, TableMirror, as_text

_ENTRIES = "entries"
_LOG_KEY = re.compile(r"((?:episodic|procedural):.*):(\d+|__meta__)", re.DOTALL)
_BACKEND = attrgetter("_backend")

# The playbook that this task has loaded last: its tag, the list, and how many edits its store had taken by then.
_last_loaded: ContextVar[tuple[str, list[Any], int] | None] = ContextVar("memdesk_playbook", default=None)


class PairsMirror(TableMirror):
    pattern = "deepcrew-{}.db"
    table = "memory"
    columns = {"key": "TEXT PRIMARY KEY", "value": "TEXT"}  # noqa: RUF012

    def items(self) -> Mapping[Any, Any]:
        return self.store._store  # type: ignore[no-any-return]

    def stored_form(self, key: Any, value: Any) -> Row:
        if not isinstance(key, str):
            raise TypeError(f"the key {key!r} is not text")
        return (as_text(value),)

    def put(self, key: Any, old: Row | None, new: Row | None) -> None:
        if new is None:
            self.store._store.pop(key, None)
        else:
            self.store._store[key] = new[0]


class FreshPairs(FreshFile):
    collection = _ENTRIES

    def path(self) -> Any:
        return self.store._path

    def tell_opened(self) -> None:
        TELL.opened(self.path(), "deepcrew-file")

    def use(self, content: dict[str, Any]) -> None:
        self.store._data, self.store._loaded = content, True


def hook_ram(module: ModuleType) -> None:
    follow(module.InMemoryProvider, PairsMirror)
    _hook_provider(module.InMemoryProvider)


def hook_file(module: ModuleType) -> None:
    follow(module.FileMemoryProvider, FreshPairs)
    _hook_provider(module.FileMemoryProvider)


def _hook_provider(provider: type) -> None:
    keep_in_step(provider, "store", writes=lambda call: [call.key])
    keep_in_step(provider, "clear", writes=adds_or_removes)
    keep_in_step(provider, "retrieve", "search")
    record(provider, "search", lambda call, pairs: _at(call.self) and searched(_at(call.self), call.query, pairs))
    record(provider, "retrieve", lambda call, value: _at(call.self) and retrieved(_at(call.self), call.key, value))


def _at(provider: Any) -> Any:
    """Where Memdesk shows the provider's memory, or None. Memdesk's own provider says so itself."""
    follower = follower_of(provider)
    if follower is None:
        return getattr(provider, "_memdesk_location", None)
    return follower.location if follower.is_hooked else None


def searched(store: str, query: str, pairs: Sequence[tuple[str, str]]) -> Retrieval:
    return Retrieval(store, query, list(_found_in(pairs)), len(pairs), [f"{key}: {value}" for key, value in pairs[:5]])


def retrieved(store: str, key: str, value: str | None) -> Retrieval | None:
    """Episodes and playbooks read all their keys to choose a few, so such a read says nothing."""
    if _LOG_KEY.fullmatch(key):
        return None
    return searched(store, key, [] if value is None else [(key, value)])


def _found_in(pairs: Iterable[tuple[str, str]]) -> Iterable[Found]:
    for key, value in pairs:
        slot = _LOG_KEY.fullmatch(key)
        try:
            fields = json.loads(value) if slot else None
        except ValueError:
            fields = None
        if not (slot and isinstance(fields, dict)):
            yield Found(_ENTRIES, keys=[key])
        elif slot[2].isdigit():
            text = fields.get("response", fields.get("content", ""))
            yield Found(slot[1], texts=[(start_of(fields.get("query", "")), start_of(text))])


def hook_episodes(module: ModuleType) -> None:
    def describe(call: Call, episodes: list[Any]) -> Retrieval | None:
        texts = [(start_of(episode.query), start_of(episode.response)) for episode in episodes]
        found, store = Found(f"episodic:{call.self._namespace}", texts=texts), _at(call.self._backend)
        excerpts = [f"{query} → {response}" for query, response in texts[:5]]
        return store and Retrieval(store, getattr(call, "query", ""), [found], len(texts), excerpts)

    # An episode takes two writes, and no edit may come between them.
    keep_in_step(module.EpisodicMemory, "record", "clear", writes=adds_or_removes, store_of=_BACKEND)
    record_nothing_within(module.EpisodicMemory, "record")
    record(module.EpisodicMemory, "load", describe)
    record(module.EpisodicMemory, "recall", describe)


def hook_playbooks(module: ModuleType) -> None:
    def describe(call: Call, entries: list[Any]) -> Retrieval | None:
        texts = [("", start_of(entry.content)) for entry in entries]
        found, store = Found(f"procedural:{call.task_tag}", texts=texts), _at(call.self._backend)
        return store and Retrieval(store, call.task_tag, [found], len(texts), [text for _, text in texts[:5]])

    playbooks = module.ProceduralMemory
    keep_in_step(playbooks, "curate", writes=adds_or_removes, store_of=_BACKEND)
    record_nothing_within(playbooks, "curate")
    record(playbooks, "load", describe)
    observe(playbooks, "load", lambda call, entries: _last_loaded.set((call.task_tag, entries, _edits(call.self))))
    _load_again_after_reflecting(playbooks)


def _edits(playbooks: Any) -> int:
    follower = follower_of(playbooks._backend)
    return follower.edits_taken if follower else 0


def _load_again_after_reflecting(playbooks: Any) -> None:
    """`curate` loads the playbook, asks a model, and then writes all that it loaded back."""
    reflect = playbooks._reflect_candidates

    @wraps(reflect)
    async def reflect_and_catch_up(self: Any, *arguments: Any, **keywords: Any) -> Any:
        loaded = _last_loaded.get()
        candidates = await reflect(self, *arguments, **keywords)
        if loaded and loaded[2] != _edits(self):
            tag, entries, _ = loaded
            entries[:] = await self.load(tag)
        return candidates

    playbooks._reflect_candidates = reflect_and_catch_up
