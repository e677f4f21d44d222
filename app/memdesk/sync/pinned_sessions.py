"""Keeping pinned sessions past the day on which their agent deletes them.

A spare copy follows each one's file. Once that has gone, the copy moves into a source of our own, with the tags.
"""

from __future__ import annotations

import json
import logging
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from memdesk.formats.format import Format
from memdesk.formats.loading import settings_in
from memdesk.frameworks.all import registry
from memdesk.history.sources import Sources
from memdesk.history.tags import Tags
from memdesk.index.catalog import Catalog
from memdesk.index.database import IndexDatabase
from memdesk.index.lookup import collections_by_id, records_by_id
from memdesk.model.errors import StoreError
from memdesk.model.records import PINNED, Shape, collection_id, digest, is_collection_id
from memdesk.model.stores import Source
from memdesk.model.values import Fields
from memdesk.storage.bundles import written_whole
from memdesk.storage.copies import Changer, change_file
from memdesk.storage.files.settled import read_settled
from memdesk.storage.files.sharing import open_shared
from memdesk.sync.indexer import stays_away
from memdesk.sync.moves import follow_move, ids_in

KEPT = "Kept sessions"
_SPARES = "pinned"
_ABOUT = "about.json"
# So many folders are copied with the name, because some formats are recognised by theirs.
_FOLDERS = 3
_OPENING, _COMPARED = 64, 4096

log = logging.getLogger(__name__)


class PinnedSessions:
    def __init__(self, home: Path, index: IndexDatabase, sources: Sources, tags: Tags) -> None:
        self._home, self._index, self._sources, self._tags = home.resolve(), index, sources, tags
        self._catalog = Catalog(index)

    def sweep(self) -> bool:
        """Bring the copies of pinned sessions up to date.

        Returns whether a session has just moved, so that there is more to index.
        """
        pins, spares = set(self._tags.holders(PINNED)), self._home / _SPARES
        if not (pins or spares.exists()):
            return False
        with suppress(Timeout), FileLock(self._home / "locks" / _SPARES, mode=0o600, timeout=5):
            for store, about in self._pinned_sessions(pins).items():
                if settings_in(path := spares / digest(store) / _ABOUT) != about:
                    spares.mkdir(mode=0o700, exist_ok=True)
                    path.parent.mkdir(exist_ok=True)
                    with written_whole(path) as temporary:
                        temporary.write_text(json.dumps(about), encoding="utf-8")
            return sum(self._update_copy(path.parent, pins) for path in sorted(spares.glob(f"*/{_ABOUT}"))) > 0
        return False

    def forget(self, holds: Callable[[Path], bool], change: Changer) -> list[Path]:
        """Take a text out of our copies. Returns those that still hold it, as their originals do."""
        for about in (self._home / _SPARES).glob(f"*/{_ABOUT}"):
            top = _top_of(Path(settings_in(about)["store"]))
            for path in filter(holds, [path for path in about.parent.rglob("*") if path != about]):
                origin = top / path.relative_to(about.parent)
                if origin.exists():
                    path.unlink()
                else:
                    self._change(path, change)
        self.sweep()
        for path in filter(holds, (self._home / KEPT).rglob("*")):
            self._change(path, change)
        return [path for name in (_SPARES, KEPT) for path in (self._home / name).rglob("*") if holds(path)]

    def _change(self, path: Path, change: Changer) -> None:
        """Change a copy. A line without an id of its own gets a new one, and its tags follow."""
        state = self._catalog.state(str(path))
        store_format = registry.get(state.format) if state else None
        before = ids_in(store_format, path, path) if store_format else []
        with suppress(StoreError):
            change_file(path, change)
        if store_format and len(after := ids_in(store_format, path, path)) == len(before):
            self._tags.move(list(zip(before, after, strict=True)))

    def _pinned_sessions(self, pins: set[str]) -> dict[str, Fields]:
        """The pinned sessions, by their store. A pinned message pins its session."""
        holders = {pin: pin for pin in pins if is_collection_id(pin)}
        holders |= {r.id: collection_id(r.store, r.collection) for r in records_by_id(self._index, list(pins)).values()}
        groups, found = collections_by_id(self._index, list(set(holders.values()))), dict[str, Fields]()
        for pin, holder in sorted(holders.items()):
            group = groups.get(holder)
            if not group or group.shape is not Shape.CONVERSATION or Path(group.store).is_relative_to(self._home):
                continue
            if group.format in registry and registry[group.format].comes_and_goes:
                about = found.setdefault(group.store, {"store": group.store, "format": group.format, "pins": []})
                about["pins"].append(pin)
        kept_along = {str(p) for store, about in found.items() for p in registry[about["format"]].companions(store)}
        return {store: about for store, about in found.items() if store not in kept_along}

    def _update_copy(self, folder: Path, pins: set[str]) -> bool:
        about = settings_in(folder / _ABOUT)
        if about.get("format") not in registry:
            return False
        origin, store_format = Path(about["store"]), registry[about["format"]]
        top = _top_of(origin)
        spare, is_indexed = folder / origin.relative_to(top), self._catalog.state(str(origin)) is not None
        try:
            if pins.isdisjoint(about["pins"]):
                shutil.rmtree(folder)
            elif origin.exists() and not (store_format.read_only and _is_another(origin, spare)):
                if is_indexed:
                    for path in (origin, *store_format.companions(str(origin))):
                        _follow(path, folder / path.relative_to(top))
            elif origin.parent.is_dir() or (not is_indexed and all(map(Path.exists, self._sources.around(origin)))):
                # Otherwise its disk may be unplugged.
                known = ids_in(store_format, spare, origin)
                if origin.exists() or not follow_move(self._tags, self._sources, store_format, origin, known):
                    return self._promote(folder, top, origin, store_format)
                shutil.rmtree(folder)
                return True
        except (OSError, StoreError):
            log.exception("Keeping %s failed", origin)
        return False

    def _promote(self, folder: Path, top: Path, origin: Path, store_format: Format[Any]) -> bool:
        spare = folder / origin.relative_to(top)
        if not spare.exists() or not (stays_away(str(origin)) or _is_another(origin, spare)):
            return False
        (kept := self._home / KEPT).mkdir(mode=0o700, exist_ok=True)
        target = kept / f"{folder.name}-{spare.stat().st_mtime_ns}"
        for path in (spare, *store_format.companions(str(spare))):
            if path.name.endswith(store_format.suffixes):
                old, new = (ids_in(store_format, path, root / path.relative_to(folder)) for root in (top, target))
                self._tags.copy(list(zip(old, new, strict=False)))
        self._sources.add(Source(str(kept)))
        folder.rename(target)
        self._tags.set(settings_in(target / _ABOUT)["pins"], PINNED, False)  # they are on the kept one now
        (target / _ABOUT).unlink()
        return True


def _top_of(origin: Path) -> Path:
    return origin.parents[min(_FOLDERS, len(origin.parents) - 1)]


def _is_another(origin: Path, spare: Path) -> bool:
    """Whether a transcript has been started anew under the same name, as by an agent that was still running."""
    with suppress(FileNotFoundError), open_shared(origin) as now, spare.open("rb") as earlier:
        return (
            not now.read(_OPENING).startswith(earlier.read(_OPENING))
            or origin.stat().st_size * 2 < spare.stat().st_size
        )
    return False


def _follow(origin: Path, copy: Path) -> None:
    """Bring a copy up to date. A transcript can be large, so if it has only grown, only the new end is copied."""
    with suppress(FileNotFoundError):
        now, had = origin.stat(), copy.stat() if copy.exists() else None
        if not now.st_size or (had and (had.st_size, had.st_mtime_ns) == (now.st_size, now.st_mtime_ns)):
            return
        copy.parent.mkdir(parents=True, exist_ok=True)
        if not (had and origin.suffix == ".jsonl" and had.st_size < now.st_size and _extend(origin, copy, had.st_size)):
            with written_whole(copy) as temporary:
                temporary.write_bytes(read_settled(origin, 0.25, grows=True).data)
        os.utime(copy, ns=(now.st_atime_ns, now.st_mtime_ns))


def _extend(origin: Path, copy: Path, size: int) -> bool:
    with open_shared(origin) as source, copy.open("r+b") as target:
        for file in (source, target):
            file.seek(max(0, size - _COMPARED))
        end = target.read()
        if source.read(len(end)) != end:
            return False
        shutil.copyfileobj(source, target)
    return True
