"""Taking a text out of the files in Memdesk's own folder: snapshots, pinned sessions, kept writes and logs."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memdesk.features.archive.bundling import reader_of, scratch
from memdesk.features.forgetting.searching import why_unsearched
from memdesk.features.forgetting.stores import mention
from memdesk.features.sessions import answers
from memdesk.features.snapshots import snapshot_paths
from memdesk.formats.media import DatabaseMedium
from memdesk.history.notices import DAMAGED_VALUES
from memdesk.model.errors import MemdeskError, StoreError
from memdesk.model.progress import Progress, Report
from memdesk.model.stores import is_url
from memdesk.model.values import Fields
from memdesk.storage.bundles import pack, unpack
from memdesk.storage.copies import change_file, database_values
from memdesk.storage.files.swap import TEMPORARY_PREFIX
from memdesk.storage.finding import TextFinder
from memdesk.workspace.log import log_path
from memdesk.workspace.plans import PlanLine
from memdesk.workspace.workspace import Workspace

# What in the folder is dealt with by other means: the history, the caches, the snapshots and the stores.
# The hook is Memdesk's own code.
_NOT_PLAIN_FILES = (
    "history.db",
    "index.db",
    "vectors-",
    "snapshots",
    "copies-",
    "sessions",
    "runs",
    "reports.db",
    "hook",
)


def places(workspace: Workspace, finder: TextFinder, report: Report) -> list[PlanLine]:
    found = []
    for path in _snapshots(workspace, report):
        try:
            with scratch(workspace) as folder:
                manifest = unpack(path, Path(folder))
                name = str(manifest.get("name", path.name))
                if finder.is_in(name) or _holders(Path(folder), manifest, finder):
                    found.append(mention(name, "A snapshot"))
        except MemdeskError as error:
            found.append(mention(path.name, f"A snapshot that could not be searched: {error}"))
    return found + [mention(path.name, f"{path} {cause}") for path, cause in _plain_holders(workspace, finder)]


def forget(workspace: Workspace, finder: TextFinder, report: Report) -> list[str]:
    """Take the text out of Memdesk's own files. Returns a sentence for each place where it stays."""
    home, left = workspace.home, []
    copies = workspace.pinned_sessions.forget(lambda path: _may_hold(path, finder), finder.replace_in_json)
    left += [f"{path}, a pinned session's copy, holds it for as long as the original does" for path in copies]
    for path in _snapshots(workspace, report):
        left += _forget_in_snapshot(workspace, path, finder)
    for path in (home / "kept").glob("*"):
        with suppress(OSError):  # `_plain_holders` reports the file
            _forget_in_kept(path, finder)
    # A log quotes clipped labels, and nothing depends on it.
    in_labels = TextFinder(finder.text, shortest_clip=4)
    for log in home.glob(f"{log_path(home).name}*"):
        if _may_hold(log, in_labels):
            with suppress(OSError):
                log.write_bytes(b"")
    # A model may have said it in other words, so all its answers go.
    shutil.rmtree(home / answers.FOLDER, ignore_errors=True)
    # What cancelled jobs have left behind.
    for folder in home.glob("copies-*"):
        shutil.rmtree(folder, ignore_errors=True)
    for temporary in home.glob(f"snapshots/{TEMPORARY_PREFIX}*"):
        with suppress(OSError):
            temporary.unlink()
    named = {path.resolve() for path in copies}
    return left + [f"{path} {why}" for path, why in _plain_holders(workspace, finder) if path.resolve() not in named]


def _may_hold(path: Path, finder: TextFinder) -> bool:
    try:
        return path.is_file() and finder.is_in_file(path)
    except (StoreError, OSError):
        return False  # `_plain_holders` reports the file


def _plain_holders(workspace: Workspace, finder: TextFinder) -> Iterator[tuple[Path, str]]:
    """Every other file in Memdesk's folder that holds the text or may hold it, with the reason."""
    for top in sorted(workspace.home.iterdir()):
        if top.name.startswith(_NOT_PLAIN_FILES):
            continue
        for path in filter(Path.is_file, [top, *sorted(top.rglob("*"))]):
            try:
                if path.suffix == DAMAGED_VALUES:
                    yield path, "is a damaged part of the history, which cannot be searched; delete it"
                elif finder.is_in(str(path.relative_to(workspace.home))):
                    yield path, "has it in its name"
                elif finder.is_in_file(path):
                    yield path, "holds it"
            except (StoreError, OSError) as error:
                yield path, f"could not be searched: {why_unsearched(error)}"


def _forget_in_kept(path: Path, finder: TextFinder) -> None:
    """A kept file may be half of a write, so it may end in the middle of the text."""
    data = path.read_bytes()
    if (shortened := finder.without_cut_end(data)) != data:
        path.write_bytes(shortened)
    if finder.is_in_bytes(shortened):
        with suppress(StoreError):
            change_file(path, finder.replace_in_json)
    if _may_hold(path, finder):
        path.unlink()
    elif finder.is_in(path.name):
        path.rename(path.with_name(finder.replace(path.name)))


def _snapshots(workspace: Workspace, report: Report) -> Iterator[Path]:
    paths = snapshot_paths(workspace)
    for done, path in enumerate(paths):
        report(Progress("Searching the snapshots", done, len(paths)))
        yield path


def _holders(folder: Path, manifest: Fields, finder: TextFinder) -> list[Fields]:
    """The entries whose file holds the text."""

    def holds(entry: Fields) -> bool:
        path = folder / entry["path"]
        is_database = isinstance(reader_of(entry).medium, DatabaseMedium)
        return finder.is_in_file(path) or (is_database and any(map(finder.is_in_bytes, database_values(path))))

    return list(filter(holds, manifest["files"]))


def _forget_in_snapshot(workspace: Workspace, path: Path, finder: TextFinder) -> list[str]:
    try:
        with scratch(workspace) as name:
            old = unpack(path, folder := Path(name))
            holders = _holders(folder, old, finder)
            for entry in holders:
                with suppress(StoreError):  # the others are still worth changing
                    reader_of(entry).medium.change_copy(folder / entry["path"], finder.replace_in_json)
            new = {**old, "files": [_renamed(folder, entry, finder) for entry in old["files"]]}
            if "name" in old:
                new["name"] = finder.replace_in_json(old["name"])
            if holders or new != old:
                pack(folder, new, path)
            stuck = _holders(folder, new, finder) if holders else []
            stuck += [entry for entry in new["files"] if finder.is_in(entry["store"]) or finder.is_in(entry["path"])]
    except (MemdeskError, OSError) as error:
        return [f"the snapshot {path} may still hold it ({error}); delete that snapshot"]
    names = ", ".join(dict.fromkeys(entry["path"] for entry in stuck))
    return [f"the snapshot {path} still holds it in or in the path of {names}; delete that snapshot"] if stuck else []


def _renamed(folder: Path, entry: Fields, finder: TextFinder) -> Fields:
    """The path of a store that still exists stays, or the snapshot could not be restored to it."""
    new = {**entry, "store": finder.replace(entry["store"]), "path": finder.replace(entry["path"])}
    if new == entry or is_url(entry["store"]) or os.path.lexists(entry["store"]):
        return entry
    if new["path"] != entry["path"]:
        if (folder / new["path"]).exists():
            return entry
        (folder / new["path"]).parent.mkdir(parents=True, exist_ok=True)
        (folder / entry["path"]).rename(folder / new["path"])
    return new
