"""Everything that the window may do. Run one at a time, by the process that also watches."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from memdesk.demo.stores import write_demo, write_latest
from memdesk.features import overwritten_edits as overwrites
from memdesk.features import schedules as upkeep
from memdesk.features import snapshots
from memdesk.features import sources as sourcing
from memdesk.features.activity import reverting
from memdesk.features.correcting import correcting as fixing
from memdesk.features.editing import collections
from memdesk.features.editing.typed_text import fields_of
from memdesk.features.forgetting import forgetting
from memdesk.features.insights import insights
from memdesk.features.notes import save_preferences
from memdesk.features.review import fixes as remedies
from memdesk.features.review import merging
from memdesk.history.schedules import Task
from memdesk.model.changes import TEXT, Change, Create, Delete, Draft, Edit, Update
from memdesk.model.insights import Endpoint, Insights, Summary
from memdesk.model.records import Record
from memdesk.model.review import Choice, Finding
from memdesk.model.searches import SavedSearch
from memdesk.sync.watcher import Watcher
from memdesk.text.diffs import offers
from memdesk.views.pages import Added, Offer, Saved
from memdesk.workspace.home import demo_folder
from memdesk.workspace.side_effects import side_effects
from memdesk.workspace.workspace import Workspace


class Writes:
    def __init__(self, workspace: Workspace, watcher: Watcher) -> None:
        self._workspace = workspace
        self._watcher = watcher

    def add_source(self, place: str, format_name: str | None = None, password: str | None = None) -> Added:
        """The watcher finds and indexes its stores, so that this returns at once."""
        added = sourcing.add_source(self._workspace, place, format_name, password)
        self._watcher.look_now(resume=True)
        return added

    def add_demo(self) -> None:
        """Only for a throwaway home."""
        folder = demo_folder(self._workspace.home)
        for source in write_demo(folder):
            sourcing.add_source(self._workspace, source, None)
        self._workspace.refresh()
        write_latest(folder)
        self._watcher.look_now()

    def remove_source(self, location: str) -> None:
        sourcing.remove_source(self._workspace, location)
        self._watcher.look_now()

    def look_now(self, resume: bool) -> None:
        self._watcher.look_now(resume=resume)

    def cancel(self) -> None:
        self._watcher.cancel()

    def keep_draft(self, draft: Draft) -> None:
        self._workspace.drafts.save(draft)

    def drop_draft(self, record_id: str) -> None:
        self._workspace.drafts.drop(record_id)

    def apply(self, edits: Sequence[Edit]) -> Change | None:
        return self._shown(self._workspace.writer.apply(edits))

    def save(self, draft: Draft) -> Saved:
        fields = fields_of(draft)
        change = self.apply([Update(draft.base, fields)])
        written = (change.steps[0].after if change else None) or draft.base
        return Saved(change, replace(written, fields=fields, text=draft.typed.get(TEXT, written.text)))

    def delete(self, records: Sequence[Record], shown_too: Sequence[Record] | None = None) -> Change | None:
        """After a preview, `shown_too` are its side effects, and nothing else may go."""
        previewed = None if shown_too is None else [*records, *shown_too]
        return self._shown(self._workspace.writer.apply([Delete(record) for record in records], previewed=previewed))

    def create(self, request: Create) -> Change | None:
        return self.apply([collections.in_folder(request) if request.is_file else request])

    def rename_file(self, store: str, collection: str, name: str) -> Change | None:
        return self.apply(collections.renaming_file(self._workspace, store, collection, name))

    def delete_file(self, store: str, collection: str) -> Change | None:
        return self.apply(collections.deleting_file(self._workspace, store, collection))

    def undo(self, change: int | None, settled: dict[str, list[Edit]]) -> Change | None:
        return self._shown(self._workspace.following_moves(lambda: self._workspace.writer.undo(change, settled)))

    def redo(self) -> Change | None:
        return self._shown(self._workspace.following_moves(self._workspace.writer.redo))

    def revert(self, revisions: Sequence[int], with_the_rest: bool) -> Change | None:
        return self.apply(reverting(self._workspace, revisions, with_the_rest=with_the_rest))

    def apply_again(self, ids: Sequence[str]) -> Change | None:
        return self._shown(next(iter(overwrites.apply_again(self._workspace, ids)), None))

    def dismiss(self, ids: Sequence[str]) -> None:
        overwrites.dismiss(self._workspace, ids)

    def set_reapplying(self, store: str, wanted: bool) -> None:
        self._workspace.set_reapplying(store, wanted)
        self._watcher.look_now()

    def set_general(self, kept_mb: float, expiry_days: int) -> None:
        self._workspace.set_kept_mb(kept_mb)
        self.set_expiry_days(expiry_days)

    def set_preview_options(self, store: str, options: dict[str, Any]) -> None:
        self._workspace.settings.set_preview_options(store, options)

    def write_insights(self, found: Insights) -> Change | None:
        return self._shown(insights.write(self._workspace, found))

    def set_weekly(self, folder: str, user: str, on: bool) -> None:
        upkeep.schedule_insights(self._workspace, folder, user, on, first_in=upkeep.PERIODS[Task.INSIGHTS])

    def save_preference(self, folder: str, user: str, text: str) -> Change | None:
        return self._shown(save_preferences(self._workspace, folder, insights.check_user(user), [text]))

    def expire(self, records: Sequence[Record], days: int) -> Change | None:
        """Not those that have been used or pinned since they were listed."""
        still = {found.record.id for found in upkeep.expired(self._workspace, days)}
        return self._shown(upkeep.expire(self._workspace, [record for record in records if record.id in still]))

    def set_expiry_days(self, days: int) -> None:
        self._workspace.settings.set_expiry_days(days)

    def set_expiring(self, store: str, on: bool) -> None:
        """From tomorrow, so that the user can still pin what is listed today."""
        upkeep.schedule_expiry(self._workspace, store, on, first_in=upkeep.DAY)

    def set_tag(self, ids: Sequence[str], tag: str, on: bool) -> Change | None:
        return self.annotate(ids, [tag] if on else [], [] if on else [tag], None)

    def summarise(self, summary: Summary) -> Change | None:
        return self._shown(upkeep.summarise(self._workspace, summary))

    def set_endpoint(self, endpoint: Endpoint) -> None:
        upkeep.set_endpoint(self._workspace, endpoint)

    def set_search(self, search: SavedSearch, wanted: bool) -> None:
        self._workspace.settings.set_search(search, wanted)
        self._workspace.index.touch()

    def apply_choices(self, choices: Sequence[Choice], summary: str) -> Change | None:
        return self._shown(fixing.apply(self._workspace, choices, summary))

    def fix_of(self, finding: Finding, keep: str | None) -> list[Offer]:
        """This and `side_effects` write nothing. They are here because a job could be killed in a transaction."""
        return offers(remedies.fix_of(self._workspace, finding, keep))

    def side_effects(self, deleted: Sequence[Record]) -> list[Offer]:
        return offers(side_effects(self._workspace, [fixing.choice_for(record, None, "") for record in deleted]))

    def merge(self, finding: Finding, keep: str, text: str, previewed: Sequence[Choice]) -> Change | None:
        return _shortened(merging.merge(self._workspace, finding, keep, text, previewed))

    def restore_dismissed(self) -> Change | None:
        return self._workspace.tagging.restore_dismissed()

    def dismiss_finding(self, key: str) -> Change | None:
        return self._workspace.tagging.dismiss_finding(key)

    def annotate(
        self, ids: Sequence[str], add: Sequence[str], remove: Sequence[str], comment: str | None
    ) -> Change | None:
        return self._workspace.annotate(ids, add, remove, comment)

    def set_redacted_words(self, words: Sequence[str]) -> None:
        self._workspace.settings.set_redacted_words(words)

    def delete_snapshot(self, name: str) -> None:
        snapshots.path_of(self._workspace, name).unlink()

    def forget(self, text: str) -> list[str]:
        try:
            return forgetting.forget(self._workspace, text)
        finally:
            self._watcher.look_now(resume=True)

    def _shown(self, change: Change | None) -> Change | None:
        self._workspace.catch_up(change)
        return _shortened(change)


def _shortened(change: Change | None) -> Change | None:
    """The window needs only the first steps, and a change can have a hundred thousand."""
    return change and replace(change, steps=change.steps[:20])
