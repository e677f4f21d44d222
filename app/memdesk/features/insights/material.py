"""Gathering what one user's insights are computed from, and saying whose it is."""

from __future__ import annotations

from collections.abc import Sequence, Sized
from dataclasses import dataclass
from pathlib import Path

from memdesk.features.notes import is_placeholder
from memdesk.index.lookup import collections_of, members, queries_and_end
from memdesk.model.counts import counted
from memdesk.model.progress import Progress, Report
from memdesk.model.records import Kind, Part, Record
from memdesk.workspace.workspace import Workspace

_DRAWN_ON = (Kind.DISCOVERY, Kind.EPISODE, Kind.NOTE, Kind.FACT)


@dataclass(frozen=True)
class Material:
    folder: str
    user: str
    queries: Sequence[Record]  # newest first; an episode counts as one
    last_messages: Sequence[Record]  # of the sessions in which an answer can be expected
    discoveries: Sequence[Record]
    episodes: Sequence[Record]
    notes: Sequence[Record]  # and facts
    other_users: Sequence[str]

    @property
    def may_be_anyones(self) -> bool:
        """Whether the queries may hold some of the other users'."""
        return bool(self.other_users) and any(query.user is None for query in self.queries)

    @property
    def whose(self) -> str:
        own = {(query.store, query.collection) for query in self.queries if query.user}
        unnamed = {(query.store, query.collection) for query in self.queries} - own
        others = ", ".join(self.other_users[:8]) + (" and others" if self.other_users[8:] else "")
        if not unnamed:
            said = f"These insights use {_sessions(own)} of {self.user}" if own else "These insights use no session"
            return said + (f", and none of {others}." if others and own else ".")
        named = f"{_sessions(own)} of {self.user}, and " if own else ""
        doubt = f"may be by {self.user} or by {others}" if others else "may be anyone's"
        return f"These insights use {named}{_sessions(unnamed)} with no user's name, which {doubt}."


def _sessions(sessions: Sized) -> str:
    return counted(len(sessions), "session")


def material_under(workspace: Workspace, folder: str, user: str, report: Report) -> Material:
    index = workspace.index
    stores = [state.location for state in workspace.catalog.states() if Path(state.location).is_relative_to(folder)]
    groups = [group for store in stores for group in collections_of(index, store) if group.size]
    records, last_messages = [], []
    for done, group in enumerate(groups):
        report(Progress("Reading sessions and notes", done, len(groups)))
        if group.user not in (None, user):
            continue
        if group.kind in _DRAWN_ON:
            records += members(index, group.id)
        elif group.kind is Kind.MESSAGE and (said := queries_and_end(index, group.id)):
            records += said
            # Where only people ever speak, the last word is not waiting for an answer.
            if len(said) < group.size or group.size == 1:
                last_messages.append(said[-1])
    users = {each for each in (*(g.user for g in groups), *(record.user for record in records)) if each}
    records = [record for record in records if record.user in (None, user)]
    episodes = [record for record in records if record.kind is Kind.EPISODE and not record.notice]
    return Material(
        folder=folder,
        user=user,
        queries=sorted([*_queries(records), *episodes], key=lambda r: -r.time.timestamp() if r.time else 0),
        last_messages=last_messages,
        discoveries=[record for record in records if record.kind is Kind.DISCOVERY],
        episodes=episodes,
        notes=[record for record in records if record.kind in (Kind.NOTE, Kind.FACT) and not is_placeholder(record)],
        other_users=sorted(users - {user}),
    )


def _queries(records: Sequence[Record]) -> list[Record]:
    """A checkpoint repeats its session's messages, and those count once."""
    found: dict[object, Record] = {}
    for record in records:
        if record.kind is Kind.MESSAGE and record.role == "user" and record.part is Part.PLAIN and record.text.strip():
            is_exact = record.time and record.time.microsecond
            found.setdefault((record.text, record.time) if is_exact else record.id, record)
    return list(found.values())
