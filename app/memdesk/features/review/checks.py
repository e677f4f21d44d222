"""Running the checks."""

from __future__ import annotations

from dataclasses import replace
from datetime import UTC, datetime

from memdesk.features.notes import is_placeholder
from memdesk.features.review.comparing import compared
from memdesk.features.review.context import in_context
from memdesk.features.review.damaged import damaged
from memdesk.features.review.expired import expired
from memdesk.features.review.hidden import hidden
from memdesk.features.review.implausible import implausible
from memdesk.features.review.outdated import outdated
from memdesk.features.review.secrets import secrets
from memdesk.features.review.unseen import unseen
from memdesk.features.review.unsupported import unsupported
from memdesk.hook.run_folder import why_ended
from memdesk.index.sweeping import curated
from memdesk.model.progress import Report, unreported
from memdesk.model.records import Kind
from memdesk.model.review import Check, Finding, Strictness
from memdesk.model.store_names import StoreNames
from memdesk.storage.memory import without_collecting
from memdesk.workspace.workspace import Workspace


def findings(
    workspace: Workspace, report: Report = unreported, similar: Strictness = Strictness.NORMAL
) -> list[Finding]:
    """The findings that the user has not dismissed, sorted by check and then likeliest and largest first."""
    with without_collecting():
        ended = {store.location for store in workspace.catalog.states() if why_ended(store.location)}
        # No agent reads an ended run, and nothing in it can be fixed.
        records = [r for r in curated(workspace.index, report) if r.store not in ended and not r.is_evidence]
        own = [r for r in records if not (r.notice and r.kind is not Kind.DISCOVERY) and not is_placeholder(r)]
        memory = [in_context(record) for record in own if record.kind is not Kind.INSIGHT]
        found = [
            *compared(workspace, memory, similar, report),
            *outdated(memory, datetime.now(UTC)),
            *implausible(own),
            *unsupported(workspace, memory, report),
            *hidden(workspace, records, report),
            *secrets(workspace, report),
            *expired(workspace),
            *unseen(workspace, records),
            *damaged(workspace, report),
        ]
    dismissed, order = workspace.tags.dismissed(), list(Check)
    found = [finding for finding in found if finding.store not in ended or finding.check is Check.SECRET]
    names = workspace.catalog.names()
    listed = {each.key: _with_store_name(each, names) for each in found if each.key not in dismissed}.values()
    return sorted(listed, key=lambda each: (order.index(each.check), -each.likelihood, -len(each.records)))


def _with_store_name(finding: Finding, names: StoreNames) -> Finding:
    """Name the store in the headline so that it differs from others of the same name.

    A headline that compares records stays as it is: it names no store, and may be sent to the user's model.
    """
    return finding if finding.keeps_one else replace(finding, reason=names.within(finding.reason, finding.store))
