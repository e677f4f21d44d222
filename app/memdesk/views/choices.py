"""What the dialogs offer to choose from, and what they start with."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from memdesk.features.feature import Feature
from memdesk.features.settings import SettingsFeature
from memdesk.features.sources import path_formats
from memdesk.formats.notes import NoteFiles
from memdesk.frameworks.all import registry
from memdesk.index.browsing import stores_holding, users
from memdesk.index.lookup import collections_of
from memdesk.model.records import Kind
from memdesk.model.review import Annotation
from memdesk.views.pages import ExpiryChoices, InsightChoices, SourceChoices, Target


class ChoicesView(Feature):
    def for_source(self) -> SourceChoices:
        return SourceChoices(path_formats(), [server.example for server in registry.servers()])

    def for_new_record(self) -> list[Target]:
        """Where records can be created."""
        stores = self._workspace.catalog.stores()
        sources = [source.location for source in self._workspace.sources.all()]
        files = [
            Target(folder, name, each.framework, template, [])
            for name, each in registry.items()
            if isinstance(each, NoteFiles)
            for folder, template in each.new_files(sources, [s.location for s in stores if s.format == name])
        ]
        records = [
            Target(
                store.location,
                store.format,
                registry[store.format].framework,
                template,
                [c.name for c in collections_of(self._workspace.index, store.location) if c.kind is template.kind],
            )
            for store in stores
            if store.format in registry and not store.problem
            for template in registry[store.format].templates
        ]
        return records + files

    def shared_annotation(self, ids: Sequence[str]) -> Annotation:
        """The tags and the comment that all these records have."""
        known = self._workspace.tags.annotations(ids)
        first, *others = {known.get(identifier, Annotation()) for identifier in ids}
        tags = tuple(tag for tag in first.tags if all(tag in other.tags for other in others))
        return Annotation(tags, first.comment if all(other.comment == first.comment for other in others) else "")

    def for_insights(self) -> InsightChoices:
        workspace = self._workspace
        holders = stores_holding(workspace.index, (Kind.DISCOVERY, Kind.INSIGHT))
        folders = [*(str(Path(store).parent) for store in holders), *(s.location for s in workspace.sources.all())]
        return InsightChoices(
            [folder for folder in dict.fromkeys(folders) if Path(folder).is_dir()],
            list(dict.fromkeys(["default", *users(workspace.index)])),
            SettingsFeature(workspace).current().weekly_insights,
        )

    def for_expiry(self) -> ExpiryChoices:
        settings = SettingsFeature(self._workspace).current()
        caches = stores_holding(self._workspace.index, (Kind.DISCOVERY,))
        return ExpiryChoices(settings.expiry_days, {store: store in settings.expire for store in caches})

    def history_mb(self) -> float:
        """The room that other processes' changes take in the history."""
        return self._workspace.revisions.kept_mb()
