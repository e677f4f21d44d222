"""Overview: a period's figures, with the latest examples of each."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from itertools import groupby

from memdesk.features.activity_groups import group_id
from memdesk.features.feature import Feature
from memdesk.features.overview.overview import Happenings
from memdesk.features.source_filter import SourceFilter
from memdesk.history.timeline import Replacement
from memdesk.index.lookup import records_by_id
from memdesk.model.activity import ActivityFilter, Deed
from memdesk.model.changes import Revision, Step
from memdesk.model.counts import counted
from memdesk.model.emphasis import without_emphasis
from memdesk.model.insights import without_links
from memdesk.model.periods import Period, Unit, days_up_to
from memdesk.model.records import Kind, Record, clip, is_made_up_key
from memdesk.model.store_names import StoreNames
from memdesk.model.values import leaves
from memdesk.storage.memory import without_collecting
from memdesk.text.diffs import DiffLine, diff_of
from memdesk.views.overview_pages import Loss, NewRecord, OverviewPage
from memdesk.workspace.workspace import Workspace

_EXAMPLES, _LONGEST_TEXT, _LONGEST_VALUE = 5, 140, 40
MOST_QUICK = 25_000


class OverviewView(Feature):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._kept: tuple[object, Happenings] | None = None

    def _happenings(self, source: str | None) -> Happenings:
        """Going through a long history takes time, so choosing another period does not do it again."""
        workspace = self._workspace
        version = (source, workspace.index.generation(), workspace.timeline.version())
        if self._kept is None or self._kept[0] != version:
            self._kept = version, Happenings(workspace, SourceFilter(workspace, source))
        return self._kept[1]

    def page_if_quick(self, period: Period | None, source: str | None, unit: Unit) -> OverviewPage | None:
        """None if the history is so long that the window should ask a worker for which no search is waiting."""
        return None if self._workspace.timeline.count_replacements() > MOST_QUICK else self.page(period, source, unit)

    @without_collecting()
    def page(self, period: Period | None, source: str | None, unit: Unit) -> OverviewPage:
        """Without a period, the last seven days; if nothing happened in those, the last seven in which anything did."""
        workspace, happenings = self._workspace, self._happenings(source)
        if period is None:
            period = days_up_to(date.today(), 7)
            if not (happenings.losses_in(period) or happenings.learned.counts([period.seconds])[0]):
                period = days_up_to(happenings.last_day() or date.today(), 7)
        latest = [record.id for record in happenings.learned.latest(period.seconds, limit=_EXAMPLES)]
        records = records_by_id(workspace.index, latest)
        writes = {write[-1].id: write for write in _latest_writes(happenings.losses_in(period))}
        names = workspace.catalog.names()
        return OverviewPage(
            happenings.overview(period, unit),
            [_new_record(records[identifier], names) for identifier in latest if identifier in records],
            [_loss(revision, writes[revision.id], names) for revision in workspace.revisions.by_id(list(writes))],
        )


def _new_record(record: Record, names: StoreNames) -> NewRecord:
    is_named = record.kind in (Kind.DISCOVERY, Kind.ENTRY, Kind.PROFILE, Kind.DOCUMENT)
    name = f"{record.title}: " if is_named and record.title and not is_made_up_key(record.title) else ""
    text = without_emphasis(without_links(record.text[: 8 * _LONGEST_TEXT])).replace("\n", " · " if is_named else " ")
    where = " · ".join(filter(None, [record.kind.capitalize(), record.user, names.of(record.store)]))
    return NewRecord(record.id, clip(name + text, _LONGEST_TEXT), where)


def _latest_writes(losses: Sequence[Replacement]) -> list[list[Replacement]]:
    """Each edit stands alone, and the removals of one write together."""
    writes: list[list[Replacement]] = []
    for _, of_write in groupby(reversed(losses), lambda stamp: (stamp.time, stamp.store)):
        stamps = list(of_write)
        if removals := [stamp for stamp in reversed(stamps) if stamp.after_id is None]:
            writes.append(removals)
        writes += [[stamp] for stamp in stamps if stamp.after_id][:_EXAMPLES]
        if len(writes) >= _EXAMPLES:
            break
    return writes[:_EXAMPLES]


def _loss(revision: Revision, write: Sequence[Replacement], names: StoreNames) -> Loss:
    record, is_removal = revision.step.record, revision.step.after is None
    span = group_id(write[0].id, write[-1].id, [Deed.DELETED if is_removal else Deed.EDITED])
    group = ActivityFilter(source=record.store, group=span)
    where, label = names.of(record.store), record.label_within(_LONGEST_TEXT // 2)
    if len(write) > 1:
        return Loss(f"{counted(len(write), 'record')} dropped at once", where, revision.time, revision.id, group, True)
    where = f"{record.kind.capitalize()} · {where}"
    if is_removal:
        return Loss(f"Dropped: {label}", where, revision.time, revision.id, group, True)
    field, old, new = _first_difference(revision.step)
    return Loss(f"{label} {field}".strip(), where, revision.time, revision.id, group, False, old, new)


def _first_difference(step: Step) -> tuple[str, str, str]:
    """Of the first line that differs: its field, if it is one, and the old and the new words."""
    lines = diff_of(step)
    old, new = (next((line for line in lines if line.sign == sign), None) for sign in "-+")
    marked = bool((old and old.spans) or (new and new.spans))
    name, colon, _ = (new or old or DiffLine(" ", "")).text.partition(": ")
    is_field = colon and marked and name in {str(path[-1]) for path, _ in leaves(step.record.fields) if path}
    return name if is_field else "", _words_of(old, only_marked=marked), _words_of(new, only_marked=marked)


def _words_of(line: DiffLine | None, *, only_marked: bool) -> str:
    if line is None or (only_marked and not line.spans):
        return ""
    return clip(line.text[line.spans[0][0] : line.spans[-1][1]] if only_marked else line.text, _LONGEST_VALUE)
