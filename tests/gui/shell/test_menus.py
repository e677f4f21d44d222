from collections import Counter

from PySide6.QtCore import QPoint
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication


def test_every_key_is_in_the_list_of_shortcuts(user):
    user.press("F1")
    keys = user.dialog().keys
    user.click(user.dialog().confirm)
    shown = [action for action in user.window.client.actions.entries.values() if action.isVisible()]
    assert {action.shortcut().toString() for action in shown} - {""} < set(keys.values())


def test_no_key_has_two_meanings(user):
    menus = user.window.menuBar().actions()
    keys = [QKeySequence.mnemonic(menu.text()) for menu in menus]
    keys += [key for action in user.window.client.actions.entries.values() for key in action.shortcuts()]
    assert [key for key, count in Counter(key.toString() for key in keys).items() if count > 1] == []
    for title, menu in every_menu(user.window.menuBar()):
        letters = [QKeySequence.mnemonic(action.text()).toString() for action in menu.actions()]
        assert [letter for letter, count in Counter(letters).items() if letter and count > 1] == [], title


def every_menu(parent):
    for entry in parent.actions():
        if entry.menu():
            yield entry.text().replace("&", ""), entry.menu()
            yield from every_menu(entry.menu())


def test_each_action_stands_once_in_six_menus_that_fit_a_small_screen(user):
    bar, actions = user.window.menuBar(), user.window.client.actions
    assert [menu.text() for menu in bar.actions()] == ["&File", "&Edit", "&View", "&Record", "&Tools", "&Help"]
    listed = Counter(entry for _, menu in every_menu(bar) for entry in menu.actions())
    assert {listed[actions.entries[action.id]] for action in actions.all.values() if action.section} == {1}
    assert [title for title, menu in every_menu(bar) if menu.sizeHint().height() > 660] == []


def right_click(user, widget, point):
    widget.customContextMenuRequested.emit(point)
    menu = user.find(QApplication.activePopupWidget)
    return menu, {entry.text().replace("&", ""): entry for entry in menu.actions() if entry.text()}


def test_a_rows_right_click_menu_acts_on_that_row(user, library):
    user.go("discoveries", "LiCoO2")
    menu, entries = right_click(user, user.table, user.table.visualRect(user.table.currentIndex()).center())
    assert "Rename file…" not in entries
    entries["Pinned"].trigger()
    menu.close()
    user.wait(lambda: [record.title for record in library.search("tag:pinned")] == ["LiCoO2"])


def test_a_sources_right_click_menu_has_only_what_suits_a_source(user, crystalyse):
    user.go(crystalyse)
    menu, entries = right_click(user, user.window.sidebar, QPoint(5, 5))
    menu.close()
    assert list(entries) == ["Remove from Memdesk (the files stay)", "Reveal in folder", "Compare…"]
