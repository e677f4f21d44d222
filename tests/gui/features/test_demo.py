from PySide6.QtCore import QProcess, Qt

from memdesk.gui.client.places import ACTIVITY, SECTIONS, SET_ASIDE
from memdesk.gui.features.tour import STEPS
from memdesk.model.review import Check


def test_every_view_has_something_and_an_overwritten_edit_is_rescued(start):
    user = start()
    bar = user.start_demo()
    user.wait(lambda: bar.tour.isVisible() and user.window.client.findings.count)
    assert (
        user.window.client.inventory.troubles
        == [t for s in user.window.client.inventory.stores for t in s.troubles]
        == []
    )
    for place in (*SECTIONS, ACTIVITY, SET_ASIDE):
        user.go(place.key)
        assert user.rows(), place.title
    user.go("overview")
    figures = user.overview.page.overview
    assert (sum(figures.learned.values()) > 3, figures.changed, figures.dropped) == (True, 1, 3)
    found = {check for check, queue in user.window.client.findings.queues.items() if queue}
    assert found >= {"conflict", "duplicate", "secret", "unseen", "damaged"}

    user.go("discoveries", "LiCoO2")
    bar.switch.click()
    user.wait(lambda: len(user.window.list.rows.ids) > 30)
    user.type(user.details.form.inputs["formation_energy"], "-2.14")
    user.press("Ctrl+S")
    user.wait(lambda: "applied again." in user.details.alerts.message.text())
    bar.switch.click()
    assert bar.agent.process.state() == QProcess.ProcessState.NotRunning

    user.click(user.details.form.stale_copies.fix_button)
    assert (user.dialog().old.text(), user.dialog().new.text()) == ("-2.45", "-2.14")
    user.dialog().reject()
    user.click(user.details.form.stale_copies.links[0])
    assert user.details.title.text() != "LiCoO2"


def test_the_demo_takes_no_real_source_and_its_review_is_safe_by_keyboard(start, sample, qtbot):
    user = start()
    window, review = user.window, user.review
    window.resize(1100, 700)
    bar = user.start_demo()
    user.wait(lambda: bar.tour.isVisible() and window.client.findings.count)
    window.client.edits.add_sources([real := str(sample("crystalyse") / ".crystalyse")])
    with qtbot.waitSignal(window.client.navigation.open_own_window) as asked:
        user.press("Return", user.dialog().focusWidget())
    assert (asked.args, real in [source.location for source in window.client.inventory.sources]) == ([[real]], False)

    user.press("Ctrl+7")
    first = review.findings.current()
    user.press("Del"), user.press("F")  # a question has no fix
    assert (first.finding.check, window.top_bar.buttons["undo"].isEnabled()) == (Check.CONFLICT, False)
    user.press("D")
    assert (first in review.queue, window.top_bar.buttons["undo"].text()) == (False, "Undo dismiss")
    user.press("Ctrl+Z")
    assert review.findings.current() == first
    user.press("2")
    user.wait(lambda: window.top_bar.buttons["undo"].text() == "Undo set aside")
    user.press("Ctrl+Z")
    user.wait(lambda: review.findings.current() == first)

    user.press("E")
    assert user.details.isAncestorOf(window.focusWidget())
    assert (review.findings.isVisible(), review.sheet.isVisible(), window.width()) == (False, True, 1100)
    user.click(review.back_button)
    assert (review.findings.isVisible(), user.details.isVisible()) == (True, False)


def test_the_tour_goes_to_each_place_by_keyboard_and_comes_back_from_help(start):
    user = start()
    window, tour = user.window, user.start_demo().tour
    user.wait(lambda: tour.isVisible() and window.client.findings.count)
    for step in STEPS:
        assert (window.sidebar.place().key, tour.text.text()) == (step.place, step.text)
        if step.opens_example:
            assert (user.details.title.text(), user.table.current_id()) == ("LiCoO2", user.details.record.id)
        user.press("F8")
    assert not tour.isVisible()
    user.trigger("Take the tour")
    user.click(tour.next_button)
    user.press("Shift+F8")
    assert (window.sidebar.place().key, tour.back_button.isEnabled()) == ("overview", False)
    user.click(tour.close_button)
    assert (tour.isVisible(), user.action("tour-next").isEnabled()) == (False, False)


def test_it_has_a_snapshot_to_compare_a_mapped_file_and_a_skipped_one_to_add(start):
    user = start()
    client = user.window.client
    user.wait(user.start_demo().isVisible)
    user.wait(lambda: client.inventory.skipped == 2)
    user.go(client.inventory.sources[-1].location, "Thermocouple")
    assert user.action("change-mapping").isEnabled()
    user.go("recall-tests")
    user.wait(lambda: user.window.sidebar.currentItem().data(0, Qt.ItemDataRole.UserRole).count == "4 of 7")
    dialog = user.choose("compare")
    user.wait(lambda: len(dialog.table.rows.rows) == 5)
    dialog.reject()
    skipped = user.choose("skipped")
    user.click(lambda: next(iter(skipped.add_buttons.values()), None))
    skipped.accept()
    user.click(user.dialog().confirm)
    user.wait(lambda: client.inventory.skipped == 1)
