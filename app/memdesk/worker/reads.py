"""Everything that the window may ask. Answered from the index, by a process that never writes to a store."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from memdesk.features import recall as previews
from memdesk.features import snapshots
from memdesk.features.correcting import correcting as fixing
from memdesk.features.correcting.correcting import choice_for
from memdesk.features.sources import path_formats, usual_places
from memdesk.frameworks.all import all_formats, server_formats
from memdesk.history.schedules import Chore, Task
from memdesk.index.browsing import counts_by_kind, stores_holding, users
from memdesk.index.lookup import collections_by_id, collections_of, members, records_by_id
from memdesk.index.matching import Stop
from memdesk.model.changes import Draft
from memdesk.model.id_list import IdList
from memdesk.model.records import Kind, Record, collection_id, is_collection_id
from memdesk.model.review import Annotation, Finding, Snapshot
from memdesk.model.stores import Store, is_url, short_name
from memdesk.model.watches import Watch
from memdesk.text.diffs import offers
from memdesk.views import details as opening
from memdesk.views import listings
from memdesk.views import markdown as markup
from memdesk.views.pages import (
    LONGEST_RENDERED,
    Alert,
    Choices,
    GeneralSettings,
    Listing,
    Offer,
    Overview,
    Page,
    Plot,
    Rendering,
    RevisionEntry,
    Row,
    Scope,
    SourceEntry,
    Target,
    UpkeepSettings,
)
from memdesk.workspace.workspace import Workspace

_MOST_ALERTS = 500
_MOST_MEMBERS = 100
_MOST_SHADED = 200


class Reads:
    def __init__(self, workspace: Workspace, superseded: Stop) -> None:
        self._workspace = workspace
        self._superseded = superseded

    def overview(self) -> Overview:
        workspace = self._workspace
        stores = workspace.catalog.stores()
        locations = [source.location for source in workspace.sources.all()]
        undo, redo = workspace.journal.next_to_undo(), workspace.journal.next_to_redo()
        lookups, usual = workspace.uses.lookups().values(), dict(usual_places())
        return Overview(
            counts=counts_by_kind(workspace.index),
            sources=[
                _source_entry(place, [store for store in stores if place in store.sources], usual.get(place))
                for place in locations
            ],
            stores=stores,
            alerts=[_alert(watch) for watch in workspace.watches.noteworthy(_MOST_ALERTS)],
            never_reapplied=workspace.settings.never_reapplied(),
            searches=workspace.settings.searches(),
            meaning=workspace.settings.meaning(),
            lookups=(sum(hits for hits, _ in lookups), sum(total for _, total in lookups)),
            # The window's menu cuts a long line short, and the advice comes last.
            troubles=[sentence for trouble in workspace.own_troubles() for sentence in trouble.split(". ")],
            undo=undo.summary if undo else None,
            redo=redo.summary.removeprefix("Undo: ") if redo else None,
            suggestions=[(place, framework) for place, framework in usual.items() if place not in locations],
        )

    def listing(self, scope: Scope, top: str | None, followed: Sequence[str], selected: IdList) -> Listing:
        return listings.listing(self._workspace, scope, top, followed, selected, self._superseded)

    def first_hits(self, scope: Scope) -> Listing:
        return listings.first_hits(self._workspace, scope, self._superseded)

    def rows(self, scope: Scope, ids: Sequence[str]) -> list[Row]:
        return listings.rows(self._workspace, scope, ids)

    def page(self, identifier: str, offset: int | None) -> Page:
        return opening.open_page(self._workspace, identifier, offset)

    def history(self, identifier: str) -> list[RevisionEntry]:
        return opening.history_of(self._workspace, identifier)

    def records_to_delete(self, ids: Sequence[str]) -> list[Record]:
        """The records that deleting these rows would ask for: a session or a file stands for all in it."""
        index, ids = self._workspace.index, list(ids)
        found = records_by_id(index, ids)
        records = [found[identifier] for identifier in ids if identifier in found]
        for group in collections_by_id(index, list(filter(is_collection_id, ids))):
            records += members(index, group)
        return records

    def render(self, text: str, store: str, collection: str) -> Rendering:
        unseen = previews.unseen_lines(self._workspace, store, collection, text) if len(text) < LONGEST_RENDERED else []
        return replace(markup.render_document(text), unseen=unseen[:_MOST_SHADED])

    def plot(self, scope: Scope, across: str, up: str | None) -> Plot:
        return listings.plot(self._workspace, scope, across, up)

    def starting_point(self, record: Record | None, query: str) -> tuple[str, str, str]:
        return fixing.starting_point(self._workspace, record, query)

    def members(self, finding: Finding) -> list[Offer]:
        known = records_by_id(self._workspace.index, finding.records[:_MOST_MEMBERS])
        records = [known[identifier] for identifier in finding.records[:_MOST_MEMBERS] if identifier in known]
        return offers(
            [choice_for(r, r.fields, " · ".join(filter(None, [short_name(r.store), r.user]))) for r in records]
        )

    def shared_annotation(self, ids: Sequence[str]) -> Annotation:
        known = self._workspace.tags.annotations(ids)
        first, *others = {known.get(identifier, Annotation()) for identifier in ids}
        tags = tuple(tag for tag in first.tags if all(tag in other.tags for other in others))
        return Annotation(tags, first.comment if all(other.comment == first.comment for other in others) else "")

    def snapshots(self) -> list[Snapshot]:
        return snapshots.listed(self._workspace)

    def redacted_words(self) -> list[str]:
        return self._workspace.settings.redacted_words()

    def html(self, text: str) -> str:
        return markup.to_html(text)

    def upkeep(self) -> UpkeepSettings:
        workspace, chores = self._workspace, self._workspace.schedules.all()
        held = stores_holding(workspace.index, (Kind.DISCOVERY, Kind.INSIGHT))
        caches = stores_holding(workspace.index, (Kind.DISCOVERY,))
        folders = [*(str(Path(store).parent) for store in held), *(s.location for s in workspace.sources.all())]
        return UpkeepSettings(
            [folder for folder in dict.fromkeys(folders) if Path(folder).is_dir()],
            list(dict.fromkeys(["default", *users(workspace.index)])),
            [(chore.place, chore.user) for chore in chores if chore.task is Task.INSIGHTS],
            {store: Chore(Task.EXPIRY, store) in chores for store in caches},
            workspace.settings.expiry_days(),
            workspace.settings.endpoint(),
        )

    def drafts(self) -> list[Draft]:
        return self._workspace.drafts.all()

    def targets(self) -> list[Target]:
        """Where records can be created."""
        formats, stores = all_formats(), self._workspace.catalog.stores()
        sources = [source.location for source in self._workspace.sources.all()]
        files = [
            Target(folder, name, each.framework, template, [])
            for name, each in formats.items()
            for folder, template in each.file_offers(sources, [s.location for s in stores if s.format == name])
        ]
        records = [
            Target(
                store.location,
                store.format,
                formats[store.format].framework,
                template,
                [c.name for c in collections_of(self._workspace.index, store.location) if c.kind is template.kind],
            )
            for store in stores
            if store.format in formats and not store.problem
            for template in formats[store.format].templates
        ]
        return records + files

    def general_settings(self) -> GeneralSettings:
        settings = self._workspace.settings
        return GeneralSettings(self._workspace.revisions.kept_mb(), settings.kept_mb(), settings.expiry_days())

    def choices(self) -> Choices:
        return Choices(path_formats(), [server.example for server in server_formats()])


def _source_entry(location: str, stores: list[Store], agent: str | None) -> SourceEntry:
    name = agent or short_name(location)
    frameworks = {listings.framework_of(store.format) for store in stores}
    is_own_folder = len(frameworks) == 1 and name.lower() == "." + min(frameworks).lower()
    return SourceEntry(
        location, min(frameworks) if is_own_folder else name, stores, not (is_url(location) or Path(location).exists())
    )


def _alert(watch: Watch) -> Alert:
    record = watch.record
    ids = {version.id for version in (watch.wanted, *watch.replaced) if version}
    shown_on = frozenset({*ids, collection_id(record.store, record.collection)})
    return Alert(
        watch.id, watch.status, record.label, watch.message, record.store, record.id, shown_on, watch.reapplied_in
    )
