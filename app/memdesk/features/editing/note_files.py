"""The edits that make, rename or delete a note's file."""

from __future__ import annotations

from pathlib import Path

from memdesk.features.editing.collections import one_collection
from memdesk.formats.notes import NoteFiles
from memdesk.frameworks.all import registry
from memdesk.model.changes import Create, Delete, Edit, Restore
from memdesk.model.errors import InvalidEditError
from memdesk.model.records import Record
from memdesk.model.stores import is_url
from memdesk.storage.files.names import is_respelling, why_no_file_name, why_no_new_file
from memdesk.workspace.workspace import Workspace


def _whole(workspace: Workspace, store: str, collection: str | None) -> tuple[NoteFiles, Record]:
    """The note's format, and its whole text as one record."""
    store_format = registry.named(workspace.format_of(store))
    with store_format.open(store) as document:
        texts = {name: whole for name in document.standing_collections() if (whole := document.whole(name))}
    if not texts or not isinstance(store_format, NoteFiles):
        raise InvalidEditError(f"{store} is no note; only notes can be deleted or renamed as a whole")
    whole = texts[one_collection(list(texts), collection, store) or ""]
    if fault := store_format.why_fixed(whole):
        raise InvalidEditError(fault)
    return store_format, whole


def deleting_file(workspace: Workspace, store: str, collection: str | None) -> list[Edit]:
    _, whole = _whole(workspace, store, collection)
    return [Delete(whole)]


def renaming_file(workspace: Workspace, store: str, collection: str | None, name: str) -> list[Edit]:
    """The new one is made first, so that a crash between the two loses nothing."""
    store_format, whole = _whole(workspace, store, collection)
    renamed = store_format.renamed(whole, name)
    return [] if renamed.id == whole.id else [Restore(renamed), Delete(whole)]


def interim_name(workspace: Workspace, store: str, collection: str | None, name: str) -> str | None:
    """A name to go through, if only the capitals change and the disk takes both names for one file."""
    store_format, whole = _whole(workspace, store, collection)
    new = store_format.renamed(whole, name).store
    return f"{Path(new).stem}-renamed{Path(new).suffix}" if new != store and is_respelling(new, store) else None


def making_file(workspace: Workspace, location: str, text: str) -> Create | None:
    """None unless the path is free, lies in a source, and has a name that some format lets the user make."""
    path = Path(location)
    if not is_url(location) and (fault := why_no_new_file(path)):
        raise InvalidEditError(fault)
    if is_url(location) or path.exists() or not any(path.is_relative_to(s.location) for s in workspace.sources.all()):
        return None
    formats = {name: each for name, each in registry.items() if isinstance(each, NoteFiles)}
    willing = next((name for name, each in formats.items() if each.name_fault(path) is None), None)
    # Failing that, the format of its neighbours can say what is wrong with the name.
    beside = (store.format for store in workspace.catalog.states() if Path(store.location).parent == path.parent)
    offering = (name for name in beside if name in formats and formats[name].new_files([], [location]))
    name = willing or next(offering, None)
    return Create(store=location, format=name, text=text, is_file=True) if name else None


def in_folder(request: Create) -> Create:
    """A request that names a folder and a key, as one for the file itself."""
    name = (request.key or "").strip()
    path = Path(request.store, name if "." in name else f"{name}.md")
    if not name or ".." in path.parts or Path(name).is_absolute() or ("/" in name and not name.startswith(".")):
        raise InvalidEditError("give the file a name, without a folder")
    if fault := next(filter(None, map(why_no_file_name, name.split("/"))), None):
        raise InvalidEditError(fault)
    return Create(store=str(path), format=request.format, text=request.text, is_file=True)
