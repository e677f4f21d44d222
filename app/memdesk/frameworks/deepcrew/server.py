"""deepcrew's RedisMemoryProvider: a string for each entry, under a prefix."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from urllib.parse import quote

from memdesk.formats.databases import ServerFormat
from memdesk.formats.media import ServerMedium
from memdesk.frameworks.deepcrew.logs import unread_slots
from memdesk.frameworks.deepcrew.pairs import PairsDocument, PairsFormat
from memdesk.model.changes import Step
from memdesk.model.errors import MemdeskError
from memdesk.storage.backing import Patch
from memdesk.storage.databases.keyspace import PASSWORD_VARIABLE, Keyspace, accepts, open_keyspace
from memdesk.storage.databases.servers import Address, parse_address

_DEFAULT_PREFIX = "deepcrew:"


class _RedisMedium(ServerMedium):
    copy_format = "deepcrew-file"
    copy_name = ".deepcrew/memory.json"

    def copy_to(self, location: str, target: Path) -> None:
        with DeepcrewRedis().connect(location, write=False) as keyspace:
            target.write_text(json.dumps(keyspace.pairs, indent=2), encoding="utf-8")


class DeepcrewRedis(PairsFormat[Keyspace], ServerFormat[Keyspace]):
    name = "deepcrew-redis"
    schemes = ("redis", "rediss")
    default_port = 6379
    medium = _RedisMedium()
    password_variable = PASSWORD_VARIABLE
    example = f"redis://localhost:6379/0?prefix={_DEFAULT_PREFIX}"

    def location_at(self, address: Address) -> str:
        if not (address.path or "0").isdecimal() or address.options.keys() - {"prefix"}:
            raise MemdeskError(f"a Redis URL has a database number and at most a prefix, as in {self.example}")
        prefix = address.options.get("prefix", _DEFAULT_PREFIX)
        query = "" if prefix == _DEFAULT_PREFIX else f"?prefix={quote(prefix, safe=':/')}"
        return f"{address.account}/{int(address.path or 0)}{query}"

    def accepts(self, address: Address, password: str) -> bool | None:
        return accepts(address, password)

    def connect(self, location: str, *, write: bool) -> AbstractContextManager[Keyspace]:
        address = parse_address(location, self.default_port)
        return open_keyspace(location, address, address.options.get("prefix", _DEFAULT_PREFIX))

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
