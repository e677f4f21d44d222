"""Named snapshots: bundles in our own folder, to compare with today and to restore from."""

from __future__ import annotations

import hashlib
import shutil
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from memdesk.features.archive.archive import export_path
from memdesk.features.archive.bundling import bundle, scratch
from memdesk.features.feature import Feature
from memdesk.features.mappings import format_for_copy
from memdesk.formats.format import Format
from memdesk.formats.media import FileMedium
from memdesk.frameworks.all import registry
from memdesk.hook.run_folder import is_over
from memdesk.model.changes import Step
from memdesk.model.errors import InvalidEditError, NotFoundError, StoreError, StoreMissingError
from memdesk.model.pairing import pair_up
from memdesk.model.progress import Progress
from memdesk.model.records import Record
from memdesk.model.review import Repair
from memdesk.model.snapshots import Snapshot
from memdesk.model.stores import short_name
from memdesk.model.times import parse_time
from memdesk.model.values import shown
from memdesk.storage.bundles import manifest_of, unpack, written_whole
from memdesk.storage.files.settled import read_settled
from memdesk.workspace.locations import PathOrUrl
from memdesk.workspace.planning import new_plan
from memdesk.workspace.plans import Plan, PlanLine
from memdesk.workspace.workspace import Workspace
from memdesk.writing.apply_edits import inverse
from memdesk.writing.transaction import bytes_step


class SnapshotsFeature(Feature):
    """A snapshot is named by its name or its id."""

    def all(self) -> list[Snapshot]:
        """Newest first."""
        found = []
        for path in snapshot_paths(self._workspace):
            with suppress(FileNotFoundError):  # deleted just now
                found.append(_described(path))
        return found

    def take(self, name: str) -> Snapshot:
        name = name.strip()
        if not name:
            raise InvalidEditError("give the snapshot a name")
        if any(other.name == name for other in self.all()):
            raise InvalidEditError(f"there is already a snapshot “{name}”; give this one a name that no other has")
        stores = self._workspace.catalog.stores()
        unreadable = [s for s in stores if s.problem and not isinstance(registry.named(s.format).medium, FileMedium)]
        (folder := self._workspace.home / "snapshots").mkdir(mode=0o700, exist_ok=True)
        target = folder / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.zip"
        readable = [store for store in stores if store not in unreadable]
        bundle(self._workspace, readable, target, {"name": name}, None, self._report)
        left_out = [f"{s.location} {s.problem}, and is not in it" for s in stores if s in unreadable or s.missing]
        return replace(_described(target), left_out=tuple(left_out))

    def compare(self, name: str, *, whole: bool = False) -> Plan:
        """Plan bringing the stores back to a snapshot. With `whole`, a file comes back byte for byte."""
        snapshot = self._named(name)
        lines: list[PlanLine] = []
        with scratch(self._workspace) as folder:
            files = unpack(self._path(snapshot), Path(folder))["files"]
            over = [entry["store"] for entry in files if is_over(entry["store"], self._workspace.home)]
            for done, entry in enumerate(each for each in files if each["store"] not in over):
                self._report(Progress("Comparing", done, len(files)))
                store_format = registry.named(format_for_copy(self._workspace, entry["store"], entry["format"]))
                lines += _differences(entry["store"], store_format, Path(folder, entry["path"]), whole)
        title = f"Restore from the snapshot “{snapshot.name}”"
        notes = [f"{len(over):,} of its stores are of runs that have ended, and are left out"] if over else []
        return replace(new_plan(title, lines, summary=title), notes=tuple(notes))

    def save_as(self, name: str, target: PathOrUrl) -> str:
        """Copy it out as a bundle, and return that file's path."""
        source, path = self._path(self._named(name)), export_path(self._workspace, target)
        with written_whole(path) as temporary:
            shutil.copyfile(source, temporary)
        return str(path)

    def delete(self, name: str) -> Snapshot:
        snapshot = self._named(name)
        self._path(snapshot).unlink()
        return snapshot

    def _named(self, name: str) -> Snapshot:
        found = next((each for each in self.all() if name in (each.id, each.name)), None)
        if found is None:
            raise NotFoundError(f"there is no snapshot “{name}”")
        return found

    def _path(self, snapshot: Snapshot) -> Path:
        return snapshot_path(self._workspace, snapshot.id)


def snapshot_path(workspace: Workspace, identifier: str) -> Path:
    return workspace.home / "snapshots" / f"{identifier}.zip"


def snapshot_paths(workspace: Workspace) -> list[Path]:
    return sorted((workspace.home / "snapshots").glob("*.zip"), reverse=True)


def _described(path: Path) -> Snapshot:
    """One that cannot be read is listed too, so that the user can ask why, and delete it."""
    saved = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    try:
        manifest = manifest_of(path)
    except StoreError:
        return Snapshot(path.stem, f"{path.name} (cannot be read)", saved, 0)
    # A bundle that the user put into the folder has no name.
    name = shown(manifest.get("name") or path.name)
    return Snapshot(path.stem, name, parse_time(manifest.get("time")) or saved, len(manifest["files"]))


def _differences(store: str, store_format: Format[Any], copy: Path, whole: bool) -> list[PlanLine]:
    if store_format.read_only:
        return [] if Path(store).exists() else [_unusable(store, store_format.name, StoreMissingError(store))]
    is_file = isinstance(store_format.medium, FileMedium)
    if whole and is_file:
        return _as_a_whole(store, store_format.name, copy)
    try:
        return _by_record(store, store_format, copy)
    except StoreError as error:
        return _as_a_whole(store, store_format.name, copy) if is_file else [_unusable(store, store_format.name, error)]


def _unusable(store: str, format_name: str, error: StoreError) -> PlanLine:
    advice = f"It {error.cause}. To get it back, save the snapshot as a bundle and restore that into a folder"
    return PlanLine(bytes_step(Repair(store, format_name, None, b""), b""), advice, is_impossible=True)


def _as_a_whole(store: str, format_name: str, copy: Path) -> list[PlanLine]:
    now = read_settled(Path(store), 1, grows=True).data if Path(store).exists() else None
    repair = Repair(store, format_name, None if now is None else hashlib.sha256(now).hexdigest(), copy.read_bytes())
    remark = f"The whole file, {'which has gone' if now is None else 'as it was'}"
    return [] if now == repair.data else [PlanLine(bytes_step(repair, now or b""), remark, repair, ticked=True)]


def records_in_copy(store: str, store_format: Format[Any], copy: Path) -> list[Record]:
    reader = registry.copy_reader(store_format.name)
    with reader.connect(str(copy), write=False) as backing:
        backing.location = store  # so that its records have the ids of the original's
        return [replace(record, format=store_format.name) for record in reader.parse(backing).records()]


def _by_record(store: str, store_format: Format[Any], copy: Path) -> list[PlanLine]:
    then = {record.id: record for record in records_in_copy(store, store_format, copy)}
    with store_format.open(store) as document:
        now = {record.id: record for record in document.records()}
    steps = pair_up([now[key] for key in now if key not in then], [then[key] for key in then if key not in now])[0]
    steps += [Step(now[key], then[key]) for key in then if key in now and now[key].content != then[key].content]
    since = {"added": "Deleted since", "deleted": "Added since", "edited": "Changed since"}
    return [
        PlanLine(step, f"{since[step.action]} · {short_name(store)}", inverse([step.reversed()])[0], ticked=True)
        for step in steps
    ]
