"""The string keys under one prefix of a Redis server, as a store. No server setting is read or changed."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from memdesk.model.errors import InvalidEditError, StoreError
from memdesk.model.values import printable
from memdesk.storage.backing import Backing, Cell, Keep, Patch, StoreMovedError
from memdesk.storage.databases.redis_connection import BATCH, pattern_for

# WATCH takes the server quadratic time, in which it answers no agent: 3 s for 20,000 keys.
_MOST_WATCHED = 1000
# Each key has three arguments: its old value, its new value and its lifetime. A value follows "=", or is "".
_COMPARE_AND_SET = """
for i, key in ipairs(KEYS) do
    local found = redis.call('GET', key)
    if (found and '=' .. found or '') ~= ARGV[3 * i - 2] then return 0 end
end
-- This SET changes nothing. With it and the deletions first, a command that is forbidden fails before any write.
redis.call('SET', KEYS[1], '', ARGV[1] == '' and 'XX' or 'NX')
for i, key in ipairs(KEYS) do
    if ARGV[3 * i - 1] == '' then redis.call('DEL', key) end
end
for i, key in ipairs(KEYS) do
    local new, lifetime = ARGV[3 * i - 1], ARGV[3 * i]
    if new ~= '' and lifetime ~= '' then
        redis.call('SET', key, string.sub(new, 2), 'PX', lifetime)
    elseif new ~= '' then
        redis.call('SET', key, string.sub(new, 2), 'KEEPTTL')
    end
end
return 1
"""


class Keyspace(Backing):
    """The keys under one prefix on a Redis server. Change `pairs` to stage a change."""

    def __init__(self, location: str, client: Any, prefix: str) -> None:
        self.location = location
        self._client = client
        self._prefix = prefix.encode()
        self._lifetimes: dict[str, int] = {}
        self._stored: dict[str, str] = {}
        self.skipped: list[str] = []
        names = sorted(set(self._client.scan_iter(match=pattern_for(prefix), count=BATCH)))
        for start in range(0, len(names), BATCH):
            batch = names[start : start + BATCH]
            for name, value in zip(batch, self._client.mget(batch), strict=True):
                self._take(name, value)
        self.pairs = dict(self._stored)

    def _take(self, name: bytes, value: bytes | None) -> None:
        shown = name.decode(errors="backslashreplace")
        if value is None:
            if (kind := self._client.type(name)) not in (b"none", b"string"):
                self.skipped.append(f"the key {shown} holds a {kind.decode()}, not a string, and was skipped")
            return
        try:
            self._stored[name[len(self._prefix) :].decode()] = value.decode()
        except UnicodeDecodeError:
            self.skipped.append(f"the key {shown} is not UTF-8 text and was skipped")

    def _name(self, key: str) -> bytes:
        return self._prefix + key.encode()

    def _changed(self) -> list[str]:
        return [key for key in {**self._stored, **self.pairs} if self._stored.get(key) != self.pairs.get(key)]

    def patch(self) -> Patch:
        """A deleted key's remaining lifetime is noted, so that undo does not make it permanent."""
        changed = self._changed()
        for text in (*changed, *(self.pairs.get(key, "") for key in changed)):
            if printable(text) != text:
                raise InvalidEditError(f"{self.location} holds UTF-8, which has no half characters (lone surrogates)")
        deleted = [key for key in changed if key not in self.pairs]
        with self._client.pipeline(transaction=False) as pipe:
            for key in deleted:
                pipe.pttl(self._name(key))
            self._lifetimes |= {key: ttl for key, ttl in zip(deleted, pipe.execute(), strict=True) if ttl > 0}
        return [Cell([key, self._lifetimes.get(key)], self._stored.get(key), self.pairs.get(key)) for key in changed]

    def precedes(self, patch: Patch) -> bool:
        return all(self._stored.get(key) == before for (key, _), before, _ in patch)

    def replay(self, patch: Patch) -> bool:
        # Also for keys that are about to be put back one by one, should the patch not fit.
        self._lifetimes |= {key: lifetime for (key, lifetime), _, _ in patch if lifetime}
        if not self.precedes(patch):
            return False
        for (key, _), _, after in patch:
            if after is None:
                del self.pairs[key]
            else:
                self.pairs[key] = after
        return True

    def commit(self, keep: Keep) -> list[str]:
        from redis import ResponseError

        changed = self._changed()
        if len(changed) > _MOST_WATCHED:
            with suppress(ResponseError):  # the server forbids scripts, or has a cause that the transaction will name
                self._commit_by_script(changed)
                return []
        self._commit_by_transaction(changed)
        return []

    def _commit_by_script(self, changed: list[str]) -> None:
        arguments: list[str | int] = []
        for key in changed:
            arguments += ["=" + side[key] if key in side else "" for side in (self._stored, self.pairs)]
            arguments.append("" if key in self._stored else self._lifetimes.get(key, ""))
        if not self._client.eval(_COMPARE_AND_SET, len(changed), *map(self._name, changed), *arguments):
            raise StoreMovedError

    def _commit_by_transaction(self, changed: list[str]) -> None:
        from redis import WatchError

        names = list(map(self._name, changed))
        with self._client.pipeline() as pipe:
            pipe.watch(*names)
            expected = [self._stored[key].encode() if key in self._stored else None for key in changed]
            if pipe.mget(names) != expected:
                raise StoreMovedError
            new = [key for key in changed if key not in self._stored]
            if new and pipe.exists(*map(self._name, new)):
                if taken := next((key for key in new if pipe.type(self._name(key)) not in (b"none", b"string")), None):
                    raise StoreError(self.location, f"already has the key “{taken}”, which is not a string")
                raise StoreMovedError
            pipe.multi()
            for key, name in zip(changed, names, strict=True):
                if key not in self.pairs:
                    pipe.delete(name)
                elif key in self._stored:
                    pipe.set(name, self.pairs[key], keepttl=True)
                else:
                    pipe.set(name, self.pairs[key], px=self._lifetimes.get(key))
            try:
                pipe.execute()
            except WatchError as error:
                raise StoreMovedError from error
