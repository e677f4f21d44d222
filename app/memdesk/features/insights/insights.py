"""Computing a folder's insights, and writing them to their file."""

from __future__ import annotations

import re
from dataclasses import replace
from datetime import date
from pathlib import Path

from memdesk.features.insights.as_markdown import merged, spelled
from memdesk.features.insights.statements import insights_of
from memdesk.features.notes import rewrite_text
from memdesk.features.sources import Place, location_of
from memdesk.index.lookup import collections_of, members, queries_and_end
from memdesk.model.changes import Change, Origin
from memdesk.model.errors import InvalidEditError, NotFoundError
from memdesk.model.insights import Insights
from memdesk.model.progress import Progress, Report, unreported
from memdesk.model.records import Kind
from memdesk.model.stores import Source
from memdesk.workspace.workspace import Workspace

_DRAWN_ON = (Kind.DISCOVERY, Kind.EPISODE, Kind.NOTE, Kind.FACT)


def check_user(user: str) -> str:
    if not re.fullmatch(r"\w[\w .@+-]{0,99}", user) or ".." in user:
        raise InvalidEditError(
            "a user's name has only letters, digits, spaces and . @ + - _, and is part of a file name"
        )
    return user


def check_folder(place: Place) -> str:
    folder = location_of(place)
    if not Path(folder).is_dir():
        raise NotFoundError(f"{folder} is not a folder")
    return folder


def cover(workspace: Workspace, folder: str) -> None:
    """Make the folder a source, unless it lies in one."""
    sources = workspace.sources.all()
    if not any(s.location == folder or (not s.format and Path(folder).is_relative_to(s.location)) for s in sources):
        workspace.sources.add(Source(folder))


def compute(workspace: Workspace, folder: str, user: str, report: Report = unreported) -> Insights:
    """From all memory under the folder that is this user's, or no one's in particular."""
    stores = [store.location for store in workspace.catalog.states() if Path(store.location).is_relative_to(folder)]
    groups = [group for store in stores for group in collections_of(workspace.index, store) if group.size]
    sessions, others = [], []
    for done, group in enumerate(groups):
        report(Progress("Reading sessions and notes", done, len(groups)))
        if group.user in (None, check_user(user)) and group.kind is Kind.MESSAGE:
            sessions.append(queries_and_end(workspace.index, group.id))
        elif group.user in (None, user) and group.kind in _DRAWN_ON:
            others += members(workspace.index, group.id)
    found = insights_of(folder, check_user(user), list(filter(None, sessions)), others)
    if strangers := sorted({group.user for group in groups if group.user} - {user}) if found.is_empty else []:
        found = replace(found, basis=f"{found.basis}; other users here: {', '.join(strangers[:8])}")

    handle, lines = spelled(found, date.today())
    linked = [
        *found.topics,
        *found.activity,
        *found.constraints,
        *(s for part in found.sections for s in part.statements),
    ]
    workspace.evidence.keep({handle: lines} | {statement.handle: statement.records for statement in linked})
    return replace(found, text="\n".join(lines))


def write(workspace: Workspace, insights: Insights, origin: Origin = Origin.USER) -> Change | None:
    def rewritten(text: str) -> str:
        return merged(text, insights.text.split("\n"), workspace.evidence.get)

    path = Path(insights.folder, f"insights_{insights.user}.md")
    return rewrite_text(
        workspace, path, "crystalyse-insights", rewritten, origin, f"Write insights for {insights.user}"
    )
