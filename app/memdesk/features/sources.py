"""Adding and forgetting sources."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memdesk.formats.format import Match, Medium
from memdesk.formats.media import ServerFormat
from memdesk.formats.probe import Probe
from memdesk.frameworks import all as registry
from memdesk.frameworks.all import all_formats, detect, format_named, server_formats
from memdesk.model.errors import MemdeskError, NotFoundError, StoreError
from memdesk.model.stores import Source, is_url
from memdesk.model.values import printable
from memdesk.storage.databases import passwords
from memdesk.storage.databases.servers import Address, parse_address
from memdesk.storage.files.settled import require_file, unreadable
from memdesk.views.pages import Added

if TYPE_CHECKING:
    from memdesk.workspace.workspace import Workspace

Place = str | os.PathLike[str]


def location_of(place: Place) -> str:
    """Folders are resolved. A file keeps its own name even if it is a link, since formats go by that name."""
    text = os.fspath(place)
    if not text or "\0" in text:
        raise MemdeskError("give the path of a folder or a file, or a server's URL")
    if is_url(text):
        server, address = _server_at(text)
        if address.password:
            passwords.hold(address.account, address.password)
        return server.location_at(address)
    path = Path(os.path.expanduser(text)).absolute()  # noqa: PTH111 - Path raises for an unknown user
    location = os.path.realpath(path) if os.path.isdir(path) else str(Path(os.path.realpath(path.parent), path.name))  # noqa: PTH112
    if printable(location) != location:
        raise MemdeskError(f"the name {printable(location)} is not valid in this system's encoding; rename it")
    return location


def _server_at(url: str) -> tuple[ServerFormat[Any], Address]:
    # A driver's name, as in SQLAlchemy's postgresql+asyncpg://, says nothing about the server.
    scheme, rest = re.split(r"(?:\+\w+)?://", url.strip(), maxsplit=1)
    scheme = scheme.lower()
    server = next((each for each in server_formats() if each.aliases.get(scheme, scheme) in each.schemes), None)
    if server is None:
        examples = " or ".join(each.example for each in server_formats())
        raise MemdeskError(f"Memdesk reads no server at {scheme}://; a server's URL looks like {examples}")
    return server, parse_address(f"{server.aliases.get(scheme, scheme)}://{rest}", server.default_port)


def add_source(workspace: Workspace, place: Place, format_name: str | None, password: str | None = None) -> Added:
    url = os.fspath(place)
    if not is_url(url):
        return Added(_add_path(workspace, location_of(place), format_name))
    server, address = _server_at(url)
    source, warning = Source(server.location_at(address), server.name), ""
    password = password or address.password
    needs_one = address.user and server.users_have_passwords
    if needs_one and not (password or any(passwords.candidates(address.account, server.password_variable))):
        raise MemdeskError(
            "that URL names a user but no password. A password alone goes after a colon: //:password@host"
        )
    proven = server.accepts(address, password) if password else None
    if proven is False:
        raise MemdeskError(f"{source.location} refused that password")
    if password:
        passwords.hold(address.account, password)
    if password and not passwords.remember(address.account, password, proven=bool(proven)):
        warning = (
            f"this system has no keyring, so the password of {source.location} is not kept. "
            f"Next time, give it in the environment variable {server.password_variable}"
        )
    workspace.sources.add(source)
    return Added(source.location, warning)


def _add_path(workspace: Workspace, location: str, format_name: str | None) -> str:
    path = Path(location)
    if format_name and isinstance(server := format_named(format_name), ServerFormat):
        raise MemdeskError(f"{format_name} is added by its URL, such as {server.example}")
    try:
        if path.is_dir():
            os.scandir(path).close()
        else:
            require_file(path)
            format_name = format_name or _format_of(path)
    except (FileNotFoundError, NotADirectoryError):
        raise NotFoundError(f"{location} does not exist") from None
    except OSError as error:
        raise unreadable(path, error) from error
    if path.is_dir() and any(s.location == location and s.format != format_name for s in workspace.sources.all()):
        workspace.catalog.unsee_source(location)  # its files are to be judged anew
    workspace.sources.add(Source(location, format_name))
    return location


def _format_of(path: Path) -> str:
    probe = Probe(path)
    if found := detect(probe, at_least=Match.POSSIBLE):
        return found.name
    if not os.access(path, os.R_OK):
        raise StoreError(str(path), "cannot be read: Permission denied")
    if probe.suffix == ".json" and probe.json is not None and probe.problem:
        raise probe.problem
    cause = "is empty" if not path.stat().st_size else "is in no format that Memdesk recognises"
    raise (probe.suffix in (".db", ".sqlite", ".sqlite3") and probe.problem) or StoreError(
        str(path), f"{cause}; if you know its format, name it (one of: {', '.join(name for name, _ in path_formats())})"
    )


def remove_source(workspace: Workspace, place: Place) -> str:
    """Forget a source, or a store that has vanished from one. No file is touched."""
    location = location_of(place)
    if not workspace.sources.remove(location):
        _forget_vanished(workspace, location)
    elif is_url(location):
        account = _server_at(location)[1].account
        if not any(other.location.startswith(account + "/") for other in workspace.sources.all()):
            passwords.forget(account)
    workspace.indexer.drop_orphans()
    return location


def _forget_vanished(workspace: Workspace, location: str) -> None:
    store = workspace.catalog.state(location)
    if store is None:
        raise NotFoundError(f"{location} is not a source")
    if is_url(location) or os.path.exists(location):  # noqa: PTH110
        raise MemdeskError(f"{location} was found in a folder that you added; remove that folder instead")
    workspace.indexer.retire(store)


def usual_places() -> list[tuple[str, str]]:
    """The agents' own folders and files that exist on this machine, each with its agent. None is looked into."""
    places = registry.usual_places()
    return [(location_of(place), name) for place, name in places.items() if os.path.exists(place)]  # noqa: PTH110


def path_formats() -> list[tuple[str, str]]:
    """The formats that a folder or a file can be added as, each with its framework."""
    return [
        (name, each.framework)
        for name, each in all_formats().items()
        if (each.templates or each.read_only) and each.medium is not Medium.SERVER
    ]
