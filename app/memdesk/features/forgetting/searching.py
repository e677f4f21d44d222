"""Searching the stores' own files for a text, where the index cannot see it: in keys, free pages and files beside."""

from __future__ import annotations

import os
from collections.abc import Container, Iterator
from functools import lru_cache
from pathlib import Path

from memdesk.features.archive.bundling import scratch
from memdesk.formats.media import DatabaseMedium
from memdesk.formats.remains import Remains
from memdesk.frameworks.all import registry
from memdesk.index.catalog import Role
from memdesk.model.errors import StoreError
from memdesk.model.stores import Store, is_url
from memdesk.storage.copies import compact, tables_holding
from memdesk.storage.files.swap import TEMPORARY_PREFIX
from memdesk.storage.finding import TextFinder
from memdesk.workspace.workspace import Workspace

_END_LETTERS = 16
# Most of a database's values are short, and come again in many rows: ids, types and names.
_SHORT_VALUE, _VALUES_REMEMBERED = 256, 10_000


class FileSearch:
    def __init__(self, workspace: Workspace, finder: TextFinder, changed: Container[str]) -> None:
        """`changed` has the stores from which Forget has taken the text, or has tried to."""
        self._workspace, self._finder, self._changed = workspace, finder, changed
        # A database's page can end inside the text, which leaves at least one of these whole.
        length = min(_END_LETTERS, (len(finder.text) + 1) // 2)
        self._ends = [TextFinder(finder.text[:length]), TextFinder(finder.text[-length:])]

    def causes(self, store: Store, *, clear: bool) -> list[str]:
        """Why the store holds the text or may hold it. Each reason completes a sentence after the store's name.

        With `clear`, a database's free pages are cleared first.
        """
        causes = ["has it in its path; rename it"] if self._finder.is_in(store.location) else []
        path = Path(store.location)
        if is_url(store.location):
            if store.problem:
                causes.append(f"could not be searched: it {store.problem}")
            if store.location in self._changed:
                causes.append("may keep it in the server's own dump or log")
            return causes
        if not path.exists():
            return causes if path.parent.is_dir() else [*causes, "could not be searched: its folder is not there"]
        try:
            if store.format in registry and isinstance(medium := registry.named(store.format).medium, DatabaseMedium):
                causes += self._causes_in_database(store, medium, clear)
            elif self._finder.is_in_file(path):
                why = store.read_only or store.problem or "is in a key or a name, or in another encoding"
                causes.append(f"still holds it: it {why}")
        except (StoreError, OSError) as error:
            causes.append(f"could not be searched: {why_unsearched(error)}")
        return causes

    def _causes_in_database(self, store: Store, medium: DatabaseMedium, clear: bool) -> list[str]:
        files = [Path(store.location + suffix) for suffix in ("", "-wal", "-journal")]

        def files_hold(*finders: TextFinder) -> bool:
            return any(finder.is_in_file(file) for file in files if file.exists() for finder in finders)

        if not (medium.packs_values or store.location in self._changed or files_hold(*self._ends)):
            return []
        failure = store.read_only
        if clear and not failure:
            try:
                compact(store.location)
            except StoreError as error:
                failure = error.cause
        with scratch(self._workspace) as folder:
            is_in = lru_cache(_VALUES_REMEMBERED)(self._finder.is_in_bytes)
            values = medium.values(store.location, Path(folder))
            if any(is_in(each) if len(each) < _SHORT_VALUE else self._finder.is_in_bytes(each) for each in values):
                tables = ", ".join(tables_holding(store.location, self._finder.is_in_bytes))
                why = failure or "is in a key, or in a row that Memdesk cannot change"
                return [f"still holds it: it {why}" + (f" (look in: {tables})" if tables else "")]
        if files_hold(self._finder) or (failure and store.location in self._changed):
            return ["still holds it in its free pages or its log" + (f": it {failure}" if failure else "")]
        return []

    def files_beside(self) -> Iterator[tuple[str, str]]:
        """Files that Memdesk knows of and never writes, such as a tool's saved output or a conflict copy."""
        catalog = self._workspace.catalog
        stores = {store.location: store.format for store in catalog.states() if store.format in registry}
        paths = {str(path) for store, name in stores.items() for path in registry.named(name).companions(store)}
        for store, name in stores.items():
            if isinstance(store_format := registry.named(name), Remains):
                paths |= {os.path.realpath(path) for path in store_format.files_with_copies(store)}
        for source in catalog.seen_sources():
            paths |= {path for path, seen in catalog.seen(source).items() if seen.role in (Role.COPY, Role.LOCKED)}
        for folder in {Path(os.path.realpath(store)).parent for store in stores if not is_url(store)}:
            paths |= set(map(str, folder.glob(f"{TEMPORARY_PREFIX}*")))  # a copy that could not be cleared away
        for path in sorted(path for path in paths if path.removesuffix("-wal") not in stores):
            try:
                if Path(path).is_file() and self._finder.is_in_file(Path(path)):
                    yield path, "still holds it: it is no store, so Memdesk does not change it"
            except (StoreError, OSError) as error:
                yield path, f"could not be searched: {why_unsearched(error)}"


def why_unsearched(error: StoreError | OSError) -> str:
    return f"it {error.cause}" if isinstance(error, StoreError) else str(error.strerror)
