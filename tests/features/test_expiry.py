import json
import subprocess
from datetime import datetime, timedelta

import pytest

from memdesk.agents import DiscoveryCache, ResearchTools
from memdesk.features.schedules import do_chores
from memdesk.model.changes import Origin
from tests.support.helpers import PROGRAM, one, wait_until


@pytest.fixture
def cache(library, home):
    (path := home / ".crystalyse/discoveries.json").parent.mkdir()
    ages = {"Old": 31, "Hit": 90, "Searched": 90, "Pinned": 90, "Fresh": 29}
    entries = {
        name: {"formula": name, "properties": {}, "timestamp": (datetime.now() - timedelta(days=age)).isoformat()}
        for name, age in ages.items()
    }
    path.write_text(json.dumps(entries | {"Undated": {"formula": "Undated", "properties": {}}}))
    library.add(path.parent)
    DiscoveryCache().get_cached_result("Hit")
    with ResearchTools() as tools:
        tools.search_discoveries("searched")
    library.pin(one(library, "Pinned"))
    return path


def test_only_what_was_neither_saved_nor_hit_nor_pinned_expires(library, cache):
    assert [record.title for record in library.expired()] == ["Old"]
    library.settings(expiry_days=7)
    library.pin(one(library, "tag:pinned"), pinned=False)
    assert [record.title for record in library.expired()] == ["Pinned", "Old", "Fresh"]


def test_a_pin_follows_a_rename(library, cache):
    library.edit(one(library, "tag:pinned"), set={"formula": "Renamed"})
    assert one(library, "tag:pinned").title == "Renamed"


def test_nothing_is_removed_until_that_is_turned_on_and_an_undo_lasts(library, workspace, cache):
    before = cache.read_bytes()
    do_chores(workspace)
    assert cache.read_bytes() == before
    library.settings(expire={cache: True})
    library.search("")
    assert cache.read_bytes() == before
    do_chores(workspace)
    (change,) = library.history()
    assert (change.origin, [step.before.title for step in change.steps]) == (Origin.SCHEDULE, ["Old"])
    library.undo(change)
    assert (cache.read_bytes(), library.expired()) == (before, [])


def test_watch_writes_weekly_insights_once(library, workspace, crystalyse):
    library.settings(weekly_insights={(crystalyse, "default"): True})
    with subprocess.Popen([PROGRAM, "watch"], stdout=subprocess.DEVNULL) as watch:
        try:
            wait_until(library.history)
        finally:
            watch.terminate()
    do_chores(workspace)
    assert [change.summary for change in library.history()] == ["Write insights for default"]
    assert (crystalyse / "insights_default.md").read_text().startswith("# Research Insights")


def test_a_chore_that_fails_is_a_problem(library, workspace, cache):
    library.settings(expire={cache: True})
    cache.chmod(0o444)
    do_chores(workspace)
    assert "scheduled expiry failed" in library.problems()[0]


@pytest.mark.parametrize("by", ["review", "command", "schedule"])
def test_what_expires_is_set_aside_and_can_be_brought_back(library, workspace, cache, by):
    old, before = one(library, "Old"), json.loads(cache.read_text())
    (finding,) = [finding for finding in library.check() if finding.check == "expired"]
    assert ("may still use them" in finding.detail, finding.fix) == (True, "Set them aside")
    if by == "review":
        library.apply(library.fix(finding))
    elif by == "command":
        library.remove_expired()
    else:
        library.settings(expire={cache: True})
        do_chores(workspace)
    assert "Old" not in json.loads(cache.read_text())
    library.bring_back(old.id)
    assert (json.loads(cache.read_text()), workspace.set_aside.entries()) == (before, [])


def test_what_is_brought_back_does_not_expire_again_at_once(library, cache):
    old = one(library, "Old")
    library.remove_expired()
    library.bring_back(old.id)
    assert library.expired() == []


def test_expiry_is_a_plan_whose_unticked_lines_stay(library, cache):
    before, plan = cache.read_bytes(), library.set_aside_expired(days=7)
    assert ([line.record.title for line in plan.lines], cache.read_bytes()) == (["Old", "Fresh"], before)
    library.apply(plan.ticking(plan.lines[0].id))
    assert [record.title for record in library.records_set_aside()] == ["Old"]
    assert "Fresh" in json.loads(cache.read_text())
