"""pydantic-deep's notebooks: those in a workspace in RAM are mirrored, and what is read of any is recorded."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from types import ModuleType, SimpleNamespace
from typing import Any, ClassVar

from .. import merging
from ..calls import Call
from ..folder_mirror import FolderMirror
from ..follower import follow, follower_of
from ..recording import TELL, observe, record
from ..reports import Found, Retrieval, spelled, start_of
from ..run_folder import write_private
from ..stepping import adds_or_removes, keep_in_step

_MAIN = "MEMORY.md"
# By this file Memdesk knows a folder of notebooks under any name.
_RECEIPTS = ".memory-operations.json"

# The folders of a workspace that hold notebooks.
_roots = {".deep/memory/"}
# The store and the scope of the notebook that this task is about to give to the model.
_resolved: ContextVar[tuple[Any, str] | None] = ContextVar("memdesk_notebook", default=None)


def _key(path: str) -> str:
    return posixpath.normpath(posixpath.join("/", path)).lstrip("/")


def _is_note(key: str) -> bool:
    is_plain_name = not (posixpath.basename(key).startswith(".") or "\\" in key or ":" in key)
    return key.endswith(".md") and key.startswith(tuple(_roots)) and is_plain_name


class NotebooksMirror(FolderMirror):
    pattern = "workspace-{}"
    suffix = ".md"
    # The unhooked methods of the workspace.
    original: ClassVar[Any]

    def __init__(self, store: Any) -> None:
        super().__init__(store)
        self._notes: dict[str, None] = {}
        self._files_seen = -1

    def items(self) -> Mapping[Any, Any]:
        """A workspace holds other files too, so it is gone through only when their number changes."""
        files = self.store.files
        if len(files) != self._files_seen:
            self._notes, self._files_seen = dict.fromkeys(filter(_is_note, (path[1:] for path in files))), len(files)
        return self._notes

    def stored_form(self, key: Any, _value: Any) -> bytes:
        return bytes(self.original.read_bytes(self.store, key))

    def put(self, key: Any, old: bytes | None, new: bytes | None) -> None:
        if new is None:
            self.store.files.pop("/" + key, None)
        else:
            self.original.write_bytes(self.store, key, new)
        self._files_seen = -1

    def with_edit(self, written: bytes, before: bytes | None, after: bytes | None) -> bytes | None:
        own, old, new = ((data or b"").splitlines(keepends=True) for data in (written, before, after))
        return b"".join(merging.with_edit(own, old, new))

    def save(self, changes: Mapping[Any, bytes | None]) -> None:
        for root in _roots - {".deep/memory/"}:
            if any(key.startswith(root) for key in changes):
                self.make_folder(folder := self.path_of(root.rstrip("/")).rstrip(os.sep))
                with suppress(FileExistsError):
                    write_private(os.path.join(folder, _RECEIPTS), b"[]")
        super().save(changes)


def hook_workspace(module: ModuleType) -> None:
    def written(call: Call) -> Iterable[str]:
        return [_key(call.path)]

    state = module.StateBackend
    NotebooksMirror.original = SimpleNamespace(read_bytes=state.read_bytes, write_bytes=state.write_bytes)
    follow(state, NotebooksMirror)
    keep_in_step(state, "write_bytes", writes=written)
    keep_in_step(state, "remove", writes=adds_or_removes)
    keep_in_step(state, "read_bytes", reads=lambda call, _: written(call))
    keep_in_step(state, "is_file", "exists", "list_dir")


def hook_store(module: ModuleType) -> None:
    def add_root(call: Call, _result: Any) -> None:
        key = _key(call.self.directory)
        _roots.add(key + "/" if key else "")

    def searched(call: Call, result: Any) -> Retrieval | None:
        first = result.matches[0].path if result.matches else call.prefix + _MAIN
        if (location := _location(call.self, first)) is None:
            return None
        found = [
            Found(
                posixpath.basename(match.path), lines=match.snippet.splitlines(), store=_location(call.self, match.path)
            )
            for match in result.matches
        ]
        return Retrieval(location, call.query, found, len(found), [match.snippet for match in result.matches])

    store = module.FileMemoryStore
    observe(store, "__init__", add_root)
    observe(store, "write", lambda call, _: _location(call.self, call.path))
    record(store, "search", searched)


def hook_snapshots(module: ModuleType) -> None:
    def given(_call: Call, snapshot: tuple[str, bool] | None) -> Retrieval | None:
        store, scope = _resolved.get() or (None, "")
        is_empty = snapshot is None or snapshot[1]
        return _read(store, f"{scope}/{_MAIN}", "", "" if is_empty else snapshot[0])  # type: ignore[index]

    observe(module.Memory, "resolve_scope", lambda _, resolved: _resolved.set(resolved))
    record(module.Memory, "_render_snapshot", given, called="Memory snapshot")


def hook_tools(module: ModuleType) -> None:
    def given(call: Call, text: str) -> Retrieval | None:
        store, scope = call.self._resolve_scope(call.ctx)
        return _read(store, f"{scope}/{module.normalize_filename(call.file)}", call.file, text)

    record(module.MemoryToolset, "read_memory", given)


def _read(store: Any, path: str, query: str, text: str) -> Retrieval | None:
    if (location := _location(store, path)) is None:
        return None
    lines = [start_of(line) for line in text.splitlines() if line.strip() and not line.startswith("#")]
    return Retrieval(location, query, [Found(posixpath.basename(path), lines=lines)], len(lines), lines[-5:])


def _location(store: Any, path: str) -> str | None:
    """Where Memdesk shows a note. A folder of notebooks on disk is added on the way."""
    if not hasattr(store, "_workspace"):
        return None
    backend = store._workspace()
    while hasattr(backend, "_backend"):
        backend = backend._backend
    if backend.ref and backend.ref.provider == "local":
        root = os.path.join(backend.ref.id, store.directory)
        TELL.opened(root)
        return spelled(os.path.join(root, path))
    document = backend._store.get(backend.ref.id) if backend.ref and backend.ref.provider == "state" else None
    mirror = None if document is None else follower_of(document)
    if isinstance(mirror, NotebooksMirror) and mirror.is_hooked:
        return mirror.path_of(_key(posixpath.join(store.directory, path)))
    return None
