"""What needs the user, whatever the period. To add something, write a function and put it in NEEDS.

Each runs whenever Overview is shown or a store changes, so it must answer from what is stored, in milliseconds.
"""

from __future__ import annotations

from collections.abc import Callable

from memdesk.model.counts import counted
from memdesk.model.overview import Need
from memdesk.model.recall_tests import PLACE, Cause
from memdesk.model.records import clip
from memdesk.model.watches import Status
from memdesk.workspace.workspace import Workspace

_MOST_WATCHES, _MOST_STORES = 500, 3


def overwritten_edits(workspace: Workspace) -> list[Need]:
    asking = [watch for watch in workspace.watches.noteworthy(_MOST_WATCHES) if watch.status is Status.ASKING]
    if not asking:
        return []
    size = counted(len(asking), "overwritten edit")
    return [Need(f"At least {size}" if len(asking) == _MOST_WATCHES else size, asking[0].message, action="overwritten")]


def unreadable_stores(workspace: Workspace) -> list[Need]:
    problems = list(workspace.catalog.problems().items())
    names = workspace.catalog.names()
    needs = [Need(f"{names.of(store)} cannot be read", f"It {cause}", place=store) for store, cause in problems]
    if rest := needs[_MOST_STORES:]:
        more = Need(f"{counted(len(rest), 'more store')} cannot be read", "The status bar lists every problem")
        return [*needs[:_MOST_STORES], more]
    return needs


def broken_recall_tests(workspace: Workspace) -> list[Need]:
    """Those that passed until an agent wrote. What the user's own change broke, its preview has said."""
    results = [each.result for each in workspace.recall_tests.all()]
    broken = [r for r in results if r.passed is False and r.broken_by in (Cause.AGENT, Cause.BOTH)]
    if not broken:
        return []
    verb = "broke" if all(result.broken_by is Cause.AGENT for result in broken) else "may have broken"
    detail = f"“{clip(broken[0].test.question, 60)}”: {broken[0].why}"
    return [Need(f"An agent's write {verb} {counted(len(broken), 'recall test')}", detail, place=PLACE)]


def proposed_facts(workspace: Workspace) -> list[Need]:
    count = workspace.session_schedules.count_waiting()
    return [Need(counted(count, "proposed fact"), "To accept or reject", action="queued-facts")] if count else []


# In the order in which they are shown. The findings of Review follow them.
NEEDS: list[Callable[[Workspace], list[Need]]] = [
    overwritten_edits,
    unreadable_stores,
    broken_recall_tests,
    proposed_facts,
]
