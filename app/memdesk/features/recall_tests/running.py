"""Running tests on the stores as they are, or as a plan would leave them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from memdesk.features.recall_tests.by_agent import AgentRecall
from memdesk.features.recall_tests.by_search import SearchRecall
from memdesk.features.recall_tests.judging import text_to_expect
from memdesk.formats.document import Document
from memdesk.formats.recall import previews_as_a_whole
from memdesk.frameworks.all import registry
from memdesk.index.database import IndexResetError
from memdesk.index.lookup import members, records_by_id, records_of_store
from memdesk.model.changes import Origin, Step
from memdesk.model.errors import CancelledError, MemdeskError, NotFoundError, StoreError
from memdesk.model.progress import Progress, Report
from memdesk.model.recall_tests import By, Outcome, RecallResult, RecallTest
from memdesk.model.records import Kind, Part, Record, collection_id
from memdesk.workspace.workspace import Workspace

# An agent saves these again with other values, and they stay the same thing.
_KNOWN_BY_NAME = (Kind.DISCOVERY, Kind.PROFILE)


def run_tests(workspace: Workspace, tests: Sequence[RecallTest], report: Report) -> list[RecallResult]:
    """A result for each test, in their order."""
    tests, results = followed(workspace, tests), dict[RecallTest, RecallResult]()
    for store, own in by_store(tests).items():
        for result in results_in(workspace, store, own):
            report(Progress("Running recall tests", len(results), len(tests)))
            results[result.test] = result
    return [results[test] for test in tests]


def by_store(tests: Sequence[RecallTest]) -> dict[str, list[RecallTest]]:
    groups = defaultdict(list)
    for test in tests:
        groups[test.store].append(test)
    return groups


def followed(workspace: Workspace, tests: Sequence[RecallTest]) -> list[RecallTest]:
    """Each test with its record's present id, and the text that the user last gave that record."""
    present = records_by_id(workspace.index, [test.record for test in tests if test.record])

    def follow(test: RecallTest) -> RecallTest:
        record = present.get(test.record)
        if test.record and not record:
            step = workspace.revisions.last_step_from(test.record)
            record = step.record if step else None
            if twin := workspace.revisions.renumbered(record.id if record else test.record):
                record = records_by_id(workspace.index, [twin]).get(twin, record)
        if record and text_to_expect(record) != test.expect and record.kind not in _KNOWN_BY_NAME:
            last = workspace.revisions.latest(record.id)
            if not (last and last.origin and last.origin is not Origin.TOOL):  # an agent has rewritten it
                return replace(test, record=record.id)
        return replace(_reworded(test, record), record=record.id) if record else test

    return list(map(follow, tests))


def _reworded(test: RecallTest, record: Record | None) -> RecallTest:
    """What must not be given is a text, so correcting that text mends the test."""
    return replace(test, expect=text_to_expect(record)) if record and not test.must_not else test


def results_in(
    workspace: Workspace,
    store: str,
    tests: Sequence[RecallTest],
    steps: Sequence[Step] = (),
    staged: Document[Any] | None = None,
) -> Iterator[RecallResult]:
    """Run the tests of one store. `steps` are changes that the index does not have, but the `staged` document has."""
    parts = defaultdict(list)
    for test in tests:
        parts[test.by, test.collection, test.user].append(test)
    for part in parts.values():
        try:
            yield from _results_of_part(workspace, store, part, steps, staged)
        except (CancelledError, IndexResetError):
            raise
        except MemdeskError as error:
            yield from (RecallResult(test, Outcome.NOT_RUN, str(error)) for test in part)


def _results_of_part(
    workspace: Workspace, store: str, tests: Sequence[RecallTest], steps: Sequence[Step], staged: Document[Any] | None
) -> Iterator[RecallResult]:
    store_format, first = registry.named(workspace.format_of(store)), tests[0]
    if (state := workspace.catalog.state(store)) and state.problem:
        raise StoreError(store, state.problem)
    name = "" if previews_as_a_whole(store_format) else first.collection
    steps = [step for step in steps if step.record.part not in (Part.WHOLE, Part.STRUCTURE)]
    later = {step.before.id: step.after for step in steps if step.before and step.after}
    if first.by is By.SEARCH:
        search = SearchRecall(workspace, store, name, first.user)
        own_steps = [step for step in steps if not name or step.record.collection == name]
        for test in tests:
            yield replace(search.result(_reworded(test, later.get(test.record)), own_steps), test=test)
        return
    if not (name or previews_as_a_whole(store_format)):
        raise NotFoundError(f"the test names no user or collection of {store}, and its agent is given only one")
    records = members(workspace.index, collection_id(store, name)) if name else records_of_store(workspace.index, store)
    records = [record for record in _after(records, steps) if not name or record.collection == name]
    renamed = [
        replace(_reworded(test, new), record=new.id) if (new := later.get(test.record)) else test for test in tests
    ]
    with nullcontext(staged) if staged else store_format.open(store) as document:
        recall = AgentRecall(document, records, workspace.settings.preview_options(store))
        for test, result in zip(tests, recall.results(renamed), strict=True):
            yield replace(result, test=test)


def _after(records: Sequence[Record], steps: Sequence[Step]) -> list[Record]:
    gone = {step.before.id for step in steps if step.before}
    return [*(record for record in records if record.id not in gone), *filter(None, (step.after for step in steps))]
