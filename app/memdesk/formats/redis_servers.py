"""The base of the formats whose store is the keys under one prefix of a Redis database."""

from __future__ import annotations

from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, ClassVar

from memdesk.formats.databases import ServerFormat
from memdesk.formats.document import B
from memdesk.storage.databases import redis_connection
from memdesk.storage.databases.redis_connection import PASSWORD_VARIABLE
from memdesk.storage.databases.servers import SOCKET_SCHEME, Address


class RedisFormat(ServerFormat[B]):
    schemes = ("redis", "rediss", SOCKET_SCHEME)
    default_port = 6379
    password_variable = PASSWORD_VARIABLE
    # The framework's own, for a URL that names none.
    default_prefix: ClassVar[str]

    def address_of(self, url: str) -> Address:
        return redis_connection.settled(super().address_of(url))

    def location_at(self, address: Address) -> str:
        options = {name: value for name, value in address.options.items() if (name, value) != self._default}
        return redis_connection.location_at(replace(address, options=options))

    @property
    def _default(self) -> tuple[str, str]:
        return "prefix", self.default_prefix

    def accepts(self, address: Address, password: str) -> bool | None:
        return redis_connection.accepts(address, password)

    def prefix_of(self, location: str) -> str:
        return self.address_of(location).options.get("prefix", self.default_prefix)

    def client(self, location: str) -> AbstractContextManager[Any]:
        return redis_connection.connected(location, self.address_of(location), self.prefix_of(location))

    def location_beside(self, location: str, prefix: str) -> str:
        """The location of this format's store under a prefix, in the database that another store is in."""
        address = self.address_of(location)
        return self.location_at(replace(address, options={**address.options, "format": self.name, "prefix": prefix}))
