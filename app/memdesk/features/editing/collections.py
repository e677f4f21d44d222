"""Edits to a collection as a whole: clearing it, and making, renaming or deleting a note's file."""

from __future__ import annotations

from pathlib import Path

from memdesk.frameworks.all import all_formats, format_named
from memdesk.model.changes import Create, Delete, Edit, Restore
from memdesk.model.errors import InvalidEditError, NotFoundError
from memdesk.model.records import Record
from memdesk.model.stores import is_url
from memdesk.workspace.workspace import Workspace


def format_of(workspace: Workspace, store: str) -> str:
    state = workspace.catalog.state(store)
    if state is None:
        raise NotFoundError(f"{store} is not a store of any source; add it first")
    return state.format


def members_now(workspace: Workspace, store: str, collection: str | None, user: str | None) -> list[Record]:
    """The records of a collection, of a user, or of both. With neither, the store must have just one collection."""
    with format_named(format_of(workspace, store)).open(store) as document:
        records = list(document.records())
        names = list(dict.fromkeys([*document.standing_collections(), *(record.collection for record in records)]))
        owners = {(name, document.collection(name).user) for name in document.standing_collections()}
    owners |= {(record.collection, record.user) for record in records}
    if collection is not None or user is None:
        collection = _one_of(names, collection, store)
    if user is not None:
        _require_user(owners, user, collection, store)
    return [record for record in records if collection in (None, record.collection) and user in (None, record.user)]


def _require_user(owners: set[tuple[str, str | None]], user: str, collection: str | None, store: str) -> None:
    """`owners` are the store's pairs of collection and user."""
    users = sorted({owner for name, owner in owners if owner and collection in (None, name)})
    if user in users:
        return
    place = store if collection is None else f"the collection “{collection}” of {store}"
    if not users:
        raise NotFoundError(f"{place} has no users, so it cannot be cleared by user; name only a collection")
    raise NotFoundError(f"{place} has no user “{user}”; it has: {', '.join(users[:20])}")


def _one_of(names: list[str], wanted: str | None, store: str) -> str | None:
    if wanted in names or (wanted is None and len(names) <= 1):
        return wanted or next(iter(names), None)
    listed = ", ".join(names[:20]) or "none"
    problem = f"{store} has no collection “{wanted}”" if wanted is not None else f"name a collection of {store}"
    raise NotFoundError(f"{problem}; it has: {listed}")


def _whole(workspace: Workspace, store: str, collection: str | None) -> Record:
    store_format = format_named(format_of(workspace, store))
    with store_format.open(store) as document:
        texts = {name: whole for name in document.standing_collections() if (whole := document.whole(name))}
    if not texts:
        raise InvalidEditError(f"{store} is no note; only notes can be deleted or renamed as a whole")
    whole = texts[_one_of(list(texts), collection, store) or ""]
    if fault := store_format.why_fixed(whole):
        raise InvalidEditError(fault)
    return whole


def deleting_file(workspace: Workspace, store: str, collection: str | None) -> list[Edit]:
    return [Delete(_whole(workspace, store, collection))]


def renaming_file(workspace: Workspace, store: str, collection: str | None, name: str) -> list[Edit]:
    """The new one is made first, so that a crash between the two loses nothing."""
    whole = _whole(workspace, store, collection)
    renamed = format_named(whole.format).renamed(whole, name)
    return [] if renamed.id == whole.id else [Restore(renamed), Delete(whole)]


def making_file(workspace: Workspace, location: str, text: str) -> Create | None:
    """None unless the path is free, lies in a source, and has a name that some format lets the user make."""
    path = Path(location)
    if is_url(location) or path.exists() or not any(path.is_relative_to(s.location) for s in workspace.sources.all()):
        return None
    willing = next((each for each in all_formats().values() if each.name_fault(path) is None), None)
    # Failing that, the format of its neighbours can say what is wrong with the name.
    beside = (store.format for store in workspace.catalog.states() if Path(store.location).parent == path.parent)
    offering = (name for name in beside if format_named(name).file_offers([], [location]))
    name = willing.name if willing else next(offering, None)
    return Create(store=location, format=name, text=text, is_file=True) if name else None


def in_folder(request: Create) -> Create:
    """A request that names a folder and a key, as one for the file itself."""
    name = (request.key or "").strip()
    path = Path(request.store, name if "." in name else f"{name}.md")
    if not name or ".." in path.parts or Path(name).is_absolute() or ("/" in name and not name.startswith(".")):
        raise InvalidEditError("give the file a name, without a folder")
    return Create(store=str(path), format=request.format, text=request.text, is_file=True)
