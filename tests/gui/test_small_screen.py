"""At 1100 by 700, nothing that matters is cut off."""

import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QEnterEvent, QHelpEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QTabWidget, QToolTip

from memdesk.gui.widgets.basics import Banner, ShortLabel, column, panel
from tests.gui.helpers import blocks
from tests.support.frameworks import agents_session
from tests.support.helpers import change_json

DIALOGS = (
    "shortcuts",
    "export",
    "restore",
    "snapshots",
    "settings",
    "replace",
    "expiry",
    "compare",
    "import",
    "forget",
)


@pytest.fixture
def user(user):
    user.window.resize(1100, 700)
    return user


@pytest.mark.slow
def test_dialogs_fit_and_cut_no_button_short(user):
    user.go("discoveries", "LiCoO2")
    for action in DIALOGS:
        dialog = user.choose(action)
        buttons = [each for each in dialog.findChildren(QAbstractButton) if each.isVisible() and each.text()]
        cut = [each.text() for each in buttons if each.width() < each.sizeHint().width()]
        assert (cut, dialog.width() <= 1100, dialog.height() <= 680) == ([], True, True), action
        dialog.reject()


def test_the_open_row_stays_in_view_when_the_filter_takes_room(user, crystalyse):
    change_json(
        crystalyse / "discoveries.json",
        lambda cache: cache.update({f"ZnO{n}": cache["LiCoO2"] | {"formula": f"ZnO{n}"} for n in range(40)}),
    )
    user.go("discoveries")
    user.wait(lambda: len(user.window.list.rows.ids) > 40)
    user.table.go_to(30)
    user.press("Ctrl+L")
    assert user.table.visualRect(user.table.currentIndex()).bottom() <= user.table.viewport().height()


def test_a_source_at_the_foot_of_the_sidebar_scrolls_its_stores_into_view(user, crystalyse):
    sidebar = user.window.sidebar
    user.window.resize(1100, 560)
    user.go(crystalyse)
    source = sidebar.currentItem()
    user.qtbot.mouseClick(sidebar.viewport(), Qt.MouseButton.LeftButton, pos=sidebar.visualItemRect(source).center())
    user.wait(lambda: source.isExpanded())
    assert sidebar.visualItemRect(source.child(source.childCount() - 1)).bottom() <= sidebar.viewport().height()


def test_pointing_at_a_line_that_is_cut_short_shows_all_of_it(qtbot):
    qtbot.addWidget(line := ShortLabel("The agent that Crystalyse ships does not read <b>this</b>"))
    line.resize(60, 20)
    line.show()
    QApplication.sendEvent(line, QHelpEvent(QEvent.Type.ToolTip, QPoint(5, 5), line.mapToGlobal(QPoint(5, 5))))
    assert "read &lt;b&gt;this" in QToolTip.text()
    QToolTip.hideText()


def test_save_is_in_view_when_the_last_message_is_edited(user, crystalyse):
    agents_session(
        crystalyse / "sessions/long.db", "long", [{"role": "user", "content": f"turn {n}"} for n in range(20)]
    )
    user.go("sessions", "turn 0")
    conversation, last = user.details.conversation, max(blocks(user), key=lambda block: block.message.number)
    QApplication.sendEvent(conversation.area.viewport(), QEnterEvent(QPointF(), QPointF(), QPointF()))
    user.click(last.edit_button)
    save = last.editor.save_button
    user.wait(lambda: save.visibleRegion().boundingRect() == save.rect())


def test_a_filter_and_the_plot_leave_room_for_three_rows(user):
    user.trigger("plot")
    user.press("Ctrl+L")
    user.type(user.window.list.filter, "formation_energy < -1")
    assert (user.window.height(), user.table.viewport().height() >= 3 * user.table.rowHeight(0)) == (700, True)


def test_a_narrow_banner_shows_all_of_its_text_and_its_links(qtbot, themed):
    qtbot.addWidget(pane := panel(column(banner := Banner(), QTabWidget())))
    links = [(name, print) for name in ("Show diff", "Apply again", "Keep theirs", "Prevent this…")]
    banner.say("Another process overwrote your edit. " * 6, *links)
    pane.setFixedSize(300, 600)
    pane.show()
    message, buttons = banner.message, banner.findChildren(QAbstractButton)
    qtbot.waitUntil(lambda: message.height() >= message.heightForWidth(message.width()))
    assert [each.visibleRegion().boundingRect().size() for each in buttons] == [each.sizeHint() for each in buttons]


def test_a_file_opens_in_the_editor_alone_until_the_user_chooses(user):
    user.go("memory", "memory_default")
    view = user.details.document
    assert (view.area.isVisible(), view.preview.isVisible()) == (True, False)
    user.window.resize(1440, 860)
    user.wait(view.preview.isVisible)
    user.click(view.mode_buttons["Split"])
    user.window.resize(1100, 700)
    user.wait(lambda: view.width() < 600)
    assert view.preview.isVisible()
