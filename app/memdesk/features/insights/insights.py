"""Computing a folder's insights, and writing them to their file."""

from __future__ import annotations

from dataclasses import replace
from datetime import date
from pathlib import Path

from memdesk.features.feature import Feature
from memdesk.features.insights.as_markdown import merged, spelled
from memdesk.features.insights.statements import insights_of
from memdesk.features.notes import check_user, rewrite_text
from memdesk.features.sources import cover
from memdesk.formats.notes import UserInsights
from memdesk.frameworks.all import registry
from memdesk.index.lookup import collections_of, members, queries_and_end
from memdesk.model.changes import Change, Origin
from memdesk.model.errors import NotFoundError
from memdesk.model.insights import Insights
from memdesk.model.progress import Progress
from memdesk.model.records import Kind
from memdesk.workspace.locations import PathOrUrl, location_of
from memdesk.workspace.workspace import Workspace

_DRAWN_ON = (Kind.DISCOVERY, Kind.EPISODE, Kind.NOTE, Kind.FACT)


def check_folder(place: PathOrUrl) -> str:
    folder = location_of(place)
    if not Path(folder).is_dir():
        raise NotFoundError(f"{folder} is not a folder")
    return folder


class InsightsFeature(Feature):
    def compute(self, folder: str, user: str) -> Insights:
        """From all memory under the folder that is this user's, or no one's in particular."""
        index, user = self._workspace.index, check_user(user)
        stores = [s.location for s in self._workspace.catalog.states() if Path(s.location).is_relative_to(folder)]
        groups = [group for store in stores for group in collections_of(index, store) if group.size]
        sessions, others = [], []
        for done, group in enumerate(groups):
            self._report(Progress("Reading sessions and notes", done, len(groups)))
            if group.user in (None, user) and group.kind is Kind.MESSAGE:
                sessions.append(queries_and_end(index, group.id))
            elif group.user in (None, user) and group.kind in _DRAWN_ON:
                others += members(index, group.id)
        found = insights_of(folder, user, list(filter(None, sessions)), others)
        other_users = sorted({group.user for group in groups if group.user} - {user})
        if found.is_empty and other_users:
            found = replace(found, basis=f"{found.basis}; other users here: {', '.join(other_users[:8])}")
        return self._with_text(replace(found, path=str(insights_path(folder, user))))

    def _with_text(self, found: Insights) -> Insights:
        """Also keeps what each link in the text stands for."""
        handle, lines = spelled(found, date.today())
        linked = [
            *found.topics,
            *found.activity,
            *found.constraints,
            *(statement for section in found.sections for statement in section.statements),
        ]
        self._workspace.evidence.keep({handle: lines} | {statement.handle: statement.records for statement in linked})
        return replace(found, text="\n".join(lines))

    def write(self, insights: Insights, origin: Origin = Origin.USER) -> Change | None:
        def rewritten(text: str) -> str:
            return merged(text, insights.text.split("\n"), self._workspace.evidence.get)

        path, summary = insights_path(insights.folder, insights.user), f"Write insights for {insights.user}"
        return rewrite_text(self._workspace, path, _insights_format().name, rewritten, origin, summary)


def _insights_format() -> UserInsights:
    return next(each for each in registry.values() if isinstance(each, UserInsights))


def insights_path(folder: str, user: str) -> Path:
    return _insights_format().insights_path(folder, user)


def folder_as_source(workspace: Workspace, place: PathOrUrl) -> str:
    """The folder's location. It becomes a source, unless it lies in one."""
    folder = check_folder(place)
    cover(workspace, folder)
    return folder
