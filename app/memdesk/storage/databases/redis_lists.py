"""The lists on a Redis server whose keys have one start and one ending, as a store."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from memdesk.storage.backing import Backing, Cell, Keep, Patch, StoreMovedError
from memdesk.storage.databases.redis_connection import BATCH, pattern_for

_LISTS_AT_ONCE = 50


def as_text(data: bytes) -> str:
    """Bytes that are not UTF-8 are kept, and written back as they were."""
    return data.decode("utf-8", "surrogateescape")


def as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


class Lists(Backing):
    """A list is named by the middle of its key, and fetched at its first use. To Redis, an empty list is none."""

    def __init__(self, location: str, client: Any, start: str, ending: str) -> None:
        self.location = location
        self.client = client
        self.start, self._ending = start, ending
        self._stored: dict[str, list[str]] = {}
        self._staged: dict[str, list[str]] = {}

    def _key(self, name: str) -> bytes:
        return as_bytes(self.start + name + self._ending)

    def names(self) -> list[str]:
        match = pattern_for(self.start) + self._ending.encode()
        keys = map(as_text, set(self.client.scan_iter(match=match, count=BATCH, _type="list")))
        return sorted(key[len(self.start) : -len(self._ending)] for key in keys)

    def fetch(self, names: Sequence[str]) -> None:
        """Fetch many lists in few round trips."""
        for first in range(0, len(names), _LISTS_AT_ONCE):
            batch = [name for name in names[first : first + _LISTS_AT_ONCE] if name not in self._stored]
            with self.client.pipeline(transaction=False) as pipe:
                for name in batch:
                    pipe.lrange(self._key(name), 0, -1)
                self._stored |= {
                    name: list(map(as_text, each)) for name, each in zip(batch, pipe.execute(), strict=True)
                }

    def items(self, name: str) -> list[str]:
        self.fetch([name])
        return self._staged.get(name, self._stored[name])

    def stage(self, name: str, items: list[str]) -> None:
        self.fetch([name])
        self._staged[name] = items

    def _changes(self) -> Iterator[tuple[str, list[str], list[str]]]:
        return ((name, self._stored[name], new) for name, new in self._staged.items() if new != self._stored[name])

    def patch(self) -> Patch:
        return [Cell(*change) for change in self._changes()]

    def precedes(self, patch: Patch) -> bool:
        return all(self.items(name) == before for name, before, _ in patch)

    def replay(self, patch: Patch) -> bool:
        if not self.precedes(patch):
            return False
        self._staged |= {name: after for name, _, after in patch}
        return True

    def commit(self, keep: Keep) -> list[str]:
        from redis import WatchError

        changes = list(self._changes())
        with self.client.pipeline() as pipe:
            pipe.watch(*(self._key(name) for name, _, _ in changes))
            if any(list(map(as_text, pipe.lrange(self._key(name), 0, -1))) != old for name, old, _ in changes):
                raise StoreMovedError
            # A list that is made again lives as long as the key that it is named after.
            owners = [self._key(name) if old else as_bytes(self.start + name) for name, old, _ in changes]
            lifetimes = list(map(pipe.pttl, owners))
            pipe.multi()
            for (name, old, new), lifetime in zip(changes, lifetimes, strict=True):
                _queue(pipe, self._key(name), old, new, lifetime)
            try:
                pipe.execute()
            except WatchError as error:
                raise StoreMovedError from error
        return []


def _queue(pipe: Any, key: bytes, old: list[str], new: list[str], lifetime: int) -> None:
    if len(old) == len(new):
        for index in (index for index in range(len(new)) if old[index] != new[index]):
            pipe.lset(key, index, as_bytes(new[index]))
    elif old and new[: len(old)] == old:
        pipe.rpush(key, *map(as_bytes, new[len(old) :]))
    else:
        pipe.delete(key)
        if new:
            pipe.rpush(key, *map(as_bytes, new))
        if new and lifetime > 0:
            pipe.pexpire(key, lifetime)
