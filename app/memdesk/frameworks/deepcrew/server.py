"""deepcrew's RedisMemoryProvider: a string for each entry, under a prefix."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from memdesk.formats.media import ServerMedium
from memdesk.formats.redis_servers import RedisFormat
from memdesk.frameworks.deepcrew.logs import unread_slots
from memdesk.frameworks.deepcrew.pairs import PairsDocument, PairsFormat
from memdesk.model.changes import Step
from memdesk.storage.backing import Patch
from memdesk.storage.databases.keyspace import Keyspace
from memdesk.storage.databases.redis_connection import BATCH, pattern_for


class _RedisMedium(ServerMedium):
    copy_format = "deepcrew-file"
    copy_name = ".deepcrew/memory.json"

    def copy_to(self, location: str, target: Path) -> None:
        with DeepcrewRedis().connect(location, write=False) as keyspace:
            target.write_text(json.dumps(keyspace.pairs, indent=2), encoding="utf-8")


class DeepcrewRedis(PairsFormat[Keyspace], RedisFormat[Keyspace]):
    name = "deepcrew-redis"
    medium = _RedisMedium()
    default_prefix = "deepcrew:"
    example = f"redis://localhost:6379/0?prefix={default_prefix}"

    @contextmanager
    def connect(self, location: str, *, write: bool) -> Iterator[Keyspace]:
        with self.client(location) as client:
            yield Keyspace(location, client, self.prefix_of(location))

    def stores_at(self, location: str) -> list[str]:
        """Any string can be an entry, so only the URL's prefix is tried. Another framework's counters do not count."""
        with self.client(location) as client:
            keys = client.scan_iter(match=pattern_for(self.prefix_of(location)), count=BATCH, _type="string")
            first = next((key for key in keys if not key.endswith(b":counter")), None)
            # SCAN also lists keys that this user may not read. EXISTS raises for those.
            return [self.full_location(location)] if first is not None and client.exists(first) else []

    def replay(self, backing: Keyspace, patch: Patch, steps: Sequence[Step]) -> bool:
        before = dict(backing.pairs)
        if backing.replay(patch) and unread_slots(backing.pairs) <= unread_slots(before):
            return True
        backing.pairs = before
        return False

    def parse(self, backing: Keyspace) -> PairsDocument[Keyspace]:
        document = PairsDocument(self, backing, backing.pairs)
        for warning in backing.skipped:
            document.warn(warning)
        return document
