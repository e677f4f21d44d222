from PySide6.QtCore import QProcess

from memdesk.gui.client.places import ACTIVITY, SECTIONS


def test_every_view_and_queue_has_something_and_an_overwritten_edit_is_rescued(start):
    user = start()
    bar = user.start_demo()
    user.wait(lambda: user.window.list.place.key == "discoveries" and user.review.queue)
    assert (
        user.window.client.overview.troubles
        == [t for s in user.window.client.overview.stores for t in s.troubles]
        == []
    )
    for place in (*SECTIONS, ACTIVITY):
        user.go(place.key)
        assert user.rows(), place.title
    assert [user.review.tabs.tabText(n)[-2:] for n in range(6)].count(" 0") == 0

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
    user.start_demo()
    user.wait(lambda: window.list.place.key == "discoveries" and review.queue)
    window.client.edits.add_sources([real := str(sample("crystalyse") / ".crystalyse")])
    with qtbot.waitSignal(window.client.navigation.open_own_window) as asked:
        user.press("Return", user.dialog().focusWidget())
    assert (asked.args, real in [source.location for source in window.client.overview.sources]) == ([[real]], False)

    user.press("Ctrl+7")
    user.press("Del")
    user.press("D")
    assert (review.queue, window.top_bar.buttons["undo"].text()) == ([], "Undo dismiss")
    user.press("Ctrl+Z")
    assert (len(review.current().records), window.top_bar.buttons["undo"].text()) == (2, "Undo delete")

    user.press("Right"), user.press("Right"), user.press("F")
    assert {"-", "+"} <= {line.sign for line in user.dialog().lines.current().diff}
    user.dialog().reject()
    user.press("Right", review.findings), user.press("Right"), user.press("E")
    assert user.details.isAncestorOf(window.focusWidget())
    first, second = (review.findings.visualItemRect(review.findings.item(n)) for n in range(2))
    assert (first.intersects(second), review.tabs.isVisible()) == (False, False)
