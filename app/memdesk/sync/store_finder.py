"""Finding the stores of a source by their content. A later scan looks only at what has changed."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path

from memdesk.formats.format import Match
from memdesk.formats.imports import Imports, imported_by
from memdesk.formats.probe import Probe
from memdesk.frameworks import lookalikes
from memdesk.frameworks.all import registry
from memdesk.index.catalog import Catalog, Role, Seen
from memdesk.model.progress import Progress, Report
from memdesk.model.records import digest
from memdesk.model.skipped import Remedy, Skipped
from memdesk.model.stores import Source, original_of, short_name
from memdesk.model.values import printable
from memdesk.storage.files.births import folder_identity, is_another_folder
from memdesk.storage.files.sharing import is_folder
from memdesk.storage.files.swap import TEMPORARY_PREFIX
from memdesk.storage.files.versions import MISSING, UNSURE, database_version, file_version
from memdesk.sync.links import Links
from memdesk.sync.skipping import Skipping

_SKIPPED_FOLDERS = frozenset(
    (
        ".git",
        ".hg",
        ".svn",
        "node_modules",
        "__pycache__",
        "site-packages",
        ".tox",
        ".nox",
        ".mypy_cache",
        ".cache",
        ".Trash",
    )
)
_ENVIRONMENT_MARKS = frozenset(("pyvenv.cfg", "conda-meta"))
_TEMPORARY_PREFIXES = (TEMPORARY_PREFIX, "._", ".#")
_SIDECARS = ("-wal", "-shm", "-journal")
_DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3", ".db3")
_SQLITE_PAGE = 512
_CLOSED_FOLDER = "is a folder that you may not open, so any memory in it is not found"
_ENVIRONMENT = "has an agent's files, but is also a Python environment, which a scan does not enter"
# In what is noted of a folder, this stands between its identity and its version.
_IDENTITY_MARK = "@"


def noted_identity(catalog: Catalog, source: str, folder: Path) -> str:
    """The identity of the folder that the last scan saw at this path. Empty if unknown."""
    return _identity_in(catalog.seen(source, [str(folder)]).get(str(folder)))


def _identity_in(seen: Seen | None) -> str:
    return seen.version.rpartition(_IDENTITY_MARK)[0] if seen else ""


def is_transient(name: str) -> bool:
    return name.startswith(_TEMPORARY_PREFIXES + registry.temporary_prefixes()) or name.endswith(_SIDECARS)


class Scan:
    """One look at one source. Nothing is recorded unless it runs to its end."""

    def __init__(
        self, catalog: Catalog, source: Source, home: Path, report: Report, only: Collection[str] | None
    ) -> None:
        """`only` limits it to those folders and files, and to whatever is new in them."""
        self._only = only
        self._catalog = catalog
        self._source = source
        self._home = str(home.resolve())
        self._report = report
        self._suffixes = tuple({suffix for each in registry.values() for suffix in each.suffixes})
        self._endings = (*self._suffixes, *_DATABASE_SUFFIXES)
        # A file that no format wanted deserves another look once the formats differ.
        self._salt = digest(source.format or "", *registry)[:6]
        self._seen = catalog.seen(source.location, [source.location, *(only or ())])
        if only is None:
            self._seen |= catalog.seen(source.location)
        self._found: dict[str, Seen] = {}
        self._gone: dict[str, Seen] = {}
        self._stores: dict[str, str] = {}
        self._links = Links(catalog.scan_notes, source.location)
        self._skipping = Skipping(catalog.scan_notes, source.location)
        self._linked_files: list[str] = []
        self.has_dropped_store = False

    def run(self, before_noting: Callable[[Mapping[str, str]], None]) -> bool:
        """Scan the source. Returns whether it found a store or a folder that was not known.

        `before_noting` is given the formats of the new stores, before any process can index them.
        """
        root, only = self._source.location, self._only
        first = root not in self._seen
        if first and self._source.format and not Path(root).is_dir():
            self._note_store(root, self._source.format)
        elif first:
            self._walk(root)
        for count, (path, seen) in enumerate(list(self._seen.items())):
            if seen.role is not Role.STORE and (only is None or path in only):
                self._revisit(path, seen, insist=only is not None)
            if count % 2000 == 1999:
                self._tell()
        for path in self._linked_files:  # last, so that a file which is a store by its own name keeps that name
            self._examine(path)
        if only is None or self._stores:
            self._follow_imports()
        if self._stores and not first:
            before_noting(self._stores)
        self._links.save()
        self._skipping.save(self._gone)
        self._catalog.note_seen(root, self._found, self._gone, self._stores, first=first)
        new_folders = (
            path for path, seen in self._found.items() if seen.role is Role.FOLDER and path not in self._seen
        )
        return bool(self._stores) or any(new_folders)

    def _follow_imports(self) -> None:
        """A file is a store for as long as a store imports it."""
        root = self._source.location
        folder = Path(root) if is_folder(root) else Path(root).parent
        outside: dict[Path, Path] = {}
        for name, store_format in registry.items():
            if not isinstance(store_format, Imports):
                continue
            stores = {*self._catalog.locations_of(root, name), *(at for at, f in self._stores.items() if f == name)}
            own = {at for at in stores if at == root or store_format.detect(Probe(Path(at))) is not Match.NO}
            imported = set(map(str, imported_by(map(Path, own), store_format.imports_of, folder, outside)))
            self._note_imported(imported - stores - set(map(os.path.realpath, own if imported else ())), name)
            for path in filter(os.path.exists, stores - own - imported):  # a deleted one goes to the history instead
                self._gone[path], self.has_dropped_store = Seen(Role.STORE, ""), True
        self._skipping.note_imports(outside)

    def _note_imported(self, paths: Collection[str], format_name: str) -> None:
        known = self._catalog.seen(self._source.location, list(paths)) | self._found if paths else {}
        for path in paths:
            if printable(path) == path and (path not in known or known[path].role not in (Role.STORE, Role.TWIN)):
                found = registry.detect(Probe(Path(path)), at_least=Match.LIKELY)
                self._note_store(path, found.name if found else format_name)

    def _tell(self) -> None:
        self._report(Progress(f"Looking for memory in {short_name(self._source.location)}", len(self._found)))

    def _version(self, path: str, role: Role) -> str:
        is_database = role is Role.OTHER and not path.lower().endswith(self._suffixes)
        version = database_version(path) if is_database else file_version(path)
        return version if version == MISSING else version + self._salt

    def _revisit(self, path: str, seen: Seen, *, insist: bool) -> None:
        if seen.role is Role.TWIN:
            self._revisit_twin(path, seen)
            return
        version = self._version(path, seen.role)
        _, mark, noted = seen.version.rpartition(_IDENTITY_MARK)
        lacks_identity = seen.role is Role.FOLDER and not mark
        if version == MISSING:
            # A folder stays until a whole scan has had the chance to find where it went.
            if self._only is None or seen.role is not Role.FOLDER:
                self._gone[path] = seen
        elif insist or lacks_identity or version != noted or version == UNSURE + self._salt:
            (self._walk if seen.role is Role.FOLDER else self._examine)(path)

    def _revisit_twin(self, path: str, seen: Seen) -> None:
        """Once the two paths no longer lead to one store, this one is judged by itself."""
        store = seen.version
        is_there = os.path.exists(path)  # noqa: PTH110
        if is_there and os.path.realpath(path) == os.path.realpath(store) and self._catalog.state(store):
            return
        if not Path(store).is_relative_to(self._source.location):
            self._gone[store], self.has_dropped_store = Seen(Role.STORE, ""), True
        if is_there:
            self._examine_entry(path, is_link=os.path.islink(path))  # noqa: PTH114
        else:
            self._gone[path] = seen

    def _walk(self, top: str) -> None:
        folders = [top]
        while folders:
            folder = folders.pop()
            self._tell()
            version = self._version(folder, Role.FOLDER)
            if version == MISSING:
                continue
            self._note_folder(folder, version)
            try:
                with os.scandir(folder) as listing:
                    entries = sorted(listing, key=lambda entry: entry.name)
            except OSError as error:
                if isinstance(error, PermissionError):
                    self._skipping.note(folder, Skipped(folder, _CLOSED_FOLDER, Remedy.NONE))
                continue
            if folder != self._source.location and any(entry.name in _ENVIRONMENT_MARKS for entry in entries):
                is_project = lookalikes.shows_an_agent(entry.name for entry in entries)
                self._skipping.note(folder, Skipped(folder, _ENVIRONMENT, Remedy.ADD) if is_project else None)
                continue
            self._skipping.note(folder, self._misnamed_in(folder, entries))
            self._seen |= self._catalog.seen(self._source.location, [entry.path for entry in entries])
            for entry in entries:
                if entry.path in self._seen or entry.path in self._found or printable(entry.name) != entry.name:
                    continue
                try:
                    if entry.is_dir():
                        folders += [entry.path] if self._is_worth_entering(entry) else []
                    elif entry.is_file() and self._could_be_store(entry):
                        self._examine_entry(entry.path, is_link=entry.is_symlink())
                except OSError:
                    continue

    def _misnamed_in(self, folder: str, entries: Iterable[os.DirEntry[str]]) -> Skipped | None:
        """Such a name cannot be kept in the index, so its folder is listed for it."""
        names = sorted(
            entry.name
            for entry in entries
            if printable(entry.name) != entry.name
            and (
                os.path.isdir(entry.path)  # noqa: PTH112
                or entry.name.lower().endswith(self._endings)
                or lookalikes.is_worth_a_look(entry.path)
            )
        )
        reason = f"holds names that are not valid UTF-8; rename these to have them read: {', '.join(names[:5])}"
        return Skipped(folder, reason, Remedy.NONE) if names else None

    def _is_worth_entering(self, entry: os.DirEntry[str]) -> bool:
        if entry.name in _SKIPPED_FOLDERS or entry.path == self._home:
            return False
        if entry.is_symlink():
            if not self._links.leads_somewhere_new(entry.path):
                return False
            self._links.follow(entry.path)
        return True

    def _could_be_store(self, entry: os.DirEntry[str]) -> bool:
        name = entry.name.lower()
        if is_transient(name):
            return False
        if name.endswith(self._endings) or lookalikes.is_worth_a_look(entry.path):
            return True
        return entry.stat().st_size % _SQLITE_PAGE == 0

    def _examine_entry(self, path: str, *, is_link: bool) -> None:
        if is_link:
            self._linked_files.append(path)
        else:
            self._examine(path)

    def _examine(self, path: str) -> None:
        if original_of(Path(path).name):  # no agent reads it, so it is pointed out and not indexed
            self._note(path, Seen(Role.COPY, self._version(path, Role.COPY)))
            return
        version = self._version(path, Role.OTHER)
        probe = Probe(Path(path))
        named = self._source.format
        found = registry.detect(probe, at_least=Match.BY_FORMAT if named else Match.LIKELY, only=named)
        self._skipping.note(path, None if found else lookalikes.explained(probe, named))
        if found:
            self._note_store(path, found.name)
        else:
            self._note(path, Seen(Role.LOCKED, UNSURE) if probe.is_locked else Seen(Role.OTHER, version))

    def _note_folder(self, path: str, version: str) -> None:
        # A replaced folder keeps its note until a whole scan has had the chance to find where it went.
        if self._only is None or not is_another_folder(path, _identity_in(self._seen.get(path))):
            self._note(path, Seen(Role.FOLDER, folder_identity(path) + _IDENTITY_MARK + version))

    def _note_store(self, path: str, format_name: str) -> None:
        """A file that is already a store by another path stays one store, which this source then shares."""
        if os.path.islink(path):  # noqa: PTH114
            self._links.follow(path)
        others = self._links.other_paths(path) if path != self._source.location else []
        twin = next((other for other in others if other in self._stores or self._catalog.state(other)), None)
        if twin:
            self._note(path, Seen(Role.TWIN, twin))
            self._found[twin] = Seen(Role.STORE, "")
        else:
            self._found[path] = Seen(Role.STORE, "")
            self._stores[path] = format_name

    def _note(self, path: str, seen: Seen) -> None:
        if self._seen.get(path) != seen:
            self._found[path] = seen
