"""What Review shows: the findings, the records of one, and what a decision on it would do."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from memdesk.features.feature import Feature
from memdesk.features.plans import PlansFeature
from memdesk.features.review.judging import with_verdicts
from memdesk.features.review.review import ReviewFeature
from memdesk.frameworks.all import registry
from memdesk.index.lookup import records_by_id
from memdesk.model.errors import ConflictError, StoreError
from memdesk.model.hidden import visible
from memdesk.model.records import Record, collection_id
from memdesk.model.review import Check, Finding, Strictness, Verdict
from memdesk.model.store_names import StoreNames
from memdesk.views.review_cards import cards_of
from memdesk.views.review_effects import counted_kind, effect_of, traced_value
from memdesk.views.review_pages import Effect, FindingPage, Listed
from memdesk.workspace.plans import Plan

# While the user only looks, a huge finding is compared in part. Before a decision, all of it is.
_MOST_COMPARED = 300


class ReviewView(Feature):
    def listed(self, similar: Strictness) -> list[Listed]:
        """Run the checks."""
        revisions = self._workspace.revisions
        start = max(revisions.latest_ids(1), default=0)
        findings = ReviewFeature(self._workspace, self._report).findings(similar)
        known = records_by_id(self._workspace.index, list({each for found in findings for each in found.records}))
        changed = {revision.step.before.id for revision in revisions.after(start) if revision.step.before}
        names = self._workspace.catalog.names()
        return sorted((_listed(finding, known, changed, names) for finding in findings), key=lambda listed: listed.rank)

    def verdicts(self, findings: list[Finding]) -> dict[str, Verdict]:
        """Those that the user's model has given on these findings, by their keys."""
        return {found.key: found.verdict for found in with_verdicts(self._workspace, findings) if found.verdict}

    def page(self, listed: Listed, size: int) -> FindingPage:
        """With the first `size` records. The suggested one is always among them."""
        finding = listed.finding
        ids = list(finding.records[:size])
        if finding.suggested and finding.suggested not in ids:
            ids = [finding.suggested, *ids[:-1]]
        cards = cards_of(finding, self._workspace.records(ids), self._workspace.catalog.names())
        return FindingPage(cards, len(finding.records) - len(ids), self._has_changed(listed, _MOST_COMPARED))

    def changed_among(self, findings: Sequence[Listed]) -> list[Listed]:
        return [listed for listed in findings if self._has_changed(listed, _MOST_COMPARED)]

    def require_unchanged(self, listed: Listed) -> None:
        if self._has_changed(listed, len(listed.finding.records)):
            raise ConflictError("its records have changed since the check, so nothing was done")

    def plan(self, listed: Listed, keep: str | None) -> Plan:
        self.require_unchanged(listed)
        return ReviewFeature(self._workspace, self._report).fix(listed.finding, keep)

    def plan_without_surprise(self, listed: Listed, keep: str | None) -> Plan | None:
        """None if the user should see it first: it takes other records with it, or cannot do all that is asked."""
        plan = self.plan(listed, keep)
        is_whole = bool(plan.lines) and all(line.ticked for line in plan.lines)
        return plan if is_whole and not PlansFeature(self._workspace).side_effects(plan.deletions) else None

    def effect(self, listed: Listed, keep: str | None) -> Effect:
        finding, plan, traced = listed.finding, self.plan(listed, keep), None
        for store, format_name in {(line.record.store, line.record.format) for line in plan.lines if line.ticked}:
            if cause := registry.named(format_name).why_read_only(store):
                raise StoreError(store, cause)
        if keep and finding.check is Check.CONFLICT:
            others = [each for each in finding.records[:_MOST_COMPARED] if each != keep]
            traced = traced_value(finding, self._workspace.records([keep, *others]))
        return effect_of(plan, traced, self._workspace.catalog.names())

    def count_standing(self, changes: Sequence[int]) -> int:
        """How many of these changes are not undone."""
        return len(set(changes) - self._workspace.journal.undone_among(changes))

    def _has_changed(self, listed: Listed, most: int) -> bool:
        ids = listed.finding.records[:most]
        if listed.contents is None:
            return True
        return listed.contents[:most] != _contents(ids, records_by_id(self._workspace.index, ids))


def _contents(ids: Sequence[str], known: dict[str, Record]) -> tuple[str, ...]:
    """A format may report a record that is too damaged to be in the index."""
    return tuple(known[each].content if each in known else "" for each in ids)


def _listed(finding: Finding, known: dict[str, Record], changed: set[str], names: StoreNames) -> Listed:
    records = [known[each] for each in finding.records if each in known]
    has_changed = not changed.isdisjoint(finding.records) or (finding.keeps_one and len(records) < len(finding.records))
    return Listed(
        finding,
        visible(_subline(finding, records, names)),
        frozenset(collection_id(record.store, record.collection) for record in records),
        None if has_changed else _contents(finding.records, known),
    )


def _subline(finding: Finding, records: Sequence[Record], names: StoreNames) -> str:
    if not records:
        return names.of(finding.store)
    kinds = " and ".join(counted_kind(count, kind) for kind, count in Counter(r.kind for r in records).most_common())
    users, stores = {record.user for record in records if record.user}, {record.store for record in records}
    if len(users) == 1:
        return f"{kinds} · {users.pop()}"
    return f"{kinds} · {names.of(stores.pop()) if len(stores) == 1 else f'{len(stores):,} stores'}"
