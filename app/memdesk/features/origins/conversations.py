"""Which conversations a record may have come from."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, time, timedelta
from typing import NamedTuple

from memdesk.formats.chat.checkpoints import is_checkpoint
from memdesk.frameworks.all import registry
from memdesk.frameworks.audiences import conversations_folder, format_of_far_conversations
from memdesk.index.database import IndexDatabase
from memdesk.index.lookup import CollectionSummary, collections_by_id
from memdesk.index.passages import SessionStore, one_for_each_user, session_stores, sessions_starting
from memdesk.index.texts import stored_text
from memdesk.model.records import Kind, Record, TimeSource, is_made_up_key
from memdesk.model.stores import is_url
from memdesk.model.values import leaves, shown
from memdesk.workspace.workspace import Workspace

# Some agents store a turn's messages only when the turn is over, which is after they have saved a fact from it.
LATE_SECONDS = 300
_NAMES_A_CONVERSATION = re.compile(r"(source|origin)?_?(conversation|session|thread)_?id", re.I)
_IN_FRONT_MATTER = re.compile(rf"(?mi)^\s*{_NAMES_A_CONVERSATION.pattern}\s*:\s*[\"']?(?P<name>[\w.-]+)")


class Nearby(NamedTuple):
    """The stores of conversations around a memory."""

    own: list[SessionStore]  # in its store, or where its framework keeps them
    others: list[SessionStore]  # in the same place, but of another framework


def nearby(workspace: Workspace, store: str, format_name: str) -> Nearby:
    if inside := [each for each in session_stores(workspace.index, store) if each.location == store]:
        return Nearby(inside, [])
    if is_url(store):
        return Nearby([], [])
    folder, depth = conversations_folder(store, format_name)
    prefix, framework = str(folder).rstrip(os.sep) + os.sep, registry.named(format_name).framework
    found = Nearby([], [])
    for each in _without_checkpoints(session_stores(workspace.index, prefix)):
        below = each.location.removeprefix(prefix).split(os.sep)  # noqa: PTH206
        if len(below) <= depth or below[0] == "sessions":
            (found.own if registry.named(each.format).framework == framework else found.others).append(each)
    return found


def stores_to_search(workspace: Workspace, record: Record) -> list[int] | None:
    """The memory's own conversations, or else those of its source. None stands for all that there are."""
    own, others = nearby(workspace, record.store, record.format)
    if not own:
        folders = (source.rstrip(os.sep) + os.sep for source in workspace.catalog.sources_of(record.store))
        in_source = [each for folder in folders for each in session_stores(workspace.index, folder)]
        own = [*others, *_without_checkpoints(in_source)]
    if own and (far := format_of_far_conversations(record.format)):
        own = [*own, *(each for each in session_stores(workspace.index) if each.format == far)]
    return sorted({each.number for each in own}) or None


def _without_checkpoints(stores: Sequence[SessionStore]) -> list[SessionStore]:
    """A checkpoint repeats a session's messages, so it counts only where there is no session."""
    of_checkpoints = {name for name in {each.format for each in stores} if is_checkpoint(registry.named(name))}
    return [each for each in stores if each.format not in of_checkpoints] or list(stores)


def saved_by(record: Record) -> float | None:
    """The latest moment at which the record can have been saved."""
    saved = registry.named(record.format).saved_at(record)
    if saved is None and record.inferred and record.inferred.source is TimeSource.ARRIVAL:
        saved = record.inferred.time
    if saved is None:
        return None
    is_only_a_day = saved.time() == time()
    return (saved + timedelta(days=1) if is_only_a_day and saved.year < datetime.max.year else saved).timestamp()


def named_in_fields(record: Record) -> str | None:
    """The id that a field of the record gives for its conversation."""
    for path, value in leaves(record.fields):
        if path and _NAMES_A_CONVERSATION.fullmatch(str(path[-1])) and isinstance(value, str | int) and value != "":
            return shown(value)
    return None


def users_by_conversation(facts: Iterable[Record]) -> dict[str, set[str]]:
    """For each conversation's id, the users whose facts name it."""
    users = defaultdict(set)
    for fact in facts:
        if fact.user and (name := named_in_fields(fact)):
            users[name].add(fact.user)
    return dict(users)


def only_user(users: Collection[str]) -> str | None:
    """A conversation that names no user is taken for that of the one user whose facts name it."""
    return next(iter(users)) if len(users) == 1 else None


def of_other_users(index: IndexDatabase, record: Record, sessions: Collection[str]) -> set[str]:
    """Those of these collections that are another user's, by the facts in the record's store."""
    store_format = registry.named(record.format)
    if not (store_format.conversation_field and record.user and sessions):
        return set()
    names = {session: store_format.conversation_id(session) for session in sessions}
    facts = one_for_each_user(index, record.store, store_format.conversation_field, list(names.values()))
    users = users_by_conversation(facts)
    return {session for session, name in names.items() if only_user(users.get(name, ())) not in (None, record.user)}


def named_in_front_matter(workspace: Workspace, record: Record) -> str | None:
    """The conversation in which a note's file was made. Later ones may have added to it."""
    text = stored_text(workspace.index, record.store, record.collection) if record.kind is Kind.NOTE else ""
    found = _IN_FRONT_MATTER.search(text[3:].partition("\n---")[0]) if text.startswith("---") else None
    return found["name"] if found else None


def sessions_named(
    workspace: Workspace, name: str, record: Record, stores: Sequence[int] | None
) -> list[CollectionSummary]:
    """The record's user's sessions with this id. A short id, such as "main", counts only among `stores`."""
    found = [
        session
        for session in collections_by_id(workspace.index, sessions_starting(workspace.index, name)).values()
        if registry.named(session.format).conversation_id(session.name) == name
        and (session.user is None or record.user in (None, session.user))
    ]
    numbers = {state.location: state.number for state in workspace.catalog.states_at([each.store for each in found])}
    near = [each for each in found if stores is None or numbers.get(each.store) in stores]
    return near or (found if is_made_up_key(name) else [])
