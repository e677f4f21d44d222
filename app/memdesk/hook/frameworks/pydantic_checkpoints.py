"""pydantic-deep's checkpoints."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from types import ModuleType
from typing import Any, ClassVar
from urllib.parse import quote, unquote

from ..calls import Call
from ..folder_mirror import FolderMirror
from ..follower import follow, follower_of, opens_with
from ..recording import TELL, record
from ..reports import Found, Retrieval, spelled
from ..stepping import adds_or_removes, keep_in_step


def _file_name(identifier: str) -> str:
    return quote(identifier, safe="").replace(".", "%2E") + ".json"


class CheckpointsMirror(FolderMirror):
    """Its keys are the checkpoints' ids."""

    pattern = "checkpoints-{}"
    suffix = ".json"
    # The framework's own store for files, whose way of saving and loading is borrowed.
    file_store: ClassVar[Any]

    def path_of(self, key: str) -> str:
        return super().path_of(_file_name(key))

    def key_of(self, path: str) -> str:
        return unquote(super().key_of(path).removesuffix(self.suffix))

    def items(self) -> Mapping[Any, Any]:
        return self.store._checkpoints  # type: ignore[no-any-return]

    def stored_form(self, key: Any, checkpoint: Any) -> bytes:
        # The metadata of a checkpoint in RAM need not be JSON.
        metadata = json.loads(json.dumps(checkpoint.metadata, default=str, skipkeys=True))
        return bytes(self.file_store._serialize(None, type(checkpoint)(**{**vars(checkpoint), "metadata": metadata})))

    def put(self, key: Any, old: bytes | None, new: bytes | None) -> None:
        checkpoints = self.store._checkpoints
        if new is None:
            checkpoints.pop(key, None)
            return
        edited = self.file_store._deserialize(None, new)
        if old is None or key not in checkpoints:
            checkpoints[key] = edited
            return
        before, after = json.loads(old), json.loads(new)
        for name in vars(edited):
            if before.get(name) != after.get(name):
                setattr(checkpoints[key], name, getattr(edited, name))


def hook_checkpoints(module: ModuleType) -> None:
    def saved(call: Call) -> Iterable[str]:
        return [call.checkpoint.id]

    in_ram, CheckpointsMirror.file_store = module.InMemoryCheckpointStore, module.FileCheckpointStore
    follow(in_ram, CheckpointsMirror)
    keep_in_step(in_ram, "save", writes=saved)
    keep_in_step(in_ram, "remove", "remove_oldest", "clear", writes=adds_or_removes)
    keep_in_step(in_ram, "get", "get_by_label", "list_all", "count")
    opens_with(module.FileCheckpointStore, "__init__", lambda store: TELL.opened(store._dir))
    for store in (in_ram, module.FileCheckpointStore):
        record(store, "get", lambda call, found: _retrieval(call.self, call.checkpoint_id, found))
        record(store, "get_by_label", lambda call, found: _retrieval(call.self, call.label, found))


def _retrieval(store: Any, query: str, checkpoint: Any) -> Retrieval | None:
    mirror = follower_of(store)
    if mirror and not mirror.is_hooked:
        return None
    if checkpoint is None:
        return Retrieval(mirror.location if mirror else spelled(store._dir), query, [], 0, [])
    is_mirrored = isinstance(mirror, FolderMirror)
    path = mirror.path_of(checkpoint.id) if is_mirrored else spelled(store._path_for(checkpoint.id))  # type: ignore[union-attr]
    name = checkpoint.label or checkpoint.id
    return Retrieval(path, query, [Found(name)], len(checkpoint.messages), [f"Checkpoint {name}"])
