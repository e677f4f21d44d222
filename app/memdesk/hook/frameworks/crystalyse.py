"""Crystalyse's files: the discovery cache, the profiles, the notes and the insights."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from types import ModuleType
from typing import Any

from ..calls import Call
from ..follower import follow, follower_of, opens_with
from ..fresh_file import FreshFile
from ..recording import TELL, observe, record, record_nothing_within
from ..reports import Found, Retrieval, spelled, start_of
from ..stepping import adds_or_removes, keep_in_step

_DISCOVERIES, _PROFILES = "discoveries", "profiles"
_HEADING = re.compile(r"#.*|\*\*[^*]*:\*\*|---")


def _opened(path: Any, format_name: str) -> None:
    """Crystalyse's folder is added whole, unless it is one that holds much else."""
    folder = os.path.dirname(spelled(path))
    if any(os.path.realpath(place).startswith(folder) for place in (os.curdir, os.path.expanduser("~"))):
        TELL.opened(path, format_name)
    else:
        TELL.opened(folder)


class FreshCache(FreshFile):
    collection = _DISCOVERIES

    def path(self) -> Any:
        return self.store.cache_file

    def tell_opened(self) -> None:
        _opened(self.path(), "crystalyse-discoveries")

    def use(self, content: dict[str, Any]) -> None:
        self.store.cache_data = content


class FreshProfiles(FreshFile):
    collection = _PROFILES

    def __init__(self, store: Any) -> None:
        super().__init__(store)
        self._saved: set[str] = set()

    def path(self) -> Any:
        return self.store.memory_dir / "user_profiles.json"

    def tell_opened(self) -> None:
        _opened(self.path(), "crystalyse-profiles")

    def use(self, content: dict[str, Any]) -> None:
        """A profile that was made and never saved stays."""
        for user in self._saved - content.keys():
            self.store.profiles.pop(user, None)
        self.store._load_profiles()
        self._saved = set(content)

    def write_out(self, keys: Iterable[Any]) -> None:
        if self.is_edited():  # by the store itself, which saves every profile
            self._saved = set(self.store.profiles)
        super().write_out(keys)


def looked_up(store: str, query: str, entries: Mapping[str, Any], *, is_cache_lookup: bool = True) -> Retrieval:
    """`entries` are the discoveries that were returned, by their keys."""
    excerpts = [f"{key}: {_properties(entry)}" for key, entry in list(entries.items())[:5]]
    return Retrieval(store, query, [Found(_DISCOVERIES, keys=list(entries))], len(entries), excerpts, is_cache_lookup)


def _properties(entry: Any) -> object:
    return entry.get("properties", entry) if isinstance(entry, dict) else entry


def hook_cache(module: ModuleType) -> None:
    def several(call: Call, entries: list[Any]) -> Retrieval:
        store, query = spelled(call.self.cache_file), getattr(call, "query", None)
        return looked_up(store, query or "", _by_key(call.self.cache_data, entries), is_cache_lookup=query is not None)

    cache = module.DiscoveryCache
    hook_saving_and_lookup(cache)
    keep_in_step(cache, "clear_cache", "import_cache", writes=adds_or_removes)
    keep_in_step(cache, "search_similar", "get_recent_discoveries", "get_statistics", "export_cache")
    record(cache, "search_similar", several)
    record(cache, "get_recent_discoveries", several)


def hook_saving_and_lookup(cache: type) -> None:
    def one(call: Call, entry: Any) -> Retrieval:
        return looked_up(spelled(call.self.cache_file), call.formula, {} if entry is None else {call.formula: entry})

    follow(cache, FreshCache)
    # Its constructor reads without the lock, and takes a file that is being written for an empty one.
    observe(cache, "__init__", lambda call, _: follower_of(call.self))
    keep_in_step(cache, "save_result", writes=lambda call: [call.formula])
    keep_in_step(cache, "get_cached_result")
    record(cache, "get_cached_result", one)


def _by_key(cache: Mapping[str, Any], entries: Sequence[Any]) -> dict[str, Any]:
    """An entry's formula is nearly always its key."""
    by_formula = {entry.get("formula"): entry for entry in entries}
    if len(by_formula) == len(entries) and all(cache.get(key) is entry for key, entry in by_formula.items()):
        return by_formula
    wanted = set(map(id, entries))
    return {key: entry for key, entry in cache.items() if id(entry) in wanted}


def hook_profiles(module: ModuleType) -> None:
    def describe(call: Call, result: Any) -> Retrieval:
        store = spelled(call.self.memory_dir / "user_profiles.json")
        return Retrieval(store, call.user_id, [Found(_PROFILES, keys=[call.user_id])], 1, [result])

    profiles = module.UserPreferenceMemory
    follow(profiles, FreshProfiles)
    observe(profiles, "__init__", lambda call, _: follower_of(call.self))
    keep_in_step(profiles, "learn_from_interaction", writes=lambda call: [call.user_id])
    keep_in_step(profiles, "_save_profiles", writes=adds_or_removes)
    keep_in_step(profiles, "get_or_create_profile")
    record(profiles, "get_personalized_strategy", describe)
    record(profiles, "get_domain_expertise", describe)


def _lines_of(path: Any, query: str, given: str | list[str], nothing: str = "") -> Retrieval:
    if not isinstance(given, list):
        given = [] if given == nothing else given.splitlines()
    lines = [start_of(line) for line in given if line.strip() and not _HEADING.fullmatch(line)]
    return Retrieval(spelled(path), query, [Found(os.path.basename(path), lines=lines)], len(lines), lines)


def hook_notes(module: ModuleType) -> None:
    def describe(call: Call, given: str | list[str]) -> Retrieval:
        return _lines_of(call.self.memory_file, getattr(call, "query", ""), given, "No user memory available.")

    notes = module.UserMemory
    opens_with(notes, "__init__", lambda own: _opened(own.memory_file, "crystalyse-notes"))
    record_nothing_within(notes, "_add_to_section")
    for name in ("search_memory", "get_context_summary", "read_memory"):
        record(notes, name, describe)
    for name in ("get_preferences", "get_research_interests", "get_recent_discoveries"):
        record(notes, name, describe)


def hook_insights(module: ModuleType) -> None:
    def describe(call: Call, given: str) -> Retrieval:
        return _lines_of(call.self.insights_file, "", given, "No recent research context available.")

    insights = module.CrossSessionContext
    record_nothing_within(insights, "generate_weekly_summary")
    for name in ("__init__", "generate_weekly_summary"):
        opens_with(insights, name, lambda own: _opened(own.insights_file, "crystalyse-insights"))
    record(insights, "get_context_summary", describe)


def hook_memory(module: ModuleType) -> None:
    record_nothing_within(module.CrystaLyseMemory, "get_memory_statistics")
