"""The public Python interface. It imports a feature only when that is used, so that a command starts quickly."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from types import TracebackType
from typing import Any, Self, TypeVar

from memdesk.features.all import Features
from memdesk.model.activity import ActivityGroup, filter_of, one_of
from memdesk.model.changes import Change, Revision
from memdesk.model.checkpoints import Checkpoint
from memdesk.model.diff import Difference
from memdesk.model.errors import ConflictError, MemdeskError
from memdesk.model.insights import Insights
from memdesk.model.mappings import MappingPreview
from memdesk.model.overview import Overview, needs_among
from memdesk.model.periods import Unit, period_or_last_week
from memdesk.model.previews import Preview
from memdesk.model.progress import Report, unreported
from memdesk.model.recall_tests import By, PassRate, RecallEffects, RecallResult, RecallTest
from memdesk.model.records import Record
from memdesk.model.review import Finding, Strictness
from memdesk.model.runs import Retrieval, Run
from memdesk.model.searches import Remark
from memdesk.model.session_schedules import SessionSchedule
from memdesk.model.skipped import Skipped
from memdesk.model.snapshots import Snapshot
from memdesk.model.store_names import StoreNames
from memdesk.model.stores import Source, Store
from memdesk.model.summaries import PIN_COUNT, RECENT_COUNT, Proposal, QueuedProposal, Summary
from memdesk.model.watches import Watch
from memdesk.workspace.locations import PathOrUrl
from memdesk.workspace.plans import Plan
from memdesk.workspace.workspace import Workspace

T = TypeVar("T")
# A query, or the records themselves.
Records = str | Record | Iterable[Record | str]
# A date, or a text such as 2026-03-01, yesterday or 7d.
Day = date | str | None
_EMBEDDING_SECONDS = 20.0


class Library:
    """The agent memory that the user has added. It runs in the caller's process, and sees the stores as they are.

    Every method raises MemdeskError, or one of its subclasses, for a problem that the user can act on.
    """

    def __init__(self, home: str | os.PathLike[str] | None = None, *, _report: Report = unreported) -> None:
        self._workspace = Workspace(home)
        self._features = Features(self._workspace, _report)
        self._report = _report
        self._behind: list[str] = []
        self._notices: list[str] = []
        self._left_out: Callable[[Features], Sequence[Remark | str]] = _nothing_left_out

    def close(self) -> None:
        self._workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    # Sources

    def add(
        self,
        source: PathOrUrl,
        format: str | None = None,
        *,
        map: Mapping[str, str] | None = None,
        allow_edits: bool | None = None,
    ) -> list[Store]:
        """Add a folder, a file or a server's URL, index it, and return its stores.

        With `map`, even an empty one, a file is opened as `mapping` shows it. `problems` then says what was guessed.
        """
        if map is None and allow_edits is None:
            added = self._features.sources.add(source, format)
        elif format:
            raise MemdeskError("give a format or a mapping, not both")
        else:
            added = self._features.mappings.add(source, map or {}, allow_edits=allow_edits)
        self._notices = [added.warning] if added.warning else []
        return [store for store in self.stores() if added.location in store.sources]

    def mapping(self, file: PathOrUrl, map: Mapping[str, str] | None = None) -> MappingPreview:
        """How a JSON, JSON lines, CSV or SQLite file would read. What `map` leaves out is guessed. Nothing is added."""
        return self._features.mappings.preview(file, map or {})

    def remove(self, source: PathOrUrl) -> str:
        """Remove a source, and return its location. Its files stay, unless it is a run. So does its history."""
        return self._as_indexed(lambda api: api.sources.remove(source))

    def sources(self) -> list[Source]:
        return self._features.sources.all()

    def stores(self) -> list[Store]:
        return self._fresh(lambda api: api.sources.stores())

    def skipped(self) -> list[Skipped]:
        """What looks like memory in the sources and is not read, each with the reason. `add` takes its location."""
        return self._fresh(lambda api: api.sources.skipped())

    def problems(self) -> list[str]:
        """Why the last answer may be incomplete or out of date: one sentence for each cause."""
        behind = [f"{location} is still being indexed by another Memdesk process" for location in self._behind]
        left_out = [str(remark) for remark in self._as_indexed(self._left_out)]
        return self._as_indexed(lambda api: api.sources.problems()) + behind + self._notices + left_out

    def _history_notices(self) -> list[str]:
        """The part of `problems` that every command prints."""
        return self._workspace.notices()

    def _store_names(self) -> StoreNames:
        """What the commands call the stores."""
        return self._as_indexed(lambda _: self._workspace.catalog.names())

    # Running agents

    def run(self, command: Sequence[str]) -> int:
        """Run a program with its memory in RAM open to Memdesk, wait for it, and return its exit status."""
        return self._features.runs.run(command)

    def runs(self) -> list[Run]:
        """The programs that are running, and those that have left memory. The latest first."""
        return self._fresh(lambda api: api.runs.all())

    def retrievals(
        self, record: Record | str | None = None, *, store: PathOrUrl | None = None, limit: int | None = 50
    ) -> list[Retrieval]:
        """What agents asked of their memory and were given, newest first. With a record, those that returned it."""
        identifier = None if record is None else _id_of(record)
        return self._fresh(lambda api: api.runs.retrievals(identifier, store, limit))

    def times_given(self, record: Record | str) -> int:
        """It also counts the retrievals that have gone from the log."""
        return self._fresh(lambda api: api.runs.times_given(_id_of(record)))

    # Finding

    def search(
        self,
        query: str = "",
        limit: int | None = 50,
        *,
        match_case: bool = False,
        meaning: bool = False,
        loose: bool = False,
    ) -> list[Record]:
        """The best hits first. An empty query lists everything, and a limit of 0 or None is no limit.

        In a `loose` search any word may match, by its stem, so that the query can be a question.
        """
        if meaning:
            self._embed_for_a_while()
        found = self._fresh(
            lambda api: api.search.find(query, limit, match_case=match_case, loose=loose, meaning=meaning)
        )
        self._note_query(query, match_case=match_case, loose=loose or meaning)
        return found

    def left_out(self, query: str, *, match_case: bool = False) -> list[Remark]:
        """The records that a query's comparisons and dates cannot judge: a count and a query for each cause."""
        return self._fresh(lambda api: api.search.left_out(query, match_case=match_case))

    def why_no_hits(self, query: str, *, match_case: bool = False) -> list[str]:
        """For a search that found nothing: each filter, word or switch without which it would have."""
        self._refresh()
        return self._as_indexed(lambda api: api.search.why_no_hits(query, match_case=match_case))

    def show(self, id: str) -> Record:
        return self._fresh(lambda api: api.search.show(id))

    def origin(self, record: Record | str, limit: int | None = 3) -> list[Record]:
        """The messages that a record came from, best first, with `score` and `certain`. For a message, the reverse."""
        found, notes = self._fresh(lambda api: api.origins.of(_id_of(record), limit))
        self._left_out = lambda _: notes
        return found

    def similar(self, record: Record | str) -> list[Record]:
        """The records nearest in meaning."""
        identifier = self.show(_id_of(record)).id
        self._embed_for_a_while()
        return self._as_indexed(lambda api: api.search.similar(identifier))

    def enable_meaning(
        self, model: PathOrUrl | None = None, *, download: bool = False, messages: bool | None = None
    ) -> None:
        """Turn on search by meaning, with a model's folder or by downloading one, and embed all that is due."""
        self._features.meaning.turn_on(model, download=download, messages=messages)
        self._fresh(lambda api: api.meaning.embed())

    def disable_meaning(self) -> None:
        self._features.meaning.turn_off()

    def preview(
        self,
        store: PathOrUrl,
        prompt: str | Sequence[str] = (),
        *,
        collection: str | None = None,
        user: str | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> Preview:
        """What the agent would be given. `prompt` is one message, or the conversation so far."""
        from memdesk.features.recall import require_known_settings

        said = [prompt] if isinstance(prompt, str) else list(prompt)
        found = self._fresh(
            lambda api: api.recall.preview(store, said, collection=collection, user=user, settings=settings)
        )
        require_known_settings(found, settings or ())
        return found

    # Editing

    def edit(
        self, record: Record | str, *, text: str | None = None, set: Mapping[str, Any] | None = None
    ) -> Change | None:
        """Replace a record's text, or fields named by dotted paths. None if it already was so."""
        expected = self._as_last_seen(record)
        return self._as_indexed(lambda api: api.editing.edit(expected, text=text, values=set or {}))

    def new(
        self,
        store: PathOrUrl,
        text: str,
        *,
        key: str | None = None,
        collection: str | None = None,
        role: str | None = None,
        user: str | None = None,
        kind: str | None = None,
    ) -> Change:
        """Add a record to a store, or make a topic note or a context file. The change's first record is the new one."""
        request = self._fresh(
            lambda api: api.editing.request_for(
                store, text, kind=kind, key=key, collection=collection, role=role, user=user
            )
        )
        return self._as_indexed(lambda api: api.editing.create(request))

    def delete(self, *records: Record | str) -> Change | None:
        """Delete records as one change. A tool call and its result go together."""
        expected = list(map(self._as_last_seen, records))
        return self._as_indexed(lambda api: api.editing.delete(expected))

    def clear(self, store: PathOrUrl, collection: str | None = None, *, user: str | None = None) -> Change | None:
        """Delete every record of a collection, or of a user, as one change. A file stays, with its headings."""
        return self._fresh(lambda api: api.editing.clear(store, collection, user))

    def rename_file(self, store: PathOrUrl, name: str, collection: str | None = None) -> Change | None:
        """Rename a topic note. In a database, `collection` says which."""
        return self._fresh(lambda api: api.editing.rename_file(store, collection, name))

    def delete_file(self, store: PathOrUrl, collection: str | None = None) -> Change | None:
        """Delete a topic note. In a database, `collection` says which."""
        return self._fresh(lambda api: api.editing.delete_file(store, collection))

    def tag(
        self,
        *records: Record | str,
        add: str | Iterable[str] = (),
        remove: str | Iterable[str] = (),
        comment: str | None = None,
    ) -> Change | None:
        """Add and remove tags, and set the comment; an empty one removes it. None if all already was so."""
        ids = self._ids_now(records)
        return self._features.tags.tag(ids, add=_one_or_more(add), remove=_one_or_more(remove), comment=comment)

    def pin(self, *records: Record | str, pinned: bool = True) -> None:
        """A pinned discovery never expires. A pinned message's session is kept when its agent deletes the file."""
        self._features.tags.pin_outside_history(self._ids_now(records), pinned)

    def label(self, *records: Record | str, label: str | None) -> Change | None:
        """Give records one of the user's labels, in place of any other. None takes it off."""
        return self._features.tags.label(self._ids_now(records), label)

    def set_aside(self, *records: Record | str) -> Change | None:
        """Take records out of their stores, and keep them for good."""
        expected = list(map(self._as_last_seen, records))
        return self._as_indexed(lambda api: api.set_aside.set_aside(expected))

    def records_set_aside(self) -> list[Record]:
        """The latest first."""
        return [entry.step.record for entry in self._features.set_aside.entries()]

    def bring_back(self, *records: Record | str) -> Change | None:
        ids = list(map(_id_of, records))
        return self._fresh(lambda api: api.set_aside.bring_back(api.set_aside.entries_of(ids)))

    # Plans

    def set_field(self, records: Records, field: str, value: Any) -> Plan:
        """Plan giving a field this value in some records, or in all that a query finds."""
        return self._plan_for(records, lambda api, ids: api.tables.set_field(ids, field, value))

    def clear_field(self, records: Records, field: str) -> Plan:
        return self._plan_for(records, lambda api, ids: api.tables.clear_field(ids, field))

    def rename_field(self, records: Records, field: str, name: str) -> Plan:
        return self._plan_for(records, lambda api, ids: api.tables.rename_field(ids, field, name))

    def convert_field(self, records: Records, field: str, to: str) -> Plan:
        """Plan converting a field to a unit, or to `number`, `text`, `boolean` or `list`."""
        return self._plan_for(records, lambda api, ids: api.tables.convert_field(ids, field, to))

    def import_file(
        self,
        file: PathOrUrl,
        store: PathOrUrl,
        *,
        key: str | None = None,
        sheet: str | None = None,
        decimal: str | None = None,
        collection: str | None = None,
        user: str | None = None,
    ) -> Plan:
        """Plan adding and updating a store's records from CSV, TSV, a workbook or JSON lines."""
        return self._plan(
            lambda api: api.tables.import_file(
                file, store, key=key, sheet=sheet, decimal=decimal, collection=collection, user=user
            )
        )

    def copy(
        self,
        records: Records,
        store: PathOrUrl,
        *,
        move: bool = False,
        collection: str | None = None,
        user: str | None = None,
    ) -> Plan:
        """Plan copying or moving records to a store of any format."""
        return self._plan_for(
            records, lambda api, ids: api.copying.copy(ids, store, move=move, collection=collection, user=user)
        )

    def trace(self, subject: str, value: str | float, *, to: str | float | None = None) -> Plan:
        """Every place that holds the subject's value. With `to`, the plan puts that value in its place."""
        return self._plan(lambda api: api.correcting.trace(subject, str(value), "" if to is None else str(to)))

    def still_given(self, subject: str, value: str | float) -> list[Record]:
        """The records that hold the subject's value, and that their agent is given."""
        return self._fresh(lambda api: api.correcting.still_given(subject, str(value)))

    def make_seen(self, note: Record | str) -> Plan:
        """Plan moving a note into the part of its file that the agent is given."""
        record = self._as_last_seen(note)
        return self._plan(lambda api: api.unseen_notes.make_seen(record))

    def replace(self, old: str, new: str, *, regex: bool = False, match_case: bool = False, query: str = "") -> Plan:
        """Plan replacing a text in all records, or in those that the query finds."""
        plan = self._plan(lambda api: api.correcting.replace(old, new, regex=regex, match_case=match_case, query=query))
        self._note_query(query)
        return plan

    def forget(self, text: str) -> Plan:
        """Plan removing a text for good: from the stores, the history and the snapshots. That cannot be undone."""
        return self._workspace.tagged.plan(self._fresh(lambda api: api.forgetting.plan(text)))

    def apply(self, plan: Plan) -> Change | None:
        """Make the plan's ticked lines, as one change."""
        return self._as_indexed(lambda api: api.plans.apply(plan))

    # Recall tests

    def recall(
        self,
        questions: PathOrUrl | None = None,
        store: PathOrUrl | None = None,
        *,
        by: str | None = None,
        collection: str | None = None,
        user: str | None = None,
        save: bool = False,
    ) -> list[RecallResult]:
        """Run a file of questions on a store, and `save` them if asked. Without a file, run the saved tests.

        `by` is "agent" or "search". The saved tests' results are kept only without it.
        """
        if questions is None:
            return self._fresh(lambda api: api.recall_tests.run(store, by=by or ""))
        if store is None:
            raise MemdeskError("a file of questions needs the store to ask")
        results, self._notices = self._fresh(
            lambda api: api.recall_tests.run_file(
                questions, store, by=by or "", collection=collection or "", user=user or "", save=save
            )
        )
        return results

    def add_recall_test(
        self,
        question: str,
        record: Record | str | None = None,
        *,
        store: PathOrUrl | None = None,
        expect: str | None = None,
        must_not: bool = False,
        by: str | None = None,
        collection: str | None = None,
        user: str | None = None,
    ) -> RecallResult:
        """Save and run a test: the question must bring this record, or the text `expect` from `store`, or must not."""
        test = RecallTest(
            store=os.fspath(store or ""),
            question=question,
            expect=expect or "",
            record=self._ids_now([record])[0] if record else "",
            must_not=must_not,
            by=By.named(by or ""),
            collection=collection or "",
            user=user or "",
        )
        return self._fresh(lambda api: api.recall_tests.save(test))

    def remove_recall_tests(self, *ids: int) -> list[RecallTest]:
        tests = self._features.recall_tests.numbered(ids)
        self._features.recall_tests.remove(ids)
        return tests

    def recall_rates(self, store: PathOrUrl | None = None) -> list[PassRate]:
        """The saved tests' score at each time that it changed, oldest first."""
        return self._features.recall_tests.rates(store)

    def recall_effects(self, plan: Plan) -> RecallEffects:
        """Which saved tests the plan's ticked lines would break or mend. Nothing is written."""
        return self._as_indexed(lambda api: api.recall_tests.effects(plan.edits))

    # Review

    def check(self, *, similar: str = "normal") -> list[Finding]:
        """The findings of every check, without those that the user dismissed.

        `similar` says how close two records must be for the check of that name: strict, normal or loose.
        """
        if similar not in list(Strictness):
            raise MemdeskError(f"similar is one of {', '.join(Strictness)}, not “{similar}”")
        return self._fresh(lambda api: api.review.findings(Strictness(similar)))

    def judge(self, findings: Iterable[Finding]) -> list[Finding]:
        """The same findings, with the user's model's verdict on each doubtful one that compares records.

        Verdicts are kept, also if this fails halfway, and `check` gives them from then on.
        """
        given = list(findings)
        return self._fresh(lambda api: api.judging.judge(given))

    def fix(self, finding: Finding | str, *, keep: Record | str | None = None, merge: str | None = None) -> Plan:
        """Plan the fix of a finding, or of its key. `keep` is the record that stays, and `merge` a new text for it."""
        found = self._fresh(lambda api: api.review.finding(finding)) if isinstance(finding, str) else finding
        kept = None if keep is None else _id_of(keep)
        plan = self._plan(lambda api: api.review.fix(found, kept))
        if merge is None:
            return plan
        return self._workspace.tagged.plan(self._features.review.merge(plan, found, kept, merge))

    def dismiss(self, *ids: Finding | str) -> Change | None:
        """Leave things as they are now. Each is a finding, its key, or the id of an overwritten edit."""
        named = [each.key if isinstance(each, Finding) else each for each in ids]
        edits = {watch.id for watch in self._features.overwritten_edits.known()}.intersection(named)
        keys = [key for key in named if key not in edits]
        if keys:
            self._fresh(lambda api: api.review.require_keys(keys))
        self._features.overwritten_edits.dismiss(list(edits))
        return self._features.review.dismiss(keys) if keys else None

    def restore_dismissed(self) -> Change | None:
        """List the dismissed findings again."""
        return self._features.review.restore_dismissed()

    def expired(self, days: int | None = None) -> list[Record]:
        """The discoveries that have gone unused for so many days, and are not pinned."""
        return self._fresh(lambda api: api.expiry.expired(days))

    def set_aside_expired(self, days: int | None = None) -> Plan:
        """Plan setting the discoveries aside that `expired` lists."""
        return self._plan(lambda api: api.expiry.plan(days))

    def remove_expired(self, days: int | None = None) -> Change | None:
        """Set all of them aside at once, without showing a plan."""
        return self._fresh(lambda api: api.expiry.remove(api.expiry.plan(days), days))

    # History

    def history(self, limit: int | None = None) -> list[Change]:
        """The changes made with Memdesk, newest first."""
        return self._features.activity.changes(limit)

    def undo(self, change: Change | int | None = None) -> Change:
        """Take a change back; by default the user's latest that is not yet undone."""
        return self._features.activity.undo(change.id if isinstance(change, Change) else change)

    def redo(self) -> Change:
        """Take back the latest undo, unless the user has changed something since."""
        return self._features.activity.redo()

    def overview(
        self,
        since: Day = None,
        until: Day = None,
        *,
        source: PathOrUrl | None = None,
        per: str = "day",
        check: bool = False,
    ) -> Overview:
        """What the agents learned, changed and dropped, by default in the last 7 days, and what needs the user.

        With `check`, that includes the urgent findings of the checks, which take longer.
        """
        period, unit = period_or_last_week(since, until), one_of(Unit, "per", per)
        findings = self.check() if check else []
        self._fresh(lambda api: api.recall_tests.run(only_outdated=True))
        found = self._as_indexed(lambda api: api.overview.figures(period, source, unit))
        return replace(found, needs=[*found.needs, *needs_among(findings)])

    def learned(
        self,
        since: Day = None,
        until: Day = None,
        *,
        source: PathOrUrl | None = None,
        undated: bool = False,
        limit: int | None = 50,
    ) -> list[Record]:
        """The records that `overview` counts as learned, newest first; or those that it counts as `undated`."""
        period = None if undated else period_or_last_week(since, until)
        return self._fresh(lambda api: api.overview.learned(period, source, limit))

    def activity(
        self,
        limit: int | None = 50,
        *,
        by: str | None = None,
        actions: str | Iterable[str] = (),
        source: PathOrUrl | None = None,
        since: Day = None,
        until: Day = None,
        text: str = "",
    ) -> list[Revision]:
        """What was stored, changed and removed, by the user or by another process, newest first."""
        wanted = filter_of(by, actions, source, since, until, text)
        return self._fresh(lambda api: api.activity.entries(limit, wanted))

    def activity_groups(
        self,
        limit: int | None = 50,
        *,
        by: str | None = None,
        actions: str | Iterable[str] = (),
        source: PathOrUrl | None = None,
        since: Day = None,
        until: Day = None,
        text: str = "",
    ) -> list[ActivityGroup]:
        """The activity as the window lists it: with retrievals, and with a burst as one group."""
        wanted = filter_of(by, actions, source, since, until, text)
        return self._fresh(lambda api: api.activity.groups(limit, wanted))

    def revert(self, *entries: int, with_the_rest: bool = False) -> Change | None:
        """Take back entries of the activity as one change; `with_the_rest`, all that was removed along with them."""
        return self._fresh(lambda api: api.activity.revert(entries, with_the_rest=with_the_rest))

    def overwritten(self) -> list[Watch]:
        """The user's edits that another process overwrote. Only the window and `watch` apply them again unasked."""
        return self._fresh(lambda api: api.overwritten_edits.look_for())

    def apply_again(self, *ids: str) -> list[Change]:
        return self._features.overwritten_edits.apply_again(ids)

    # Insights and sessions

    def insights(self, folder: PathOrUrl, user: str = "default", *, use_model: bool = False) -> Insights:
        """Compute insights from the memory under a folder, which becomes a source if it is in none."""
        from memdesk.features.insights.insights import folder_as_source

        location = folder_as_source(self._workspace, folder)
        return self._fresh(lambda api: api.insights.compute(location, user, use_model=use_model))

    def write_insights(self, found: Insights) -> Change | None:
        return self._features.insights.write(found)

    def summary(
        self,
        store: PathOrUrl,
        collection: str | None = None,
        *,
        pin_count: int = PIN_COUNT,
        recent_count: int = RECENT_COUNT,
        offline: bool = False,
    ) -> Summary:
        """Propose a summary of a session's middle. It is by the model that the user has set, unless `offline`."""
        return self._fresh(
            lambda api: api.sessions.summary(
                store, collection, keep_first=pin_count, keep_last=recent_count, offline=offline
            )
        )

    def write_summary(self, summary: Summary) -> Change | None:
        return self._features.sessions.write_summary(summary)

    def proposals(self, store: PathOrUrl, collection: str | None = None, *, offline: bool = False) -> list[Proposal]:
        """Facts of a session that no note, fact or entry holds yet. `problems` then says what was left out."""
        found, notes = self._fresh(lambda api: api.sessions.proposals(store, collection, offline=offline))
        self._left_out = lambda _: notes
        return found

    def remember(
        self,
        source: Proposal | QueuedProposal | Record | str,
        store: PathOrUrl,
        *,
        text: str | None = None,
        key: str | None = None,
        collection: str | None = None,
        user: str | None = None,
    ) -> Change:
        """Save a proposal or a message, or `text` in its place, with a comment that says where it came from."""
        origin = self.show(source) if isinstance(source, str) else source
        request = self._fresh(
            lambda api: api.sessions.request_for(store, origin, text=text, key=key, collection=collection, user=user)
        )
        return self._as_indexed(lambda api: api.sessions.remember(request, origin))

    def schedule_sessions(
        self, place: PathOrUrl, *, max_messages: int | None = None, propose: bool = False, use_model: bool = False
    ) -> SessionSchedule:
        """Set what the window and `memdesk watch` do by themselves with the sessions of a store or folder.

        They summarise one of over `max_messages`, and with `propose` queue facts from new turns. With neither, nothing.
        """
        schedule = SessionSchedule(os.fspath(place), max_messages, propose, use_model)
        return self._fresh(lambda api: api.session_schedules.change(schedule))

    def session_schedules(self) -> list[SessionSchedule]:
        return self._features.session_schedules.all()

    def queued_proposals(self) -> list[QueuedProposal]:
        """The facts that a schedule has proposed and the user has not decided, oldest first."""
        return self._fresh(lambda api: api.session_schedules.queued())

    def accept_proposal(self, proposal: QueuedProposal | str, store: PathOrUrl, **options: str | None) -> Change:
        """Save a queued fact, given as itself or by its key. The options are those of `remember`."""
        queued = self._features.session_schedules.named(proposal if isinstance(proposal, str) else proposal.key)
        return self.remember(queued, store, **options)

    def skip_proposals(self, *proposals: QueuedProposal | str) -> Change | None:
        return self._features.session_schedules.skip([p if isinstance(p, str) else p.key for p in proposals])

    # Checkpoints

    def checkpoints(self, session: PathOrUrl | None = None) -> list[Checkpoint]:
        """Newest first. With a session, those that it can be rewound to, and the nearest folder's come first."""
        return self._fresh(lambda api: api.checkpoints.all(session))

    def label_checkpoint(self, checkpoint: Checkpoint | PathOrUrl, label: str) -> Plan:
        """Plan giving a checkpoint, named by its path, id or label, the label by which its agent finds it."""
        return self._plan(lambda api: api.checkpoints.label(checkpoint, label))

    def save_checkpoint(
        self, session: PathOrUrl, label: str, *, folder: PathOrUrl | None = None, up_to: Record | str | None = None
    ) -> Plan:
        """Plan a checkpoint of a whole session, or of its messages up to one."""
        last = self.show(up_to) if isinstance(up_to, str) else up_to
        return self._plan(lambda api: api.checkpoints.save(session, label, folder, last))

    def rewind(self, session: PathOrUrl, checkpoint: Checkpoint | PathOrUrl) -> Plan:
        """Plan putting a checkpoint's messages in place of a session's own."""
        return self._plan(lambda api: api.checkpoints.rewind(session, checkpoint))

    # Snapshots and exports

    def snapshot(self, name: str) -> Snapshot:
        """Keep a copy of every store. The result's `left_out` says why any store is not in it."""
        return self._fresh(lambda api: api.snapshots.take(name))

    def snapshots(self) -> list[Snapshot]:
        """Newest first."""
        return self._features.snapshots.all()

    def restore_snapshot(self, name: Snapshot | str, *, whole: bool = False) -> Plan:
        """Plan bringing the stores back to a snapshot. With `whole`, a file comes back byte for byte."""
        return self._plan(lambda api: api.snapshots.compare(_id_of(name), whole=whole))

    def diff(self, first: PathOrUrl, second: PathOrUrl) -> list[Difference]:
        """What was added, removed and changed from one side to the other. `problems` says what it cannot know.

        A side is a store, a folder, `user:NAME` or `run:PROGRAM`; a snapshot's name, a date or `now`; or `WHAT@WHEN`.
        """
        found = self._fresh(lambda api: api.diff.between(*api.diff.named(first, second)))
        self._left_out = lambda _: found.notes
        return found.rows

    def make_alike(self, first: PathOrUrl, second: PathOrUrl, *, delete: bool = False) -> Plan:
        """Plan giving the second side what the first has. With `delete`, it also loses what only it has."""
        found = self._fresh(lambda api: api.diff.between(*api.diff.named(first, second)))
        plan = self._plan(lambda api: api.diff.plan(found.first, found.second, found.rows, deletes=delete))
        self._left_out = lambda _: found.notes
        return plan

    def save_snapshot(self, name: Snapshot | str, target: PathOrUrl) -> str:
        """Copy a snapshot out as a bundle, and return that file's path."""
        return self._as_indexed(lambda api: api.snapshots.save_as(_id_of(name), target))

    def delete_snapshot(self, name: Snapshot | str) -> Snapshot:
        return self._features.snapshots.delete(_id_of(name))

    def export(
        self,
        target: PathOrUrl,
        query: str = "",
        *,
        form: str | None = None,
        redact: bool = False,
        words: Sequence[str] = (),
        with_curation: bool = False,
    ) -> str:
        """Write the query's hits to a file, or their whole stores to a bundle. Returns a sentence on what it did."""
        hidden = [*self._features.settings.current().redacted_words, *words] if redact or words else None
        said = self._fresh(
            lambda api: api.archive.export(
                target, query=query, form=form, redacted_words=hidden, with_curation=with_curation
            )
        )
        self._note_query(query)
        return said

    def restore(self, bundle: PathOrUrl, folder: PathOrUrl) -> list[str]:
        """Unpack a bundle into a folder, overwriting nothing, and return the files' paths."""
        return self._features.archive.restore(bundle, folder)

    # Settings

    def settings(
        self,
        *,
        keep_mb: float | None = None,
        reapply: Mapping[str, bool] | None = None,
        expiry_days: int | None = None,
        expire: Mapping[str, bool] | None = None,
        weekly_insights: Mapping[tuple[str, str], bool] | None = None,
        model: tuple[str, str] | None = None,
        model_timeout: float | None = None,
        labels: Sequence[str] | None = None,
        embedder: Mapping[str, tuple[str, str]] | None = None,
    ) -> dict[str, Any]:
        """Change the settings that are given, and return them all. If one is refused, none changes.

        `reapply` and `expire` are by store, `weekly_insights` by folder and user, and `model` is a URL and a name.
        `embedder` gives a URL and a name by store.
        """
        from memdesk.features.settings import changed_endpoint
        from memdesk.model.summaries import Endpoint

        # Their stores are looked up in the index.
        run = self._fresh if reapply or expire or embedder else self._as_indexed
        run(
            lambda api: api.settings.change(
                keep_mb=keep_mb,
                reapply=reapply,
                expiry_days=expiry_days,
                expire=expire,
                weekly_insights=weekly_insights,
                endpoint=changed_endpoint(api.settings.current().endpoint, model, model_timeout),
                labels=None if labels is None else _one_or_more(labels),
                embedders={store: Endpoint(*named) for store, named in (embedder or {}).items()},
            )
        )
        return self._features.settings.current().as_json()

    # The window has a watcher to keep the index current. A program has none, so it refreshes before it asks.

    def _fresh(self, operation: Callable[[Features], T]) -> T:
        self._refresh()
        self._left_out = _nothing_left_out
        return self._as_indexed(operation)

    def _note_query(self, query: str, *, match_case: bool = False, loose: bool = False) -> None:
        """Have `problems` say what this query left out. It is counted only then, since that takes time."""
        self._left_out = lambda api: api.search.left_out(query, match_case=match_case, loose=loose)

    def _as_indexed(self, operation: Callable[[Features], T]) -> T:
        try:
            return self._workspace.despite_damage(lambda: operation(self._features))
        except ConflictError:
            self._refresh()  # so that a second try starts from what is there now
            raise

    def _refresh(self) -> None:
        self._behind = self._workspace.despite_damage(lambda: self._workspace.refresh(self._report))

    def _plan(self, operation: Callable[[Features], Plan]) -> Plan:
        plan = self._fresh(operation)
        return self._workspace.tagged.plan(plan.with_lines(self._features.plans.side_effects(plan.deletions)))

    def _plan_for(self, records: Records, operation: Callable[[Features, list[str]], Plan]) -> Plan:
        if not isinstance(records, str):
            ids = self._ids_now([records] if isinstance(records, Record) else records)
            return self._plan(lambda api: operation(api, ids))
        plan = self._plan(lambda api: operation(api, [record.id for record in api.search.find(records, None)]))
        self._note_query(records)
        return plan

    def _as_last_seen(self, record: Record | str) -> Record:
        """An id stands for the record as Memdesk last showed it, so the index is asked before it is refreshed."""
        if isinstance(record, Record):
            return record
        found = self._as_indexed(lambda api: api.search.by_id(record))
        return found or self._fresh(lambda api: api.search.show(record, to_change=True))

    def _ids_now(self, records: Iterable[Record | str]) -> list[str]:
        """A record that has been rewritten since it was read lives on under another id."""
        ids = [self._as_last_seen(record).id for record in records]
        return self._as_indexed(lambda api: api.tags.ids_now(ids))

    def _embed_for_a_while(self) -> None:
        self._notices = self._fresh(lambda api: api.meaning.embed(_EMBEDDING_SECONDS))


def _nothing_left_out(api: Features) -> list[Remark]:
    return []


def _id_of(named: Record | Snapshot | str) -> str:
    return named if isinstance(named, str) else named.id


def _one_or_more(tags: str | Iterable[str]) -> list[str]:
    return [tags] if isinstance(tags, str) else list(tags)
