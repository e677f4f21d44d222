"""A server's database that holds several stores. Its URL is the source, and the first store; the others are found."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from memdesk.formats.databases import ServerFormat
from memdesk.frameworks.all import registry
from memdesk.model.errors import MemdeskError, StoreError


def _formats_like(server: ServerFormat[Any]) -> list[ServerFormat[Any]]:
    return [each for each in registry.servers() if each.schemes == server.schemes]


def format_at(location: str, server: ServerFormat[Any], preferred: Sequence[str | None]) -> str:
    """The format for a source: a preferred one that fits, or the first that has memory there, or the server's."""
    alike = {each.name: each for each in _formats_like(server)}
    if named := server.address_of(location).options.get("format"):
        if named not in alike:
            raise MemdeskError(f"the format of such a server is one of: {', '.join(alike)}")
        return named
    if chosen := next((name for name in preferred if name in alike), None):
        return chosen
    for name, each in alike.items():
        with suppress(StoreError):
            if each.stores_at(location):
                return name
    return server.name


def stores_beside(location: str, format_name: str) -> dict[str, str]:
    """The other stores in a source's database, each with its format. A URL that names a format means only that one."""
    server, found = registry.named(format_name), dict[str, str]()
    if not isinstance(server, ServerFormat) or "format" in server.address_of(location).options:
        return found
    for each in _formats_like(server):
        with suppress(StoreError):  # the source's own store says what is wrong with the server
            found |= dict.fromkeys(each.stores_at(location), each.name)
    found.pop(server.full_location(location), None)
    return found
