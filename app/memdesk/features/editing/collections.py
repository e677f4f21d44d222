"""Finding the collection that a user names, and its records."""

from __future__ import annotations

from memdesk.frameworks.all import registry
from memdesk.index.lookup import CollectionSummary, collections_of
from memdesk.model.errors import NotFoundError
from memdesk.model.records import Record, Shape
from memdesk.workspace.workspace import Workspace


def members_now(workspace: Workspace, store: str, collection: str | None, user: str | None) -> list[Record]:
    """The records of a collection, of a user, or of both. With neither, the store must have just one collection."""
    with registry.named(workspace.format_of(store)).open(store) as document:
        records = list(document.records())
        names = list(dict.fromkeys([*document.standing_collections(), *(record.collection for record in records)]))
        owners = {(name, document.collection(name).user) for name in document.standing_collections()}
    owners |= {(record.collection, record.user) for record in records}
    if collection is not None or user is None:
        collection = one_collection(names, collection, store)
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


def one_collection(names: list[str], wanted: str | None, store: str) -> str | None:
    if wanted in names or (wanted is None and len(names) <= 1):
        return wanted or next(iter(names), None)
    listed = ", ".join(names[:20]) or "none"
    problem = f"{store} has no collection “{wanted}”" if wanted is not None else f"name a collection of {store}"
    raise NotFoundError(f"{problem}; it has: {listed}")


def collection_named(workspace: Workspace, store: str, name: str | None, user: str | None) -> CollectionSummary:
    """By its name or title, and its user. With neither, the store's only session."""
    groups = collections_of(workspace.index, store)
    found = [group for group in groups if name in (None, group.name, group.title)]
    if user is not None and (name is None or any(group.user for group in found)):
        found = [group for group in found if group.user == user] or ([] if any(g.user for g in groups) else found)
    for narrower in (lambda group: group.name == name, lambda group: group.shape is Shape.CONVERSATION):
        found = list(filter(narrower, found)) or found
    if len(found) != 1:
        listed = ", ".join(group.name for group in (found or groups)[:20]) or "none"
        problem = f"name one collection of {store}" if found else f"{store} has no such collection"
        raise NotFoundError(f"{problem}; it has: {listed}")
    return found[0]
