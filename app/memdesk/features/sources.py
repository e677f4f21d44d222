"""Adding and removing sources."""

from __future__ import annotations

import os
import shutil
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from memdesk.features.feature import Feature
from memdesk.features.server_sources import add_server, forget_passwords
from memdesk.formats.databases import ServerFormat
from memdesk.formats.format import Format, Match
from memdesk.formats.media import ServerMedium
from memdesk.formats.probe import Probe
from memdesk.frameworks.all import registry
from memdesk.model.errors import MemdeskError, NotFoundError
from memdesk.model.mappings import mapping_named
from memdesk.model.runs import Run
from memdesk.model.skipped import Skipped
from memdesk.model.stores import AddedSource, Source, Store, is_url
from memdesk.storage.files.settled import require_file, unreadable
from memdesk.workspace.locations import PathOrUrl, location_of
from memdesk.workspace.workspace import Workspace


class SourcesFeature(Feature):
    def add(self, place: PathOrUrl, format_name: str | None = None, password: str | None = None) -> AddedSource:
        """Returns at once. The watcher or the next refresh finds its stores."""
        if is_url(os.fspath(place)):
            added = add_server(self._workspace, os.fspath(place), format_name, password)
        else:
            added = AddedSource(_add_path(self._workspace, location_of(place), format_name))
        self._workspace.wake_watcher(resume=True)
        return added

    def remove(self, place: PathOrUrl) -> str:
        """Remove a source, or a store that has vanished from one, and return its location.

        No file is touched, but a run's memory lies in Memdesk's own folder, and is deleted.
        """
        workspace, location = self._workspace, location_of(place)
        if run := workspace.runs.at(location):
            _delete_run(workspace, run)
        elif not workspace.sources.remove(location):
            _remove_vanished_store(workspace, location)
        elif is_url(location):
            forget_passwords(workspace, location)
        workspace.drop_stores_without_source()
        workspace.wake_watcher()
        return location

    def all(self) -> list[Source]:
        return self._workspace.sources.all()

    def stores(self) -> list[Store]:
        return list(map(with_notice, self._workspace.catalog.stores()))

    def skipped(self) -> list[Skipped]:
        return self._workspace.catalog.scan_notes.skipped()

    def problems(self) -> list[str]:
        return self._workspace.troubles()

    def look_now(self, *, resume: bool = False) -> None:
        """Have the watcher look at every source. With `resume`, it also takes up cancelled indexing."""
        self._workspace.wake_watcher(resume=resume)

    def cancel_indexing(self) -> None:
        self._workspace.cancel_indexing()


def with_notice(store: Store) -> Store:
    notice = registry[store.format].notice_on(store.location) if store.format in registry else ""
    return replace(store, notice=notice) if notice else store


def cover(workspace: Workspace, folder: str) -> None:
    """Make the folder a source, unless it lies in one."""
    if not workspace.sources.cover(Path(folder)):
        workspace.sources.add(Source(folder))


def _add_path(workspace: Workspace, location: str, format_name: str | None) -> str:
    path = Path(location)
    if format_name and isinstance(server := registry.named(format_name), ServerFormat):
        raise MemdeskError(f"{format_name} is added by its URL, such as {server.example}")
    try:
        if path.is_dir() and mapping_named(format_name or ""):
            raise MemdeskError(f"a mapping is for one file, which {location} is not")
        if path.is_dir():
            os.scandir(path).close()
            location = _as_already_added(workspace, location)
        else:
            require_file(path)
            format_name = format_name or _format_of(workspace, path)
    except (FileNotFoundError, NotADirectoryError):
        raise NotFoundError(f"{location} does not exist") from None
    except OSError as error:
        raise unreadable(path, error) from error
    if path.is_dir() and any(s.location == location and s.format != format_name for s in workspace.sources.all()):
        workspace.catalog.unsee_source(location)  # its files are to be judged anew
    workspace.sources.add(Source(location, format_name))
    return location


def _as_already_added(workspace: Workspace, folder: str) -> str:
    """A second mount, or other capitals where the disk ignores them, is another path to one folder."""
    for source in workspace.sources.all():
        with suppress(OSError):
            if not is_url(source.location) and Path(folder).stat().st_ino and Path(folder).samefile(source.location):
                return source.location
    return folder


def _format_of(workspace: Workspace, path: Path) -> str:
    mapped = (s.format for s in workspace.sources.all() if s.location == str(path) and mapping_named(s.format or ""))
    if name := next(mapped, None):
        return name
    if found := registry.detect(Probe(path), at_least=Match.POSSIBLE):
        return found.name
    from memdesk.features.mappings import offer  # most commands need no mapping

    raise offer(workspace, str(path))


def _delete_run(workspace: Workspace, run: Run) -> None:
    if run.is_running:
        raise MemdeskError(f"{run.program} is still running. Its run can be removed once it has ended")
    try:
        shutil.rmtree(run.location)
    except OSError as error:
        raise MemdeskError(f"{run.location} cannot be deleted: {error.strerror}") from error
    workspace.sources.remove(run.location)


def _remove_vanished_store(workspace: Workspace, location: str) -> None:
    store = workspace.catalog.state(location)
    if store is None:
        raise NotFoundError(f"{location} is not a source")
    if is_url(location):
        raise MemdeskError(f"{location} was found on a server that you added; remove that server instead")
    if os.path.exists(location):  # noqa: PTH110
        raise MemdeskError(f"{location} was found in a folder that you added; remove that folder instead")
    workspace.drop_store(store)


def usual_places() -> list[tuple[str, str]]:
    """The agents' own folders and files that exist on this machine, each with its agent. None is looked into."""
    places = registry.usual_places()
    return [(location_of(place), name) for place, name in places.items() if os.path.exists(place)]  # noqa: PTH110


def path_formats() -> list[tuple[str, str]]:
    """The formats that a folder or a file can be added as, each with what the window calls it."""
    described = {
        name: _described(each)
        for name, each in registry.items()
        if (each.templates or each.read_only) and not isinstance(each.medium, ServerMedium)
    }
    counts = Counter(described.values())
    told_apart = [(name, text if counts[text] == 1 else f"{text}, {name}") for name, text in described.items()]
    return sorted(told_apart, key=lambda pair: pair[1].casefold())


def _described(store_format: Format[Any]) -> str:
    holds = ", ".join(dict.fromkeys(template.label.lower() for template in store_format.templates)) or "read-only"
    return f"{store_format.framework}: {holds} ({', '.join(store_format.suffixes) or 'SQLite'})"
