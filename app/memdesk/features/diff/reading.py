"""The records of one side, a store at a time: from the index, from a snapshot, or wound back through the history."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memdesk.features.archive.bundling import scratch
from memdesk.features.mappings import format_for_copy
from memdesk.features.snapshots import records_in_copy, snapshot_path
from memdesk.frameworks.all import registry
from memdesk.index.lookup import records_of_store, stores_dated_after
from memdesk.model.changes import Step
from memdesk.model.diff import Side
from memdesk.model.errors import StoreError
from memdesk.model.records import Part, Record
from memdesk.model.stores import lies_in, short_name
from memdesk.storage.bundles import unpack
from memdesk.workspace.workspace import Workspace
from memdesk.writing.transaction import BYTES

_NO_RECORDS = (Part.WHOLE, Part.STRUCTURE, Part.READING)


class Present:
    def __init__(self, workspace: Workspace, side: Side) -> None:
        self._workspace, self._side = workspace, side
        self._now = {
            store.location: store for store in workspace.catalog.stores() if lies_in(store.location, side.place)
        }
        self._notes: list[str] = []
        self.dated_later: set[str] = set()  # the ids of those that are left out only because of their own times

    def stores(self) -> set[str]:
        return set(self._now)

    def is_as_now(self, store: str) -> bool:
        """True only where that is known without reading it."""
        return True

    def records(self, store: str) -> list[Record] | None:
        """None if they cannot be known."""
        found = self._read(store)
        return found and [record for record in found if self._side.user in (None, record.user)]

    def _read(self, store: str) -> list[Record] | None:
        known = self._now.get(store)
        if known is None or known.missing:
            return []
        if known.problem:
            self._notes.append(f"{short_name(store)} {known.problem}, so its last good content stands for it")
        return records_of_store(self._workspace.index, store)

    def notes(self) -> list[str]:
        return self._notes


class InSnapshot(Present):
    def __init__(self, workspace: Workspace, side: Side, folder: Path) -> None:
        super().__init__(workspace, side)
        entries = unpack(snapshot_path(workspace, side.snapshot or ""), folder)["files"]
        self._copies = {
            e["store"]: (format_for_copy(workspace, e["store"], e["format"]), folder / e["path"])
            for e in entries
            if lies_in(e["store"], side.place)
        }
        if lacking := sorted(self._now.keys() - self._copies.keys()):
            more = f" and {len(lacking) - 1:,} more stores" if lacking[1:] else ""
            self._notes.append(
                f"the snapshot has no copy of {short_name(lacking[0])}{more}, so they count as empty in it"
            )

    def stores(self) -> set[str]:
        return set(self._copies)

    def is_as_now(self, store: str) -> bool:
        return False

    def _read(self, store: str) -> list[Record] | None:
        if store not in self._copies:
            return []
        format_name, copy = self._copies[store]
        try:
            return records_in_copy(store, registry.named(format_name), copy)
        except StoreError as error:
            self._notes.append(f"the snapshot's copy of {short_name(store)} {error.cause}, and is left out")
            return None


class AtMoment(Present):
    def __init__(self, workspace: Workspace, side: Side) -> None:
        super().__init__(workspace, side)
        assert side.moment
        self._moment = side.moment
        sources = [source.location for source in workspace.sources.all()]
        self._later_steps = defaultdict[str, list[Step]](list)  # the latest first
        for revision in workspace.revisions.since(side.moment.timestamp()):
            store = revision.step.record.store
            if store in self._now or (lies_in(store, side.place) and any(lies_in(store, each) for each in sources)):
                self._later_steps[store].append(revision.step)
        self._with_later_records = stores_dated_after(workspace.index, side.moment.timestamp())

    def stores(self) -> set[str]:
        return {*self._now, *self._later_steps}

    def is_as_now(self, store: str) -> bool:
        return store not in self._later_steps and store not in self._with_later_records

    def _read(self, store: str) -> list[Record] | None:
        steps = self._later_steps.get(store, [])
        if any(step.record.collection == BYTES for step in steps):
            self._notes.append(f"{short_name(store)} has since been replaced byte for byte, which is not wound back")
        records = _before(super()._read(store) or [], steps)
        self.dated_later |= {record.id for record in records if record.known_time and record.known_time > self._moment}
        return [record for record in records if record.id not in self.dated_later]

    def notes(self) -> list[str]:
        note = "What was changed or removed before Memdesk first read a store is not known"
        if self.dated_later:
            note = f"a guessed row goes by its record's own time, which may be that of an update. {note}"
        return [*self._notes, note]


def _before(records: list[Record], later_steps: list[Step]) -> list[Record]:
    """The records as they were before these steps, of which the latest comes first."""
    by_id, renumbered = {record.id: record for record in records}, Counter[str]()
    for step in later_steps:
        if step.record.part in _NO_RECORDS or step.record.collection == BYTES:
            continue
        if step.after and by_id.pop(step.after.id, None) is None:  # it got another id when a twin came or went
            renumbered[step.after.content] += 1
        if step.before:
            by_id[step.before.id] = step.before
    if not renumbered:
        return list(by_id.values())
    for record in list(by_id.values()):
        if renumbered[record.content] > 0:
            renumbered[record.content] -= 1
            del by_id[record.id]
    return list(by_id.values())


@contextmanager
def reader_for(workspace: Workspace, side: Side) -> Iterator[Present]:
    if side.snapshot is None:
        yield AtMoment(workspace, side) if side.moment else Present(workspace, side)
        return
    with scratch(workspace) as folder:
        yield InSnapshot(workspace, side, Path(folder))
