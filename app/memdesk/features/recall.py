"""Asking a store what its agent is given."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from memdesk.features.editing.collections import format_of
from memdesk.frameworks.all import format_named
from memdesk.index.lookup import CollectionSummary, collections_of
from memdesk.model.errors import InvalidEditError, MemdeskError, NotFoundError
from memdesk.model.previews import Preview, Question, Unseen
from memdesk.model.records import Shape
from memdesk.workspace.workspace import Workspace


def preview(
    workspace: Workspace,
    store: str,
    messages: Sequence[str],
    collection: str | None,
    user: str | None,
    settings: Mapping[str, Any],
) -> Preview:
    """`settings` go over those that the user saved for the store."""
    store_format = format_named(format_of(workspace, store))
    if not store_format.previews_as_a_whole:
        collection = collection_named(workspace, store, collection, user).name
    saved = workspace.settings.preview_options(store)
    with store_format.open(store) as document:
        try:
            found = document.preview(question := Question(messages, collection, user, {**saved, **settings}))
        except InvalidEditError:  # a saved choice may have gone from the store
            found = document.preview(question := Question(messages, collection, user, settings))
    return replace(found, options=question.options)


def unseen_lines(workspace: Workspace, store: str, collection: str, text: str) -> list[Unseen]:
    question = Question(collection=collection, chosen=workspace.settings.preview_options(store))
    with suppress(MemdeskError), format_named(format_of(workspace, store)).open(store) as document:
        return document.unseen_lines(question, text)
    return []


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
