import json
from datetime import date

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from memdesk.gui.widgets.links import TextLink
from memdesk.model.periods import Period
from memdesk.views.overview import MOST_QUICK
from tests.support.dated import ago, dated_cache
from tests.support.facts import KEY
from tests.support.frameworks import crystalyse_memory, deepcrew_file, run
from tests.support.helpers import change_json, sql

TODAY = date.today()


@pytest.fixture
def cache(home, library):
    library.add(path := dated_cache(home / ".crystalyse", ZnO=0, GaN=3, SiC=10, MgO=100))
    return path


@pytest.fixture
def user(cache, start):
    user = start(first_place=None)
    user.wait(lambda: user.overview.page)
    return user


def link(card, start):
    return lambda: next((w for w in card.findChildren(TextLink) if w.isVisible() and w.text().startswith(start)), None)


def words(widget):
    return [each.text() for each in widget.findChildren(QLabel) if each.isVisible()]


def titles(user):
    return [row.title for row in user.rows()]


def test_it_is_the_first_place_and_its_figures_open_their_records(user):
    pane = user.overview
    assert (user.window.sidebar.topLevelItem(0).text(0), pane.title.text()) == ("Overview", "The last 7 days")
    assert "the records' own times" in pane.caveat.text()
    user.click(link(pane.learned, "2 things"))
    assert titles(user) == ["ZnO", "GaN"]
    user.trigger("back")
    user.click(link(pane.outside, "1 record from before"))
    assert titles(user) == ["MgO"]
    user.press("Ctrl+0")
    user.click(link(pane.learned, "GaN"))
    assert (user.details.title.text(), user.details.isVisible(), pane.isVisible()) == ("GaN", True, True)
    user.click(pane.close_button)
    assert not user.details.isVisible()
    user.click(pane.compare_button)
    assert user.dialog().windowTitle().startswith("Compare")
    user.dialog().reject()


def test_a_period_is_dragged(user, qtbot):
    timeline = user.overview.timeline
    start, end = (timeline.box_of(len(timeline.bars) - 1 - days).center().toPoint() for days in (2, 12))
    qtbot.mousePress(timeline, Qt.MouseButton.LeftButton, pos=start)
    qtbot.mouseRelease(timeline, Qt.MouseButton.LeftButton, pos=end)
    user.wait(lambda: user.overview.page.overview.period == Period(ago(12), ago(2)))
    user.click(user.overview.compare_button)
    assert [side.named().when for side in user.dialog().sides] == [ago(12).isoformat(), ago(1).isoformat()]
    user.dialog().reject()
    user.click(link(user.overview.learned, "2 discoveries"))
    assert titles(user) == ["GaN", "SiC"]


def test_a_period_is_chosen_by_keyboard_also_before_the_first_bar(user):
    pane = user.overview

    def after(*keys):
        for key in keys:
            user.press(key, pane.timeline)
        return pane.page.overview.period, sum(pane.page.overview.learned.values())

    assert after("Left") == (Period(ago(7), ago(1)), 1)
    assert after("Shift+Left", "Shift+Left", "Shift+Left") == (Period(ago(10), ago(1)), 2)
    assert after("PgDown", "Right") == (Period(ago(9), TODAY), 2)
    assert after("Home", "PgUp") == (Period(ago(125), ago(63)), 1)
    assert after("End") == (Period(ago(62), TODAY), 3)
    user.press("Return", link(pane.learned, "3 things"))
    assert titles(user) == ["ZnO", "GaN", "SiC"]


def test_what_an_agent_changes_and_drops_appears_is_listed_and_is_restored(user, cache):
    lost = user.overview.lost
    crystalyse_memory(cache.parent).save_discovery("SiC", {"band_gap": 2.3})
    user.wait(lambda: {"changed 1", "SiC band_gap", "3.3", "2.3"} <= set(words(lost)))
    before = json.loads(cache.read_text())
    crystalyse_memory(cache.parent).discovery_cache.clear_cache()
    user.click(link(lost, "dropped 4"))
    assert titles(user) == ["Deleted discovery"] * 4
    assert user.window.list.activity_filters.what.currentText() == "Deleted"
    user.trigger("back")
    user.click(link(lost, "changed 1"))
    assert [row.text for row in user.rows()] == ["SiC"]
    user.trigger("back")
    user.click(link(lost, "4 records dropped at once"))
    assert len(user.rows()) == 4
    user.trigger("back")
    user.click(link(lost, "Restore"))
    assert json.loads(cache.read_text()) == before
    user.wait(link(user.overview.learned, "2 things"))


def test_one_source_is_chosen_and_a_secret_in_it_leads_to_review(user, library, home, qtbot):
    pane, provider = user.overview, deepcrew_file(home / "crew/.deepcrew/memory.json")
    run(provider.store("login", KEY))
    library.add(home / "crew")
    run(provider.store("<b>kiln</b>", "900 degrees"))
    user.wait(link(pane.learned, "3 things"))
    user.press("End", pane.source)
    user.wait(lambda: "<b>kiln</b>: 900 degrees" in words(pane.learned))
    user.click(link(pane.learned, "1 thing"))
    assert titles(user) == ["<b>kiln</b>"]
    user.go("review"), user.go("overview")  # otherwise the checks wait for a calm moment
    user.click(link(pane.needs, "1 secret"))
    assert (user.review.isVisible(), user.review.findings.current().finding.check) == (True, "secret")


def test_a_long_history_is_counted_by_another_worker(user, workspace, cache):
    crystalyse_memory(cache.parent).save_discovery("SiC", {"band_gap": 2.3})
    user.wait(link(user.overview.lost, "changed 1"))
    columns = "time, store, collection, whole, derived, before_id, after_id, records"
    copies = f"WITH n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < {MOST_QUICK}) SELECT {columns}"
    sql(workspace.home / "history.db", f"INSERT INTO revisions ({columns}) {copies} FROM revisions, n")
    assert user.window.client.jobs.process.processId() == 0
    user.window.client.refresh()
    user.wait(link(user.overview.lost, f"changed {MOST_QUICK + 1:,}"))
    assert user.window.client.jobs.process.processId() != 0


def test_an_old_store_opens_at_its_last_week(home, library, cache, start):
    change_json(cache, lambda stored: [stored.pop(formula) for formula in ("ZnO", "GaN", "SiC")])
    library.remove(cache)
    library.add(cache)
    user = start(first_place=None)
    user.wait(link(user.overview.learned, "MgO"))
    assert user.overview.page.overview.period == Period(ago(106), ago(100))
