"""Recognising a folder that was renamed or moved within a source: by its identity, or else by its records."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from memdesk.frameworks.all import registry
from memdesk.history.moving import place_after_move
from memdesk.index.catalog import StoreState
from memdesk.index.database import IndexDatabase
from memdesk.index.moving import some_records
from memdesk.model.errors import MemdeskError
from memdesk.model.records import moved_to
from memdesk.storage.files.births import folder_identity, is_another_folder

_STORES_COMPARED, _RECORDS_COMPARED = 20, 200
_MOST_TRIES = 500
# The agent may have worked on since the move. Below this share, it is another project that looks alike.
_SHARE_STILL_THERE = 0.75
# Unrelated projects often share a note or two, such as "@AGENTS.md".
_FEWEST_ALIKE = 3


class FolderMove(NamedTuple):
    old: Path
    new: Path
    stores: list[StoreState]  # those that were in it, but for any whose file is no such store in the new place
    left_behind: frozenset[str]

    def new_place(self, path: str) -> str | None:
        return None if path in self.left_behind else place_after_move(self.old, self.new, path)


def moved_folders(
    index: IndexDatabase, known: Sequence[StoreState], found: Mapping[str, str], identity_of: Callable[[Path], str]
) -> Iterator[FolderMove]:
    """The folders of a source that have moved.

    `known` are the stores of one source, and `found` the formats of those that have just turned up in it.

    `identity_of` gives the identity that the folder at a path had at the last scan.
    """
    identity_then, identity_now = cache(identity_of), cache(folder_identity)

    @cache
    def has_gone(folder: Path) -> bool:
        return not folder.exists() or is_another_folder(folder, identity_then(folder))

    by_name = defaultdict[tuple[str, str], list[Path]](list)
    for location, format_name in found.items():
        by_name[Path(location).name, format_name].append(Path(location))
    gone = [store for store in known if has_gone(Path(store.location).parent)]
    settled: set[str] = set()
    tried: set[tuple[Path, Path]] = set()
    for store in gone:
        if store.location in settled or len(tried) > _MOST_TRIES:
            continue
        old_path = Path(store.location)
        places = [path for path in by_name[old_path.name, store.format] if str(path) not in settled]
        identity = identity_then(old_path.parent)
        if same := [path for path in places if identity and identity_now(path.parent) == identity]:
            moves = [_move(*_folders_of(old_path, same[0], has_gone), gone, found)]
        elif old_path.parent.exists():
            continue  # made anew, as by git or from a backup, so a folder with the same records is only a copy
        else:
            pairs = {_folders_of(old_path, path, has_gone) for path in places}
            # A whole tree that has moved holds many files of one name. The longest shared path tells them apart.
            outermost = min((len(old.parts) for old, _ in pairs), default=0)
            pairs = {pair for pair in pairs if len(pair[0].parts) == outermost} - tried
            tried |= pairs
            moves = [move for pair in pairs if _holds_its_records(index, move := _move(*pair, gone, found))]
        if len(moves) == 1:
            settled |= {
                place for each in moves[0].stores for place in (each.location, str(moves[0].new_place(each.location)))
            }
            yield moves[0]


def _folders_of(old: Path, new: Path, has_gone: Callable[[Path], bool]) -> tuple[Path, Path]:
    """The outermost folder that has gone and has a counterpart above the new file, and that counterpart."""
    old, new = old.parent, new.parent
    while old.name == new.name and has_gone(old.parent):
        old, new = old.parent, new.parent
    return old, new


def _move(old: Path, new: Path, gone: Sequence[StoreState], found: Mapping[str, str]) -> FolderMove:
    stores, left_behind = [], set()
    for store in gone:
        if place := place_after_move(old, new, store.location):
            if found.get(place) == store.format or not os.path.lexists(place):
                stores.append(store)
            else:
                left_behind.add(store.location)
    return FolderMove(old, new, stores, frozenset(left_behind))


def _holds_its_records(index: IndexDatabase, move: FolderMove) -> bool:
    """Whether most of the old records are in the new folder, and most of the new folder's records are old ones."""
    compared = alike = old_total = new_total = 0
    for store in move.stores[:_STORES_COMPARED]:
        place = str(move.new_place(store.location))
        records = [moved_to(record, place) for record in some_records(index, store, _RECORDS_COMPARED)]
        compared += len(records) or 1
        old_total += (size := index.rows("SELECT count(*) FROM records WHERE store = ?", store.number)[0][0]) or 1
        try:
            with registry.named(store.format).open(place) as document:
                # Counting can stop once there are far too many.
                new_total += sum(1 for _ in islice(document.records(), 2 * size + _RECORDS_COMPARED)) or 1
                if records:
                    pairs = zip(records, document.find(records), strict=True)
                    alike += sum(now is not None and now.content == then.content for then, now in pairs)
                else:
                    alike += next(iter(document.records()), None) is None
        except MemdeskError:
            continue
    if alike < _FEWEST_ALIKE:
        return False
    return alike / compared * old_total >= max(old_total, new_total) * _SHARE_STILL_THERE
