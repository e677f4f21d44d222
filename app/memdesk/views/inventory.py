"""What the sidebar, the menus and the status bar show."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from memdesk.features.feature import Feature
from memdesk.features.sources import usual_places
from memdesk.index.browsing import counts_by_kind
from memdesk.model.records import collection_id
from memdesk.model.runs import Run
from memdesk.model.store_names import StoreNames
from memdesk.model.stores import Store, is_url, short_name
from memdesk.model.watches import Watch
from memdesk.storage.processes import own_command
from memdesk.views.pages import Alert, Inventory, SourceEntry
from memdesk.views.rows import framework_of

_MOST_ALERTS = 500


class InventoryView(Feature):
    def current(self) -> Inventory:
        workspace = self._workspace
        stores = workspace.catalog.stores()
        locations = [source.location for source in workspace.sources.all()]
        undo, redo = workspace.journal.next_to_undo(), workspace.journal.next_to_redo()
        lookups, usual = workspace.uses.lookups().values(), dict(usual_places())
        return Inventory(
            counts=counts_by_kind(workspace.index),
            sources=_told_apart(
                [
                    _source_entry(
                        place,
                        [store for store in stores if place in store.sources],
                        usual.get(place),
                        workspace.runs.at(place),
                    )
                    for place in locations
                ]
            ),
            stores=stores,
            alerts=[_alert(watch) for watch in workspace.watches.noteworthy(_MOST_ALERTS)],
            never_reapplied=workspace.settings.never_reapplied(),
            searches=workspace.settings.searches(),
            meaning=workspace.settings.meaning(),
            labels=workspace.settings.labels(),
            has_recall_tests=workspace.recall_tests.has_any(),
            set_aside=len(workspace.set_aside.entries()),
            skipped=workspace.catalog.scan_notes.count_skipped(),
            lookups=(sum(hits for hits, _ in lookups), sum(total for _, total in lookups)),
            # The window's menu cuts a long line short, and the advice comes last.
            troubles=[sentence for trouble in workspace.own_troubles() for sentence in trouble.split(". ")],
            undo=undo.summary if undo else None,
            redo=redo.summary.removeprefix("Undo: ") if redo else None,
            suggestions=[(place, framework) for place, framework in usual.items() if place not in locations],
            run_command=f"{own_command()} run -- python my_agent.py",
            proposals=workspace.session_schedules.count_waiting(),
        )


def _source_entry(location: str, stores: list[Store], agent: str | None, run: Run | None) -> SourceEntry:
    if run:
        return SourceEntry(location, run.program, stores, missing=False, run=run)
    name = agent or short_name(location)
    frameworks = {framework_of(store.format) for store in stores}
    is_own_folder = len(frameworks) == 1 and name.lower() == "." + min(frameworks).lower()
    return SourceEntry(
        location, min(frameworks) if is_own_folder else name, stores, not (is_url(location) or Path(location).exists())
    )


def _told_apart(sources: list[SourceEntry]) -> list[SourceEntry]:
    """Sources of one name also get their folder, and runs of one program the time at which they started."""
    by_label = defaultdict(list)
    for source in sources:
        by_label[source.label].append(source)
    labels = {}
    for label, namesakes in by_label.items():
        if len(namesakes) == 1:
            continue
        names = StoreNames(source.location for source in namesakes)
        minutes = [f"{source.run.started.astimezone():%d %b %H:%M}" for source in namesakes if source.run]
        clock = "%d %b %H:%M" if len(set(minutes)) == len(minutes) else "%d %b %H:%M:%S"
        for source in namesakes:
            which = source.run.started.astimezone().strftime(clock) if source.run else names.briefly(source.location)
            labels[source.location] = f"{label} ({which})"
    return [replace(source, label=labels.get(source.location, source.label)) for source in sources]


def _alert(watch: Watch) -> Alert:
    record = watch.record
    ids = {version.id for version in (watch.wanted, *watch.replaced) if version}
    shown_on = frozenset({*ids, collection_id(record.store, record.collection)})
    return Alert(
        watch.id, watch.status, record.label, watch.message, record.store, record.id, shown_on, watch.reapplied_in
    )
