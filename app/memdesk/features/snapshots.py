"""Named snapshots: bundles in our own folder, to compare with today and to restore from."""

from __future__ import annotations

import hashlib
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from memdesk.features.archive.exporting import bundle, scratch
from memdesk.formats.format import Format, Medium
from memdesk.frameworks.all import format_named
from memdesk.model.changes import Step
from memdesk.model.errors import InvalidEditError, NotFoundError, StoreError, StoreMissingError
from memdesk.model.pairing import pair_up
from memdesk.model.progress import Progress, Report
from memdesk.model.review import Choice, Repair, Snapshot
from memdesk.model.stores import short_name
from memdesk.model.times import parse_time
from memdesk.model.values import shown
from memdesk.storage.bundles import manifest_of, unpack
from memdesk.storage.files.settled import read_settled
from memdesk.workspace.workspace import Workspace
from memdesk.writing.apply_edits import inverse
from memdesk.writing.transaction import bytes_step


def paths(workspace: Workspace) -> list[Path]:
    return sorted((workspace.home / "snapshots").glob("*.zip"), reverse=True)


def listed(workspace: Workspace) -> list[Snapshot]:
    """Newest first."""
    found = []
    for path in paths(workspace):
        with suppress(FileNotFoundError):  # deleted just now
            found.append(_described(path))
    return found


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


def take(workspace: Workspace, name: str, report: Report) -> list[str]:
    """Returns why any store is not in it."""
    if not name.strip() or any(other.name == name.strip() for other in listed(workspace)):
        raise InvalidEditError("give the snapshot a name that no other has")
    stores = workspace.catalog.stores()
    unreadable = [s for s in stores if s.problem and format_named(s.format).medium is not Medium.FILE]
    (folder := workspace.home / "snapshots").mkdir(mode=0o700, exist_ok=True)
    target = folder / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.zip"
    bundle(workspace, [s for s in stores if s not in unreadable], target, {"name": name.strip()}, None, report)
    return [
        f"{store.location} {store.problem}, and is not in it"
        for store in stores
        if store in unreadable or store.missing
    ]


def path_of(workspace: Workspace, name: str) -> Path:
    found = next((each for each in listed(workspace) if name in (each.id, each.name)), None)
    if found is None:
        raise NotFoundError(f"there is no snapshot “{name}”")
    return workspace.home / "snapshots" / f"{found.id}.zip"


def differences(workspace: Workspace, name: str, whole: bool, report: Report) -> list[Choice]:
    """What would bring the stores back to a snapshot. With `whole`, a file comes back byte for byte."""
    choices: list[Choice] = []
    with scratch(workspace) as folder:
        files = unpack(path_of(workspace, name), Path(folder))["files"]
        for done, entry in enumerate(files):
            report(Progress("Comparing", done, len(files)))
            store, store_format, copy = entry["store"], format_named(entry["format"]), Path(folder, entry["path"])
            if store_format.read_only:
                gone = StoreMissingError(store)
                choices += [] if Path(store).exists() else [_unusable(store, store_format.name, gone)]
                continue
            is_file = store_format.medium is Medium.FILE
            try:
                by_record = None if whole and is_file else _by_record(store, store_format, copy)
            except StoreError as error:
                by_record = None if is_file else [_unusable(store, store_format.name, error)]
            choices += _as_a_whole(store, store_format.name, copy) if by_record is None else by_record
    return choices


def _unusable(store: str, format_name: str, error: StoreError) -> Choice:
    advice = f"It {error.cause}. To get it back, save the snapshot as a bundle and restore that into a folder"
    return Choice(short_name(store), advice, bytes_step(Repair(store, format_name, None, b""), b""), None, ticked=False)


def _as_a_whole(store: str, format_name: str, copy: Path) -> list[Choice]:
    now = read_settled(Path(store), 1, grows=True).data if Path(store).exists() else None
    repair = Repair(store, format_name, None if now is None else hashlib.sha256(now).hexdigest(), copy.read_bytes())
    remark = f"The whole file, {'which has gone' if now is None else 'as it was'}"
    return [] if now == repair.data else [Choice(short_name(store), remark, bytes_step(repair, now or b""), repair)]


def _by_record(store: str, store_format: Format[Any], copy: Path) -> list[Choice]:
    reader = format_named(store_format.copy_format)
    with reader.connect(str(copy), write=False) as backing:
        backing.location = store  # so that its records have the ids of the original's
        then = {r.id: replace(r, format=store_format.name) for r in reader.parse(backing).records()}
    with store_format.open(store) as document:
        now = {record.id: record for record in document.records()}
    steps = pair_up([now[key] for key in now if key not in then], [then[key] for key in then if key not in now])[0]
    steps += [Step(now[key], then[key]) for key in then if key in now and now[key].content != then[key].content]
    since = {"added": "Deleted since", "deleted": "Added since", "edited": "Changed since"}
    return [
        Choice(step.record.label, f"{since[step.action]} · {short_name(store)}", step, inverse([step.reversed()])[0])
        for step in steps
    ]
