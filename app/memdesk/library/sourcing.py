"""Adding and forgetting sources."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from memdesk.formats.base import Match
from memdesk.formats.probe import Probe
from memdesk.formats.registry import all_formats, detect, format_named
from memdesk.index.lookup import collections_of, members
from memdesk.model.changes import Step
from memdesk.model.errors import MemdeskError, NotFoundError, StoreError
from memdesk.model.stores import Source
from memdesk.model.values import printable
from memdesk.storage.settled import require_file, unreadable
from memdesk.storage.versions import MISSING

if TYPE_CHECKING:
    from memdesk.library.workspace import Workspace

Place = str | os.PathLike[str]


def location_of(place: Place) -> str:
    """Folders are resolved. A file keeps its own name even if it is a link, since formats go by that name."""
    text = os.fspath(place)
    if not text or "\0" in text:
        raise MemdeskError("give the path of a folder or a file")
    path = Path(os.path.expanduser(text)).absolute()  # noqa: PTH111 - Path raises for an unknown user
    location = os.path.realpath(path) if os.path.isdir(path) else str(Path(os.path.realpath(path.parent), path.name))  # noqa: PTH112
    if printable(location) != location:
        raise MemdeskError(f"the name {printable(location)} is not valid in this system's encoding; rename it")
    return location


def add_source(workspace: Workspace, place: Place, format_name: str | None) -> Source:
    location = location_of(place)
    path = Path(location)
    if format_name:
        format_named(format_name)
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
    source = Source(location, format_name)
    workspace.sources.add(source)
    return source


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
        str(path), f"{cause}; if you know its format, name it (one of: {', '.join(all_formats())})"
    )


def remove_source(workspace: Workspace, place: Place) -> None:
    """Forget a source, or a store that has vanished from one. No file is touched."""
    location = location_of(place)
    if not workspace.sources.remove(location):
        _forget_vanished(workspace, location)
    workspace.refresher.drop_orphans()


def _forget_vanished(workspace: Workspace, location: str) -> None:
    store = workspace.catalog.state(location)
    if store is None:
        raise NotFoundError(f"{location} is not a source")
    if format_named(store.format).version(location) != MISSING:
        raise MemdeskError(f"{location} was found in a folder that you added; remove that folder instead")
    for collection in collections_of(workspace.index, location):
        workspace.revisions.note_outside([Step(record, None) for record in members(workspace.index, collection.id)], [])
    workspace.catalog.unsee(path=location)


def usual_places() -> list[tuple[str, str]]:
    """The frameworks' own folders that exist on this machine, each with its framework."""
    places = {place: each.framework for each in all_formats().values() for place in each.usual_places}
    return [(location_of(place), name) for place, name in places.items() if Path(place).expanduser().is_dir()]
