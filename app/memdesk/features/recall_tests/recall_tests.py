"""Saving recall tests, running them, and keeping their pass rate."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from pathlib import Path

from memdesk.features.feature import Feature
from memdesk.features.recall_tests.defining import Definer
from memdesk.features.recall_tests.question_files import Asked, malformed, read_questions
from memdesk.features.recall_tests.rehearsing import effects_of
from memdesk.features.recall_tests.running import run_tests
from memdesk.history.recall_tests import SavedResult
from memdesk.model.changes import Change, Edit
from memdesk.model.counts import counted
from memdesk.model.errors import InvalidEditError, NotFoundError
from memdesk.model.recall_tests import By, Cause, PassRate, RecallEffects, RecallResult, RecallTest
from memdesk.model.records import clip, digest
from memdesk.model.review import TEST_REMOVED, AnnotationKind, AnnotationStep, Repair
from memdesk.model.values import canonical, printable
from memdesk.workspace.locations import PathOrUrl, location_of
from memdesk.workspace.planning import one_for_each_record
from memdesk.workspace.workspace import Workspace


class RecallTestsFeature(Feature):
    def save(self, test: RecallTest) -> RecallResult:
        """Save a test of a record, or of a text in a store, and run it. One with an id takes the place of that one."""
        old = self._saved_as([test.id])[0].result.test if test.id is not None else None
        if not test.question.strip():
            raise InvalidEditError("a recall test needs a question")
        if not (old and old.record and old.record == test.record):  # its record may have gone since
            asked = Asked(
                test.question, test.expect.strip(), test.record, test.must_not, test.collection, test.user, test.by
            )
            test = replace(Definer(self._workspace, test.store and location_of(test.store)).test(asked), id=test.id)
        return self._save([replace(test, question=printable(test.question.strip()))])[0]

    def run_file(
        self,
        path: PathOrUrl,
        store: PathOrUrl,
        *,
        by: str = "",
        collection: str = "",
        user: str = "",
        save: bool = False,
    ) -> tuple[list[RecallResult], list[str]]:
        """The result of each line, and notes on the file. The choices hold where a line makes none."""
        file, location = Path(path).expanduser(), location_of(store)
        self._workspace.format_of(location)
        By.named(by)
        questions, notes = read_questions(file)
        definer, tests = Definer(self._workspace, location), []
        for asked in questions:
            own = (asked.collection, asked.user)
            place = own if any(own) else (collection, user)
            try:
                tests.append(definer.test(asked._replace(by=asked.by or by, collection=place[0], user=place[1])))
            except (InvalidEditError, NotFoundError) as error:
                raise malformed(file, asked.line, error) from error
        return self._save(tests) if save else run_tests(self._workspace, tests, self._report), notes

    def run(self, store: PathOrUrl | None = None, *, by: str = "", only_outdated: bool = False) -> list[RecallResult]:
        """Run the saved tests, and keep the results. With `by`, all run against that, and nothing is kept."""
        location = location_of(store) if store else None
        saved = [each for each in self._workspace.recall_tests.all() if location in (None, each.result.test.store)]
        if by:
            definer_for = cache(partial(Definer, self._workspace))
            tests = [definer_for(each.result.test.store).against(each.result.test, By.named(by)) for each in saved]
            return run_tests(self._workspace, tests, self._report)
        version = cache(partial(version_of, self._workspace))
        return self._run_and_keep([s for s in saved if not only_outdated or s.version != version(s.result.test.store)])

    def remove(self, ids: Sequence[int]) -> Change | None:
        steps = [
            AnnotationStep(AnnotationKind.REMOVED_TEST, str(test.id), "", TEST_REMOVED) for test in self.numbered(ids)
        ]
        return self._workspace.commit([], summary=f"Remove {counted(len(steps), 'recall test')}", annotations=steps)

    def numbered(self, ids: Sequence[int]) -> list[RecallTest]:
        return [each.result.test for each in self._saved_as(ids)]

    def rates(self, store: PathOrUrl | None = None) -> list[PassRate]:
        return self._workspace.recall_tests.rates(location_of(store) if store else None)

    def effects(self, edits: Sequence[Edit | Repair]) -> RecallEffects:
        """Which saved tests these edits would break or mend. They are rehearsed, which locks a database meanwhile."""
        saved = self._workspace.recall_tests.all()
        if not saved:
            return RecallEffects()
        version = cache(partial(version_of, self._workspace))
        current = {each.result.test: each.result for each in saved if each.version == version(each.result.test.store)}
        return effects_of(self._workspace, [each.result.test for each in saved], current, one_for_each_record(edits))

    def _saved_as(self, ids: Sequence[int | None]) -> list[SavedResult]:
        saved = {each.result.test.id: each for each in self._workspace.recall_tests.all()}
        if unknown := [number for number in ids if number not in saved]:
            raise NotFoundError(f"there is no recall test {unknown[0]}")
        return [saved[number] for number in ids]

    def _save(self, tests: Sequence[RecallTest]) -> list[RecallResult]:
        ids = [test.id for test in self._workspace.recall_tests.save(tests)]
        results = self._run_and_keep(self._saved_as(ids))
        self._workspace.index.touch()
        return [replace(r, test=replace(r.test, line=test.line)) for r, test in zip(results, tests, strict=True)]

    def _run_and_keep(self, saved: Sequence[SavedResult]) -> list[RecallResult]:
        if not saved:
            return []
        workspace, tests = self._workspace, [each.result.test for each in saved]
        # Both are taken first, so that a write during the run leaves its results outdated.
        versions = {store: version_of(workspace, store) for store in {test.store for test in tests}}
        revision = max(workspace.revisions.latest_ids(1), default=0)
        kept = []
        for old, result in zip(saved, run_tests(workspace, tests, self._report), strict=True):
            scored = (old.revision, old.last_passed) if result.passed is None else (revision, result.passed)
            explained = self._with_cause(self._with_last_holder(result, old.result.found), old)
            kept.append(SavedResult(explained, versions[result.test.store], *scored))
        workspace.recall_tests.note_results(kept, {test.id: test for test in tests})
        if any(new.result != old.result for new, old in zip(kept, saved, strict=True)):
            workspace.index.touch()
        return [each.result for each in kept]

    def _with_last_holder(self, result: RecallResult, holder: str) -> RecallResult:
        """A text that no record holds any more leads to the record that did."""
        if result.found or result.passed is not False or not holder:
            return result
        step = self._workspace.revisions.last_step_from(holder)
        present = self._workspace.records([holder, *([step.record.id] if step else [])])
        fate = f"now says “{clip(present[0].text, 100)}”" if present else "has been deleted"
        return replace(result, found=present[0].id if present else holder, why=f"the record that held that text {fate}")

    def _with_cause(self, result: RecallResult, old: SavedResult) -> RecallResult:
        if result.passed:
            return result
        if result.passed is None or not old.last_passed:
            return replace(result, broken_by=old.result.broken_by, broken_at=old.result.broken_at)
        stores = [state.location for state in self._workspace.catalog.states_beside(result.test.store)]
        record = result.found or old.result.found
        writers_since = partial(self._workspace.recall_tests.writers_since, old.revision, record=record)
        cause = writers_since([result.test.store])
        cause = writers_since(stores) if cause is Cause.OTHER else cause
        return replace(result, broken_by=cause, broken_at=datetime.now().astimezone().replace(microsecond=0))


def version_of(workspace: Workspace, store: str) -> str:
    """Changes whenever the results of a store's tests may: with it, the stores in its folder, and its settings."""
    # A file that was written a moment ago has no version yet, but the index knows when its records changed.
    states = [
        (each.location, each.version, each.changed, each.problem) for each in workspace.catalog.states_beside(store)
    ]
    return digest(repr(states), canonical(workspace.settings.preview_options(store)))
