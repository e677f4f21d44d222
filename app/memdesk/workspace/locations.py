"""The one spelling of a path or a server's URL."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any
from weakref import WeakSet

from memdesk.formats.databases import ServerFormat
from memdesk.frameworks.all import registry
from memdesk.history.sources import Sources
from memdesk.model.errors import MemdeskError
from memdesk.model.stores import is_url
from memdesk.model.values import printable
from memdesk.storage.databases import passwords
from memdesk.storage.databases.servers import Address
from memdesk.storage.files.names import ignores_case, inside, is_respelling, spelled_as_on_disk

PathOrUrl = str | os.PathLike[str]
# Other ways to write a server's address. Taken for a path, they would be repeated with their password.
_CONNECTION_STRING = re.compile(r"(?i)^\s*jdbc:|(?:^|[\s;,?&])(?:\w*password|pwd)\s*=|^\s*\w+\s*=\S*\s+\w+\s*=")
# The sources of every open workspace. Each keeps the capitals that it was added with, since ids are made from them.
OPEN_SOURCES: WeakSet[Sources] = WeakSet()


def location_of(place: PathOrUrl) -> str:
    """Folders are resolved. A file keeps its own name even if it is a link, since formats go by that name."""
    text = os.fspath(place)
    if not text or "\0" in text:
        raise MemdeskError("give the path of a folder or a file, or a server's URL")
    if is_url(text):
        server, address = server_at(text)
        if address.password:
            passwords.hold(address.account, address.password)
        if address.key_password:
            passwords.hold(address.key_account, address.key_password)
        return server.location_at(address)
    if _CONNECTION_STRING.search(text) and not os.path.lexists(text):
        examples = " or ".join(dict.fromkeys(each.example for each in registry.servers()))
        raise MemdeskError(f"that looks like a connection string; give a server as a URL, such as {examples}")
    path = Path(os.path.expanduser(text)).absolute()  # noqa: PTH111 - Path raises for an unknown user
    is_folder = os.path.isdir(path)  # noqa: PTH112
    location = os.path.realpath(path) if is_folder else str(inside(os.path.realpath(path.parent), path.name))
    if printable(location) != location:
        raise MemdeskError(f"the name {printable(location)} is not valid in this system's encoding; rename it")
    return _with_usual_capitals(Path(location)) if ignores_case(Path(location)) else location


def _with_usual_capitals(path: Path) -> str:
    """The capitals of the source that the path lies in, and for the rest of it those on the disk."""
    known = [Path(source.location) for sources in list(OPEN_SOURCES) for source in sources.all()]
    around = [source for source in known if is_respelling(source, Path(*path.parts[: len(source.parts)]))]
    # An earlier release may have added two spellings. Then each names itself.
    start = max(around, key=lambda s: (path.parts[: len(s.parts)] == s.parts, len(s.parts)), default=Path(path.anchor))
    return str(spelled_as_on_disk(path, start))


def server_at(url: str) -> tuple[ServerFormat[Any], Address]:
    # A driver's name, as in SQLAlchemy's postgresql+asyncpg://, says nothing about the server.
    scheme, rest = re.split(r"(?:\+\w+)?://", url.strip(), maxsplit=1)
    scheme = scheme.lower()
    server = next((each for each in registry.servers() if each.aliases.get(scheme, scheme) in each.schemes), None)
    if server is None:
        examples = " or ".join(each.example for each in registry.servers())
        raise MemdeskError(f"Memdesk reads no server at {scheme}://; a server's URL looks like {examples}")
    address = server.address_of(f"{server.aliases.get(scheme, scheme)}://{rest}")
    named = (each for each in registry.servers() if each.name == address.options.get("format"))
    return next((each for each in named if each.schemes == server.schemes), server), address
